//! From the taps of the cells to the samples of a plane.
//!
//! A tap moves a cell's whole window alike, so its samples are read in rows. A tile of a window is
//! two registers wide: one for its even columns, and one for the odd.

use macroblock_core::interpolate::InterpolationPlan;
use macroblock_core::memory::{HostPlane, Planes};
use macroblock_core::{ElementType, Result, Sample};

use super::cells::{Cells, Xy, rounded};
use super::choose::{Tap, Taps};
use super::padded::Padded;
use crate::Cpu;
use crate::simd::{Ints, Lane, MAX_LANES, Paired, Simd, with_simd};

/// The most rows of a tile. A strip of the plane is as high as its tiles.
const TILE_ROWS: usize = 16;
/// A strip is summed in pieces of so many pairs of columns, which stay in the first cache.
const PIECE: usize = 256;
/// A window starts at most half a piece before one, and ends as far after it.
const SUMS_WIDTH: usize = 2 * PIECE + MAX_LANES;

/// For each row of a piece, the sums of its even columns and those of the odd.
type Sums = [[[i32; SUMS_WIDTH]; 2]; TILE_ROWS];
type Tile<S> = [[Ints<S>; 2]; TILE_ROWS];

/// The cubic weights of each fraction, times 2^17. A tap's are these times its weight.
const CUBIC: [[i32; 3]; 32] = {
    let (mut table, mut fraction) = ([[0; 3]; 32], 0);
    while fraction < 32 {
        let both = 3 * fraction * (32 - fraction);
        let step = 4 * fraction * fraction * (96 - 2 * fraction);
        table[fraction as usize] = [both * (32 - fraction), step, both * fraction];
        fraction += 1;
    }
    table
};

#[inline(always)]
fn weights(position: i32, total: i32) -> [i32; 4] {
    let [first, step, last] = CUBIC[position as usize % 32];
    let [first, step, last] =
        [rounded(first * total, 17), rounded(step * total, 17), rounded(last * total, 17)];
    [-first, total - step + last, step + first, -last]
}

struct Blend<'a, T> {
    sources: [Padded<'a, T>; 2],
    taps: &'a Cells<Taps>,
    halvings: u32,
    /// How many times the plane was halved across and down.
    shifts: [u32; 2],
    /// Samples from one cell to the next.
    spacing: Xy,
    greatest: i32,
}

/// `layout` has the plane's shifts.
pub(super) fn blend(
    cpu: &Cpu,
    layout: (&InterpolationPlan, [u32; 2]),
    taps: &Cells<Taps>,
    sources: (&dyn Planes, [usize; 2]),
    target: &mut HostPlane,
) -> Result<()> {
    match layout.0.format.element() {
        ElementType::U8 => Blend::<u8>::new(layout, taps, sources)?.fill(cpu, target),
        _ => Blend::<u16>::new(layout, taps, sources)?.fill(cpu, target),
    }
}

