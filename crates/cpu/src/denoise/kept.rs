//! The frames that a session keeps.

use macroblock_core::denoise::DenoisePlan;
use macroblock_core::denoise::constants::{FLOW_SPREAD, MARGIN};
use macroblock_core::memory::zeroed;
use macroblock_core::{Plane, Result, Sample};
use macroblock_threads::Threads;

/// Samples are held less this, so that 16 bits fit a signed multiplication.
pub(super) const BIAS: i32 = 1 << 15;

/// The place inside `0..size` that a mirror at each end shows `at`.
#[inline(always)]
pub(super) fn mirrored(at: i32, size: i32) -> i32 {
    (if at < 0 { !at } else { at.min(2 * size - 1 - at) }).max(0).min(size - 1)
}

/// A plane inside a mirrored margin.
pub(super) struct Padded {
    pub(super) samples: Vec<i16>,
    pub(super) size: [i32; 2],
    pub(super) stride: usize,
}

impl Padded {
    fn new((width, height): (usize, usize)) -> Result<Self> {
        let [stride, rows] = [width, height].map(|side| side + 2 * MARGIN as usize);
        Ok(Self { samples: zeroed(stride * rows)?, size: [width as i32, height as i32], stride })
    }

    pub(super) fn load<T: Sample>(&mut self, threads: &Threads, source: &Plane<'_, T>, depth: u32) {
        let [width, height] = self.size;
        threads.for_each_chunk(&mut self.samples, self.stride, |y, row| {
            let source = source.row(mirrored(y as i32 - MARGIN, height) as usize);
            for (held, &sample) in row[MARGIN as usize..].iter_mut().zip(source) {
                *held = ((sample.into().min((1 << depth) - 1) << (16 - depth)) - BIAS) as i16;
            }
            for x in (-MARGIN..0).chain(width..width + MARGIN) {
                row[(x + MARGIN) as usize] = row[(mirrored(x, width) + MARGIN) as usize];
            }
        });
    }
}

/// A frame, and what is known at its cells.
pub(super) struct Kept {
    pub(super) planes: Vec<Padded>,
    pub(super) cells: [i32; 2],
    pub(super) brightness: Vec<i32>,
    /// Packed vectors to the frame before, and to the one after.
    pub(super) motion: [Vec<i32>; 2],
}

/// Four places around a cell along an axis, at odd multiples of `step`.
fn around(cell: usize, step: usize, size: usize) -> [usize; 4] {
    [0, 2, 4, 6].map(|steps| (4 * cell + steps * step).saturating_sub(3 * step).min(size - 1))
}

impl Kept {
    pub(super) fn new(plan: &DenoisePlan) -> Result<Self> {
        let (across, down) = plan.cells();
        let cells = || zeroed(across * down);
        Ok(Self {
            planes: plan
                .planes()
                .map(|plane| Padded::new(plan.size(plane)))
                .collect::<Result<_>>()?,
            cells: [across as i32, down as i32],
            brightness: cells()?,
            motion: [cells()?, cells()?],
        })
    }

    pub(super) fn note_brightness(&mut self, threads: &Threads) {
        let (luma, margin) = (&self.planes[0], MARGIN as usize);
        let [width, height] = luma.size.map(|side| side as usize);
        threads.for_each_chunk(&mut self.brightness, self.cells[0] as usize, |y, cells| {
            let rows = around(y, 1, height)
                .map(|y| &luma.samples[(y + margin) * luma.stride + margin..][..width]);
            for (x, cell) in cells.iter_mut().enumerate() {
                let column =
                    |x: usize| rows.iter().map(|row| i32::from(row[x]) + BIAS).sum::<i32>();
                *cell = around(x, 1, width).into_iter().map(column).sum::<i32>() >> 12;
            }
        });
    }

    pub(super) fn note_motion(&mut self, threads: &Threads, side: usize, flow: &Plane<'_, i32>) {
        threads.for_each_chunk(&mut self.motion[side], self.cells[0] as usize, |y, cells| {
            let (middle, rows) =
                (flow.row(4 * y), around(y, 2, flow.height()).map(|y| flow.row(y)));
            for (x, cell) in cells.iter_mut().enumerate() {
                let near = around(x, 2, flow.width()).map(|x| rows.map(|row| row[x]));
                // The shift picks a component of the packed vectors.
                let smoothed = |shift: i32| {
                    let own = middle[4 * x] << shift >> 16;
                    let apart =
                        |word: &i32| ((word << shift >> 16) - own).clamp(-FLOW_SPREAD, FLOW_SPREAD);
                    own + ((near.as_flattened().iter().map(apart).sum::<i32>() + 8) >> 4)
                };
                *cell = smoothed(16) & 0xffff | smoothed(0) << 16;
            }
        });
    }
}
