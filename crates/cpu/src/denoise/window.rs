//! The frames around the one that is being denoised, and following blocks through them.

use macroblock_core::denoise::Reach;
use macroblock_core::denoise::constants::MARGIN;
use macroblock_core::motion::Subsampling;

use super::block::{Blocks, dct};
use super::kept::{BIAS, Kept, Padded};
use crate::simd::{Ints, MAX_LANES, Simd};

/// A place or a vector in each lane.
pub(super) type Points<S> = [Ints<S>; 2];

/// For each lane, the value that it names.
#[inline(always)]
pub(super) fn gather<S: Simd>(values: &[i32], indices: Ints<S>) -> Ints<S> {
    let mut lanes = [0; MAX_LANES];
    indices.store(&mut lanes, 0);
    for lane in &mut lanes[..S::LANES] {
        *lane = values[*lane as usize];
    }
    indices.1.load(&lanes, 0)
}

#[inline(always)]
fn taps<S: Simd>(fraction: Ints<S>) -> [Ints<S>; 4] {
    let rest = -fraction + 64;
    let both = fraction * rest * 3;
    let (first, last) = (-(both * rest).rounded(13), -(both * fraction).rounded(13));
    let third = ((fraction - last) << 1) + first;
    [first, -(first + third + last) + 128, third, last]
}

#[inline(always)]
fn index<S: Simd>(plane: &Padded, [x, y]: Points<S>) -> Ints<S> {
    (y + MARGIN) * plane.stride as i32 + x + MARGIN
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
    #[inline(always)]
    fn frame(&self, side: usize, distance: usize) -> &Kept {
        let count = self.kept.len();
        &self.kept[[self.place + count - distance, self.place + distance][side] % count]
    }

    #[inline(always)]
    fn own(&self) -> &Padded {
        &self.kept[self.place].planes[self.index]
    }

    /// The corners of the blocks that follow each other from (x, y) on. Lanes past the end of the
    /// row stay in the margin.
    #[inline(always)]
    pub(super) fn corners<S: Simd>(&self, simd: S, x: i32, y: i32) -> Points<S> {
        [((simd.count_from(0) << 3) + x).min(self.own().size[0]), simd.splat(y)]
    }

    #[inline(always)]
    fn cells<S: Simd>(&self, [x, y]: Points<S>, [u, v]: Points<S>) -> Ints<S> {
        let ([across, down], shifts) = (self.kept[0].cells, self.subsampling.shifts());
        let x = (((x + 4) << shifts.0 as i32) + (u >> 5) + 2) >> 2;
        let y = (((y + 4) << shifts.1 as i32) + (v >> 5) + 2) >> 2;
        y.max(0).min(down - 1) * across + x.max(0).min(across - 1)
    }

    #[inline(always)]
    pub(super) fn brightness<S: Simd>(&self, corners: Points<S>) -> Ints<S> {
        gather(&self.kept[self.place].brightness, self.cells(corners, [corners[0].1.splat(0); 2]))
    }

    /// Takes `flow` from the frame before the one at `distance` on to that one. Gives the corners
    /// there, in 64ths.
    #[inline(always)]
    pub(super) fn follow<S: Simd>(
        &self,
        corners: Points<S>,
        (side, distance): (usize, usize),
        flow: &mut Points<S>,
    ) -> Points<S> {
        let step = gather(&self.frame(side, distance - 1).motion[side], self.cells(corners, *flow))
            .unpack();
        let (mut moved, shifts) = (corners, <[u32; 2]>::from(self.subsampling.shifts()));
        for axis in 0..2 {
            flow[axis] = flow[axis] + step[axis];
            let free = (corners[axis] << 6) + (flow[axis] << 1 >> shifts[axis] as i32);
            moved[axis] = free.max(-512).min(64 * self.own().size[axis]);
        }
        moved
    }

    #[inline(always)]
    pub(super) fn load<S: Simd>(&self, corners: Points<S>, blocks: &mut Blocks<S>) {
        let (simd, plane) = (corners[0].1, self.own());
        for (x, y) in [(0, 0), (4, 0), (0, 4), (4, 4)] {
            let first = index(plane, corners) + (y * plane.stride + x) as i32;
            for (row, pairs) in
                simd.squares(&plane.samples, plane.stride, first.0).into_iter().enumerate()
            {
                let ([a, b], [c, d]) =
                    (Ints(pairs[0], simd).unpack(), Ints(pairs[1], simd).unpack());
                blocks[8 * (y + row) + x..][..4].copy_from_slice(&[
                    a + BIAS,
                    b + BIAS,
                    c + BIAS,
                    d + BIAS,
                ]);
            }
        }
    }

    /// The coefficients of the blocks at `moved` in another frame, less those of `own`.
    #[inline(always)]
    pub(super) fn difference<S: Simd>(
        &self,
        own: &Blocks<S>,
        (side, distance): (usize, usize),
        moved: Points<S>,
        blocks: &mut Blocks<S>,
    ) {
        let (simd, plane) = (moved[0].1, &self.frame(side, distance).planes[self.index]);
        let ([a, b, c, d], down) = (taps(moved[0] & 63), taps(moved[1] & 63));
        // The samples come in pairs, which the taps of an odd column straddle.
        let (even, odd) = ([a.pack(b), c.pack(d)], [a << 16, b.pack(c), d & 0xffff]);
        let first = index(plane, [(moved[0] >> 6) - 1, (moved[1] >> 6) - 1]);
        let mut lines = [[a; 8]; 12];
        for (third, lines) in lines.chunks_mut(4).enumerate() {
            let mut pairs = [[a; 6]; 4];
            for square in 0..3 {
                let first = first + (4 * (third * plane.stride + square)) as i32;
                for (pairs, [left, right]) in
                    pairs.iter_mut().zip(simd.squares(&plane.samples, plane.stride, first.0))
                {
                    (pairs[2 * square], pairs[2 * square + 1]) =
                        (Ints(left, simd), Ints(right, simd));
                }
            }
            for (line, pairs) in lines.iter_mut().zip(&pairs) {
                for k in 0..4 {
                    line[2 * k] = pairs[k].dot(even[0]) + pairs[k + 1].dot(even[1]);
                    line[2 * k + 1] =
                        pairs[k].dot(odd[0]) + pairs[k + 1].dot(odd[1]) + pairs[k + 2].dot(odd[2]);
                }
            }
        }
        for y in 0..8 {
            for x in 0..8 {
                let upper = lines[y][x] * down[0] + lines[y + 1][x] * down[1];
                let sum = upper + lines[y + 2][x] * down[2] + lines[y + 3][x] * down[3];
                blocks[8 * y + x] = ((sum + ((BIAS << 14) + (1 << 13))) >> 14) - own[8 * y + x];
            }
        }
        dct(blocks);
    }
}
