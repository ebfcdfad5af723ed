//! The passes of the pyramid search.
//!
//! A wide search of large blocks on the top level finds the main motion. Each level below starts
//! from the vectors of the one above, and refines them in the rounds that the preset lists.

use super::presets::{self, Level, Round};
use crate::motion::pass::{Comparison, Filter, Pass, Penalty, PlaneId, Refine, Vectors, Window};
use crate::motion::{BlockSize, Grid, Metric, MotionOptions, Plan, Region};

/// The range of the search on the top level, in its pixels.
const TOP_RANGE: u32 = 16;
/// The cost of a bit in the exhaustive passes: just enough to keep flat areas at zero.
const SCOUT_LAMBDA: u32 = 1;

/// The level whose search reaches furthest: 256 pixels at 1080p, and twice that at 4K.
fn top_level(plan: &Plan, options: &MotionOptions) -> u32 {
    let side = plan.format().width().max(plan.format().height());
    let useful = |level: u32| {
        let smallest = if level <= 4 { 30 } else { 80 };
        side >> level >= smallest && TOP_RANGE << (level - 1) < options.range()
    };
    (2..=6).take_while(|&level| useful(level)).last().unwrap_or(1)
}

struct Builder<'a> {
    plan: &'a mut Plan,
    options: &'a MotionOptions,
    reversed: bool,
    output: Vectors,
}

pub(super) fn add_passes(
    plan: &mut Plan,
    options: &MotionOptions,
    reversed: bool,
    output: Vectors,
) {
    let top = top_level(plan, options);
    let mut builder = Builder { plan, options, reversed, output };
    let mut seeds = builder.scout(top, 16, TOP_RANGE);
    for number in (0..top).rev() {
        let level = &presets::levels(options.preset(), options.block())[number.min(3) as usize];
        let mut hints = match (number, level.scout) {
            (0, _) => Some(builder.plan.predictors()),
            (_, 0) => None,
            (_, range) => Some(builder.scout(number, 8, range)),
        };
        for (index, round) in level.rounds.iter().enumerate() {
            let target = match (number, index + 1 == level.rounds.len()) {
                (0, true) => output,
                (0, false) => builder.plan.add_vectors(output.grid, 0),
                _ => builder.array(number, 8),
            };
            builder.refine(level, round, seeds, hints.take(), target);
            seeds = target;
        }
    }
}

impl Builder<'_> {
    /// Room for square blocks on an upper level: of `side`, or as large as the output's.
    fn array(&mut self, level: u32, side: usize) -> Vectors {
        let (Region { x, y, width, height }, block) =
            (self.output.grid.region(), self.output.grid.block);
        let shrink =
            |start: usize, len: usize| (start + len).div_ceil(1 << level) - (start >> level);
        let region = Region::new(x >> level, y >> level, shrink(x, width), shrink(y, height));
        let block = match side.max(block.width().min(block.height()) >> level) {
            ..=8 => BlockSize::B8X8,
            9..=16 => BlockSize::B16X16,
            _ => BlockSize::B32X32,
        };
        self.plan.add_vectors(Grid::covering(region, block), level)
    }

    fn comparison(&mut self, level: u32, detail: bool) -> Comparison {
        let mut plane =
            (0..level).fold(PlaneId::Source, |plane, _| self.plan.derive(plane, Filter::Halve));
        if detail {
            plane = self.plan.derive(plane, Filter::Detail);
        }
        let metric = if plane == PlaneId::Source { self.options.metric() } else { Metric::Sad };
        Comparison { plane, reversed: self.reversed, metric }
    }

    /// The longest vector on a level, in its pixels.
    fn reach(&self, level: u32) -> u32 {
        self.options.range().div_ceil(1 << level)
    }

    /// Adds an exhaustive search around zero.
    fn scout(&mut self, level: u32, side: usize, range: u32) -> Vectors {
        let (comparison, range) = (self.comparison(level, true), range.min(self.reach(level)));
        let window = Window {
            comparison,
            range_x: range,
            range_y: range,
            lambda: SCOUT_LAMBDA,
            predictors: None,
        };
        let output = self.array(level, side);
        self.plan.add_pass(Pass::Exhaustive(window, output));
        output
    }

    fn refine(
        &mut self,
        level: &Level,
        round: &Round,
        seeds: Vectors,
        hints: Option<Vectors>,
        output: Vectors,
    ) {
        let (block, comparison) = (output.grid.block, self.comparison(output.level, round.detail));
        let support = match round.widened && block.area() <= 64 {
            true => BlockSize::new(2 * block.width(), 2 * block.height()).unwrap_or(block),
            false => block,
        };
        // Costs grow with the area and the depth. A larger block is also less easily fooled, so it
        // needs less of the pull that grows with its cost.
        let deep = comparison.plane == PlaneId::Source;
        let depth_shift = if deep { self.plan.format().bit_depth() - 8 } else { 0 };
        let percent = u64::from(self.options.lambda());
        let lambda = (u64::from(level.lambda << depth_shift) * support.area() as u64 * percent)
            .div_ceil(6400);
        let relative =
            u64::from(level.relative) * percent * 64 / (100 * block.area().clamp(32, 512) as u64);
        let penalty = Penalty::Smoothness {
            lambda: lambda.min(1 << 22) as u32,
            relative: relative.min(1023) as u32,
            cap: level.cap,
        };
        let finest = if output.level == 0 { self.options.subpel().step() } else { 1 };
        let is_predicted = output.level == 0 && hints.is_some();
        let pass = Refine {
            comparison,
            output,
            support,
            seeds,
            taps: round.taps,
            hints,
            negate_hints: is_predicted && self.reversed,
            try_zero: is_predicted,
            precision: round.precision.max(finest),
            limit: 4 * self.reach(output.level) as i32,
            penalty,
            floor: (level.floor << depth_shift) * support.area() as u32 / 64,
            steps: round.steps.iter().copied().filter(|step| step.size >= finest).collect(),
        };
        self.plan.add_pass(Pass::Refine(pass));
    }
}
