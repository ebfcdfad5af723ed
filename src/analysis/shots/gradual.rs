//! Finds dissolves and wipes: spans in which one scene becomes another, and motion does not explain it.

use std::ops::Range;

use super::boundary::{Boundary, Shown, Transition};
use super::residual::Pyramid;
use super::wipes;
use crate::Region;
use crate::analysis::cuts::comparison::Comparison;
use crate::analysis::cuts::window::window;
use crate::analysis::image::Image;

/// The pairs that a transition lasts.
const SHORTEST: usize = 3;
const LONGEST: usize = 100;
/// The fewest frames between two transitions.
const APART: usize = 4;
/// A span scores what its residuals add up to, less this share of their sizes. Those of motion
/// cancel, and those of a transition do not.
const DETOUR: f32 = 0.3;
/// The least score, in levels.
const LEAST_SCORE: f32 = 4.0;
/// The share of a span's change that is left off each end, where it may be the shot's own.
const TAIL: f32 = 0.02;
/// The scenes at the ends of a transition are less [alike](Comparison::likeness) than this.
const UNRELATED: f32 = 0.32;
/// The residuals account for this share of how the ends differ, and correlate this well with it.
const IN_PLACE: Evidence = Evidence { share: 0.66, correlation: 0.65 };
/// The same for a change that is uneven, and has none of the known shapes of a wipe.
const PLAINLY_IN_PLACE: Evidence = Evidence { share: 0.85, correlation: 0.88 };
/// A transition makes more than the first share of its mean change in the second share of the cells.
const WIDESPREAD: (f32, f32) = (0.25, 0.45);
/// Halfway through a dissolve, cells are on average less than this far from halfway.
const EVEN: f32 = 0.27;

struct Evidence {
    share: f32,
    correlation: f32,
}

/// Frames with no cut or fade in them.
struct Run<'a> {
    frames: &'a [Shown],
    /// The part of the frames that shows video.
    part: Region,
    level: f32,
    /// For each frame, the sum of the residuals so far.
    sums: Vec<Image>,
    /// The same for their sizes.
    ways: Vec<f32>,
}

/// The dissolves and wipes in frames that have no cut or fade.
pub(super) fn find(frames: &mut [Shown]) -> Vec<Boundary> {
    let Some(run) = Run::of(frames) else { return Vec::new() };
    let mut found: Vec<Boundary> = Vec::new();
    for span in best_apart(wipes::candidates(&run.sums, run.level)) {
        let whole = run.sums[span.end].minus(&run.sums[span.start]);
        if is_widespread(&whole) && run.ends(&span).shows_two_scenes(UNRELATED) {
            let (at, frames) = ((span.start + span.end).div_ceil(2), span.start + 1..span.end);
            found.push(Boundary { transition: Transition::Wipe, at, frames });
        }
    }
    for change in best_apart(run.changes()).into_iter().filter_map(|span| run.judge(span)) {
        // A slow transition between moving shots may be found in two parts.
        let near = change.frames.start.saturating_sub(APART)..change.frames.end + APART;
        if !found.iter().any(|other| overlap(&other.frames, &near)) {
            found.push(change);
        }
    }
    found
}

impl<'a> Run<'a> {
    fn of(frames: &'a mut [Shown]) -> Option<Self> {
        let [first, .., last] = &*frames else { return None };
        let some = frames.iter().step_by(3).chain([last]).map(|frame| &frame.sketch);
        let part = window(&first.sketch.swing(some), [&first.sketch, &last.sketch]).part;
        let level = last.sketch.level();
        let residuals = residuals(frames, part);
        let (mut sums, mut ways) = (vec![residuals[0].map(|_| 0.0)], vec![0.0]);
        for (at, residual) in residuals.iter().enumerate() {
            sums.push(sums[at].zip(residual, |a, b| a + b));
            ways.push(ways[at] + residual.magnitude());
        }
        Some(Self { frames, part, level, sums, ways })
    }

