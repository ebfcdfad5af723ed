//! The linear equations of one refinement, a row at a time.

use macroblock_core::flow::constants::{
    BRIGHTNESS_FLOOR, GRADIENT_FLOOR, GRADIENT_WEIGHT, LINK_KNEE, LINK_WEIGHT, RELAXATION,
    RESIDUAL_KNEE, STILL_FLOW, STILL_NOISE,
};

use super::grid::{Grid, MARGIN, padded, repeat_ends};
use super::patch::{Inputs, NOISE};
use super::warp::bicubic;
use crate::simd::{Ints, Simd};

/// The words of a pixel's equation: the packed shares of the left and right neighbours, and of the
/// upper and lower ones; the packed rows of the matrix; and for each component the correction
/// with no neighbours, in the units of the matrix's products and with half a unit for rounding.
pub(super) const WORDS: usize = 6;

/// What a refinement reads.
#[derive(Clone, Copy)]
pub(super) struct Problem<'a> {
    pub(super) inputs: Inputs<'a>,
    /// The cells whose noise counts, and how many times they are halved from the pixels.
    pub(super) cells: (&'a Grid, i32),
    pub(super) brightness: i32,
}

/// The rows that the next equations need. All have margins.
pub(super) struct Equations<'a> {
    problem: Problem<'a>,
    length: usize,
    /// Rings of four rows: the warped frame plus the side's own, and less it.
    sums: Vec<i32>,
    changes: Vec<i32>,
    /// The links to the right, and a ring of two rows of links downwards.
    links: Vec<i32>,
}

/// The weight and the force of a pixel's constraints.
struct Terms<S: Simd> {
    matrix: [Ints<S>; 3],
    force: [Ints<S>; 2],
}

impl<S: Simd> Terms<S> {
    #[inline(always)]
    fn constrain(
        &mut self,
        [x, y]: [Ints<S>; 2],
        residual: Ints<S>,
        weight: Ints<S>,
        floor: Ints<S>,
    ) {
        let strength = x.abs() + y.abs() + floor;
        let scale = x.1.splat(1 << 22).over(strength);
        let (x, y, most) = ((x * scale) >> 12, (y * scale) >> 12, strength << 3);
        let residual = (residual.min(most).max(-most) * scale) >> 12;
        let weight = weight.over(residual.abs() + RESIDUAL_KNEE);
        // From here on every factor fits in 16 bits.
        let (wx, wy) = ((weight.dot(x) >> 10) & 0xffff, (weight.dot(y) >> 10) & 0xffff);
        let Self { matrix: [xx, xy, yy], force: [u, v] } = *self;
        self.matrix = [xx + wx.dot(x), xy + wx.dot(y), yy + wy.dot(y)];
        self.force = [u - wx.dot(residual), v - wy.dot(residual)];
    }
}

impl<'a> Equations<'a> {
    #[inline(always)]
    pub(super) fn new(problem: Problem<'a>) -> Self {
        let length = padded(problem.inputs.own.dense.width);
        let rows = |count: usize| vec![1; count * length];
        Self { problem, length, sums: rows(4), changes: rows(4), links: rows(3) }
    }

    #[inline(always)]
    fn ring(&self, y: i32) -> usize {
        (y & 3) as usize * self.length + MARGIN
    }

    #[inline(always)]
    fn links_below(&self, y: i32) -> usize {
        (1 + (y & 1) as usize) * self.length + MARGIN
    }

    /// Warps the row nearest to `y`. The equations of a row need it and the rows beside it.
    #[inline(always)]
    pub(super) fn warp<S: Simd>(&mut self, simd: S, y: i32) {
        let (Inputs { own, other, .. }, ring) = (self.problem.inputs, self.ring(y));
        let (dense, y) = (&own.dense, y.clamp(0, own.dense.height - 1));
        for x in (0..dense.width).step_by(S::LANES) {
            let at = dense.index(x, y);
            let across = (simd.count_from(x) << 6) + simd.load(&dense.data, at).rounded(2);
            let down = simd.load(&dense.data, at + dense.layer).rounded(2) + 64 * y;
            let warped = bicubic(&other.samples, across, down).max(0).min(4095);
            let sample = simd.load_short(&own.samples.data, own.samples.index(x, y));
            (warped + sample).store(&mut self.sums, ring + x as usize);
            (warped - sample).store(&mut self.changes, ring + x as usize);
        }
        for rows in [&mut self.sums, &mut self.changes] {
            repeat_ends(&mut rows[ring - MARGIN..][..self.length], dense.width);
        }
    }

    /// Links row `y` to the right and downwards. Its equations need that, after the row above.
    #[inline(always)]
    pub(super) fn link<S: Simd>(&mut self, simd: S, y: i32) {
        let (dense, samples) = (&self.problem.inputs.own.dense, &self.problem.inputs.own.samples);
        for (target, dx, dy) in [(MARGIN, 1, 0), (self.links_below(y), 0, 1)] {
            let links = &mut self.links[target..][..self.length - MARGIN];
            if y < 0 || y + dy >= dense.height {
                links.fill(1);
                continue;
            }
            let flow = [&dense.data[dense.index(0, y)..], &dense.data[dense.index(dx, y + dy)..]];
            let light =
                [&samples.data[samples.index(0, y)..], &samples.data[samples.index(dx, y + dy)..]];
            for x in (0..dense.width as usize).step_by(S::LANES) {
                let u = simd.load(flow[0], x) - simd.load(flow[1], x);
                let v = simd.load(flow[0], x + dense.layer) - simd.load(flow[1], x + dense.layer);
                let apart = (u.abs() + v.abs()).min(8191) + LINK_KNEE;
                let edge =
                    (simd.load_short(light[0], x) - simd.load_short(light[1], x)).abs() + 128;
                (simd.splat(256 * LINK_WEIGHT).over(apart.dot(edge) >> 7) + 1).store(links, x);
            }
            links[(dense.width - dx) as usize] = 1;
        }
    }

