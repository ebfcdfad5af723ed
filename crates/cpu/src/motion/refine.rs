//! The refinement pass: a few candidates for each block, then steps around the best.

use macroblock_core::motion::pass::{
    MAX_TAPS, Penalty, RELATIVE_COST_LIMIT, Refine, STEP_DIRECTIONS, rate_bits,
};

use super::field::{Field, Point, corner_and_center};
use super::scorer::{BlockJob, Scorer};

/// Candidates whose penalties are worked out together, in one vector.
const BATCH: usize = STEP_DIRECTIONS.len();
type Batch = [i32; BATCH];

/// One row of blocks.
pub(super) struct RefineRow<'a> {
    pub(super) pass: &'a Refine,
    pub(super) field: Field<'a>,
    pub(super) row: usize,
}

/// The search of one block.
struct Search<'a, S> {
    scorer: &'a S,
    penalty: Penalty,
    /// The neighbours for smoothness, or the predictor first for the rate.
    anchors: [Point; 4],
    best: Point,
    best_score: u32,
}

impl<S: Scorer> Search<'_, S> {
    /// How far each candidate is from the anchors, in the unit of the penalty.
    #[inline(always)]
    fn distances(&self, xs: &Batch, ys: &Batch) -> [u32; BATCH] {
        let mut distances = [0_u32; BATCH];
        if let Penalty::Smoothness { cap, .. } = self.penalty {
            for (x, y) in self.anchors {
                for i in 0..BATCH {
                    let across = xs[i].wrapping_sub(x).unsigned_abs();
                    let apart = across.wrapping_add(ys[i].wrapping_sub(y).unsigned_abs());
                    distances[i] = distances[i].wrapping_add(apart.min(cap));
                }
            }
        } else {
            let (x, y) = self.anchors[0];
            for i in 0..BATCH {
                distances[i] = rate_bits(xs[i] - x) + rate_bits(ys[i] - y);
            }
        }
        distances
    }

    #[inline(always)]
    fn score(&self, cost: u32, distance: u32) -> u32 {
        match self.penalty {
            Penalty::Smoothness { lambda, relative, .. } => {
                let weight = lambda + ((cost.min(RELATIVE_COST_LIMIT) * relative) >> 8);
                cost + ((weight * distance) >> 4)
            }
            Penalty::Rate { lambda } => cost + lambda * distance,
            _ => cost,
        }
    }

    /// Tries the first `count` candidates. Which one wins is unpredictable, so nothing branches on it.
    #[inline(always)]
    fn consider(&mut self, xs: &Batch, ys: &Batch, count: usize) {
        let distances = self.distances(xs, ys);
        let mut least = u64::MAX;
        for i in 0..count.min(BATCH) {
            let score = self.score(self.scorer.cost((xs[i], ys[i])), distances[i]);
            least = least.min(u64::from(score) << 32 | i as u64);
        }
        let (score, i) = ((least >> 32) as u32, least as usize % BATCH);
        let better = score < self.best_score;
        self.best = std::hint::select_unpredictable(better, (xs[i], ys[i]), self.best);
        self.best_score = self.best_score.min(score);
    }
}

/// The different candidates of a block, in order.
struct Candidates {
    xs: [Batch; 2],
    ys: [Batch; 2],
    count: usize,
}

