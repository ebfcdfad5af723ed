//! Turns the rounds of a preset into passes.

use super::presets::{Level, Round, across, down};
use crate::motion::pass::{
    Comparison, Filter, MAX_PULL, MAX_RELATIVE_PULL, Pass, Penalty, PlaneId, Refine, Step, Vectors,
    Window,
};
use crate::motion::{BlockSize, Grid, Metric, MotionOptions, Plan, Preset};

/// The cost of a bit in the exhaustive passes: just enough to keep flat areas at zero.
const SCOUT_LAMBDA: u32 = 1;
/// See [`Refine::leaving_shift`].
const LEAVING_SHIFT: u32 = 3;
/// A deep file may use no more than 10 of its bits, so fixed weights grow no further than that.
const DEEPEST_SHIFT: u32 = 2;

/// Adds passes of the pyramid search to a plan.
pub(super) struct Builder<'a> {
    pub(super) plan: &'a mut Plan,
    pub(super) options: &'a MotionOptions,
    /// The direction of the passes that are added next.
    pub(super) reversed: bool,
}

impl Builder<'_> {
    pub(super) fn comparison(&mut self, level: u32, detail: bool) -> Comparison {
        let mut plane =
            (0..level).fold(PlaneId::Source, |plane, _| self.plan.derive(plane, Filter::Halve));
        // Each deep frame is narrowed by its own range, so their brightness cannot be compared.
        if detail || (level > 0 && self.plan.format().bit_depth() > 8) {
            plane = self.plan.derive(plane, Filter::Detail);
        }
        let metric = if plane == PlaneId::Source { self.options.metric() } else { Metric::Sad };
        Comparison { plane, reversed: self.reversed, metric }
    }

    /// The longest vector on a level, in its pixels.
    pub(super) fn longest_vector(&self, level: u32) -> u32 {
        self.options.range().div_ceil(1 << level)
    }

    /// Adds an exhaustive search around zero, unless the plan has it already.
    pub(super) fn scout(&mut self, grid: Grid, level: u32, range: u32) -> Vectors {
        let (comparison, range) =
            (self.comparison(level, true), range.min(self.longest_vector(level)));
        let window = Window {
            comparison,
            range_x: range,
            range_y: range,
            lambda: SCOUT_LAMBDA,
            predictors: None,
        };
        let known = self.plan.passes().iter().find_map(|pass| match pass {
            Pass::Exhaustive(other, output) if (other, output.grid) == (&window, grid) => {
                Some(*output)
            }
            _ => None,
        });
        known.unwrap_or_else(|| {
            let output = self.plan.add_vectors(grid, level);
            self.plan.add_pass(Pass::Exhaustive(window, output));
            output
        })
    }

    /// Adds the rounds of one level. The first also tries `hints`, and zero if `try_zero`.
    pub(super) fn rounds(
        &mut self,
        level: &Level,
        mut seeds: Vectors,
        hints: Option<Vectors>,
        try_zero: bool,
        output: Vectors,
    ) {
        for (index, round) in level.rounds.iter().enumerate() {
            let target = match index + 1 == level.rounds.len() {
                true => output,
                false => self.plan.add_vectors(output.grid, output.level),
            };
            let mut pass = self.refine(level, round, seeds, target);
            if index == 0 {
                (pass.hints, pass.try_zero) = (hints, try_zero);
                pass.negate_hints = self.reversed && hints == Some(self.plan.predictors());
            }
            self.plan.add_pass(Pass::Refine(pass));
            seeds = target;
        }
    }

    fn refine(&mut self, level: &Level, round: &Round, seeds: Vectors, output: Vectors) -> Refine {
        let (block, comparison) = (output.grid.block, self.comparison(output.level, round.detail));
        let support = match round.widened && block.area() <= 64 {
            true => BlockSize::new(2 * block.width(), 2 * block.height()).unwrap_or(block),
            false => block,
        };
        // Costs grow with the area and the depth. A larger block is also less easily fooled, so it
        // needs less of the pull that grows with its cost.
        let depth_shift = match comparison.plane {
            PlaneId::Source => (self.plan.format().bit_depth() - 8).min(DEEPEST_SHIFT),
            PlaneId::Derived(_) => 0,
        };
        let percent = u64::from(self.options.lambda());
        let lambda = (u64::from(level.lambda << depth_shift) * support.area() as u64 * percent)
            .div_ceil(6400);
        let relative =
            u64::from(level.relative) * percent * 64 / (100 * block.area().clamp(32, 512) as u64);
        let finest = if output.level == 0 { self.options.subpel().step() } else { 1 };
        let mut steps: Vec<Step> =
            round.steps.iter().copied().filter(|step| step.size >= finest).collect();
        if steps.is_empty() && !round.steps.is_empty() {
            steps.extend([across(finest), down(finest)]);
        }
        Refine {
            comparison,
            output,
            support,
            seeds,
            taps: round.taps,
            hints: None,
            negate_hints: false,
            try_zero: false,
            precision: round.precision.max(finest),
            limit: 4 * self.longest_vector(output.level) as i32,
            penalty: Penalty::Smoothness {
                lambda: lambda.min(MAX_PULL.into()) as u32,
                relative: relative.min(MAX_RELATIVE_PULL.into()) as u32,
                cap: level.cap,
            },
            // Without a guide, a vector that leaves the frame is no better than a guess.
            leaving_shift: if self.options.preset() == Preset::Fast { 0 } else { LEAVING_SHIFT },
            floor: (level.floor << depth_shift) * support.area() as u32 / 64,
            steps,
        }
    }
}
