//! Walks through the tables of a track, in the order in which its edit list shows the samples.

use macroblock_core::Result;

use super::index::{Media, number};
use crate::unsupported;

/// The most times that an edit list may go back. Each starts the walk through the tables again.
const MAX_REWINDS: u64 = 64;
/// The most samples in all of those walks together.
const MAX_STEPS: u64 = 1 << 26;

/// A frame's place in the file and in time.
#[derive(Clone, Copy)]
pub(super) struct Sample {
    /// Its position and size, or `None` if the tables contradict each other.
    pub(super) place: Option<(u64, u64)>,
    /// Seconds from the start of the movie.
    pub(super) time: Option<f64>,
}

/// A stretch of the track, in its own ticks, and the second of the movie at which it is shown.
#[derive(Clone, Copy)]
struct Edit {
    start: u64,
    end: u64,
    shown_at: f64,
}

/// The next sample in the track's own order.
#[derive(Default)]
struct Cursor {
    sample: u64,
    /// The next chunk, the run that the last chunk is in, and the rest of that chunk.
    chunk: usize,
    run: usize,
    left: u64,
    position: u64,
    /// Where the last sample ended. Samples that overlap could make a small file endless.
    floor: u64,
    /// The next run of equal durations, and the rest and the duration of the last one.
    time_run: usize,
    time_left: u64,
    duration: u64,
    time: u64,
    is_broken: bool,
}

pub(super) struct Samples {
    media: Media,
    /// The edits that are still to be shown, the next one last.
    edits: Vec<Edit>,
    cursor: Cursor,
}

impl Samples {
    pub(super) fn new(media: Media, can_seek: bool) -> Result<Self> {
        let mut edits = read_edits(&media);
        let rewinds = edits.windows(2).filter(|pair| pair[1].start < pair[0].end).count() as u64;
        if rewinds > 0 && !can_seek {
            return Err(unsupported("the edit list goes back, which needs a file and not a pipe"));
        } else if rewinds > MAX_REWINDS || rewinds * media.count > MAX_STEPS {
            return Err(unsupported("the edit list goes back too often"));
        }
        edits.reverse();
        Ok(Self { media, edits, cursor: Cursor::default() })
    }
}

impl Iterator for Samples {
    type Item = Sample;

    fn next(&mut self) -> Option<Sample> {
        loop {
            let (edit, time) = (*self.edits.last()?, self.cursor.time);
            if time >= edit.end || self.cursor.sample >= self.media.count {
                self.edits.pop();
                if self.edits.last()?.start < edit.end {
                    self.cursor = Cursor::default();
                }
                continue;
            }
            let place = self.cursor.advance(&self.media);
            if time >= edit.start && !matches!(place, Some((_, 0))) {
                let scale = f64::from(self.media.time_scale);
                let time =
                    (scale > 0.0).then(|| edit.shown_at + (time - edit.start) as f64 / scale);
                return Some(Sample { place, time });
            }
        }
    }
}

impl Cursor {
    fn advance(&mut self, media: &Media) -> Option<(u64, u64)> {
        while self.time_left == 0 {
            let field = |at: usize| number(&media.durations, at + 8 * self.time_run, 4);
            // Samples past the end of the table last as long as the one before them.
            (self.time_left, self.duration) =
                field(8).zip(field(12)).unwrap_or((u64::MAX, self.duration));
            self.time_run += 1;
        }
        (self.time_left, self.time) = (self.time_left - 1, self.time + self.duration);
        let place = if self.is_broken { None } else { self.locate(media) };
        (self.sample, self.is_broken) = (self.sample + 1, place.is_none());
        place
    }

    fn locate(&mut self, media: &Media) -> Option<(u64, u64)> {
        while self.left == 0 {
            let at = 8 + self.chunk * media.offset_bytes;
            self.position = number(&media.offsets, at, media.offset_bytes)?;
            self.chunk += 1;
            while number(&media.runs, 20 + 12 * self.run, 4)
                .is_some_and(|first| first <= self.chunk as u64)
            {
                self.run += 1;
            }
            self.left = number(&media.runs, 12 + 12 * self.run, 4)?;
        }
        let size = match number(&media.sizes, 4, 4)? {
            0 => number(&media.sizes, 12 + 4 * self.sample as usize, 4)?,
            same_for_all => same_for_all,
        };
        let (position, floor) = (self.position, self.floor);
        (self.position, self.left) = (position.checked_add(size)?, self.left - 1);
        if size > 0 {
            self.floor = self.position;
        }
        (size == 0 || position >= floor).then_some((position, size))
    }
}

/// The edits that show something. A track with none is shown whole.
fn read_edits(media: &Media) -> Vec<Edit> {
    let width = if media.edits.starts_with(&[1]) { 8 } else { 4 };
    let entries = media.edits.get(8..).unwrap_or_default().chunks_exact(2 * width + 4);
    let (scale, movie_scale) = (u128::from(media.time_scale), u128::from(media.movie_time_scale));
    let (mut edits, mut shown_at) = (Vec::<Edit>::new(), 0.0);
    for entry in entries.filter(|_| scale > 0 && movie_scale > 0) {
        let [length, start] = [0, width].map(|at| number(entry, at, width).unwrap_or(0));
        // A negative start is a pause with no picture, and a length of 0 is all that there is.
        if entry[width] < 0x80 {
            let ticks = u64::try_from(u128::from(length) * scale / movie_scale).unwrap_or(u64::MAX);
            let end = if length == 0 { u64::MAX } else { start.saturating_add(ticks) };
            edits.push(Edit { start, end, shown_at });
        }
        shown_at += length as f64 / movie_scale as f64;
    }
    if edits.is_empty() {
        edits.push(Edit { start: 0, end: u64::MAX, shown_at: 0.0 });
    }
    edits
}
