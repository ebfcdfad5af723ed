//! Exhaustive 8-bit SAD search around zero that skips the offsets that cannot win.
//!
//! Cut a block into cells: its SAD is at least the sum of the differences between the cells'
//! totals. That bound costs little for sixteen offsets at once, and on real video it rules out
//! nearly all of them. Offsets that could tie are kept, so the result is that of a full search.

use std::cell::Cell;
use std::ops::Range;

use macroblock_core::motion::BlockSize;
use macroblock_core::motion::pass::{Vectors, Window};

use super::field::{Field, Point};
use super::kernels::{BOUNDS, Job, Kernels, STRIP, Tile, dispatch};
use super::padded::{Padded, Rows};
use super::strips::{self, StripRow};
use super::window::{AxisKeys, SCORE_SHIFT, offset_of};
use crate::SimdLevel;

/// The pixels of the current frame that one task searches. Their window stays in cache.
pub(super) const AREA: (usize, usize) = (256, 64);

/// Where more than one offset in this many survives, as on noise, strips are faster.
const SURVIVAL: usize = 4;

thread_local! {
    static SCRATCH: Cell<Scratch> = Cell::default();
}

/// The reference around an area, with one stride for all three.
#[derive(Default)]
struct Scratch {
    samples: Vec<u8>,
    /// The total of the cell whose corner is at each position.
    totals: Vec<u16>,
    /// The totals of the columns of one row of cells.
    columns: Vec<u16>,
    stride: usize,
}

/// Whether blocks of this size can be searched this way.
pub(super) fn fits(block: BlockSize) -> bool {
    block.width().min(block.height()) >= 8
}

/// The blocks of one [`AREA`].
#[derive(Clone)]
pub(super) struct PrunedArea<'a> {
    pub(super) level: SimdLevel,
    pub(super) planes: [Padded<'a, u8>; 2],
    pub(super) window: &'a Window,
    pub(super) output: &'a Vectors,
    pub(super) field: Field<'a>,
    pub(super) columns: Range<usize>,
    pub(super) rows: Range<usize>,
}

impl PrunedArea<'_> {
    pub(super) fn search(self) {
        let (mut scratch, block) = (SCRATCH.take(), self.output.grid.block);
        match (block.width(), block.height()) {
            (16, 16) => dispatch(self.level, InTiles::<16, 8, 1>(&self, &mut scratch)),
            (8, 8) => dispatch(self.level, InTiles::<8, 4, 1>(&self, &mut scratch)),
            (8, _) | (_, 8) => dispatch(self.level, InTiles::<8, 4, 2>(&self, &mut scratch)),
            _ => dispatch(self.level, InTiles::<16, 8, 16>(&self, &mut scratch)),
        }
        SCRATCH.set(scratch);
    }

    fn search_strips(&self, row: usize) {
        let Self { planes, window, field, .. } = *self;
        let (outputs, columns) = (std::slice::from_ref(self.output), self.columns.clone());
        dispatch(self.level, StripRow { planes, window, outputs, field, row, columns });
    }
}

impl Scratch {
    /// Copies `width` x `height` samples from `corner` on, and totals each `CELL` x `CELL` of them.
    #[inline(always)]
    #[allow(clippy::needless_range_loop, reason = "several slices share the index")]
    fn fill<const CELL: usize>(
        &mut self,
        plane: &Padded<'_, u8>,
        corner: Point,
        (width, height): (usize, usize),
    ) {
        // Room for the last vector of bounds, and for the cells under it.
        let stride = (width + BOUNDS + CELL).next_multiple_of(STRIP);
        self.stride = stride;
        self.samples.resize(self.samples.len().max(stride * height), 0);
        self.totals.resize(self.totals.len().max(stride * height), 0);
        self.columns.clear();
        self.columns.resize(stride + CELL, 0);
        for y in 0..height {
            let row = &mut self.samples[y * stride..][..stride];
            for (piece, x) in
                row.as_chunks_mut::<STRIP>().0.iter_mut().zip((corner.0..).step_by(STRIP))
            {
                *piece = *plane.block(x, corner.1 + y as i32).array(0, 0);
            }
            for (total, &sample) in self.columns.iter_mut().zip(&*row) {
                *total = total.wrapping_add(sample.into());
            }
            let Some(top) = (y + 1).checked_sub(CELL) else { continue };
            let mut shifted = [&self.columns[..stride]; CELL];
            for x in 0..CELL {
                shifted[x] = &self.columns[x..][..stride];
            }
            let totals = &mut self.totals[top * stride..][..stride];
            for x in 0..stride {
                let mut total = 0_u16;
                for columns in shifted {
                    total = total.wrapping_add(columns[x]);
                }
                totals[x] = total;
            }
            for (total, &sample) in
                self.columns.iter_mut().zip(&self.samples[top * stride..][..stride])
            {
                *total = total.wrapping_sub(sample.into());
            }
        }
    }
}

/// A tile of the block, which is two cells each way.
#[derive(Clone, Copy)]
struct Part<K: Kernels, const N: usize> {
    tile: Tile<N>,
    totals: [K::Bounds; 4],
    /// From the block's corner to the tile's, in the scratch.
    offset: usize,
}

/// One block and its window. Offsets count from the window's corner.
struct Block<'a, K: Kernels, const N: usize> {
    kernels: K,
    parts: &'a [Part<K, N>],
    samples: &'a [u8],
    totals: &'a [u16],
    stride: usize,
    keys: [&'a [u64]; 2],
}

