//! The planes that flow is measured in.

use macroblock_core::flow::constants::{CONTRAST_FLOOR, CONTRAST_GAIN};

use crate::grid::{Grid, Vector, ZERO, points, rounded, xy};

/// Both frames, scaled so that the bits which they really use become twelve. Cameras often put ten
/// bits in a 16-bit file.
pub(super) fn twelve_bits(frames: &[Grid<i32>; 2], bit_depth: u32) -> [Grid<i32>; 2] {
    let greatest = frames.iter().flat_map(Grid::values).fold(255, |most, &sample| sample.max(most));
    let bits = if bit_depth == 8 { 8 } else { greatest.ilog2() + 1 };
    frames.each_ref().map(|frame| frame.map(|_, sample| sample << 12 >> bits))
}

/// The next level. Six taps keep fine stripes from turning into false coarse ones.
pub(super) fn halve(samples: &Grid<i32>) -> Grid<i32> {
    const TAPS: [i32; 6] = [1, 5, 10, 10, 5, 1];
    Grid::new(ZERO, samples.last >> 1, |at| {
        let term = |tap: Vector| {
            TAPS[tap.x as usize] * TAPS[tap.y as usize] * samples.at(at * 2 + tap - xy(2, 2))
        };
        rounded(points(ZERO, xy(5, 5)).map(term).sum(), 10)
    })
}

/// The mean of the 7x7 values around a point. 1337 is 65,536 over 49.
fn mean(at: Vector, value: impl Fn(Vector) -> i32) -> i32 {
    rounded(1337 * points(at - xy(3, 3), at + xy(3, 3)).map(value).sum::<i32>(), 16)
}

/// How each sample stands out from those around it, in a byte that does not depend on the light.
/// It goes on past the edges as far as any patch reaches.
pub(super) fn contrast(samples: &Grid<i32>) -> Grid<i32> {
    let (first, last) = (xy(-8, -8), samples.last + xy(8, 8));
    let detail = Grid::new(first - xy(3, 3), last + xy(3, 3), |at| {
        samples.at(at) - mean(at, |near| samples.at(near))
    });
    Grid::new(first, last, |at| {
        let usual = mean(at, |near| detail.at(near).abs());
        (128 + CONTRAST_GAIN * detail.at(at) / (usual + CONTRAST_FLOOR)).clamp(0, 255)
    })
}
