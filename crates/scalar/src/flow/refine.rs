//! Variational refinement: the correction that best keeps brightness and gradients constant along
//! the flow, and the flow smooth. Every penalty is close to linear, so outliers and edges survive.

use macroblock_core::flow::constants::{
    BRIGHTNESS_FLOOR, GRADIENT_FLOOR, GRADIENT_WEIGHT, HALF_SWEEPS, LINK_KNEE, LINK_WEIGHT,
    LONGEST_STEP, RELAXATION, RESIDUAL_KNEE, STILL_FLOW, STILL_NOISE,
};

use super::state::Side;
use super::warp::bicubic;
use crate::grid::{Grid, Vector, ZERO, neighbours, rounded, xy};

/// A symmetric 2x2 matrix.
#[derive(Clone, Copy, Default)]
struct Matrix {
    xx: i32,
    xy: i32,
    yy: i32,
}

impl Matrix {
    fn times(self, vector: Vector) -> Vector {
        xy(self.xx * vector.x + self.xy * vector.y, self.xy * vector.x + self.yy * vector.y)
    }

    fn map(self, change: impl Fn(i32) -> i32) -> Self {
        Self { xx: change(self.xx), xy: change(self.xy), yy: change(self.yy) }
    }
}

/// How a pixel's correction follows from those of its four neighbours: it is `alone`, plus `follow`
/// times their weighted mean. Both include the over-relaxation.
#[derive(Clone, Copy)]
struct Equation {
    /// They add up to 256.
    shares: [i32; 4],
    /// In 512ths.
    follow: Matrix,
    alone: Vector,
}

pub(super) struct Refinement<'a> {
    own: &'a Side,
    /// The other frame, moved back along the flow.
    warped: Grid<i32>,
    noise: Grid<i32>,
    brightness: i32,
}

impl<'a> Refinement<'a> {
    pub(super) fn new(own: &'a Side, other: &Side, noise: Grid<i32>, brightness: i32) -> Self {
        let warped =
            own.dense.map(|at, flow| bicubic(&other.samples, at * 64 + flow.rounded(2), 12));
        Self { own, warped, noise, brightness }
    }

    /// The normal equations of the three constraints on a pixel: a weight, and a force in 256ths
    /// of a pixel. Derivatives are four times their true size.
    fn data(&self, at: Vector) -> (Matrix, Vector) {
        let (samples, half) = (&self.own.samples, xy(128, 128));
        if !(at * 256 + self.own.dense.at(at)).is_within(ZERO - half, samples.last * 256 + half) {
            return Default::default();
        }
        let sum = |x, y| self.warped.at(at + xy(x, y)) + samples.at(at + xy(x, y));
        let change = |x, y| self.warped.at(at + xy(x, y)) - samples.at(at + xy(x, y));
        let slope = xy(sum(1, 0) - sum(-1, 0), sum(0, 1) - sum(0, -1));
        let bend =
            xy(sum(1, 0) + sum(-1, 0), sum(0, 1) + sum(0, -1)).map(|s| 2 * s - 4 * sum(0, 0));
        let twist = (sum(1, 1) + sum(-1, -1) - sum(1, -1) - sum(-1, 1)) >> 1;
        let constraints = [
            (slope, 4 * change(0, 0), self.brightness, BRIGHTNESS_FLOOR),
            (
                xy(bend.x, twist),
                2 * (change(1, 0) - change(-1, 0)),
                GRADIENT_WEIGHT,
                GRADIENT_FLOOR,
            ),
            (
                xy(twist, bend.y),
                2 * (change(0, 1) - change(0, -1)),
                GRADIENT_WEIGHT,
                GRADIENT_FLOOR,
            ),
        ];
        let (mut matrix, mut force) = (Matrix::default(), ZERO);
        for (normal, residual, weight, floor) in constraints {
            // Divided by its strength, a residual is a distance in 1024ths of a pixel.
            let strength = normal.length() + floor + self.noise.at(at);
            let scale = (1 << 22) / strength;
            let normal = (normal * scale) >> 12;
            let residual = (residual.clamp(-8 * strength, 8 * strength) * scale) >> 12;
            let weighted = (normal * (1024 * weight / (residual.abs() + RESIDUAL_KNEE))) >> 10;
            matrix.xx += weighted.x * normal.x;
            matrix.xy += weighted.x * normal.y;
            matrix.yy += weighted.y * normal.y;
            force = force - weighted * residual;
        }
        (matrix.map(|entry| entry >> 10), force >> 2)
    }

