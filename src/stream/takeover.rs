//! What a stream on the host knows about moving to a GPU.

use std::sync::mpsc::Receiver;
use std::time::Instant;

use super::operation::Operation;
use super::ring::Ring;
use super::sample::Sample;
use crate::select::nanoseconds;

/// An operation that has had no frames yet, and the memory for them.
pub(super) type Opened<R> = (Box<dyn Operation<R>>, Ring);

pub(super) struct Takeover<R> {
    pub(super) expected_frames: Option<u64>,
    /// The length of the ring on the GPU.
    pub(super) slots: usize,
    /// What the frames will be like there, if unlike those in the ring.
    pub(super) sample: Option<Sample>,
    pub(super) pace: Pace,
    /// Once a GPU is being tried, it comes from here.
    pub(super) trial: Option<Receiver<Opened<R>>>,
}

/// How fast the host gives results.
#[derive(Default)]
pub(super) struct Pace {
    /// Nanoseconds in all, and for the results that count towards the rate.
    pub(super) spent: f64,
    counted: f64,
    results: usize,
    latest: Option<Instant>,
    /// Whether a whole batch has been seen.
    pub(super) is_known: bool,
}

impl Pace {
    /// Notes a result for which the caller has waited since `asked`. Returns the nanoseconds that it
    /// took, and the mean of those once a whole `batch` has been seen.
    pub(super) fn note(
        &mut self,
        asked: Instant,
        overlaps: bool,
        batch: usize,
    ) -> (f64, Option<f64>) {
        let now = Instant::now();
        // Work that goes on between the calls shows only in the time from one result to the next.
        let previous = self.latest.replace(now).filter(|_| overlaps);
        let time = nanoseconds(previous.unwrap_or(asked), now);
        self.spent += time;
        if !overlaps || previous.is_some() {
            (self.counted, self.results) = (self.counted + time, self.results + 1);
        }
        let is_whole = self.results > 0 && self.results.is_multiple_of(batch);
        self.is_known |= is_whole;
        (time, is_whole.then(|| self.counted / self.results as f64))
    }
}
