//! Exhaustive 8-bit SAD search around zero, in strips of 32 pixels, for blocks up to 16x16.
//!
//! Neighbouring blocks share each offset, so one SAD instruction serves several of them. Several
//! dy are scored together, so that each row that is loaded serves several sums.

use std::ops::Range;

use macroblock_core::limits::MAX_EXHAUSTIVE_RANGE;
use macroblock_core::motion::BlockSize;
use macroblock_core::motion::pass::{Vectors, Window};

use super::field::{Field, Point};
use super::kernels::{Job, Kernels, STRIP};
use super::padded::Padded;
use super::window::{AxisKeys, SCORE_SHIFT, offset_of};

/// Lifts every key into the range that [`Kernels::min`] needs.
const KEY_FLOOR: u64 = 1 << 60;
const NO_KEY: u64 = 1 << 61;
const COLUMN_ROWS: usize = 16 + 2 * MAX_EXHAUSTIVE_RANGE as usize;
/// The offsets down a column that are scored together.
const DYS_AT_ONCE: usize = 5;

/// A row of the reference under a strip at any of `STRIP + 1` dx: one cache line.
#[derive(Clone, Copy)]
#[repr(align(64))]
struct WideRow([u8; 2 * STRIP]);

/// The reference under a strip at one dx.
#[derive(Clone, Copy)]
struct Column<'a> {
    rows: &'a [WideRow],
    /// At most `STRIP`.
    left: usize,
    /// If given, only the left or the right half of each group counts.
    half: Option<bool>,
}

impl Column<'_> {
    #[inline(always)]
    fn rows(self, first: usize, count: usize) -> Self {
        Self { rows: &self.rows[first..][..count], ..self }
    }

    #[inline(always)]
    fn pixels<K: Kernels>(self, kernels: K, y: usize) -> K::Pixels {
        let pixels = bytemuck::pod_read_unaligned(&self.rows[y].0[self.left.min(STRIP)..][..STRIP]);
        keep_half(kernels, pixels, self.half)
    }
}

#[inline(always)]
fn keep_half<K: Kernels>(kernels: K, pixels: K::Pixels, half: Option<bool>) -> K::Pixels {
    match half {
        Some(right) => kernels.half_groups(pixels, right),
        None => pixels,
    }
}

/// Whether blocks of this size can be searched in strips.
pub(super) fn fits(block: BlockSize) -> bool {
    block.width().max(block.height()) <= 16
}

/// Some columns of one row of blocks, or of macroblocks.
pub(super) struct StripRow<'a> {
    pub(super) planes: [Padded<'a, u8>; 2],
    pub(super) window: &'a Window,
    /// One array, or the four of [`Pass::Partitions`](macroblock_core::motion::pass::Pass).
    pub(super) outputs: &'a [Vectors],
    pub(super) field: Field<'a>,
    pub(super) row: usize,
    /// Whole strips, unless they end with the grid.
    pub(super) columns: Range<usize>,
}

/// Turns `HEIGHT` rows of a strip into `KEYS` vectors of shifted costs, for `DYS` offsets in a column.
trait Shape<K: Kernels, const HEIGHT: usize, const KEYS: usize> {
    fn costs<const DYS: usize>(
        kernels: K,
        current: &[K::Pixels; HEIGHT],
        reference: Column<'_>,
    ) -> [[K::Keys; KEYS]; DYS];
}

/// The shifted SAD of each group, at each of `DYS` offsets.
#[inline(always)]
fn group_costs<K: Kernels, const DYS: usize>(
    kernels: K,
    current: &[K::Pixels],
    reference: Column<'_>,
) -> [K::Keys; DYS] {
    let reference = reference.rows(0, current.len() + DYS - 1);
    let mut sums = [kernels.no_sums(); DYS];
    for (y, &row) in current.iter().enumerate() {
        for (dy, sum) in sums.iter_mut().enumerate() {
            *sum = kernels.add_sad(*sum, row, reference.pixels(kernels, y + dy));
        }
    }
    let mut costs = [kernels.splat(0); DYS];
    for (cost, sum) in costs.iter_mut().zip(sums) {
        *cost = kernels.widen::<SCORE_SHIFT>(sum);
    }
    costs
}

