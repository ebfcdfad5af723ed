//! Blocks of 8x8 values, their DCT, and grids of blocks that overlap.

use std::array::from_fn;

use crate::grid::{Grid, Vector, ZERO, rounded, xy};

/// Samples or coefficients, row after row.
pub(super) type Block = [i32; 64];

/// The orthonormal DCT in 1024ths, with a row for each frequency.
const BASIS: [[i32; 8]; 8] = [
    [362, 362, 362, 362, 362, 362, 362, 362],
    [502, 426, 284, 100, -100, -284, -426, -502],
    [473, 196, -196, -473, -473, -196, 196, 473],
    [426, -100, -502, -284, 284, 502, 100, -426],
    [362, -362, -362, 362, 362, -362, -362, 362],
    [284, -502, 100, 426, -426, -100, 502, -284],
    [196, -473, 473, -196, -196, 473, -473, 196],
    [100, -284, 426, -502, 502, -426, 284, -100],
];

fn weighted(term: impl Fn(usize) -> i32) -> i32 {
    rounded((0..8).map(term).sum(), 10)
}

/// Down the columns, and then along the rows.
pub(super) fn dct(samples: &Block) -> Block {
    let half: Block = from_fn(|at| weighted(|y| BASIS[at / 8][y] * samples[8 * y + at % 8]));
    from_fn(|at| weighted(|x| BASIS[at % 8][x] * half[at / 8 * 8 + x]))
}

/// Along the rows, and then down the columns. Only changes go through it, so its rounding errors
/// never reach what is kept.
pub(super) fn idct(coefficients: &Block) -> Block {
    let half: Block = from_fn(|at| weighted(|u| BASIS[u][at % 8] * coefficients[at / 8 * 8 + u]));
    from_fn(|at| weighted(|v| BASIS[v][at / 8] * half[8 * v + at % 8]))
}

/// Where the value with this index lies in its block.
pub(super) fn inside(index: usize) -> Vector {
    xy(index as i32 % 8, index as i32 / 8)
}

/// The value at any point. Repeating the edges instead would make their noise look like detail.
pub(super) fn mirrored(plane: &Grid<i32>, at: Vector) -> i32 {
    let fold = |at: i32, last: i32| if at < 0 { -1 - at } else { at.min(2 * last + 1 - at) };
    plane.at(xy(fold(at.x, plane.last.x), fold(at.y, plane.last.y)))
}

pub(super) fn block_at(plane: &Grid<i32>, corner: Vector) -> Block {
    from_fn(|index| mirrored(plane, corner + inside(index)))
}

/// What a pass makes of one block.
#[derive(Clone, Copy)]
pub(super) struct Estimate {
    pub(super) samples: Block,
    pub(super) weight: i32,
    /// The share of the noise's power that is left in it.
    pub(super) residue: i32,
}

/// A plane, and the share of the noise's power that is left in each sample.
pub(super) struct Cleaned {
    pub(super) samples: Grid<i32>,
    pub(super) residues: Grid<i32>,
}

/// The weighted mean of the estimates that cover each sample, which is one from each grid.
pub(super) fn overlap(
    plane: &Grid<i32>,
    grids: impl Iterator<Item = [i32; 2]>,
    estimate: impl Fn(Vector) -> Estimate,
) -> Cleaned {
    let mut totals = plane.map(|_, _| [0; 3]);
    for offset in grids.map(|[left, up]| xy(left, up)) {
        let blocks =
            Grid::new(ZERO, (plane.last + offset) >> 3, |block| estimate(block * 8 - offset));
        totals = totals.map(|at, [sum, weights, residues]| {
            let (Estimate { samples, weight, residue }, at) =
                (blocks.at((at + offset) >> 3), at + offset);
            let sample = samples[(at.y % 8 * 8 + at.x % 8) as usize];
            [sum + weight * sample, weights + weight, residues + weight * residue]
        });
    }
    Cleaned {
        samples: totals
            .map(|_, [sum, weights, _]| ((sum + weights / 2) / weights).clamp(0, 65_535)),
        residues: totals.map(|_, [_, weights, residues]| residues / weights),
    }
}
