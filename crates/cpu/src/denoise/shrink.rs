//! Shrinking the coefficients of the average.

use macroblock_core::denoise::constants::{THRESHOLD, WIENER};

use super::block::{Blocks, dct, idct};
use super::noise::Noise;
use super::overlap::{Columns, Pass};
use super::window::Window;
use crate::simd::{Ints, Simd};

pub(super) struct Shrink<'a> {
    pub(super) window: &'a Window<'a>,
    pub(super) noise: &'a Noise,
    pub(super) average: &'a Columns,
    pub(super) guide: Option<&'a Columns>,
}

impl Pass for Shrink<'_> {
    #[inline(always)]
    fn estimate<S: Simd>(&self, simd: S, x: i32, y: i32, blocks: &mut Blocks<S>) -> Ints<S> {
        let scale = self.noise.at(self.window.brightness(self.window.corners(simd, x, y)));
        let (residue, mut kept) =
            (self.average.at(simd, x + 4, y + 4) >> 16, simd.splat(256 * 256));
        self.average.load(simd, x, y, blocks);
        let mut change = *blocks;
        dct(&mut change);
        change[0] = simd.splat(0);
        if let Some(guide) = self.guide {
            let (mut judged, noise) = ([kept; 64], residue * WIENER);
            guide.load(simd, x, y, &mut judged);
            dct(&mut judged);
            for at in 1..64 {
                let dropped = (noise << 8).over(noise + scale.power(judged[at], at));
                change[at] = (change[at] * dropped).rounded(8);
                kept = kept + (-dropped + 256).dot(-dropped + 256);
            }
        } else {
            let threshold = residue * THRESHOLD;
            for (at, change) in change.iter_mut().enumerate().skip(1) {
                let is_dropped = scale.power(*change, at).less(threshold);
                (*change, kept) = (*change & is_dropped, is_dropped.select(kept, kept + 256 * 256));
            }
        }
        idct(&mut change);
        let weight = simd.splat(65_536).over(kept >> 8);
        for (sample, &change) in blocks.iter_mut().zip(&change) {
            *sample = (*sample - change) * weight;
        }
        weight
    }

    #[inline(always)]
    fn finish<S: Simd>(sum: Ints<S>, weights: Ints<S>, _: i32) -> Ints<S> {
        (sum + (weights >> 1)).over_wide(weights).max(0).min(65_535)
    }
}
