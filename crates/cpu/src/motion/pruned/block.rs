//! The search of one block: bounds for its whole window, then costs where they leave a chance.
//!
//! Each stage runs without branching on the samples, since a wrong guess of the processor costs
//! more than a SAD does.

use std::hint::select_unpredictable;

use super::area::{Current, QUAD, Reference};
use crate::motion::kernels::{BOUNDS, Kernels, STRIP};
use crate::motion::lanes::Bits;
use crate::motion::rows::Rows;
use crate::motion::window::{AxisKeys, SCORE_SHIFT};

/// Neighbouring offsets, across or down, that are bounded together.
const LINE: usize = 2 * BOUNDS;
/// With more survivors than this, it pays to look for a better limit first.
const FEW: u32 = 12;

/// Whether a window of this side has one line over, which the last patch takes along.
pub(super) fn has_edge(side: usize) -> bool {
    side > 1 && side % LINE == 1
}

/// The start and the length of each patch along one side of the window.
#[inline(always)]
fn patches(side: usize) -> impl Iterator<Item = (usize, usize)> {
    let starts = (0..side - usize::from(has_edge(side))).step_by(LINE);
    starts.map(move |start| (start, if side - start > LINE + 1 { LINE } else { side - start }))
}

/// Quads in a vector.
const QUADS: usize = STRIP / QUAD;

/// `N` x `N` samples of the block, which are two cells each way. `N` is 8 or 16.
#[derive(Clone, Copy)]
pub(super) struct Part<K: Kernels, const N: usize> {
    quads: [[K::Pixels; 16 / QUADS]; 16 / QUAD],
    totals: [K::Bounds; 4],
    /// From the block's corner to the part's.
    x: usize,
    y: usize,
}

impl<K: Kernels, const N: usize> Part<K, N> {
    #[inline(always)]
    pub(super) fn blank() -> Self {
        Self {
            quads: bytemuck::Zeroable::zeroed(),
            totals: bytemuck::Zeroable::zeroed(),
            x: 0,
            y: 0,
        }
    }

    /// Becomes the part at `offset` in the block at (`x`, `y`) of the area.
    #[inline(always)]
    pub(super) fn take(
        &mut self,
        kernels: K,
        current: &Current,
        (x, y): (usize, usize),
        offset: (usize, usize),
    ) {
        (self.x, self.y) = offset;
        let (x, y) = (x + self.x, y + self.y);
        for band in 0..N / QUAD {
            for vector in 0..N / QUADS {
                self.quads[band][vector] =
                    pixels::<K>(&current.quads[y / QUAD + band][x + vector * QUADS..]);
            }
        }
        for (cell, total) in self.totals.iter_mut().enumerate() {
            *total = kernels
                .splat_bounds(current.totals[y / (N / 2) + cell / 2][x / (N / 2) + cell % 2]);
        }
    }
}

#[inline(always)]
fn pixels<K: Kernels>(quads: &[u32]) -> K::Pixels {
    bytemuck::pod_read_unaligned(bytemuck::cast_slice(&quads[..QUADS]))
}

/// Up to `LINE` x `LINE + 1` offsets of the window, row by row.
pub(super) struct Patch<K: Kernels> {
    bounds: [[K::Bounds; 2]; LINE + 1],
    /// A bit for each offset that may still win. It is long enough for any count of zero bits.
    survivors: [u32; u64::BITS as usize + 1],
}

impl<K: Kernels> Patch<K> {
    #[inline(always)]
    pub(super) fn new(kernels: K) -> Self {
        Self { bounds: [[kernels.splat_bounds(0); 2]; _], survivors: [0; _] }
    }
}

/// The survivors of a [`Patch`] in short.
#[derive(Clone, Copy, Default)]
struct Tally {
    /// A bit for each row that has any.
    rows: u64,
    count: u32,
}

impl Tally {
    /// Adds the row above those so far.
    #[inline(always)]
    fn add(&mut self, survivors: u32) {
        self.rows = 2 * self.rows + u64::from(survivors != 0);
        self.count += survivors.count_ones();
    }
}

