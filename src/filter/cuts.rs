//! Counts the shots of the frames that a filter is given.

use std::collections::VecDeque;
use std::mem::take;

use macroblock_threads::Threads;

use crate::analysis::{CutQueue, Sketch};
use crate::{ElementType, Frame, Result};

/// So many damaged frames in a row are passed over. After them, such frames are all that there is.
const LONGEST_DAMAGE: u32 = 8;

/// It works on the host, so that every backend gets the same shots.
pub(super) struct ShotCounter {
    cuts: CutQueue,
    /// For each frame that waits for its verdict, whether it is looked at.
    waiting: VecDeque<bool>,
    /// The number of cuts so far.
    count: u64,
    /// The damaged frames in a row, and the frames since the last one that was looked at.
    damaged: u32,
    gap: u64,
}

pub(super) fn sketch_of(threads: &Threads, frame: &Frame) -> Result<Sketch> {
    match frame.format().element() {
        ElementType::U8 => Sketch::whole_frame(threads, &frame.plane::<u8>(0)?),
        _ => Sketch::whole_frame(threads, &frame.plane::<u16>(0)?),
    }
}

impl ShotCounter {
    pub(super) fn new(threads: &Threads) -> Self {
        Self {
            cuts: CutQueue::new(threads),
            waiting: VecDeque::new(),
            count: 0,
            damaged: 0,
            gap: 0,
        }
    }

    /// Starts to judge the next frame.
    pub(super) fn push(&mut self, sketch: Sketch, damaged: bool) {
        self.damaged = if damaged { self.damaged.saturating_add(1) } else { 0 };
        self.gap += 1;
        let is_looked_at = !(1..=LONGEST_DAMAGE).contains(&self.damaged);
        if is_looked_at {
            self.cuts.push(take(&mut self.gap), sketch);
        }
        self.waiting.push_back(is_looked_at);
    }

    /// The number of frames that have been pushed and not popped.
    pub(super) fn waiting(&self) -> usize {
        self.waiting.len()
    }

    /// Waits to learn whether the oldest of those starts a shot.
    pub(super) fn pop(&mut self) -> bool {
        let is_cut = self.waiting.pop_front() == Some(true) && self.cuts.pop() == Some(true);
        self.count += u64::from(is_cut);
        is_cut
    }

    /// The number of cuts up to the frame that was popped last.
    pub(super) fn count(&self) -> u64 {
        self.count
    }
}
