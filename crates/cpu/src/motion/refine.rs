//! The refinement pass: a few candidates for each block, then steps around the best.

#![allow(clippy::needless_range_loop, reason = "many arrays share the index of the lane")]

use macroblock_core::motion::pass::{
    MAX_TAPS, Penalty, RELATIVE_COST_LIMIT, Refine, STEP_DIRECTIONS, rate_bits,
};

use super::field::Field;
use super::kernels::{Job, Kernels};
use super::lanes::{Group, LANES, Lanes, Points};
use super::scorer::{Against, Scorer};

/// The most candidates in a round.
const ROUND: usize = (MAX_TAPS + 2).next_power_of_two();

/// The search of a group of blocks.
struct Search<'a, K> {
    kernels: K,
    pass: &'a Refine,
    lanes: u32,
    /// The neighbours for smoothness, or the predictor first for the rate.
    anchors: [Points; 4],
    /// The packed candidates of this round so far.
    tried: [Lanes<u32>; ROUND],
    count: usize,
    /// Which of them is best. An index is kept because choosing between vectors compiles to masked
    /// stores, which are slow.
    winners: Lanes<u32>,
    scores: Lanes<u32>,
}

#[inline(always)]
fn mask(condition: bool) -> u32 {
    u32::from(condition).wrapping_neg()
}

impl<K: Kernels> Search<'_, K> {
    /// How far each candidate is from the anchors, in the unit of the penalty.
    #[inline(always)]
    fn distances(&self, vectors: &Points) -> Lanes<u32> {
        let mut distances = [0; LANES];
        if let Penalty::Smoothness { cap, .. } = self.pass.penalty {
            for i in 0..LANES {
                for anchor in &self.anchors {
                    let across = vectors.x[i].wrapping_sub(anchor.x[i]).unsigned_abs();
                    let down = vectors.y[i].wrapping_sub(anchor.y[i]).unsigned_abs();
                    distances[i] = across.wrapping_add(down).min(cap).wrapping_add(distances[i]);
                }
            }
        } else {
            let Points { x, y } = &self.anchors[0];
            for i in 0..LANES {
                distances[i] = rate_bits(vectors.x[i] - x[i]) + rate_bits(vectors.y[i] - y[i]);
            }
        }
        distances
    }

    /// Scores a candidate in the lanes where it could win. A repeated one never can.
    #[inline(always)]
    fn consider(&mut self, scorer: &mut Scorer<'_>, vectors: Points) {
        let (vectors, index) = (vectors.limited(self.pass.limit), self.count);
        let (packed, mut skipped) = (vectors.pack(), [0; LANES]);
        for earlier in &self.tried[..index] {
            for i in 0..LANES {
                skipped[i] |= mask(earlier[i] == packed[i]);
            }
        }
        if !self.kernels.top_bits(&skipped) & self.lanes == 0 {
            return;
        }
        self.tried[index] = packed;
        self.count += 1;

        // The rate is the same formula with no relative part and no shift.
        let (lambda, relative, shift) = match self.pass.penalty {
            Penalty::Smoothness { lambda, relative, .. } => (lambda, relative, 4),
            Penalty::Rate { lambda } => (lambda, 0, 0),
            _ => (0, 0, 0),
        };
        let (distances, floor) = (self.distances(&vectors), self.pass.floor);
        for i in 0..LANES {
            skipped[i] |=
                mask((lambda.wrapping_mul(distances[i]) >> shift).max(floor) >= self.scores[i]);
        }
        let costs = scorer.costs(
            Against::Reference,
            &vectors,
            !self.kernels.top_bits(&skipped) & self.lanes,
        );
        for i in 0..LANES {
            let weight =
                lambda.wrapping_add(costs[i].min(RELATIVE_COST_LIMIT).wrapping_mul(relative) >> 8);
            let score = costs[i].wrapping_add(weight.wrapping_mul(distances[i]) >> shift);
            let score = score.max(floor) | skipped[i];
            self.winners[i] = self.winners[i].max(index as u32 & mask(score < self.scores[i]));
            self.scores[i] = self.scores[i].min(score);
        }
    }

    /// Ends a round, and starts the next with its winners.
    #[inline(always)]
    fn settle(&mut self) {
        let mut best = [0; LANES];
        for (index, tried) in (0..).zip(&self.tried[..self.count]) {
            for i in 0..LANES {
                best[i] |= tried[i] & mask(self.winners[i] == index);
            }
        }
        (self.tried[0], self.count, self.winners) = (best, 1, [0; LANES]);
    }

    #[inline(always)]
    fn run(&mut self, scorer: &mut Scorer<'_>, group: &Group<'_>) {
        let pass = self.pass;
        scorer.select(self.kernels, group);
        (self.lanes, self.count, self.scores) = (group.lanes(), 0, [u32::MAX; LANES]);
        let hints = match &pass.hints {
            Some(array) => group.gather(array, (0, 0), pass.negate_hints),
            None => Points::ZERO,
        };
        let sides =
            if let Penalty::Smoothness { .. } = pass.penalty { &STEP_DIRECTIONS[..4] } else { &[] };
        self.anchors[0] = hints;
        for (anchor, &side) in self.anchors.iter_mut().zip(sides) {
            *anchor = group.gather(&pass.seeds, side, false);
        }

        let half = (pass.precision / 2, pass.precision / 2);
        for index in
            0..pass.taps.len() + usize::from(pass.hints.is_some()) + usize::from(pass.try_zero)
        {
            let seeds = match pass.taps.get(index) {
                Some(tap) => match sides.iter().position(|side| side == tap) {
                    Some(side) => self.anchors[side],
                    None => group.gather(&pass.seeds, *tap, false),
                },
                None if index == pass.taps.len() => hints,
                None => Points::ZERO,
            };
            self.consider(scorer, seeds.moved(half, pass.precision));
        }
        self.settle();
        for step in &pass.steps {
            let start = Points::unpack(&self.tried[0], 1);
            for offset in step.offsets() {
                self.consider(scorer, start.moved(offset, 1));
            }
            self.settle();
        }
        group.store(pass.output.offset, &self.tried[0]);
    }
}

/// One row of blocks.
pub(super) struct RefineRow<'a, 'b> {
    pub(super) pass: &'a Refine,
    pub(super) scorer: &'a mut Scorer<'b>,
    pub(super) field: Field<'a>,
    pub(super) row: usize,
}

impl Job for RefineRow<'_, '_> {
    #[inline(always)]
    fn run<K: Kernels>(self, kernels: K) {
        let mut search = Search {
            kernels,
            pass: self.pass,
            lanes: 0,
            anchors: [Points::ZERO; 4],
            tried: [[0; LANES]; ROUND],
            count: 0,
            winners: [0; LANES],
            scores: [0; LANES],
        };
        for group in Group::of_row(self.field, &self.pass.output, self.row) {
            search.run(self.scorer, &group);
        }
    }
}
