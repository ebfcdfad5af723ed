//! Leaves out the frames of a flash, and frames that are damaged without saying so.

use std::collections::VecDeque;

use super::boundary::Shown;

/// The most frames that a glitch lasts.
const LONGEST: usize = 3;
/// The frames around a glitch are nearer to each other than this share of their distance from it.
const RETURN: f32 = 0.6;
/// The first frame of a glitch goes this share of the way at once, unlike that of a fade.
const SUDDEN: f32 = 0.7;

/// Holds frames back until it is known whether the picture returns after them.
#[derive(Debug, Default)]
pub(super) struct Glitches {
    /// The next frame to pass, and those after it.
    waiting: VecDeque<Shown>,
    /// How far the first of them is from the frame before.
    last_step: f32,
}

impl Glitches {
    /// Takes a frame, and may let an earlier one pass.
    pub(super) fn push(&mut self, frame: Shown) -> Option<Shown> {
        self.waiting.push_back(frame);
        if self.waiting.len() < LONGEST + 2 { None } else { self.pop() }
    }

    /// Lets the next frame pass.
    pub(super) fn pop(&mut self) -> Option<Shown> {
        let (first, later) = (self.waiting.pop_front()?, &self.waiting);
        let away: Vec<f32> =
            later.iter().map(|frame| frame.outline.distance(&first.outline)).collect();
        let returns_at = |&end: &usize| {
            let furthest = away[..end].iter().copied().fold(0.0, f32::max);
            let back = later[0].outline.distance(&later[end].outline);
            away[end] < RETURN * away[0].min(back) && away[0] > SUDDEN * furthest
        };
        // A step like the last one is part of a movement or of a fade, unless it is quite undone.
        let is_sudden = away.first().is_some_and(|&step| step > 2.0 * self.last_step);
        let is_clear = |&end: &usize| is_sudden || away[end] < RETURN / 3.0 * away[0];
        let ends = (1..later.len()).filter(is_clear).filter(returns_at);
        // A flash dies away, so a later end is better while it is much nearer.
        let end = ends.reduce(|best, end| if away[end] < RETURN * away[best] { end } else { best });
        self.waiting.drain(..end.unwrap_or(0));
        self.last_step = away.get(end.unwrap_or(0)).copied().unwrap_or(0.0);
        Some(first)
    }
}
