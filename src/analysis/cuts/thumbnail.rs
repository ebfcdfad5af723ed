//! A frame, shrunk until noise and compression no longer show.

use std::ops::Range;

use crate::{Plane, Sample};

/// The most samples along the longer side.
const LONGER_SIDE: usize = 128;
/// Rows that are averaged for one sample, at most. More would only take time.
const ROWS_READ: usize = 6;
/// A line whose samples differ by less than this many levels may be part of a bar.
const FLAT: f32 = 3.0;
/// The share of each side that bars may take: upright video in a wide frame leaves a third.
const WIDEST_BAR: f32 = 0.36;

/// Samples in 8-bit levels, row after row.
#[derive(Clone)]
pub(super) struct Thumbnail {
    pub(super) width: usize,
    pub(super) height: usize,
    pub(super) samples: Vec<f32>,
}

impl Thumbnail {
    pub(super) fn of<T: Sample>(frame: &Plane<'_, T>, depth: u32) -> Self {
        let factor = frame.width().max(frame.height()).div_ceil(LONGER_SIDE);
        let (across, down) = (factor.min(frame.width()), factor.min(frame.height()));
        let (width, height) = (frame.width() / across, frame.height() / down);
        let (mut samples, mut columns) =
            (Vec::with_capacity(width * height), vec![0; frame.width()]);
        for y in 0..height {
            let rows = (y * down..(y + 1) * down).step_by(down.div_ceil(ROWS_READ));
            let unit = 1.0 / ((rows.len() * across) << (depth - 8)) as f32;
            columns.fill(0);
            for row in rows {
                columns
                    .iter_mut()
                    .zip(frame.row(row))
                    .for_each(|(sum, &sample)| *sum += sample.into());
            }
            samples.extend(
                columns.chunks_exact(across).map(|sums| sums.iter().sum::<i32>() as f32 * unit),
            );
        }
        Self { width, height, samples }
    }

    pub(super) fn from_fn(
        width: usize,
        height: usize,
        sample: impl Fn(usize, usize) -> f32,
    ) -> Self {
        let mut samples = Vec::with_capacity(width * height);
        (0..height).for_each(|y| samples.extend((0..width).map(|x| sample(x, y))));
        Self { width, height, samples }
    }

    #[inline]
    pub(super) fn at(&self, x: usize, y: usize) -> f32 {
        self.samples[y * self.width + x]
    }

    /// The mean and the standard deviation.
    pub(super) fn mean_and_contrast(&self) -> (f32, f32) {
        let count = self.samples.len() as f32;
        let mean = self.samples.iter().sum::<f32>() / count;
        (
            mean,
            (self.samples.iter().map(|sample| (sample - mean).powi(2)).sum::<f32>() / count).sqrt(),
        )
    }

    /// The columns and rows that are left without flat bars at the sides.
    pub(super) fn within_bars(&self) -> [Range<usize>; 2] {
        let column = |x: usize| is_flat((0..self.height).map(|y| self.at(x, y)));
        let row = |y: usize| is_flat((0..self.width).map(|x| self.at(x, y)));
        [trimmed(self.width, column), trimmed(self.height, row)]
    }

    pub(super) fn crop(&self, [columns, rows]: &[Range<usize>; 2]) -> Self {
        Self::from_fn(columns.len(), rows.len(), |x, y| self.at(columns.start + x, rows.start + y))
    }

    /// The mean of the square of `radius` around each sample, as far as it is in the picture.
    pub(super) fn blurred(&self, radius: usize) -> Self {
        let near =
            |at: usize, length: usize| at.saturating_sub(radius)..length.min(at + radius + 1);
        let mut samples = Vec::with_capacity(self.samples.len());
        let (mut columns, mut running) = (vec![0.0; self.width], vec![0.0; self.width + 1]);
        for rows in (0..self.height).map(|y| near(y, self.height)) {
            columns.fill(0.0);
            for row in self.samples.chunks(self.width).take(rows.end).skip(rows.start) {
                columns.iter_mut().zip(row).for_each(|(sum, sample)| *sum += sample);
            }
            (0..self.width).for_each(|x| running[x + 1] = running[x] + columns[x]);
            samples.extend((0..self.width).map(|x| near(x, self.width)).map(|span| {
                (running[span.end] - running[span.start]) / (span.len() * rows.len()) as f32
            }));
        }
        Self { samples, ..*self }
    }
}

fn is_flat(line: impl Iterator<Item = f32>) -> bool {
    let (low, high) = line.fold((f32::MAX, f32::MIN), |(low, high), v| (low.min(v), high.max(v)));
    high - low < FLAT
}

fn trimmed(length: usize, is_flat: impl Fn(usize) -> bool) -> Range<usize> {
    let most = (WIDEST_BAR * length as f32) as usize;
    // The line next to a bar is partly bar.
    let bar = |flat_lines: usize| if flat_lines > 0 { most.min(flat_lines + 1) } else { 0 };
    let before = (0..most).take_while(|&line| is_flat(line)).count();
    let after = (0..most).take_while(|&line| is_flat(length - 1 - line)).count();
    bar(before)..length - bar(after)
}
