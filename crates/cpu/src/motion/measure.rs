//! The pass that reports on the final vectors.

use macroblock_core::motion::pass::Measure;

use super::field::Field;
use super::kernels::{Job, Kernels};
use super::lanes::{Group, LANES, Points};
use super::scorer::{Against, Scorer};

/// One row of blocks.
pub(super) struct MeasureRow<'a, 'b> {
    pub(super) pass: &'a Measure,
    pub(super) scorer: &'a mut Scorer<'b>,
    pub(super) field: Field<'a>,
    pub(super) row: usize,
}

impl Job for MeasureRow<'_, '_> {
    #[inline(always)]
    fn run<K: Kernels>(self, kernels: K) {
        let Self { pass: Measure { output, reverse, .. }, scorer, field, row } = self;
        for group in Group::of_row(field, &output.vectors, row) {
            let (vectors, lanes) = (group.gather(&output.vectors, (0, 0), false), group.lanes());
            scorer.select(kernels, &group);
            group.store(output.costs, &scorer.costs(Against::Reference, &vectors, lanes));
            group.store(output.zero_costs, &scorer.costs(Against::Reference, &Points::ZERO, lanes));
            let mut textures = [0; LANES];
            for offset in [(4, 0), (0, 4)] {
                let costs = scorer.costs(Against::Current, &Points::ZERO.moved(offset, 1), lanes);
                textures.iter_mut().zip(costs).for_each(|(texture, cost)| *texture += cost);
            }
            group.store(output.textures, &textures);
            if let (Some(offset), Some(reverse)) = (output.inconsistencies, reverse) {
                let inconsistency = |lane: usize| {
                    let (x, y) = (vectors.x[lane], vectors.y[lane]);
                    let (left, top) = (group.centers.x[lane], group.centers.y[lane]);
                    let back = field
                        .vector(reverse, reverse.grid.cell_at(left + (x >> 2), top + (y >> 2)));
                    (x + back.0).unsigned_abs() + (y + back.1).unsigned_abs()
                };
                group.store(offset, &std::array::from_fn(inconsistency));
            }
        }
    }
}
