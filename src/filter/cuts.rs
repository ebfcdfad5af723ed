//! Counts the shots of the frames that a filter is given.

use std::mem::take;

use macroblock_threads::Threads;

use crate::analysis::{CutDetector, Features};
use crate::{ElementType, Frame, Result};

/// So many damaged frames in a row are passed over. After them, such frames are all that there is.
const LONGEST_DAMAGE: u32 = 8;

/// It works on the host, so that every backend gets the same shots.
#[derive(Default)]
pub(super) struct ShotCounter {
    cuts: CutDetector,
    count: u64,
    /// The damaged frames in a row, and the frames since the last one that was looked at.
    damaged: u32,
    gap: u64,
}

impl ShotCounter {
    /// The number of cuts up to `frame`.
    pub(super) fn push(&mut self, threads: &Threads, frame: &Frame) -> Result<u64> {
        if let Some(gap) = self.gap_before(frame.damaged) {
            self.count += u64::from(match frame.format().element() {
                ElementType::U8 => self.cuts.push_after(gap, &frame.plane::<u8>(0)?, threads)?,
                _ => self.cuts.push_after(gap, &frame.plane::<u16>(0)?, threads)?,
            });
        }
        Ok(self.count)
    }

    /// Whether the next frame starts a shot, for a filter that shrinks its frames anyway.
    pub(super) fn is_cut(&mut self, features: &Features, damaged: bool) -> bool {
        self.gap_before(damaged).is_some_and(|gap| self.cuts.push_features(gap, features))
    }

    /// Counts the next frame. `None` means that it is passed over.
    fn gap_before(&mut self, damaged: bool) -> Option<u64> {
        self.damaged = if damaged { self.damaged.saturating_add(1) } else { 0 };
        self.gap += 1;
        (!(1..=LONGEST_DAMAGE).contains(&self.damaged)).then(|| take(&mut self.gap))
    }
}
