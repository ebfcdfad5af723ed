//! The pyramid's exhaustive searches of 8x8 blocks, in WebAssembly's simd128.
//!
//! An absolute difference takes five instructions there, and these searches would be a third of the
//! pyramid's time. But a SAD is also twice the sum of what the block exceeds the reference by, plus
//! the reference's total, less the block's. The block's total is the same at every offset, the
//! reference's are kept in a table, and the excess takes two instructions if it is added in bytes.
//!
//! Those bytes may saturate, which can only lower a cost. So a winner whose own cost is whole is the
//! true winner, and a block that has any other is searched again without the shortcut.

use std::arch::wasm32::*;
use std::array::from_fn;
use std::ops::Range;

use bytemuck::{Zeroable, cast, cast_slice, pod_read_unaligned};
use macroblock_core::motion::BlockSize;
use macroblock_core::motion::pass::{PlaneId, Vectors, Window, rate_bits};

use super::field::{Field, Point};
use super::padded::Padded;

const MAX_RANGE: usize = 16;
/// The offsets down a column that are scored together, so that they share their loads.
const DYS: usize = 5;
const MAX_OFFSETS: usize = (2 * MAX_RANGE + 1).next_multiple_of(DYS);
/// A strip is this many vectors wide, and each holds a row of two blocks.
const VECTORS: usize = 2;
const STRIP: usize = 16 * VECTORS;
/// The samples in a row that a strip's windows cover.
const COVERED: usize = STRIP + 2 * MAX_RANGE;

/// A key holds, from the top: the score, |dx| + |dy|, dy, and whether dx is positive.
const SCORE_SHIFT: u32 = 13;
const LENGTH_SHIFT: u32 = 7;

/// A row of the reference fills a cache line, so no load lies across two.
type Row = [u8; COVERED];

pub(super) fn fits(window: &Window, outputs: &[Vectors]) -> bool {
    matches!(outputs, [only] if only.grid.block == BlockSize::B8X8)
        && window.comparison.plane != PlaneId::Source
        && window.range_x.max(window.range_y) as usize <= MAX_RANGE
        && window.lambda <= 255
}

