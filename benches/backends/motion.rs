//! Motion search and compensation. The modes:
//!
//! - `resident`: frames and results stay on the device. A search includes building its pyramids.
//! - `stream`: host frames to host fields, through a `MotionStream`.
//! - `call`: one blocking call, host to host.

use macroblock::{
    BackendKind, BlockSize, DevicePlanes, Metric, MotionField, MotionOptions, MotionSearch,
    MotionStream, Pair, Plane, PlaneBuf, Result, Search, StreamOptions, Subsampling,
};

use crate::ceilings::Ceiling;
use crate::{Benchmark, Job, Round};

const BATCH: usize = 64;

pub fn benchmarks() -> Vec<Benchmark> {
    let exhaustive = MotionOptions::new().with_search(Search::Exhaustive);
    let searches = [
        ("default", MotionOptions::new()),
        ("exhaustive", exhaustive.clone()),
        ("exhaustive-8x8", exhaustive.clone().with_block(BlockSize::B8X8)),
        ("exhaustive-satd", exhaustive.clone().with_metric(Metric::Satd)),
        ("exhaustive-range-32", exhaustive.with_range(32)),
    ];
    let mut all = Vec::new();
    for (work, options) in searches {
        type Mode = for<'a> fn(Job<'a>, &MotionOptions) -> Result<Round<'a>>;
        let modes: [(_, _, Mode); 3] =
            [("resident", BATCH, resident), ("stream", BATCH, stream), ("call", 1, call)];
        for (mode, batch, start) in modes {
            let (own, offsets) = (options.clone(), (2 * options.range() as usize + 1).pow(2));
            let benchmark = Benchmark::new((work, mode), batch, move |job| start(job, &own));
            all.push(match options.search() {
                Search::Exhaustive if options.metric() == Metric::Sad => {
                    benchmark.bound_by(Ceiling::Differences, offsets)
                }
                _ => benchmark,
            });
        }
    }
    all.extend([
        Benchmark::new(("compensation", "resident"), BATCH, resident_compensation)
            .bound_by(Ceiling::Copy, 2),
        Benchmark::new(("compensation", "call"), 1, compensation_call),
    ]);
    all
}

/// Checks the field of `[current, reference]`. `scalar` would take minutes over whole frames, so
/// it vouches on a corner for the blocking call, which then gives the expected field.
pub fn check_field(
    job: Job<'_>,
    field: &MotionField,
    frames: [Plane<'_>; 2],
    options: &MotionOptions,
) -> Result<()> {
    let mut judge = job.judge;
    if judge.device().backend == BackendKind::Scalar {
        let [current, reference] = [frames[0].crop(0, 0, 160, 96)?, frames[1].crop(0, 0, 160, 96)?];
        let expected = judge.estimate_motion(&current, &reference, options)?;
        judge = job.engine;
        assert!(
            judge.estimate_motion(&current, &reference, options)? == expected,
            "a wrong corner"
        );
    }
    assert!(*field == judge.estimate_motion(&frames[0], &frames[1], options)?, "a wrong field");
    Ok(())
}

/// The frames of pair `number`.
fn pair(job: Job<'_>, number: usize) -> [Plane<'_>; 2] {
    [number + 1, number].map(|time| job.clip.luma(time))
}

/// Frames on the device, and a search that has run on all their pairs.
fn searched(
    job: Job<'_>,
    options: &MotionOptions,
) -> Result<(DevicePlanes, MotionSearch, Vec<Pair>)> {
    let Job { engine, clip, frames, .. } = job;
    let mut planes = engine.device_planes(clip.size.0, clip.size.1, frames + 1)?;
    (0..=frames).try_for_each(|slot| planes.upload(slot, &clip.luma(slot)))?;
    let pairs: Vec<_> = (0..frames).map(|slot| Pair::new(slot + 1, slot, slot)).collect();
    let mut search = engine.motion_search(clip.format(), options, frames + 1, frames)?;
    search.run(&planes, &pairs)?;
    check_field(job, &search.field(frames - 1)?, pair(job, frames - 1), options)?;
    Ok((planes, search, pairs))
}

fn resident<'a>(job: Job<'a>, options: &MotionOptions) -> Result<Round<'a>> {
    let (planes, mut search, pairs) = searched(job, options)?;
    Ok(Box::new(move || search.run(&planes, &pairs)))
}