    /// The equations of the pixels from (x, y) on. Past the end of the row they give no correction.
    #[inline(always)]
    pub(super) fn at<S: Simd>(&self, simd: S, x: i32, y: i32) -> [Ints<S>; WORDS] {
        let (dense, (cells, shift)) = (&self.problem.inputs.own.dense, self.problem.cells);
        let (at, columns) = (dense.index(x, y), simd.count_from(x));
        let flow = [simd.load(&dense.data, at), simd.load(&dense.data, at + dense.layer)];
        let noise =
            simd.load(&cells.data, cells.index(x >> shift, y >> shift) + NOISE * cells.layer);
        let noise = noise.permute(simd.count_from(0) >> shift);
        let is_inside = ((columns << 8) + flow[0]).is_within(-128, 256 * dense.width - 128)
            & (flow[1] + 256 * y).is_within(-128, 256 * dense.height - 128);
        let Terms { matrix: [xx, xy, yy], mut force } = self.data(x as usize, y, noise, is_inside);

        let speed = flow[0].abs() + flow[1].abs();
        let pull = speed.less(STILL_FLOW) & (noise.min(STILL_NOISE) << 8).over(speed + LINK_KNEE);
        let (xx, xy, yy) = ((xx >> 10) + pull, xy >> 10, (yy >> 10) + pull);
        let rows = [MARGIN - 1, MARGIN, self.links_below(y - 1), self.links_below(y)];
        let beside = [at - 1, at + 1, dense.nearest(x, y - 1), dense.nearest(x, y + 1)];
        let mut links = [pull; 4];
        for (link, row) in links.iter_mut().zip(rows) {
            *link = simd.load(&self.links, row + x as usize);
        }
        for (layer, (force, flow)) in force.iter_mut().zip(flow).enumerate() {
            *force = (*force >> 2) - pull.dot(flow);
            for (link, next) in links.into_iter().zip(beside) {
                let next = simd.load(&dense.data, next + layer * dense.layer);
                *force = *force + link.dot((next - flow).limited(2048));
            }
        }

        let held = links[0] + links[1] + links[2] + links[3];
        let (left, right) = (links[0].dot(255).over(held), links[1].dot(255).over(held));
        let up = links[2].dot(255).over(held);
        let scale = simd.splat(1 << 23).over(held + xx + yy);
        let (xx, xy, yy) = ((xx * scale) >> 11, (xy * scale) >> 11, (yy * scale) >> 11);
        let hold = ((held * scale) >> 11).max(1);
        let determinant = (xx.dot(yy) - xy * xy).max(0) >> 12;
        let gain = columns.less(dense.width) & hold.dot(RELAXATION).over(hold + determinant);
        let follow_xy = gain.dot(-xy).rounded(12);
        let (follow_xx, follow_yy) =
            (gain.dot(-xx + 4096).rounded(12), gain.dot(-yy + 4096).rounded(12));
        let (u, v) = (
            (force[0] << 2).over(held).limited(65_536),
            (force[1] << 2).over(held).limited(65_536),
        );
        [
            left.pack(right),
            up.pack(-(left + right + up) + 256),
            follow_xx.pack(follow_xy),
            follow_xy.pack(follow_yy),
            ((follow_xx * u + follow_xy * v).rounded(9).limited(16_384) << 9) + 256,
            ((follow_xy * u + follow_yy * v).rounded(9).limited(16_384) << 9) + 256,
        ]
    }

    #[inline(always)]
    fn data<S: Simd>(&self, x: usize, y: i32, noise: Ints<S>, is_inside: Ints<S>) -> Terms<S> {
        #[inline(always)]
        fn three<S: Simd>(simd: S, rows: &[i32], at: usize) -> [Ints<S>; 3] {
            let row = &rows[at - 1..at + 1 + S::LANES];
            [simd.load(row, 0), simd.load(row, 1), simd.load(row, 2)]
        }
        let (simd, at) = (noise.1, [self.ring(y - 1) + x, self.ring(y) + x, self.ring(y + 1) + x]);
        let (above, below) = (three(simd, &self.sums, at[0]), three(simd, &self.sums, at[2]));
        let ([left, middle, right], changes) =
            (three(simd, &self.sums, at[1]), three(simd, &self.changes, at[1]));
        let downwards = simd.load(&self.changes, at[2]) - simd.load(&self.changes, at[0]);
        let twist = (below[2] + above[0] - above[2] - below[0]) >> 1;
        let bends =
            [((left + right) << 1) - (middle << 2), ((above[1] + below[1]) << 1) - (middle << 2)];

        let mut terms = Terms { matrix: [simd.splat(0); 3], force: [simd.splat(0); 2] };
        let (slope, weight) =
            ([right - left, below[1] - above[1]], is_inside & (1024 * self.problem.brightness));
        terms.constrain(slope, changes[1] << 2, weight, noise + BRIGHTNESS_FLOOR);
        let (weight, floor) = (is_inside & (1024 * GRADIENT_WEIGHT), noise + GRADIENT_FLOOR);
        terms.constrain([bends[0], twist], (changes[2] - changes[0]) << 1, weight, floor);
        terms.constrain([twist, bends[1]], downwards << 1, weight, floor);
        terms
    }
}
