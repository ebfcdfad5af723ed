//! The noise of a plane, and coefficients beside it.

use std::array::from_fn;

use macroblock_core::denoise::DenoisePlan;
use macroblock_core::denoise::constants::*;

use super::block::band;
use super::measure::{Measured, Spectrum, measure_row, total};
use super::window::{Window, gather};
use crate::Cpu;
use crate::simd::{Ints, Simd, with_simd};

/// The number of some blocks, and the sums of their noise and of their calm pairs.
#[derive(Clone, Copy, Default)]
struct Tally(i32, Spectrum, i32);

impl Tally {
    fn and(self, other: &Self) -> Self {
        Self(self.0 + other.0, from_fn(|band| self.1[band] + other.1[band]), self.2 + other.2)
    }

    /// The blocks of the classes whose motion seems true.
    fn quiet(classes: &[Self; CLASSES as usize]) -> Self {
        let (mut seen, wanted) =
            (0, classes.iter().map(|class| class.0).sum::<i32>() * QUIET_SHARE / 256);
        let is_below = |class: &&Self| {
            seen += class.0;
            seen <= wanted
        };
        let below = classes.iter().take_while(is_below).count();
        classes.iter().take(below + 1 + EXTRA_CLASSES as usize).fold(Self::default(), Self::and)
    }
}

/// The part of the `usual` change that is noise, if this share of the pairs is `calm`.
fn without_detail(usual: Spectrum, calm: i32) -> Spectrum {
    let [coarse, _, middle, fine, finest] = usual;
    let believed = (DETAIL_SIGN - calm * coarse.max(middle) / middle.max(1)).clamp(0, DOUBT);
    let share = (256 / DOUBT * believed + 256 * HARMLESS / total(&usual).max(1)).min(256);
    let white = (MOSTLY_CALM - calm).clamp(0, DOUBT) * (3 * finest - 2 * fine).max(0) / DOUBT;
    usual.map(|level| (((level * share) >> 8) + white).min(level))
}

/// The level of each tone, and the whitening of each band.
fn summary(blocks: &[Measured]) -> ([i32; TONES as usize], Spectrum) {
    let mut all = [Tally::default(); CLASSES as usize];
    let mut tones = [all; TONES as usize];
    for &(tone, noise, calm) in blocks.iter().flatten() {
        let level = total(&noise) / BANDS;
        let halvings = (level | 4).ilog2() as i32 - 2;
        for classes in [&mut all, &mut tones[tone]] {
            let class = &mut classes[(4 * halvings + (level >> halvings)) as usize];
            *class = class.and(&Tally(1, noise, calm));
        }
    }
    let Tally(count, sums, calm) = Tally::quiet(&all);
    let usual = sums.map(|sum| sum / count.max(1));
    let noise = without_detail(usual, 256 * calm / (PAIRS * count).max(1));
    let strongest = noise.into_iter().fold(1, i32::max);
    let level = |classes| {
        let Tally(count, sums, _) = Tally::quiet(classes).and(&Tally(
            PRIOR_BLOCKS,
            usual.map(|level| PRIOR_BLOCKS * level),
            0,
        ));
        let own = total(&sums.map(|sum| sum / count)).min(TONE_RATIO * total(&usual));
        (own * (1024 * strongest / total(&usual).max(1)) + 512) >> 10
    };
    (
        tones.each_ref().map(level),
        noise.map(|level| (256 * strongest / level.max(1)).min(MOST_WHITENING)),
    )
}

pub(super) struct Noise {
    /// For each brightness.
    levels: [i32; 256],
    /// For each coefficient.
    whitening: [i32; 64],
}

impl Noise {
    pub(super) fn of(cpu: &Cpu, plan: &DenoisePlan, window: &Window<'_>) -> Self {
        let measured = || {
            let ([across, down], step) = plan.measured_blocks(window.subsampling);
            let mut blocks = vec![None; across * down];
            cpu.threads().for_each_chunk(&mut blocks, across, |index, row| {
                with_simd!(cpu.level(), |simd| measure_row(
                    simd,
                    window,
                    (index * step) as i32,
                    row
                ));
            });
            summary(&blocks)
        };
        let (tones, bands) = plan.noise().map_or_else(measured, |level| ([level; _], [256; _]));
        let tones = tones.map(|level| ((level * plan.strength()) >> 8).min(MOST_NOISE));
        let level = |brightness: usize| {
            let between = brightness.clamp(16, 239) - 16;
            let (low, high) = (tones[between / 32], tones[between / 32 + 1]);
            low + (((high - low) * (between % 32) as i32) >> 5)
        };
        Self { levels: from_fn(level), whitening: from_fn(|at| bands[band(at)]) }
    }

    #[inline(always)]
    pub(super) fn at<S: Simd>(&self, brightness: Ints<S>) -> Scale<'_, S> {
        let level = gather(&self.levels, brightness);
        Scale {
            whitening: &self.whitening,
            limit: level << 4,
            inverse: level.1.splat(1 << 23).over(level.max(1)),
        }
    }
}

/// The noise of each lane's block.
pub(super) struct Scale<'a, S: Simd> {
    whitening: &'a [i32; 64],
    limit: Ints<S>,
    inverse: Ints<S>,
}

impl<S: Simd> Scale<'_, S> {
    #[inline(always)]
    pub(super) fn power(&self, coefficient: Ints<S>, at: usize) -> Ints<S> {
        let size = (coefficient.abs() * self.whitening[at]) >> 8;
        let deviations = size.less(self.limit).select((size * self.inverse) >> 17, 1024);
        deviations.dot(deviations)
    }
}
