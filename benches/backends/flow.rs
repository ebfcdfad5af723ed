//! Dense flow and warping, in the modes of [`motion`](crate::motion).

use macroblock::{
    BackendKind, DevicePlanes, DeviceWarp, Flow, FlowOptions, FlowSearch, Pair, PlaneBuf, Preset,
    Result, StreamOptions, Subsampling, Warp,
};

use crate::ceilings::Ceiling;
use crate::{Benchmark, Job, Round};

const BATCH: usize = 32;

pub fn benchmarks() -> Vec<Benchmark> {
    let preset = |preset| FlowOptions::new().with_preset(preset);
    let mut all = Vec::new();
    for (work, options) in [
        ("flow", FlowOptions::new()),
        ("flow-fast", preset(Preset::Fast)),
        ("flow-accurate", preset(Preset::Accurate)),
        ("flow-both", FlowOptions::new().with_both_directions(true)),
    ] {
        all.push(Benchmark::new((work, "resident"), BATCH, move |job| resident(job, &options)));
    }
    all.extend([
        Benchmark::new(("flow", "stream"), BATCH, stream),
        Benchmark::new(("flow", "call"), 1, call),
        Benchmark::new(("warp", "resident"), BATCH, resident_warp).bound_by(Ceiling::Copy, 6),
    ]);
    all
}

/// Checks the flow from frame `time` to the next. `scalar` would take minutes over whole frames,
/// so it vouches on a corner for the blocking call, which then gives the expected flow.
fn check(job: Job<'_>, flow: &Flow, time: usize, options: &FlowOptions) -> Result<()> {
    let (mut judge, frames) = (job.judge, [time, time + 1].map(|time| job.clip.luma(time)));
    if judge.device().backend == BackendKind::Scalar {
        let [first, second] = [frames[0].crop(0, 0, 160, 96)?, frames[1].crop(0, 0, 160, 96)?];
        let expected = judge.flow(&first, &second, options)?;
        judge = job.engine;
        assert!(judge.flow(&first, &second, options)? == expected, "a wrong corner");
    }
    assert!(*flow == judge.flow(&frames[0], &frames[1], options)?, "a wrong flow");
    Ok(())
}

/// Frames on the device, and a search that has run on all their pairs.
fn searched(job: Job<'_>, options: &FlowOptions) -> Result<(DevicePlanes, FlowSearch, Vec<Pair>)> {
    let Job { engine, clip, frames, .. } = job;
    let mut planes = engine.device_planes(clip.size.0, clip.size.1, frames + 1)?;
    (0..=frames).try_for_each(|slot| planes.upload(slot, &clip.luma(slot)))?;
    let pairs = Vec::from_iter((0..frames).map(|slot| Pair::new(slot, slot + 1, slot)));
    let mut search = engine.flow_search(clip.format(), options, frames)?;
    search.run(&planes, &pairs)?;
    check(job, &search.flow(frames - 1)?, frames - 1, options)?;
    Ok((planes, search, pairs))
}

fn resident<'a>(job: Job<'a>, options: &FlowOptions) -> Result<Round<'a>> {
    let (planes, mut search, pairs) = searched(job, options)?;
    Ok(Box::new(move || search.run(&planes, &pairs)))
}

/// The stream stays full from round to round.
fn stream(job: Job<'_>) -> Result<Round<'_>> {
    // A device that gets one frame in a round must also finish it there.
    let pacing =
        if job.frames == 1 { StreamOptions::new().with_delay(0) } else { StreamOptions::new() };
    let (options, mut time) = (FlowOptions::new(), 0);
    let mut stream = job.engine.flow_stream(job.clip.format(), &options, &pacing)?;
    loop {
        stream.push(&job.clip.luma(time))?;
        time += 1;
        if let Some(pair) = stream.pull()? {
            break check(job, &pair.flow, 0, &options)?;
        }
    }
    let mut step = move |_| {
        stream.push(&job.clip.luma(time))?;
        time += 1;
        stream.pull().map(drop)
    };
    Ok(Box::new(move || (0..job.frames).try_for_each(&mut step)))
}

fn call(job: Job<'_>) -> Result<Round<'_>> {
    let ([first, second], options) = ([0, 1].map(|time| job.clip.luma(time)), FlowOptions::new());
    let mut flow = job.engine.flow(&first, &second, &options)?;
    check(job, &flow, 0, &options)?;
    Ok(Box::new(move || job.engine.flow_into(&first, &second, &options, &mut flow)))
}

fn resident_warp(job: Job<'_>) -> Result<Round<'_>> {
    let (planes, mut search, _) = searched(job, &FlowOptions::new())?;
    let ((width, height), flow) = (job.clip.size, search.flow(0)?);
    let mut output = job.engine.device_planes(width, height, job.frames)?;
    let run = move |output: &mut DevicePlanes| {
        (0..job.frames).try_for_each(|slot| {
            let warp = DeviceWarp::Flow((search.vectors(), slot), Subsampling::Full);
            job.engine.warp_resident((&planes, slot + 1), 8, warp, (output, slot))
        })
    };
    run(&mut output)?;
    let [mut found, mut expected] = [PlaneBuf::new(width, height)?, PlaneBuf::new(width, height)?];
    output.download(0, &mut found.as_plane_mut())?;
    job.judge.warp(&job.clip.luma(1), Warp::Flow(&flow), &mut expected.as_plane_mut())?;
    assert!(found == expected, "a wrong warp");
    Ok(Box::new(move || run(&mut output)))
}
