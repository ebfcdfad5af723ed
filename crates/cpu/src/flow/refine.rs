//! Red-black over-relaxation of a refinement's equations.
//!
//! Each half sweep runs one row behind the one before, so a band is read once and all else stays
//! in the cache. Even and odd columns lie apart, so that no lane works on the wrong colour.

use macroblock_core::flow::constants::{HALF_SWEEPS, LONGEST_STEP, RELAXATION};

use super::equations::{Equations, Problem, WORDS};
use super::grid::{Band, Grid};
use crate::Cpu;
use crate::simd::{MAX_LANES, Simd, with_simd};

/// The rows around a band that its result depends on.
const HALO: i32 = HALF_SWEEPS - 1;
/// Rows of corrections: those in work, and one on each side.
const STEP_ROWS: i32 = HALF_SWEEPS + 2;

pub(super) fn refine(cpu: &Cpu, problem: Problem<'_>, target: &mut Grid) {
    target.fill_bands(cpu.threads(), 6 * HALO as usize, |band| {
        with_simd!(cpu.level(), |simd| refine_band(simd, problem, band));
    });
}

/// Rings of rows, each as its even columns and then its odd ones.
struct RowRings {
    /// The columns of one colour, in whole registers.
    half: usize,
    /// The [`WORDS`] of a register of pixels lie together.
    equations: Vec<i32>,
    /// Packed corrections, with zeros on both sides.
    steps: Vec<i32>,
}

impl RowRings {
    #[inline(always)]
    fn equations(&self, y: i32, odd: i32) -> usize {
        (2 * (y % HALF_SWEEPS) + odd) as usize * WORDS * self.half
    }

    #[inline(always)]
    fn steps(&self, y: i32, odd: i32) -> usize {
        (2 * y.rem_euclid(STEP_ROWS) + odd) as usize * (self.half + MAX_LANES) + MAX_LANES
    }

    #[inline(always)]
    fn sweep<S: Simd>(&mut self, simd: S, y: i32, odd: i32) {
        let (own, left) = (self.steps(y, odd), self.steps(y, 1 - odd) + odd as usize - 1);
        let (above, below) = (self.steps(y - 1, odd), self.steps(y + 1, odd));
        let equations = &self.equations[self.equations(y, odd)..][..WORDS * self.half];
        let steps = &mut self.steps[..];
        for (x, words) in (0..).step_by(S::LANES).zip(equations.chunks_exact(WORDS * S::LANES)) {
            let (mut u, mut v) = (simd.splat(128), simd.splat(128));
            for (word, first, second) in [(0, left, left + 1), (1, above, below)] {
                let (first, second) = (simd.load(steps, first + x), simd.load(steps, second + x));
                let shares = simd.load(words, word * S::LANES);
                u = u + first.pack(second).dot(shares);
                v = v + (((first >> 16) & 0xffff) | (second & !0xffff)).dot(shares);
            }
            let (mean, step) = ((u >> 8).pack(v >> 8), simd.load(steps, own + x));
            let u = simd.load(words, 2 * S::LANES).dot(mean) - step.dot(RELAXATION - 512);
            let v = simd.load(words, 3 * S::LANES).dot(mean) - step.dot((RELAXATION - 512) << 16);
            let u = ((u + simd.load(words, 4 * S::LANES)) >> 9).limited(LONGEST_STEP);
            let v = ((v + simd.load(words, 5 * S::LANES)) >> 9).limited(LONGEST_STEP);
            u.pack(v).store(steps, own + x);
        }
    }
}

#[inline(always)]
fn refine_band<S: Simd>(simd: S, problem: Problem<'_>, band: &mut Band<'_>) {
    let (dense, mut source) = (&problem.inputs.own.dense, Equations::new(problem));
    let (first, end) = ((band.rows.start - HALO).max(0), (band.rows.end + HALO).min(dense.height));
    let half = (band.width as usize).div_ceil(2).next_multiple_of(S::LANES);
    let mut rows = RowRings {
        half,
        equations: vec![0; 2 * HALF_SWEEPS as usize * WORDS * half],
        steps: vec![0; 2 * STEP_ROWS as usize * (half + MAX_LANES) + MAX_LANES],
    };
    let mut fresh = vec![0; 2 * WORDS * half];
    for y in first - 2..band.rows.end + HALO {
        if y < end {
            source.warp(simd, y + 1);
        }
        if (first - 1..end).contains(&y) {
            source.link(simd, y);
        }
        if (first..end).contains(&y) {
            for (x, words) in (0..).step_by(S::LANES).zip(fresh.chunks_exact_mut(WORDS * S::LANES))
            {
                for (word, lanes) in source.at(simd, x, y).into_iter().enumerate() {
                    lanes.store(words, word * S::LANES);
                }
            }
            let (even, odd, group) = (rows.equations(y, 0), rows.equations(y, 1), WORDS * S::LANES);
            for (index, two) in fresh.chunks_exact(2 * group).enumerate() {
                for at in (0..group).step_by(S::LANES) {
                    let colours = simd.load(two, at).unzip(simd.load(two, group + at));
                    colours[0].store(&mut rows.equations, even + index * group + at);
                    colours[1].store(&mut rows.equations, odd + index * group + at);
                }
            }
        }
        let next = rows.steps(y + 1, 0);
        rows.steps[next..next + 2 * half + MAX_LANES].fill(0);
        for sweep in (0..HALF_SWEEPS).filter(|sweep| (first..end).contains(&(y - sweep))) {
            rows.sweep(simd, y - sweep, y & 1);
        }
        if band.rows.contains(&(y - HALO)) {
            correct(simd, dense, &rows, y - HALO, band);
        }
    }
}

#[inline(always)]
fn correct<S: Simd>(simd: S, dense: &Grid, rows: &RowRings, y: i32, band: &mut Band<'_>) {
    let (even, odd, row) = (rows.steps(y, 0), rows.steps(y, 1), band.row(y));
    let flow = &dense.data[dense.index(0, y)..];
    for x in (0..rows.half).step_by(S::LANES) {
        let steps = simd.load(&rows.steps, even + x).zip(simd.load(&rows.steps, odd + x));
        for (x, steps) in [2 * x, 2 * x + S::LANES].into_iter().zip(steps) {
            for (at, step) in [x, dense.layer + x].into_iter().zip(steps.unpack()) {
                (simd.load(flow, at) + step.rounded(2)).store(row, at);
            }
        }
    }
}
