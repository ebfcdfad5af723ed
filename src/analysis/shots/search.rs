//! Keeps the latest frames, and finds every kind of boundary in them.

use super::boundary::{Boundary, Moment, Shown, Transition};
use super::glitches::Glitches;
use super::{fades, gradual};
use crate::analysis::cuts::history::History;
use crate::analysis::sketch::Sketch;

/// A boundary is settled when this many frames follow it, and as many are kept before it.
const MARGIN: usize = 75;
/// The frames that are held, at most.
const CAPACITY: usize = 4 * MARGIN;
/// A frame adds nothing if no part of it is this many levels from the last that was kept.
const UNCHANGED: f32 = 1.5;
/// Nor does it if it changes by less than this share of what the last ones did.
const REPEAT: f32 = 0.15;
/// One frame in this many is kept all the same.
const LONGEST_GAP: u64 = 4;

/// A cut is in doubt if both sides of it change by the first share of what it does, and is dropped
/// if one of them also changes by the second.
const UNREST: (f32, f32) = (0.5, 1.0);

/// Finds the boundaries in frames of one size.
#[derive(Debug, Default)]
pub(super) struct Search {
    glitches: Glitches,
    history: History,
    /// The number of the last frame that the history saw.
    last_seen: u64,
    frames: Vec<Shown>,
    /// The boundaries before this place in `frames` have been given out.
    settled: usize,
    /// So has any that starts before the frame of this number.
    covered: u64,
}

impl Search {
    /// Takes a frame, and returns the boundaries that it settles.
    pub(super) fn push(&mut self, moment: Moment, sketch: Sketch) -> Vec<(Moment, Transition)> {
        let outline = sketch.thumbnail(sketch.whole()).cells::<4>();
        let frame = Shown { moment, sketch, outline, is_cut: false, residual: None };
        if let Some(frame) = self.glitches.push(frame) {
            self.keep(frame);
        }
        if self.frames.len() < CAPACITY {
            return Vec::new();
        }
        let found = self.settle(CAPACITY - MARGIN);
        self.frames.drain(..CAPACITY - 2 * MARGIN);
        self.settled = MARGIN;
        found
    }

    /// The boundaries that are left.
    pub(super) fn finish(mut self) -> Vec<(Moment, Transition)> {
        while let Some(frame) = self.glitches.pop() {
            self.keep(frame);
        }
        self.settle(self.frames.len())
    }

    fn keep(&mut self, mut frame: Shown) {
        let gap = frame.moment.number.saturating_sub(self.last_seen).max(1);
        self.last_seen = frame.moment.number;
        frame.is_cut = self.history.push(frame.sketch.clone(), gap);
        let least = UNCHANGED * frame.sketch.level();
        let is_new = |last: &Shown| {
            last.outline
                .samples
                .iter()
                .zip(&frame.outline.samples)
                .any(|(a, b)| (a - b).abs() > least)
        };
        let is_repeat = self.frames.last_chunk().is_some_and(|[a, b, c]| {
            let usual = a.outline.distance(&b.outline).min(b.outline.distance(&c.outline));
            frame.outline.distance(&c.outline) < REPEAT * usual
        });
        // A still shot keeps a few frames, to part the transitions on its two sides. Black does not.
        let is_due = |last: &Shown| {
            frame.moment.number.saturating_sub(last.moment.number) >= LONGEST_GAP
                && frame.outline.centered().magnitude() > least
        };
        if frame.is_cut
            || self.frames.last().is_none_or(|last| is_due(last) || (!is_repeat && is_new(last)))
        {
            self.frames.push(frame);
        }
    }

    /// How much the pairs just before and just after a frame's own change, as a share of it.
    /// Other cuts do not count.
    fn unrest(&self, at: usize) -> [f32; 2] {
        let step = |at: usize| self.frames[at].outline.distance(&self.frames[at - 1].outline);
        [at.saturating_sub(2).max(1)..at, at + 1..self.frames.len().min(at + 3)].map(|side| {
            side.filter(|&other| !self.frames[other].is_cut).map(step).fold(0.0, f32::max)
                / step(at)
        })
    }

    /// The boundaries before the place `until` that have not been given out.
    fn settle(&mut self, until: usize) -> Vec<(Moment, Transition)> {
        let mut found = fades::find(&self.frames);
        let touches =
            |found: &Boundary, at: usize| (found.frames.start..=found.frames.end).contains(&at);
        let mut cuts: Vec<(usize, [f32; 2])> = (1..self.frames.len())
            .filter(|&at| self.frames[at].is_cut)
            .map(|at| (at, self.unrest(at)))
            .collect();
        // Dissolves and wipes are looked for between the fades and the clear cuts.
        let is_break = |&at: &usize| {
            found.iter().any(|fade| touches(fade, at))
                || cuts
                    .iter()
                    .any(|&(cut, [before, after])| cut == at && before.min(after) < UNREST.0)
        };
        let breaks = (1..self.frames.len()).filter(is_break);
        let starts: Vec<usize> = [0].into_iter().chain(breaks).chain([self.frames.len()]).collect();
        for run in starts.windows(2).filter(|run| run[1] + MARGIN / 2 > self.settled) {
            found.extend(gradual::find(&mut self.frames[run[0]..run[1]]).into_iter().map(
                |found| {
                    let frames = run[0] + found.frames.start..run[0] + found.frames.end;
                    Boundary { at: run[0] + found.at, frames, ..found }
                },
            ));
        }
        // The fastest part of a gradual transition may pass for a cut, and so may wild motion.
        cuts.retain(|&(at, [before, after])| {
            let is_part = |other: &Boundary| {
                touches(other, at)
                    || (before > UNREST.0 / 2.0 && touches(other, at - 1))
                    || (after > UNREST.0 / 2.0 && touches(other, at + 1))
            };
            !found.iter().any(is_part)
                && (before.min(after) < UNREST.0 || before.max(after) < UNREST.1)
        });
        found.extend(cuts.into_iter().map(|(at, _)| Boundary {
            transition: Transition::Cut,
            at,
            frames: at..at,
        }));
        found.sort_by_key(|boundary| boundary.at);

        // The next search may place the same transition a little differently, on either side of
        // `until`. So this one looks back, and leaves out what overlaps a boundary that is out.
        let mut settled = Vec::new();
        let places = self.settled.saturating_sub(MARGIN / 4)..until;
        for Boundary { transition, at, frames } in
            found.into_iter().filter(|found| places.contains(&found.at))
        {
            let number = |at: usize| self.frames[at].moment.number;
            if number(frames.start) > self.covered {
                settled.push((self.frames[at].moment, transition));
            }
            self.covered = self.covered.max(number(frames.end));
        }
        settled
    }
}
