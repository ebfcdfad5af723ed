//! `macroblock decode`.

use std::io::Write;
use std::path::{Path, PathBuf};

use clap::builder::RangedU64ValueParser;
use clap::{ValueEnum, ValueHint};
use macroblock::jpeg::{self, ColorSpace, DecodeOptions, Image};
use macroblock::limits::MAX_FRAME_SAMPLES;
use macroblock::{DeviceInfo, FrameFormat, y4m};

use crate::console::{self, Progress};
use crate::engine::EngineArgs;
use crate::export::encode_png;
use crate::failure::{Failure, Outcome};
use crate::input::{Input, is_standard_stream};
use crate::mjpeg::Mjpeg;
use crate::numbered::Numbered;
use crate::output::Output;
use crate::search_args::set;
use crate::source::jpeg::{JpegSource, check_size};
use crate::source::{FrameSource, read_frame};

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
    /// A JPEG file, or Motion-JPEG: raw, AVI, QuickTime or multipart; `-` is standard input
    #[arg(value_hint = ValueHint::FilePath)]
    input: PathBuf,
    /// Pictures (.ppm .pgm .png) or video (.y4m .raw); `%04d` numbers a file for each frame, and
    /// `-` is standard output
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
    /// Fail on any damage instead of recovering
    #[arg(long)]
    strict: bool,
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
        let piped = is_standard_stream(&self.output).then_some(Format::Ppm);
        self.format.or_else(named).or(piped).ok_or_else(|| {
            Failure::usage(format!(
                "the name `{}` does not say what to write: end it in .ppm, .pgm, .png, .y4m or \
                 .raw, or add --format",
                self.output.display()
            ))
        })
    }

    fn options(&self) -> DecodeOptions {
        let entropy = match self.entropy {
            Entropy::Auto => jpeg::Entropy::Auto,
            Entropy::Host => jpeg::Entropy::Host,
            Entropy::Device => jpeg::Entropy::Device,
        };
        let options = DecodeOptions::new().with_strict(self.strict).with_entropy(entropy);
        let options = set(options, self.max_pixels, DecodeOptions::with_max_pixels);
        let options = set(options, self.max_scans, DecodeOptions::with_max_scans);
        set(options, self.max_frame_bytes, DecodeOptions::with_max_frame_bytes)
    }
}

/// Where frames go.
enum Target<'a> {
    Numbered(Numbered, &'a Path),
    Single(Output),
}

impl Target<'_> {
    fn write(&mut self, number: u64, write: impl FnOnce(&mut Output) -> Outcome) -> Outcome {
        match self {
            Self::Numbered(names, input) => {
                let mut output = Output::create(&names.path(number), &[input])?;
                write(&mut output)?;
                output.finish()
            }
            Self::Single(output) => write(output).and_then(|()| Ok(output.flush_if_live()?)),
        }
    }
}

pub fn run(args: &Args, engine: &EngineArgs) -> Outcome {
    let format = args.format()?;
    let gray = args.gray || format == Format::Pgm;
    let engine = engine.open()?;
    let input = Input::open(&args.input)?;
    let mut target = match Numbered::parse(&args.output) {
        Some(names) => Target::Numbered(names, &args.input),
        None => Target::Single(Output::create(&args.output, &[&args.input])?),
    };
    let progress = match &target {
        Target::Single(output) if output.is_terminal() => {
            return Err(Failure::usage(
                "pictures cannot go to a terminal: pipe them, or name a file",
            ));
        }
        _ => Progress::start(None),
    };
    let pictures = Mjpeg::open(input, &engine, &args.options())?;
    let limit = args.frames.unwrap_or(u64::MAX);
    let outcome = match format {
        Format::Y4m => write_y4m(JpegSource::new(pictures, gray)?, limit, &mut target, &progress),
        _ => write_pictures(pictures, (format, gray), limit, &mut target, &progress),
    };
    let device = match (outcome, target) {
        (Ok(device), Target::Single(output)) => output.finish().map(|()| device)?,
        (Err(failure @ Failure::FormatChanged(_)), Target::Single(output)) => {
            return Err(output.finish_partial(failure));
        }
        (outcome, _) => outcome?,
    };
    progress.finish(&device);
    Ok(())
}

fn write_y4m(
    mut source: JpegSource,
    limit: u64,
    target: &mut Target,
    progress: &Progress,
) -> Outcome<DeviceInfo> {
    let header = source.header().clone();
    let mut frame = header.new_frame::<u8>()?;
    let mut next = |earlier: u64, frame: &mut [_]| -> Outcome<Option<u64>> {
        let found = earlier < limit && read_frame(&mut source, frame)?;
        Ok(found.then(|| source.number(earlier)))
    };
    let mut written = 0;
    if let Target::Single(output) = target {
        let mut writer = y4m::Writer::new(output, &header)?;
        while next(written, &mut frame)?.is_some() {
            writer.write_frame(&frame)?;
            written += 1;
            progress.advance();
        }
    } else {
        while let Some(number) = next(written, &mut frame)? {
            target
                .write(number, |file| Ok(y4m::Writer::new(file, &header)?.write_frame(&frame)?))?;
            written += 1;
            progress.advance();
        }
    }
    source.pictures().device()
}

fn write_pictures(
    mut pictures: Mjpeg,
    (format, gray): (Format, bool),
    limit: u64,
    target: &mut Target,
    progress: &Progress,
) -> Outcome<DeviceInfo> {
    let first = pictures.first_header()?;
    let (size, output) = (
        (first.width(), first.height()),
        if gray { jpeg::Output::Gray } else { jpeg::Output::Rgb },
    );
    let (mut written, mut full) = (0, false);
    let mut take = |name: &str, number: u64, image: &Image| {
        match (&*target, format) {
            (Target::Single(_), Format::Raw) => check_size(name, number, image, size)?,
            (Target::Single(file), Format::Png) if written > 0 && file.folder().is_some() => {
                let advice = "put %04d in the name for a file each";
                console::warn(format!("{} holds only the first frame: {advice}", file.name()));
                return Ok(true);
            }
            _ => {}
        }
        target.write(number, |file| write_picture(image, format, file))?;
        written += 1;
        progress.advance();
        Ok(written == limit)
    };
    while !full
        && pictures
            .next(output, |name, number, image| take(name, number, image).map(|done| full = done))?
    {
    }
    pictures.device()
}

fn write_picture(image: &Image, format: Format, file: &mut Output) -> Outcome {
    if format == Format::Raw {
        return Ok(file.write_all(image.data())?);
    }
    // A grey picture stays grey, as it does with djpeg.
    let squeezed: Vec<u8>;
    let (bytes, magic, colour) = match (image.output(), image.color_space()) {
        (jpeg::Output::Gray, _) => (image.data(), "P5", png::ColorType::Grayscale),
        (_, ColorSpace::Gray) => {
            squeezed = image.data().iter().step_by(3).copied().collect();
            (&squeezed[..], "P5", png::ColorType::Grayscale)
        }
        _ => (image.data(), "P6", png::ColorType::Rgb),
    };
    if format == Format::Png {
        return encode_png(
            FrameFormat::new(image.width(), image.height(), 8)?,
            colour,
            bytes,
            file,
        );
    }
    write!(file, "{magic}\n{} {}\n255\n", image.width(), image.height())?;
    Ok(file.write_all(bytes)?)
}
