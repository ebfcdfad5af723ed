//! `macroblock decode`.

use std::io::Write;
use std::path::PathBuf;

use clap::builder::RangedU64ValueParser;
use clap::{ValueEnum, ValueHint};
use macroblock::formats::still;
use macroblock::frame::{FrameLayout, PixelOrder, Range};
use macroblock::jpeg::{self, DecodeOptions};
use macroblock::limits::MAX_FRAME_SAMPLES;
use macroblock::video::{Details, Numbered, Picture, ReadOptions, Reader, Samples, Writer};
use macroblock::{Frame, FrameFormat, y4m};

use crate::clip::{Clip, InputArgs};
use crate::console::Progress;
use crate::engine::EngineArgs;
use crate::failure::{Failure, Outcome};
use crate::output::{self, Files, Output, VideoArgs};
use crate::search_args::set;

const EXAMPLES: &str = "\
Examples:
  macroblock decode photo.jpg -o photo.png
  macroblock decode camera.avi -o frame-%04d.ppm
  macroblock decode camera.mov --gray -o luma.raw
  curl -s \"$CAMERA\" | macroblock decode - -o - --format y4m | ffplay -";

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
enum Format {
    #[value(alias = "pnm")]
    Ppm,
    Pgm,
    Png,
    Y4m,
    Raw,
    #[value(skip)]
    Video,
}

#[derive(Clone, Copy, ValueEnum)]
enum Entropy {
    /// On a GPU backend for sequential, undamaged pictures, and otherwise on the host
    Auto,
    /// On the host
    Host,
    /// On a GPU backend, or fail
    Device,
}

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    #[command(flatten)]
    input: InputArgs,
    /// Pictures (.ppm .pgm .png) or video (.y4m .raw .mp4 .mkv ...); `%04d` numbers a file for each
    /// frame, and `-` is standard output
    #[arg(short, long, value_name = "OUT", value_hint = ValueHint::FilePath)]
    output: PathBuf,
    /// The format of OUT, if its name does not say [default for `-`: ppm]
    #[arg(long, value_name = "NAME", ignore_case = true)]
    format: Option<Format>,
    /// Decode at most this many frames
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u64).range(1..))]
    frames: Option<u64>,
    /// Decode luma only; .pgm implies this
    #[arg(long)]
    gray: bool,
    #[command(flatten)]
    video: VideoArgs,
    /// Where Huffman codes are decoded
    #[arg(long, value_name = "WHERE", default_value = "auto", ignore_case = true)]
    entropy: Entropy,
    /// Refuse a picture with more pixels [default and greatest: 268435456]
    #[arg(long, value_name = "N", value_parser = RangedU64ValueParser::<usize>::new().range(..=MAX_FRAME_SAMPLES as u64))]
    max_pixels: Option<usize>,
    /// Refuse a picture with more scans [default: 256]
    #[arg(long, value_name = "N")]
    max_scans: Option<usize>,
    /// Refuse a picture with more compressed bytes [default: 536870912]
    #[arg(long, value_name = "N")]
    max_frame_bytes: Option<usize>,
}

impl Args {
    fn format(&self) -> Outcome<Format> {
        let named = || Format::from_str(self.output.extension()?.to_str()?, true).ok();
        let video = output::is_video(&self.output).then_some(Format::Video);
        let piped = (self.output.as_os_str() == "-").then_some(Format::Ppm);
        self.format.or_else(named).or(video).or(piped).ok_or_else(|| {
            Failure::usage(format!(
                "the name `{}` does not say what to write: end it in .ppm, .pgm, .png, .y4m, \
                 .raw or .mp4, or add --format",
                self.output.display()
            ))
        })
    }

    fn jpeg_options(&self, strict: bool) -> DecodeOptions {
        let entropy = match self.entropy {
            Entropy::Auto => jpeg::Entropy::Auto,
            Entropy::Host => jpeg::Entropy::Host,
            Entropy::Device => jpeg::Entropy::Device,
        };
        let options = DecodeOptions::new().with_strict(strict).with_entropy(entropy);
        let options = set(options, self.max_pixels, DecodeOptions::with_max_pixels);
        let options = set(options, self.max_scans, DecodeOptions::with_max_scans);
        set(options, self.max_frame_bytes, DecodeOptions::with_max_frame_bytes)
    }
}

pub fn run(args: &Args, everywhere: &EngineArgs) -> Outcome {
    let format = args.format()?;
    args.video.check(format == Format::Video)?;
    let (gray, is_numbered) =
        (args.gray || format == Format::Pgm, Numbered::parse(&args.output).is_some());
    let samples = match format {
        _ if gray => Samples::Luma,
        Format::Y4m => Samples::YCbCr,
        Format::Video => Samples::Stored,
        _ => Samples::Rgb,
    };
    let options = set(args.input.options()?, args.frames, ReadOptions::with_frames)
        .with_jpeg(args.jpeg_options(everywhere.strict))
        .with_samples(samples)
        .with_own_sizes(format != Format::Video)
        .with_repeats(!is_numbered);
    let options = if format == Format::Video { options.for_output(&args.output) } else { options };
    let inputs = [args.input.source()?];
    let mut clip = Clip::open(&inputs[0], everywhere, options)?;
    let progress = clip.progress(false);
    let reader = &mut clip.reader;
    if format == Format::Video || format == Format::Y4m && !is_numbered {
        let is_y4m = format == Format::Y4m;
        let mut writer = args.video.create(&args.output, is_y4m, &inputs, reader)?;
        let outcome = write_video(reader, &mut writer, &progress);
        output::finish_all(outcome, [|| Ok(writer.close()?)])?;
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

fn write_pictures(
    reader: &mut Reader,
    (format, gray): (Format, bool),
    files: &mut Files,
    progress: &Progress,
) -> Outcome {
    let (first, source) = (*reader.layout(), reader.source().clone());
    while let Some((Details { number, is_other_view, .. }, picture)) = reader.next_picture()? {
        if is_other_view && files.holds_one() {
            continue;
        }
        if format == Format::Raw && !files.is_numbered() {
            let size = match picture {
                Picture::Frame(frame) => frame.format(),
                Picture::Pixels(image) => FrameFormat::new(image.width(), image.height(), 8)?,
            };
            check_size(number, size, &first).map_err(|failure| failure.about(&source))?;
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
fn write_raw(picture: Picture<'_>, gray: bool, file: &mut Output) -> Outcome {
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
    layout.colour.range = Range::Full;
    frame.converted(layout)
}
