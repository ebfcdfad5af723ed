//! Engines that keep their events, and small jobs for them.

use std::sync::{Arc, Mutex};

use macroblock::{
    BackendKind, Coefficients, Engine, EngineBuilder, Event, FrameFormat, MotionOptions,
    PairMotion, PlaneBuf, Result, Search, StreamOptions,
};
use macroblock_testkit::Machine;

pub type Told = Arc<Mutex<Vec<Event>>>;

pub fn listening(builder: EngineBuilder) -> (Engine, Told) {
    let told = Told::default();
    let list = Arc::clone(&told);
    let builder =
        builder.threads(1).on_event(move |event| list.lock().unwrap().push(event.clone()));
    (builder.exclude(BackendKind::Wgpu).build().unwrap(), told)
}

pub fn preferring_opencl() -> (Engine, Told) {
    listening(Engine::builder().prefer(BackendKind::OpenCl))
}

/// An engine on `Alpha`. Its tests are remembered, so that the faults that follow hit real work.
pub fn on_alpha() -> (Engine, Told) {
    let cache = Machine::around_this_process().unwrap().join("cache");
    let (engine, told) =
        listening(Engine::builder().prefer("Alpha").prefer(BackendKind::OpenCl).cache(cache));
    assert_eq!(engine.device().name, "Alpha");
    (engine, told)
}

pub fn scalar() -> Engine {
    Engine::builder().require(BackendKind::Scalar).build().unwrap()
}

pub fn exhaustive() -> MotionOptions {
    MotionOptions::new().with_search(Search::Exhaustive).with_range(4)
}

pub fn frame(time: usize) -> PlaneBuf {
    PlaneBuf::from_fn(40, 24, |x, y| ((x + time * time % 7) * (y + 3) * 5) as u8).unwrap()
}

pub fn stream(engine: &Engine, options: &MotionOptions, frames: usize) -> Result<Vec<PairMotion>> {
    let format = FrameFormat::new(40, 24, 8)?;
    let mut stream = engine.motion_stream(format, options, &StreamOptions::new().with_delay(2))?;
    let mut pairs = Vec::new();
    for time in 0..frames {
        stream.push(&frame(time).as_plane())?;
        pairs.extend(stream.pull()?.cloned());
    }
    while let Some(pair) = stream.drain()? {
        pairs.push(pair.clone());
    }
    Ok(pairs)
}

pub fn idct(engine: &Engine) -> Result<Vec<u8>> {
    let blocks: Vec<i16> = (0..6 * 64).map(|at| at * 37 % 23 - 11).collect();
    let mut samples = PlaneBuf::new(21, 13)?;
    engine.idct(&Coefficients::new(&blocks, 3, 2, &[3; 64])?, &mut samples.as_plane_mut())?;
    Ok(samples.into_vec())
}
