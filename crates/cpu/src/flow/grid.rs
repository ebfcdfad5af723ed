//! Working planes with room around their rows, and filling planes in bands.

use std::ops::Range;

use macroblock_core::memory::zeroed;
use macroblock_core::{PlaneMut, Result};
use macroblock_threads::Threads;

use crate::simd::{Ints, Lane, MAX_LANES, Simd};

/// Values on each side of a row that repeat its ends. The longest ray of a fill stays inside them.
pub(crate) const MARGIN: usize = 48;
/// A band is not worth a thread with fewer rows than this.
const LEAST_ROWS: usize = 4;

/// Rows of one or more layers. Each row can be read and written in whole pairs of registers.
#[derive(Default)]
pub(crate) struct Grid<T = i32> {
    pub(crate) data: Vec<T>,
    pub(crate) width: i32,
    pub(crate) height: i32,
    /// From a value to the same one of the next layer.
    pub(crate) layer: usize,
    /// From a value to the one below it.
    pub(crate) stride: usize,
    /// Rows above and below that repeat the first and the last.
    border: usize,
}

/// The length of a row of `width` values with its margins.
pub(crate) fn padded(width: i32) -> usize {
    (width as usize).next_multiple_of(2 * MAX_LANES) + 2 * MARGIN + MAX_LANES
}

/// Fills the margins of such a row.
#[inline(always)]
pub(crate) fn repeat_ends<T: Copy>(row: &mut [T], width: i32) {
    let end = MARGIN + width as usize;
    let (first, last) = (row[MARGIN], row[end - 1]);
    row[..MARGIN].fill(first);
    row[end..].fill(last);
}

/// The rows of a band: few enough that threads end together, and at least `least`.
fn band_rows(threads: &Threads, height: usize, least: usize) -> usize {
    if threads.count() == 1 { height } else { height.div_ceil(3 * threads.count()).max(least) }
}

/// Some rows of a [`Grid`], to write.
pub(crate) struct Band<'a, T = i32> {
    pub(crate) rows: Range<i32>,
    pub(crate) width: i32,
    pub(crate) layer: usize,
    stride: usize,
    data: &'a mut [T],
}

impl<T> Band<'_, T> {
    /// All layers of row `y`, from its first value on.
    #[inline(always)]
    pub(crate) fn row(&mut self, y: i32) -> &mut [T] {
        &mut self.data[(y - self.rows.start) as usize * self.stride..][MARGIN..self.stride]
    }
}

impl<T: Lane> Grid<T> {
    pub(crate) fn new(
        (width, height): (usize, usize),
        layers: usize,
        border: usize,
    ) -> Result<Self> {
        let (width, layer) = (width as i32, padded(width as i32));
        let data = zeroed(layer * layers * (height + 2 * border))?;
        Ok(Self { data, width, height: height as i32, layer, stride: layer * layers, border })
    }

    /// Where a value of the first layer is. It may lie in the margins or the border.
    #[inline(always)]
    pub(crate) fn index(&self, x: i32, y: i32) -> usize {
        (y + self.border as i32) as usize * self.stride + (x + MARGIN as i32) as usize
    }

    /// The same, in the row nearest to `y`.
    #[inline(always)]
    pub(crate) fn nearest(&self, x: i32, y: i32) -> usize {
        self.index(x, y.max(0).min(self.height - 1))
    }

