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
    line: Line,
    frames: Queue<Waiting>,
}

/// Gives each frame its neighbour.
pub(in crate::analysis) struct Line {
    latest: Option<Sketch>,
    has_threads: bool,
}

/// A frame that has not been judged. As a job, it compares itself with its neighbour.
pub(in crate::analysis) struct Waiting {
    pub(in crate::analysis) sketch: Sketch,
    gap: u64,
    /// What to compare it with, and the outcome.
    before: Option<Sketch>,
    pair: Option<Comparison>,
}

impl Line {
    pub(in crate::analysis) fn new(threads: &Threads) -> Self {
        Self { latest: None, has_threads: threads.count() > 1 }
    }

    /// Adds a frame that is `gap` frames after the last.
    pub(in crate::analysis) fn add(&mut self, gap: u64, mut sketch: Sketch) -> Waiting {
        self.latest.iter().for_each(|last| sketch.follow(last));
        let before = self.latest.replace(sketch.clone());
        // One thread gains nothing from work that may not be needed.
        let before = before.filter(|before| self.has_threads && before.size() == sketch.size());
        Waiting { sketch, gap, before, pair: None }
    }
}

impl Job for Waiting {
    fn run(&mut self) {
        let pair = self.before.take().map(|before| Comparison::of(&before, &self.sketch));
        self.pair = pair.inspect(Comparison::prepare);
    }
}

impl Waiting {
    /// Whether the frame starts a shot.
    pub(in crate::analysis) fn judge(self, history: &mut History) -> bool {
        history.push_compared(self.sketch, self.gap, self.pair)
    }
}

impl CutQueue {
    pub(crate) fn new(threads: &Threads) -> Self {
        Self {
            history: History::default(),
            line: Line::new(threads),
            frames: Queue::parallel(threads),
        }
    }

    /// Adds a frame that is `gap` frames after the last.
    pub(crate) fn push(&mut self, gap: u64, sketch: Sketch) {
        self.frames.push(self.line.add(gap, sketch));
    }

    /// Waits to learn whether the oldest frame starts a shot, if there is one.
    pub(crate) fn pop(&mut self) -> Option<bool> {
        Some(self.frames.pop()?.judge(&mut self.history))
    }
}
