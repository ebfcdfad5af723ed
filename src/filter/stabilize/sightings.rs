//! The frames that have been shrunk, and whose motion is yet to be fitted.

use std::collections::VecDeque;
use std::sync::Arc;
use std::sync::mpsc::{Receiver, Sender, channel};
use std::thread;

use crate::analysis::Features;
use crate::filter::cuts::ShotCounter;

/// Cuts are found one frame after another, which would hold up a GPU. So they get a thread of
/// their own. A job on the pool would leave the frames' copies to one thread.
enum Judge {
    Here(Box<ShotCounter>),
    Elsewhere(Sender<(Arc<Features>, bool)>, Receiver<bool>),
}

impl Judge {
    fn spawn() -> Option<Self> {
        let ((frames, received), (answers, verdicts)) = (channel::<(Arc<_>, _)>(), channel());
        let mut shots = ShotCounter::default();
        let judge = move || {
            received
                .iter()
                .try_for_each(|(frame, damaged)| answers.send(shots.is_cut(&frame, damaged)))
        };
        thread::Builder::new().name("macroblock-cuts".into()).spawn(judge).ok()?;
        Some(Self::Elsewhere(frames, verdicts))
    }
}

pub(super) struct Sightings {
    judge: Judge,
    /// From the last frame that was linked on.
    pub(super) features: VecDeque<Arc<Features>>,
    /// Whether each of those starts a shot, as far as that is known.
    cuts: VecDeque<bool>,
    count: u64,
}

impl Sightings {
    pub(super) fn new(threads: usize) -> Self {
        let judge = (threads > 1).then(Judge::spawn).flatten();
        let judge = judge.unwrap_or_else(|| Judge::Here(Box::default()));
        Self { judge, features: VecDeque::new(), cuts: VecDeque::new(), count: 0 }
    }

    /// The number of frames so far.
    pub(super) fn count(&self) -> u64 {
        self.count
    }

    pub(super) fn push(&mut self, features: Features, damaged: bool) {
        let features = Arc::new(features);
        match &mut self.judge {
            Judge::Here(shots) => self.cuts.push_back(shots.is_cut(&features, damaged)),
            Judge::Elsewhere(frames, _) => _ = frames.send((Arc::clone(&features), damaged)),
        }
        self.features.push_back(features);
        self.count += 1;
    }

    /// Waits to learn whether the second of the frames starts a shot.
    pub(super) fn is_cut_next(&mut self) -> bool {
        if let Judge::Elsewhere(_, verdicts) = &self.judge {
            let missing = 2_usize.saturating_sub(self.cuts.len());
            self.cuts.extend(verdicts.iter().take(missing));
        }
        self.cuts[1]
    }

    /// Forgets the first frame, once [`is_cut_next`](Self::is_cut_next) has been asked.
    pub(super) fn pop(&mut self) {
        self.features.pop_front();
        self.cuts.pop_front();
    }
}
