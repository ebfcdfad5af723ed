//! Exhaustive 8-bit SAD search around zero, in strips of 32 or 64 pixels, for blocks up to 16x16.
//!
//! Neighbouring blocks share each offset, so one SAD instruction serves several of them. Several
//! dy are scored together, so that each row that is loaded serves several sums.

use std::ops::Range;

use macroblock_core::limits::MAX_EXHAUSTIVE_RANGE;
use macroblock_core::motion::BlockSize;
use macroblock_core::motion::pass::{Vectors, Window};

use super::field::{Field, Point};
use super::kernels::{StripJob, StripKernels};
use super::padded::Padded;
use super::window::{AxisKeys, SCORE_SHIFT, offset_of};

/// Lifts every key into the range that [`StripKernels::min`] needs.
const KEY_FLOOR: u64 = 1 << 60;
const NO_KEY: u64 = 1 << 61;
const COLUMN_ROWS: usize = 16 + 2 * MAX_EXHAUSTIVE_RANGE as usize;
/// The offsets down a column that are scored together.
const DYS_AT_ONCE: usize = 5;

/// Samples that are copied from a plane at a time. Its margin allows that many anywhere.
const PIECE: usize = 32;

/// Rows of the reference that serve a strip at `PIECE + 1` dx. With a fixed stride, they need no
/// addressing.
#[repr(align(64))]
struct WideRows<K: StripKernels>([[K::Pixels; 2]; COLUMN_ROWS]);

/// Fills `row` with the samples from (`x`, `y`) on.
#[inline(always)]
fn copy_row(row: &mut [u8], plane: &Padded<'_, u8>, (x, y): Point) {
    for (piece, x) in row.as_chunks_mut::<PIECE>().0.iter_mut().zip((x..).step_by(PIECE)) {
        *piece = *plane.block(x, y).array(0, 0);
    }
}

/// The reference under a strip at one dx.
#[derive(Clone, Copy)]
struct Column<'a, K: StripKernels> {
    rows: &'a [[K::Pixels; 2]],
    /// At most `PIECE`.
    left: usize,
    /// If given, only the left or the right half of each group counts.
    half: Option<bool>,
}

impl<K: StripKernels> Column<'_, K> {
    #[inline(always)]
    fn rows(self, first: usize, count: usize) -> Self {
        Self { rows: &self.rows[first..][..count], ..self }
    }

    #[inline(always)]
    fn pixels(self, kernels: K, y: usize) -> K::Pixels {
        let row = &bytemuck::bytes_of(&self.rows[y])[self.left.min(PIECE)..];
        keep_half(kernels, bytemuck::pod_read_unaligned(&row[..size_of::<K::Pixels>()]), self.half)
    }
}

#[inline(always)]
fn keep_half<K: StripKernels>(kernels: K, pixels: K::Pixels, half: Option<bool>) -> K::Pixels {
    match half {
        Some(right) => kernels.half_groups(pixels, right),
        None => pixels,
    }
}

/// Whether blocks of this size can be searched in strips.
pub(super) fn fits(block: BlockSize) -> bool {
    block.width().max(block.height()) <= 16
}

/// A rectangle of blocks, or of macroblocks.
pub(super) struct StripArea<'a> {
    pub(super) planes: [Padded<'a, u8>; 2],
    pub(super) window: &'a Window,
    /// One array, or the four of [`Pass::Partitions`](macroblock_core::motion::pass::Pass).
    pub(super) outputs: &'a [Vectors],
    pub(super) field: Field<'a>,
    pub(super) rows: Range<usize>,
    /// Whole strips of any width, unless they end with the grid.
    pub(super) columns: Range<usize>,
}

/// Turns `HEIGHT` rows of a strip into `KEYS` vectors of shifted costs, for `DYS` offsets in a column.
trait Shape<K: StripKernels, const HEIGHT: usize, const KEYS: usize> {
    fn costs<const DYS: usize>(
        kernels: K,
        current: &[K::Pixels; HEIGHT],
        reference: Column<'_, K>,
    ) -> [[K::Keys; KEYS]; DYS];
}

