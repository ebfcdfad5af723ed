//! Pictures of fields, as PNG or Y4M.

use std::io::Write;

use macroblock::draw::{Painter, Picture};
use macroblock::y4m::Header;
use macroblock::{FrameFormat, PlaneBuf, Sample, Subsampling};

use super::{Target, mismatch};
use crate::colour;
use crate::failure::{Failure, Outcome};
use crate::pipeline::Step;

/// The header of a video of pictures. Its chroma is whole, as thin coloured lines need.
pub(super) fn header(clip: &Header) -> Outcome<Header> {
    let format = FrameFormat::new(clip.format().width(), clip.format().height(), 8)?;
    let (frames, seconds) = clip.frame_rate();
    Ok(Header::new(format, Some(Subsampling::Full))?
        .with_frame_rate(frames, seconds)
        .with_full_range(false))
}

pub(super) fn write<T: Sample>(
    painter: &mut Painter,
    step: &Step<'_, T>,
    target: &mut Target,
) -> Outcome {
    let picture = painter.paint(step.fields[0], &step.current.luma(), &step.reference.luma())?;
    match target {
        Target::Png(stills) => stills.write(step.current.number, |file| write_png(picture, file)),
        Target::Y4m(writer) => {
            let plane = |plane: usize| {
                let sample = |rgb: &[u8; 3]| {
                    colour::to_video_range(colour::from_rgb(rgb.map(u16::from), plane, 8), plane)
                };
                PlaneBuf::from_vec(
                    picture.pixels().iter().map(sample).collect(),
                    picture.width(),
                    picture.height(),
                )
            };
            Ok(writer.write_frame(&[plane(0)?, plane(1)?, plane(2)?])?)
        }
        _ => mismatch(),
    }
}

pub fn write_png(picture: &Picture, file: &mut dyn Write) -> Outcome {
    let format = FrameFormat::new(picture.width(), picture.height(), 8)?;
    encode_png(format, png::ColorType::Rgb, picture.pixels().as_flattened(), file)
}

/// Deep samples are 16 bits, big-endian.
pub fn encode_png(
    format: FrameFormat,
    colour: png::ColorType,
    bytes: &[u8],
    file: &mut dyn Write,
) -> Outcome {
    let mut encoder = png::Encoder::new(file, format.width() as u32, format.height() as u32);
    encoder.set_color(colour);
    encoder.set_depth(if format.bit_depth() > 8 {
        png::BitDepth::Sixteen
    } else {
        png::BitDepth::Eight
    });
    encoder.set_compression(png::Compression::Fast);
    let written = encoder.write_header().and_then(|mut writer| {
        writer.write_image_data(bytes)?;
        writer.finish()
    });
    written.map_err(|error| match error {
        png::EncodingError::IoError(error) => error.into(),
        other => Failure::new(other),
    })
}