/// Fills a stream with `push`, and gives its first field. It stays full from round to round.
pub fn streamed<'a>(
    job: Job<'a>,
    options: &MotionOptions,
    delay: Option<usize>,
    push: impl Fn(&mut MotionStream, usize) -> Result<()> + 'a,
) -> Result<(MotionField, Round<'a>)> {
    // A device that gets one frame in a round must also finish it there.
    let delay = if job.frames == 1 { Some(0) } else { delay };
    let pacing = delay.into_iter().fold(StreamOptions::new(), StreamOptions::with_delay);
    let (mut stream, mut time) =
        (job.engine.motion_stream(job.clip.format(), options, &pacing)?, 0);
    let first = loop {
        push(&mut stream, time)?;
        time += 1;
        if let Some(pair) = stream.pull()? {
            break pair.field.clone();
        }
    };
    let mut step = move |_| {
        push(&mut stream, time)?;
        time += 1;
        stream.pull().map(drop)
    };
    Ok((first, Box::new(move || (0..job.frames).try_for_each(&mut step))))
}

fn stream<'a>(job: Job<'a>, options: &MotionOptions) -> Result<Round<'a>> {
    let push = move |stream: &mut MotionStream, time| stream.push(&job.clip.luma(time));
    let (first, round) = streamed(job, options, None, push)?;
    check_field(job, &first, pair(job, 0), options).map(|()| round)
}

fn call<'a>(job: Job<'a>, options: &MotionOptions) -> Result<Round<'a>> {
    let ([current, reference], options) = (pair(job, 0), options.clone());
    let mut field = job.engine.estimate_motion(&current, &reference, &options)?;
    check_field(job, &field, [current, reference], &options)?;
    Ok(Box::new(move || {
        job.engine.estimate_motion_into(&current, &reference, &options, None, &mut field)
    }))
}

/// Checks the prediction that `field` gives from frame `time`.
fn check_prediction(
    job: Job<'_>,
    found: &PlaneBuf,
    field: &MotionField,
    time: usize,
) -> Result<()> {
    let (reference, mut expected) =
        (job.clip.luma(time), PlaneBuf::new(found.width(), found.height())?);
    job.judge.predict(&reference, field, Subsampling::Full, &mut expected.as_plane_mut())?;
    assert!(*found == expected, "a wrong prediction");
    Ok(())
}

fn resident_compensation(job: Job<'_>) -> Result<Round<'_>> {
    let (planes, mut search, _) = searched(job, &MotionOptions::new())?;
    let ((width, height), last) = (job.clip.size, job.frames - 1);
    let (field, mut copy) = (search.field(last)?, PlaneBuf::new(width, height)?);
    let mut output = job.engine.device_planes(width, height, job.frames)?;
    let mut run = move |output: &mut DevicePlanes| {
        let predict =
            |slot| search.predict((&planes, slot), slot, Subsampling::Full, (output, slot));
        (0..job.frames).try_for_each(predict)
    };
    run(&mut output)?;
    output.download(last, &mut copy.as_plane_mut())?;
    check_prediction(job, &copy, &field, last)?;
    Ok(Box::new(move || run(&mut output)))
}

fn compensation_call(job: Job<'_>) -> Result<Round<'_>> {
    let [current, reference] = pair(job, 0);
    let field = job.engine.estimate_motion(&current, &reference, &MotionOptions::new())?;
    let mut output = PlaneBuf::new(reference.width(), reference.height())?;
    let run = move |field: &MotionField, output: &mut PlaneBuf| {
        job.engine.predict(&reference, field, Subsampling::Full, &mut output.as_plane_mut())
    };
    run(&field, &mut output)?;
    check_prediction(job, &output, &field, 0)?;
    Ok(Box::new(move || run(&field, &mut output)))
}
