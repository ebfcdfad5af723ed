//! What each cell of a new frame shows.

use macroblock_core::interpolate::constants::{
    CANDIDATES, COST_FLOOR, FIXED_COST, FULL_HARM, HALVING_GAIN, HIDDEN_DOUBT, LANDING_REACH,
    LEAST_DOUBT, LEAST_WEIGHT, MOST_DOUBT, MOST_FIXED_COST, OUTSIDE_DOUBT, SAME_MOTION,
    SAME_OFFSETS, WHOLE_PHASE,
};

use super::cells::{Cells, STEPS, Xy};
use super::course::Courses;
use super::padded::Padded;
use crate::Cpu;
use crate::simd::{Sads, with_simd};

const COUNT: usize = CANDIDATES as usize;

#[derive(Clone, Copy, Default)]
pub(super) struct Tap {
    pub(super) side: usize,
    pub(super) offset: Xy,
    pub(super) weight: i32,
}

/// Those of a cell's taps that have a weight.
#[derive(Clone, Copy, Default)]
pub(super) struct Taps {
    taps: [Tap; 2 * COUNT],
    count: usize,
}

impl Taps {
    #[inline(always)]
    pub(super) fn as_slice(&self) -> &[Tap] {
        &self.taps[..self.count]
    }
}

#[derive(Clone, Copy, Default)]
struct Candidate {
    offsets: [Xy; 2],
    doubts: [i32; 2],
    cost: i32,
}

pub(super) struct Choice<'a> {
    pub(super) frames: [Padded<'a, u8>; 2],
    pub(super) courses: &'a Courses,
    pub(super) has_both_outers: bool,
    pub(super) phase: i32,
}

