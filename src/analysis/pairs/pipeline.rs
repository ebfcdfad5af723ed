//! Does the work on many frames at once, on the engine's pool, and keeps their order.

use std::fmt;
use std::sync::{Arc, Mutex, PoisonError};

use macroblock_threads::{Job, Queue, Threads};

use super::step::{Past, Step};
use crate::Result;
use crate::analysis::cuts::queue::Line;

/// The most frames that each stage holds. Measuring takes longest.
const BACKLOGS: [usize; 4] = [4, 8, 4, 12];

pub(super) struct Pipeline {
    stages: [Stage; 4],
    line: Line,
    threads: usize,
    past: Arc<Mutex<Past>>,
}

struct Stage {
    queue: Queue<Task>,
    len: usize,
}

struct Task {
    step: Step,
    stage: usize,
    past: Arc<Mutex<Past>>,
    outcome: Result<()>,
}

impl Job for Task {
    fn run(&mut self) {
        match self.stage {
            0 => self.outcome = self.step.shrink(),
            1 => self.step.compare(),
            2 => self.step.judge(&mut self.past.lock().unwrap_or_else(PoisonError::into_inner)),
            _ => self.outcome = self.step.measure(),
        }
    }
}

impl Pipeline {
    pub(super) fn new(threads: &Threads) -> Self {
        let queues = [Queue::parallel, Queue::parallel, Queue::serial, Queue::parallel];
        let stages = queues.map(|queue| Stage { queue: queue(threads), len: 0 });
        Self { stages, line: Line::new(threads), threads: threads.count(), past: Arc::default() }
    }

    /// Starts on a frame. Call [`pull`](Self::pull) after each one.
    pub(super) fn push(&mut self, step: Step) {
        self.start(0, step);
    }

    /// The oldest frame, if it is done. It is waited for if `drains`, or if too many are held.
    pub(super) fn pull(&mut self, drains: bool) -> Result<Option<Step>> {
        for (stage, backlog) in BACKLOGS.into_iter().enumerate() {
            let backlog = if drains { 0 } else { backlog.min(self.threads) };
            while let Some(Task { mut step, outcome, .. }) = self.stages[stage].pop(backlog) {
                outcome?;
                if stage == 0 {
                    step.line_up(&mut self.line);
                } else if stage + 1 == BACKLOGS.len() {
                    return Ok(Some(step));
                }
                self.start(stage + 1, step);
            }
        }
        Ok(None)
    }

    fn start(&mut self, stage: usize, step: Step) {
        let task = Task { step, stage, past: Arc::clone(&self.past), outcome: Ok(()) };
        self.stages[stage].len += 1;
        self.stages[stage].queue.push(task);
    }
}

impl Stage {
    fn pop(&mut self, backlog: usize) -> Option<Task> {
        let task = if self.len > backlog { self.queue.pop() } else { self.queue.try_pop() }?;
        self.len -= 1;
        Some(task)
    }
}

impl fmt::Debug for Pipeline {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Pipeline({:?} frames)", self.stages.each_ref().map(|stage| stage.len))
    }
}
