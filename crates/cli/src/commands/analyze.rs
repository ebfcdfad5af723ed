//! `macroblock analyze`.

use std::path::PathBuf;

use macroblock::StreamOptions;
use macroblock::analysis::{AnalysisOptions, Analyzer};
use macroblock::formats::still;
use macroblock::video::Samples;

use crate::clip::ClipArgs;
use crate::engine::EngineArgs;
use crate::export::frame_of;
use crate::failure::{Failure, Outcome};
use crate::output;
use crate::report::{self, Format, PairReport, ReportArgs};
use crate::search_args::{SearchArgs, set};

const EXAMPLES: &str = "\
Examples:
  macroblock analyze clip.mp4
  macroblock analyze clip.mp4 -o frames.csv --heatmap activity.png
  macroblock analyze clip.mp4 --json | jq 'select(.moving > 0.01) | .time'
  ffmpeg -i /dev/video0 -pix_fmt yuv420p -f yuv4mpegpipe - | macroblock analyze - --json";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    #[command(flatten)]
    clip: ClipArgs,
    #[command(flatten)]
    report: ReportArgs,
    /// Draw where things moved, over a frame of the clip
    #[arg(long, value_name = "FILE.png", value_hint = clap::ValueHint::FilePath)]
    heatmap: Option<PathBuf>,
    #[command(flatten)]
    search: SearchArgs,
}

pub fn run(args: &Args, engine: &EngineArgs) -> Outcome {
    let (search, outputs) = (args.search.options(false)?, args.report.outputs()?);
    if outputs.iter().any(|&(_, format)| format == Format::Edl) {
        return Err(Failure::usage("an EDL lists shots: use `macroblock shots`"));
    }
    let heatmap = args.heatmap.as_deref();
    if let Some(path) =
        heatmap.filter(|path| path.extension().is_some_and(|end| !end.eq_ignore_ascii_case("png")))
    {
        return Err(Failure::usage("a heatmap's name must end in .png").about(path.display()));
    }
    report::check_names(outputs.iter().map(|output| output.0).chain(heatmap))?;
    let inputs = [args.clip.source()?];
    let outputs = report::create(&outputs, &inputs[0])?;
    let mut picture = heatmap.map(|path| output::create_binary(path, &inputs)).transpose()?;
    let mut clip = args.clip.open(&inputs[0], engine, Samples::Luma)?;

    let progress = clip.progress(
        outputs.iter().any(|(output, format)| output.is_terminal() && *format != Format::Table),
    );
    let mut reports =
        Vec::from_iter(outputs.into_iter().map(|(output, format)| PairReport::new(output, format)));
    let stream = set(
        StreamOptions::new(),
        clip.reader.expected_frames(),
        StreamOptions::with_expected_frames,
    );
    let stream = if clip.reader.is_live() { stream.with_delay(0) } else { stream };
    let options = AnalysisOptions::new().with_shots(false).with_search(search).with_stream(stream);
    let (mut analyzer, mut pairs) = (Analyzer::new(&clip.engine, &options), 0);
    let outcome = report::run(&mut clip.reader, &mut analyzer, &progress, |found, first| {
        pairs += found.pairs.len() as u64;
        found
            .pairs
            .iter()
            .try_for_each(|pair| reports.iter_mut().try_for_each(|report| report.add(pair, first)))
    });
    reports.iter_mut().try_for_each(PairReport::close)?;
    outcome.and_then(|()| clip.check_pairs(pairs))?;

    if let Some(output) = &mut picture {
        let none = || {
            Failure::new("no two frames of one shot were whole, so there is no heatmap")
                .about(&inputs[0])
        };
        still::Format::Png
            .write(output, &frame_of(&analyzer.heatmap().ok_or_else(none)?.paint()?)?)?;
    }
    report::finish(reports.into_iter().map(|report| report.output).chain(picture))?;
    let device = analyzer.device().cloned().unwrap_or_else(|| clip.engine.device());
    clip.finish(progress, &device)
}
