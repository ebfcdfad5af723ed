//! Cropping, resizing and storing a picture, one value at a time.

use macroblock_core::picture::{PROBES, Reshape, Taps, WEIGHT_BITS};
use macroblock_core::{Plane, PlaneBuf, PlaneMut, Result, Sample};

/// Result `index` of a line whose samples `sample` gives.
fn filter(taps: &Taps, index: usize, peak: u16, sample: impl Fn(usize) -> i32) -> u16 {
    let terms = (taps.firsts[index] as usize..).zip(taps.of(index));
    let sum: i32 = terms.map(|(at, &weight)| i32::from(weight) * sample(at)).sum();
    ((sum + (1 << (WEIGHT_BITS - 1))) >> WEIGHT_BITS).clamp(0, peak.into()) as u16
}

/// What `plan` makes of pixels whose samples go up to `peak`, before they are stored.
pub fn reshaped<T: Sample>(
    pixels: &Plane<'_, T>,
    plan: &Reshape,
    peak: u16,
) -> Result<PlaneBuf<u16>> {
    let (window, channels, place) = (plan.window_of(pixels)?, plan.channels, plan.place);
    let [first, second] = plan.passes().map(|axis| {
        let mut taps = Taps::default();
        taps.load(axis);
        taps
    });
    let resized = (plan.across.results(), plan.down.results());
    let (_, lines) = plan.turn.size(plan.window.width, plan.window.height);
    let rows_done = PlaneBuf::from_fn(place.width * channels, lines, |x, line| {
        filter(&first, x / channels, peak, |at| {
            let (column, row) = plan.turn.size(at, line);
            window.row(row)[column * channels + x % channels].into()
        })
    })?;
    let rows_done = rows_done.as_plane();
    PlaneBuf::from_fn(plan.size.0 * channels, plan.size.1, |x, y| {
        let (channel, x, y) =
            (x % channels, (x / channels).wrapping_sub(place.x), y.wrapping_sub(place.y));
        if x >= place.width || y >= place.height {
            return if channel == 3 { peak } else { 0 };
        }
        let (x, y) = plan.turn.stored_point((x as isize, y as isize), resized);
        let (x, y) = plan.turn.size(x, y);
        filter(&second, y as usize, peak, |at| {
            rows_done.row(at)[x as usize * channels + channel].into()
        })
    })
}

fn roughness(window: &Plane<'_>, plan: &Reshape) -> u32 {
    let at_probe = |number, channel| {
        let (x, y) = plan.probe(number);
        let at = |x: usize, y: usize| i32::from(window.row(y)[x * plan.channels + channel]);
        let across = 2 * at(x, y) - at(x - 1, y) - at(x + 1, y);
        let down = 2 * at(x, y) - at(x, y - 1) - at(x, y + 1);
        (across * across + down * down) as u32
    };
    (0..plan.channels.min(3))
        .flat_map(|channel| (0..PROBES).map(move |n| at_probe(n, channel)))
        .sum()
}

pub(super) fn reshape(
    pixels: &Plane<'_>,
    plan: &Reshape,
    output: &mut PlaneMut<'_>,
) -> Result<bool> {
    plan.check_output(output.width(), output.height())?;
    let (levels, channels, window) =
        (reshaped(pixels, plan, 255)?, plan.channels, plan.window_of(pixels)?);
    for channel in 0..channels {
        let floats = plan.storage.floats(channel);
        for (x, y) in (0..plan.size.1).flat_map(|y| (0..plan.size.0).map(move |x| (x, y))) {
            let (at, row) = match plan.storage.is_planar {
                true => (x, output.row_mut(channel * plan.size.1 + y)),
                false => (x * channels + channel, output.row_mut(y)),
            };
            let level = levels.as_plane().row(y)[x * channels + channel];
            match &floats {
                Some(floats) => {
                    row[4 * at..][..4].copy_from_slice(&floats[level as usize].to_ne_bytes())
                }
                None => row[at] = level as u8,
            }
        }
    }
    Ok(plan.roughness_limit.is_none_or(|limit| roughness(&window, plan) <= limit))
}
