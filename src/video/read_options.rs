//! What is read, and how.

use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use super::recording::Recording;
use crate::frame::{Channels, Color, FrameLayout, Orientation};
use crate::jpeg::DecodeOptions;
use crate::{Error, Result, Subsampling};

/// Which planes a [`Reader`](super::Reader) gives. Grey pictures stay grey with each.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Samples {
    /// Those that the input holds.
    #[default]
    Stored,
    /// Luma alone, which is the fastest. RGB gives its full-range BT.601 luma.
    Luma,
    /// Luma and chroma. RGB becomes full-range BT.601 in 4:4:4.
    YCbCr,
    /// Red, green and blue. Those of JPEG are libjpeg-turbo's.
    Rgb,
}

impl Samples {
    /// What becomes of a frame that is stored with `layout`.
    pub(super) fn of(self, layout: FrameLayout) -> FrameLayout {
        match (self, layout.channels) {
            (_, Channels::Gray) => layout,
            (Self::Luma, _) => layout.luma(),
            (Self::Rgb, _) => layout.rgb(),
            (Self::YCbCr, Channels::Rgb) => {
                let mut layout = layout.with_channels(Channels::YCbCr(Subsampling::Full));
                layout.color.range = Color::JPEG.range;
                layout.color.matrix = Color::JPEG.matrix;
                layout
            }
            _ => layout,
        }
    }
}

/// The options of a [`Reader`](super::Reader).
#[derive(Clone, Debug, Default)]
pub struct ReadOptions {
    pub(super) samples: Samples,
    pub(super) orientation: Orientation,
    pub(super) start: f64,
    pub(super) end: Option<f64>,
    pub(super) frames: Option<u64>,
    pub(super) pair: Option<[u64; 2]>,
    pub(super) strict: bool,
    pub(super) repeats: bool,
    pub(super) own_sizes: bool,
    pub(super) jpeg: DecodeOptions,
    /// The output that takes the soundtrack.
    pub(super) output: Option<PathBuf>,
    stop: Arc<AtomicBool>,
}

impl ReadOptions {
    /// All frames, upright, with the planes that they have and the layout of the first.
    pub fn new() -> Self {
        Self::default()
    }

    /// Chooses the planes.
    #[must_use]
    pub fn with_samples(self, samples: Samples) -> Self {
        Self { samples, ..self }
    }

    /// Chooses whether frames are turned as a viewer shows them.
    #[must_use]
    pub fn with_orientation(self, orientation: Orientation) -> Self {
        Self { orientation, ..self }
    }

    /// Passes over the frames before this time. The others keep their numbers and times.
    #[must_use]
    pub fn with_start(self, seconds: f64) -> Self {
        Self { start: seconds, ..self }
    }

    /// Ends before the first frame at or after this time.
    #[must_use]
    pub fn with_end(self, seconds: f64) -> Self {
        Self { end: Some(seconds), ..self }
    }

    /// Ends after so many frames.
    #[must_use]
    pub fn with_frames(self, frames: u64) -> Self {
        Self { frames: Some(frames), ..self }
    }

    /// Gives only the frames with these two numbers, in this order.
    #[must_use]
    pub fn with_pair(self, numbers: [u64; 2]) -> Self {
        Self { pair: Some(numbers), ..self }
    }

    /// Makes a frame that is lost, damaged or cut off an error.
    #[must_use]
    pub fn with_strict(self, strict: bool) -> Self {
        Self { strict, ..self }
    }

    /// Gives the last good frame again, marked as damaged, in the place of each lost one. Without
    /// this, lost frames leave a gap in the numbers.
    #[must_use]
    pub fn with_repeats(self, repeats: bool) -> Self {
        Self { repeats, ..self }
    }

    /// Lets each frame keep its own size and layout, where it would be converted to the first's.
    #[must_use]
    pub fn with_own_sizes(self, own_sizes: bool) -> Self {
        Self { own_sizes, ..self }
    }

    /// Sets the limits and the path of JPEG decoding. Their scale, rectangle and size apply to
    /// frames of every format. Their output and orientation are not used.
    #[must_use]
    pub fn with_jpeg(self, jpeg: DecodeOptions) -> Self {
        Self { jpeg, ..self }
    }

    /// Makes a pipe or a URL end once `stop` is true, even if it is silent. A signal handler may
    /// set it.
    #[must_use]
    pub fn with_stop(self, stop: Arc<AtomicBool>) -> Self {
        Self { stop, ..self }
    }

    pub(super) fn validate(&self) -> Result<()> {
        if !(self.start >= 0.0 && self.end.is_none_or(|end| end > self.start)) {
            return Err(Error::invalid("the start must be 0 or later, and before the end"));
        }
        Ok(())
    }

    pub(super) fn start_recording(&self) -> Option<Arc<Recording>> {
        Recording::beside(self.output.as_ref()?)
    }

    pub(super) fn is_stopped(&self) -> bool {
        self.stop.load(Ordering::SeqCst)
    }

    /// Whether the frame with this number and time is passed over.
    pub(super) fn skips(&self, number: u64, time: f64) -> bool {
        time + ROUNDING < self.start || self.pair.is_some_and(|pair| !pair.contains(&number))
    }

    /// Whether neither this frame nor a later one is wanted.
    pub(super) fn ends_before(&self, number: u64, time: f64) -> bool {
        self.end.is_some_and(|end| time + ROUNDING >= end)
            || self.pair.is_some_and(|[first, second]| number > first.max(second))
    }
}

/// A frame this close to a time is at it, since times are printed to the microsecond.
const ROUNDING: f64 = 1e-6;
