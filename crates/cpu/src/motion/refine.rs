//! The refinement pass: a few candidates for each block, then steps around the best.
//!
//! Neighbouring blocks go through each candidate together, one in each lane. So everything but the
//! costs is a loop that the compiler vectorises, and no block waits for its own last result.

#![allow(clippy::needless_range_loop, reason = "many arrays share the index of the lane")]

use macroblock_core::motion::MotionVector;
use macroblock_core::motion::pass::{
    MAX_TAPS, Penalty, RELATIVE_COST_LIMIT, Refine, STEP_DIRECTIONS, Vectors, rate_bits,
};

use super::field::{Field, Point, corner_and_center};
use super::scorer::{BlockJob, SLOTS as LANES, Scorer, fraction_of};

type Lanes<T> = [T; LANES];

/// The most candidates in a round.
const ROUND: usize = (MAX_TAPS + 2).next_power_of_two();

/// A position or a vector for each lane.
#[derive(Clone, Copy)]
#[repr(align(64))]
struct Points {
    x: Lanes<i32>,
    y: Lanes<i32>,
}

impl Points {
    const ZERO: Self = Self { x: [0; LANES], y: [0; LANES] };

    /// Packed vectors, times `scale`.
    #[inline(always)]
    fn unpack(words: &Lanes<u32>, scale: i32) -> Self {
        let mut vectors = Self::ZERO;
        for i in 0..LANES {
            let MotionVector { x, y } = MotionVector::from_bits(words[i]);
            vectors.x[i] = i32::from(x).wrapping_mul(scale);
            vectors.y[i] = i32::from(y).wrapping_mul(scale);
        }
        vectors
    }
}

/// The search of up to [`LANES`] blocks. Lanes past `len` are worked on but never scored.
struct Search<'a> {
    pass: &'a Refine,
    len: usize,
    /// Of the samples that are compared.
    corners: Points,
    /// The neighbours for smoothness, or the predictor first for the rate.
    anchors: [Points; 4],
    /// The packed candidates of this round so far.
    tried: &'a mut [Lanes<u32>; ROUND],
    count: usize,
    /// Four steps share out the sixteen rows to prefetch, as four lanes share a cache line.
    steps_taken: usize,
    /// Which of them is best. An index is kept because choosing between vectors compiles to masked
    /// stores, which are slow.
    winners: Lanes<u32>,
    scores: Lanes<u32>,
}

