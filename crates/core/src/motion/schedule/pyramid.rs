//! The passes of the pyramid search.
//!
//! The guide finds the main motion, or in the fast preset a wide search of large blocks does. Each
//! level below starts from the vectors of the one above, and refines them in the rounds that the
//! preset lists. At the end, motion that noise explains is removed.

use super::guide::Guide;
use super::presets;
use super::rounds::Builder;
use crate::motion::pass::{Measure, Pass, Proof, Settle, Vectors};
use crate::motion::{BlockSize, Grid, MotionOptions, Output, Plan, Preset, Region};

/// The range of the fast preset's search on the top level, in its pixels.
const TOP_RANGE: u32 = 16;
/// [`Proof::margin`] for a block of one sample. Luck falls with the root of the area.
const MARGIN: usize = 448;

/// The level whose search reaches furthest: 256 pixels at 1080p, and twice that at 4K.
fn top_level(plan: &Plan, options: &MotionOptions) -> u32 {
    let side = plan.format().width().max(plan.format().height());
    let useful = |level: u32| {
        let smallest = if level <= 4 { 30 } else { 80 };
        side >> level >= smallest && TOP_RANGE << (level - 1) < options.range()
    };
    (2..=6).take_while(|&level| useful(level)).last().unwrap_or(1)
}

/// Square blocks on an upper level that cover `output`: of `side`, or as large as the output's.
fn upper_grid(output: Grid, level: u32, side: usize) -> Grid {
    let (Region { x, y, width, height }, block) = (output.region(), output.block);
    let shrink = |start: usize, len: usize| (start + len).div_ceil(1 << level) - (start >> level);
    let region = Region::new(x >> level, y >> level, shrink(x, width), shrink(y, height));
    let block = match side.max(block.width().min(block.height()) >> level) {
        ..=8 => BlockSize::B8X8,
        9..=16 => BlockSize::B16X16,
        _ => BlockSize::B32X32,
    };
    Grid::covering(region, block)
}

pub(super) fn add_passes(plan: &mut Plan, options: &MotionOptions) {
    let (output, metric) = (plan.outputs()[0], options.metric());
    let (is_fast, is_checked) = (options.preset() == Preset::Fast, options.consistency_check());
    let mut builder = Builder { plan, options, reversed: false };
    let guides = if is_fast { Vec::new() } else { builder.guides() };

    builder.reversed = false;
    builder.search_and_settle(guides.first().copied(), output);
    let reverse = is_checked.then(|| {
        let reverse = builder.plan.add_vectors(output.vectors.grid, 0);
        builder.reversed = true;
        builder.search(guides.get(1).copied(), reverse);
        reverse
    });
    if is_checked {
        plan.add_pass(Pass::Measure(Measure { metric, output, reverse, proof: None }));
    }
}

impl Builder<'_> {
    fn search(&mut self, guide: Option<Guide>, output: Vectors) {
        let (mut seeds, first) = match guide {
            // Level 2 always runs, for its scout.
            Some(Guide { mended, .. }) => (mended, (mended.level - 1).max(2)),
            None => {
                let top = top_level(self.plan, self.options);
                (self.scout(upper_grid(output.grid, top, 16), top, TOP_RANGE), top - 1)
            }
        };
        let levels = presets::levels(self.options.preset(), self.options.block());
        for number in (1..=first).rev() {
            let (level, grid) =
                (&levels[number.min(3) as usize], upper_grid(output.grid, number, 8));
            let hints = match level.scout {
                0 => guide.map(|guide| guide.matched),
                range => Some(self.scout(grid, number, range)),
            };
            let target = self.plan.add_vectors(grid, number);
            self.rounds(level, seeds, hints, false, target);
            seeds = target;
        }
        self.rounds(&levels[0], seeds, Some(self.plan.predictors()), true, output);
    }

    fn search_and_settle(&mut self, guide: Option<Guide>, output: Output) {
        let grid = output.vectors.grid;
        let [vectors, costs, proven] = [(); 3].map(|()| self.plan.add_vectors(grid, 0));
        let found = Output { vectors, costs: costs.offset, inconsistencies: None, ..output };
        self.search(guide, vectors);
        let proof = Some(Proof { proven, margin: (MARGIN / grid.block.area().isqrt()) as u32 });
        let metric = self.options.metric();
        self.plan.add_pass(Pass::Measure(Measure { metric, output: found, reverse: None, proof }));
        self.plan.add_pass(Pass::Settle(Settle { found, proven, output }));
    }
}
