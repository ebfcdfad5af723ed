//! Shrinking the coefficients of the average, by the noise that is left in it.

use std::array::from_fn;

use macroblock_core::denoise::constants::{THRESHOLD, WIENER};

use super::block::{Block, Cleaned, Estimate, block_at, dct, idct, mirrored, overlap};
use super::noise::Noise;
use super::window::Window;
use crate::grid::{Grid, rounded, xy};

/// With no guide, weak coefficients are dropped. With one, each is shrunk by its power there.
pub(super) fn shrink(
    window: &Window<'_>,
    noise: &Noise,
    average: &Cleaned,
    guide: Option<&Grid<i32>>,
    grids: impl Iterator<Item = [i32; 2]>,
) -> Grid<i32> {
    let estimate = |corner| {
        let (own, residue) =
            (block_at(&average.samples, corner), mirrored(&average.residues, corner + xy(4, 4)));
        let coefficients = dct(&own);
        let judged = guide.map_or(coefficients, |guide| dct(&block_at(guide, corner)));
        let powers = noise.powers(&judged, window.brightness(corner));
        let dropped: Block = from_fn(|at| match guide {
            _ if at == 0 => 0,
            Some(_) => 256 * WIENER * residue / (WIENER * residue + powers[at]),
            None if powers[at] < THRESHOLD * residue => 256,
            None => 0,
        });
        let change = idct(&from_fn(|at| rounded(coefficients[at] * dropped[at], 8)));
        // A block that keeps few coefficients keeps little noise, and does not ring.
        let kept: i32 = dropped.iter().map(|share| (256 - share) * (256 - share)).sum();
        Estimate {
            samples: from_fn(|at| own[at] - change[at]),
            weight: 65_536 / (kept >> 8),
            residue: 0,
        }
    };
    overlap(&average.samples, grids, estimate).samples
}
