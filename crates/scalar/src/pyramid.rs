//! The planes that are derived from each frame.

use macroblock_core::Result;
use macroblock_core::motion::pass::{
    DETAIL_LIMIT, DETAIL_RADIUS, DETAIL_SHIFT, Derived, Filter, RANGE_PROBES, unknown_pass,
};

use super::matching::ClampedPlane;

/// Makes `plane` from `source`. Deep samples are narrowed by `range`.
pub(super) fn derive(
    plane: &Derived,
    source: &ClampedPlane,
    range: Option<&ClampedPlane>,
) -> Result<ClampedPlane> {
    let (shift, middle) = match range {
        Some(range) => (range.at(0, 0), range.at(1, 0) + (range.at(2, 0) << 8)),
        None => (0, 128),
    };
    let narrow = |x: i32, y: i32| ((source.at(x, y) >> shift) - middle + 128).clamp(0, 255);
    let square_sum = |left: i32, top: i32, side: i32| -> i32 {
        (top..top + side).flat_map(|y| (left..left + side).map(move |x| narrow(x, y))).sum()
    };
    Ok(match plane.filter {
        Filter::Halve => ClampedPlane::from_fn(plane.width, plane.height, |x, y| {
            (square_sum(2 * x, 2 * y, 2) + 2) >> 2
        }),
        Filter::Detail => ClampedPlane::from_fn(plane.width, plane.height, |x, y| {
            let side = 2 * DETAIL_RADIUS + 1;
            let sum = square_sum(x - DETAIL_RADIUS, y - DETAIL_RADIUS, side);
            let excess = side * side * narrow(x, y) - sum;
            let limited = |term: i32| term.clamp(-DETAIL_LIMIT, DETAIL_LIMIT);
            128 + limited(excess) + limited(excess >> DETAIL_SHIFT)
        }),
        Filter::Range => {
            let bytes = measure_range(source).to_le_bytes();
            ClampedPlane::from_fn(plane.width, plane.height, |x, _| bytes[x as usize].into())
        }
        _ => return Err(unknown_pass(plane)),
    })
}

fn measure_range(source: &ClampedPlane) -> i32 {
    let places =
        |side: i32| (0..RANGE_PROBES).map(move |i| (2 * i + 1) * side / (2 * RANGE_PROBES));
    let ((width, height), mut least, mut greatest) = (source.size(), i32::MAX, 0);
    for y in places(height) {
        for x in places(width) {
            let mut three = [x - 1, x, x + 1].map(|x| source.at(x, y));
            three.sort_unstable();
            (least, greatest) = (least.min(three[1]), greatest.max(three[1]));
        }
    }
    let shift = (0..8).find(|shift| (greatest - least) >> shift < 256).unwrap_or(8);
    shift + ((least + greatest) >> (shift + 1) << 8)
}
