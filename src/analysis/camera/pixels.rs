//! Takes a fit past the precision of the vectors, by one Lucas-Kanade step on a few patches.

use std::array::from_fn;

use super::fit::{Fit, Model, Observation, Point, from_center, solve};
use crate::{FrameFormat, Plane, Sample};

/// The side of a patch, and the same with a border for gradients.
const SIDE: usize = 16;
const BORDERED: usize = SIDE + 2;
/// One patch for this many pixels, within the bounds, so that the cost follows the search's.
const PIXELS_FOR_A_PATCH: usize = 20_000;
const PATCHES: (usize, usize) = (24, 96);
/// Faint pictures get further rounds of as many, until the shift is known to this many pixels.
const MOST_ROUNDS: usize = 3;
const SURE_ENOUGH: f64 = 0.02;
/// Fewer patches than this are less sure than the vectors.
const FEWEST_PATCHES: usize = 6;
/// No patch is trusted to less than this many pixels, whatever its contrast.
const BEST_ACCURACY: f64 = 0.03;
/// After smoothing, about this many pixels share one noise value.
const NOISE_FOOTPRINT: f64 = 6.0;
/// In squared levels. Where texture is only a level or two, rounding snaps it to whole pixels and
/// leaves no trace in the difference.
const LEAST_NOISE: f64 = 0.5;
const REFITS: usize = 6;

type Patch = [[f32; BORDERED]; BORDERED];

/// `level` turns samples into 8-bit levels.
pub(super) fn refine<T: Sample>(
    fit: &Fit,
    format: FrameFormat,
    level: f32,
    current: &Plane<'_, T>,
    reference: &Plane<'_, T>,
) -> Model {
    let wanted =
        (format.width() * format.height() / PIXELS_FOR_A_PATCH).clamp(PATCHES.0, PATCHES.1);
    let observe = |center: (usize, usize)| {
        let (position, corner) = (from_center(format, center), (center.0 as f64, center.1 as f64));
        let expected = fit.model.at(position);
        let here = smoothed(current, corner, level)?;
        let there = smoothed(reference, (corner.0 + expected.0, corner.1 + expected.1), level)?;
        let (step, precision) = align(&here, &there, &fit.model)?;
        Some(Observation {
            position,
            vector: (expected.0 + step.0, expected.1 + step.1),
            precision,
        })
    };
    // The best blocks of each stretch, which spreads the patches over the picture.
    let mut ranked: Vec<_> =
        fit.agreeing.iter().map(|vote| (vote.confidence, vote.center)).collect();
    let stretch = ranked.len().div_ceil(wanted).max(1);
    ranked.chunks_mut(stretch).for_each(|blocks| blocks.sort_by(|a, b| b.0.total_cmp(&a.0)));
    let mut patches: Vec<Observation> = Vec::new();
    for place in 0..MOST_ROUNDS {
        patches.extend(ranked.chunks(stretch).filter_map(|blocks| observe(blocks.get(place)?.1)));
        let [across, _, down] = invert(from_fn(|n| patches.iter().map(|p| p.precision[n]).sum()));
        if across + down < SURE_ENOUGH * SURE_ENOUGH {
            break;
        }
    }
    if patches.len() < FEWEST_PATCHES {
        return fit.model;
    }
    // Cauchy's weight, since the first model may be several deviations from every patch.
    (0..REFITS).fold(fit.model, |model, _| {
        solve(patches.iter().map(|seen| (seen, 1.0 / (3.0 + seen.misfit(&model)))), model.aspect)
            .unwrap_or(model)
    })
}

/// The patch around `center` in 8-bit levels, or `None` if it leaves the plane.
///
/// The filter is a quadratic B-spline. Unlike a bilinear one it blurs about the same at every
/// fraction, so that no fraction matches better than another.
fn smoothed<T: Sample>(plane: &Plane<'_, T>, center: Point, level: f32) -> Option<Patch> {
    let split = |at: f64, length: usize| {
        let nearest = (at + 0.5) as usize;
        let first =
            nearest.checked_sub(BORDERED / 2 + 1).filter(|first| first + BORDERED + 2 <= length)?;
        let fraction = (at - nearest as f64) as f32;
        let (before, after) = (0.5 - fraction, 0.5 + fraction);
        Some((first, [before * before / 2.0, 0.5 + before * after, after * after / 2.0]))
    };
    let ((left, across), (top, down)) =
        (split(center.0, plane.width())?, split(center.1, plane.height())?);
    let mut samples = [[0.0; BORDERED + 2]; BORDERED + 2];
    for (y, row) in samples.iter_mut().enumerate() {
        let source = &plane.row(top + y)[left..left + BORDERED + 2];
        row.iter_mut().zip(source).for_each(|(to, &from)| *to = from.into() as f32 * level);
    }
    let mut patch = [[0.0; BORDERED]; BORDERED];
    for (row, near) in patch.iter_mut().zip(samples.windows(3)) {
        let column: [f32; BORDERED + 2] =
            from_fn(|x| down[0] * near[0][x] + down[1] * near[1][x] + down[2] * near[2][x]);
        *row = from_fn(|x| {
            across[0] * column[x] + across[1] * column[x + 1] + across[2] * column[x + 2]
        });
    }
    Some(patch)
}

