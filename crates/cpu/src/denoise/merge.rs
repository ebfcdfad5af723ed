//! Averaging along the motion.

use macroblock_core::denoise::constants::{
    CHANGE_POWER, CHANGE_SLOPE, EXPECTED_ERROR, FADE, REPEAT_ERROR,
};

use super::block::{Blocks, idct};
use super::noise::Noise;
use super::overlap::Pass;
use super::window::Window;
use crate::simd::{Ints, Simd};

/// Each value of its result has a sample in its low half, and the residue in its high one.
pub(super) struct Merge<'a> {
    pub(super) window: &'a Window<'a>,
    pub(super) noise: &'a Noise,
}

impl Pass for Merge<'_> {
    #[inline(always)]
    fn estimate<S: Simd>(&self, simd: S, x: i32, y: i32, own: &mut Blocks<S>) -> Ints<S> {
        let (Self { window, noise }, zero) = (self, simd.splat(0));
        let corners = window.corners(simd, x, y);
        let scale = noise.at(window.brightness(corners));
        let (mut sums, mut difference, mut shares) = ([zero; 64], [zero; 64], [zero; 64]);
        let (mut weights, mut squares) = (simd.splat(256), simd.splat(256 * 256));
        window.load(corners, own);
        for side in 0..2 {
            let mut flow = [zero; 2];
            for distance in 1..=window.reach[side] {
                let moved = window.follow(corners, (side, distance), &mut flow);
                window.difference(own, (side, distance), moved, &mut difference);
                let mut powers = zero;
                for at in 0..64 {
                    let power = scale.power(difference[at], at);
                    shares[at] = (((-power + CHANGE_POWER).max(0) * CHANGE_SLOPE) >> 14).min(256);
                    powers = powers + power;
                }
                let error = powers >> 10;
                let trust = simd.splat(65_536).over((error - EXPECTED_ERROR).max(0) + 256);
                let faded = (trust * trust * (256 - FADE * distance as i32)) >> 16;
                let weight = (faded * error.min(REPEAT_ERROR)).over(REPEAT_ERROR);
                for at in 0..64 {
                    sums[at] = sums[at] + difference[at] * (shares[at].dot(weight) >> 8);
                }
                (weights, squares) = (weights + weight, squares + weight * weight);
            }
        }
        let inverse = simd.splat(1 << 20).over(weights);
        for sum in &mut sums {
            *sum = (sum.rounded(8) * inverse).rounded(12);
        }
        idct(&mut sums);
        for (sample, &change) in own.iter_mut().zip(&sums) {
            *sample = *sample + change;
        }
        squares.over((weights * weights) >> 8)
    }

    #[inline(always)]
    fn finish<S: Simd>(sum: Ints<S>, residues: Ints<S>, grids: i32) -> Ints<S> {
        (sum + grids / 2).over(grids).max(0).min(65_535).pack(residues.over(grids))
    }
}
