//! Turns the rows of a resized window, pads them, and stores them as the output has them.

use macroblock_core::frame::Turn;
use macroblock_core::memory::reserve;
use macroblock_core::picture::{Reshape, Storage};
use macroblock_core::{Plane, PlaneMut, Result};

/// Rows that are turned together: enough to fill cache lines of the output.
const BAND: usize = 32;

#[derive(Default)]
pub(super) struct Store {
    /// The rows that wait to be turned.
    band: Vec<u8>,
    /// The output as plain pixels, unless it is stored so.
    pixels: Vec<u8>,
}

/// Gives `bytes` a length, or fails where growing a vector would abort the process.
pub(super) fn resize(bytes: &mut Vec<u8>, len: usize) -> Result<()> {
    reserve(bytes, len).map(|()| bytes.resize(len, 0))
}

impl Store {
    pub(super) fn start(&mut self, plan: &Reshape) -> Result<()> {
        let (is_turned, is_plain) = (plan.turn != Turn::NONE, plan.storage == Storage::default());
        resize(
            &mut self.band,
            if is_turned { BAND * plan.across.results() * plan.channels } else { 0 },
        )?;
        resize(
            &mut self.pixels,
            if is_plain { 0 } else { plan.size.0 * plan.size.1 * plan.channels },
        )
    }

    /// Lets `fill` write row `y`. After the last one, `output` is complete.
    pub(super) fn put(
        &mut self,
        (plan, y): (&Reshape, usize),
        output: &mut PlaneMut<'_>,
        fill: impl FnOnce(&mut [u8]),
    ) -> Result<()> {
        let (width, rows, channels) = (plan.across.results(), plan.down.results(), plan.channels);
        let mut canvas = match &mut self.pixels[..] {
            [] => output.reborrow(),
            pixels => PlaneMut::new(pixels, plan.size.0 * channels, plan.size.1)?,
        };
        if plan.turn == Turn::NONE {
            fill(
                &mut canvas.row_mut(plan.place.y + y)[plan.place.x * channels..]
                    [..width * channels],
            );
        } else {
            fill(&mut self.band[y % BAND * width * channels..][..width * channels]);
            let count = y % BAND + 1;
            if count == BAND || y + 1 == rows {
                let is_reversed = plan.turn.stored_point((0, 0), (2, 2)).1 == 1;
                let (left, top) =
                    plan.turn.size(0, if is_reversed { rows - 1 - y } else { y + 1 - count });
                let (size, stride) = (plan.turn.size(width, count), canvas.stride());
                let start = (plan.place.y + top) * stride + (plan.place.x + left) * channels;
                let data = &mut canvas.data_mut()[start..];
                let mut target = PlaneMut::with_stride(data, size.0 * channels, size.1, stride)?;
                plan.turn.apply(
                    &Plane::with_stride(&self.band, width * channels, count, width * channels)?,
                    channels,
                    &mut target,
                )?;
            }
        }
        if y + 1 == rows {
            if plan.is_padded() {
                pad(plan, &mut canvas);
            }
            match channels {
                _ if self.pixels.is_empty() => {}
                1 => store::<1>(plan, &self.pixels, output),
                3 => store::<3>(plan, &self.pixels, output),
                _ => store::<4>(plan, &self.pixels, output),
            }
        }
        Ok(())
    }
}

fn pad(plan: &Reshape, canvas: &mut PlaneMut<'_>) {
    let (place, channels) = (plan.place, plan.channels);
    let blacken = |bytes: &mut [u8]| match channels {
        4 => bytes.as_chunks_mut().0.fill([0, 0, 0, 255]),
        _ => bytes.fill(0),
    };
    for (y, row) in canvas.rows_mut().enumerate() {
        if (place.y..place.y + place.height).contains(&y) {
            blacken(&mut row[..place.x * channels]);
            blacken(&mut row[(place.x + place.width) * channels..]);
        } else {
            blacken(row);
        }
    }
}

/// Stores pixels of `N` bytes channel by channel, or as floats, or both.
fn store<const N: usize>(plan: &Reshape, pixels: &[u8], output: &mut PlaneMut<'_>) {
    for channel in 0..N {
        let floats = plan.storage.floats(channel).map(|floats| floats.map(f32::to_ne_bytes));
        for (y, row) in pixels.as_chunks::<N>().0.chunks_exact(plan.size.0).enumerate() {
            let levels = row.iter().map(|pixel| pixel[channel]);
            let target =
                output.row_mut(if plan.storage.is_planar { channel * plan.size.1 + y } else { y });
            match &floats {
                None => target.iter_mut().zip(levels).for_each(|(to, level)| *to = level),
                Some(floats) if plan.storage.is_planar => {
                    let values = target.as_chunks_mut().0.iter_mut().zip(levels);
                    values.for_each(|(to, level)| *to = floats[usize::from(level)]);
                }
                Some(floats) => {
                    let pixels = target.as_chunks_mut().0.as_chunks_mut::<N>().0.iter_mut();
                    pixels
                        .zip(levels)
                        .for_each(|(to, level)| to[channel] = floats[usize::from(level)]);
                }
            }
        }
    }
}
