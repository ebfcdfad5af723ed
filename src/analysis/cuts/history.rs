//! Judges each frame against the few before it.

use std::cell::LazyCell;
use std::collections::VecDeque;

use super::comparison::{Comparison, LEAST_CHANGE, Tone, outline};
use crate::analysis::image::Image;
use crate::analysis::sketch::Sketch;

/// The pairs that make up the recent past.
const RECENT: usize = 5;
/// The likeness under which a pair is a cut: from the first in a shot that was changing as much
/// already, up to the second for a jump of [`OUT_OF_THE_BLUE`] times.
const UNRELATED: (f32, f32) = (0.25, 0.33);
const OUT_OF_THE_BLUE: f32 = 4.0;
/// A difference that is less [coarse](Comparison::coarseness) than this may be noise.
const NOISY: f32 = 0.55;
/// A frame repeats the last if it changes by less than this share of what that one did.
const REPEAT: f32 = 0.05;
/// After this many repeats it is the scene that stands still.
const MOST_REPEATS: u32 = 4;
/// A frame mixes its neighbours if the way through it is at most this many times the direct one.
/// The first figure is enough to report a cut, and the second not to report it again.
const MIXED: (f32, f32) = (1.1, 1.3);
/// Unlike a wipe, a mix goes the same share of the way everywhere, to within this share of a step.
const EVEN: f32 = 0.5;
/// A change of frame rate may mix two shots in this many frames.
const MOST_MIXED: usize = 2;
/// The pairs of mixed frames change this many times as much as those before.
const STANDS_OUT: f32 = 1.5;
/// So many frames in a row may be taken for torn.
const MOST_TORN: u64 = 2;
/// The picture is back after a stray frame if the direct way is under this share of both its steps.
const RETURN: f32 = 0.6;
/// A cut changes at least this share of what the calmest of the last three pairs did.
const CALMING: f32 = 0.7;
/// In nominal levels: the first frame of a fade has less contrast than the first figure, and black
/// is darker than the second.
const FULL_CONTRAST: f32 = 18.0;
const BLACK: f32 = 40.0;
/// A picture is fading if its last pair lost this share of its contrast.
const FADING: f32 = 0.15;

/// What is remembered of a video, to find its cuts.
#[derive(Clone, Debug, Default)]
pub(in crate::analysis) struct History {
    /// The last few frames that differ, the latest first.
    frames: VecDeque<Seen>,
    /// How much the latest pairs of this shot changed, the latest first.
    changes: VecDeque<f32>,
    /// The number of torn frames that were just passed over.
    torn: u64,
}

#[derive(Clone, Debug)]
struct Seen {
    sketch: Sketch,
    /// See [`outline`].
    outline: Image,
    /// How far that is from the outline of the frame before.
    step: f32,
    is_cut: bool,
    repeats: u32,
    /// The largest change in the recent past before this frame.
    usual: Option<f32>,
}

impl History {
    /// The latest frame that was not passed over.
    pub(in crate::analysis) fn last(&self) -> Option<&Sketch> {
        self.frames.front().map(|seen| &seen.sketch)
    }

    /// Whether the next frame starts a shot. It is `gap` frames after the last.
    pub(in crate::analysis) fn push(&mut self, sketch: Sketch, gap: u64) -> bool {
        self.push_compared(sketch, gap, None)
    }

    /// The same, where the frame may have been compared with an earlier one already.
    pub(super) fn push_compared(
        &mut self,
        sketch: Sketch,
        gap: u64,
        pair: Option<Comparison>,
    ) -> bool {
        if self.last().is_some_and(|last| last.size() != sketch.size()) {
            *self = Self::default();
        }
        let pair = self.last().map(|last| {
            pair.filter(|pair| pair.starts_at(last))
                .unwrap_or_else(|| Comparison::of(last, &sketch))
        });
        let outline = pair.as_ref().map_or_else(|| outline(&sketch), |pair| pair.outline().clone());
        let usual = self.changes.iter().copied().reduce(f32::max);
        let mut now = Seen { sketch, outline, step: 0.0, is_cut: false, repeats: 0, usual };
        let Some((last, pair)) = self.frames.front().zip(pair) else {
            self.frames.push_front(now);
            return false;
        };
        let (change, is_large) = (pair.change(), pair.change() >= LEAST_CHANGE);
        now.step = now.outline.distance(&last.outline);

        if is_large && self.torn < MOST_TORN && pair.is_torn() {
            self.torn += 1;
            return false;
        }
        let gap = (gap + std::mem::take(&mut self.torn)) as f32;
        if is_large && self.is_back(&now) {
            // The stray frame is forgotten, so that it hides no cut that follows.
            let usual = last.usual;
            (self.changes, self.frames) =
                (usual.into_iter().collect(), [Seen { usual, ..now }].into());
            return false;
        }
        let is_repeat = !is_large && last.repeats < MOST_REPEATS && now.step < REPEAT * last.step;
        let ends_a_cut = last.is_cut && last.repeats == 0 && self.is_mixed(&now, 1, MIXED.1);
        let is_calming = self.changes.len() >= 3
            && self.changes.iter().take(3).all(|calm| change < CALMING * calm);
        now.is_cut = !(is_repeat || ends_a_cut || is_calming)
            && (self.is_cut(&pair, usual.map(|usual| usual * gap), &now.sketch)
                || (1..=MOST_MIXED).any(|mixed| self.is_mixed_cut(&now, mixed, gap)));

        let is_cut = now.is_cut;
        if is_cut {
            self.changes.clear();
        } else if !ends_a_cut && !is_repeat {
            self.changes.push_front(change / gap);
            self.changes.truncate(RECENT);
        }
        if is_repeat {
            let last = &mut self.frames[0];
            (last.sketch, last.outline, last.repeats) = (now.sketch, now.outline, last.repeats + 1);
        } else {
            self.frames.push_front(now);
            self.frames.truncate(MOST_MIXED + 1);
        }
        is_cut
    }