impl Choice<'_> {
    pub(super) fn choose(
        &self,
        cpu: &Cpu,
        landed: &mut [Cells<Option<u32>>; 2],
        taps: &mut Cells<Taps>,
    ) {
        landed.iter_mut().enumerate().for_each(|(side, landed)| self.land(side, landed));
        taps.fill(cpu.threads(), |y, row| {
            with_simd!(eight cpu.level(), |simd| for (x, taps) in (0..).zip(&mut *row) {
                self.weigh(&self.candidates(simd, landed, Xy(x, y)), taps);
            });
        });
    }

    /// How many cells a side's vector moves on the way to the new frame.
    #[inline(always)]
    fn shift(&self, side: usize, vector: Xy) -> Xy {
        (vector * [self.phase, WHOLE_PHASE - self.phase][side]).rounded(18)
    }

    fn land(&self, side: usize, landed: &mut Cells<Option<u32>>) {
        let (courses, Xy(across, down)) = (&self.courses.sides[side].values, landed.size);
        landed.values.fill(None);
        let cells = (0..down).flat_map(|y| (0..across).map(move |x| Xy(x, y)));
        for ((index, course), cell) in (0..).zip(courses).zip(cells) {
            let shift = self.shift(side, course.vector);
            let Xy(x, y) = cell + shift;
            if shift == shift.limited(LANDING_REACH)
                && (0..across).contains(&x)
                && (0..down).contains(&y)
            {
                let front = &mut landed.values[(y * across + x) as usize];
                if front.is_none_or(|front| course.priority > courses[front as usize].priority) {
                    *front = Some(index);
                }
            }
        }
    }

    #[inline(always)]
    fn candidates<S: Sads>(
        &self,
        simd: S,
        landed: &[Cells<Option<u32>>; 2],
        cell: Xy,
    ) -> [Candidate; COUNT] {
        let (mut motions, fixed) = ([None; COUNT], &self.courses.fixed);
        for (side, (courses, sign)) in self.courses.sides.iter().zip([1, -1]).enumerate() {
            let own = courses.at(cell);
            let front = landed[side].at(cell).map_or(own, |front| &courses.values[front as usize]);
            motions[2 * side + 1] = Some(front.vector * sign);
            motions[2 * side + 2] =
                Some(courses.at(cell - self.shift(side, own.vector)).vector * sign);
        }
        let around: i32 = STEPS[..4].iter().map(|&step| fixed.at(cell + step)).sum();
        let fixed = (around >> 2).max(*fixed.at(cell));
        let fixed_cost = (FIXED_COST * fixed + ((fixed * fixed) >> 2)).min(MOST_FIXED_COST);
        let mut candidates = [Candidate::default(); COUNT];
        for (index, motion) in motions.into_iter().enumerate() {
            // A side's two guesses mostly come from the same cell.
            candidates[index] = match index > 0 && motion == motions[index - 1] {
                true => candidates[index - 1],
                false => self.candidate(simd, cell, motion, fixed_cost),
            };
        }
        candidates
    }

    #[inline(always)]
    fn candidate<S: Sads>(
        &self,
        simd: S,
        cell: Xy,
        motion: Option<Xy>,
        fixed_cost: i32,
    ) -> Candidate {
        let (Courses { sides, fixed }, vector, centre) =
            (self.courses, motion.unwrap_or_default(), cell * 8);
        let (first, length) = ((vector * -self.phase).rounded(10), vector.length());
        let sources =
            [fixed.index(cell + first.rounded(8)), fixed.index(cell + (first + vector).rounded(8))];
        let courses = [&sides[0].values[sources[0]], &sides[1].values[sources[1]]];
        let (a, b) = (courses[0].change, courses[1].change);
        let (common, apart) = match (motion, self.has_both_outers) {
            (None, _) => (Xy::ZERO, Xy::ZERO),
            (_, false) => ((a + b).rounded(1), Xy::ZERO),
            (_, true) => ((a + b + a.median(b, Xy::ZERO) * 2).rounded(2), (a - b).rounded(1)),
        };
        let bend = (self.phase * (WHOLE_PHASE - self.phase)) >> 11;
        let sag = |change: Xy| (change * bend).rounded(10);
        let offsets = [first + sag(common + apart), first + vector + sag(common - apart)];
        let start = centre + (first + sag(common)).rounded(5);
        let mut cost =
            self.frames[1].cost(simd, &self.frames[0].patch(start), start + vector.rounded(5));

        let (mut gain, mut doubts, harm) = (0, [0; 2], length.min(FULL_HARM));
        for (side, (course, sign)) in courses.into_iter().zip([1, -1]).enumerate() {
            if motion.is_some()
                && (course.vector * sign - vector).length() <= SAME_MOTION + (length >> 3)
            {
                gain += course.gain;
                if course.alone < cost {
                    (cost, doubts[side], doubts[1 - side]) = (course.alone, 0, HIDDEN_DOUBT);
                }
            }
        }
        for (side, doubt) in doubts.iter_mut().enumerate() {
            let outside = self.frames[0].outside(centre + offsets[side].rounded(5)).min(32);
            let ghost = fixed.values[sources[side]] * harm / (8 * FULL_HARM);
            *doubt =
                (*doubt + LEAST_DOUBT + OUTSIDE_DOUBT * outside * outside + ghost).min(MOST_DOUBT);
        }
        let cost = (cost + COST_FLOOR) * HALVING_GAIN / (HALVING_GAIN + (gain >> 1))
            + fixed_cost * harm / FULL_HARM;
        Candidate { offsets, doubts, cost }
    }

    #[inline(always)]
    fn weigh(&self, candidates: &[Candidate; COUNT], taps: &mut Taps) {
        let least = candidates.iter().fold(i32::MAX, |least, it| least.min(it.cost));
        let mut weights = [0; COUNT];
        for (index, Candidate { offsets: [a, b], cost, .. }) in candidates.iter().enumerate() {
            let is_same = |&other: &usize| {
                let [c, d] = candidates[other].offsets;
                weights[other] > 0 && (*a - c).length() + (*b - d).length() <= SAME_OFFSETS
            };
            let same = (0..index).find(is_same).unwrap_or(index);
            weights[same] += (256 * least / cost).pow(2) >> 8;
        }
        let total: i32 = weights.iter().filter(|&&weight| weight >= LEAST_WEIGHT).sum();
        let (mut so_far, mut given) = (0, 0);
        taps.count = 0;
        for (candidate, weight) in candidates.iter().zip(weights).filter(|it| it.1 >= LEAST_WEIGHT)
        {
            so_far += weight;
            let weight = 256 * so_far / total - given;
            given += weight;
            let share = (WHOLE_PHASE - self.phase) * candidate.doubts[1];
            let shares = share + self.phase * candidate.doubts[0];
            let earlier = (weight * share + (shares >> 1)) / shares;
            for (side, weight) in [earlier, weight - earlier].into_iter().enumerate() {
                taps.taps[taps.count] = Tap { side, offset: candidate.offsets[side], weight };
                taps.count += usize::from(weight > 0);
            }
        }
    }
}
