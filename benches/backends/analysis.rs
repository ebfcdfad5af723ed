//! Analysis and shots, from frames on the host.

use macroblock::analysis::{AnalysisOptions, Analyzer, Findings};
use macroblock::frame::{Channels, FrameLayout};
use macroblock::{Frame, Result, StreamOptions};

use crate::clip::to_and_fro;
use crate::{Benchmark, Job, Round};

const BATCH: usize = 64;
const FRAMES: usize = 17;

pub fn benchmarks() -> Vec<Benchmark> {
    let (pairs, shots) = (
        AnalysisOptions::new().with_shots(false).with_stream(StreamOptions::new()),
        AnalysisOptions::new().with_pairs(false),
    );
    let benchmark = |(work, options): (_, AnalysisOptions)| {
        Benchmark::new((work, "stream"), BATCH, move |job| stream(job, &options))
    };
    [("analyze", pairs), ("shots", shots)].map(benchmark).into()
}

/// What `analyzer` finds in a clip of only these `frames`.
fn findings(analyzer: &mut Analyzer, frames: &[Frame]) -> Result<Findings> {
    let mut all = Findings::default();
    for frame in frames.iter().map(Some).chain([None]) {
        let found = if let Some(frame) = frame { analyzer.push(frame) } else { analyzer.finish() }?;
        all.pairs.extend(found.pairs);
        all.shots.extend(found.shots);
    }
    Ok(all)
}

/// The analyser stays full from round to round.
fn stream<'a>(job: Job<'a>, options: &AnalysisOptions) -> Result<Round<'a>> {
    let frame = |time| {
        let mut frame = Frame::new(FrameLayout::new(job.clip.format(), Channels::Gray))?;
        frame.plane_mut(0)?.copy_from(&job.clip.luma(time)).map(|()| frame)
    };
    let mut frames = (0..FRAMES).map(frame).collect::<Result<Vec<_>>>()?;
    let (mut analyzer, mut time) = (Analyzer::new(job.engine, options), 0);
    // `scalar` would take minutes, so only `cpu` judges.
    if job.judge.device().backend == macroblock::BackendKind::Cpu {
        let expected = findings(&mut Analyzer::new(job.judge, options), &frames[..2])?;
        assert!(findings(&mut analyzer, &frames[..2])? == expected, "a wrong analysis");
    }
    let mut step = move |_| {
        let frame = &mut frames[to_and_fro(time, FRAMES)];
        (frame.number, frame.time) = (time as u64, time as f64 / 25.0);
        time += 1;
        analyzer.push(frame).map(drop)
    };
    Ok(Box::new(move || (0..job.frames).try_for_each(&mut step)))
}