/// Blocks that are one group wide, or two if `WIDE`.
struct Blocks<const WIDE: bool>;

impl<K: Kernels, const WIDE: bool, const HEIGHT: usize> Shape<K, HEIGHT, 1> for Blocks<WIDE> {
    #[inline(always)]
    fn costs<const DYS: usize>(
        kernels: K,
        current: &[K::Pixels; HEIGHT],
        reference: Column<'_>,
    ) -> [[K::Keys; 1]; DYS] {
        let mut costs = [[kernels.splat(0)]; DYS];
        for (cost, groups) in
            costs.iter_mut().zip(group_costs::<K, DYS>(kernels, current, reference))
        {
            *cost = [if WIDE { kernels.add_pairs(groups) } else { groups }];
        }
        costs
    }
}

/// The keys are of 16x16, upper and lower 16x8, 8x16, and upper and lower 8x8.
struct Macroblocks;

impl<K: Kernels> Shape<K, 16, 6> for Macroblocks {
    #[inline(always)]
    fn costs<const DYS: usize>(
        kernels: K,
        current: &[K::Pixels; 16],
        reference: Column<'_>,
    ) -> [[K::Keys; 6]; DYS] {
        let uppers = group_costs::<K, DYS>(kernels, &current[..8], reference);
        let lowers = group_costs::<K, DYS>(kernels, &current[8..], reference.rows(8, 7 + DYS));
        let mut costs = [[kernels.splat(0); 6]; DYS];
        for dy in 0..DYS {
            let (upper, lower) = (uppers[dy], lowers[dy]);
            let (top, bottom) = (kernels.add_pairs(upper), kernels.add_pairs(lower));
            costs[dy] =
                [kernels.add(top, bottom), top, bottom, kernels.add(upper, lower), upper, lower];
        }
        costs
    }
}

/// Searches one strip at a time.
struct Scanner<'a, K: Kernels> {
    kernels: K,
    planes: [Padded<'a, u8>; 2],
    axes: [AxisKeys; 2],
    /// With a fixed stride, these rows need no addressing.
    rows: [WideRow; COLUMN_ROWS],
}

/// Goes down a column of offsets `DYS` at a time, and returns how many it has done.
#[inline(always)]
fn scan<
    K: Kernels,
    S: Shape<K, HEIGHT, KEYS>,
    const HEIGHT: usize,
    const KEYS: usize,
    const DYS: usize,
>(
    kernels: K,
    current: &[K::Pixels; HEIGHT],
    column: Column<'_>,
    y_keys: &[u64],
    best: &mut [K::Keys; KEYS],
) -> usize {
    let mut done = 0;
    for y_keys in y_keys.as_chunks::<DYS>().0 {
        for (costs, &y_key) in
            S::costs::<DYS>(kernels, current, column.rows(done, HEIGHT + DYS - 1))
                .iter()
                .zip(y_keys)
        {
            for (best, &cost) in best.iter_mut().zip(costs) {
                *best = kernels.min(*best, kernels.add(cost, kernels.splat(y_key)));
            }
        }
        done += DYS;
    }
    done
}

