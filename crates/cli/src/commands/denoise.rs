//! `macroblock denoise`.

use macroblock::filter::DenoiseOptions;

use crate::engine::EngineArgs;
use crate::failure::{Failure, Outcome};
use crate::filter::FilterArgs;
use crate::search_args::{Preset, set};

const EXAMPLES: &str = "\
Examples:
  macroblock denoise night.mp4 -o clean.mp4
  macroblock denoise film.mov -o film.mkv --strength 130 --radius 5
  macroblock denoise still.png -o clean.y4m --sigma 8";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    #[command(flatten)]
    filter: FilterArgs,
    /// Treat the noise as this many percent of what it is, from 0 to 400 [default: 100]
    #[arg(long, value_name = "PERCENT", value_parser = percent, allow_negative_numbers = true)]
    strength: Option<f64>,
    /// The standard deviation of the noise, in 8-bit levels at any depth [default: measured]
    #[arg(long, value_name = "LEVELS", allow_negative_numbers = true)]
    sigma: Option<f64>,
    /// Average this many frames on each side, from 0 to 8 [default: 3]
    #[arg(long, value_name = "N")]
    radius: Option<usize>,
    /// How much time is spent
    #[arg(long, value_name = "NAME", default_value = "balanced")]
    preset: Preset,
}

fn percent(text: &str) -> Result<f64, &'static str> {
    text.strip_suffix('%').unwrap_or(text).parse().map_err(|_| "expected a number, such as 120")
}

pub fn run(args: &Args, everywhere: &EngineArgs) -> Outcome {
    let options = DenoiseOptions::new().with_preset(args.preset.into());
    let options = set(options, args.strength, DenoiseOptions::with_strength);
    let options = set(options, args.sigma, DenoiseOptions::with_sigma);
    let options = set(options, args.radius, DenoiseOptions::with_radius);
    options.validate().map_err(Failure::usage)?;
    args.filter.run(options, everywhere)
}
