//! Divides a video into shots, with the help of the frames that follow each boundary.
//!
//! | Transition | How it is found |
//! |---|---|
//! | `cut` | As in `cuts`, once flashes and stray pictures of up to three frames are left out |
//! | `fade` | The brightness runs to black or white, where the contrast vanishes, and comes back |
//! | `dissolve` | What motion does not explain adds up, everywhere at one pace, to the difference between two unrelated scenes |
//! | `wipe` | The same, place by place as an edge passes: straight, diagonal, barn door, box, iris or clock |
//!
//! Motion is measured here by a coarse flow on the shrunken frames. What it leaves unexplained
//! cancels out over a pan or a passing subject, and builds up over a transition.

mod boundary;
mod fades;
mod glitches;
mod gradual;
mod residual;
mod search;
mod wipes;

use std::mem::take;

pub(super) use self::boundary::Moment;
pub use self::boundary::Transition;
use self::search::Search;
use super::sketch::Sketch;

/// The frames between two boundaries. Every frame of a video is in exactly one shot.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct Shot {
    /// The number of its first frame.
    pub first: u64,
    /// The number of its last frame.
    pub last: u64,
    /// The time of its first frame, in seconds.
    pub start: f64,
    /// The time at which its last frame ends.
    pub end: f64,
    /// How it begins.
    pub transition: Transition,
}

/// Turns boundaries into shots of some least length.
#[derive(Debug, Default)]
pub(super) struct ShotFinder {
    min_length: f64,
    search: Search,
    /// The size of the sketches in the search.
    size: (usize, usize),
    /// The shot that has not ended, as far as the latest frame.
    open: Option<Shot>,
    /// The shot before it, which takes it in if the video ends too soon.
    held: Option<Shot>,
    latest: Moment,
}

impl ShotFinder {
    pub(super) fn new(min_length: f64) -> Self {
        Self { min_length, ..Self::default() }
    }

    /// Takes a frame, which has no sketch if it is damaged, and adds the shots that it settles.
    pub(super) fn push(&mut self, moment: Moment, sketch: Option<&Sketch>, shots: &mut Vec<Shot>) {
        let Moment { number, time } = moment;
        let frames = number.saturating_sub(self.latest.number).max(1);
        let end = self.open.map_or(time, |_| time + (time - self.latest.time) / frames as f64);
        let (first, start, transition) =
            self.open.map_or((number, time, Transition::None), |open| {
                (open.first, open.start, open.transition)
            });
        (self.open, self.latest) =
            (Some(Shot { first, last: number, start, end, transition }), moment);

        let Some(sketch) = sketch else { return };
        let mut boundaries = Vec::new();
        if self.size != sketch.size() {
            (boundaries, self.size) = (take(&mut self.search).finish(), sketch.size());
        }
        boundaries.extend(self.search.push(moment, sketch.clone()));
        self.divide(boundaries, shots);
    }

    /// Adds the shots that are left, and starts afresh.
    pub(super) fn finish(&mut self, shots: &mut Vec<Shot>) {
        let boundaries = take(&mut self.search).finish();
        self.divide(boundaries, shots);
        if let Some(open) = self.open {
            shots.push(self.held.map_or(open, |held| Shot {
                last: open.last,
                end: open.end,
                ..held
            }));
        }
        *self = Self::new(self.min_length);
    }

    fn divide(&mut self, boundaries: Vec<(Moment, Transition)>, shots: &mut Vec<Shot>) {
        let Some(open) = &mut self.open else { return };
        // Containers round times to milliseconds.
        let is_short =
            |start: f64, end: f64| self.min_length > 0.0 && end - start < self.min_length - 0.001;
        for (Moment { number, time }, transition) in boundaries {
            if number > open.first && !is_short(open.start, time) {
                shots.extend(self.held.replace(Shot { last: number - 1, end: time, ..*open }));
                (open.first, open.start, open.transition) = (number, time, transition);
            }
        }
        if !is_short(open.start, open.end) {
            shots.extend(self.held.take());
        }
    }
}
