//! Scenes, and searches of them.

use macroblock::{
    BackendKind, Engine, MotionField, MotionOptions, MotionVector, PlaneBuf, Preset, Sample, Search,
};
use macroblock_testkit::landscape;

pub const PRESETS: [Preset; 3] = [Preset::Fast, Preset::Balanced, Preset::Accurate];

pub fn engine(backend: BackendKind) -> Engine {
    Engine::builder().require(backend).build().unwrap()
}

pub fn exhaustive() -> MotionOptions {
    MotionOptions::new().with_search(Search::Exhaustive)
}

pub fn search<T: Sample>(
    on: BackendKind,
    current: &PlaneBuf<T>,
    reference: &PlaneBuf<T>,
    options: &MotionOptions,
) -> MotionField {
    engine(on).estimate_motion(&current.as_plane(), &reference.as_plane(), options).unwrap()
}

/// The landscape, seen from `vector` quarter pixels further on.
pub fn view((width, height): (usize, usize), vector: (i32, i32)) -> PlaneBuf {
    PlaneBuf::from_fn(width, height, |x, y| {
        landscape(4 * x as i32 + vector.0, 4 * y as i32 + vector.1)
    })
    .unwrap()
}

/// Adds nearly normal noise of deviation `sigma`, which is different for each `seed`.
pub fn noisy(plane: &PlaneBuf, sigma: f32, mut seed: u64) -> PlaneBuf {
    let mut uniform = || {
        seed = seed.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        (seed >> 40) as f32 / (1 << 23) as f32 - 1.0
    };
    PlaneBuf::from_fn(plane.width(), plane.height(), |x, y| {
        let sample = f32::from(plane.as_plane().row(y)[x]);
        (sample + sigma * (uniform() + uniform() + uniform())).round() as u8
    })
    .unwrap()
}

/// The share of the blocks whose match is in the frame that are within `slack` of `vector`.
pub fn share_right(field: &MotionField, vector: (i32, i32), slack: i32) -> f64 {
    let format = field.format().unwrap();
    let within = |at: usize, side: usize, by: i32, size: usize| {
        4 * at as i32 + by >= 0 && 4 * (at + side) as i32 + by <= 4 * size as i32
    };
    let visible: Vec<_> = field
        .blocks()
        .filter(|block| within(block.region.x, block.region.width, vector.0.min(0), format.width()))
        .filter(|block| within(block.region.x, block.region.width, vector.0.max(0), format.width()))
        .filter(|block| within(block.region.y, block.region.height, vector.1, format.height()))
        .collect();
    assert!(!visible.is_empty());
    let error = |found: MotionVector| {
        (i32::from(found.x) - vector.0).abs().max((i32::from(found.y) - vector.1).abs())
    };
    visible.iter().filter(|block| error(block.vector) <= slack).count() as f64
        / visible.len() as f64
}