/// Searches `rows` of the blocks of `output`.
pub(super) fn search(
    planes: [Padded<'_, u8>; 2],
    window: &Window,
    (field, output): (Field<'_>, &Vectors),
    rows: Range<usize>,
) {
    let mut strip = Strip::new(window);
    for row in rows {
        for first in (0..output.grid.columns).step_by(2 * VECTORS) {
            let (x, y) = output.grid.corner(first, row);
            strip.load(planes, (x as i32, y as i32));
            let winners = strip.exact_winners();
            for (column, (dx, dy)) in (first..output.grid.columns).zip(winners) {
                field.set_vector(output, column, row, (4 * dx, 4 * dy));
            }
        }
    }
}

/// Four blocks side by side, and the reference around them.
#[repr(C, align(64))]
struct Strip {
    reference: [Row; MAX_OFFSETS + 7],
    /// For even and odd first columns, and each dy: the totals of two columns over eight rows.
    totals: [[[u16; COVERED / 2]; MAX_OFFSETS]; 2],
    /// The upper and the lower rows of each two blocks.
    current: [[[v128; 4]; 2]; VECTORS],
    range: Point,
    /// What each dx and each dy adds to a key.
    keys: [Vec<u32>; 2],
}

#[inline(always)]
fn vector(row: &Row, left: usize) -> v128 {
    pod_read_unaligned(&row[left.min(COVERED - 16)..][..16])
}

/// By how much four rows of two blocks exceed the reference, for each two columns.
#[inline(always)]
fn excess<const EXACT: bool>(current: &[v128; 4], rows: &[Row], left: usize) -> v128 {
    let row = |y: usize| u8x16_sub_sat(current[y], vector(&rows[y], left));
    if EXACT {
        let widened = |y| u16x8_extadd_pairwise_u8x16(row(y));
        return u16x8_add(u16x8_add(widened(0), widened(1)), u16x8_add(widened(2), widened(3)));
    }
    let two = |y| u8x16_add_sat(row(y), row(y + 1));
    u16x8_extadd_pairwise_u8x16(u8x16_add_sat(two(0), two(2)))
}

/// The same at [`DYS`] offsets.
#[inline(always)]
fn excesses<const EXACT: bool>(current: &[v128; 4], rows: &[Row], left: usize) -> [v128; DYS] {
    let rows = &rows[..DYS + 3];
    let at = |dy: usize| excess::<EXACT>(current, &rows[dy..], left);
    [at(0), at(1), at(2), at(3), at(4)]
}

/// The shifted costs of four blocks, from those of their columns.
#[inline(always)]
fn block_costs(left: v128, right: v128) -> v128 {
    let halves = |columns| i32x4_extadd_pairwise_i16x8(columns);
    i32x4_dot_i16x8(i16x8_narrow_i32x4(halves(left), halves(right)), i16x8_splat(1 << SCORE_SHIFT))
}

impl Strip {
    fn new(window: &Window) -> Self {
        let range = (window.range_x as i32, window.range_y as i32);
        let key = |offset: i32| {
            (window.lambda * rate_bits(4 * offset)) << SCORE_SHIFT
                | offset.unsigned_abs() << LENGTH_SHIFT
        };
        let across = (-range.0..=range.0).map(|dx| key(dx) | u32::from(dx > 0));
        let down = (-range.1..=range.1).map(|dy| key(dy) | ((dy + range.1) as u32) << 1);
        let (current, reference, totals) = Zeroable::zeroed();
        Self { range, keys: [across.collect(), down.collect()], current, reference, totals }
    }

    fn load(&mut self, [current, reference]: [Padded<'_, u8>; 2], (x, y): Point) {
        for (blocks, x) in self.current.iter_mut().zip((x..).step_by(16)) {
            let rows = current.block(x, y);
            *blocks = cast(from_fn::<_, 8, _>(|y| *rows.array::<16>(0, y)));
        }
        let rows = &mut self.reference[..self.keys[1].len() + 7];
        for (row, y) in rows.iter_mut().zip(y - self.range.1..) {
            // A plane's margin allows this many samples anywhere.
            for (index, piece) in row.as_chunks_mut::<32>().0.iter_mut().enumerate() {
                *piece = *reference.block(x - self.range.0 + 32 * index as i32, y).array(0, 0);
            }
        }
        for (odd, totals) in self.totals.iter_mut().enumerate() {
            for left in (odd..COVERED).step_by(16) {
                // The last odd vector would end past the row, so it starts a pair earlier.
                let left = left.min(COVERED - 16 - odd);
                let pairs = |row| u16x8_extadd_pairwise_u8x16(vector(row, left));
                let mut sum = rows[..7].iter().fold(u16x8_splat(0), |a, b| u16x8_add(a, pairs(b)));
                for (totals, eight) in totals.iter_mut().zip(rows.windows(8)) {
                    sum = u16x8_add(sum, pairs(&eight[7]));
                    totals[left / 2..][..8].copy_from_slice(&cast::<_, [u16; 8]>(sum));
                    sum = u16x8_sub(sum, pairs(&eight[0]));
                }
            }
        }
    }

    fn exact_winners(&self) -> [Point; 2 * VECTORS] {
        let quick = self.winners::<false>([true; VECTORS]);
        let is_whole = |block: usize| self.is_whole(block, quick[block]);
        let in_doubt = from_fn(|index| !is_whole(2 * index) || !is_whole(2 * index + 1));
        if in_doubt == [false; VECTORS] {
            return quick;
        }
        let exact = self.winners::<true>(in_doubt);
        from_fn(|block| if in_doubt[block / 2] { exact[block] } else { quick[block] })
    }

    /// Fills in the costs of two blocks at each dy, for each two columns. They go through memory in
    /// two steps, since longer runs of arithmetic make browsers spill.
    #[inline(never)]
    fn score<const EXACT: bool>(&self, index: usize, left: usize, costs: &mut [v128; MAX_OFFSETS]) {
        let (left, count) = (left.min(COVERED - 16), self.keys[1].len().div_ceil(DYS));
        let groups = &mut costs.as_chunks_mut::<DYS>().0[..count];
        let upper = self.current[index][0];
        for (group, costs) in groups.iter_mut().enumerate() {
            *costs = excesses::<EXACT>(&upper, &self.reference[DYS * group..], left);
        }
        let (lower, totals) = (self.current[index][1], self.totals[left % 2].as_chunks::<DYS>().0);
        for (group, (costs, totals)) in groups.iter_mut().zip(totals).enumerate() {
            let lower = excesses::<EXACT>(&lower, &self.reference[DYS * group + 4..], left);
            for dy in 0..DYS {
                let excess = u16x8_add(costs[dy], lower[dy]);
                let totals = pod_read_unaligned(cast_slice(&totals[dy][left / 2..][..8]));
                costs[dy] = u16x8_add(u16x8_add(excess, totals), excess);
            }
        }
    }

    /// The offset that has the least key, for each block of the vectors that are `wanted`.
    fn winners<const EXACT: bool>(&self, wanted: [bool; VECTORS]) -> [Point; 2 * VECTORS] {
        let [x_keys, y_keys] = &self.keys;
        let mut best = u32x4_splat(u32::MAX);
        let mut costs = [[u16x8_splat(0); MAX_OFFSETS]; VECTORS];
        for (column, &x_key) in x_keys.iter().enumerate() {
            for index in (0..VECTORS).filter(|&index| wanted[index]) {
                self.score::<EXACT>(index, 16 * index + column, &mut costs[index]);
            }
            let mut least = u32x4_splat(u32::MAX);
            for ((&left, &right), &y_key) in costs[0].iter().zip(&costs[1]).zip(y_keys) {
                least = u32x4_min(least, u32x4_add(block_costs(left, right), u32x4_splat(y_key)));
            }
            best = u32x4_min(best, u32x4_add(least, u32x4_splat(x_key)));
        }
        cast::<_, [u32; 2 * VECTORS]>(best).map(|key| {
            let dy = (key % (1 << LENGTH_SHIFT) / 2) as i32 - self.range.1;
            let across = ((key % (1 << SCORE_SHIFT)) >> LENGTH_SHIFT) as i32 - dy.abs();
            (if key % 2 == 1 { across } else { -across }, dy)
        })
    }

    /// Whether a block's excess at an offset is the same without the shortcut.
    fn is_whole(&self, block: usize, (dx, dy): Point) -> bool {
        let (top, left) = (dy + self.range.1, 16 * (block / 2) + (dx + self.range.0) as usize);
        self.current[block / 2].iter().zip([top, top + 4]).all(|(current, top)| {
            let rows = &self.reference[top as usize..][..4];
            let [quick, exact]: [[u64; 2]; 2] =
                cast([excess::<false>(current, rows, left), excess::<true>(current, rows, left)]);
            quick[block % 2] == exact[block % 2]
        })
    }
}
