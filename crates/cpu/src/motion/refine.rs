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

/// A position or a vector for each lane.
#[derive(Clone, Copy)]
#[repr(align(64))]
struct Points {
    x: Lanes<i32>,
    y: Lanes<i32>,
}

impl Points {
    const ZERO: Self = Self { x: [0; LANES], y: [0; LANES] };
}

/// The search of up to [`LANES`] blocks. Lanes past `len` are worked on but never scored.
struct Search<'a> {
    pass: &'a Refine,
    len: usize,
    /// Of the samples that are compared.
    corners: Points,
    /// The neighbours for smoothness, or the predictor first for the rate.
    anchors: [Points; 4],
    best: Points,
    best_scores: Lanes<u32>,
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
                distances[i] = rate_bits(vectors.x[i] - predictors.x[i]) + rate_bits(vectors.y[i] - predictors.y[i]);
            }
        }
        distances
    }

    /// Scores a candidate in the lanes where it is `new`, and keeps it where it is better.
    #[inline(always)]
    fn consider(&mut self, scorer: &impl Scorer, vectors: &Points, new: &Lanes<bool>, whole: bool) {
        // The rate is the same formula with no relative part and no shift.
        let (lambda, relative, shift) = match self.pass.penalty {
            Penalty::Smoothness { lambda, relative, .. } => (lambda, relative, 4),
            Penalty::Rate { lambda } => (lambda, 0, 0),
            _ => (0, 0, 0),
        };
        let distances = self.distances(vectors);
        let (mut places, mut fractions, mut wanted) = ([0; LANES], [0; LANES], [false; LANES]);
        for i in 0..LANES {
            let (x, y) = (vectors.x[i], vectors.y[i]);
            places[i] = scorer.locate(self.corners.x[i].wrapping_add(x >> 2), self.corners.y[i].wrapping_add(y >> 2));
            fractions[i] = fraction_of((x, y));
            wanted[i] = new[i] & (lambda.wrapping_mul(distances[i]) >> shift < self.best_scores[i]);
        }

        let (mut list, mut count) = ([0_u8; LANES], 0);
        for i in 0..self.len.min(LANES) {
            list[count % LANES] = i as u8;
            count += usize::from(wanted[i]);
        }
        let mut costs = [0; LANES];
        for &lane in &list[..count] {
            let i = usize::from(lane) % LANES;
            costs[i] = match whole {
                true => scorer.whole_cost(i, places[i]),
                false => scorer.interpolated_cost(i, places[i], fractions[i]),
            };
        }

        for i in 0..LANES {
            let weight = lambda.wrapping_add(costs[i].min(RELATIVE_COST_LIMIT).wrapping_mul(relative) >> 8);
            let score = costs[i].wrapping_add(weight.wrapping_mul(distances[i]) >> shift);
            let better = wanted[i] & (score < self.best_scores[i]);
            self.best_scores[i] = select(better, score, self.best_scores[i]);
            self.best.x[i] = select(better, vectors.x[i], self.best.x[i]);
            self.best.y[i] = select(better, vectors.y[i], self.best.y[i]);
        }
    }

    /// `vectors` plus `offset`, rounded down to `precision` and limited.
    #[inline(always)]
    fn moved(&self, mut vectors: Points, offset: Point, precision: i32) -> Points {
        let limit = self.pass.limit;
        for i in 0..LANES {
            vectors.x[i] = (vectors.x[i].wrapping_add(offset.0) & -precision).min(limit).max(-limit);
            vectors.y[i] = (vectors.y[i].wrapping_add(offset.1) & -precision).min(limit).max(-limit);
        }
        vectors
    }
}

/// An `if` here would become a masked store, which is slow.
#[inline(always)]
fn select<T>(condition: bool, then: T, otherwise: T) -> T {
    std::hint::select_unpredictable(condition, then, otherwise)
}

/// The candidates that have been tried. A repeated one can never win.
struct Tried {
    vectors: [Lanes<i32>; MAX_TAPS + 2],
    count: usize,
}

