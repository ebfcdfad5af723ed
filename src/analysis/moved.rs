//! Cells of a picture, fetched from where their vectors point.

use super::image::{CELL, Image};

/// The rows of one cell.
pub(super) type Cell = [[f32; CELL]; CELL];

impl Image {
    /// The bilinear samples of the cell whose corner is at a point. The edges repeat outwards.
    #[inline(always)]
    pub(super) fn cell_at(&self, x: f32, y: f32) -> Cell {
        let ((left, across), (top, down)) = (split(x), split(y));
        let mut near = [[0.0; CELL + 1]; CELL + 1];
        let fits = |start: i32, length: usize| start >= 0 && start as usize + CELL < length;
        if fits(left, self.width) && fits(top, self.height) {
            for (y, near) in (top as usize..).zip(&mut near) {
                near.copy_from_slice(&self.samples[y * self.width + left as usize..][..=CELL]);
            }
        } else {
            let clamped = |start: i32, by: usize, length: usize| {
                start.saturating_add(by as i32).clamp(0, length as i32 - 1) as usize
            };
            for (y, near) in near.iter_mut().enumerate() {
                let row = self.row(clamped(top, y, self.height));
                (0..=CELL).for_each(|x| near[x] = row[clamped(left, x, self.width)]);
            }
        }
        let mut rows = [[0.0; CELL]; CELL + 1];
        for (row, near) in rows.iter_mut().zip(&near) {
            (0..CELL).for_each(|x| row[x] = near[x] + across * (near[x + 1] - near[x]));
        }
        let mut cell = Cell::default();
        for (y, row) in cell.iter_mut().enumerate() {
            (0..CELL).for_each(|x| row[x] = rows[y][x] + down * (rows[y + 1][x] - rows[y][x]));
        }
        cell
    }

    /// Each cell, fetched from where its vector points.
    pub(super) fn warped(&self, [across, down]: &[Self; 2]) -> Self {
        let mut result = self.clone();
        for (row, band) in result.samples.chunks_mut(CELL * self.width).enumerate() {
            for (column, (dx, dy)) in across.row(row).iter().zip(down.row(row)).enumerate() {
                let (left, top) = (column * CELL, row * CELL);
                let cell = self.cell_at(left as f32 + dx, top as f32 + dy);
                for (target, row) in band.chunks_exact_mut(self.width).zip(cell) {
                    target[left..].iter_mut().zip(row).for_each(|(to, from)| *to = from);
                }
            }
        }
        result
    }

    /// The means of the square of `moved`, and of its product with this picture's cell at a corner.
    /// Only samples inside the picture count.
    #[inline(always)]
    pub(super) fn compare_cell(&self, (left, top): (usize, usize), moved: &Cell) -> [f32; 2] {
        let (columns, rows) = (CELL.min(self.width - left), CELL.min(self.height - top));
        let (mut squares, mut products) = ([0.0; CELL], [0.0; CELL]);
        for (y, moved) in (top..).zip(&moved[..rows]) {
            let own = &self.samples[y * self.width + left..];
            // What lies past the end of a row is left out below.
            let own = own.first_chunk().copied().unwrap_or_else(|| padded(own));
            for x in 0..CELL {
                squares[x] += moved[x] * moved[x];
                products[x] += moved[x] * own[x];
            }
        }
        let mean = |sums: &[f32]| sums.iter().sum::<f32>() / (rows * sums.len()) as f32;
        match columns {
            CELL => [mean(&squares), mean(&products)],
            _ => [mean(&squares[..columns]), mean(&products[..columns])],
        }
    }
}

#[cold]
fn padded(samples: &[f32]) -> [f32; CELL] {
    std::array::from_fn(|x| samples.get(x).copied().unwrap_or(0.0))
}

/// The whole part of a position, and the rest. `floor` would be a call on most x86 targets.
#[inline(always)]
fn split(at: f32) -> (i32, f32) {
    let towards_zero = at as i32;
    let whole = towards_zero.saturating_sub(i32::from(towards_zero as f32 > at));
    (whole, at - whole as f32)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn cells_are_bilinear_and_compare_as_whole_pictures_do() {
        let picture = Image::from_fn(11, 6, |x, y| ((7 * x + 13 * y * y) % 17) as f32);
        for (dx, dy) in [(0.0, 0.0), (0.25, -0.5), (-1.75, 1.0), (40.0, -9.5)] {
            let moved = picture.warped(&[dx, dy].map(|by| Image::from_fn(3, 2, |_, _| by)));
            let expected =
                Image::from_fn(11, 6, |x, y| picture.between(x as f32 + dx, y as f32 + dy));
            assert_eq!(moved.samples, expected.samples);
            let means = [&moved, &picture].map(|other| moved.times(other).cells::<CELL>());
            for (x, y) in [(0, 0), (2, 0), (1, 1), (2, 1)] {
                let cell = picture.cell_at((CELL * x) as f32 + dx, (CELL * y) as f32 + dy);
                let found = picture.compare_cell((CELL * x, CELL * y), &cell);
                assert_eq!(found, means.each_ref().map(|means| means.at(x, y)));
            }
        }
    }
}
