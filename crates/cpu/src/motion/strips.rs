//! Exhaustive 8-bit SAD search around zero, in strips of 32 pixels.
//!
//! Neighbouring blocks share each offset, so one SAD instruction serves several of them. Several
//! dy are scored together, so that each row that is loaded serves several sums.

use macroblock_core::motion::pass::{Vectors, Window};

use super::field::{Field, Point};
use super::kernels::{Job, Kernels, STRIP};
use super::padded::{Padded, Rows};
use super::window::{AxisKeys, SCORE_SHIFT, offset_of};

/// Lifts every key into the range that [`Kernels::min`] needs.
const KEY_FLOOR: u64 = 1 << 60;
const NO_KEY: u64 = 1 << 61;

/// One row of blocks, or of macroblocks.
pub(super) struct StripRow<'a> {
    pub(super) planes: [Padded<'a, u8>; 2],
    pub(super) window: &'a Window,
    /// One array, or the four of [`Pass::Partitions`](macroblock_core::motion::pass::Pass).
    pub(super) outputs: &'a [Vectors],
    pub(super) field: Field<'a>,
    pub(super) row: usize,
}

/// Turns the sums of a strip into `KEYS` vectors of shifted costs, for `DYS` offsets in a column.
trait Shape<K: Kernels, const KEYS: usize>: Copy {
    /// `LOADS` is `DYS + 3`: the rows under four rows of the current frame.
    fn costs<const DYS: usize, const LOADS: usize>(
        self,
        kernels: K,
        current: Rows<'_, u8>,
        reference: Rows<'_, u8>,
    ) -> [[K::Lanes; KEYS]; DYS];
}

/// Adds the SAD of rows `top..top + 4`, or of the given half of each group, to the sums of each dy.
#[inline(always)]
fn add_four_rows<K: Kernels, const DYS: usize, const LOADS: usize>(
    kernels: K,
    sums: &mut [K::Sums; DYS],
    [current, reference]: [Rows<'_, u8>; 2],
    (left, top): (usize, usize),
    half: Option<bool>,
) {
    let mut current = kernels.load::<4>(current.offset(left, top));
    let mut reference = kernels.load::<LOADS>(reference.offset(left, top));
    if let Some(right) = half {
        for row in current.iter_mut().chain(&mut reference) {
            *row = kernels.half_groups(*row, right);
        }
    }
    for (dy, sum) in sums.iter_mut().enumerate() {
        for y in 0..4 {
            *sum = kernels.add_sad(*sum, current[y], reference[y + dy]);
        }
    }
}

/// Blocks that are `GROUPS` groups wide in each of `strips` strips, and `HEIGHT` high. A height
/// of 0 stands for `height`, for sizes that are not worth unrolling.
#[derive(Clone, Copy)]
struct Blocks<const GROUPS: usize, const HEIGHT: usize> {
    height: usize,
    strips: usize,
    half: Option<bool>,
}

impl<K: Kernels, const GROUPS: usize, const HEIGHT: usize> Shape<K, 1> for Blocks<GROUPS, HEIGHT> {
    #[inline(always)]
    fn costs<const DYS: usize, const LOADS: usize>(
        self,
        kernels: K,
        current: Rows<'_, u8>,
        reference: Rows<'_, u8>,
    ) -> [[K::Lanes; 1]; DYS] {
        let height = if HEIGHT == 0 { self.height } else { HEIGHT };
        let mut sums = [kernels.no_sums(); DYS];
        for strip in 0..if GROUPS == 4 { self.strips } else { 1 } {
            for four in 0..height / 4 {
                let at = (strip * STRIP, 4 * four);
                add_four_rows::<K, DYS, LOADS>(
                    kernels,
                    &mut sums,
                    [current, reference],
                    at,
                    self.half,
                );
            }
        }
        let mut costs = [[kernels.splat(0)]; DYS];
        for dy in 0..DYS {
            costs[dy] = [kernels.spread_total::<GROUPS>(kernels.widen::<SCORE_SHIFT>(sums[dy]))];
        }
        costs
    }
}

/// Macroblocks. The keys are of 16x16, upper and lower 16x8, 8x16, and upper and lower 8x8.
#[derive(Clone, Copy)]
struct Macroblocks;

impl<K: Kernels> Shape<K, 6> for Macroblocks {
    #[inline(always)]
    fn costs<const DYS: usize, const LOADS: usize>(
        self,
        kernels: K,
        current: Rows<'_, u8>,
        reference: Rows<'_, u8>,
    ) -> [[K::Lanes; 6]; DYS] {
        let eights = Blocks::<1, 8> { height: 8, strips: 1, half: None };
        let uppers = eights.costs::<DYS, LOADS>(kernels, current, reference);
        let lowers =
            eights.costs::<DYS, LOADS>(kernels, current.offset(0, 8), reference.offset(0, 8));
        let mut costs = [[kernels.splat(0); 6]; DYS];
        for dy in 0..DYS {
            let ([upper], [lower]) = (uppers[dy], lowers[dy]);
            let (top, bottom) =
                (kernels.spread_total::<2>(upper), kernels.spread_total::<2>(lower));
            costs[dy] =
                [kernels.add(top, bottom), top, bottom, kernels.add(upper, lower), upper, lower];
        }
        costs
    }
}

/// The search of one strip.
struct Scan<'a, K> {
    kernels: K,
    planes: &'a [Padded<'a, u8>; 2],
    axes: &'a [AxisKeys; 2],
    corner: Point,
}

