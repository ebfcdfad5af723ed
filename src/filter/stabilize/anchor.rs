//! Keeps the errors of many small motions from adding up, which would make a tripod creep.

use super::view::{Motion, Screen};
use crate::analysis::Track;
use crate::frame::{Channels, FrameLayout};
use crate::{Frame, Plane, Result, Sample};

/// The share of the creep that each frame undoes. All of it would turn noise into shake.
const PULL: f64 = 0.2;
/// A frame is the anchor for at most this many others, since scenes change.
const LIFE: u32 = 250;
/// Nor does it serve once the camera has shifted by the first figure, or turned or zoomed by the
/// second.
const REACH: (f64, f64) = (0.25, 0.05);

/// An earlier frame, against which each new one is measured too.
#[derive(Default)]
pub(super) struct Anchor {
    luma: Option<Frame>,
    /// The motion from the latest frame to the anchor, and the number of frames in it.
    motion: Motion,
    age: u32,
}

impl Anchor {
    /// The motion of `track` from the first of these frames to the second, less the creep so far.
    pub(super) fn steady<T: Sample>(
        &mut self,
        track: Option<&Track>,
        [now, before]: [Plane<'_, T>; 2],
        screen: &Screen,
    ) -> Result<Option<Motion>> {
        let Some(track) = track else {
            self.luma = None;
            return Ok(None);
        };
        let Motion { x, y, turn, scale } = self.motion;
        let is_near = x.abs().max(y.abs()) < REACH.0 && turn.abs().max(scale.abs()) < REACH.1;
        let luma = match &mut self.luma {
            Some(luma) if self.age < LIFE && is_near => luma,
            old => {
                let mut luma = Frame::new(FrameLayout::new(before.format()?, Channels::Gray))?;
                luma.plane_mut(0)?.copy_from(&before)?;
                (self.motion, self.age) = (Motion::default(), 0);
                old.insert(luma)
            }
        };
        let expected = screen.motion(&track.model()).then(&self.motion);
        let found = screen.motion(&track.refine(screen.model(&expected), &now, &luma.plane(0)?));
        let whole = expected.plus(PULL, &found.plus(-1.0, &expected));
        let step = whole.then(&self.motion.inverse());
        (self.motion, self.age) = (whole, self.age + 1);
        Ok(Some(step))
    }
}
