//! Video outputs, and the flags for those that ffmpeg writes.

use std::path::Path;

use macroblock::video::{Reader, Source, WriteOptions, Writer};

use crate::failure::{Failure, Outcome};
use crate::search_args::set;

const ENDINGS: [&str; 13] =
    ["avi", "flv", "m2ts", "m4v", "mkv", "mov", "mp4", "mpeg", "mpg", "mts", "nut", "ts", "webm"];

/// Whether `path` is named like a video that ffmpeg writes.
pub fn is_video(path: &Path) -> bool {
    path.extension().is_some_and(|own| ENDINGS.iter().any(|known| own.eq_ignore_ascii_case(known)))
}

#[derive(clap::Args)]
pub struct VideoArgs {
    /// ffmpeg's encoder for a compressed video, such as libx265 or ffv1 [default: by the ending]
    #[arg(long, value_name = "NAME")]
    codec: Option<String>,
    /// That encoder's constant rate factor or quantiser; less is better [default: visually lossless]
    #[arg(long, value_name = "N", value_parser = parse_quality)]
    quality: Option<f32>,
}

fn parse_quality(text: &str) -> Result<f32, &'static str> {
    let quality = text.parse().ok().filter(|quality| (0.0..=63.0).contains(quality));
    quality.ok_or("expected a number from 0, the best, to 63")
}

impl VideoArgs {
    /// Fails if the flags were given to a run that compresses no video.
    pub fn check(&self, compresses: bool) -> Outcome {
        if !compresses && (self.codec.is_some() || self.quality.is_some()) {
            return Err(Failure::usage("--codec and --quality are for video such as .mp4 or .mkv"));
        }
        Ok(())
    }

    /// Opens Y4M, or else what `path` names, with the rate and the soundtrack of `reader`.
    pub fn create(
        &self,
        path: &Path,
        is_y4m: bool,
        inputs: &[Source],
        reader: &Reader,
    ) -> Outcome<Writer> {
        self.create_with(path, is_y4m, inputs, WriteOptions::like(reader))
    }

    /// The same, with other `options`.
    pub fn create_with(
        &self,
        path: &Path,
        is_y4m: bool,
        inputs: &[Source],
        options: WriteOptions,
    ) -> Outcome<Writer> {
        if is_y4m {
            return Ok(Writer::y4m(super::create_binary(path, inputs)?, &options));
        }
        super::refuse_inputs(path, inputs)?;
        let options = self.codec.iter().fold(options, WriteOptions::with_codec);
        Ok(Writer::create(path, &set(options, self.quality, WriteOptions::with_quality))?)
    }
}
