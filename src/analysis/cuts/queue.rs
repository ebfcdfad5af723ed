//! Finds the cuts that a [`CutDetector`](super::CutDetector) does, on several threads.
//!
//! Frames are judged one after another. But most of that work is to compare neighbours, which the
//! pool does for many pairs at once.

use macroblock_threads::{Job, Queue, Threads};

use super::comparison::Comparison;
use super::history::History;
use crate::analysis::sketch::Sketch;

pub(crate) struct CutQueue {
    history: History,
    latest: Option<Sketch>,
    frames: Queue<Waiting>,
    has_threads: bool,
}

/// A frame that has not been judged.
struct Waiting {
    sketch: Sketch,
    gap: u64,
    /// What to compare it with, and the outcome.
    before: Option<Sketch>,
    pair: Option<Comparison>,
}

impl Job for Waiting {
    fn run(&mut self) {
        let pair = self.before.take().map(|before| Comparison::of(&before, &self.sketch));
        self.pair = pair.inspect(Comparison::prepare);
    }
}

impl CutQueue {
    pub(crate) fn new(threads: &Threads) -> Self {
        let (frames, has_threads) = (Queue::parallel(threads), threads.count() > 1);
        Self { history: History::default(), latest: None, frames, has_threads }
    }

    /// Adds a frame that is `gap` frames after the last.
    pub(crate) fn push(&mut self, gap: u64, mut sketch: Sketch) {
        self.latest.iter().for_each(|last| sketch.follow(last));
        let before = self.latest.replace(sketch.clone());
        // One thread gains nothing from work that may not be needed.
        let before = before.filter(|before| self.has_threads && before.size() == sketch.size());
        self.frames.push(Waiting { sketch, gap, before, pair: None });
    }

    /// Waits to learn whether the oldest frame starts a shot, if there is one.
    pub(crate) fn pop(&mut self) -> Option<bool> {
        let Waiting { sketch, gap, pair, .. } = self.frames.pop()?;
        Some(self.history.push_compared(sketch, gap, pair))
    }
}
