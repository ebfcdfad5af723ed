//! Measuring a plane's noise, by brightness and by frequency.
//!
//! What differs between a block and its match in another frame is noise, or wrong motion. Noise
//! gives nearly the same size in every block, so the blocks that differ by more are left out.
//!
//! Where the whole picture changes at random, no block is left that shows only noise. Such detail is
//! told by its form: rain and text leave calm places, and water is far stronger in the coarse bands.

use std::array::from_fn;

use macroblock_core::denoise::DenoisePlan;
use macroblock_core::denoise::constants::*;

use super::block::{Block, block_at, dct};
use super::window::Window;
use crate::grid::{Vector, ZERO, points, rounded, xy};

/// A noise level for each band.
type Spectrum = [i32; BANDS as usize];

/// The band of the coefficient with this index. Each is two diagonals, and the last is the rest.
fn band(index: usize) -> usize {
    ((index / 8 + index % 8).max(1) - 1).min(8) / 2
}

/// The root mean square of each band. The mean is left out, as it changes with the light.
fn spectrum(coefficients: &Block) -> Spectrum {
    from_fn(|wanted| {
        let sizes = (1..64)
            .filter(|&at| band(at) == wanted)
            .map(|at| coefficients[at].abs().min(MOST_NOISE));
        let (count, sum) =
            (sizes.clone().count() as i32, sizes.map(|size| rounded(size * size, 5)).sum::<i32>());
        (sum / count * 32 + sum % count * 32 / count).isqrt()
    })
}

fn total(spectrum: &Spectrum) -> i32 {
    spectrum.iter().sum()
}

/// What one block shows.
#[derive(Clone, Copy)]
struct Measured {
    noise: Spectrum,
    calm_pairs: i32,
}

/// A block of one colour, as in a black bar, says nothing.
fn measure(window: &Window<'_>, corner: Vector) -> Option<Measured> {
    let samples = block_at(window.own(), corner);
    let own = spectrum(&dct(&samples));
    let against = |(side, distance)| {
        let fraction = window.follow(corner, side, distance).map(|component| component & 63);
        let (blur, apart) =
            (fraction.dot(xy(64, 64) - fraction), window.difference(corner, side, distance));
        // A difference has the noise of two frames, and 724 is 1024 over the root of 2.
        let (apart, factor) =
            (spectrum(&apart), |band: usize| 724 + ((BLUR_LOSS[band] * blur) >> 11));
        from_fn(|band| rounded(apart[band] * factor(band), 10))
    };
    let near = |side: usize| {
        (1..=window.reach[side].min(MEASURED_DISTANCE as usize)).map(move |far| (side, far))
    };
    // The frame that differs most is neither a repeat of this one nor smoothed by a codec.
    let noise = match near(0).chain(near(1)).map(against).max_by_key(total) {
        Some(apart) => from_fn(|band| {
            let leak = ((own[band] - apart[band]).max(0) * LEAK) >> 8;
            let finer = *apart.get(band + 1).unwrap_or(&apart[band]);
            (apart[band] - leak).max(apart[band].min(finer))
        }),
        // In a lone frame, only the finest band tells noise from detail.
        None => [own[own.len() - 1]; _],
    };
    let most = own.map(|level| (OWN_RATIO * level).min(MOST_NOISE));
    let noise = if total(&most) < total(&noise) { most } else { noise };
    let is_calm = |&at: &usize| {
        (samples[at + 16] - samples[at]).abs() + CALM_MARGIN < total(&noise) / BANDS / 4
    };
    let calm_pairs = (0..PAIRS as usize).filter(is_calm).count() as i32;
    (total(&own) > 0).then_some(Measured { noise, calm_pairs })
}

fn class(block: &Measured) -> i32 {
    let level = total(&block.noise) / BANDS;
    let halvings = (level | 4).ilog2() as i32 - 2;
    4 * halvings + (level >> halvings)
}

