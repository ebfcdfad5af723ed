//! Crops, resizes and stores a picture row by row, so that it never has to exist whole.

#[cfg(target_arch = "x86_64")]
mod avx2;
#[cfg(target_arch = "x86_64")]
mod avx512;
mod filter;
mod portable;
mod store;

use macroblock_core::picture::{PROBES, Reshape, Taps};
use macroblock_core::{PlaneMut, Result};

use self::filter::Across;
use self::portable::{GROUP, ROWS};
use self::store::{Store, resize};
use crate::SimdLevel;

/// Takes the rows of a window in order. It keeps its memory from one picture to the next.
#[derive(Default)]
pub(crate) struct Reshaper {
    across: Across,
    down: Taps,
    /// The latest rows of the window, and of the first pass.
    source: Ring,
    middle: Ring,
    /// The latest rows of the second pass.
    results: Ring,
    /// Where the rows start that one result is made of.
    starts: Vec<usize>,
    /// The rows that have come, and those that have been made.
    taken: usize,
    made: usize,
    /// The probes that have been measured, and their sum.
    probed: usize,
    roughness: u32,
    store: Store,
}

/// Rows that are used in turn. Each starts a cache line.
#[derive(Default)]
struct Ring {
    bytes: Vec<u8>,
    origin: usize,
    stride: usize,
    /// One less than the number of rows, which is a power of two.
    mask: usize,
}

impl Ring {
    fn fit(&mut self, row_bytes: usize, rows: usize) -> Result<()> {
        (self.stride, self.mask) =
            (row_bytes.next_multiple_of(GROUP) + GROUP, rows.next_power_of_two() - 1);
        resize(&mut self.bytes, self.stride.saturating_mul(self.mask + 1).saturating_add(GROUP))?;
        self.origin = self.bytes.as_ptr().addr().wrapping_neg() % GROUP;
        Ok(())
    }

    fn start(&self, row: usize) -> usize {
        self.origin + (row & self.mask) * self.stride
    }

    /// `count` rows that do not wrap round.
    fn rows(&mut self, first: usize, count: usize) -> &mut [u8] {
        let start = self.start(first);
        &mut self.bytes[start..][..count * self.stride]
    }
}

/// The first of the [`ROWS`] that row `y` completes, if it does so or is the last of `rows`.
fn full_group(y: usize, rows: usize) -> Option<usize> {
    (y % ROWS == ROWS - 1 || y + 1 == rows).then_some(y - y % ROWS)
}

fn is_resized(plan: &Reshape) -> bool {
    !(plan.across.is_copy() && plan.down.is_copy())
}

impl Reshaper {
    pub(crate) fn start(
        &mut self,
        level: SimdLevel,
        plan: &Reshape,
        output: &PlaneMut<'_>,
    ) -> Result<()> {
        plan.check_output(output.width(), output.height())?;
        (self.taken, self.made, self.roughness) = (0, 0, 0);
        self.probed = if plan.roughness_limit.is_some() { 0 } else { PROBES };
        if is_resized(plan) {
            let row_bytes = plan.across.results() * plan.channels;
            self.across.load(level, &plan.across, plan.channels);
            self.down.load(&plan.down);
            let window_bytes = plan.window.width * plan.channels;
            // The pass down the columns comes first in a picture that is stored on its side.
            let (source_rows, middle) = match plan.turn.swaps_sides() {
                true => (self.down.count.max(ROWS), (window_bytes, ROWS)),
                false => (ROWS, (row_bytes, self.down.count + ROWS - 1)),
            };
            self.source.fit(window_bytes, source_rows)?;
            self.middle.fit(middle.0, middle.1)?;
            self.results.fit(row_bytes, ROWS)?;
        }
        self.store.start(plan)
    }

    /// Whether the rows so far have not been too rough.
    pub(crate) fn is_smooth(&self, plan: &Reshape) -> bool {
        plan.roughness_limit.is_none_or(|limit| self.roughness <= limit)
    }

    /// Lets `fill` write the window's next row. After the last one, `output` is complete.
    pub(crate) fn push(
        &mut self,
        level: SimdLevel,
        plan: &Reshape,
        output: &mut PlaneMut<'_>,
        fill: impl FnOnce(&mut [u8]),
    ) -> Result<()> {
        let y = self.taken;
        self.taken += 1;
        if !is_resized(plan) {
            return self.store.put((plan, y), output, fill);
        }
        fill(&mut self.source.rows(y, 1)[..plan.window.width * plan.channels]);
        self.probe(plan, y);
        let is_down_first = plan.turn.swaps_sides();
        if !is_down_first {
            let Some(first) = full_group(y, plan.window.height) else { return Ok(()) };
            self.across.run(level, self.source.rows(first, ROWS), self.middle.rows(first, ROWS));
        }
        while let Some(first) = self.down.firsts.get(self.made).map(|&first| first as usize)
            && first + self.down.count <= self.taken
        {
            let (y, len) = (self.made, self.down.count.next_multiple_of(2));
            let (from, to) = match is_down_first {
                true => (&self.source, self.middle.rows(y, 1)),
                false => (&self.middle, self.results.rows(y, 1)),
            };
            self.starts.clear();
            self.starts.extend((first..first + len).map(|row| from.start(row)));
            let (weights, end) =
                (&self.down.weights[y * self.down.stride()..][..len], to.len() - GROUP);
            filter::down(level, &from.bytes, &self.starts, weights, &mut to[..end]);
            self.made += 1;
            let Some(first) = full_group(y, plan.down.results()) else { continue };
            if is_down_first {
                self.across.run(
                    level,
                    self.middle.rows(first, ROWS),
                    self.results.rows(first, ROWS),
                );
            }
            for y in first..self.made {
                let copy =
                    |row: &mut [u8]| row.copy_from_slice(&self.results.rows(y, 1)[..row.len()]);
                self.store.put((plan, y), output, copy)?;
            }
        }
        Ok(())
    }

    /// Measures the probes that lie above row `below`.
    fn probe(&mut self, plan: &Reshape, below: usize) {
        let step = plan.channels;
        while self.probed < PROBES
            && let (x, y) = plan.probe(self.probed)
            && y < below
        {
            let [above, own, below] =
                [y - 1, y, y + 1].map(|row| self.source.start(row) + x * step);
            for channel in 0..step.min(3) {
                let at = |start: usize| i32::from(self.source.bytes[start + channel]);
                let across = 2 * at(own) - at(own - step) - at(own + step);
                let down = 2 * at(own) - at(above) - at(below);
                self.roughness += (across * across + down * down) as u32;
            }
            self.probed += 1;
        }
    }
}
