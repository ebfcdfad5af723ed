//! The pass that reports on the final vectors.

use macroblock_core::motion::pass::Measure;

use super::field::{Field, corner_and_center};
use super::scorer::{BlockJob, Scorer, fraction_of};

/// One row of blocks.
pub(super) struct MeasureRow<'a> {
    pub(super) pass: &'a Measure,
    pub(super) field: Field<'a>,
    pub(super) row: usize,
}

impl BlockJob for MeasureRow<'_> {
    #[inline(always)]
    fn run(self, scorer: &mut impl Scorer) {
        let Self { pass: Measure { output, reverse, .. }, field, row } = self;
        let grid = &output.vectors.grid;
        for column in 0..grid.columns {
            let (corner, center) = corner_and_center(grid, column, row);
            let (index, (x, y)) =
                (row * grid.columns + column, field.vector(&output.vectors, (column, row)));
            let (place, still) = (
                scorer.locate(corner.0 + (x >> 2), corner.1 + (y >> 2)),
                scorer.locate(corner.0, corner.1),
            );
            scorer.select(0, corner);
            field
                .set(output.costs + index, scorer.interpolated_cost(0, place, fraction_of((x, y))));
            field.set(output.zero_costs + index, scorer.whole_cost(0, still));
            field.set(output.textures + index, scorer.texture(0));
            if let (Some(offset), Some(reverse)) = (output.inconsistencies, reverse) {
                let back =
                    field.vector_at(reverse, (center.0 + (x >> 2), center.1 + (y >> 2)), 0, false);
                field
                    .set(offset + index, (x + back.0).unsigned_abs() + (y + back.1).unsigned_abs());
            }
        }
    }
}
