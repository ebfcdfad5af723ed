//! Averaging along the motion.

use std::array::from_fn;

use macroblock_core::denoise::constants::{
    CHANGE_POWER, CHANGE_SLOPE, EXPECTED_ERROR, FADE, REPEAT_ERROR,
};

use super::block::{Block, Cleaned, Estimate, block_at, idct, overlap};
use super::noise::Noise;
use super::window::Window;
use crate::grid::{Vector, rounded};

/// A neighbour counts less as it differs by more than noise explains.
fn weight(powers: &Block, distance: usize) -> i32 {
    let error = powers.iter().sum::<i32>() >> 10;
    let trust = 65_536 / (256 + (error - EXPECTED_ERROR).max(0));
    let faded = (trust * trust * (256 - FADE * distance as i32)) >> 16;
    faded * error.min(REPEAT_ERROR) / REPEAT_ERROR
}

/// Moves a block towards its neighbours. A coefficient that really differs in one of them stays as
/// it is here, so that nothing of another frame shows as a ghost.
fn estimate(window: &Window<'_>, noise: &Noise, corner: Vector) -> Estimate {
    let (mut sums, mut weights, mut squares) = ([0; 64], 256, 256 * 256);
    for side in 0..2 {
        for distance in 1..=window.reach[side] {
            let difference = window.difference(corner, side, distance);
            let powers = noise.powers(&difference, window.brightness(corner));
            let weight = weight(&powers, distance);
            for at in 0..64 {
                let share = (((CHANGE_POWER - powers[at]).max(0) * CHANGE_SLOPE) >> 14).min(256);
                sums[at] += difference[at] * ((share * weight) >> 8);
            }
            (weights, squares) = (weights + weight, squares + weight * weight);
        }
    }
    let change = idct(&sums.map(|sum| rounded(rounded(sum, 8) * ((1 << 20) / weights), 12)));
    let own = block_at(window.own(), corner);
    Estimate {
        samples: from_fn(|at| own[at] + change[at]),
        weight: 1,
        residue: squares / ((weights * weights) >> 8),
    }
}

pub(super) fn merge(
    window: &Window<'_>,
    noise: &Noise,
    grids: impl Iterator<Item = [i32; 2]>,
) -> Cleaned {
    overlap(window.own(), grids, |corner| estimate(window, noise, corner))
}
