//! The arithmetic contract, written from its text alone. It vouches for the golden hashes.

use std::array::from_fn;

const WEIGHTS: [[i64; 8]; 4] = [
    [8192, 11363, 10703, 9633, 8192, 6437, 4433, 2260],
    [8192, 9633, 4433, -2259, -8192, -11362, -10704, -6436],
    [8192, 6437, -4433, -11362, -8192, 2261, 10704, 9633],
    [8192, 2260, -10703, -6436, 8192, 9633, -4433, -11363],
];

/// The residual at (`x`, `y`) of a block.
pub fn idct(block: &[i16], table: &[u16; 64], x: usize, y: usize) -> i16 {
    let weight = |output: usize, frequency: usize| match output {
        ..4 => WEIGHTS[output][frequency],
        _ => WEIGHTS[7 - output][frequency] * [1, -1][frequency % 2],
    };
    let scaled = |at: usize| i64::from(block[at].wrapping_mul(table[at] as i16));
    let column = |u| {
        let sum: i64 = (0..8).map(|v| weight(y, v) * scaled(8 * v + u)).sum();
        ((sum + (1 << 10)) >> 11).clamp(-32_768, 32_767)
    };
    (((0..8).map(|u| weight(x, u) * column(u)).sum::<i64>() + (1 << 17)) >> 18) as i16
}

pub type Point = (i32, i32);

pub struct Frame {
    pub size: Point,
    pub samples: Vec<u16>,
}

impl Frame {
    fn at(&self, x: i32, y: i32) -> i32 {
        let (x, y) = (x.clamp(0, self.size.0 - 1), y.clamp(0, self.size.1 - 1));
        self.samples[(y * self.size.0 + x) as usize].into()
    }

    /// The sample that a vector leads to. It counts in `1 / steps` of a sample.
    pub fn moved(&self, (x, y): Point, vector: Point, steps: Point) -> i32 {
        let (x, y) = (x + vector.0.div_euclid(steps.0), y + vector.1.div_euclid(steps.1));
        let (fx, fy) = (vector.0.rem_euclid(steps.0), vector.1.rem_euclid(steps.1));
        let row = |y| (steps.0 - fx) * self.at(x, y) + fx * self.at(x + 1, y);
        let total = steps.0 * steps.1;
        ((steps.1 - fy) * row(y) + fy * row(y + 1) + total / 2) / total
    }
}

#[derive(Clone, Copy)]
pub struct Search {
    pub block: Point,
    pub range: i32,
    /// 4, 2 or 1 quarter pixels.
    pub step: i32,
    pub satd: bool,
    pub lambda: i32,
    pub depth: u32,
}

impl Search {
    pub fn cost(&self, current: &Frame, reference: &Frame, corner: Point, vector: Point) -> i32 {
        let mut total = 0;
        for top in (corner.1..corner.1 + self.block.1).step_by(4) {
            for left in (corner.0..corner.0 + self.block.0).step_by(4) {
                let differences: [[i32; 4]; 4] = from_fn(|y| {
                    from_fn(|x| {
                        let (x, y) = (left + x as i32, top + y as i32);
                        current.at(x, y) - reference.moved((x, y), vector, (4, 4))
                    })
                });
                let values = if self.satd { hadamard(hadamard(differences)) } else { differences };
                total += values.as_flattened().iter().map(|value| value.abs()).sum::<i32>();
            }
        }
        if self.satd { total / 2 } else { total }
    }

    pub fn best(&self, current: &Frame, reference: &Frame, corner: Point, hint: Point) -> Point {
        let bits = |value: i32| {
            let code = if value > 0 { 2 * value - 1 } else { -2 * value };
            2 * (code + 1).ilog2() as i32 + 1
        };
        let score = |vector: Point| {
            let rate = bits(vector.0 - hint.0) + bits(vector.1 - hint.1);
            self.cost(current, reference, corner, vector) + (self.lambda << (self.depth - 8)) * rate
        };
        let at = |(dx, dy): Point| (4 * (((hint.0 + 2) >> 2) + dx), 4 * (((hint.1 + 2) >> 2) + dy));
        let side = || -self.range..=self.range;
        let offsets = side().flat_map(|dy| side().map(move |dx| (dx, dy)));
        let key = |&(dx, dy): &Point| (score(at((dx, dy))), dx.abs() + dy.abs(), dy, dx);
        let mut best = at(offsets.min_by_key(key).unwrap());
        if self.step == 4 {
            return best;
        }
        let better = |best, other| if score(other) < score(best) { other } else { best };
        let round = |value: i32| (value + self.step / 2) & -self.step;
        best = better(best, (round(hint.0), round(hint.1)));
        for size in [2, 1].into_iter().filter(|&size| size >= self.step) {
            let around = [(-1, 0), (1, 0), (0, -1), (0, 1), (-1, -1), (1, -1), (-1, 1), (1, 1)];
            let neighbours = around.map(|(x, y)| (best.0 + size * x, best.1 + size * y));
            best = neighbours.into_iter().fold(best, better);
        }
        best
    }
}

/// Transforms the rows, and gives them back as columns.
fn hadamard(rows: [[i32; 4]; 4]) -> [[i32; 4]; 4] {
    let sign = |a: usize, b: usize| 1 - 2 * ((a & b).count_ones() as i32 % 2);
    from_fn(|u| rows.map(|row| (0..4).map(|x| sign(u, x) * row[x]).sum()))
}
