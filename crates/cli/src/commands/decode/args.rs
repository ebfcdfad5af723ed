//! The arguments of `macroblock decode`.

use std::path::{PathBuf, is_separator};

use clap::builder::RangedU64ValueParser;
use clap::{ValueEnum, ValueHint};
use macroblock::Region;
use macroblock::jpeg::{self, DecodeOptions};
use macroblock::limits::MAX_FRAME_SAMPLES;
use macroblock::video::Source;

use crate::clip::InputArgs;
use crate::failure::{Failure, Outcome};
use crate::output::{self, VideoArgs};
use crate::search_args::set;
use crate::values::{numbers, size};

const EXAMPLES: &str = "\
Examples:
  macroblock decode photo.jpg -o photo.png
  macroblock decode photos/ --resize 224x224 --fit crop -o batch.npy
  macroblock decode *.jpg --scale 1/8 -o thumbnails/
  macroblock decode camera.avi -o frame-%04d.ppm
  macroblock decode camera.mov --gray -o luma.raw
  curl -s \"$CAMERA\" | macroblock decode - -o - --format y4m | ffplay -";

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum Format {
    #[value(alias = "pnm")]
    Ppm,
    Pgm,
    Png,
    Y4m,
    Raw,
    Npy,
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

#[derive(Clone, Copy, ValueEnum)]
enum Scale {
    #[value(name = "1/1", alias = "1")]
    Full,
    #[value(name = "1/2")]
    Half,
    #[value(name = "1/4")]
    Quarter,
    #[value(name = "1/8")]
    Eighth,
}

#[derive(Clone, Copy, ValueEnum)]
enum Fit {
    /// Distort it
    Stretch,
    /// Cut off what sticks out on both sides
    Crop,
    /// Put it between black bars
    Pad,
}

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    #[command(flatten)]
    pub input: InputArgs,
    /// Pictures (.ppm .pgm .png), an array (.npy) or video (.y4m .raw .mp4 .mkv ...); `%04d` numbers
    /// a file for each frame, a folder gets a picture for each input, and `-` is standard output
    #[arg(short, long, value_name = "OUT", value_hint = ValueHint::FilePath)]
    pub output: PathBuf,
    /// The format of OUT, if its name does not say [default for `-`: ppm; for a folder: png]
    #[arg(long, value_name = "NAME", ignore_case = true)]
    format: Option<Format>,
    /// Decode at most this many frames
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u64).range(1..))]
    pub frames: Option<u64>,
    /// Decode luma only; .pgm implies this
    #[arg(long)]
    pub gray: bool,
    /// Decode at a fraction of the size, as djpeg does
    #[arg(long, value_name = "1/N")]
    scale: Option<Scale>,
    /// Keep this rectangle of the upright picture, after --scale
    #[arg(long, value_name = "X,Y,W,H", value_parser = numbers::<usize, 4>)]
    crop: Option<[usize; 4]>,
    /// Resize to this size with antialiasing, after --crop
    #[arg(long, value_name = "WxH", value_parser = size)]
    resize: Option<(usize, usize)>,
    /// What --resize does to a picture of another shape [default: stretch]
    #[arg(long, value_name = "HOW", requires = "resize", ignore_case = true)]
    fit: Option<Fit>,
    #[command(flatten)]
    pub video: VideoArgs,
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
    /// Whether the output is a folder, which gets a picture for each file of `source`.
    pub fn is_folder(&self, source: &Source) -> bool {
        let (path, name) = (&self.output, self.output.to_string_lossy());
        let is_bare = path.extension().is_none() && !path.exists() && !name.contains('%');
        name != "-"
            && (path.is_dir()
                || name.ends_with(is_separator)
                || is_bare && source.images().is_some())
    }

    pub fn format(&self, is_folder: bool) -> Outcome<Format> {
        if is_folder {
            return Ok(self.format.unwrap_or(Format::Png));
        }
        let named = || Format::from_str(self.output.extension()?.to_str()?, true).ok();
        let video = output::is_video(&self.output).then_some(Format::Video);
        let piped = (self.output.as_os_str() == "-").then_some(Format::Ppm);
        self.format.or_else(named).or(video).or(piped).ok_or_else(|| {
            Failure::usage(format!(
                "the name `{}` does not say what to write: end it in .ppm, .pgm, .png, .y4m, \
                 .raw, .npy or .mp4, or add --format",
                self.output.display()
            ))
        })
    }

    pub fn jpeg_options(&self, strict: bool) -> Outcome<DecodeOptions> {
        let entropy = match self.entropy {
            Entropy::Auto => jpeg::Entropy::Auto,
            Entropy::Host => jpeg::Entropy::Host,
            Entropy::Device => jpeg::Entropy::Device,
        };
        let options = DecodeOptions::new().with_strict(strict).with_entropy(entropy);
        let options = set(options, self.max_pixels, DecodeOptions::with_max_pixels);
        let options = set(options, self.max_scans, DecodeOptions::with_max_scans);
        let options = set(options, self.max_frame_bytes, DecodeOptions::with_max_frame_bytes);
        let scale = self.scale.map(|scale| match scale {
            Scale::Full => macroblock::Scale::Full,
            Scale::Half => macroblock::Scale::Half,
            Scale::Quarter => macroblock::Scale::Quarter,
            Scale::Eighth => macroblock::Scale::Eighth,
        });
        let fit = match self.fit {
            None | Some(Fit::Stretch) => jpeg::Fit::Stretch,
            Some(Fit::Crop) => jpeg::Fit::Crop,
            Some(Fit::Pad) => jpeg::Fit::Pad,
        };
        let options = set(options, scale, DecodeOptions::with_scale).with_fit(fit);
        let crop = self.crop.map(|[x, y, width, height]| Region::new(x, y, width, height));
        let options = set(options, crop, DecodeOptions::with_crop);
        let options = set(options, self.resize, |options, (width, height)| {
            options.with_resize(width, height)
        });
        options.validate().map_err(Failure::usage)?;
        Ok(options.with_orientation(self.input.orientation()))
    }
}
