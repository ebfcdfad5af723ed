//! The arguments that say which frames to read.

use std::io::{self, IsTerminal};
use std::path::{Path, PathBuf};

use macroblock::video::{Damage, ReadOptions, Reader, Samples, Source};
use macroblock::{DeviceInfo, Engine, ErrorKind};

use crate::console::Progress;
use crate::engine::EngineArgs;
use crate::failure::{Failure, Outcome};
use crate::search_args::{Orientation, set};
use crate::values::{numbers, seconds};
use crate::{interrupt, memory};

/// What every command that reads frames takes.
#[derive(clap::Args)]
pub struct InputArgs {
    /// A video, a URL, a folder of images, a pattern such as `%04d.png`, or several images; `-` is
    /// standard input
    #[arg(value_name = "INPUT", required = true, value_hint = clap::ValueHint::AnyPath)]
    inputs: Vec<PathBuf>,
    /// Pass over the frames before this time: seconds, or [HH:]MM:SS
    #[arg(long, value_name = "T", value_parser = seconds)]
    start: Option<f64>,
    /// Stop before the frame at this time, counted from the input's first frame
    #[arg(long, value_name = "T", value_parser = seconds)]
    end: Option<f64>,
    /// Turn pictures as a viewer shows them, or leave them as they are stored
    #[arg(long, value_name = "NAME", default_value = "upright", ignore_case = true)]
    orientation: Orientation,
}

/// What every command that works on pairs of frames takes.
#[derive(clap::Args)]
pub struct ClipArgs {
    #[command(flatten)]
    input: InputArgs,
    /// Read at most this many frames
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u64).range(2..))]
    frames: Option<u64>,
    /// Use only these two frames of the video, counted from 0, as if they were two images
    #[arg(long, value_name = "FIRST,SECOND", value_parser = numbers::<u64, 2>, conflicts_with_all = ["frames", "start", "end"])]
    pub pair: Option<[u64; 2]>,
}

/// An open input, and the engine that works on it.
pub struct Clip {
    pub engine: Engine,
    pub reader: Reader,
}

/// The place of an input, which need not be video.
pub fn source_of(paths: &[PathBuf]) -> Outcome<Source> {
    let source = Source::of_all(paths).map_err(|error| match error.kind() {
        ErrorKind::InvalidArgument => Failure::usage(error),
        _ => error.into(),
    })?;
    if source.is_standard_input() && io::stdin().is_terminal() {
        return Err(Failure::usage("the input is `-`, but nothing is piped in"));
    }
    Ok(source)
}

impl InputArgs {
    pub fn source(&self) -> Outcome<Source> {
        source_of(&self.inputs)
    }

    /// The files, if each is one picture. Those that are named keep their order.
    pub fn files(&self, source: &Source) -> Outcome<Vec<PathBuf>> {
        if self.start.or(self.end).is_some() || source.is_standard_input() {
            return Err(Failure::usage(
                "separate pictures cannot have --start or --end, or come from `-`",
            ));
        }
        Ok(source
            .images()
            .filter(|_| self.inputs.len() == 1)
            .map_or_else(|| self.inputs.clone(), Vec::from_iter))
    }

    pub fn orientation(&self) -> macroblock::frame::Orientation {
        self.orientation.into()
    }

    pub fn options(&self) -> Outcome<ReadOptions> {
        if self.end.is_some_and(|end| end <= self.start.unwrap_or(0.0)) {
            return Err(Failure::usage(
                "--end must come after --start: it is a time, not a length",
            ));
        }
        let options = ReadOptions::new().with_orientation(self.orientation.into());
        Ok(set(set(options, self.start, ReadOptions::with_start), self.end, ReadOptions::with_end))
    }
}

impl ClipArgs {
    pub fn source(&self) -> Outcome<Source> {
        self.input.source()
    }

    /// Whether the arguments name two frames rather than a video.
    pub fn is_one_pair(&self) -> bool {
        self.input.inputs.len() == 2 || self.pair.is_some()
    }

    /// Opens the engine, and `source` with these `samples`.
    pub fn open(
        &self,
        source: &Source,
        everywhere: &EngineArgs,
        samples: Samples,
    ) -> Outcome<Clip> {
        self.open_for(source, everywhere, samples, None)
    }

    /// The same, where `video` is an output that takes the input's soundtrack.
    pub fn open_for(
        &self,
        source: &Source,
        everywhere: &EngineArgs,
        samples: Samples,
        video: Option<&Path>,
    ) -> Outcome<Clip> {
        if self.pair.is_some() && self.input.inputs.len() == 2 {
            return Err(Failure::usage("--pair cannot be used with two images, which are a pair"));
        }
        let options = set(self.input.options()?, self.frames, ReadOptions::with_frames);
        let options = set(options, self.pair, ReadOptions::with_pair);
        let options = video.into_iter().fold(options, ReadOptions::for_output);
        Clip::open(source, everywhere, options.with_samples(samples))
    }
}

impl Clip {
    /// Waits for the first frame. From then on, Ctrl-C only ends a live input.
    pub fn open(source: &Source, everywhere: &EngineArgs, options: ReadOptions) -> Outcome<Self> {
        memory::blame(source);
        let engine = everywhere.open()?;
        let options = options.with_strict(everywhere.strict).with_stop(interrupt::stop_flag());
        let reader = Reader::new(source, &engine, &options)?;
        if reader.is_live() {
            interrupt::end_input_only();
        }
        Ok(Self { engine, reader })
    }

    /// A progress bar, unless data goes to the terminal, where it would run into that.
    pub fn progress(&self, is_data_on_terminal: bool) -> Progress {
        match is_data_on_terminal {
            true => Progress::hidden(),
            false => Progress::start(self.reader.expected_frames()),
        }
    }

    /// Fails if the clip gave no pair of frames.
    pub fn check_pairs(&self, pairs: u64) -> Outcome {
        if pairs == 0 {
            let problem = "it has only one frame: motion needs a video, or a second image";
            return Err(Failure::new(problem).about(self.reader.source()));
        }
        Ok(())
    }

    /// Ends a run whose outputs are finished, with the closing line and the exit status.
    pub fn finish(self, progress: Progress, device: &DeviceInfo) -> Outcome {
        progress.finish(device);
        check_damage(self.reader.source(), self.reader.damage())
    }
}

/// Makes the exit status 3 if pictures were lost.
pub fn check_damage(source: impl std::fmt::Display, damage: Damage) -> Outcome {
    if damage.is_empty() { Ok(()) } else { Err(Failure::Damaged(format!("{source}: {damage}"))) }
}
