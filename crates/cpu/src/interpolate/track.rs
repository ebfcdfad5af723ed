//! What one pair of frames tells about each cell of one side.

use macroblock_core::interpolate::constants::{
    CLEARLY_MOVES, FARTHEST, FIXED_CAP, FIXED_CHANCE, FIXED_MARGIN, FIXED_RATIO, FRACTION_DAMPING,
    GOOD_COST, LONGEST, OWN_MOTION, PULL, SCENE_REACH,
};
use macroblock_core::{Plane, Result};

use super::cells::{Cells, STEPS, Xy};
use super::padded::{Padded, Patch};
use crate::Cpu;
use crate::simd::{Sads, with_simd};

/// A side's own frame, and the other.
type Frames<'a> = [Padded<'a, u8>; 2];

#[derive(Clone, Copy, Default)]
pub(super) struct Match {
    pub(super) vector: Xy,
    pub(super) cost: i32,
    pub(super) gain: i32,
    pub(super) fixed: i32,
}

pub(super) struct Side {
    pub(super) matches: Cells<Match>,
    /// Vectors with their costs. A pass reads the first, and writes the second.
    guesses: [Cells<(Xy, i32)>; 2],
}

/// Sets each cell of `$cells` to `$value`.
macro_rules! each_cell {
    ($cpu:ident, $cells:expr, |$simd:ident, $cell:ident| $value:expr) => {
        $cells.fill($cpu.threads(), |y, row| {
            with_simd!(eight $cpu.level(), |$simd| for (x, value) in (0..).zip(&mut *row) {
                let $cell = Xy(x, y);
                *value = $value;
            })
        })
    };
}

impl Side {
    pub(super) fn new(size: (usize, usize)) -> Result<Self> {
        Ok(Self { matches: Cells::new(size)?, guesses: [Cells::new(size)?, Cells::new(size)?] })
    }

    pub(super) fn track(
        &mut self,
        cpu: &Cpu,
        distances: &[i32],
        frames: &Frames<'_>,
        flow: &Plane<'_, i32>,
    ) {
        let [last, next] = &mut self.guesses;
        each_cell!(cpu, last, |simd, cell| {
            let (centre, word) = (cell * 8, flow.clamped(8 * cell.0, 8 * cell.1));
            let vector = Xy((word as i16).into(), word >> 16).limited(LONGEST);
            (vector, frames[1].cost(simd, &frames[0].patch(centre), centre + vector.rounded(5)))
        });
        for &distance in distances {
            each_cell!(cpu, next, |simd, cell| improve(simd, frames, last, cell, distance));
            std::mem::swap(last, next);
        }
        each_cell!(cpu, next, |simd, cell| settle(simd, frames, cell * 8, *last.at(cell)));
        each_cell!(cpu, self.matches, |simd, cell| survey(simd, frames, next, cell));
    }
}

/// The best vector that a cell has tried.
struct Best<'a> {
    other: &'a Padded<'a, u8>,
    patch: Patch,
    centre: Xy,
    own: Xy,
    vector: Xy,
    whole: Xy,
    cost: i32,
    /// The cost with the pull towards the cell's own vector.
    total: i32,
}

impl Best<'_> {
    #[inline(always)]
    fn consider<S: Sads>(&mut self, simd: S, vector: Xy) {
        let whole = vector.rounded(5);
        if whole != self.whole {
            let cost = self.other.cost(simd, &self.patch, self.centre + whole);
            let total = cost + ((PULL * (vector - self.own).length().min(FARTHEST)) >> 5);
            if total < self.total {
                (self.vector, self.whole, self.cost, self.total) = (vector, whole, cost, total);
            }
        }
    }
}

#[inline(always)]
fn improve<S: Sads>(
    simd: S,
    frames: &Frames<'_>,
    guesses: &Cells<(Xy, i32)>,
    cell: Xy,
    distance: i32,
) -> (Xy, i32) {
    let ((own, cost), centre) = (*guesses.at(cell), cell * 8);
    let whole = own.rounded(5);
    if cost <= GOOD_COST * distance || frames[1].outside(centre + whole) > 0 {
        return (own, cost);
    }
    let patch = frames[0].patch(centre);
    let mut best =
        Best { other: &frames[1], patch, centre, own, vector: own, whole, cost, total: cost };
    for step in STEPS {
        best.consider(simd, guesses.at(cell + step * distance).0);
    }
    let start = best.vector;
    for &step in &STEPS[..4] {
        best.consider(simd, start + step * (32 * distance));
    }
    (best.vector, best.cost)
}

#[inline(always)]
fn settle<S: Sads>(
    simd: S,
    frames: &Frames<'_>,
    centre: Xy,
    (vector, cost): (Xy, i32),
) -> (Xy, i32) {
    let whole = vector.rounded(5);
    if frames[1].outside(centre + whole) > 0 {
        return (vector, cost);
    }
    let (patch, rest, mut beside) = (frames[0].patch(centre), vector - whole * 32, [0; 4]);
    for (cost, step) in beside.iter_mut().zip(STEPS) {
        *cost = frames[1].cost(simd, &patch, centre + whole + step);
    }
    let fraction = |before: i32, after: i32, rest: i32| {
        let rise = (before.max(after) - cost).max(0) + FRACTION_DAMPING;
        (16 * (before - after) + FRACTION_DAMPING * rest) / rise
    };
    let fractions =
        Xy(fraction(beside[0], beside[1], rest.0), fraction(beside[2], beside[3], rest.1));
    (whole * 32 + fractions.limited(16), cost)
}

#[inline(always)]
fn survey<S: Sads>(simd: S, frames: &Frames<'_>, settled: &Cells<(Xy, i32)>, cell: Xy) -> Match {
    let (&(vector, cost), centre, mut rows) = (settled.at(cell), cell * 8, [Xy::ZERO; 3]);
    for (median, y) in rows.iter_mut().zip([-SCENE_REACH, 0, SCENE_REACH]) {
        let at = |x| settled.at(cell + Xy(x, y)).0;
        *median = at(-SCENE_REACH).median(at(0), at(SCENE_REACH));
    }
    let scene = rows[0].median(rows[1], rows[2]);
    let (own, moved) = (frames[0].patch(centre), centre + scene.rounded(5));
    let gain = if (vector - scene).length() > OWN_MOTION {
        frames[1].cost(simd, &own, moved) - cost
    } else {
        0
    };
    let fixed = if moved == centre || frames[1].cost(simd, &own, centre) > CLEARLY_MOVES * cost {
        0
    } else {
        evidence(&own, &frames[1].patch(centre), &frames[1].patch(moved))
    };
    Match { vector, cost, gain: gain.max(0), fixed: (fixed - FIXED_CHANCE).max(0) }
}

/// Bytes that saturate give the same as the specification, and the compiler vectorises them.
#[inline(always)]
fn evidence(own: &Patch, still: &Patch, moved: &Patch) -> i32 {
    let mut sums = [0_u16; 16];
    for ((own, still), moved) in own.iter().zip(still).zip(moved) {
        for (x, sum) in sums.iter_mut().enumerate() {
            let beyond = own[x].abs_diff(moved[x]).saturating_sub(FIXED_MARGIN as u8);
            let beyond = (0..FIXED_RATIO)
                .fold(beyond, |rest, _| rest.saturating_sub(own[x].abs_diff(still[x])));
            *sum += u16::from(beyond.min(FIXED_CAP as u8));
        }
    }
    sums.iter().sum::<u16>().into()
}
