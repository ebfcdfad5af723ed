//! The passes that judge a vector by the ones around it.

use macroblock_core::motion::MotionVector;
use macroblock_core::motion::pass::{
    MEND_DISTANCES, MEND_HITS, MEND_SLOPE, MEND_SWEEPS, Mend, SETTLE_DISTANCES, SETTLE_SLACK,
    STEP_DIRECTIONS, Settle, TRUST_NEIGHBOURS, TRUST_RETURN, TRUST_SPREAD, Trust, UNTRUSTED,
    Vectors,
};

use super::matching::Point;
use super::search::{Block, apart};

impl Block<'_> {
    /// The block `tap` cells away, or the nearest one in the grid of `array`.
    fn neighbour(&self, array: &Vectors, tap: Point) -> Self {
        let (width, height) = (self.size.width() as i32, self.size.height() as i32);
        let (column, row) =
            array.grid.cell_at(self.corner.0 + tap.0 * width, self.corner.1 + tap.1 * height);
        let (x, y) = array.grid.corner(column, row);
        Self { corner: (x as i32, y as i32), ..*self }
    }

    /// The offsets and the vectors of the cells at `distances` in one direction.
    fn ray(
        &self,
        array: &Vectors,
        direction: Point,
        distances: &[i32],
    ) -> impl Iterator<Item = (Point, Point)> {
        let (column, row) = array.grid.cell_at(self.corner.0, self.corner.1);
        let is_inside = move |&(x, y): &Point| {
            (0..array.grid.columns as i32).contains(&(column as i32 + x))
                && (0..array.grid.rows as i32).contains(&(row as i32 + y))
        };
        let taps = distances.iter().map(move |length| (length * direction.0, length * direction.1));
        taps.filter(is_inside).map(|tap| (tap, self.neighbour(array, tap).own_vector(array)))
    }

    fn confirmed_vector(&self, pass: &Trust, plane: Point) -> Option<Point> {
        let vector = self.own_vector(&pass.vectors);
        let back = self.vector_at(&pass.reverse, self.target(vector, plane)?, (0, 0));
        (apart(vector, (-back.0, -back.1)) <= TRUST_RETURN).then_some(vector)
    }

    /// `plane` is the size of the plane that was searched.
    pub(super) fn trust(&self, pass: &Trust, plane: Point) -> Point {
        let is_borne_out = |&vector: &Point| {
            let around = STEP_DIRECTIONS.map(|tap| self.neighbour(&pass.vectors, tap));
            let confirmed = around.iter().filter_map(|block| block.confirmed_vector(pass, plane));
            let near = confirmed.filter(|&other| apart(vector, other) <= TRUST_SPREAD);
            near.count() as u32 >= TRUST_NEIGHBOURS
        };
        self.confirmed_vector(pass, plane).filter(is_borne_out).unwrap_or(untrusted())
    }

    pub(super) fn mend(&self, pass: &Mend) -> Point {
        let mut hits = Vec::new();
        if self.own_vector(&pass.trusted) == untrusted() {
            for direction in STEP_DIRECTIONS {
                let cells = self.ray(&pass.trusted, direction, &MEND_DISTANCES);
                hits.extend(cells.filter(|&(_, vector)| vector != untrusted()).take(MEND_HITS));
            }
        }
        if hits.is_empty() {
            return self.own_vector(&pass.vectors);
        }
        let component = |pick: fn(Point) -> i32| {
            let points: Vec<_> =
                hits.iter().map(|&((x, y), vector)| [x, y, pick(vector)]).collect();
            fit(&points).clamp(-pass.limit, pass.limit)
        };
        (component(|vector| vector.0), component(|vector| vector.1))
    }

    /// Whether the block keeps the vector that was found for it.
    pub(super) fn moves(&self, pass: &Settle) -> bool {
        let vector = self.own_vector(&pass.found.vectors);
        let slack = SETTLE_SLACK + apart(vector, (0, 0)) / 2;
        let rays = STEP_DIRECTIONS.map(|to| self.ray(&pass.proven, to, &SETTLE_DISTANCES));
        let around = rays.into_iter().flatten().map(|(_, proven)| proven);
        let mut witnesses = around.chain([self.own_vector(&pass.proven)]);
        witnesses.any(|proven| proven != (0, 0) && apart(vector, proven) <= slack)
    }
}

fn untrusted() -> Point {
    let MotionVector { x, y } = MotionVector::from_bits(UNTRUSTED);
    (x.into(), y.into())
}

/// The value at (0, 0) of a plane through points of x, y and a value. Divisions round toward zero.
fn fit(points: &[[i32; 3]]) -> i32 {
    let ([x, y, value], count) = ([0, 1, 2], points.len() as i32);
    let sum = |a: usize| points.iter().map(|point| point[a]).sum::<i32>();
    let covariance = |a: usize, b: usize| {
        points.iter().map(|point| point[a] * point[b]).sum::<i32>() - sum(a) * sum(b) / count
    };
    // The 1 in the divisor keeps the slope level along an axis on which the points do not spread.
    let slope = |axis: usize, other_slope: i32| {
        let rise = 64 * covariance(axis, value) - covariance(x, y) * other_slope;
        (rise / (covariance(axis, axis) + 1)).clamp(-MEND_SLOPE, MEND_SLOPE)
    };
    let (mut across, mut down) = (0, 0);
    for _ in 0..MEND_SWEEPS {
        across = slope(x, down);
        down = slope(y, across);
    }
    ((64 * sum(value) - across * sum(x) - down * sum(y)) / (32 * count) + 1) >> 1
}

#[cfg(test)]
mod tests {
    use super::fit;

    #[test]
    fn a_plane_is_carried_past_the_points_that_show_it() {
        let taps = [(5, 0), (7, 0), (10, 0), (5, 5), (7, 7), (3, -3), (5, -5), (0, 14)];
        // The slopes are damped, so a fit may fall one short of the plane.
        assert!(fit(&taps.map(|(x, y)| [x, y, -100 + 3 * x - 2 * y])).abs_diff(-100) <= 1);
        assert!(fit(&[[7, 0, 30], [10, 0, 36], [14, 0, 44]]).abs_diff(16) <= 1);
        assert_eq!(fit(&[[-26, 26, -4096]]), -4096);
    }
}
