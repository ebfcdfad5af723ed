//! From a clip's frames to its fields, in order and in constant memory.

use macroblock::frame::FrameLayout;
use macroblock::{
    DeviceInfo, Direction, ElementType, Frame, MotionOptions, MotionStream, Partitions, Sample,
};

use crate::clip::Clip;
use crate::console::Progress;
use crate::export::Exports;
use crate::failure::{About, Outcome};
use crate::predictors::Predictors;
use crate::relay::Relay;
use crate::step::{Side, Step};

/// How much of each frame the outputs look at. The clip must have been opened with as much.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Keep {
    Nothing,
    Luma,
    AllPlanes,
}

/// What to search for in each pair.
pub struct Job {
    pub options: MotionOptions,
    pub direction: Direction,
    pub partitions: bool,
    pub predictors: Option<Predictors>,
    pub keep: Keep,
    pub threads: usize,
}

/// Where pairs go.
enum Outlet<'a, T: Sample> {
    Direct(&'a mut Exports),
    Relayed(&'a mut Relay<T>),
}

/// Gives `exports` every pair of `clip`, and returns the device that searched them. If the clip
/// fails, the pairs before the fault are still delivered.
pub fn run(
    clip: &mut Clip,
    job: &mut Job,
    exports: &mut Exports,
    progress: &Progress,
) -> Outcome<DeviceInfo> {
    match clip.reader.layout().format.element() {
        ElementType::U8 => run_on::<u8>(clip, job, exports, progress),
        _ => run_on::<u16>(clip, job, exports, progress),
    }
}

fn run_on<T: Sample>(
    clip: &mut Clip,
    job: &mut Job,
    exports: &mut Exports,
    progress: &Progress,
) -> Outcome<DeviceInfo> {
    if job.partitions {
        return search_partitions::<T>(clip, job, exports, progress);
    }
    // Luma alone is lent by the stream, and cannot go to another thread.
    if job.threads == 1 || clip.reader.is_live() || job.keep == Keep::Luma {
        return search::<T>(clip, job, Outlet::Direct(exports), progress);
    }
    let load = (job.threads, pair_bytes(clip.reader.layout(), job));
    Relay::<T>::run(clip.engine.clone(), exports, load, |relay| {
        search(clip, job, Outlet::Relayed(relay), progress)
    })
}

/// About how much memory a pair takes on its way to the outputs.
fn pair_bytes(layout: &FrameLayout, job: &Job) -> usize {
    const BLOCK_BYTES: usize = 28;
    let pixels = layout.format.width() * layout.format.height();
    let blocks = pixels.div_ceil(job.options.block().area());
    let samples: usize = layout.plane_sizes().map(|(width, height)| width * height).sum();
    let frames = if job.keep == Keep::AllPlanes { 2 } else { 0 };
    blocks * BLOCK_BYTES + frames * samples * layout.format.element().bytes()
}

/// The current and the reference frame.
fn in_roles<F>(direction: Direction, earlier: F, later: F) -> (F, F) {
    if direction == Direction::Forward { (earlier, later) } else { (later, earlier) }
}

fn search<T: Sample>(
    clip: &mut Clip,
    job: &mut Job,
    mut outlet: Outlet<'_, T>,
    progress: &Progress,
) -> Outcome<DeviceInfo> {
    let mut pairs = clip.reader.pairs(|format, options| {
        let options = options.clone().with_direction(job.direction);
        clip.engine.motion_stream(format, &job.options, &options)
    })?;
    if job.keep == Keep::Nothing {
        pairs = pairs.without_luma();
    }
    let mut predict = |stream: &mut MotionStream| match &mut job.predictors {
        Some(predictors) => predictors.set_next(stream),
        None => Ok(()),
    };
    let mut count = 0;
    progress.advance();
    while let Some(pair) = pairs.next_pair_with(&mut predict)? {
        let [earlier, later] = [&pair.earlier, &pair.later].map(Side::<T>::of_stream);
        let (current, reference) = in_roles(job.direction, earlier, later);
        match &mut outlet {
            Outlet::Direct(exports) => {
                exports.accept(&Step { current, reference, fields: &[&pair.result.field] })
            }
            Outlet::Relayed(relay) => {
                let sides = [current.share(), reference.share()];
                relay.pass_on(sides, pairs.take_result(relay.spare()))
            }
        }?;
        count += 1;
        progress.advance();
    }
    let device = pairs.device().clone();
    drop(pairs);
    clip.check_pairs(count).map(|()| device)
}

fn search_partitions<T: Sample>(
    clip: &mut Clip,
    job: &mut Job,
    exports: &mut Exports,
    progress: &Progress,
) -> Outcome<DeviceInfo> {
    let (engine, source) = (clip.engine.clone(), clip.reader.source().clone());
    let mut found = Partitions::default();
    each_pair_of_frames(clip, progress, |earlier, later| {
        let [earlier, later] = [earlier, later].map(Side::<T>::of_frame);
        let (current, reference) = in_roles(job.direction, earlier, later);
        let predictors = job.predictors.as_mut().map(Predictors::next_pair).transpose()?;
        let (luma, options) = ([current.luma()?, reference.luma()?], &job.options);
        engine
            .estimate_partitions_into(&luma[0], &luma[1], options, predictors, &mut found)
            .about(&source)?;
        let fields = &[&found.p16x16, &found.p16x8, &found.p8x16, &found.p8x8];
        exports.accept(&Step { current, reference, fields })
    })?;
    Ok(engine.last_device().unwrap_or_else(|| engine.device()))
}

/// Calls `take` with the earlier and the later frame of each pair, for work that has no stream.
pub fn each_pair_of_frames(
    clip: &mut Clip,
    progress: &Progress,
    mut take: impl FnMut(&Frame, &Frame) -> Outcome,
) -> Outcome {
    let (mut earlier, mut frames) = (Frame::new(*clip.reader.layout())?, 0_u64);
    while let Some(later) = clip.reader.next_frame()? {
        if frames > 0 {
            take(&earlier, later)?;
        }
        earlier.copy_from(later)?;
        frames += 1;
        progress.advance();
    }
    clip.check_pairs(frames.saturating_sub(1))
}