impl<K: Kernels, const N: usize> Block<'_, K, N> {
    #[inline(always)]
    fn key(&self, x: usize, y: usize) -> u64 {
        let mut cost = 0;
        for part in self.parts {
            let data = &self.samples[y * self.stride + x + part.offset..];
            cost += self.kernels.sad(&part.tile, Rows { data, stride: self.stride });
        }
        (u64::from(cost) << SCORE_SHIFT) + self.keys[0][x] + self.keys[1][y]
    }

    /// Lowers `best` to the least key of the window, and returns how many offsets it had to score.
    #[inline(always)]
    fn search(&self, best: &mut u64) -> usize {
        let (kernels, stride, cell, mut scored) = (self.kernels, self.stride, N / 2, 0);
        let (width, height) = (self.keys[0].len(), self.keys[1].len());
        let mut limit = kernels.splat_bounds(limit_of(*best));
        for left in (0..width).step_by(BOUNDS) {
            let inside = ((1_u64 << (2 * BOUNDS.min(width - left))) - 1) as u32;
            for y in 0..height {
                let mut bounds = kernels.splat_bounds(0);
                for part in self.parts {
                    let totals = &self.totals[y * stride + left + part.offset..]
                        [..cell * stride + cell + BOUNDS];
                    for (at, own) in
                        [0, cell, cell * stride, cell * stride + cell].into_iter().zip(part.totals)
                    {
                        bounds =
                            kernels.add_gaps(bounds, own, &totals[at..][..BOUNDS].as_chunks().0[0]);
                    }
                }
                let mut survivors = kernels.at_most(bounds, limit) & inside;
                if survivors != 0 {
                    while survivors != 0 {
                        *best = (*best)
                            .min(self.key(left + survivors.trailing_zeros() as usize / 2, y));
                        survivors &= survivors - 1;
                        scored += 1;
                    }
                    limit = kernels.splat_bounds(limit_of(*best));
                }
            }
        }
        scored
    }
}

/// The greatest cost that could still beat `key`.
#[inline(always)]
fn limit_of(key: u64) -> u16 {
    (key >> SCORE_SHIFT).min(u16::MAX.into()) as u16
}

/// Searches blocks of at most `MOST` tiles of `N` x `N`; `CELL` is half of `N`.
struct InTiles<'a, const N: usize, const CELL: usize, const MOST: usize>(
    &'a PrunedArea<'a>,
    &'a mut Scratch,
);

#[inline(always)]
fn part_at<K: Kernels, const N: usize>(
    kernels: K,
    tile: Rows<'_, u8>,
    offset: usize,
) -> Part<K, N> {
    let mut totals = [0; 4];
    for y in 0..N {
        for (x, &sample) in tile.array::<N>(0, y).iter().enumerate() {
            totals[y / (N / 2) * 2 + x / (N / 2)] += u16::from(sample);
        }
    }
    let mut part = Part { tile: kernels.tile(tile), totals: [kernels.splat_bounds(0); 4], offset };
    for (bounds, total) in part.totals.iter_mut().zip(totals) {
        *bounds = kernels.splat_bounds(total);
    }
    part
}

impl<const N: usize, const CELL: usize, const MOST: usize> Job for InTiles<'_, N, CELL, MOST> {
    #[inline(always)]
    fn run<K: Kernels>(self, kernels: K) {
        let Self(area, scratch) = self;
        let (grid, axes) = (area.output.grid, AxisKeys::pair(area.window));
        let (range, keys) = ((axes[0].range, axes[1].range), [axes[0].keys(), axes[1].keys()]);
        let (width, height) = (grid.block.width(), grid.block.height());
        let (left, top) = grid.corner(area.columns.start, area.rows.start);
        let size = (
            area.columns.len() * width + keys[0].len() - 1,
            area.rows.len() * height + keys[1].len() - 1,
        );
        scratch.fill::<CELL>(&area.planes[1], (left as i32 - range.0, top as i32 - range.1), size);

        let (stride, offsets) = (scratch.stride, keys[0].len() * keys[1].len());
        let count = if MOST == 1 { 1 } else { grid.block.area() / (N * N) };
        let mut parts = [part_at::<K, N>(kernels, area.planes[0].block(0, 0), 0); MOST];
        for row in area.rows.clone() {
            let mut allowance = offsets / 2;
            for column in area.columns.clone() {
                let (x, y) = grid.corner(column, row);
                let current = area.planes[0].block(x as i32, y as i32);
                for (index, part) in parts[..count].iter_mut().enumerate() {
                    let (dx, dy) = ((index * N) & (width - 1), ((index * N) >> width.ilog2()) * N);
                    *part = part_at(kernels, current.offset(dx, dy), dy * stride + dx);
                }
                let start = (y - top) * stride + x - left;
                let (samples, totals) = (&scratch.samples[start..], &scratch.totals[start..]);
                let block =
                    Block { kernels, parts: &parts[..count], samples, totals, stride, keys };

                // The neighbours' winners are likely to be good, and so to rule out the most.
                let winner = |column, row| area.field.vector(area.output, (column, row));
                let before =
                    if column > area.columns.start { winner(column - 1, row) } else { (0, 0) };
                let above = if row > area.rows.start { winner(column, row - 1) } else { (0, 0) };
                let mut best = u64::MAX;
                for (dx, dy) in [(0, 0), before, above] {
                    best = best
                        .min(block.key((dx / 4 + range.0) as usize, (dy / 4 + range.1) as usize));
                }
                let unbeatable = best == keys[0][range.0 as usize] + keys[1][range.1 as usize];
                let scored = if unbeatable { 0 } else { block.search(&mut best) };
                area.field.set_vector(area.output, column, row, offset_of(best));

                allowance = (allowance + offsets / SURVIVAL).saturating_sub(scored);
                if allowance == 0 && strips::fits(grid.block) {
                    area.search_strips(row);
                    break;
                }
            }
        }
    }
}