/// The sums of `terms` over a patch. A sum for each column lets the compiler use SIMD.
#[inline]
fn sums<const N: usize>(terms: impl Fn(usize, usize) -> [f32; N]) -> [f64; N] {
    let mut columns = [[0.0; SIDE]; N];
    for y in 1..=SIDE {
        for x in 0..SIDE {
            columns.iter_mut().zip(terms(x + 1, y)).for_each(|(sums, term)| sums[x] += term);
        }
    }
    columns.map(|sums| sums.iter().sum::<f32>().into())
}

/// The further step that lays `there` on `here`, and its precision. Brightness and contrast may
/// differ.
fn align(here: &Patch, there: &Patch, model: &Model) -> Option<(Point, [f64; 3])> {
    const AREA: f64 = (SIDE * SIDE) as f64;
    let centered = |product: f64, first: f64, second: f64| product - first * second / AREA;
    // Measured from a sample of the patch, so that squares stay small.
    let (origin_here, origin_there) = (here[SIDE / 2][SIDE / 2], there[SIDE / 2][SIDE / 2]);
    let [a, aa, b, bb] = sums(|x, y| {
        let (a, b) = (here[y][x] - origin_here, there[y][x] - origin_there);
        [a, a * a, b, b * b]
    });
    let gain = ((centered(aa, a, a) + 1.0) / (centered(bb, b, b) + 1.0)).sqrt() as f32;

    let zoom = model.zoom as f32;
    let (across, down) = ((model.turn / model.aspect) as f32, (model.turn * model.aspect) as f32);
    let [x, y, e, xx, xy, yy, xe, ye, ee] = sums(|x, y| {
        let slope_x =
            (here[y][x + 1] - here[y][x - 1] + gain * (there[y][x + 1] - there[y][x - 1])) / 4.0;
        let slope_y =
            (here[y + 1][x] - here[y - 1][x] + gain * (there[y + 1][x] - there[y - 1][x])) / 4.0;
        // The patch was only shifted, but the model also turns and scales it.
        let (right, below) =
            (x as f32 - (SIDE + 1) as f32 / 2.0, y as f32 - (SIDE + 1) as f32 / 2.0);
        let warp =
            slope_x * (zoom * right - across * below) + slope_y * (down * right + zoom * below);
        let (x, y, e) = (
            slope_x,
            slope_y,
            gain * (there[y][x] - origin_there) - (here[y][x] - origin_here) + warp,
        );
        [x, y, e, x * x, x * y, y * y, x * e, y * e, e * e]
    });
    let flexibility =
        invert([centered(xx, x, x) + 1.0, centered(xy, x, y), centered(yy, y, y) + 1.0]);
    let (xe, ye, [fxx, fxy, fyy]) = (centered(xe, x, e), centered(ye, y, e), flexibility);
    let step = (-(fxx * xe + fxy * ye), -(fxy * xe + fyy * ye));
    let left_over = (centered(ee, e, e) + step.0 * xe + step.1 * ye) / AREA;
    let (noise, floor) =
        (NOISE_FOOTPRINT * left_over.max(LEAST_NOISE), BEST_ACCURACY * BEST_ACCURACY);
    let precision = invert([noise * fxx + floor, noise * fxy, noise * fyy + floor]);
    // One step cannot be trusted beyond a pixel or two.
    (step.0.abs() + step.1.abs() < 2.0).then_some((step, precision))
}

/// The inverse of a symmetric matrix that is given as xx, xy and yy.
fn invert([xx, xy, yy]: [f64; 3]) -> [f64; 3] {
    [yy, -xy, xx].map(|value| value / (xx * yy - xy * xy))
}
