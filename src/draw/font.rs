//! The few characters that legends need, as pen strokes that scale to any size.

use super::canvas::{Pen, Picture, Point};

/// The distance from one character to the next, where a digit is 4 wide and 6 high.
const ADVANCE: f32 = 5.8;

/// Lines through points, with a comma where the pen lifts. A point is two digits: x, then y down.
fn strokes(character: char) -> &'static str {
    match character {
        '0' => "10 30 41 45 36 16 05 01 10",
        '1' => "11 20 26, 16 36",
        '2' => "01 10 30 41 42 06 46",
        '3' => "01 10 30 41 42 33 44 45 36 16 05, 23 33",
        '4' => "36 30 04 44",
        '5' => "40 00 02 32 43 45 36 16 05",
        '6' => "30 20 02 05 16 36 45 44 33 03",
        '7' => "00 40 16",
        '8' => "13 02 01 10 30 41 42 33 13 04 05 16 36 45 44 33",
        '9' => "16 26 44 41 30 10 01 02 13 43",
        '.' => "26 26",
        '-' => "13 43",
        '%' => "06 40, 00 10 11 01 00, 35 45 46 36 35",
        'a' => "12 32 43 46 16 05 14 44",
        'e' => "04 44 43 32 12 03 05 16 36",
        'f' => "40 30 21 26, 12 42",
        'l' => "10 20 26, 16 36",
        'm' => "06 02 32 43 46, 22 26",
        'o' => "12 32 43 45 36 16 05 03 12",
        'p' => "08 02 32 43 45 36 06",
        'r' => "12 16, 13 32 42",
        's' => "42 12 03 14 34 45 36 06",
        'v' => "02 26 42",
        'x' => "02 46, 42 06",
        _ => "",
    }
}

/// The width of `text` whose digits are `height` pixels high.
pub(super) fn width(text: &str, height: f32) -> f32 {
    (text.len() as f32 * ADVANCE - (ADVANCE - 4.0)) * height / 6.0
}

/// Writes `text` in white, with its top left corner at `corner`.
pub(super) fn write(picture: &mut Picture, text: &str, corner: Point, height: f32) {
    let unit = height / 6.0;
    let pen = Pen { colour: [255; 3], width: 0.8 * unit, outline: 0.0, opacity: 1.0 };
    for (index, character) in text.chars().enumerate() {
        let left = corner.0 + index as f32 * ADVANCE * unit;
        let point = |digits: &str| {
            let at = |axis: usize| f32::from(digits.as_bytes()[axis] - b'0') * unit;
            (left + at(0), corner.1 + at(1))
        };
        let segments = strokes(character).split(',').flat_map(|line| {
            let points = line.split_whitespace().map(point);
            points.clone().zip(points.skip(1))
        });
        picture.stroke(&segments.collect::<Vec<_>>(), pen);
    }
}