impl<'a, T: Sample + Lane + Paired> Blend<'a, T> {
    fn new(
        (plan, shifts): (&InterpolationPlan, [u32; 2]),
        taps: &'a Cells<Taps>,
        (planes, slots): (&'a dyn Planes, [usize; 2]),
    ) -> Result<Self> {
        let (halvings, greatest) = (plan.halvings, (1 << plan.format.bit_depth()) - 1);
        let spacing = Xy(8 << halvings >> shifts[0], 8 << halvings >> shifts[1]);
        Ok(Self {
            sources: Padded::pair(planes, slots)?,
            taps,
            halvings,
            shifts,
            spacing,
            greatest,
        })
    }

    fn fill(&self, cpu: &Cpu, target: &mut HostPlane) -> Result<()> {
        let mut plane = target.plane_mut::<T>()?;
        let (stride, rows) = (plane.stride(), TILE_ROWS.min(self.spacing.1 as usize));
        cpu.threads().for_each_chunk(plane.data_mut(), rows * stride, |index, strip| {
            let rows =
                (index * rows) as i32..self.sources[0].size.1.min(((index + 1) * rows) as i32);
            if rows.is_empty() {
                return;
            }
            let place = (rows.start, rows.len());
            match self.spacing.0 as usize >= MAX_LANES {
                true => with_simd!(cpu.level(), |simd| self.strip(simd, place, strip, stride)),
                false => {
                    with_simd!(eight cpu.level(), |simd| self.strip(simd, place, strip, stride))
                }
            }
        });
        target.extend_edges();
        Ok(())
    }

    #[inline(always)]
    fn strip<S: Simd>(&self, simd: S, (top, rows): (i32, usize), strip: &mut [T], stride: usize) {
        let (Xy(across, down), width) = (self.spacing, self.sources[0].size.0);
        let mut sums: Sums = [[[0; SUMS_WIDTH]; 2]; TILE_ROWS];
        let lower: [i32; TILE_ROWS] =
            std::array::from_fn(|row| 16 * ((top + row as i32) % down * 2 + 1) / down);
        let (mut tile, heights) =
            ([[simd.splat(0); 2]; TILE_ROWS], [lower.map(|it| 32 - it), lower]);
        // The first sum is that of the column one cell before `origin`.
        let (mut origin, half) = (0, across as usize / 2);
        for x in 0..self.taps.size.0 {
            let first = (x * across - origin) as usize / 2;
            for offset in (0..across as usize).step_by(S::LANES) {
                let widths = self.widths(simd, offset as i32);
                for (y, heights) in (top / down..).zip(&heights) {
                    let corner = Xy((x - 1) * across + 2 * offset as i32, top);
                    self.tile(simd, self.taps.at(Xy(x, y)).as_slice(), corner, &mut tile[..rows]);
                    add_tile(&tile, (widths, &heights[..rows]), &mut sums, first + offset);
                }
            }
            // No later cell reaches back before this one's centre.
            if first == PIECE || x + 1 == self.taps.size.0 {
                let columns = origin as usize..(x * across).min(width) as usize;
                for (sums, row) in sums.iter_mut().zip(strip.chunks_mut(stride)).take(rows) {
                    self.write(
                        simd,
                        [&sums[0][half..], &sums[1][half..]],
                        &mut row[columns.clone()],
                    );
                    for sums in sums {
                        sums.copy_within(PIECE + half..PIECE + 2 * half, half);
                        sums[2 * half..PIECE + 2 * half].fill(0);
                    }
                }
                origin = x * across;
            }
        }
    }

    /// The weights of the even and the odd columns of a window, from its pair `offset` on.
    #[inline(always)]
    fn widths<S: Simd>(&self, simd: S, offset: i32) -> [Ints<S>; 2] {
        let (across, mut widths) = (self.spacing.0, [simd.count_from(offset) << 1; 2]);
        for (odd, width) in (0..).zip(&mut widths) {
            let column = *width + odd;
            let rising = (((column & (across - 1)) << 5) + 16) >> across.trailing_zeros() as i32;
            *width = column.less(across).select(rising, -rising + 32) & column.less(2 * across);
        }
        widths
    }

    /// What a cell shows in the tile that starts at `corner`, with 14 fraction bits.
    #[inline(always)]
    fn tile<S: Simd>(&self, simd: S, taps: &[Tap], corner: Xy, tile: &mut [[Ints<S>; 2]]) {
        tile.fill([simd.splat(T::BIAS << 14); 2]);
        for tap in taps {
            let (Xy(u, v), source) = (tap.offset * (1 << self.halvings), &self.sources[tap.side]);
            let (u, v) = (rounded(u, self.shifts[0]), rounded(v, self.shifts[1]));
            let block = source.block(corner + Xy((u >> 5) - 1, (v >> 5) - 1));
            let ([a, b, c, d], down) = (weights(u, 64), weights(v, tap.weight));
            let across = [simd.splat(a & 0xffff | b << 16), simd.splat(c & 0xffff | d << 16)];
            let (stride, mut lines) = (source.stride, [[simd.splat(0); 2]; 4]);
            for y in 0..3 {
                lines[y + 1] = filter_row(across, &block[y * stride..]);
            }
            for (y, sums) in (3..).zip(&mut *tile) {
                lines = [lines[1], lines[2], lines[3], filter_row(across, &block[y * stride..])];
                for (odd, sum) in sums.iter_mut().enumerate() {
                    let (above, below) = (
                        lines[0][odd] * down[0] + lines[1][odd] * down[1],
                        lines[2][odd] * down[2],
                    );
                    *sum = *sum + above + below + lines[3][odd] * down[3];
                }
            }
        }
    }

    #[inline(always)]
    fn write<S: Simd>(&self, simd: S, sums: [&[i32]; 2], row: &mut [T]) {
        for (index, part) in row.chunks_mut(2 * S::LANES).enumerate() {
            let (at, mut spare) = (index * S::LANES, [T::zeroed(); 2 * MAX_LANES]);
            let is_whole = part.len() == 2 * S::LANES;
            let target = if is_whole { &mut *part } else { &mut spare[..] };
            for (half, sums) in
                simd.load(sums[0], at).zip(simd.load(sums[1], at)).into_iter().enumerate()
            {
                sums.rounded(14).max(0).min(self.greatest).store(target, half * S::LANES);
            }
            if !is_whole {
                part.copy_from_slice(&spare[..part.len()]);
            }
        }
    }
}

/// The even and the odd columns of a row, filtered by two pairs of weights.
#[inline(always)]
fn filter_row<S: Simd, T: Paired>([left, right]: [Ints<S>; 2], row: &[T]) -> [Ints<S>; 2] {
    let (simd, row) = (left.1, &row[..2 * S::LANES + 3]);
    [
        T::pairs(simd, row, 0).dot(left) + T::pairs(simd, row, 2).dot(right),
        T::pairs(simd, row, 1).dot(left) + T::pairs(simd, row, 3).dot(right),
    ]
}

/// Adds a tile to `sums` from the pair `at` on, weighted by its column and its row.
#[inline(always)]
fn add_tile<S: Simd>(
    tile: &Tile<S>,
    (widths, heights): ([Ints<S>; 2], &[i32]),
    sums: &mut Sums,
    at: usize,
) {
    for ((tile, sums), &height) in tile.iter().zip(sums).zip(heights) {
        for odd in 0..2 {
            let sum =
                widths[0].1.load(&sums[odd], at) + tile[odd].rounded(10) * widths[odd].dot(height);
            sum.store(&mut sums[odd], at);
        }
    }
}
