//! The passes that judge a vector by the ones around it. They work on some rows of a grid.

use std::ops::Range;

use macroblock_core::motion::Grid;
use macroblock_core::motion::pass::{
    MEND_DISTANCES, MEND_HITS, MEND_SLOPE, MEND_SWEEPS, Mend, SETTLE_DISTANCES, SETTLE_SLACK,
    STEP_DIRECTIONS, Settle, TRUST_NEIGHBOURS, TRUST_RETURN, TRUST_SPREAD, Trust, UNTRUSTED,
};

use super::field::{Field, Point, unpacked};

/// Columns that [`trust`] judges at a time.
const PIECE: usize = 64;
/// Stands for a vector that is not confirmed. It is far from all others.
const NOWHERE: i32 = 1 << 20;

#[inline(always)]
fn apart(a: Point, b: Point) -> u32 {
    a.0.abs_diff(b.0) + a.1.abs_diff(b.1)
}

/// How many cells a ray from `cell` has before it leaves the grid.
#[inline(always)]
fn ray_length(grid: &Grid, (column, row): (usize, usize), (dx, dy): Point) -> i32 {
    let room = |at: usize, count: usize, step: i32| match step {
        0 => i32::MAX,
        ..0 => at as i32,
        _ => (count - 1 - at) as i32,
    };
    room(column, grid.columns, dx).min(room(row, grid.rows, dy))
}

/// The x and the y of the confirmed vectors in `columns` of a row, and in one more on each side.
fn confirmed(
    field: Field<'_>,
    pass: &Trust,
    (width, height): Point,
    (columns, row): (&Range<usize>, usize),
) -> [[i32; PIECE + 2]; 2] {
    let (grid, mut found) = (&pass.vectors.grid, [[NOWHERE; PIECE + 2]; 2]);
    let middle = |corner: usize, block: usize, plane: i32| {
        ((corner + block / 2) as i32).min((corner as i32 + plane) >> 1)
    };
    for (index, after) in (columns.start..columns.end + 2).enumerate() {
        let column = after.saturating_sub(1).min(grid.columns - 1);
        let (vector, corner) =
            (field.vector(&pass.vectors, (column, row)), grid.corner(column, row));
        let x = middle(corner.0, grid.block.width(), width) + (vector.0 >> 2);
        let y = middle(corner.1, grid.block.height(), height) + (vector.1 >> 2);
        let back = field.vector(&pass.reverse, grid.cell_at(x, y));
        let is_inside = ((x as u32) < width as u32) & ((y as u32) < height as u32);
        if is_inside & (apart(vector, (-back.0, -back.1)) <= TRUST_RETURN) {
            (found[0][index], found[1][index]) = vector;
        }
    }
    found
}

/// `plane` is the size of the plane that was searched.
pub(super) fn trust(field: Field<'_>, pass: &Trust, plane: Point, rows: Range<usize>) {
    let grid = &pass.vectors.grid;
    for first in (0..grid.columns).step_by(PIECE) {
        let columns = first..grid.columns.min(first + PIECE);
        let line = |row: usize| confirmed(field, pass, plane, (&columns, row.min(grid.rows - 1)));
        let (mut above, mut own) = (line(rows.start.saturating_sub(1)), line(rows.start));
        for row in rows.clone() {
            let (below, mut words) = (line(row + 1), [UNTRUSTED; PIECE]);
            for (i, word) in words.iter_mut().enumerate() {
                let (vector, mut near) = ((own[0][i + 1], own[1][i + 1]), 0);
                for [x, y] in [&above, &own, &below] {
                    for k in i..i + 3 {
                        near += u32::from(apart(vector, (x[k], y[k])) <= TRUST_SPREAD);
                    }
                }
                // The count includes the cell itself.
                if near > TRUST_NEIGHBOURS && vector.0 != NOWHERE {
                    *word = vector.0 as u32 & 0xFFFF | (vector.1 as u32) << 16;
                }
            }
            field.set_all(pass.output.offset + row * grid.columns + first, &words[..columns.len()]);
            (above, own) = (own, below);
        }
    }
}

/// The sums over the trusted cells that an affine fit needs.
#[derive(Default)]
struct Moments {
    count: i32,
    /// Of the offsets x and y, and of their products.
    x: i32,
    y: i32,
    xx: i32,
    xy: i32,
    yy: i32,
    /// For each component of the vectors: its sum alone, times x, and times y.
    values: [[i32; 3]; 2],
}