impl Search<'_> {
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
            let predictors = &self.anchors[0];
            for i in 0..LANES {
                distances[i] = rate_bits(vectors.x[i] - predictors.x[i])
                    + rate_bits(vectors.y[i] - predictors.y[i]);
            }
        }
        distances
    }

    /// Adds a candidate to the round. All bits are set in the lanes where it repeats an earlier one.
    #[inline(always)]
    fn remember(&mut self, vectors: &Points, find_repeats: bool) -> Lanes<u32> {
        let (earlier, rest) = self.tried.split_at_mut(self.count);
        let (packed, mut repeats) = (&mut rest[0], [0; LANES]);
        for i in 0..LANES {
            packed[i] = (vectors.y[i] << 16 | vectors.x[i] & 0xFFFF) as u32;
        }
        for other in if find_repeats { &*earlier } else { &[] } {
            for i in 0..LANES {
                repeats[i] |= mask(other[i] == packed[i]);
            }
        }
        self.count += 1;
        repeats
    }

    /// Ends a round, and starts the next with its winners.
    #[inline(always)]
    fn settle(&mut self) {
        for i in 0..LANES {
            self.tried[0][i] = self.tried[self.winners[i] as usize % ROUND][i];
        }
        (self.count, self.winners) = (1, [0; LANES]);
    }

    /// Scores a candidate in the lanes where it could win.
    #[inline(always)]
    fn consider(&mut self, scorer: &impl Scorer, vectors: &Points, is_step: bool) {
        let (index, floor) = (self.count as u32, self.pass.floor);
        let mut skipped = self.remember(vectors, !is_step);
        // The rate is the same formula with no relative part and no shift.
        let (lambda, relative, shift) = match self.pass.penalty {
            Penalty::Smoothness { lambda, relative, .. } => (lambda, relative, 4),
            Penalty::Rate { lambda } => (lambda, 0, 0),
            _ => (0, 0, 0),
        };
        let distances = self.distances(vectors);
        let (mut places, mut fractions) = ([0; LANES], [0; LANES]);
        for i in 0..LANES {
            let (x, y) = (vectors.x[i], vectors.y[i]);
            places[i] = scorer.locate(
                self.corners.x[i].wrapping_add(x >> 2),
                self.corners.y[i].wrapping_add(y >> 2),
            );
            fractions[i] = fraction_of((x, y));
            let least = (lambda.wrapping_mul(distances[i]) >> shift).max(floor);
            skipped[i] |= mask(least >= self.scores[i]);
        }

        let (mut list, mut count) = ([0_u8; LANES], 0);
        for i in 0..self.len.min(LANES) {
            list[count % LANES] = i as u8;
            count += usize::from(skipped[i] == 0);
        }
        if count == 0 {
            return;
        }
        let mut costs = [0; LANES];
        let lanes = list[..count].iter().map(|&lane| usize::from(lane) % LANES);
        let mut any_fraction = 0;
        let mut all_fractions = u8::MAX;
        for fraction in fractions {
            (any_fraction, all_fractions) = (any_fraction | fraction, all_fractions & fraction);
        }
        // A loop for each kernel, so that no lane branches.
        macro_rules! score_lanes {
            ($i:ident => $cost:expr) => {
                for $i in lanes {
                    costs[$i] = $cost;
                    if is_step && self.steps_taken < 4 {
                        scorer.prefetch_below($i, places[$i], 4 * self.steps_taken + $i % 4);
                    }
                }
            };
        }
        match (any_fraction, all_fractions) {
            (0, _) => score_lanes!(i => scorer.whole_cost(i, places[i])),
            (2, 2) => score_lanes!(i => scorer.halfway_cost(i, places[i], false)),
            (8, 8) => score_lanes!(i => scorer.halfway_cost(i, places[i], true)),
            _ => score_lanes!(i => scorer.interpolated_cost(i, places[i], fractions[i])),
        }

        for i in 0..LANES {
            let weight =
                lambda.wrapping_add(costs[i].min(RELATIVE_COST_LIMIT).wrapping_mul(relative) >> 8);
            let score = costs[i].wrapping_add(weight.wrapping_mul(distances[i]) >> shift);
            let score = score.max(floor) | skipped[i];
            self.winners[i] = self.winners[i].max(index & mask(score < self.scores[i]));
            self.scores[i] = self.scores[i].min(score);
        }
    }

    /// `vectors` plus `offset`, rounded down to `precision` and limited.
    #[inline(always)]
    fn moved(&self, mut vectors: Points, offset: Point, precision: i32) -> Points {
        let limit = self.pass.limit;
        for i in 0..LANES {
            vectors.x[i] =
                (vectors.x[i].wrapping_add(offset.0) & -precision).min(limit).max(-limit);
            vectors.y[i] =
                (vectors.y[i].wrapping_add(offset.1) & -precision).min(limit).max(-limit);
        }
        vectors
    }
}

#[inline(always)]
fn mask(condition: bool) -> u32 {
    u32::from(condition).wrapping_neg()
}

/// One row of blocks.
pub(super) struct RefineRow<'a> {
    pub(super) pass: &'a Refine,
    pub(super) field: Field<'a>,
    pub(super) row: usize,
}

