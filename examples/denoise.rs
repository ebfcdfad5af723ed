//! Removes noise by averaging each pixel along its motion: 8-bit Y4M in, Y4M out.
//!
//! ```sh
//! ffmpeg -i noisy.mp4 -f yuv4mpegpipe - | cargo run --release --example denoise | ffplay -
//! ```

use std::io;

use macroblock::{Engine, MotionOptions, PlaneBuf, y4m};

/// The weight of the past where it agrees with the new frame.
const STRENGTH: f32 = 0.7;
/// A difference of this many levels is a real change, such as something coming into view.
const CHANGE: f32 = 32.0;

fn main() -> macroblock::Result<()> {
    let mut reader = y4m::Reader::new(io::stdin().lock())?;
    let header = reader.header().clone();
    let mut writer = y4m::Writer::new(io::stdout().lock(), &header)?;
    let engine = Engine::new();
    let (mut frame, mut predicted) = (header.new_frame::<u8>()?, header.new_frame()?);
    let mut last_output: Option<Vec<PlaneBuf>> = None;

    while reader.read_frame(&mut frame)? {
        if let Some(clean) = &last_output {
            let (current, reference) = (frame[0].as_plane(), clean[0].as_plane());
            let field = engine.estimate_motion(&current, &reference, &MotionOptions::new())?;
            for (plane, subsampling) in header.planes().enumerate() {
                let past = &mut predicted[plane];
                engine.predict(
                    &clean[plane].as_plane(),
                    &field,
                    subsampling,
                    &mut past.as_plane_mut(),
                )?;
                for (sample, &past) in frame[plane].data_mut().iter_mut().zip(past.data()) {
                    *sample = blend(*sample, past);
                }
            }
        }
        writer.write_frame(&frame)?;
        last_output = Some(frame.clone());
    }
    Ok(())
}

fn blend(now: u8, past: u8) -> u8 {
    let difference = f32::from(past) - f32::from(now);
    let trust = (1.0 - (difference / CHANGE).powi(2)).max(0.0);
    (f32::from(now) + STRENGTH * trust * difference + 0.5) as u8
}
