//! The derived planes and the passes of a [`Plan`], as launches.

use macroblock_core::memory::PlaneShape;
use macroblock_core::motion::pass::{
    self, Derived, Filter, Pass, Penalty, PlaneId, STEP_DIRECTIONS, unknown_pass,
};
use macroblock_core::motion::{Metric, MotionVector, Plan};
use macroblock_core::{ElementType, Result};

use super::kernels::{
    self, Array, DERIVE, DERIVE_ROWS, MEASURE, RANGE, REFINE, REFINE_TEAM, image,
};
use super::stage::{Stage, UNPACKED_WORK, is_packed};
use super::{exhaustive, mend};
use crate::executor::Extent;
use crate::gpu::Gpu;
use crate::planes::Image;

/// The launch that makes `plane`, which is one of the plan's.
pub(super) fn derive(gpu: &Gpu, plan: &Plan, plane: &Derived) -> Result<Stage> {
    if plane.filter == Filter::Range {
        let parameters = kernels::Range { plane: image(plan, plane.from) };
        let program = gpu.compile(&RANGE, &[])?;
        return Ok(Stage::new(program, parameters, Extent::groups(1, 1), plane.from, false));
    }
    // The kernel reads one word on each side of those that it writes.
    const { assert!(pass::DETAIL_RADIUS <= 4) };
    let parameters = kernels::Derive {
        plane: image(plan, plane.from),
        made: Image::new(PlaneShape::new(plane.width, plane.height, ElementType::U8), 8),
        detail: match plane.filter {
            Filter::Halve => false,
            Filter::Detail => true,
            _ => return Err(unknown_pass(plane)),
        },
    };
    let program = gpu.compile(&DERIVE, &[("DEEP", (parameters.plane.depth > 8).into())])?;
    let extent =
        Extent::items(&program, plane.width.div_ceil(4), plane.height.div_ceil(DERIVE_ROWS));
    Ok(Stage::new(program, parameters, extent, plane.from, false))
}

/// The launches of one pass, in order. They run faster with `predicted` false, which is allowed
/// for as long as all of the caller's predictors are zero.
pub(super) fn stages(gpu: &Gpu, plan: &Plan, pass: &Pass, predicted: bool) -> Result<Vec<Stage>> {
    let search = |mut window: pass::Window, outputs| {
        window.predictors.take_if(|array| !predicted && *array == plan.predictors());
        exhaustive::stages(gpu, plan, &window, outputs)
    };
    match pass {
        Pass::Exhaustive(window, output) => search(*window, std::slice::from_ref(output)),
        Pass::Partitions(window, outputs) => search(*window, outputs),
        Pass::Refine(pass) => Ok(vec![refine(gpu, plan, pass)?]),
        Pass::Trust(pass) => Ok(vec![mend::trust(gpu, plan, pass)?]),
        Pass::Mend(pass) => Ok(vec![mend::mend(gpu, pass)?]),
        Pass::Settle(pass) => Ok(vec![mend::settle(gpu, pass)?]),
        Pass::Measure(pass) => Ok(vec![measure(gpu, plan, pass)?]),
        _ => Err(unknown_pass(pass)),
    }
}

fn pack((x, y): (i32, i32)) -> u32 {
    MotionVector::new(x as i16, y as i16).to_bits()
}

/// The work of one difference.
fn work(packed: bool) -> u64 {
    if packed { 4 } else { UNPACKED_WORK }
}

fn refine(gpu: &Gpu, plan: &Plan, pass: &pass::Refine) -> Result<Stage> {
    let (grid, level, comparison) = (pass.output.grid, pass.output.level, pass.comparison);
    let (smoothness, lambda, relative, cap) = match pass.penalty {
        Penalty::Rate { lambda } => (false, lambda, 0, 0),
        Penalty::Smoothness { lambda, relative, cap } => (true, lambda, relative, cap),
        _ => return Err(unknown_pass(pass)),
    };
    let step = |index| pass.steps.get(index).map(|s: &pass::Step| (s.size, s.directions.into()));
    let parameters = kernels::Refine {
        plane: image(plan, comparison.plane),
        output: Array::new(Some(pass.output), level),
        seeds: Array::new(Some(pass.seeds), level),
        hints: Array::new(pass.hints, level),
        taps: std::array::from_fn(|index| pass.taps.get(index).copied().map_or(0, pack)),
        directions: STEP_DIRECTIONS.map(pack),
        steps: std::array::from_fn(|index| step(index).map_or(0, pack)),
        tap_count: pass.taps.len() as i32,
        candidates: pass.taps.len() as i32
            + i32::from(pass.hints.is_some())
            + i32::from(pass.try_zero),
        step_count: pass.steps.len() as i32,
        hint_sign: if pass.negate_hints { -1 } else { 1 },
        support: [pass.support.width() as i32, pass.support.height() as i32],
        satd: comparison.metric == Metric::Satd,
        unit: pass.precision,
        limit: pass.limit,
        smoothness,
        lambda,
        relative,
        cap,
        cost_limit: pass::RELATIVE_COST_LIMIT,
        leaving_shift: pass.leaving_shift,
        least_score: pass.floor,
    };
    let packed = is_packed(&parameters.plane, comparison.metric);
    let strip = if packed { (pass.support.width() / 4).min(4) } else { 1 };
    // A block that is one strip wide is held in local memory, which has room for the tallest.
    let held = if packed && pass.support.width() <= 16 { 8 * strip } else { 0 };
    let constants = [("PACKED", packed.into()), ("STRIP", strip as i64), ("HELD", held as i64)];
    let program = gpu.compile(&REFINE, &constants)?;
    let differences = pass.support.area() * (2 + pass.steps.len());
    let extent = Extent::items(&program, grid.columns * REFINE_TEAM, grid.rows)
        .item_work(differences as u64 * work(packed));
    Ok(Stage::new(program, parameters, extent, comparison.plane, comparison.reversed))
}

fn measure(gpu: &Gpu, plan: &Plan, pass: &pass::Measure) -> Result<Stage> {
    let (output, grid) = (pass.output, pass.output.vectors.grid);
    let parameters = kernels::Measure {
        plane: image(plan, PlaneId::Source),
        vectors: Array::new(Some(output.vectors), 0),
        reverse: Array::new(output.inconsistencies.and(pass.reverse), 0),
        costs: output.costs as i32,
        zero_costs: output.zero_costs as i32,
        textures: output.textures as i32,
        inconsistencies: output.inconsistencies.unwrap_or(0) as i32,
        proven: pass.proof.map_or(-1, |proof| proof.proven.offset as i32),
        margin: pass.proof.map_or(0, |proof| proof.margin),
        satd: pass.metric == Metric::Satd,
    };
    let packed = is_packed(&parameters.plane, pass.metric);
    let program = gpu.compile(&MEASURE, &[("PACKED", packed.into())])?;
    // A work-item compares a strip four samples wide five times.
    let extent = Extent::items(&program, grid.columns * grid.block.width() / 4, grid.rows)
        .item_work(20 * grid.block.height() as u64 * work(packed));
    Ok(Stage::new(program, parameters, extent, PlaneId::Source, false))
}
