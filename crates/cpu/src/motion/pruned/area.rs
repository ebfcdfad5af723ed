//! Both frames around an area, rearranged for the search.
//!
//! A quad is a word with a sample and the three below it. A block's quads lie in a quarter as many
//! rows as its samples, so whole vectors of them can be loaded at any offset.

use crate::motion::field::Point;
use crate::motion::kernels::{BOUNDS, Kernels, STRIP};
use crate::motion::padded::Padded;
use crate::motion::rows::Rows;

/// The pixels of the current frame that one task searches. Their window stays in cache.
pub(in crate::motion) const AREA: (usize, usize) = (256, 64);

/// Samples in a quad.
pub(super) const QUAD: usize = 4;
/// How many rows ahead of the copy memory is asked for.
const PREFETCH_ROWS: usize = 8;

/// The reference around an area.
#[derive(Default)]
pub(super) struct Reference {
    samples: Vec<u8>,
    /// They start after `QUAD` rows that are only partly filled.
    quads: Vec<u32>,
    /// The total of the cell whose corner is at each sample.
    pub(super) totals: Vec<u16>,
    /// Of `samples`, `quads` and `totals`.
    pub(super) stride: usize,
    /// The columns of `totals` that are a whole number of cells along, one after another.
    pub(super) transposed: Vec<u16>,
    pub(super) transposed_stride: usize,
    /// The totals of the columns of one row of cells.
    columns: Vec<u16>,
}

fn grow<T: Clone + Default>(items: &mut Vec<T>, len: usize) {
    items.resize(items.len().max(len), T::default());
}

impl Reference {
    /// The quads from (`x`, `y`) on.
    #[inline(always)]
    pub(super) fn quads(&self, x: usize, y: usize) -> Rows<'_, u32> {
        Rows { data: &self.quads, stride: self.stride }.offset(x, y + QUAD)
    }

    /// Copies `width` x `height` samples from `corner` on, and totals each `CELL` x `CELL` of them.
    #[inline(always)]
    #[allow(clippy::needless_range_loop, reason = "several slices share the index")]
    pub(super) fn fill<const CELL: usize>(
        &mut self,
        kernels: impl Kernels,
        plane: &Padded<'_, u8>,
        corner: Point,
        (width, height): (usize, usize),
    ) {
        let stride = width.next_multiple_of(STRIP);
        self.stride = stride;
        grow(&mut self.samples, stride * height);
        grow(&mut self.quads, stride * (height + 1));
        // The last line of bounds may run past the window.
        grow(&mut self.totals, stride * height + 2 * BOUNDS);
        self.columns.clear();
        self.columns.resize(stride + CELL, 0);
        for y in 0..height {
            let row = &mut self.samples[y * stride..][..stride];
            for (piece, x) in
                row.as_chunks_mut::<STRIP>().0.iter_mut().zip((corner.0..).step_by(STRIP))
            {
                let place = plane.frame.locate(x, corner.1 + y as i32);
                kernels.prefetch(plane.address(place, PREFETCH_ROWS));
                *piece = *plane.at(place).array(0, 0);
            }
            let (above, quads) = self.quads[y * stride..].split_at_mut(stride);
            for ((quad, above), &sample) in quads.iter_mut().zip(&*above).zip(&*row) {
                *quad = above >> 8 | u32::from(sample) << 24;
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

    /// Fills `transposed` from column `first` on, after [`fill`](Self::fill) of `height` rows.
    #[inline(always)]
    pub(super) fn transpose<const CELL: usize>(&mut self, first: usize, height: usize) {
        const ROWS: usize = 4;
        let (stride, len) = (self.stride, height.next_multiple_of(ROWS));
        self.transposed_stride = len;
        grow(&mut self.transposed, stride / CELL * len + 2 * BOUNDS);
        for (top, rows) in
            (0..).step_by(ROWS).zip(self.totals[..stride * height].chunks_exact(ROWS * stride))
        {
            let rows: [&[[u16; CELL]]; ROWS] = std::array::from_fn(|y| {
                &rows[y * stride..][..stride].as_chunks().0[first / CELL..]
            });
            let columns = self.transposed[first / CELL * len..].chunks_exact_mut(len);
            for (x, column) in (0..rows[0].len()).zip(columns) {
                column[top..][..ROWS].copy_from_slice(&rows.map(|row| row[x][0]));
            }
        }
    }
}

/// The current frame in an area.
pub(super) struct Current {
    /// The quads of every fourth row.
    pub(super) quads: [[u32; AREA.0]; AREA.1 / QUAD],
    /// The totals of the cells that the blocks are cut into.
    pub(super) totals: [[u16; AREA.0 / QUAD]; AREA.1 / QUAD],
}

impl Current {
    pub(super) const BLANK: Self = Self { quads: [[0; _]; _], totals: [[0; _]; _] };

    /// Takes `width` x `height` samples from `corner` on. `CELL` is 4 or 8.
    #[inline(always)]
    pub(super) fn fill<K: Kernels, const CELL: usize>(
        &mut self,
        kernels: K,
        plane: &Padded<'_, u8>,
        corner: Point,
        (width, height): (usize, usize),
    ) {
        let width = width.next_multiple_of(STRIP);
        for (quads, y) in self.quads.iter_mut().zip((0..height as i32).step_by(QUAD)) {
            let place = plane.frame.locate(corner.0, corner.1 + y);
            for line in 0..QUAD * width.div_ceil(64) {
                let address = plane.address(place, PREFETCH_ROWS + line % QUAD);
                kernels.prefetch(address.wrapping_add(line / QUAD * 64));
            }
            let rows = plane.at(place);
            let (a, b, c, d) =
                (rows.row(0, width), rows.row(1, width), rows.row(2, width), rows.row(3, width));
            for (x, quad) in quads[..width].iter_mut().enumerate() {
                *quad = u32::from_le_bytes([a[x], b[x], c[x], d[x]]);
            }
        }
        for (row, y) in self.totals.iter_mut().zip((0..height as i32).step_by(CELL)) {
            for (cells, x) in
                row.chunks_exact_mut(STRIP / CELL).zip((0..width as i32).step_by(STRIP))
            {
                // A row's SAD against its right halves is the total of its left halves.
                let (mut lefts, mut rights) = (kernels.no_sums(), kernels.no_sums());
                for pixels in kernels.load::<CELL>(plane.block(corner.0 + x, corner.1 + y)) {
                    lefts = kernels.add_sad(lefts, pixels, kernels.half_groups(pixels, true));
                    rights = kernels.add_sad(rights, pixels, kernels.half_groups(pixels, false));
                }
                let rights = if CELL == 4 {
                    kernels.widen::<16>(rights)
                } else {
                    kernels.widen::<0>(rights)
                };
                let groups: [u64; 4] =
                    bytemuck::cast(kernels.add(kernels.widen::<0>(lefts), rights));
                for (index, cell) in cells.iter_mut().enumerate() {
                    *cell = (groups[index * CELL / 8] >> (index * CELL % 8 * 4)) as u16;
                }
            }
        }
    }
}
