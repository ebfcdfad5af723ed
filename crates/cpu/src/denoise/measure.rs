//! The noise of single blocks.

use std::array::from_fn;

use macroblock_core::denoise::constants::{
    BANDS, BLUR_LOSS, CALM_MARGIN, LEAK, MEASURED_DISTANCE, MOST_NOISE, OWN_RATIO, PAIRS,
};

use super::block::{Blocks, band, dct};
use super::window::Window;
use crate::simd::{MAX_LANES, Simd};

/// A noise level for each band.
pub(super) type Spectrum = [i32; BANDS as usize];

/// The number of coefficients in each band, without the mean.
const BAND_SIZES: Spectrum = [5, 9, 13, 15, 21];

/// A block's tone, noise and number of calm pairs, unless it is of one colour.
pub(super) type Measured = Option<(usize, Spectrum, i32)>;

pub(super) fn total(spectrum: &Spectrum) -> i32 {
    spectrum.iter().sum()
}

/// For each band and lane, the sum of the squares in 32s.
type Squares = [[i32; MAX_LANES]; BANDS as usize];

#[inline(always)]
fn squares<S: Simd>(coefficients: &Blocks<S>) -> Squares {
    let (mut sums, mut lanes) = ([coefficients[0].1.splat(0); BANDS as usize], Squares::default());
    for (at, coefficient) in coefficients.iter().enumerate().skip(1) {
        let size = coefficient.abs().min(MOST_NOISE);
        sums[band(at)] = sums[band(at)] + size.dot(size).rounded(5);
    }
    for (sum, lanes) in sums.into_iter().zip(&mut lanes) {
        sum.store(lanes, 0);
    }
    lanes
}

/// Doubles are exact here, and quicker than integer roots.
fn spectrum(squares: &Squares, lane: usize) -> Spectrum {
    from_fn(|band| {
        (f64::from(squares[band][lane]) * 32.0 / f64::from(BAND_SIZES[band])).sqrt() as i32
    })
}

/// The noise of one frame, from a difference that interpolation has blurred so much.
fn noise_in(apart: Spectrum, blur: i32) -> Spectrum {
    from_fn(|band| (apart[band] * (724 + ((BLUR_LOSS[band] * blur) >> 11)) + 512) >> 10)
}

/// A block's noise, from what it holds and from the neighbour that differs most.
fn noise_of(own: Spectrum, worst: Option<Spectrum>) -> Option<Spectrum> {
    let noise = worst.map_or([own[4]; _], |apart| {
        let leaked = |band: usize| apart[band] - (((own[band] - apart[band]).max(0) * LEAK) >> 8);
        from_fn(|band| leaked(band).max(apart[band].min(apart[4.min(band + 1)])))
    });
    let most = own.map(|level| (OWN_RATIO * level).min(MOST_NOISE));
    (total(&own) > 0).then(|| std::cmp::min_by_key(noise, most, total))
}

/// Measures the blocks whose top row is `y`.
#[inline(always)]
pub(super) fn measure_row<S: Simd>(simd: S, window: &Window<'_>, y: i32, row: &mut [Measured]) {
    let (mut own, mut blocks, mut lanes) =
        ([simd.splat(0); 64], [simd.splat(0); 64], [0; MAX_LANES]);
    for (x, part) in (0..).step_by(8 * S::LANES).zip(row.chunks_mut(S::LANES)) {
        let (corners, mut worst) = (window.corners(simd, x, y), [None; MAX_LANES]);
        window.load(corners, &mut own);
        for side in 0..2 {
            let mut flow = [simd.splat(0); 2];
            for distance in 1..=window.reach[side].min(MEASURED_DISTANCE as usize) {
                let moved = window.follow(corners, (side, distance), &mut flow);
                window.difference(&own, (side, distance), moved, &mut blocks);
                let (squares, fractions) = (squares(&blocks), (moved[0] & 63).pack(moved[1] & 63));
                fractions.dot(-fractions + 0x40_0040).store(&mut lanes, 0);
                for (lane, worst) in worst[..part.len()].iter_mut().enumerate() {
                    let found = noise_in(spectrum(&squares, lane), lanes[lane]);
                    *worst = worst.take().into_iter().chain([found]).max_by_key(total);
                }
            }
        }
        blocks.copy_from_slice(&own);
        dct(&mut blocks);
        let (squares, mut noise) = (squares(&blocks), [None; MAX_LANES]);
        for lane in 0..part.len() {
            noise[lane] = noise_of(spectrum(&squares, lane), worst[lane]);
            lanes[lane] = noise[lane].map_or(0, |noise| total(&noise) / (4 * BANDS) - CALM_MARGIN);
        }
        let (limit, mut calm, mut pairs) = (simd.load(&lanes, 0), simd.splat(0), [0; MAX_LANES]);
        for at in 0..PAIRS as usize {
            calm = calm + ((own[at + 16] - own[at]).abs().less(limit) & 1);
        }
        calm.store(&mut pairs, 0);
        (window.brightness(corners) >> 5).store(&mut lanes, 0);
        for (lane, block) in part.iter_mut().enumerate() {
            *block = noise[lane].map(|noise| (lanes[lane] as usize, noise, pairs[lane]));
        }
    }
}