impl<K: Kernels> Scanner<'_, K> {
    /// The least key in each lane. With `half`, only that half of each group counts.
    #[inline(always)]
    fn best<S: Shape<K, HEIGHT, KEYS>, const HEIGHT: usize, const KEYS: usize>(
        &mut self,
        (x, y): Point,
        half: Option<bool>,
    ) -> [[u64; 4]; KEYS] {
        let (kernels, [across, down]) = (self.kernels, &self.axes);
        let mut current = kernels.load::<HEIGHT>(self.planes[0].block(x, y));
        for row in &mut current {
            *row = keep_half(kernels, *row, half);
        }
        let rows = &mut self.rows[..HEIGHT + 2 * down.range as usize];
        let (mut best, mut left) = ([kernels.splat(NO_KEY); KEYS], STRIP);
        for (dx, &x_key) in (-across.range..).zip(across.keys()) {
            left = (left + 1) % (STRIP + 1);
            if left == 0 {
                for (row, y) in rows.iter_mut().zip(y - down.range..) {
                    row.0 = *self.planes[1].block(x + dx, y).array(0, 0);
                }
            }
            let column = Column { rows, left, half };
            let (mut least, y_keys) = ([kernels.splat(NO_KEY); KEYS], down.keys());
            let done = scan::<K, S, HEIGHT, KEYS, DYS_AT_ONCE>(
                kernels, &current, column, y_keys, &mut least,
            );
            let rest = column.rows(done, rows.len() - done);
            scan::<K, S, HEIGHT, KEYS, 1>(kernels, &current, rest, &y_keys[done..], &mut least);
            for (best, least) in best.iter_mut().zip(least) {
                *best = kernels.min(*best, kernels.add(least, kernels.splat(x_key)));
            }
        }
        let mut keys = [[0; 4]; KEYS];
        for (keys, best) in keys.iter_mut().zip(best) {
            *keys = kernels.to_array(best);
        }
        keys
    }
}

impl StripRow<'_> {
    /// Stores the winners of the blocks that start in the lanes, `left` pixels into the grid.
    #[inline(always)]
    fn store(&self, output: &Vectors, row: usize, left: usize, keys: [u64; 4]) {
        let width = output.grid.block.width();
        for lane in (0..4).step_by(width.div_ceil(8)) {
            let column = (left + 8 * lane) >> width.ilog2();
            if column < output.grid.columns {
                self.field.set_vector(output, column, row, offset_of(keys[lane]));
            }
        }
    }
}

impl Job for StripRow<'_> {
    #[inline(always)]
    fn run<K: Kernels>(self, kernels: K) {
        let (output, row) = (&self.outputs[0], self.row);
        let (width, height) = (output.grid.block.width(), output.grid.block.height());
        let (x, y) = output.grid.corner(0, row);
        let mut axes = AxisKeys::pair(self.window);
        axes[1].lift(KEY_FLOOR);
        let mut scanner =
            Scanner { kernels, planes: self.planes, axes, rows: [WideRow([0; _]); _] };
        let halves: &[_] = if width == 4 { &[Some(false), Some(true)] } else { &[None] };
        for left in (self.columns.start * width..self.columns.end * width).step_by(STRIP) {
            let corner = ((x + left) as i32, y as i32);
            if let [whole, wide, tall, quarters] = self.outputs {
                let (upper, lower) = (2 * row, 2 * row + 1);
                let arrays = [whole, wide, wide, tall, quarters, quarters];
                let places = arrays.into_iter().zip([row, upper, lower, row, upper, lower]);
                for ((output, row), keys) in
                    places.zip(scanner.best::<Macroblocks, 16, 6>(corner, None))
                {
                    self.store(output, row, left, keys);
                }
                continue;
            }
            for &half in halves {
                let [keys] = match (width, height) {
                    (16, 16) => scanner.best::<Blocks<true>, 16, 1>(corner, None),
                    (16, _) => scanner.best::<Blocks<true>, 8, 1>(corner, None),
                    (_, 16) => scanner.best::<Blocks<false>, 16, 1>(corner, None),
                    (8, 8) => scanner.best::<Blocks<false>, 8, 1>(corner, None),
                    (_, 8) => scanner.best::<Blocks<false>, 8, 1>(corner, half),
                    _ => scanner.best::<Blocks<false>, 4, 1>(corner, half),
                };
                self.store(output, row, left + 4 * usize::from(half == Some(true)), keys);
            }
        }
    }
}
