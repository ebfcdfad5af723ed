//! `macroblock shots`.

use macroblock::analysis::{AnalysisOptions, Analyzer};
use macroblock::video::Samples;
use macroblock::{MotionOptions, Region};

use crate::clip::{Clip, InputArgs, check_damage};
use crate::engine::EngineArgs;
use crate::failure::{Failure, Outcome};
use crate::report::{self, Format, ReportArgs, ShotReport};
use crate::search_args::set;
use crate::values::{numbers, seconds};

const EXAMPLES: &str = "\
Examples:
  macroblock shots film.mp4
  macroblock shots film.mp4 --min-length 1 -o film.edl
  macroblock shots film.mp4 --json | jq 'select(.transition == \"dissolve\") | .start'";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    #[command(flatten)]
    input: InputArgs,
    #[command(flatten)]
    report: ReportArgs,
    /// Join a shot that is shorter than this to the next: seconds, or [HH:]MM:SS
    #[arg(long, value_name = "T", value_parser = seconds)]
    min_length: Option<f64>,
    /// Look only at this rectangle
    #[arg(long, value_name = "X,Y,W,H", value_parser = numbers::<usize, 4>)]
    region: Option<[usize; 4]>,
}

pub fn run(args: &Args, engine: &EngineArgs) -> Outcome {
    let region = args.region.map(|[x, y, width, height]| Region::new(x, y, width, height));
    let search = set(MotionOptions::new(), region, MotionOptions::with_region);
    search.validate().map_err(Failure::usage)?;
    let (reading, outputs) = (args.input.options()?, args.report.outputs()?);
    report::check_names(outputs.iter().map(|output| output.0))?;
    let source = args.input.source()?;
    let outputs = report::create(&outputs, &source)?;
    let mut clip = Clip::open(&source, engine, reading.with_samples(Samples::Luma))?;

    let progress = clip.progress(
        outputs.iter().any(|(output, format)| output.is_terminal() && *format != Format::Table),
    );
    let reports =
        outputs.into_iter().map(|(output, format)| ShotReport::new(output, format, &clip.reader));
    let mut reports = Vec::from_iter(reports);
    let options = AnalysisOptions::new().with_pairs(false).with_search(search);
    let options = set(options, args.min_length, AnalysisOptions::with_min_length);
    report::run(
        &mut clip.reader,
        &mut Analyzer::new(&clip.engine, &options),
        &progress,
        |found, _| {
            found
                .shots
                .iter()
                .try_for_each(|shot| reports.iter_mut().try_for_each(|report| report.add(shot)))
        },
    )?;
    report::finish(reports.into_iter().map(|report| report.output))?;
    progress.finish("the host");
    check_damage(&source, clip.reader.damage())
}
