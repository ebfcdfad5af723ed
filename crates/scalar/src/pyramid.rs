//! The planes that are derived from each frame.

use macroblock_core::Result;
use macroblock_core::motion::pass::{
    DETAIL_BIAS, DETAIL_CENTER, DETAIL_RADIUS, DETAIL_SHIFT, Derived, Filter, unknown_pass,
};

use super::matching::Picture;

/// Makes `plane` from `source`, whose samples have `bit_depth` bits.
pub(super) fn derive(plane: &Derived, source: &Picture, bit_depth: u32) -> Result<Picture> {
    let narrow = |x: i32, y: i32| (source.at(x, y) >> (bit_depth - 8)).min(255);
    let square_sum = |left: i32, top: i32, side: i32| -> i32 {
        (top..top + side).flat_map(|y| (left..left + side).map(move |x| narrow(x, y))).sum()
    };
    Ok(match plane.filter {
        Filter::Halve => Picture::from_fn(plane.width, plane.height, |x, y| {
            (square_sum(2 * x, 2 * y, 2) + 2) >> 2
        }),
        Filter::Detail => Picture::from_fn(plane.width, plane.height, |x, y| {
            let sum = square_sum(x - DETAIL_RADIUS, y - DETAIL_RADIUS, 2 * DETAIL_RADIUS + 1);
            (DETAIL_BIAS + ((DETAIL_CENTER * narrow(x, y) - sum) >> DETAIL_SHIFT)).clamp(0, 255)
        }),
        _ => return Err(unknown_pass(plane)),
    })
}
