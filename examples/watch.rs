//! Reports what moves in a webcam's Motion-JPEG stream, ignoring shake and changes of light.
//!
//! ```sh
//! ffmpeg -input_format mjpeg -i /dev/video0 -c copy -f mjpeg - | cargo run --release --example watch
//! ```

use std::io::{self, Write};

use macroblock::analysis::CameraMotion;
use macroblock::jpeg::{DecodeOptions, Image, MjpegReader, Output};
use macroblock::{Engine, FrameFormat, MotionField, MotionOptions, MotionVector, PlaneBuf};

/// A block moves by itself if it is this many pixels from where the camera takes it.
const OWN_MOTION: f32 = 1.5;
/// Blocks with less confidence are flat, or were matched badly.
const CONFIDENT: f32 = 0.6;
/// Fewer moving blocks than this are noise.
const FEWEST_BLOCKS: usize = 4;

fn main() -> macroblock::Result<()> {
    let luma = DecodeOptions::new().with_output(Output::Gray);
    let search = MotionOptions::new().with_consistency_check(true);
    let (engine, mut camera) = (Engine::new(), MjpegReader::new(io::stdin().lock(), &luma)?);
    let mut last: Option<PlaneBuf> = None;

    for number in 0_u64.. {
        let Some(jpeg) = camera.next_frame()? else { break };
        // Webcams send a torn frame now and then.
        let Ok(image) = engine.decode_jpeg(jpeg, &luma) else { continue };
        let frame = evenly_lit(&image)?;
        let size = |frame: &PlaneBuf| (frame.width(), frame.height());
        if let Some(previous) = last.filter(|previous| size(previous) == size(&frame)) {
            let field = engine.estimate_motion(&frame.as_plane(), &previous.as_plane(), &search)?;
            let moving = moving_blocks(&field, frame.as_plane().format()?)?;
            if moving.len() >= FEWEST_BLOCKS {
                let count = moving.len() as f32;
                let (x, y) = moving.iter().fold((0.0, 0.0), |sum, at| (sum.0 + at.0, sum.1 + at.1));
                writeln!(
                    io::stdout(),
                    "frame {number}: {count} blocks move around ({:.0}, {:.0})",
                    x / count,
                    y / count
                )?;
            }
        }
        last = Some(frame);
    }
    Ok(())
}

/// The picture at a fixed brightness and contrast, whatever the lamps and the exposure do.
fn evenly_lit(image: &Image) -> macroblock::Result<PlaneBuf> {
    let (levels, count) = (image.data().iter().map(|&v| f64::from(v)), image.data().len() as f64);
    let mean = levels.clone().sum::<f64>() / count;
    let contrast = levels.clone().map(|level| (level - mean).abs()).sum::<f64>() / count;
    // The floor keeps the noise of a dark room from becoming texture.
    let gain = 32.0 / contrast.max(16.0);
    let samples = levels.map(|level| (128.5 + gain * (level - mean)) as u8);
    PlaneBuf::from_vec(samples.collect(), image.width(), image.height())
}

/// The centres of the confident blocks that do not follow the camera.
fn moving_blocks(field: &MotionField, format: FrameFormat) -> macroblock::Result<Vec<(f32, f32)>> {
    let shake = CameraMotion::from_field(field).to_field(format, field.grid().block)?;
    let apart =
        |a: MotionVector, b: MotionVector| f32::from(a.x - b.x).hypot(f32::from(a.y - b.y)) / 4.0;
    let moving = field.blocks().zip(shake.vectors()).filter(|&(block, &expected)| {
        block.confidence > CONFIDENT && apart(block.vector, expected) > OWN_MOTION
    });
    Ok(moving.map(|(block, _)| block.center()).collect())
}