impl<K: Kernels> Scan<'_, K> {
    /// The least key in each lane.
    #[inline(always)]
    fn best<const KEYS: usize>(&self, shape: impl Shape<K, KEYS>) -> [[u64; 4]; KEYS] {
        let (kernels, [across, down]) = (self.kernels, self.axes);
        let mut best = [kernels.splat(NO_KEY); KEYS];
        for (dx, &x_key) in (-across.range..).zip(across.keys()) {
            let mut column = [kernels.splat(NO_KEY); KEYS];
            let mut done = 0;
            done = self.scan::<KEYS, 8, 11>(shape, dx, done, &mut column);
            done = self.scan::<KEYS, 1, 4>(shape, dx, done, &mut column);
            debug_assert_eq!(done, down.keys().len());
            for (best, column) in best.iter_mut().zip(column) {
                *best = kernels.min(*best, kernels.add(column, kernels.splat(x_key)));
            }
        }
        let mut keys = [[0; 4]; KEYS];
        for (keys, best) in keys.iter_mut().zip(best) {
            *keys = kernels.to_array(best);
        }
        keys
    }

    /// Goes down one column of offsets from the `done`th, `DYS` at a time, as far as that fits.
    #[inline(always)]
    fn scan<const KEYS: usize, const DYS: usize, const LOADS: usize>(
        &self,
        shape: impl Shape<K, KEYS>,
        dx: i32,
        mut done: usize,
        best: &mut [K::Lanes; KEYS],
    ) -> usize {
        let (kernels, (x, y), down) = (self.kernels, self.corner, &self.axes[1]);
        let current = self.planes[0].block(x, y);
        for y_keys in down.keys()[done..].as_chunks::<DYS>().0 {
            let reference = self.planes[1].block(x + dx, y + done as i32 - down.range);
            let costs = shape.costs::<DYS, LOADS>(kernels, current, reference);
            for dy in 0..DYS {
                let y_key = kernels.splat(y_keys[dy]);
                for (best, cost) in best.iter_mut().zip(costs[dy]) {
                    *best = kernels.min(*best, kernels.add(cost, y_key));
                }
            }
            done += DYS;
        }
        done
    }
}

impl StripRow<'_> {
    /// Stores the winners of the blocks that start in the given lanes, `left` pixels into the grid.
    #[inline(always)]
    fn store(&self, output: &Vectors, row: usize, left: usize, keys: [u64; 4]) {
        let width = output.grid.block.width();
        for lane in (0..4).step_by(width.div_ceil(8)) {
            let column = (left + 8 * lane) / width;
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
        let mut axes = AxisKeys::pair(self.window, (0, 0));
        axes[1].lift(KEY_FLOOR);
        let (strips, half) = (width.div_ceil(STRIP), None);
        for left in (0..output.grid.columns * width).step_by(strips * STRIP) {
            let corner = ((x + left) as i32, y as i32);
            let scan = Scan { kernels, planes: &self.planes, axes: &axes, corner };
            if let [whole, wide, tall, quarters] = self.outputs {
                let keys = scan.best(Macroblocks);
                let (upper, lower) = (2 * row, 2 * row + 1);
                let places = [
                    (whole, row),
                    (wide, upper),
                    (wide, lower),
                    (tall, row),
                    (quarters, upper),
                    (quarters, lower),
                ];
                for ((output, row), keys) in places.into_iter().zip(keys) {
                    self.store(output, row, left, keys);
                }
            } else if width == 4 {
                for right in [false, true] {
                    let [keys] = scan.best(Blocks::<1, 0> { height, strips, half: Some(right) });
                    self.store(output, row, left + 4 * usize::from(right), keys);
                }
            } else {
                let [keys] = match (width, height) {
                    (8, 8) => scan.best(Blocks::<1, 8> { height, strips, half }),
                    (16, 16) => scan.best(Blocks::<2, 16> { height, strips, half }),
                    (8, _) => scan.best(Blocks::<1, 0> { height, strips, half }),
                    (16, _) => scan.best(Blocks::<2, 0> { height, strips, half }),
                    _ => scan.best(Blocks::<4, 0> { height, strips, half }),
                };
                self.store(output, row, left, keys);
            }
        }
    }
}
