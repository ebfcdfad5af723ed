//! `macroblock interpolate`.

use macroblock::filter::InterpolateOptions;
use macroblock::frame::Ratio;

use crate::engine::EngineArgs;
use crate::failure::{Failure, Outcome};
use crate::filter::FilterArgs;
use crate::search_args::{Preset, set};
use crate::values::frame_rate;

const EXAMPLES: &str = "\
Examples:
  macroblock interpolate in.mp4 -o twice.mp4
  macroblock interpolate film.mkv -o smooth.mkv --fps 59.94
  macroblock interpolate jump.mov -o slow.mp4 --slow 4";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    #[command(flatten)]
    filter: FilterArgs,
    /// Make this many frames a second, such as 60, 59.94 or 60000/1001
    #[arg(long, value_name = "RATE", value_parser = frame_rate, group = "change")]
    fps: Option<Ratio>,
    /// Multiply the frame rate by this [default: 2]
    #[arg(long, value_name = "N", group = "change")]
    factor: Option<f64>,
    /// Make the clip last this many times as long; the audio keeps its pitch
    #[arg(long, value_name = "N", group = "change")]
    slow: Option<f64>,
    /// How much time is spent on finding the motion
    #[arg(long, value_enum, default_value = "balanced")]
    preset: Preset,
}

pub fn run(args: &Args, everywhere: &EngineArgs) -> Outcome {
    let options = InterpolateOptions::new().with_preset(args.preset.into());
    let options = set(options, args.fps, InterpolateOptions::with_fps);
    let options = set(options, args.factor, InterpolateOptions::with_factor);
    let options = set(options, args.slow, InterpolateOptions::with_slow);
    options.validate().map_err(Failure::usage)?;
    args.filter.run(options, everywhere)
}