impl RefineRow<'_> {
    /// The vectors of `array` at `tap` from the cell under each of `centers`, which share a row.
    #[inline(always)]
    fn gather(&self, array: &Vectors, centers: &Points, tap: Point, sign: i32) -> Points {
        let (grid, up) = (&array.grid, array.level - self.pass.output.level);
        let row =
            (grid.cell_at(0, centers.y[0] >> up).1 as i32 + tap.1).min(grid.rows as i32 - 1).max(0);
        let (shift, last) = (up + grid.block.width().ilog2(), grid.columns as i32 - 1);
        let mut columns = [0; LANES];
        for i in 0..LANES {
            let own =
                (centers.x[i] >> shift).wrapping_sub(grid.first_column as i32).min(last).max(0);
            columns[i] = own.wrapping_add(tap.0).min(last).max(0) as u32;
        }
        Points::unpack(&self.field.gather(array, row as usize, &columns), sign << up)
    }

    #[inline(always)]
    fn search(&self, scorer: &mut impl Scorer, first: usize, tried: &mut [Lanes<u32>; ROUND]) {
        let (pass, grid) = (self.pass, &self.pass.output.grid);
        let (len, (_, (left, top))) =
            (LANES.min(grid.columns - first), corner_and_center(grid, first, self.row));
        let mut centers = Points { x: [0; LANES], y: [top; LANES] };
        for i in 0..LANES {
            centers.x[i] = left.wrapping_add((i as i32).wrapping_mul(grid.block.width() as i32));
        }
        let mut corners = Points { y: [top - pass.support.height() as i32 / 2; LANES], ..centers };
        for x in &mut corners.x {
            *x = x.wrapping_sub(pass.support.width() as i32 / 2);
        }
        for i in 0..len {
            scorer.select(i, (corners.x[i], corners.y[i]));
        }
        let hints = match &pass.hints {
            Some(array) => {
                self.gather(array, &centers, (0, 0), if pass.negate_hints { -1 } else { 1 })
            }
            None => Points::ZERO,
        };
        let (anchors, winners, scores) = ([hints; 4], [0; LANES], [u32::MAX; LANES]);
        let mut search = Search {
            pass,
            len,
            corners,
            anchors,
            tried,
            count: 0,
            steps_taken: 0,
            winners,
            scores,
        };
        let smooth = matches!(pass.penalty, Penalty::Smoothness { .. });
        if smooth {
            for side in 0..4 {
                search.anchors[side] = self.gather(&pass.seeds, &centers, STEP_DIRECTIONS[side], 1);
            }
        }

        let half = (pass.precision / 2, pass.precision / 2);
        for index in
            0..pass.taps.len() + usize::from(pass.hints.is_some()) + usize::from(pass.try_zero)
        {
            let seeds = match pass.taps.get(index) {
                Some(tap)
                    if smooth && (1..=4).contains(&index) && *tap == STEP_DIRECTIONS[index - 1] =>
                {
                    search.anchors[index - 1]
                }
                Some(&tap) => self.gather(&pass.seeds, &centers, tap, 1),
                None if index == pass.taps.len() => hints,
                None => Points::ZERO,
            };
            let vectors = search.moved(seeds, half, pass.precision);
            search.consider(scorer, &vectors, false);
        }
        search.settle();
        for step in &pass.steps {
            let start = Points::unpack(&search.tried[0], 1);
            for offset in step.offsets() {
                let vectors = search.moved(start, offset, 1);
                search.consider(scorer, &vectors, true);
                search.steps_taken += 1;
            }
            search.settle();
        }
        let offset = pass.output.offset + self.row * grid.columns + first;
        for i in 0..len {
            self.field.set(offset + i, search.tried[0][i]);
        }
    }
}

impl BlockJob for RefineRow<'_> {
    #[inline(always)]
    fn run(self, scorer: &mut impl Scorer) {
        let mut tried = [[0; LANES]; ROUND];
        for first in (0..self.pass.output.grid.columns).step_by(LANES) {
            self.search(scorer, first, &mut tried);
        }
    }
}