    /// How firmly two neighbours hold each other: less if their flow or their brightness differs.
    fn link(&self, a: Vector, b: Vector) -> i32 {
        let Side { samples, dense, .. } = self.own;
        if !samples.contains(b) {
            return 1;
        }
        let apart = (dense.at(a) - dense.at(b)).length().min(8191) + LINK_KNEE;
        let edge = 128 + (samples.at(a) - samples.at(b)).abs();
        256 * LINK_WEIGHT / (apart * edge / 128) + 1
    }

    fn equation(&self, at: Vector) -> Equation {
        let ((mut matrix, mut force), flow) = (self.data(at), self.own.dense.at(at));
        if flow.length() < STILL_FLOW {
            let pull = 256 * self.noise.at(at).min(STILL_NOISE) / (flow.length() + LINK_KNEE);
            (matrix.xx, matrix.yy, force) =
                (matrix.xx + pull, matrix.yy + pull, force - flow * pull);
        }
        let links = [0, 1, 2, 3].map(|index| self.link(at, at + neighbours()[index]));
        for (link, step) in links.into_iter().zip(neighbours()) {
            force = force + (self.own.dense.at(at + step) - flow).limited(2048) * link;
        }
        let held: i32 = links.iter().sum();
        let [left, right, up, _] = links.map(|link| 255 * link / held);

        // `follow` is `held` times the inverse of `matrix + held`. With the entries in 4096ths of
        // `held` plus the trace, the determinant is `hold` plus that of `matrix`.
        let scale = (1 << 23) / (held + matrix.xx + matrix.yy);
        let (matrix, hold) =
            (matrix.map(|entry| (entry * scale) >> 11), ((held * scale) >> 11).max(1));
        let determinant = (matrix.xx * matrix.yy - matrix.xy * matrix.xy).max(0) >> 12;
        let gain = RELAXATION * hold / (hold + determinant);
        let adjugate = Matrix { xx: 4096 - matrix.xx, xy: -matrix.xy, yy: 4096 - matrix.yy };
        let follow = adjugate.map(|entry| rounded(gain * entry, 12));
        let push = force.map(|component| 4 * component / held).limited(65_536);
        Equation {
            shares: [left, right, up, 256 - left - right - up],
            follow,
            alone: follow.times(push).rounded(9).limited(16_384),
        }
    }

    /// The flow plus its correction, which comes from red-black over-relaxation.
    pub(super) fn corrected(&self) -> Grid<Vector> {
        let equations = self.own.dense.map(|at, _| self.equation(at));
        let mut steps = equations.map(|_, _| ZERO);
        for sweep in 0..HALF_SWEEPS {
            steps = steps.map(|at, step| {
                if (at.x + at.y + sweep) % 2 == 1 {
                    return step;
                }
                let Equation { shares, follow, alone } = equations.at(at);
                let beside = neighbours().map(|next| at + next).into_iter().zip(shares);
                let beside = beside.filter(|&(next, _)| steps.contains(next));
                let mean = beside.map(|(next, share)| steps.at(next) * share).sum::<Vector>();
                let rest = follow.times(mean.rounded(8)) - step * (RELAXATION - 512);
                (alone + rest.rounded(9)).limited(LONGEST_STEP)
            });
        }
        self.own.dense.map(|at, flow| flow + steps.at(at).rounded(2))
    }
}
