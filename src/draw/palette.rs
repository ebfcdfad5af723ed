//! The colours of directions and of errors.

use std::f32::consts::TAU;

use super::canvas::{Rgb, mix};

/// The Middlebury flow wheel, clockwise from the right: each colour and the steps to the next.
/// The steps are uneven so that the change of hue looks even.
const WHEEL: [(Rgb, f32); 6] = [
    ([255, 0, 0], 15.0),
    ([255, 255, 0], 6.0),
    ([0, 255, 0], 4.0),
    ([0, 255, 255], 11.0),
    ([0, 0, 255], 13.0),
    ([255, 0, 255], 6.0),
];
const WHEEL_STEPS: f32 = 55.0;

/// Ever brighter, so that it also reads without colour vision.
const HEAT: [Rgb; 5] = [[0, 0, 16], [80, 18, 120], [190, 55, 85], [250, 145, 20], [255, 255, 190]];

fn hue(x: f32, y: f32) -> Rgb {
    let mut steps = (y.atan2(x) / TAU).rem_euclid(1.0) * WHEEL_STEPS;
    for (index, &(colour, length)) in WHEEL.iter().enumerate() {
        if steps < length {
            return mix(colour, WHEEL[(index + 1) % WHEEL.len()].0, steps / length);
        }
        steps -= length;
    }
    WHEEL[0].0
}

/// White at rest, the full hue at length 1, and darker beyond.
pub(super) fn wheel(x: f32, y: f32) -> Rgb {
    let length = x.hypot(y);
    mix(mix([255; 3], hue(x, y), length), [0; 3], (0.25 * (length - 1.0)).min(0.35))
}

/// The wheel's hue, lightened so that blue also stands out from a black outline.
pub(super) fn direction(x: f32, y: f32) -> Rgb {
    let colour = hue(x, y);
    mix(colour, [255; 3], 0.4 - 0.25 * f32::from(colour[1]) / 255.0)
}

/// The colour for `position` from 0 to 1.
pub(super) fn heat(position: f32) -> Rgb {
    let position = position.clamp(0.0, 1.0) * (HEAT.len() - 1) as f32;
    let index = (position as usize).min(HEAT.len() - 2);
    mix(HEAT[index], HEAT[index + 1], position - index as f32)
}
