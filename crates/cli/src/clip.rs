//! The arguments that say which frames to read.

use std::path::{Path, PathBuf};

use macroblock::Engine;

use crate::failure::Outcome;
use crate::input;
use crate::source::{self, FrameSource, TwoFrames};

#[derive(clap::Args)]
pub struct ClipArgs {
    /// A video or the first of two images; `-` is standard input
    #[arg(value_hint = clap::ValueHint::FilePath)]
    input: PathBuf,
    /// The second image
    #[arg(value_hint = clap::ValueHint::FilePath)]
    second: Option<PathBuf>,
    /// Read at most this many frames
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u64).range(2..))]
    frames: Option<u64>,
    /// Use only these two frames of the video, counted from 0, as if they were two images
    #[arg(long, value_name = "FIRST,SECOND", value_parser = numbers::<u64, 2>, conflicts_with_all = ["second", "frames"])]
    pair: Option<[u64; 2]>,
}

/// Frames to search, and what they are called.
pub struct Clip {
    pub name: String,
    pub source: Box<dyn FrameSource>,
    /// The most frames to read.
    pub limit: u64,
}

impl ClipArgs {
    pub fn paths(&self) -> Vec<&Path> {
        [Some(self.input.as_path()), self.second.as_deref()].into_iter().flatten().collect()
    }

    /// Whether the arguments name two frames rather than a video.
    pub fn is_one_pair(&self) -> bool {
        self.second.is_some() || self.pair.is_some()
    }

    /// `chroma` says whether more than luma will be read.
    pub fn open(&self, engine: &Engine, chroma: bool) -> Outcome<Clip> {
        input::check_one_pipe(&self.paths())?;
        let (name, mut source) = (input::name_of(&self.input), source::open(&self.input, engine)?);
        if let Some(second) = &self.second {
            let second = (source::open(second, engine)?, input::name_of(second));
            source = Box::new(TwoFrames::join([(source, name.clone()), second], chroma)?);
        } else if let Some(numbers) = self.pair {
            source = Box::new(TwoFrames::pick(&mut *source, &name, numbers, chroma)?);
        }
        Ok(Clip { name, source, limit: self.frames.unwrap_or(u64::MAX) })
    }
}

impl Clip {
    pub fn expected_frames(&self) -> Option<u64> {
        let limit = (self.limit < u64::MAX).then_some(self.limit);
        self.source.expected_frames().into_iter().chain(limit).min()
    }
}

/// Reads `N` numbers with commas between them.
pub fn numbers<T: std::str::FromStr, const N: usize>(text: &str) -> Result<[T; N], String> {
    let numbers: Option<Vec<T>> = text.split(',').map(|part| part.trim().parse().ok()).collect();
    let numbers = numbers.and_then(|numbers| numbers.try_into().ok());
    numbers.ok_or_else(|| format!("expected {N} whole numbers with commas between them"))
}