    /// The spans in which the picture changes in place, each with its score.
    fn changes(&self) -> Vec<(f32, Range<usize>)> {
        let mut spans = Vec::new();
        for end in SHORTEST..self.frames.len() {
            for start in end.saturating_sub(LONGEST)..=end - SHORTEST {
                let detour = DETOUR * (self.ways[end] - self.ways[start]);
                let score = (self.sums[end].distance(&self.sums[start]) - detour) / self.level;
                if score > LEAST_SCORE {
                    spans.push((score, start..end));
                }
            }
        }
        spans
    }

    fn ends(&self, span: &Range<usize>) -> Comparison {
        let ends @ [first, last] = [span.start, span.end].map(|at| &self.frames[at].sketch);
        Comparison::within(ends, self.part)
            .with_overlay(window(&first.swing([last]), ends).is_overlay)
    }

    /// The transition in a span, if there is one.
    fn judge(&self, span: Range<usize>) -> Option<Boundary> {
        let so_far = |at: usize| self.sums[at].minus(&self.sums[span.start]);
        let whole = so_far(span.end);
        // A change of exposure beside the transition is no progress.
        let signs = whole.centered().map(f32::signum).centered();
        let progress = |at: usize| so_far(at).dot(&signs) / whole.dot(&signs);
        let start = span.clone().take_while(|&at| progress(at) < TAIL).last()?;
        let end = (start + 1..=span.end).find(|&at| progress(at) > 1.0 - TAIL)?;
        let middle = (start + 1..=end).find(|&at| progress(at) >= 0.5)?;

        let ends = self.ends(&(start..end));
        let difference = ends.pictures[1].minus(&ends.pictures[0]).cells::<4>();
        let halfway = progress(middle).min(0.6);
        let off_pace = |done: f32, all: f32| (done - halfway * all).abs().min(all.abs() / 2.0);
        let is_even = so_far(middle).mean_with(&whole, off_pace) < EVEN * whole.magnitude();
        let (transition, least) = if is_even {
            (Transition::Dissolve, IN_PLACE)
        } else {
            (Transition::Wipe, PLAINLY_IN_PLACE)
        };
        // A change of light moves the mean, so that is left out.
        let share = whole.centered().magnitude() / difference.centered().magnitude();
        let is_in_place = share > least.share && whole.cosine(&difference) > least.correlation;
        let transition = if end - start <= SHORTEST { Transition::Cut } else { transition };
        (is_widespread(&whole) && is_in_place && ends.shows_two_scenes(UNRELATED))
            .then_some(Boundary { transition, at: middle, frames: start + 1..end })
    }
}

/// Whether a change is in more of the picture than a caption takes.
fn is_widespread(change: &Image) -> bool {
    let slight = WIDESPREAD.0 * change.magnitude();
    change.map(|change| (change.abs() > slight).into()).mean() > WIDESPREAD.1
}

/// The best spans that do not overlap.
fn best_apart(mut spans: Vec<(f32, Range<usize>)>) -> Vec<Range<usize>> {
    spans.sort_by(|a, b| b.0.total_cmp(&a.0));
    let mut best = Vec::new();
    for (_, span) in spans {
        if !best.iter().any(|other| overlap(&span, other)) {
            best.push(span);
        }
    }
    best
}

fn overlap(a: &Range<usize>, b: &Range<usize>) -> bool {
    a.start < b.end && b.start < a.end
}

/// The residual of each pair, within `part`. Frames keep theirs for the next search.
fn residuals(frames: &mut [Shown], part: Region) -> Vec<Image> {
    let pyramid = |frame: &Shown| Pyramid::of(frame.sketch.thumbnail(part), frame.sketch.level());
    let (mut residuals, mut previous) = (Vec::new(), None);
    for at in 1..frames.len() {
        let (last, known) = (previous.take(), frames[at].residual.take());
        let residual = match known {
            Some((measured_in, residual)) if measured_in == part => residual,
            _ => {
                let last = last.unwrap_or_else(|| pyramid(&frames[at - 1]));
                previous.insert(pyramid(&frames[at])).residual(&last)
            }
        };
        frames[at].residual = Some((part, residual.clone()));
        residuals.push(residual);
    }
    residuals
}
