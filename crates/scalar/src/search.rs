//! What each pass computes for one block.

use macroblock_core::motion::pass::{
    Penalty, Proof, RELATIVE_COST_LIMIT, Refine, Vectors, Window, rate_bits,
};
use macroblock_core::motion::{BlockSize, MotionVector};

use super::matching::{Matcher, Point};

/// One block of a pass, and the field's words as earlier passes left them.
pub(super) struct Block<'a> {
    pub(super) corner: Point,
    pub(super) size: BlockSize,
    pub(super) level: u32,
    pub(super) words: &'a [u32],
}

impl Block<'_> {
    fn center(&self) -> Point {
        (
            self.corner.0 + self.size.width() as i32 / 2,
            self.corner.1 + self.size.height() as i32 / 2,
        )
    }

    /// Where `vector` leads from the middle of the block's part of a plane, unless it leaves it.
    pub(super) fn target(&self, vector: Point, (width, height): Point) -> Option<Point> {
        let x = self.center().0.min((self.corner.0 + width) >> 1) + (vector.0 >> 2);
        let y = self.center().1.min((self.corner.1 + height) >> 1) + (vector.1 >> 2);
        ((0..width).contains(&x) && (0..height).contains(&y)).then_some((x, y))
    }

    /// The vector `tap` cells from the one that holds `position`, scaled to this block's level.
    pub(super) fn vector_at(&self, array: &Vectors, position: Point, tap: Point) -> Point {
        let (up, grid) = (array.level - self.level, array.grid);
        let (column, row) = grid.cell_at(position.0 >> up, position.1 >> up);
        let column = (column as i32 + tap.0).clamp(0, grid.columns as i32 - 1) as usize;
        let row = (row as i32 + tap.1).clamp(0, grid.rows as i32 - 1) as usize;
        let vector =
            MotionVector::from_bits(self.words[array.offset + row * grid.columns + column]);
        (i32::from(vector.x) << up, i32::from(vector.y) << up)
    }

    pub(super) fn own_vector(&self, array: &Vectors) -> Point {
        self.vector_at(array, self.center(), (0, 0))
    }

    fn hint(&self, array: Option<Vectors>, negate: bool) -> Option<Point> {
        let (x, y) = self.own_vector(&array?);
        Some(if negate { (-x, -y) } else { (x, y) })
    }

    pub(super) fn exhaustive(&self, window: &Window, matcher: Matcher<'_>) -> Point {
        let predictor = self.hint(window.predictors, window.comparison.reversed).unwrap_or((0, 0));
        let center = ((predictor.0 + 2) >> 2, (predictor.1 + 2) >> 2);
        let vector = |(dx, dy): Point| (4 * (center.0 + dx), 4 * (center.1 + dy));
        let key = |&(dx, dy): &Point| {
            let cost = matcher.cost(self.corner, self.size, vector((dx, dy)));
            let score = cost + window.lambda * rate(vector((dx, dy)), predictor);
            (score, dx.abs() + dy.abs(), dy, dx)
        };
        let (range_x, range_y) = (window.range_x as i32, window.range_y as i32);
        let offsets =
            (-range_y..=range_y).flat_map(|dy| (-range_x..=range_x).map(move |dx| (dx, dy)));
        vector(offsets.min_by_key(key).unwrap_or((0, 0)))
    }

    pub(super) fn refine(&self, pass: &Refine, matcher: Matcher<'_>) -> Point {
        let center = self.center();
        let seed = |tap: Point| self.vector_at(&pass.seeds, center, tap);
        let neighbours = [(-1, 0), (1, 0), (0, -1), (0, 1)].map(seed);
        let hint = self.hint(pass.hints, pass.negate_hints);
        let corner = (
            center.0 - pass.support.width() as i32 / 2,
            center.1 - pass.support.height() as i32 / 2,
        );
        let score = |vector: Point| {
            let cost = matcher.cost(corner, pass.support, vector);
            cost + match pass.penalty {
                Penalty::Rate { lambda } => lambda * rate(vector, hint.unwrap_or((0, 0))),
                Penalty::Smoothness { lambda, relative, cap } => {
                    let distance: u32 = neighbours.iter().map(|&n| apart(vector, n).min(cap)).sum();
                    let weight = lambda + ((cost.min(RELATIVE_COST_LIMIT) * relative) >> 8);
                    (weight * distance) >> 4
                }
                _ => 0,
            }
        };

        let mut best = (u32::MAX, (0, 0));
        let consider = |best: &mut (u32, Point), (x, y): Point| {
            let vector = (x.clamp(-pass.limit, pass.limit), y.clamp(-pass.limit, pass.limit));
            let is_first = best.0 == u32::MAX;
            let is_spared = is_first && self.target(vector, matcher.current.size()).is_none();
            let shift = if is_spared { pass.leaving_shift } else { 0 };
            let score = (score(vector) >> shift).max(pass.floor);
            if score < best.0 {
                *best = (score, vector);
            }
        };
        let round = |component: i32| (component + pass.precision / 2) & -pass.precision;
        let seeds = pass.taps.iter().map(|&tap| seed(tap));
        for (x, y) in seeds.chain(hint).chain(pass.try_zero.then_some((0, 0))) {
            consider(&mut best, (round(x), round(y)));
        }
        for step in &pass.steps {
            let (x, y) = best.1;
            for (dx, dy) in step.offsets() {
                consider(&mut best, (x + dx, y + dy));
            }
        }
        best.1
    }

    pub(super) fn texture(&self, matcher: Matcher<'_>) -> u32 {
        let itself = Matcher { reference: matcher.current, ..matcher };
        itself.cost(self.corner, self.size, (4, 0)) + itself.cost(self.corner, self.size, (0, 4))
    }

    pub(super) fn is_proven(&self, (x, y): Point, proof: &Proof, matcher: Matcher<'_>) -> bool {
        let [cost, zero, opposite] =
            [(x, y), (0, 0), (-x, -y)].map(|vector| matcher.cost(self.corner, self.size, vector));
        let bar = cost + (((cost >> 2) * proof.margin) >> 4);
        let stays = |vector| self.target(vector, matcher.current.size()).is_some();
        stays((x, y)) && cost < zero && (stays((-x, -y)) && opposite > bar || zero > 2 * bar)
    }

    pub(super) fn inconsistency(&self, vector: Point, reverse: &Vectors) -> u32 {
        let (x, y) = self.center();
        let back = self.vector_at(reverse, (x + (vector.0 >> 2), y + (vector.1 >> 2)), (0, 0));
        apart(vector, (-back.0, -back.1))
    }
}

pub(super) fn apart(a: Point, b: Point) -> u32 {
    a.0.abs_diff(b.0) + a.1.abs_diff(b.1)
}

fn rate(vector: Point, predictor: Point) -> u32 {
    rate_bits(vector.0 - predictor.0) + rate_bits(vector.1 - predictor.1)
}
