//! Which matches to believe.

use macroblock_core::flow::constants::{
    AGREEMENT, CLEAR_GAIN, NEAR, NEIGHBOURS, ROUNDNESS, SIGNIFICANT_SLOPE, STRONG_BLUNTER,
    STRONG_SHARPER, STRONG_SUPPORT, TRUSTED_MARGIN, WEAK_SUPPORT,
};

use super::grid::{Band, Grid};
use super::patch::{CONFIDENCE, Inputs, Patch, TRUST, VECTOR, Xy};
use crate::Cpu;
use crate::simd::{Sads, Simd, with_simd};

// A grade counts as one in the low four bits if it is at least weak, and in the next four if it is
// strong. So one sum counts both kinds of support.
const WEAK: i32 = 0x01;
const STRONG: i32 = 0x11;

/// `graded` is scratch with the layers of `verdicts`, but grades in place of trust.
pub(super) fn judge(
    cpu: &Cpu,
    inputs: Inputs<'_>,
    weak: bool,
    graded: &mut Grid,
    verdicts: &mut Grid,
) {
    graded.fill(cpu.threads(), |band| {
        with_simd!(eight cpu.level(), |simd| grade_band(simd, &inputs, band));
    });
    verdicts.fill(cpu.threads(), |band| {
        with_simd!(cpu.level(), |simd| support_band(simd, graded, weak, band));
    });
}

#[inline(always)]
fn grade_band<S: Sads>(simd: S, inputs: &Inputs<'_>, band: &mut Band<'_>) {
    let (samples, width, layer) = (&inputs.own.samples, band.width, band.layer);
    for y in band.rows.clone() {
        let (row, rows) = (band.row(y), [1, 2].map(|row| samples.nearest(1, 4 * y + row)));
        for x in 0..width {
            let (vector, grade) = grade(simd, inputs, x, y);
            let pair = |row: usize| samples.data[row + 4 * x as usize..][..2].iter().sum::<i16>();
            row[VECTOR * layer + x as usize] = vector.pack();
            row[TRUST * layer + x as usize] =
                grade | i32::from(pair(rows[0]) + pair(rows[1])) >> 6 << 8;
        }
    }
}

#[inline(always)]
fn grade<S: Sads>(simd: S, inputs: &Inputs<'_>, x: i32, y: i32) -> (Xy, i32) {
    let (whole, samples) = (inputs.own.whole.vector(x, y), &inputs.own.samples);
    let (target, eighths) = (whole + (4 * x + 2, 4 * y + 2), Xy(8 * whole.0, 8 * whole.1));
    if target.0.min(target.1).min(samples.width - target.0).min(samples.height - target.1)
        < TRUSTED_MARGIN
    {
        return (eighths, 0);
    }
    let patch = Patch::new(simd, inputs, x, y);
    let (cost, left, right) =
        (patch.sad(whole), patch.sad(whole + (-1, 0)), patch.sad(whole + (1, 0)));
    let (up, down) = (patch.sad(whole + (0, -1)), patch.sad(whole + (0, 1)));
    let least_slope = if whole == Xy::ZERO { SIGNIFICANT_SLOPE * cost } else { 0 };
    let fraction = |before: i32, after: i32| {
        let rise = before.max(after) - cost;
        let counts = (rise > 0) & (256 * (before - after).abs() >= least_slope);
        (9 * (before - after) / (2 * rise).max(1)).clamp(-4, 4) * i32::from(counts)
    };
    let miss = inputs.other.whole.vector(target.0 >> 2, target.1 >> 2) + (whole.0, whole.1);
    let (across, downwards) = (left + right - 2 * cost, up + down - 2 * cost);
    let sharper = across.max(downwards);
    let roundness = 256 * across.min(downwards) - ROUNDNESS * sharper;
    let is_chance = patch.is_still
        && whole.distance(Xy::ZERO) > 1
        && 16 * cost > CLEAR_GAIN * patch.sad(Xy::ZERO);
    let is_weak = (miss.0.abs().max(miss.1.abs()) <= AGREEMENT) & (roundness > 0) & !is_chance;
    let is_sharp = (roundness > STRONG_BLUNTER * cost) & (256 * sharper > STRONG_SHARPER * cost);
    let grade = i32::from(is_weak) * if is_sharp { STRONG } else { WEAK };
    (eighths + (fraction(left, right), fraction(up, down)), grade)
}

#[inline(always)]
fn support_band<S: Simd>(simd: S, graded: &Grid, weak: bool, band: &mut Band<'_>) {
    let (data, layer) = (&graded.data, band.layer);
    for y in band.rows.clone() {
        for x in (0..band.width).step_by(S::LANES) {
            let at = graded.index(x, y);
            let (vector, own) = (simd.load(data, at), simd.load(data, at + TRUST * graded.layer));
            let ([u, v], grade, mut support) = (vector.unpack(), own & STRONG, simd.splat(0));
            for (dx, dy) in NEIGHBOURS {
                let at = graded.nearest(x + dx, y + dy);
                let [next_u, next_v] = simd.load(data, at).unpack();
                let is_near = ((next_u - u).abs() + (next_v - v).abs()).less(NEAR + 1);
                support = support + (is_near & simd.load(data, at + TRUST * graded.layer) & STRONG);
            }
            let (is_weak, strong) = (grade.greater(0), support >> 4);
            let half = is_weak & (support & 15).greater(WEAK_SUPPORT - 1) & i32::from(weak);
            let trust = (grade.greater(WEAK) & strong.greater(STRONG_SUPPORT - 1)).select(2, half);
            let (row, x) = (band.row(y), x as usize);
            vector.store(row, VECTOR * layer + x);
            (trust | (own & !255)).store(row, TRUST * layer + x);
            (is_weak & (strong * 30 + 15)).store(row, CONFIDENCE * layer + x);
        }
    }
}