/// The shifted SAD of each group, at each of `DYS` offsets.
#[inline(always)]
fn group_costs<K: StripKernels, const DYS: usize>(
    kernels: K,
    current: &[K::Pixels],
    reference: Column<'_, K>,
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

impl<K: StripKernels, const WIDE: bool, const HEIGHT: usize> Shape<K, HEIGHT, 1> for Blocks<WIDE> {
    #[inline(always)]
    fn costs<const DYS: usize>(
        kernels: K,
        current: &[K::Pixels; HEIGHT],
        reference: Column<'_, K>,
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

impl<K: StripKernels> Shape<K, 16, 6> for Macroblocks {
    #[inline(always)]
    fn costs<const DYS: usize>(
        kernels: K,
        current: &[K::Pixels; 16],
        reference: Column<'_, K>,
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
struct Scanner<'a, K: StripKernels> {
    kernels: K,
    planes: [Padded<'a, u8>; 2],
    axes: [AxisKeys; 2],
    rows: WideRows<K>,
}

/// Goes down a column of offsets `DYS` at a time, and returns how many it has done.
#[inline(always)]
fn scan<
    K: StripKernels,
    S: Shape<K, HEIGHT, KEYS>,
    const HEIGHT: usize,
    const KEYS: usize,
    const DYS: usize,
>(
    kernels: K,
    current: &[K::Pixels; HEIGHT],
    column: Column<'_, K>,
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

impl<K: StripKernels> Scanner<'_, K> {
    /// The least key in each lane. With `half`, only that half of each group counts.
    #[inline(always)]
    fn best<S: Shape<K, HEIGHT, KEYS>, const HEIGHT: usize, const KEYS: usize>(
        &mut self,
        (x, y): Point,
        half: Option<bool>,
    ) -> [K::Keys; KEYS] {
        let (kernels, [across, down]) = (self.kernels, &self.axes);
        let mut current: [K::Pixels; HEIGHT] = [bytemuck::Zeroable::zeroed(); _];
        for (row, y) in current.iter_mut().zip(y..) {
            copy_row(bytemuck::bytes_of_mut(row), &self.planes[0], (x, y));
            *row = keep_half(kernels, *row, half);
        }
        let rows = &mut self.rows.0[..HEIGHT + 2 * down.range as usize];
        let (mut best, mut left) = ([kernels.splat(NO_KEY); KEYS], PIECE);
        for (dx, &x_key) in (-across.range..).zip(across.keys()) {
            left = (left + 1) % (PIECE + 1);
            if left == 0 {
                for (row, y) in rows.iter_mut().zip(y - down.range..) {
                    let row = &mut bytemuck::bytes_of_mut(row)[..size_of::<K::Pixels>() + PIECE];
                    copy_row(row, &self.planes[1], (x + dx, y));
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
        best
    }
}

impl StripArea<'_> {
    /// Stores the winners of the blocks that start in the lanes, `left` pixels into the grid.
    #[inline(always)]
    fn store(&self, output: &Vectors, row: usize, left: usize, keys: impl bytemuck::Pod) {
        let (width, keys) = (output.grid.block.width(), [keys]);
        let keys: &[u64] = bytemuck::cast_slice(&keys);
        for (lane, &key) in keys.iter().enumerate().step_by(width.div_ceil(8)) {
            let column = (left + 8 * lane) >> width.ilog2();
            if column < output.grid.columns {
                self.field.set_vector(output, column, row, offset_of(key));
            }
        }
    }

    /// Searches the strip that starts `left` pixels into a row of the grid.
    #[inline(always)]
    fn search<K: StripKernels>(&self, scanner: &mut Scanner<'_, K>, row: usize, left: usize) {
        let output = &self.outputs[0];
        let (width, height) = (output.grid.block.width(), output.grid.block.height());
        let (x, y) = output.grid.corner(0, row);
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
            return;
        }
        let halves: &[_] = if width == 4 { &[Some(false), Some(true)] } else { &[None] };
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

impl StripJob for StripArea<'_> {
    #[inline(always)]
    fn run<K: StripKernels>(self, kernels: K) {
        let mut axes = AxisKeys::pair(self.window);
        axes[1].lift(KEY_FLOOR);
        let rows = WideRows(bytemuck::Zeroable::zeroed());
        let mut scanner = Scanner { kernels, planes: self.planes, axes, rows };
        let width = self.outputs[0].grid.block.width();
        for row in self.rows.clone() {
            let lefts = self.columns.start * width..self.columns.end * width;
            for left in lefts.step_by(size_of::<K::Pixels>()) {
                self.search(&mut scanner, row, left);
            }
        }
    }
}
