//! The key in a picture's bottom left corner.

use super::canvas::{Picture, Point, Rgb, mix};
use super::{arrows, font, palette};
use crate::Region;

/// An arrow of the length that stands for `scale` pixels.
pub(super) fn arrow(picture: &mut Picture, scale: f32, length: f32) {
    let (label, text) = (format!("{scale} px"), text_height(picture));
    let size = (length + text + font::width(&label, text), 1.2 * text);
    let Some((x, y)) = panel(picture, size) else { return };
    let center = (x + length / 2.0, y + size.1 / 2.0);
    arrows::arrow(picture, center, (length, 0.0), [255; 3], length, 1.0);
    font::write(picture, &label, (x + length + text, y), text);
}

/// The colour wheel, whose rim is `scale` pixels.
pub(super) fn wheel(picture: &mut Picture, scale: f32) {
    let (label, text) = (format!("{scale} px"), text_height(picture));
    let (radius, label_width) = (3.0 * text, font::width(&label, text));
    let size = (label_width.max(2.0 * radius), 2.0 * radius + 1.8 * text);
    let Some((left, top)) = panel(picture, size) else { return };
    let center = (left + size.0 / 2.0, top + radius);
    picture.shade(region((left, top), size), |x, y, pixel| {
        let (x, y) = (x - center.0, y - center.1);
        mix(pixel, palette::wheel(x / radius, y / radius), radius - x.hypot(y))
    });
    font::write(picture, &label, (center.0 - label_width / 2.0, top + size.1 - 1.2 * text), text);
}

/// A strip of `colour` from 0 to 1, labelled from `low` to `high` in some `unit`.
pub(super) fn bar(
    picture: &mut Picture,
    colour: impl Fn(f32) -> Rgb,
    low: f32,
    high: f32,
    unit: &str,
) {
    let (low, high, text) = (low.to_string(), format!("{high} {unit}"), text_height(picture));
    let high_width = font::width(&high, text);
    let size = (font::width(&low, text) + 3.0 * text + high_width, 2.6 * text);
    let Some((left, top)) = panel(picture, size) else { return };
    picture.shade(region((left, top), (size.0, text)), |x, _, _| colour((x - left) / size.0));
    font::write(picture, &low, (left, top + 1.6 * text), text);
    font::write(picture, &high, (left + size.0 - high_width, top + 1.6 * text), text);
}

fn text_height(picture: &Picture) -> f32 {
    (picture.width().min(picture.height()) as f32 / 56.0).round().max(8.0)
}

/// Darkens a panel around contents of `size`, and returns their corner. There is none if it
/// would hide much of the picture.
fn panel(picture: &mut Picture, size: Point) -> Option<Point> {
    let margin = (0.7 * text_height(picture)).round();
    let outer = (size.0 + 2.0 * margin, size.1 + 2.0 * margin);
    if 1.8 * outer.0 > picture.width() as f32 || 2.2 * outer.1 > picture.height() as f32 {
        return None;
    }
    let top = (picture.height() as f32 - margin - outer.1).round();
    picture.shade(region((margin, top), outer), |_, _, pixel| mix(pixel, [24; 3], 0.93));
    Some((2.0 * margin, top + margin))
}

fn region(corner: Point, size: Point) -> Region {
    Region::new(
        corner.0 as usize,
        corner.1 as usize,
        size.0.ceil() as usize,
        size.1.ceil() as usize,
    )
}
