//! What the commands that filter a video share.

use std::path::PathBuf;

use macroblock::filter::Job;
use macroblock::video::ReadOptions;

use crate::clip::{Clip, InputArgs};
use crate::engine::EngineArgs;
use crate::failure::Outcome;
use crate::output::{self, VideoArgs};
use crate::search_args::set;

#[derive(clap::Args)]
pub struct FilterArgs {
    #[command(flatten)]
    input: InputArgs,
    /// A video (.mp4 .mkv .y4m ...), or images such as `%04d.png`; `-` is Y4M on standard output
    #[arg(short, long, value_name = "OUT", value_hint = clap::ValueHint::FilePath)]
    output: PathBuf,
    /// Read at most this many frames
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u64).range(1..))]
    frames: Option<u64>,
    #[command(flatten)]
    video: VideoArgs,
}

impl FilterArgs {
    /// Runs `job` from the input to the output.
    pub fn run(&self, job: impl Into<Job>, everywhere: &EngineArgs) -> Outcome {
        let has_ending =
            |known: &&str| self.output.extension().unwrap_or_default().eq_ignore_ascii_case(known);
        let is_y4m = ["y4m", ""].iter().any(has_ending);
        self.video.check(!is_y4m && !["png", "ppm", "pnm", "pgm"].iter().any(has_ending))?;
        let options = set(self.input.options()?, self.frames, ReadOptions::with_frames);
        let options = options.with_repeats(true).for_output(&self.output);
        let inputs = [self.input.source()?];
        let mut clip = Clip::open(&inputs[0], everywhere, options)?;
        let mut filter = clip.engine.filter_for(&clip.reader, job)?;
        let options = filter.write_options(&clip.reader);
        let mut writer = self.video.create_with(&self.output, is_y4m, &inputs, options)?;
        let progress = clip.progress(false);
        let outcome = filter.run(&mut clip.reader, &mut writer, || {
            progress.advance();
            Ok(())
        });
        output::finish_all(outcome, [|| Ok(writer.close()?)])?;
        clip.finish(progress, filter.device())
    }
}
