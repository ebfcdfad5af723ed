//! Finds cuts, without looking ahead.
//!
//! 1. Each frame is shrunk to at most 320x192 samples. Thresholds follow the range that the video
//!    has used so far, not its nominal depth.
//! 2. If the change is confined to a rectangle with a visible border, or the picture has a plain
//!    surround, that window is judged in place of the frame. Detail that stays in place, such as
//!    graphics or a caption, is left out.
//! 3. Patches of the remaining detail, at an even contrast, are looked for in the other frame. It
//!    is a cut if they correlate badly at the offsets that their neighbours choose, and no change
//!    of light explains the difference. A shot that was already changing wildly gets more benefit
//!    of the doubt.
//! 4. A frame that lies between its neighbours mixes two shots. The neighbours are then compared.

pub(super) mod comparison;
pub(super) mod history;
mod likeness;
pub(super) mod queue;
mod tears;
pub(super) mod window;

use macroblock_threads::Threads;

use self::history::History;
pub(crate) use self::queue::CutQueue;
use super::fields::{check_frames, searched_part};
use super::sketch::Sketch;
use crate::{MotionField, Plane, Result, Sample};

/// Finds the first frame of each new shot, as an [`Analyzer`](super::Analyzer) does, and nothing else.
///
/// Flashes, fades, dissolves and changes of exposure are not cuts. A sudden change to or from
/// black is one.
#[derive(Clone, Debug, Default)]
pub struct CutDetector {
    history: History,
    /// The current frame of the last call.
    latest: Option<Sketch>,
}

impl CutDetector {
    /// A detector at the start of a clip.
    pub fn new() -> Self {
        Self::default()
    }

    /// Whether the next frame's luma starts a new shot. Leave out frames that are damaged.
    ///
    /// # Errors
    /// The plane is not luma, or is larger than a frame may be.
    pub fn push<T: Sample>(&mut self, luma: &Plane<'_, T>) -> Result<bool> {
        luma.check_luma()?;
        let mut now = Sketch::whole_frame(&Threads::new(1), luma)?;
        self.latest.iter().for_each(|last| now.follow(last));
        self.latest = Some(now.clone());
        Ok(self.history.push(now, 1))
    }

    /// The darkest and the brightest level so far, scaled to 16 bits. Thresholds follow them.
    #[doc(hidden)]
    pub fn levels(&self) -> Option<(u16, u16)> {
        self.latest.as_ref().map(|latest| latest.range)
    }

    /// Whether `current` starts a new shot. Give it the backward field of every pair once,
    /// in order. Only the part of the frames that the field covers has a say.
    ///
    /// # Errors
    /// The frames are not the size that the field was measured on.
    pub fn detect<T: Sample>(
        &mut self,
        field: &MotionField,
        current: &Plane<'_, T>,
        previous: &Plane<'_, T>,
    ) -> Result<bool> {
        let format = check_frames(field, current, previous)?;
        let part = searched_part(field, format);
        let [mut before, mut now] =
            [previous, current].map(|frame| Sketch::of(frame, format, part));
        // The caller may have passed over some pairs.
        match self.latest.as_ref().filter(|last| last.shows_the_same_as(&before)) {
            Some(last) => before.follow(last),
            None => {
                self.history = History::default();
                self.history.push(before.clone(), 1);
            }
        }
        now.follow(&before);
        self.latest = Some(now.clone());
        Ok(self.history.push(now, 1))
    }
}