impl Moments {
    #[inline(always)]
    fn add(&mut self, (x, y): Point, vector: Point) {
        (self.count, self.x, self.y) = (self.count + 1, self.x + x, self.y + y);
        (self.xx, self.xy, self.yy) = (self.xx + x * x, self.xy + x * y, self.yy + y * y);
        for (sums, value) in self.values.iter_mut().zip([vector.0, vector.1]) {
            *sums = [sums[0] + value, sums[1] + x * value, sums[2] + y * value];
        }
    }

    /// The vector at the offset (0, 0).
    #[inline(always)]
    fn fit(&self) -> [i32; 2] {
        let Self { count, x, y, .. } = *self;
        let (xx, yy) = (self.xx - x * x / count + 1, self.yy - y * y / count + 1);
        let xy = self.xy - x * y / count;
        self.values.map(|[sum, by_x, by_y]| {
            let (by_x, by_y) = (64 * (by_x - x * sum / count), 64 * (by_y - y * sum / count));
            let (mut across, mut down) = (0, 0);
            for _ in 0..MEND_SWEEPS {
                across = ((by_x - xy * down) / xx).clamp(-MEND_SLOPE, MEND_SLOPE);
                let before = down;
                down = ((by_y - xy * across) / yy).clamp(-MEND_SLOPE, MEND_SLOPE);
                if down == before {
                    break;
                }
            }
            ((64 * sum - across * x - down * y) / (32 * count) + 1) >> 1
        })
    }
}

fn fitted(field: Field<'_>, pass: &Mend, cell: (usize, usize)) -> Option<Point> {
    let (grid, mut moments) = (&pass.trusted.grid, Moments::default());
    let own = pass.trusted.offset + cell.1 * grid.columns + cell.0;
    if field.get(own) != UNTRUSTED {
        return None;
    }
    for (dx, dy) in STEP_DIRECTIONS {
        let (length, stride) = (ray_length(grid, cell, (dx, dy)), dy * grid.columns as i32 + dx);
        let enough = moments.count + MEND_HITS as i32;
        for distance in MEND_DISTANCES {
            if distance > length || moments.count == enough {
                break;
            }
            let word = field.get(own.wrapping_add_signed((distance * stride) as isize));
            if word != UNTRUSTED {
                moments.add((distance * dx, distance * dy), unpacked(word));
            }
        }
    }
    (moments.count > 0).then(|| moments.fit().map(|v| v.clamp(-pass.limit, pass.limit)).into())
}

pub(super) fn mend(field: Field<'_>, pass: &Mend, rows: Range<usize>) {
    for row in rows {
        for column in 0..pass.output.grid.columns {
            let found = || field.vector(&pass.vectors, (column, row));
            let vector = fitted(field, pass, (column, row)).unwrap_or_else(found);
            field.set_vector(&pass.output, column, row, vector);
        }
    }
}

/// Whether a proven vector like `vector` lies on one of the rays from `cell`.
fn has_witness(field: Field<'_>, pass: &Settle, cell: (usize, usize), vector: Point) -> bool {
    let (grid, slack) = (&pass.proven.grid, SETTLE_SLACK + apart(vector, (0, 0)) / 2);
    for distance in SETTLE_DISTANCES {
        for (dx, dy) in STEP_DIRECTIONS {
            let column = cell.0.wrapping_add_signed((distance * dx) as isize);
            let row = cell.1.wrapping_add_signed((distance * dy) as isize);
            if column < grid.columns && row < grid.rows {
                let word = field.get(pass.proven.offset + row * grid.columns + column);
                if word != 0 && apart(vector, unpacked(word)) <= slack {
                    return true;
                }
            }
        }
    }
    false
}

pub(super) fn settle(field: Field<'_>, pass: &Settle, rows: Range<usize>) {
    let (Settle { found, proven, output, .. }, columns) = (pass, pass.proven.grid.columns);
    for row in rows {
        for column in 0..columns {
            let index = row * columns + column;
            let word = field.get(found.vectors.offset + index);
            // A zero vector equals its entry in `proven` too, and has nothing to lose.
            let moves = word == field.get(proven.offset + index)
                || has_witness(field, pass, (column, row), unpacked(word));
            let (word, costs) = if moves { (word, found.costs) } else { (0, found.zero_costs) };
            field.set(output.vectors.offset + index, word);
            field.set(output.costs + index, field.get(costs + index));
        }
    }
}