impl Tried {
    /// Adds a candidate, and returns where it is new.
    #[inline(always)]
    fn insert(&mut self, vectors: &Points) -> Lanes<bool> {
        let (earlier, rest) = self.vectors.split_at_mut(self.count);
        let (packed, mut repeats) = (&mut rest[0], [0_i32; LANES]);
        for i in 0..LANES {
            packed[i] = vectors.y[i] << 16 | vectors.x[i] & 0xFFFF;
        }
        for other in earlier {
            for i in 0..LANES {
                repeats[i] = repeats[i].wrapping_sub((other[i] == packed[i]).into());
            }
        }
        self.count += 1;
        let mut new = [false; LANES];
        for i in 0..LANES {
            new[i] = repeats[i] == 0;
        }
        new
    }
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
        let row = (grid.cell_at(0, centers.y[0] >> up).1 as i32 + tap.1).min(grid.rows as i32 - 1).max(0);
        let (shift, last) = (up + grid.block.width().ilog2(), grid.columns as i32 - 1);
        let mut columns = [0; LANES];
        for i in 0..LANES {
            let own = (centers.x[i] >> shift).wrapping_sub(grid.first_column as i32).min(last).max(0);
            columns[i] = own.wrapping_add(tap.0).min(last).max(0) as u32;
        }
        let (words, mut vectors) = (self.field.gather(array, row as usize, &columns), Points::ZERO);
        for i in 0..LANES {
            let MotionVector { x, y } = MotionVector::from_bits(words[i]);
            vectors.x[i] = i32::from(x).wrapping_mul(sign << up);
            vectors.y[i] = i32::from(y).wrapping_mul(sign << up);
        }
        vectors
    }

    #[inline(always)]
    fn search(&self, scorer: &mut impl Scorer, first: usize, tried: &mut Tried) {
        let (pass, grid) = (self.pass, &self.pass.output.grid);
        let (len, (_, (left, top))) = (LANES.min(grid.columns - first), corner_and_center(grid, first, self.row));
        let mut centers = Points { x: [0; LANES], y: [top; LANES] };
        for i in 0..LANES {
            centers.x[i] = left.wrapping_add((i as i32).wrapping_mul(grid.block.width() as i32));
        }
        let mut corners = Points { y: [top - pass.support.height() as i32 / 2; LANES], ..centers };
        for i in 0..len {
            corners.x[i] -= pass.support.width() as i32 / 2;
            scorer.select(i, (corners.x[i], corners.y[i]));
        }
        let hints = match &pass.hints {
            Some(array) => self.gather(array, &centers, (0, 0), if pass.negate_hints { -1 } else { 1 }),
            None => Points::ZERO,
        };
        let mut search =
            Search { pass, len, corners, anchors: [hints; 4], best: Points::ZERO, best_scores: [u32::MAX; LANES] };
        if matches!(pass.penalty, Penalty::Smoothness { .. }) {
            for side in 0..4 {
                search.anchors[side] = self.gather(&pass.seeds, &centers, STEP_DIRECTIONS[side], 1);
            }
        }

        tried.count = 0;
        let half = (pass.precision / 2, pass.precision / 2);
        for index in 0..pass.taps.len() + usize::from(pass.hints.is_some()) + usize::from(pass.try_zero) {
            let seeds = match pass.taps.get(index) {
                Some(&tap) => self.gather(&pass.seeds, &centers, tap, 1),
                None if index == pass.taps.len() => hints,
                None => Points::ZERO,
            };
            let vectors = search.moved(seeds, half, pass.precision);
            search.consider(scorer, &vectors, &tried.insert(&vectors), pass.precision == 4);
        }
        let mut fractional = pass.precision != 4;
        for step in &pass.steps {
            fractional |= step.size % 4 != 0;
            let start = search.best;
            for (dx, dy) in &STEP_DIRECTIONS[..step.directions] {
                let vectors = search.moved(start, (dx * step.size, dy * step.size), 1);
                search.consider(scorer, &vectors, &[true; LANES], !fractional);
            }
        }
        for i in 0..len {
            self.field.set_vector(&pass.output, first + i, self.row, (search.best.x[i], search.best.y[i]));
        }
    }
}

impl BlockJob for RefineRow<'_> {
    #[inline(always)]
    fn run(self, scorer: &mut impl Scorer) {
        let mut tried = Tried { vectors: [[0; LANES]; MAX_TAPS + 2], count: 0 };
        for first in (0..self.pass.output.grid.columns).step_by(LANES) {
            self.search(scorer, first, &mut tried);
        }
    }
}
