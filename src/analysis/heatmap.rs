//! Where things moved over a whole clip.

use super::image::{CELL, Image};
use super::sketch::Placement;
use crate::draw::{self, Picture};
use crate::{FrameFormat, Plane, PlaneBuf, Result, Sample};

/// How often each place of the picture moved by itself.
#[derive(Clone, Debug)]
pub struct Heatmap {
    /// For each cell of the first pair, the number of pairs in which it moved.
    counts: Vec<u32>,
    size: (usize, usize),
    pairs: u32,
    placement: Placement,
    /// The frame to draw on, in 8 bits, and how well it suits that.
    backdrop: PlaneBuf,
    merit: f32,
}

impl Heatmap {
    pub(super) fn new(mask: &Image, placement: Placement, format: FrameFormat) -> Result<Self> {
        let (counts, size) = (vec![0; mask.samples.len()], (mask.width, mask.height));
        let backdrop = PlaneBuf::new(format.width(), format.height())?;
        Ok(Self { counts, size, pairs: 0, placement, backdrop, merit: f32::MIN })
    }

    /// Counts the cells of a pair. Its frame becomes the backdrop if it has clearly more `merit`.
    /// `step` turns its samples into 8-bit levels.
    pub(super) fn add<T: Sample>(
        &mut self,
        mask: &Image,
        frame: &Plane<'_, T>,
        step: f32,
        merit: f32,
    ) {
        self.pairs = self.pairs.saturating_add(1);
        let (columns, rows) = self.size;
        let places = Vec::from_iter((0..columns).map(|column| column * mask.width / columns));
        for (row, counts) in self.counts.chunks_exact_mut(columns).enumerate() {
            let marks = mask.row(row * mask.height / rows);
            for (count, &place) in counts.iter_mut().zip(&places) {
                *count = count.saturating_add(u32::from(marks[place] >= 1.0));
            }
        }
        if merit > self.merit + 0.01
            && (frame.width(), frame.height()) == (self.width(), self.height())
        {
            let grey = |sample: T| (sample.into() as f32 * step) as u8;
            for (to, from) in self.backdrop.as_plane_mut().rows_mut().zip(frame.rows()) {
                // The usual step spares the caller's thread a slow conversion.
                match size_of::<T>() == 1 && step == 1.0 {
                    true => to.iter_mut().zip(from).for_each(|(to, &from)| *to = from.into() as u8),
                    false => to.iter_mut().zip(from).for_each(|(to, &from)| *to = grey(from)),
                }
            }
            self.merit = merit;
        }
    }

    /// The width of the clip's first frames.
    pub fn width(&self) -> usize {
        self.backdrop.width()
    }

    /// Their height.
    pub fn height(&self) -> usize {
        self.backdrop.height()
    }

    /// The share of the frames in which something moved at a pixel, from 0 to 1.
    pub fn at(&self, x: usize, y: usize) -> f32 {
        let Placement { part, pitch } = self.placement;
        let place = |at: usize, start: usize, length: usize, pitch: f32, cells: usize| {
            let inside = at.checked_sub(start).filter(|&inside| inside < length)?;
            let cell = ((inside as f32 + 0.5) / (pitch * CELL as f32) - 0.5)
                .clamp(0.0, (cells - 1) as f32);
            Some([(cell as usize, 1.0 - cell.fract()), (cell.ceil() as usize, cell.fract())])
        };
        let columns = place(x, part.x, part.width, pitch.0, self.size.0);
        let Some((columns, rows)) =
            columns.zip(place(y, part.y, part.height, pitch.1, self.size.1))
        else {
            return 0.0;
        };
        let along = |row: usize| -> f32 {
            columns
                .iter()
                .map(|&(column, weight)| weight * self.counts[row * self.size.0 + column] as f32)
                .sum()
        };
        rows.iter().map(|&(row, weight)| weight * along(row)).sum::<f32>() / self.pairs as f32
    }

    /// The map over a calm frame of the clip, with a legend in percent of the frames.
    ///
    /// # Errors
    /// Memory ran out.
    pub fn paint(&self) -> Result<Picture> {
        let most = self.counts.iter().copied().max().unwrap_or(0) as f32 / self.pairs as f32;
        draw::heatmap(&self.backdrop.as_plane(), most, |x, y| self.at(x, y))
    }
}