    /// Lets `work` write all rows, in bands side by side, and then repeats the edges.
    pub(crate) fn fill(&mut self, threads: &Threads, work: impl Fn(&mut Band<'_, T>) + Sync) {
        self.fill_bands(threads, LEAST_ROWS, work);
    }

    /// The same, for work that is wasteful on bands of fewer than `least` rows.
    pub(crate) fn fill_bands(
        &mut self,
        threads: &Threads,
        least: usize,
        work: impl Fn(&mut Band<'_, T>) + Sync,
    ) {
        let Self { width, layer, stride, border, .. } = *self;
        let height = self.height as usize;
        let (rows, inside) = (band_rows(threads, height, least), border * stride);
        let fill_band = |index: usize, data: &mut [T]| {
            let rows = (index * rows) as i32..(index * rows + data.len() / stride) as i32;
            work(&mut Band { rows, width, layer, stride, data });
            data.chunks_mut(layer).for_each(|row| repeat_ends(row, width));
        };
        threads.for_each_chunk(
            &mut self.data[inside..][..height * stride],
            rows * stride,
            fill_band,
        );
        let last = inside + (height - 1) * stride;
        for row in 0..border {
            self.data.copy_within(inside..inside + stride, row * stride);
            self.data.copy_within(last..last + stride, last + (row + 1) * stride);
        }
    }
}

/// Calls `work` with the number of each row of `plane` and its values, in bands side by side.
pub(crate) fn fill_plane<T: Lane + macroblock_core::Element>(
    threads: &Threads,
    mut plane: PlaneMut<'_, T>,
    work: impl Fn(i32, &mut [T]) + Sync,
) {
    let (width, stride) = (plane.width(), plane.stride());
    let (height, rows) = (plane.height(), band_rows(threads, plane.height(), LEAST_ROWS));
    threads.for_each_chunk(plane.data_mut(), rows * stride, |index, band| {
        for (y, row) in (index * rows..height).zip(band.chunks_mut(stride)) {
            work(y as i32, &mut row[..width]);
        }
    });
}

/// Fills a row that has no room after its end. `lanes` gives the values from a column on.
#[inline(always)]
pub(crate) fn fill_row<S: Simd, T: Lane>(row: &mut [T], lanes: impl Fn(i32) -> Ints<S>) {
    for (x, part) in (0..).step_by(S::LANES).zip(row.chunks_mut(S::LANES)) {
        let lanes = lanes(x);
        if part.len() == S::LANES {
            lanes.store(part, 0);
        } else {
            let mut whole = [T::zeroed(); MAX_LANES];
            lanes.store(&mut whole, 0);
            part.copy_from_slice(&whole[..part.len()]);
        }
    }
}

/// Where a register of points lies in a grid that is `1 << shift` times as coarse.
pub(crate) struct Coarse<'a, S: Simd> {
    grid: &'a Grid,
    shift: i32,
    /// The index of the first value that is needed, in the rows above and below.
    rows: [usize; 2],
    /// For each point, which of those values is to its left.
    left: Ints<S>,
    far: (Ints<S>, i32),
}

impl<'a, S: Simd> Coarse<'a, S> {
    #[inline(always)]
    pub(crate) fn new(simd: S, grid: &'a Grid, shift: i32, x: i32, y: i32) -> Self {
        let (offset, bits, mask) = (1 - (1 << shift), shift + 1, (2 << shift) - 1);
        let (across, down) = ((simd.count_from(x) << 1) + offset, 2 * y + offset);
        let (first, above) = ((2 * x + offset) >> bits, down >> bits);
        let rows = [grid.nearest(first, above), grid.nearest(first, above + 1)];
        Self {
            grid,
            shift,
            rows,
            left: (across >> bits) - first,
            far: (across & mask, down & mask),
        }
    }

    /// The four values around each point. The shift is not 0.
    #[inline(always)]
    pub(crate) fn corners(&self, layer: usize) -> [Ints<S>; 4] {
        let ([above, below], left, right) = (self.load(layer), self.left, self.left + 1);
        [above.permute(left), above.permute(right), below.permute(left), below.permute(right)]
    }

    /// Their bilinear blend, with `2 * shift + 2` more fraction bits.
    #[inline(always)]
    pub(crate) fn blend(&self, layer: usize) -> Ints<S> {
        let ([above, below], bits) = (self.load(layer), self.shift + 1);
        let row = (above << bits) + (below - above) * self.far.1;
        // With no shift the last lane's right neighbour is a wrong one, and has no weight.
        let (left, right) = (row.permute(self.left), row.permute(self.left + 1));
        (left << bits) + (right - left) * self.far.0
    }

    #[inline(always)]
    fn load(&self, layer: usize) -> [Ints<S>; 2] {
        let (simd, data, layer) = (self.left.1, &self.grid.data, layer * self.grid.layer);
        [simd.load(data, self.rows[0] + layer), simd.load(data, self.rows[1] + layer)]
    }
}
