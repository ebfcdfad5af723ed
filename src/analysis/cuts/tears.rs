//! Recognises a frame that was damaged from some row on, although nothing marks it.

use crate::analysis::image::Image;

/// The tear is where rows start to change by this share of what the last ones do.
const CHANGED: f32 = 0.35;
/// In nominal levels: what decoders put where a whole frame is missing, and how even a fill is.
const GREY: f32 = 128.0;
const EVEN: f32 = 3.0;
/// Rows have slipped sideways if moving them back leaves less than this share of the change.
const SLIPPED: f32 = 0.4;
/// The roughness of garbage is above the first figure, or the second if it fills the frame.
const GARBAGE: (f32, f32) = (0.75, 0.95);
/// The picture that it replaces has less than this share of its roughness.
const SMOOTHER: f32 = 0.7;

/// Whether `now` ends in blank rows, rows that slipped, or garbage. Both are small outlines of
/// frames, and `level` is a nominal one.
pub(super) fn is_torn(before: &Image, now: &Image, level: f32) -> bool {
    let rows = |picture: &Image, first: usize, end: usize| Image {
        width: picture.width,
        height: end - first,
        samples: picture.samples[first * picture.width..end * picture.width].to_vec(),
    };
    let change = |first, end| rows(before, first, end).distance(&rows(now, first, end));
    let (width, height) = (now.width, now.height);
    let least = CHANGED * change(height - height.div_ceil(8), height);
    let Some(tear) = (0..height).find(|&y| change(y, y + 1) > least) else { return false };
    // The row of the tear itself is mixed.
    if least < level || tear + 3 > height || width < 8 {
        return false;
    }
    let (before, now) = (rows(before, tear + 1, height), rows(now, tear + 1, height));
    let turned = |picture: &Image, by: usize| {
        let mut turned = picture.clone();
        turned.samples.chunks_exact_mut(width).for_each(|row| row.rotate_left(by));
        turned
    };
    let roughness = |picture: &Image| {
        picture.distance(&turned(picture, 1)) / (picture.centered().magnitude() + level)
    };
    let rough = if tear > 0 { GARBAGE.0 } else { GARBAGE.1 };
    let fill = if tear > 0 { now.mean() } else { GREY * level };
    // A dark or foggy picture is even too, but not that much more than the last one.
    let unevenness = now.map(|sample| sample - fill).magnitude();
    unevenness < (EVEN * level).min(before.centered().magnitude() / 10.0).max(level / 4.0)
        || (roughness(&now) > rough && roughness(&before) < SMOOTHER * roughness(&now))
        || (width / 8..width - width / 8)
            .any(|by| turned(&now, by).distance(&before) < SLIPPED * now.distance(&before))
}
