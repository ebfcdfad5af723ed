//! `macroblock decode`.

mod args;
mod many;

use std::io::Write;

use macroblock::formats::still;
use macroblock::frame::{FrameLayout, PixelOrder, Range};
use macroblock::jpeg;
use macroblock::video::{Numbered, Picture, ReadOptions, Reader, Samples, Writer};
use macroblock::{Frame, FrameDetails, FrameFormat, y4m};

pub use self::args::Args;
use self::args::Format;
use crate::clip::Clip;
use crate::console::Progress;
use crate::engine::EngineArgs;
use crate::failure::{Failure, Outcome};
use crate::output::{self, Array, Files, Output};
use crate::search_args::set;

pub fn run(args: &Args, everywhere: &EngineArgs) -> Outcome {
    let (jpeg, inputs) = (args.jpeg_options(everywhere.strict)?, [args.input.source()?]);
    let is_folder = args.is_folder(&inputs[0]);
    let format = args.format(is_folder)?;
    args.video.check(format == Format::Video)?;
    if is_folder || format == Format::Npy && inputs[0].images().is_some() {
        return many::run(args, everywhere, (format, is_folder), &inputs);
    }
    let (gray, is_numbered) =
        (args.gray || format == Format::Pgm, Numbered::parse(&args.output).is_some());
    let samples = match format {
        _ if gray => Samples::Luma,
        Format::Y4m => Samples::YCbCr,
        Format::Video => Samples::Stored,
        _ => Samples::Rgb,
    };
    let options = set(args.input.options()?, args.frames, ReadOptions::with_frames)
        .with_jpeg(jpeg)
        .with_samples(samples)
        .with_own_sizes(format != Format::Video)
        .with_repeats(!is_numbered && format != Format::Npy);
    let options = if format == Format::Video { options.for_output(&args.output) } else { options };
    let mut clip = Clip::open(&inputs[0], everywhere, options)?;
    let progress = clip.progress(false);
    let reader = &mut clip.reader;
    if format == Format::Video || format == Format::Y4m && !is_numbered {
        let is_y4m = format == Format::Y4m;
        let mut writer = args.video.create(&args.output, is_y4m, &inputs, reader)?;
        let outcome = write_video(reader, &mut writer, &progress);
        output::finish_all(outcome, [|| Ok(writer.close()?)])?;
    } else if format == Format::Npy {
        let mut array = Array::new(output::create_binary(&args.output, &inputs)?, None)?;
        let outcome = write_array(reader, gray, &mut array, &progress);
        let count =
            if outcome.is_ok() { (progress.done() + reader.damage().lost) as usize } else { 0 };
        output::finish_all(outcome, [|| array.close(count)])?;
    } else {
        let mut files = Files::new(&args.output, &inputs, format == Format::Png)?;
        let outcome = match format {
            Format::Y4m => write_numbered_y4m(reader, &mut files, &progress),
            _ => write_pictures(reader, (format, gray), &mut files, &progress),
        };
        output::finish_all(outcome, [|| Ok(files.close())])?;
    }
    let device = clip.reader.jpeg_device().map_or_else(|| everywhere.host(), Ok)?;
    clip.finish(progress, &device)
}

fn write_video(reader: &mut Reader, writer: &mut Writer, progress: &Progress) -> Outcome {
    let (first, source) = (*reader.layout(), reader.source().clone());
    while let Some(frame) = reader.next_frame()? {
        check_size(frame.number, frame.format(), &first)
            .map_err(|failure| failure.about(&source))?;
        if !frame.layout().has_planes_of(&first) {
            let message = format!("frame {} has another sampling or colour space", frame.number);
            return Err(Failure::FormatChanged(message).about(source));
        }
        writer.write(frame)?;
        progress.advance();
    }
    Ok(())
}

/// Fails unless frame `number` has the size of the `first`.
fn check_size(number: u64, format: FrameFormat, first: &FrameLayout) -> Outcome {
    let [own, usual] = [format, first.format].map(|it| format!("{}x{}", it.width(), it.height()));
    if own != usual {
        return Err(Failure::FormatChanged(format!("frame {number} is {own}, not {usual}")));
    }
    Ok(())
}

