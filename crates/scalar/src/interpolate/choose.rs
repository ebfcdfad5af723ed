//! What each cell of a new frame shows.

use macroblock_core::interpolate::constants::{
    CANDIDATES, COST_FLOOR, FIXED_COST, FULL_HARM, HALVING_GAIN, HIDDEN_DOUBT, LANDING_REACH,
    LEAST_DOUBT, LEAST_WEIGHT, MOST_DOUBT, MOST_FIXED_COST, OUTSIDE_DOUBT, SAME_MOTION,
    SAME_OFFSETS, WHOLE_PHASE,
};

use super::course::Courses;
use super::patch::{Patches, median};
use crate::grid::{Vector, ZERO, neighbours, points, xy};

const COUNT: usize = CANDIDATES as usize;
/// What turns a side's vector into one from the earlier frame to the later.
const SIGNS: [i32; 2] = [1, -1];

/// A place in one of the two frames, and its weight. The weights of a cell add up to 256.
#[derive(Clone, Copy)]
pub(super) struct Tap {
    pub(super) offset: Vector,
    pub(super) weight: i32,
}

/// For each candidate, a tap in each frame.
pub(super) type Taps = [[Tap; 2]; COUNT];

struct Candidate {
    offsets: [Vector; 2],
    doubts: [i32; 2],
    cost: i32,
}

pub(super) struct Choice<'a> {
    /// From the earlier frame to the later.
    pub(super) patches: Patches<'a>,
    pub(super) courses: &'a Courses,
    pub(super) has_both_outers: bool,
    pub(super) phase: i32,
}

impl Choice<'_> {
    /// Two guesses at a cell's motion from one side: that of the cell which lands on it, and that
    /// of the cell which its own vector says that it came from.
    fn guesses(&self, cell: Vector, side: usize) -> [Vector; 2] {
        let (courses, phase) =
            (&self.courses.sides[side], [self.phase, WHOLE_PHASE - self.phase][side]);
        let shift = |from: Vector| (courses.at(from).vector * phase).rounded(18);
        let reach = xy(LANDING_REACH, LANDING_REACH);
        let lands = |&from: &Vector| courses.contains(from) && from + shift(from) == cell;
        let front = points(cell - reach, cell + reach)
            .filter(lands)
            .min_by_key(|&from| -courses.at(from).priority);
        [front.unwrap_or(cell), cell - shift(cell)]
            .map(|from| courses.at(from).vector * SIGNS[side])
    }

    /// How far a path lies from the straight one for both frames, and how far the frames disagree.
    fn bend(&self, [a, b]: [Vector; 2]) -> (Vector, Vector) {
        if !self.has_both_outers {
            return ((a + b).rounded(1), ZERO);
        }
        // Half of the mean counts, and half of what both agree on.
        let agreed = xy(median(a.x, b.x, 0), median(a.y, b.y, 0));
        ((a + b + agreed * 2).rounded(2), (a - b).rounded(1))
    }

    /// `None` stands still, whatever the cells say.
    fn candidate(&self, cell: Vector, motion: Option<Vector>) -> Candidate {
        let (vector, centre) = (motion.unwrap_or(ZERO), cell * 8);
        let first = (vector * -self.phase).rounded(10);
        let straight = [first, first + vector];
        let sources = straight.map(|offset| cell + offset.rounded(8));
        let courses = [0, 1].map(|side| self.courses.sides[side].at(sources[side]));

        let (common, apart) =
            motion.map_or((ZERO, ZERO), |_| self.bend(courses.map(|it| it.change)));
        let sag = |change: Vector| {
            (change * (self.phase * (WHOLE_PHASE - self.phase) / 2048)).rounded(10)
        };
        let offsets = [0, 1].map(|side| straight[side] + sag(common + apart * SIGNS[side]));
        let mut cost =
            self.patches.cost(centre + (first + sag(common)).rounded(5), vector.rounded(5));

        let (mut gain, mut seen_by) = (0, None);
        for (side, course) in courses.into_iter().enumerate().filter(|_| motion.is_some()) {
            if (course.vector * SIGNS[side] - vector).length() <= SAME_MOTION + vector.length() / 8
            {
                gain += course.gain;
                if let Some(alone) = course.hidden.filter(|&alone| alone < cost) {
                    (cost, seen_by) = (alone, Some(side));
                }
            }
        }

        let harm = |amount: i32| amount * vector.length().min(FULL_HARM) / FULL_HARM;
        let doubts = [0, 1].map(|side| {
            let outside = self.patches.outside(centre + offsets[side].rounded(5)).min(32);
            let hidden = if seen_by == Some(1 - side) { HIDDEN_DOUBT } else { 0 };
            // Moving what is fixed would leave a ghost of it.
            let ghost = harm(self.courses.fixed.at(sources[side])) / 8;
            (LEAST_DOUBT + OUTSIDE_DOUBT * outside * outside + hidden + ghost).min(MOST_DOUBT)
        });
        let around: i32 =
            neighbours()[..4].iter().map(|&step| self.courses.fixed.at(cell + step)).sum();
        let fixed = self.courses.fixed.at(cell).max(around / 4);
        let cost = (cost + COST_FLOOR) * HALVING_GAIN / (HALVING_GAIN + gain / 2)
            + harm((FIXED_COST * fixed + fixed * fixed / 4).min(MOST_FIXED_COST));
        Candidate { offsets, doubts, cost }
    }

    /// Weights fall with the square of the cost. So where no motion fits, several are mixed.
    pub(super) fn taps(&self, cell: Vector) -> Taps {
        let [[a, b], [c, d]] = [0, 1].map(|side| self.guesses(cell, side).map(Some));
        let candidates = [None, a, b, c, d].map(|motion| self.candidate(cell, motion));
        let least = candidates.iter().fold(i32::MAX, |least, it| least.min(it.cost));
        let mut weights = candidates.each_ref().map(|it| (256 * least / it.cost).pow(2) / 256);
        for (index, candidate) in candidates.iter().enumerate() {
            let apart = |other: usize, side: usize| {
                (candidates[other].offsets[side] - candidate.offsets[side]).length()
            };
            let is_same = |&other: &usize| {
                weights[other] > 0 && apart(other, 0) + apart(other, 1) <= SAME_OFFSETS
            };
            if let Some(other) = (0..index).find(is_same) {
                weights[other] += std::mem::take(&mut weights[index]);
            }
        }
        let weights = weights.map(|weight| if weight < LEAST_WEIGHT { 0 } else { weight });
        let up_to =
            |end: usize| 256 * weights[..end].iter().sum::<i32>() / weights.iter().sum::<i32>();
        std::array::from_fn(|index| {
            let (Candidate { offsets, doubts, .. }, weight) =
                (&candidates[index], up_to(index + 1) - up_to(index));
            let shares = [(WHOLE_PHASE - self.phase) * doubts[1], self.phase * doubts[0]];
            let total = shares[0] + shares[1];
            let earlier = (weight * shares[0] + total / 2) / total;
            [
                Tap { offset: offsets[0], weight: earlier },
                Tap { offset: offsets[1], weight: weight - earlier },
            ]
        })
    }
}
