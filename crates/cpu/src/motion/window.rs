//! Exhaustive search, block by block: for predictors, deep samples and SATD.

use macroblock_core::limits::MAX_EXHAUSTIVE_RANGE;
use macroblock_core::motion::pass::{Vectors, Window, rate_bits};

use super::field::{Field, Point, corner_and_center};
use super::scorer::{BlockJob, Scorer};

/// A key holds, from the top: the score, |dx| + |dy|, dy and dx. The least key wins. Each part is
/// a sum of one term for dx and one for dy, so a key is the shifted cost plus two table entries.
pub(super) const SCORE_SHIFT: i32 = 27;
const LENGTH_SHIFT: u32 = 18;
const DY_SHIFT: u32 = 9;
const BIAS: i32 = MAX_EXHAUSTIVE_RANGE as i32;

/// What each offset along one axis adds to a key.
pub(super) struct AxisKeys {
    keys: [u64; 2 * BIAS as usize + 1],
    pub(super) range: i32,
}

impl AxisKeys {
    /// The keys of x and of y. `residue` is the window's centre less the predictor.
    #[inline(always)]
    pub(super) fn pair(window: &Window, residue: Point) -> [Self; 2] {
        let mut axes = [window.range_x, window.range_y]
            .map(|range| Self { keys: [0; 2 * BIAS as usize + 1], range: range as i32 });
        for (axis, residue, shift) in [(0, residue.0, 0), (1, residue.1, DY_SHIFT)] {
            let range = axes[axis].range;
            for (offset, key) in (-range..=range).zip(&mut axes[axis].keys) {
                *key = u64::from(window.lambda * rate_bits(4 * offset + residue)) << SCORE_SHIFT
                    | u64::from(offset.unsigned_abs()) << LENGTH_SHIFT
                    | ((offset + BIAS) as u64) << shift;
            }
        }
        axes
    }

    /// Adds `floor` to every entry.
    #[inline(always)]
    pub(super) fn lift(&mut self, floor: u64) {
        self.keys.iter_mut().for_each(|key| *key += floor);
    }

    /// The entries from `-range` to `range`.
    #[inline(always)]
    pub(super) fn keys(&self) -> &[u64] {
        &self.keys[..=2 * self.range as usize]
    }
}

/// The offset in a key, in quarter pixels.
#[inline(always)]
pub(super) fn offset_of(key: u64) -> Point {
    let component = |shift: u32| 4 * (((key >> shift) & ((1 << DY_SHIFT) - 1)) as i32 - BIAS);
    (component(0), component(DY_SHIFT))
}

/// One row of blocks.
pub(super) struct WindowRow<'a> {
    pub(super) window: &'a Window,
    pub(super) output: &'a Vectors,
    pub(super) field: Field<'a>,
    pub(super) row: usize,
}

impl BlockJob for WindowRow<'_> {
    #[inline(always)]
    fn run(self, scorer: &mut impl Scorer) {
        let Self { window, output, field, row } = self;
        let (mut residue, mut axes) = ((0, 0), AxisKeys::pair(window, (0, 0)));
        for column in 0..output.grid.columns {
            let (corner, center) = corner_and_center(&output.grid, column, row);
            let predictor = match &window.predictors {
                Some(array) => {
                    field.vector_at(array, center, output.level, window.comparison.reversed)
                }
                None => (0, 0),
            };
            let middle = ((predictor.0 + 2) & !3, (predictor.1 + 2) & !3);
            if window.lambda != 0 && residue != (middle.0 - predictor.0, middle.1 - predictor.1) {
                residue = (middle.0 - predictor.0, middle.1 - predictor.1);
                axes = AxisKeys::pair(window, residue);
            }
            scorer.select(0, corner);
            let (x, y) = (corner.0 + middle.0 / 4, corner.1 + middle.1 / 4);
            let mut best = u64::MAX;
            for (dy, y_key) in (-axes[1].range..).zip(axes[1].keys()) {
                for (dx, x_key) in (-axes[0].range..).zip(axes[0].keys()) {
                    let cost = scorer.whole_cost(0, scorer.locate(x + dx, y + dy));
                    best = best.min((u64::from(cost) << SCORE_SHIFT) + x_key + y_key);
                }
            }
            let (dx, dy) = offset_of(best);
            field.set_vector(output, column, row, (middle.0 + dx, middle.1 + dy));
        }
    }
}