/// The number of blocks whose motion seems true, and their sum.
fn quiet(mut blocks: Vec<Measured>) -> (i32, Measured) {
    blocks.sort_by_key(class);
    let limit =
        blocks.get(blocks.len() * QUIET_SHARE as usize / 256).map_or(0, class) + EXTRA_CLASSES;
    blocks.retain(|block| class(block) <= limit);
    let noise = from_fn(|band| blocks.iter().map(|block| block.noise[band]).sum());
    let calm_pairs = blocks.iter().map(|block| block.calm_pairs).sum();
    (blocks.len() as i32, Measured { noise, calm_pairs })
}

/// The part of the `usual` change that is noise, if this share of the pairs is `calm`.
fn without_detail(usual: Spectrum, calm: i32) -> Spectrum {
    let sign = calm * usual[0].max(usual[2]) / usual[2].max(1);
    let believed = (DETAIL_SIGN - sign).clamp(0, DOUBT) * (256 / DOUBT);
    let share = (believed + 256 * HARMLESS / total(&usual).max(1)).min(256);
    // Detail goes on falling in the finest bands, and white noise under it does not.
    let white = (3 * usual[4] - 2 * usual[3]).max(0) * (MOSTLY_CALM - calm).clamp(0, DOUBT) / DOUBT;
    usual.map(|level| level.min(white + level * share / 256))
}

/// The noise of one plane of one frame.
pub(super) struct Noise {
    /// The level of the strongest band, in the middle of each tone.
    levels: [i32; TONES as usize],
    /// The 256ths that raise each band to that level.
    whitening: Spectrum,
}

impl Noise {
    pub(super) fn of(plan: &DenoisePlan, window: &Window<'_>) -> Self {
        let white = |level| Self { levels: [level; _], whitening: [256; _] };
        let Self { levels, whitening } =
            plan.noise().map_or_else(|| Self::measured(plan, window), white);
        Self {
            levels: levels.map(|level| ((level * plan.strength()) >> 8).min(MOST_NOISE)),
            whitening,
        }
    }

    fn measured(plan: &DenoisePlan, window: &Window<'_>) -> Self {
        let ([across, down], step) = plan.measured_blocks(window.subsampling);
        let corners = points(ZERO, xy(across as i32 - 1, down as i32 - 1))
            .map(|at| xy(8 * at.x, step as i32 * at.y));
        let blocks = corners
            .filter_map(|corner| Some((window.brightness(corner) / 32, measure(window, corner)?)));
        let blocks = Vec::from_iter(blocks);

        let (count, sums) = quiet(blocks.iter().map(|block| block.1).collect());
        let usual = sums.noise.map(|sum| sum / count.max(1));
        let noise = without_detail(usual, 256 * sums.calm_pairs / (PAIRS * count).max(1));
        let strongest = noise.into_iter().fold(1, i32::max);
        let levels = from_fn(|tone| {
            let own = blocks.iter().filter(|block| block.0 == tone as i32);
            let (count, sums) = quiet(own.map(|block| block.1).collect());
            let own = from_fn(|band| {
                (sums.noise[band] + PRIOR_BLOCKS * usual[band]) / (count + PRIOR_BLOCKS)
            });
            let limited = total(&own).min(TONE_RATIO * total(&usual));
            rounded(limited * (1024 * strongest / total(&usual).max(1)), 10)
        });
        Self {
            levels,
            whitening: noise.map(|level| (256 * strongest / level.max(1)).min(MOST_WHITENING)),
        }
    }

    /// The power of each coefficient, up to that of 16 deviations. With no noise, all have that.
    pub(super) fn powers(&self, coefficients: &Block, brightness: i32) -> Block {
        let between = (brightness - 16).clamp(0, 223);
        let (tone, far) = (between as usize / 32, between % 32);
        let level = (self.levels[tone] * (32 - far) + self.levels[tone + 1] * far) >> 5;
        from_fn(|at| {
            let size = (coefficients[at].abs() * self.whitening[band(at)]) >> 8;
            let deviations =
                if size < 16 * level { (size * ((1 << 23) / level)) >> 17 } else { 1024 };
            deviations * deviations
        })
    }
}
