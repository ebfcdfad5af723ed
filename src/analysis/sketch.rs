//! A frame, shrunk to what the analysis needs.

use std::sync::Arc;

use macroblock_threads::{COPY_PIECE_BYTES, Threads};

use super::image::Image;
use crate::{FrameFormat, Plane, Region, Result, Sample};

/// The most samples in a sketch, and in a thumbnail.
const SKETCH_AREA: usize = 320 * 192;
const THUMBNAIL_AREA: usize = 112 * 64;
/// From this factor on, every other row is enough. That also reads one field of interlaced video.
const SKIPS_ROWS: usize = 4;
/// When frames grow, their sketches are shrunk to the old size by at most this factor.
const MOST_SHRINKING: f32 = 2.5;

/// Means of squares of pixels, row after row, scaled to 16 bits.
#[derive(Clone, Debug)]
pub(crate) struct Sketch {
    pub(super) width: usize,
    pub(super) height: usize,
    samples: Arc<[u16]>,
    pub(super) placement: Placement,
    /// One step of the frame's own samples.
    pub(super) step: f32,
    /// The lowest and the highest sample, here and in the frames that this one [follows](Self::follow).
    pub(super) range: (u16, u16),
}

/// Where a sketch lies in its frame.
#[derive(Clone, Copy, Debug)]
pub(super) struct Placement {
    pub(super) part: Region,
    /// The pixels across and down that make a sample.
    pub(super) pitch: (f32, f32),
}

impl Placement {
    pub(super) fn to_pixels(self, (x, y): (f32, f32)) -> (f32, f32) {
        (self.part.x as f32 + x * self.pitch.0, self.part.y as f32 + y * self.pitch.1)
    }
}

impl Sketch {
    /// `part` lies inside the frame.
    pub(super) fn of<T: Sample>(frame: &Plane<'_, T>, format: FrameFormat, part: Region) -> Self {
        Self::with_threads(&Threads::new(1), frame, format, part)
    }

    /// One thread reads a frame more slowly than a GPU filters it.
    pub(crate) fn whole_frame<T: Sample>(threads: &Threads, luma: &Plane<'_, T>) -> Result<Self> {
        let whole = Region::new(0, 0, luma.width(), luma.height());
        Ok(Self::with_threads(threads, luma, luma.format()?, whole))
    }

    pub(super) fn with_threads<T: Sample>(
        threads: &Threads,
        frame: &Plane<'_, T>,
        format: FrameFormat,
        part: Region,
    ) -> Self {
        let factor = factor_for(part.width, part.height, SKETCH_AREA);
        let step = (1_u32 << (16 - format.bit_depth())) as f32;
        let (width, height) = (part.width / factor.0, part.height / factor.1);
        let mut samples = vec![0; width * height];
        let skip = if factor.1 >= SKIPS_ROWS { 2 } else { 1 };
        let band = COPY_PIECE_BYTES.div_ceil(part.width * factor.1);
        threads.copy_pieces(samples.chunks_mut(band * width).enumerate(), |(index, samples)| {
            let mut scratch = vec![0; 2 * part.width];
            for (y, samples) in (index * band..).zip(samples.chunks_mut(width)) {
                let rows =
                    ((y * factor.1).next_multiple_of(skip)..(y + 1) * factor.1).step_by(skip);
                let unit = step / (rows.len() * factor.0) as f32;
                let rows = rows.map(|row| &frame.row(part.y + row)[part.x..][..part.width]);
                let sums = add_rows(&mut scratch, rows, factor.0);
                samples
                    .iter_mut()
                    .zip(sums)
                    .for_each(|(to, &sum)| *to = (sum as f32 * unit) as u16);
            }
        });
        let range = samples.iter().fold((u16::MAX, 0), |(low, high), &v| (low.min(v), high.max(v)));
        let placement = Placement { part, pitch: (factor.0 as f32, factor.1 as f32) };
        Self { width, height, samples: samples.into(), placement, step, range }
    }

    /// Takes over what an earlier frame knows of the range that the video uses, and its size
    /// too, unless that would lose much.
    pub(super) fn follow(&mut self, earlier: &Self) {
        self.widen(earlier.range);
        let (width, height) = earlier.size();
        let (across, down) = (self.width as f32 / width as f32, self.height as f32 / height as f32);
        if self.size() != earlier.size() && across.max(down) <= MOST_SHRINKING {
            let (image, Placement { pitch, .. }) = (self.image(), &mut self.placement);
            *pitch = (pitch.0 * across, pitch.1 * down);
            let resized = Image::from_fn(width, height, |x, y| {
                image.between((x as f32 + 0.5) * across - 0.5, (y as f32 + 0.5) * down - 0.5)
            });
            let samples = resized.samples.iter().map(|&sample| sample as u16).collect();
            (self.width, self.height, self.samples) = (width, height, samples);
        }
    }

    /// Takes the video to have used these levels too.
    pub(super) fn widen(&mut self, (low, high): (u16, u16)) {
        self.range = (self.range.0.min(low), self.range.1.max(high));
    }

    pub(super) fn size(&self) -> (usize, usize) {
        (self.width, self.height)
    }

