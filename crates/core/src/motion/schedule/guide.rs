//! The guide: a coarse, dense estimate of the true motion, which the blocks start from.
//!
//! Each of its levels is searched in both directions. Where the two disagree the match is hidden,
//! outside the frame or ambiguous, and the vector is replaced before it can mislead the next level.

use super::presets::GUIDE;
use super::rounds::Builder;
use crate::motion::pass::{Mend, Pass, Trust, Vectors};
use crate::motion::{BlockSize, Grid, Region};

/// The guide ends on the first level that has no more samples than this, so its time has a bound.
const MOST_SAMPLES: usize = 40_000;
/// The top level is at least this long, unless it is the only one.
const LEAST_SIDE: usize = 48;

/// The guide of one direction.
#[derive(Clone, Copy)]
pub(super) struct Guide {
    /// The vectors after mending.
    pub(super) mended: Vectors,
    /// The same before it. Small objects show only here.
    pub(super) matched: Vectors,
}

impl Builder<'_> {
    /// Adds the guide of the forward search, and that of the reversed one if it is needed. They
    /// cover the whole frame, since a region's matches may lie anywhere.
    pub(super) fn guides(&mut self) -> Vec<Guide> {
        let (width, height) = (self.plan.format().width(), self.plan.format().height());
        let is_large = |level: &u32| (width >> level) * (height >> level) > MOST_SAMPLES;
        let last = 2 + (2..).take_while(is_large).count() as u32;
        let is_useful = |level: &u32| {
            width.max(height) >> level >= LEAST_SIDE
                && GUIDE.scout << (level - 1) < self.options.range()
        };
        let top = (last + 1..).take_while(is_useful).last().unwrap_or(last);

        let mut guides: Vec<Guide> = Vec::new();
        for level in (last..=top).rev() {
            let whole = Region::new(0, 0, width.div_ceil(1 << level), height.div_ceil(1 << level));
            let matched = [false, true].map(|reversed| {
                self.reversed = reversed;
                let scout = self.scout(Grid::covering(whole, BlockSize::B8X8), level, GUIDE.scout);
                let seeds = guides.get(usize::from(reversed)).map_or(scout, |above| above.mended);
                let cells = self.plan.add_vectors(Grid::covering(whole, BlockSize::B4X4), level);
                self.rounds(&GUIDE, seeds, Some(scout), true, cells);
                cells
            });
            let directions = if level > last || self.options.consistency_check() { 2 } else { 1 };
            guides = (0..directions).map(|own| self.mend(matched[own], matched[1 - own])).collect();
        }
        guides
    }

    fn mend(&mut self, vectors: Vectors, reverse: Vectors) -> Guide {
        let Vectors { grid, level, .. } = vectors;
        let [trusted, output] = [(); 2].map(|()| self.plan.add_vectors(grid, level));
        let (plane, limit) =
            (self.comparison(level, true).plane, 4 * self.longest_vector(level) as i32);
        self.plan.add_pass(Pass::Trust(Trust { plane, vectors, reverse, output: trusted }));
        self.plan.add_pass(Pass::Mend(Mend { vectors, trusted, output, limit }));
        Guide { mended: output, matched: vectors }
    }
}
