//! Steadies shaky video: 8-bit Y4M on standard input, Y4M on standard output.
//!
//! ```sh
//! ffmpeg -i shaky.mp4 -f yuv4mpegpipe - | cargo run --release --example stabilise | ffplay -
//! ```

use std::io;

use macroblock::analysis::{CameraMotion, CutDetector};
use macroblock::{BlockSize, Engine, MotionOptions, y4m};

/// The share of the correction that outlasts a frame. The rest lets a deliberate pan through.
const HOLD: f64 = 0.95;
/// Hides the borders that a correction pulls into view.
const ZOOM: f64 = 1.06;

fn main() -> macroblock::Result<()> {
    let mut reader = y4m::Reader::new(io::stdin().lock())?;
    let header = reader.header().clone();
    let mut writer = y4m::Writer::new(io::stdout().lock(), &header)?;
    let (engine, mut cuts) = (Engine::new(), CutDetector::new());
    let (mut frame, mut steady) = (header.new_frame::<u8>()?, header.new_frame()?);
    let (mut last_luma, mut correction) = (None, CameraMotion::default());

    while reader.read_frame(&mut frame)? {
        if let Some(previous) = last_luma.replace(frame[0].clone()) {
            let (current, previous) = (frame[0].as_plane(), previous.as_plane());
            let field = engine.estimate_motion(&current, &previous, &MotionOptions::new())?;
            let camera = CameraMotion::measure(&field, &current, &previous)?;
            if cuts.detect(&field, &current, &previous)? {
                correction = CameraMotion::default();
            } else if camera.confidence > 0.15 {
                correction = camera.inverse().then(&correction);
            }
            correction = correction.times(HOLD);
        }
        let zoomed = correction.then(&CameraMotion::new(0.0, 0.0, 0.0, ZOOM));
        let warp = zoomed.to_field(header.format(), BlockSize::B4X4)?;
        for ((source, target), subsampling) in frame.iter().zip(&mut steady).zip(header.planes()) {
            engine.predict(&source.as_plane(), &warp, subsampling, &mut target.as_plane_mut())?;
        }
        writer.write_frame(&steady)?;
    }
    Ok(())
}