    /// Whether one is a clone of the other.
    pub(super) fn is(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.samples, &other.samples) && self.range == other.range
    }

    pub(super) fn shows_the_same_as(&self, other: &Self) -> bool {
        self.size() == other.size() && self.samples == other.samples
    }

    /// What one level is here, if the range in use were 8 bits. Thresholds are given in it.
    pub(super) fn level(&self) -> f32 {
        (f32::from(self.range.1 - self.range.0) / 220.0).max(0.25 * self.step)
    }

    /// What one level is here, if the bits in use were 8. Unlike [`level`](Self::level), it is not
    /// small while a video is still dark.
    pub(super) fn nominal_level(&self) -> f32 {
        ((u32::from(self.range.1) + 1).next_power_of_two() as f32 / 256.0).max(self.step)
    }

    /// Where a brightness lies in the range in use, from 0 to 1.
    pub(super) fn place_in_range(&self, brightness: f32) -> f32 {
        (brightness - f32::from(self.range.0)) / f32::from(self.range.1 - self.range.0).max(1.0)
    }

    pub(super) fn whole(&self) -> Region {
        Region::new(0, 0, self.width, self.height)
    }

    #[inline]
    pub(super) fn at(&self, x: usize, y: usize) -> f32 {
        self.samples[y * self.width + x].into()
    }

    pub(super) fn image(&self) -> Image {
        let samples = self.samples.iter().map(|&sample| sample.into()).collect();
        Image { width: self.width, height: self.height, samples }
    }

    /// A part of the sketch, shrunk further until noise and compression hardly show.
    pub(super) fn thumbnail(&self, part: Region) -> Image {
        let factor = factor_for(part.width, part.height, THUMBNAIL_AREA);
        let (width, height) = (part.width / factor.0, part.height / factor.1);
        let (mut samples, mut scratch) =
            (Vec::with_capacity(width * height), vec![0; 2 * part.width]);
        let unit = 1.0 / (factor.0 * factor.1) as f32;
        for y in 0..height {
            let rows = (0..factor.1).map(|row| (part.y + y * factor.1 + row) * self.width + part.x);
            let sums = add_rows(
                &mut scratch,
                rows.map(|start| &self.samples[start..][..part.width]),
                factor.0,
            );
            samples.extend(sums.iter().map(|&sum| sum as f32 * unit));
        }
        Image { width, height, samples }
    }

    /// How far apart the highest and the lowest value of each sample are, over some frames.
    pub(super) fn swing<'a>(&self, others: impl IntoIterator<Item = &'a Self>) -> Image {
        let (mut low, mut high) = (self.samples.to_vec(), self.samples.to_vec());
        for other in others {
            low.iter_mut().zip(&*other.samples).for_each(|(low, &v)| *low = v.min(*low));
            high.iter_mut().zip(&*other.samples).for_each(|(high, &v)| *high = v.max(*high));
        }
        let samples = high.iter().zip(&low).map(|(high, low)| (high - low).into()).collect();
        Image { width: self.width, height: self.height, samples }
    }
}

/// The same as [`Sketch::thumbnail`], for a picture of a sketch's size.
pub(super) fn thumbnail(picture: &Image, part: Region) -> Image {
    let (across, down) = factor_for(part.width, part.height, THUMBNAIL_AREA);
    Image::from_fn(part.width / across, part.height / down, |x, y| {
        let rows = (0..down)
            .map(|row| &picture.row(part.y + y * down + row)[part.x + x * across..][..across]);
        rows.flatten().sum::<f32>() / (across * down) as f32
    })
}

/// The least factor that leaves no more than about `area` samples, and at least one each way.
fn factor_for(width: usize, height: usize, area: usize) -> (usize, usize) {
    let factor = ((width * height - 1) / area).isqrt() + 1;
    (factor.min(width), factor.min(height))
}

/// Adds up the rows, and then each `across` columns. Gives those sums, in `scratch`, which is
/// twice as long as a row.
fn add_rows<'a, 's, T: Sample>(
    scratch: &'s mut [i32],
    mut rows: impl Iterator<Item = &'a [T]>,
    across: usize,
) -> &'s [i32] {
    #[inline(always)]
    fn gather(sums: &mut [i32], columns: &[i32], across: usize) {
        sums.iter_mut()
            .zip(columns.chunks_exact(across))
            .for_each(|(sum, some)| *sum = some.iter().sum());
    }
    let (sums, columns) = scratch.split_at_mut(scratch.len() / 2);
    let first = rows.next().unwrap_or_default();
    columns.iter_mut().zip(first).for_each(|(sum, &sample)| *sum = sample.into());
    while let Some(row) = rows.next() {
        let pairs = columns.iter_mut().zip(row);
        match rows.next() {
            Some(next) => pairs.zip(next).for_each(|((sum, &a), &b)| *sum += a.into() + b.into()),
            None => pairs.for_each(|(sum, &sample)| *sum += sample.into()),
        }
    }
    // The usual factors get loops of a known length, which are several times as fast.
    match across {
        1 => return columns,
        2 => gather(sums, columns, 2),
        3 => gather(sums, columns, 3),
        4 => gather(sums, columns, 4),
        6 => gather(sums, columns, 6),
        _ => gather(sums, columns, across),
    }
    &sums[..columns.len() / across]
}