impl RefineRow<'_> {
    /// The seeds at `taps` from `cell`, then zeros.
    #[inline(always)]
    fn seeds<const N: usize>(&self, cell: (usize, usize), taps: &[Point]) -> ([i32; N], [i32; N]) {
        let (seeds, up) = (&self.pass.seeds, self.pass.seeds.level - self.pass.output.level);
        let (mut xs, mut ys) = ([0; N], [0; N]);
        for ((tap, x), y) in taps.iter().zip(&mut xs).zip(&mut ys) {
            let column = (cell.0 as i32 + tap.0).min(seeds.grid.columns as i32 - 1).max(0);
            let row = (cell.1 as i32 + tap.1).min(seeds.grid.rows as i32 - 1).max(0);
            let vector = self.field.vector(seeds, (column as usize, row as usize));
            (*x, *y) = (vector.0 << up, vector.1 << up);
        }
        (xs, ys)
    }

    #[inline(always)]
    fn limited(&self, component: i32) -> i32 {
        component.min(self.pass.limit).max(-self.pass.limit)
    }

    /// A repeated candidate can never win, so it is left out.
    #[inline(always)]
    fn candidates(&self, cell: (usize, usize), hint: Option<Point>) -> Candidates {
        const { assert!(MAX_TAPS + 2 <= 2 * BATCH) };
        let pass = self.pass;
        let (mut xs, mut ys) = self.seeds::<{ 2 * BATCH }>(cell, pass.taps);
        (xs[pass.taps.len()], ys[pass.taps.len()]) = hint.unwrap_or((0, 0));
        let total = pass.taps.len() + usize::from(hint.is_some()) + usize::from(pass.try_zero);
        let mut found = Candidates { xs: [[0; BATCH]; 2], ys: [[0; BATCH]; 2], count: 0 };
        let mut seen = Seen::default();
        for (&x, &y) in xs.iter().zip(&ys).take(total) {
            let x = self.limited((x + pass.precision / 2) & -pass.precision);
            let y = self.limited((y + pass.precision / 2) & -pass.precision);
            let slot = found.count % (2 * BATCH);
            (found.xs.as_flattened_mut()[slot], found.ys.as_flattened_mut()[slot]) = (x, y);
            found.count += usize::from(seen.insert((x, y)));
        }
        found
    }
}

/// Remembers vectors without a search or a branch. It may forget one, which only costs time.
struct Seen([u32; 32]);

impl Default for Seen {
    #[inline(always)]
    fn default() -> Self {
        // No vector has a component of -32,768.
        Self([1 << 31; 32])
    }
}

impl Seen {
    /// Whether the vector is new.
    #[inline(always)]
    fn insert(&mut self, (x, y): Point) -> bool {
        let key = (x << 16) as u32 | u32::from(y as u16);
        std::mem::replace(&mut self.0[(key.wrapping_mul(0x9E37_79B1) >> 27) as usize], key) != key
    }
}

impl BlockJob for RefineRow<'_> {
    #[inline(always)]
    fn run(self, scorer: &mut impl Scorer) {
        let Self { pass, field, row } = self;
        let (output, up) = (&pass.output, pass.seeds.level - pass.output.level);
        let reach = (pass.support.width() as i32 / 2, pass.support.height() as i32 / 2);
        for column in 0..output.grid.columns {
            let (_, center) = corner_and_center(&output.grid, column, row);
            let cell = pass.seeds.grid.cell_at(center.0 >> up, center.1 >> up);
            let hint = (pass.hints.as_ref())
                .map(|hints| field.vector_at(hints, center, output.level, pass.negate_hints));
            let mut anchors = [hint.unwrap_or((0, 0)); 4];
            if matches!(pass.penalty, Penalty::Smoothness { .. }) {
                let (xs, ys) = self.seeds::<4>(cell, &STEP_DIRECTIONS);
                anchors = [(xs[0], ys[0]), (xs[1], ys[1]), (xs[2], ys[2]), (xs[3], ys[3])];
            }
            scorer.select((center.0 - reach.0, center.1 - reach.1));
            let mut search = Search {
                scorer,
                penalty: pass.penalty,
                anchors,
                best: (0, 0),
                best_score: u32::MAX,
            };

            // One loop over both kinds of round, so that the cost kernels are inlined once.
            let Candidates { xs, ys, count } = self.candidates(cell, hint);
            let batches = count.div_ceil(BATCH);
            for round in 0..batches + pass.steps.len() {
                if round < batches {
                    search.consider(&xs[round], &ys[round], count - round * BATCH);
                    continue;
                }
                let (step, mut xs, mut ys) = (pass.steps[round - batches], [0; BATCH], [0; BATCH]);
                for (i, (dx, dy)) in STEP_DIRECTIONS.into_iter().enumerate() {
                    xs[i] = self.limited(search.best.0 + dx * step.size);
                    ys[i] = self.limited(search.best.1 + dy * step.size);
                }
                search.consider(&xs, &ys, step.directions);
            }
            field.set_vector(output, column, row, search.best);
        }
    }
}