fn size_of(picture: Picture<'_>) -> Outcome<FrameFormat> {
    Ok(match picture {
        Picture::Frame(frame) => frame.format(),
        Picture::Pixels(image) => FrameFormat::new(image.width(), image.height(), 8)?,
    })
}

/// Frames that are lost leave zeros.
fn write_array(reader: &mut Reader, gray: bool, array: &mut Array, progress: &Progress) -> Outcome {
    let (first, source) = (*reader.layout(), reader.source().clone());
    let (lost_before, mut origin) = (reader.damage().lost, None);
    let channels = if gray { 1 } else { 3 };
    while let Some((FrameDetails { number, .. }, picture)) = reader.next_picture()? {
        check_size(number, size_of(picture)?, &first).map_err(|failure| failure.about(&source))?;
        let index = (number - *origin.get_or_insert(number.saturating_sub(lost_before))) as usize;
        let shape = [1, first.format.height(), first.format.width(), channels];
        array.append(index, shape, |file| write_raw(picture, gray, file))?;
        progress.advance();
    }
    Ok(())
}

fn write_pictures(
    reader: &mut Reader,
    (format, gray): (Format, bool),
    files: &mut Files,
    progress: &Progress,
) -> Outcome {
    let (first, source) = (*reader.layout(), reader.source().clone());
    while let Some((FrameDetails { number, is_other_view, .. }, picture)) = reader.next_picture()? {
        if is_other_view && files.holds_one() {
            continue;
        }
        if format == Format::Raw && !files.is_numbered() {
            check_size(number, size_of(picture)?, &first)
                .map_err(|failure| failure.about(&source))?;
        }
        files.write(number, |file| match format {
            Format::Raw => write_raw(picture, gray, file),
            Format::Png => write_image(picture, still::Format::Png, file),
            _ => write_image(picture, still::Format::Pnm, file),
        })?;
        progress.advance();
    }
    Ok(())
}

fn write_image(picture: Picture<'_>, format: still::Format, file: &mut Output) -> Outcome {
    Ok(match picture {
        Picture::Frame(frame) => format.write(file, frame),
        Picture::Pixels(image) => {
            let channels = image.plane().width() / image.width();
            format.write_pixels(file, &image.plane(), channels, image.icc_profile())
        }
    }?)
}

fn write_numbered_y4m(reader: &mut Reader, files: &mut Files, progress: &Progress) -> Outcome {
    let (frames, seconds) = reader.frame_rate().terms();
    while let Some(frame) = reader.next_frame()? {
        let header = y4m::Header::for_layout(*frame.layout()).with_frame_rate(frames, seconds);
        files.write(frame.number, |file| Ok(y4m::Writer::new(file, &header)?.write(frame)?))?;
        progress.advance();
    }
    Ok(())
}

/// Packed RGB, or with `gray` luma, at 8 bits.
fn write_raw(picture: Picture<'_>, gray: bool, file: &mut dyn Write) -> Outcome {
    match picture {
        Picture::Pixels(image) if gray || image.output() == jpeg::Output::Rgb => {
            file.write_all(image.data())?;
        }
        Picture::Pixels(image) => {
            for row in image.plane().rows() {
                file.write_all(Vec::from_iter(row.iter().map(|&level| [level; 3])).as_flattened())?;
            }
        }
        Picture::Frame(frame) if gray => {
            file.write_all(full_range_luma(frame)?.plane(0)?.data())?
        }
        Picture::Frame(frame) => file.write_all(frame.to_pixels(PixelOrder::Rgb)?.data())?,
    }
    Ok(())
}

fn full_range_luma(frame: &Frame) -> macroblock::Result<Frame> {
    let mut layout = frame.layout().luma();
    layout.format = FrameFormat::new(layout.format.width(), layout.format.height(), 8)?;
    layout.color.range = Range::Full;
    frame.converted(layout)
}
