//! From the taps of the cells to the samples of a plane.

use macroblock_core::interpolate::InterpolationPlan;

use super::choose::{Tap, Taps};
use crate::grid::{Grid, Vector, ZERO, points, rounded, xy};

/// Cubic weights that add up to `total`, for a fraction in 32nds. Their lobes are half as deep again
/// as Catmull-Rom's, which makes up for the blur of mixing taps.
fn weights(fraction: i32, total: i32) -> [i32; 4] {
    let rest = 32 - fraction;
    let [first, last] = [rest, fraction].map(|far| -rounded(3 * total * fraction * rest * far, 17));
    let step = rounded(total * fraction * fraction * (96 - 2 * fraction), 15);
    [first, total - step - last, step - first, last]
}

/// The weighted sample at `position`, which is in 32nds of a pixel, with 14 fraction bits.
fn sample(plane: &Grid<i32>, position: Vector, weight: i32) -> i32 {
    let (across, down) = (weights(position.x & 31, 64), weights(position.y & 31, weight));
    let term = |at: Vector| {
        across[at.x as usize] * down[at.y as usize] * plane.at((position >> 5) + at - xy(1, 1))
    };
    points(ZERO, xy(3, 3)).map(term).sum()
}

/// Each sample mixes what the four cells around it show there. The plane was halved `shifts` times.
pub(super) fn blend(
    plan: &InterpolationPlan,
    shifts: [u32; 2],
    sources: &[Grid<i32>; 2],
    taps: &Grid<Taps>,
) -> Grid<i32> {
    let [across, down] = shifts.map(|shift| shift as usize);
    let spacing = xy(8 << plan.halvings >> across, 8 << plan.halvings >> down);
    let shown = |cell: Vector, at: Vector| {
        let term = |(tap, source): (Tap, &Grid<i32>)| {
            let offset = tap.offset * (1 << plan.halvings);
            sample(
                source,
                at * 32 + xy(rounded(offset.x, across), rounded(offset.y, down)),
                tap.weight,
            )
        };
        let all = taps.at(cell).into_iter().flat_map(|pair| pair.into_iter().zip(sources));
        rounded(all.filter(|(tap, _)| tap.weight > 0).map(term).sum(), 10)
    };
    sources[0].map(|at, _| {
        let cell = xy(at.x / spacing.x, at.y / spacing.y);
        let [right, lower] = [(at.x, spacing.x), (at.y, spacing.y)]
            .map(|(at, span)| 16 * (at % span * 2 + 1) / span);
        let term = |corner: Vector| {
            let weight =
                [32 - right, right][corner.x as usize] * [32 - lower, lower][corner.y as usize];
            weight * shown(cell + corner, at)
        };
        rounded(points(ZERO, xy(1, 1)).map(term).sum(), 14)
            .clamp(0, (1 << plan.format.bit_depth()) - 1)
    })
}