/// A bit for each of the first `count` offsets of a line, and bounds that rule out the others.
#[inline(always)]
fn inside<K: Kernels>(count: usize) -> (u32, [K::Bounds; 2]) {
    const ZEROS_THEN_ONES: [[u16; LINE]; 2] = [[0; LINE], [u16::MAX; LINE]];
    let count = count.min(LINE);
    let bounds = &ZEROS_THEN_ONES.as_flattened()[LINE - count..][..LINE];
    (u32::MAX >> (LINE - count), bytemuck::pod_read_unaligned(bytemuck::cast_slice(bounds)))
}

/// One block and its window. Offsets count from the window's corner.
pub(super) struct Block<'a, K: Kernels, const N: usize> {
    pub(super) kernels: K,
    pub(super) parts: &'a [Part<K, N>],
    pub(super) reference: &'a Reference,
    /// The window's corner in the reference.
    pub(super) x: usize,
    pub(super) y: usize,
    pub(super) axes: &'a [AxisKeys; 2],
    /// The key of the zero vector at no cost, which nothing beats.
    pub(super) least: u64,
}

impl<K: Kernels, const N: usize> Block<'_, K, N> {
    const CELL: usize = N / 2;

    /// The reference from the block's corner on, at an offset.
    #[inline(always)]
    fn samples(&self, x: usize, y: usize) -> Rows<'_, u32> {
        self.reference.quads(self.x + x, self.y + y)
    }

    #[inline(always)]
    fn shifted_cost(&self, samples: Rows<'_, u32>) -> u64 {
        let (kernels, below, mut cost) = (self.kernels, QUAD * samples.stride, 0);
        for (index, part) in self.parts.iter().enumerate() {
            let samples = if index == 0 { samples } else { samples.offset(part.x, part.y) };
            let (quads, mut sums) =
                (&samples.data[..(N / QUAD - 1) * below + N], kernels.no_sums());
            for band in 0..N / QUAD {
                for vector in 0..N / QUADS {
                    let others = pixels::<K>(&quads[band * below + vector * QUADS..]);
                    sums = kernels.add_sad(sums, part.quads[band][vector], others);
                }
            }
            cost += kernels.total(sums);
        }
        u64::from(cost) << SCORE_SHIFT
    }

    #[inline(always)]
    pub(super) fn key(&self, x: usize, y: usize) -> u64 {
        self.shifted_cost(self.samples(x, y)) + self.axes[0].keys()[x] + self.axes[1].keys()[y]
    }

    /// Adds to the bounds of a line. Its totals start at `totals`, and those of the cells to the
    /// right and below lie `right` and `below` further on.
    #[inline(always)]
    fn bound(
        &self,
        mut bounds: [K::Bounds; 2],
        totals: &[u16],
        (right, below): (usize, usize),
    ) -> [K::Bounds; 2] {
        for (index, part) in self.parts.iter().enumerate() {
            let start = part.x / Self::CELL * right + part.y / Self::CELL * below;
            let start = if index == 0 { 0 } else { start };
            let totals = &totals[start..][..right + below + LINE];
            for (at, own) in [0, right, below, right + below].into_iter().zip(part.totals) {
                for (bounds, others) in bounds.iter_mut().zip(totals[at..][..LINE].as_chunks().0) {
                    *bounds = self.kernels.add_gaps(*bounds, own, others);
                }
            }
        }
        bounds
    }

    /// The greatest cost that could still beat `key`. A tie loses to the zero vector, which on flat
    /// areas rules out a lot.
    #[inline(always)]
    fn limit(&self, key: u64) -> K::Bounds {
        let cost = key.saturating_sub(self.least + 1) >> SCORE_SHIFT;
        self.kernels.splat_bounds(cost.min(u16::MAX.into()) as u16)
    }

    /// Fills `patch` with `width` x `height` offsets from (`left`, `top`) on.
    #[inline(always)]
    fn list(
        &self,
        patch: &mut Patch<K>,
        (left, width): (usize, usize),
        (top, height): (usize, usize),
        best: u64,
    ) -> Tally {
        let (Reference { totals, stride, .. }, cell) = (self.reference, Self::CELL);
        let totals = &totals[(self.y + top) * stride + self.x + left..];
        let (limit, (bits, outside)) = (self.limit(best), inside::<K>(width));
        let mut tally = Tally::default();
        for y in (0..height.min(LINE + 1)).rev() {
            patch.bounds[y] = self.bound(outside, &totals[y * stride..], (cell, cell * stride));
            patch.survivors[y] = self.kernels.at_most(patch.bounds[y], limit) & bits;
            tally.add(patch.survivors[y]);
        }
        tally
    }

    /// Scores the offset with the least bound, which is often the winner, and rules out more.
    #[inline(always)]
    fn tighten(
        &self,
        patch: &mut Patch<K>,
        rows: u64,
        (left, top): (usize, usize),
        best: &mut u64,
    ) -> Tally {
        let (kernels, first, end) =
            (self.kernels, rows.trailing_zeros() as usize, rows.ilog2() as usize + 1);
        let (bounds, survivors) = (&patch.bounds[first..end], &mut patch.survivors[first..end]);
        let least = bytemuck::cast_slice(bounds).iter().fold(u16::MAX, |a, &b| a.min(b));
        for (y, (&bounds, survivors)) in (top + first..).zip(bounds.iter().zip(&*survivors)) {
            let found = kernels.at_most(bounds, kernels.splat_bounds(least)) & survivors;
            if found != 0 {
                *best = (*best).min(self.key(left + found.trailing_zeros() as usize, y));
                break;
            }
        }
        let (limit, mut tally) = (self.limit(*best), Tally::default());
        for (&bounds, survivors) in bounds.iter().zip(survivors).rev() {
            *survivors &= kernels.at_most(bounds, limit);
            tally.add(*survivors);
        }
        Tally { rows: tally.rows << first, ..tally }
    }

    /// The least key of the survivors.
    #[inline(always)]
    fn score(&self, patch: &Patch<K>, tally: Tally, (left, top): (usize, usize)) -> u64 {
        let (x_keys, y_keys) = (self.axes[0].keys_from(left), self.axes[1].keys_from(top));
        let (samples, mut rows, mut best) = (self.samples(left, top), tally.rows, u64::MAX);
        let mut survivors = patch.survivors[rows.trailing_zeros() as usize];
        for _ in 0..tally.count {
            let (x, y) = (survivors.trailing_zeros() as usize, rows.trailing_zeros() as usize);
            best = best.min(self.shifted_cost(samples.offset(x, y)) + x_keys[x] + y_keys[y]);
            let (others, later) =
                (survivors & survivors.wrapping_sub(1), rows & rows.wrapping_sub(1));
            let next = patch.survivors[later.trailing_zeros() as usize];
            survivors = select_unpredictable(others == 0, next, others);
            rows = select_unpredictable(others == 0, later, rows);
        }
        best
    }

    /// Searches column `x` alone, with lines that run down it.
    #[inline(always)]
    fn search_edge(&self, x: usize, height: usize, best: &mut u64) {
        let Reference { transposed, transposed_stride: stride, .. } = self.reference;
        let column = &transposed[(self.x + x) / Self::CELL * stride + self.y..];
        for top in (0..height).step_by(LINE) {
            let (bits, outside) = inside::<K>(height - top);
            let bounds = self.bound(outside, &column[top..], (*stride, Self::CELL));
            for y in Bits(self.kernels.at_most(bounds, self.limit(*best)) & bits) {
                *best = (*best).min(self.key(x, top + y));
            }
        }
    }

    /// Lowers `best` to the least key of the window, and returns about how many offsets it scored.
    #[inline(always)]
    pub(super) fn search(&self, patch: &mut Patch<K>, best: &mut u64) -> usize {
        let (width, height) = (self.axes[0].keys().len(), self.axes[1].keys().len());
        let mut scored = 0;
        for across in patches(width) {
            for down in patches(height) {
                let mut tally = self.list(patch, across, down, *best);
                if tally.count > FEW {
                    tally = self.tighten(patch, tally.rows, (across.0, down.0), best);
                }
                *best = (*best).min(self.score(patch, tally, (across.0, down.0)));
                scored += tally.count as usize;
            }
        }
        if has_edge(width) {
            self.search_edge(width - 1, height, best);
        }
        scored
    }
}
