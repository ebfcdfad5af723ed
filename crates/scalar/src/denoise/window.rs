//! The frames around the one that is being denoised, and following a block through them.

use std::array::from_fn;

use macroblock_core::denoise::constants::FLOW_SPREAD;
use macroblock_core::denoise::{DenoisePlan, Reach};
use macroblock_core::motion::Subsampling;

use super::block::{Block, block_at, dct, inside, mirrored};
use crate::grid::{Grid, Vector, ZERO, points, rounded, xy};

/// A frame, and what is known at its cells.
#[derive(Clone)]
pub(super) struct Kept {
    pub(super) planes: Vec<Grid<i32>>,
    pub(super) brightness: Grid<i32>,
    /// To the frame before, and to the one after.
    pub(super) motion: [Grid<Vector>; 2],
}

impl Kept {
    pub(super) fn blank(plan: &DenoisePlan) -> Self {
        Self {
            planes: plan.planes().map(|plane| Grid::sized(plan.size(plane), |_| 0)).collect(),
            brightness: Grid::sized(plan.cells(), |_| 0),
            motion: from_fn(|_| Grid::sized(plan.cells(), |_| ZERO)),
        }
    }
}

/// Sixteen points around a cell, at odd multiples of `step`.
fn around(cell: Vector, step: i32) -> impl Iterator<Item = Vector> {
    points(ZERO, xy(3, 3)).map(move |point| cell * 4 + (point * 2 - xy(3, 3)) * step)
}

/// The luma around each cell, from 0 to 255.
pub(super) fn brightness(luma: &Grid<i32>) -> Grid<i32> {
    Grid::new(ZERO, luma.last >> 2, |cell| around(cell, 1).map(|at| luma.at(at)).sum::<i32>() >> 12)
}

/// The flow at each cell. Smoothing takes out what noise has put in, and stops at edges of objects.
pub(super) fn motion(flow: &Grid<i32>) -> Grid<Vector> {
    Grid::new(ZERO, flow.last >> 2, |cell| {
        let own = Vector::unpacked(flow.at(cell * 4));
        let apart = |at| (Vector::unpacked(flow.at(at)) - own).limited(FLOW_SPREAD);
        own + around(cell, 2).map(apart).sum::<Vector>().rounded(4)
    })
}

/// Cubic weights in 128ths, for a fraction in 64ths. The outer ones are half as large again as
/// Catmull-Rom's, which keeps more detail. A ramp comes out exactly.
fn taps(fraction: i32) -> [i32; 4] {
    let both = 3 * fraction * (64 - fraction);
    let (first, last) = (-rounded(both * (64 - fraction), 13), -rounded(both * fraction, 13));
    let third = 2 * fraction + first - 2 * last;
    [first, 128 - first - third - last, third, last]
}

/// One plane of the frames that are averaged.
pub(super) struct Window<'a> {
    pub(super) kept: &'a [Kept],
    pub(super) place: usize,
    pub(super) reach: Reach,
    pub(super) index: usize,
    pub(super) subsampling: Subsampling,
}

impl Window<'_> {
    pub(super) fn own(&self) -> &Grid<i32> {
        &self.kept[self.place].planes[self.index]
    }

    /// The frame at `distance` before (side 0) or after (side 1).
    fn frame(&self, side: usize, distance: usize) -> &Kept {
        let count = self.kept.len();
        &self.kept[[self.place + count - distance, self.place + distance][side] % count]
    }

    /// The cell nearest to the centre of a block that has moved by `flow`.
    fn cell(&self, corner: Vector, flow: Vector) -> Vector {
        let (across, down) = self.subsampling.shifts();
        (xy((corner.x + 4) << across, (corner.y + 4) << down) + (flow >> 5) + xy(2, 2)) >> 2
    }

    pub(super) fn brightness(&self, corner: Vector) -> i32 {
        self.kept[self.place].brightness.at(self.cell(corner, ZERO))
    }

    /// Where a block's corner lies in another frame, in 64ths of a sample. It is followed from each
    /// frame to the next, so one flow a frame serves any radius.
    pub(super) fn follow(&self, corner: Vector, side: usize, distance: usize) -> Vector {
        let step =
            |flow, frame| flow + self.frame(side, frame).motion[side].at(self.cell(corner, flow));
        let (flow, (across, down)) = ((0..distance).fold(ZERO, step), self.subsampling.shifts());
        let moved = corner * 64 + xy((2 * flow.x) >> across, (2 * flow.y) >> down);
        let end = (self.own().last + xy(1, 1)) * 64;
        xy(moved.x.clamp(-512, end.x), moved.y.clamp(-512, end.y))
    }

    /// The coefficients of the block in that frame, less those of the block itself.
    pub(super) fn difference(&self, corner: Vector, side: usize, distance: usize) -> Block {
        let (moved, own) = (self.follow(corner, side, distance), block_at(self.own(), corner));
        let plane = &self.frame(side, distance).planes[self.index];
        let (across, down) = (taps(moved.x & 63), taps(moved.y & 63));
        dct(&from_fn(|index| {
            let first = (moved >> 6) + inside(index) - xy(1, 1);
            let term = |tap: Vector| {
                across[tap.x as usize] * down[tap.y as usize] * mirrored(plane, first + tap)
            };
            rounded(points(ZERO, xy(3, 3)).map(term).sum(), 14) - own[index]
        }))
    }
}
