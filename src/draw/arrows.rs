//! Arrows, spaced and sized to stay readable at any frame and block size.

use super::canvas::{Pen, Picture, Point, Rgb};
use super::palette;
use crate::{BlockMotion, MotionField};

/// About this many arrows fit across a large picture.
const ARROWS_ACROSS: usize = 56;
/// Arrows are never closer than this many pixels.
const LEAST_SPACING: usize = 16;
/// No arrow is drawn longer than this many times the one in the legend.
const LONGEST: f32 = 2.5;

/// Draws one arrow for each group of blocks, and returns the length that stands for `scale`.
pub(super) fn draw(
    picture: &mut Picture,
    field: &MotionField,
    motion: impl Fn(&BlockMotion) -> Point,
    scale: f32,
) -> f32 {
    let block = field.grid().block;
    let side = block.width().max(block.height());
    let wanted = LEAST_SPACING.max(picture.width().max(picture.height()) / ARROWS_ACROSS);
    let spacing = side.max((wanted + side * 2 / 3) / side * side);
    let (across, down) = (spacing / block.width(), spacing / block.height());
    let full_length = 1.5 * spacing as f32;

    for row in (0..field.rows()).step_by(down) {
        for column in (0..field.columns()).step_by(across) {
            let group =
                (0..across * down).filter_map(|n| field.get(column + n % across, row + n / across));
            let Some(block) = group.max_by(|a, b| a.confidence.total_cmp(&b.confidence)) else {
                continue;
            };
            let corner = field.grid().corner(column, row);
            let center = |start: usize| (start + spacing / 2) as f32;
            let (x, y) = motion(&block);
            let gain = full_length / scale.max(x.hypot(y) / LONGEST);
            let opacity = (0.12 + 1.6 * block.confidence).min(1.0);
            let (center, vector) = ((center(corner.0), center(corner.1)), (x * gain, y * gain));
            arrow(picture, center, vector, palette::direction(x, y), full_length, opacity);
        }
    }
    full_length
}

/// Draws an arrow through `center`, or a dot where it would be too short to point.
pub(super) fn arrow(
    picture: &mut Picture,
    center: Point,
    vector: Point,
    colour: Rgb,
    full_length: f32,
    opacity: f32,
) {
    let width = (full_length / 22.0).clamp(1.3, 4.0);
    let pen = Pen { colour, width, outline: 0.5 + 0.3 * width, opacity };
    let length = vector.0.hypot(vector.1);
    if length < width {
        let dot = Pen { colour: [235; 3], opacity: 0.45 * opacity, ..pen };
        return picture.stroke(&[(center, center)], dot);
    }
    let (x, y) = (vector.0 / length, vector.1 / length);
    let at = |along: f32, aside: f32| {
        (center.0 + along * x - aside * y, center.1 + along * y + aside * x)
    };
    let (half, head) = (length / 2.0, (0.6 * length).min(3.2 * width));
    let tip = at(half, 0.0);
    let ends = [at(-half, 0.0), at(half - head, 0.55 * head), at(half - head, -0.55 * head)];
    picture.stroke(&ends.map(|end| (end, tip)), pen);
}
