//! Samples at whole and fractional positions, and the error of a match.

use std::array::from_fn;

use macroblock_core::memory::HostPlane;
use macroblock_core::motion::{BlockSize, Metric};
use macroblock_core::{Element, ElementType, Plane, Result};

/// A position in pixels, or a vector in quarter pixels, as (x, y).
pub(super) type Point = (i32, i32);

/// A plane of any depth that repeats its edges for ever.
pub(super) struct ClampedPlane {
    samples: Vec<i32>,
    width: i32,
    height: i32,
}

impl ClampedPlane {
    pub(super) fn from_fn(width: usize, height: usize, sample: impl Fn(i32, i32) -> i32) -> Self {
        let (width, height) = (width as i32, height as i32);
        let positions = (0..height).flat_map(|y| (0..width).map(move |x| (x, y)));
        Self { samples: positions.map(|(x, y)| sample(x, y)).collect(), width, height }
    }

    pub(super) fn from_host(plane: &HostPlane, element: ElementType) -> Result<Self> {
        fn widen<T: Element>(plane: Plane<'_, T>) -> ClampedPlane {
            ClampedPlane::from_fn(plane.width(), plane.height(), |x, y| plane.clamped(x, y).into())
        }
        Ok(match element {
            ElementType::U8 => widen(plane.plane::<u8>()?),
            _ => widen(plane.plane::<u16>()?),
        })
    }

    pub(super) fn size(&self) -> Point {
        (self.width, self.height)
    }

    pub(super) fn at(&self, x: i32, y: i32) -> i32 {
        let (x, y) = (x.min(self.width - 1).max(0), y.min(self.height - 1).max(0));
        self.samples[(y * self.width + x) as usize]
    }

    /// The sample at `position` plus `vector`, whose components have `bits` fraction bits.
    pub(super) fn interpolated(&self, position: Point, vector: Point, bits: (u32, u32)) -> i32 {
        let (x, y) = (position.0 + (vector.0 >> bits.0), position.1 + (vector.1 >> bits.1));
        let (right, below) = (vector.0 & ((1 << bits.0) - 1), vector.1 & ((1 << bits.1) - 1));
        if (right, below) == (0, 0) {
            return self.at(x, y);
        }
        let (left, above) = ((1 << bits.0) - right, (1 << bits.1) - below);
        let sum = above * (left * self.at(x, y) + right * self.at(x + 1, y))
            + below * (left * self.at(x, y + 1) + right * self.at(x + 1, y + 1));
        let shift = bits.0 + bits.1;
        (sum + (1 << (shift - 1))) >> shift
    }
}

/// Scores blocks of one picture against another.
#[derive(Clone, Copy)]
pub(super) struct Matcher<'a> {
    pub(super) current: &'a ClampedPlane,
    pub(super) reference: &'a ClampedPlane,
    pub(super) metric: Metric,
}

impl Matcher<'_> {
    /// The error of the block at `corner` against the reference at `vector` from there.
    pub(super) fn cost(&self, corner: Point, size: BlockSize, vector: Point) -> u32 {
        let mut total = 0;
        for top in (corner.1..).step_by(4).take(size.height() / 4) {
            for left in (corner.0..).step_by(4).take(size.width() / 4) {
                let mut tile = [[0; 4]; 4];
                for (y, row) in (top..).zip(&mut tile) {
                    for (x, difference) in (left..).zip(row) {
                        let predicted = self.reference.interpolated((x, y), vector, (2, 2));
                        *difference = self.current.at(x, y) - predicted;
                    }
                }
                total += match self.metric {
                    Metric::Satd => magnitude(hadamard(tile)) / 2,
                    _ => magnitude(tile),
                };
            }
        }
        total
    }
}

fn magnitude(tile: [[i32; 4]; 4]) -> u32 {
    tile.as_flattened().iter().map(|value| value.unsigned_abs()).sum()
}

/// All sixteen outputs have the same parity, so their magnitude halves exactly.
fn hadamard(tile: [[i32; 4]; 4]) -> [[i32; 4]; 4] {
    let transform =
        |[a, b, c, d]: [i32; 4]| [a + b + c + d, a - b + c - d, a + b - c - d, a - b - c + d];
    let rows = tile.map(transform);
    from_fn(|x| transform(from_fn(|y| rows[y][x])))
}
