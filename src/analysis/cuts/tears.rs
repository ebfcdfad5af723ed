//! Recognises a frame that was damaged in a band of rows, although nothing marks it.

use std::ops::Range;

use crate::analysis::image::Image;

/// The band is where rows change by this share of what the last ones do, or the worst ones.
const CHANGED: f32 = 0.35;
/// In nominal levels: what decoders put where data is missing, and how evenly.
const FILLS: [f32; 2] = [0.0, 128.0];
const EVEN: f32 = 3.0;
/// Any other fill is this even, which a real surface is not.
const EXACT: f32 = 0.3;
/// Rows have slipped sideways if moving them back leaves less than this share of the change.
const SLIPPED: f32 = 0.4;
/// The roughness of garbage is above the first figure, or the second if it fills the frame.
const GARBAGE: (f32, f32) = (0.75, 0.95);
/// The picture that it replaces has less than this share of its roughness.
const SMOOTHER: f32 = 0.7;

/// Whether `now` has blank rows, rows that slipped, or garbage. Both are small outlines of frames,
/// and `level` is a nominal one.
pub(super) fn is_torn(before: &Image, now: &Image, level: f32) -> bool {
    let change = |y: usize| rows(before, y..y + 1).distance(&rows(now, y..y + 1));
    let changes: Vec<f32> = (0..now.height).map(change).collect();
    let means = changes.windows(now.height.div_ceil(8));
    let means = means.map(|near| near.iter().sum::<f32>() / near.len() as f32);
    let [last, worst] = [means.clone().next_back(), means.reduce(f32::max)]
        .map(|mean| CHANGED * mean.unwrap_or(0.0));
    let is_bad = |least: f32, end: usize| {
        let Some(tear) = changes.iter().position(|&change| change > least) else { return false };
        // The row of the tear itself is mixed.
        let band = tear + 1..end;
        least >= level
            && band.len() >= 2
            && now.width >= 8
            && is_damage(
                &rows(before, band.clone()),
                &rows(now, band),
                level,
                tear == 0 && end + 1 >= now.height,
            )
    };
    is_bad(last, now.height)
        || changes.iter().rposition(|&change| change > worst).is_some_and(|end| is_bad(worst, end))
}

fn rows(picture: &Image, band: Range<usize>) -> Image {
    let samples = picture.samples[band.start * picture.width..band.end * picture.width].to_vec();
    Image { width: picture.width, height: band.len(), samples }
}

fn is_damage(before: &Image, now: &Image, level: f32, is_whole: bool) -> bool {
    let width = now.width;
    let turned = |picture: &Image, by: usize| {
        let mut turned = picture.clone();
        turned.samples.chunks_exact_mut(width).for_each(|row| row.rotate_left(by));
        turned
    };
    let roughness = |picture: &Image| {
        picture.distance(&turned(picture, 1)) / (picture.centered().magnitude() + level)
    };
    let rough = if is_whole { GARBAGE.1 } else { GARBAGE.0 };
    let is_fill = |fill: f32| now.map(|sample| sample - fill * level).magnitude() < EVEN * level;
    // A frame that is all zeros is black.
    FILLS.into_iter().any(|fill| (!is_whole || fill > 0.0) && is_fill(fill))
        || (!is_whole && now.centered().magnitude() < EXACT * level)
        || (roughness(now) > rough && roughness(before) < SMOOTHER * roughness(now))
        || (width / 8..width - width / 8)
            .any(|by| turned(now, by).distance(before) < SLIPPED * now.distance(before))
}
