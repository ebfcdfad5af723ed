//! The filters, from 4:2:0 frames on the host to frames on the host. Rates count the frames that go in.

use macroblock::filter::{self, DenoiseOptions, Filter, InterpolateOptions, StabilizeOptions};
use macroblock::frame::{Channels, FrameLayout, Ratio};
use macroblock::{Frame, Result, StreamOptions, Subsampling};

use crate::clip::to_and_fro;
use crate::{Benchmark, Job, Round};

const BATCH: usize = 64;
const FRAMES: usize = 17;

pub fn benchmarks() -> Vec<Benchmark> {
    let filters: [(_, filter::Job); _] = [
        ("denoise", DenoiseOptions::new().into()),
        ("interpolate", InterpolateOptions::new().into()),
        ("stabilize", StabilizeOptions::new().into()),
    ];
    let benchmark = |(work, options): (_, filter::Job)| {
        Benchmark::new((work, "stream"), BATCH, move |job| stream(job, &options))
    };
    filters.map(benchmark).into()
}

/// The clip has only luma, so parts of that serve as chroma.
fn coloured(job: Job<'_>, layout: FrameLayout, time: usize) -> Result<Frame> {
    let (mut frame, luma) = (Frame::new(layout)?, job.clip.luma(time));
    for mut plane in frame.bytes_mut() {
        plane.copy_from(&luma.crop(0, 0, plane.width(), plane.height())?)?;
    }
    Ok(frame)
}

/// Pushes frames until one comes out. Gives their number, and that frame.
fn fill(filter: &mut Filter, frames: &[Frame]) -> Result<(usize, Frame)> {
    let mut pushed = 0;
    loop {
        filter.push(&frames[to_and_fro(pushed, FRAMES)])?;
        pushed += 1;
        if let Some(first) = filter.pull()?.cloned() {
            while filter.pull()?.is_some() {}
            return Ok((pushed, first));
        }
    }
}

/// The filter stays full from round to round.
fn stream<'a>(job: Job<'a>, options: &filter::Job) -> Result<Round<'a>> {
    let layout = FrameLayout::new(job.clip.format(), Channels::YCbCr(Subsampling::Chroma420));
    let frames = (0..FRAMES).map(|time| coloured(job, layout, time)).collect::<Result<Vec<_>>>()?;
    let (rate, pacing) = (Ratio::new(25, 1).unwrap(), StreamOptions::new());
    let mut filter = job.engine.filter(layout, rate, options.clone(), &pacing)?;
    let (mut time, first) = fill(&mut filter, &frames)?;
    // `scalar` would take minutes, so only `cpu` judges.
    if job.judge.device().backend == macroblock::BackendKind::Cpu {
        let mut judge = job.judge.filter(layout, rate, options.clone(), &pacing)?;
        assert!(first == fill(&mut judge, &frames)?.1, "a wrong frame");
    }
    let mut step = move |_| {
        filter.push(&frames[to_and_fro(time, FRAMES)])?;
        time += 1;
        while filter.pull()?.is_some() {}
        Ok(())
    };
    Ok(Box::new(move || (0..job.frames).try_for_each(&mut step)))
}
