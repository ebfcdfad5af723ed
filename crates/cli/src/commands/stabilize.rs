//! `macroblock stabilize`.

use macroblock::filter::StabilizeOptions;

use crate::engine::EngineArgs;
use crate::failure::{Failure, Outcome};
use crate::filter::FilterArgs;
use crate::search_args::set;
use crate::values::seconds;

const EXAMPLES: &str = "\
Examples:
  macroblock stabilize shaky.mp4 -o steady.mp4
  macroblock stabilize walk.mov -o walk.mkv --smooth 3 --max-zoom 1.4
  macroblock stabilize stage.mp4 -o locked.mp4 --tripod";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    #[command(flatten)]
    filter: FilterArgs,
    /// Remove motion that turns back within about this many seconds [default: 1]
    #[arg(long, value_name = "T", value_parser = seconds, conflicts_with = "tripod")]
    smooth: Option<f64>,
    /// Enlarge the picture by at most this factor, from 1 to 4 [default: 1.25]
    #[arg(long, value_name = "X")]
    max_zoom: Option<f64>,
    /// Hold the view still, and so remove pans too
    #[arg(long)]
    tripod: bool,
}

pub fn run(args: &Args, everywhere: &EngineArgs) -> Outcome {
    let options = StabilizeOptions::new().with_tripod(args.tripod);
    let options = set(options, args.smooth, StabilizeOptions::with_smooth);
    let options = set(options, args.max_zoom, StabilizeOptions::with_max_zoom);
    options.validate().map_err(Failure::usage)?;
    args.filter.run(options, everywhere)
}