    /// Whether `now` returns to the frame before last.
    fn is_back(&self, now: &Seen) -> bool {
        let (last, Some(before)) = (&self.frames[0], self.frames.get(1)) else { return false };
        last.repeats == 0
            && before.outline.distance(&now.outline) < RETURN * last.step.min(now.step)
            && !are_unrelated(&Comparison::of(&before.sketch, &now.sketch), None)
    }

    /// Whether the last `mixed` frames lie on the way to `now`, with no more than this detour.
    fn is_mixed(&self, now: &Seen, mixed: usize, detour: f32) -> bool {
        let Some(start) = self.frames.get(mixed) else { return false };
        let direct = start.outline.distance(&now.outline);
        let mut steps = self.frames.iter().take(mixed).chain([now]).map(|seen| seen.step);
        steps.clone().sum::<f32>() < detour * direct && steps.all(|step| step > direct / 10.0)
    }

    /// Whether there is a cut that the last `mixed` frames hold both sides of.
    fn is_mixed_cut(&self, now: &Seen, mixed: usize, gap: f32) -> bool {
        if !self.is_mixed(now, mixed, MIXED.0)
            || self.frames.iter().take(mixed).any(|seen| seen.is_cut)
        {
            return false;
        }
        let (start, usual) = (&self.frames[mixed], self.frames[mixed - 1].usual);
        let usual = usual.map(|usual| usual * (gap + mixed as f32));
        let across = LazyCell::new(|| Comparison::of(&start.sketch, &now.sketch));
        let (last, whole) = (&self.frames[0], now.outline.minus(&start.outline));
        let (rest, share) = (now.outline.minus(&last.outline), now.step / whole.magnitude());
        (!start.is_cut || start.repeats > 0)
            && rest.mean_with(&whole, |rest, whole| (rest - share * whole).abs()) < EVEN * now.step
            && across.change() > STANDS_OUT * usual.unwrap_or(0.0)
            && are_unrelated(&across, usual)
    }

    fn is_cut(&self, pair: &Comparison, usual: Option<f32>, current: &Sketch) -> bool {
        if pair.change() < LEAST_CHANGE {
            return false;
        }
        let level = current.nominal_level();
        let is_switched = |blank: &Tone, picture: &Tone| {
            blank.median < BLACK * level && picture.contrast > FULL_CONTRAST * level
        };
        match pair.tones() {
            Some([before, now]) if now.is_blank_beside(&before) && now.median < BLACK * level => {
                is_switched(&now, &before) && !self.was_fading() || self.has_title(pair, usual)
            }
            Some([before, now])
                if before.is_blank_beside(&now) && before.median < BLACK * level =>
            {
                is_switched(&before, &now) || self.has_title(pair, usual)
            }
            _ => are_unrelated(pair, usual),
        }
    }

    /// A picture that is nearly all black may still have a title on it, or be a dark scene.
    fn has_title(&self, pair: &Comparison, usual: Option<f32>) -> bool {
        usual.is_none_or(|usual| pair.change() > OUT_OF_THE_BLUE * usual)
            && are_unrelated(pair, usual)
    }

    /// Whether the last pair lost contrast. Repeats of a frame do not count as pairs.
    fn was_fading(&self) -> bool {
        let contrast = |seen: &Seen| seen.outline.centered().magnitude();
        let (last, Some(before)) = (&self.frames[0], self.frames.get(1)) else { return false };
        !last.is_cut && contrast(last) < (1.0 - FADING) * contrast(before)
    }
}

/// Whether two frames show different scenes, if the shot was changing by `usual` levels before.
pub(in crate::analysis) fn are_unrelated(pair: &Comparison, usual: Option<f32>) -> bool {
    let change = pair.change();
    let surprise = usual.map_or(0.5, |usual| {
        ((change / usual.max(0.1) - 1.0) / (OUT_OF_THE_BLUE - 1.0)).clamp(0.0, 1.0)
    });
    (surprise > 0.5 || pair.coarseness() > NOISY)
        && pair.shows_two_scenes(UNRELATED.0 + surprise * (UNRELATED.1 - UNRELATED.0))
}
