//! A result, beside the frames that it was made from.

use std::fmt;
use std::ops::Range;

use macroblock_core::{Error, FrameFormat, Plane, Result, Sample};

#[cfg(feature = "jpeg")]
use super::compressed::CompressedFrames;
use super::ring::{FrameDetails, Ring};

/// A result of a [`Stream`](crate::Stream), and its frames, which lie in the stream's own memory.
///
/// ```
/// use macroblock::{Engine, FrameFormat, MotionOptions, PlaneBuf, StreamOptions};
///
/// let format = FrameFormat::new(32, 32, 8)?;
/// let mut stream = Engine::new().motion_stream(format, &MotionOptions::new(), &StreamOptions::new())?;
/// for level in [10_u8, 20] {
///     stream.push(&PlaneBuf::from_fn(32, 32, |_, _| level)?.as_plane())?;
/// }
/// let window = stream.drain_window()?.unwrap();
/// assert_eq!(window.plane::<u8>(window.result.current, 0)?.row(0)[0], 20);
/// # Ok::<(), macroblock::Error>(())
/// ```
pub struct Window<'a, R> {
    /// What [`pull`](crate::Stream::pull) gives.
    pub result: &'a R,
    pub(super) frames: Range<u64>,
    pub(super) format: FrameFormat,
    pub(super) ring: &'a Ring,
    #[cfg(feature = "jpeg")]
    pub(super) compressed: &'a CompressedFrames,
}

impl<'a, R> Window<'a, R> {
    /// Which frames there are, counted from the first that was pushed.
    pub fn frames(&self) -> Range<u64> {
        self.frames.clone()
    }

    /// A plane of one of the [`frames`](Self::frames). Plane 0 is luma, and a stream that measures
    /// motion has no other.
    ///
    /// # Errors
    /// There is no such frame or plane, or `T` is not the stream's type of sample.
    pub fn plane<T: Sample>(&self, frame: u64, index: usize) -> Result<Plane<'a, T>> {
        self.format.check_sample::<T>()?;
        let bytes = self.frames.contains(&frame).then(|| self.bytes(frame, index)).flatten();
        let absent = || Error::invalid(format!("the window has no plane {index} of frame {frame}"));
        bytes.ok_or_else(absent)?.cast()?.with_bit_depth(self.format.bit_depth())
    }

    /// The number, time and damage of one of the [`frames`](Self::frames), if it came from
    /// [`push_frame`](crate::Stream::push_frame).
    pub fn details(&self, frame: u64) -> Option<&'a FrameDetails> {
        self.ring.details(frame).filter(|_| self.frames.contains(&frame))
    }

    #[cfg(feature = "video")]
    pub(crate) fn jpeg_report(&self, frame: u64) -> Option<crate::jpeg::DecodeReport> {
        self.compressed.outcome(frame)?.as_ref().ok().copied()
    }

    pub(crate) fn bytes(&self, frame: u64, index: usize) -> Option<Plane<'a, u8>> {
        let planes = self.ring.planes.get(index)?;
        #[cfg(feature = "jpeg")]
        if let Some(luma) = self.compressed.downloaded(frame) {
            return Some(luma);
        }
        planes.staged(self.ring.slot(frame))
    }
}

impl<R: fmt::Debug> fmt::Debug for Window<'_, R> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Window({:?} from frames {:?})", self.result, self.frames)
    }
}
