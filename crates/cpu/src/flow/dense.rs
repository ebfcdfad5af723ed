//! From cells to pixels, and from a level to the result.

use macroblock_core::flow::constants::{
    HIDDEN, KEEP_DISTANCE, KEEP_MARGIN, NEIGHBOURS, PICK_MARGIN, PICK_SPREAD,
};
use macroblock_core::{Plane, PlaneMut};

use super::grid::{Band, Coarse, Grid, fill_plane, fill_row};
use super::patch::{CONFIDENCE, Inputs, NOISE, Xy};
use crate::Cpu;
use crate::simd::{Sads, Simd, with_simd};

pub(super) fn densify(cpu: &Cpu, inputs: Inputs<'_>, chosen: &mut Grid, dense: &mut Grid) {
    chosen.fill(cpu.threads(), |band| {
        with_simd!(eight cpu.level(), |simd| choose_band(simd, &inputs, band));
    });
    dense.fill(cpu.threads(), |band| {
        with_simd!(cpu.level(), |simd| blend_band(simd, &inputs, chosen, band));
    });
}

#[inline(always)]
fn choose_band<S: Sads>(simd: S, inputs: &Inputs<'_>, band: &mut Band<'_>) {
    let (width, layer) = (band.width, band.layer);
    for y in band.rows.clone() {
        let row = band.row(y);
        for x in 0..width {
            let (filled, matched) =
                (inputs.own.filled.vector(x, y), inputs.own.verdicts.vector(x, y));
            let (mut vector, mut error) = (filled, cell_error(simd, inputs, x, y, filled));
            let margin = KEEP_MARGIN + KEEP_DISTANCE * filled.distance(matched);
            let stays = |vector: Xy| inputs.stays(x, y, Xy(vector.0 >> 3, vector.1 >> 3));
            if filled != matched && error > margin && stays(filled) && stays(matched) {
                let other = cell_error(simd, inputs, x, y, matched);
                if error > other + other / 4 + margin {
                    (vector, error) = (matched, other);
                }
            }
            let x = x as usize;
            (row[x], row[layer + x], row[NOISE * layer + x]) =
                (32 * vector.0, 32 * vector.1, error / 32);
        }
    }
}

/// The error of every other row of a patch, moved by eighths of a pixel.
#[inline(always)]
fn cell_error<S: Sads>(simd: S, inputs: &Inputs<'_>, x: i32, y: i32, vector: Xy) -> i32 {
    let (own, other) = (&inputs.own.samples, &inputs.other.samples);
    // Further out, every patch is the same as the one just outside.
    let left = (4 * x - 2 + (vector.0 >> 3)).clamp(-8, other.width);
    let top = (4 * y - 1 + (vector.1 >> 3)).clamp(-8, other.height);
    let (right, down, mut sum) = (vector.0 & 7, vector.1 & 7, simd.splat(0));
    for row in [0, 2, 4, 6] {
        let (at, mut moved) = (other.index(left, top + row), simd.splat(0));
        for (at, weight) in [(at, 8 - down), (at + other.stride, down)] {
            moved = moved
                + simd.load_short(&other.data, at).dot(weight * (8 - right))
                + simd.load_short(&other.data, at + 1).dot(weight * right);
        }
        let samples = simd.load_short(&own.data, own.index(4 * x - 2, 4 * y - 1 + row));
        sum = sum + (samples - moved.rounded(6)).abs();
    }
    simd.total(sum.0)
}

#[inline(always)]
fn blend_band<S: Simd>(simd: S, inputs: &Inputs<'_>, chosen: &Grid, band: &mut Band<'_>) {
    let (width, layer) = (band.width, band.layer);
    for y in band.rows.clone() {
        let row = band.row(y);
        for x in (0..width).step_by(S::LANES) {
            let cells = Coarse::new(simd, chosen, 2, x, y);
            let (u, v) = (cells.blend(0).rounded(6), cells.blend(1).rounded(6));
            u.store(row, x as usize);
            v.store(row, layer + x as usize);
            let mut spread = simd.splat(0);
            for (own_u, own_v) in cells.corners(0).into_iter().zip(cells.corners(1)) {
                spread = spread.max((own_u - u).abs() + (own_v - v).abs());
            }
            let mut on_edges =
                (spread.greater(PICK_SPREAD) & simd.count_from(x).less(width)).bits();
            while on_edges != 0 {
                let at = x as usize + on_edges.trailing_zeros() as usize;
                Xy(row[at], row[layer + at]) =
                    pick(inputs, chosen, Xy(at as i32, y), Xy(row[at], row[layer + at]));
                on_edges &= on_edges - 1;
            }
        }
    }
}

/// The blend, or the vector of one of its four cells if that predicts the pixel far better.
#[inline(always)]
fn pick(inputs: &Inputs<'_>, chosen: &Grid, Xy(x, y): Xy, blend: Xy) -> Xy {
    #[inline(always)]
    fn cross(samples: &Grid<i16>, x: i32, y: i32) -> [i32; 5] {
        let at = samples.index(x.clamp(-1, samples.width) - 1, y.clamp(-1, samples.height) - 1);
        let mut cross = [samples.data[at + samples.stride + 1].into(); 5];
        for (sample, (dx, dy)) in cross[1..].iter_mut().zip(&NEIGHBOURS[4..]) {
            *sample =
                samples.data[at + (dy + 1) as usize * samples.stride + (dx + 1) as usize].into();
        }
        cross
    }
    let own = cross(&inputs.own.samples, x, y);
    let error = |vector: Xy| {
        let Xy(x, y) = vector.rounded(8) + (x, y);
        own.iter().zip(cross(&inputs.other.samples, x, y)).map(|(a, b)| (a - b).abs()).sum::<i32>()
    };
    let (mut best, mut least) = (blend, 5 * error(blend) / 8 - PICK_MARGIN);
    if least > 0 {
        for (dx, dy) in [(0, 0), (1, 0), (0, 1), (1, 1)] {
            let at = chosen.nearest(((x - 2) >> 2) + dx, ((y - 2) >> 2) + dy);
            let vector = Xy(chosen.data[at], chosen.data[at + chosen.layer]);
            let error = error(vector);
            (best, least) = if error < least { (vector, error) } else { (best, least) };
        }
    }
    best
}

pub(super) fn enlarge(cpu: &Cpu, above: &Grid, dense: &mut Grid) {
    dense.fill(cpu.threads(), |band| {
        with_simd!(cpu.level(), |simd| enlarge_band(simd, above, band))
    });
}

#[inline(always)]
fn enlarge_band<S: Simd>(simd: S, above: &Grid, band: &mut Band<'_>) {
    let layer = band.layer;
    for y in band.rows.clone() {
        for x in (0..band.width).step_by(S::LANES) {
            let (coarse, row) = (Coarse::new(simd, above, 1, x, y), band.row(y));
            coarse.blend(0).rounded(3).store(row, x as usize);
            coarse.blend(1).rounded(3).store(row, layer + x as usize);
        }
    }
}

/// Writes the packed vectors of a frame from the dense flow of `level`.
pub(super) fn write_vectors(cpu: &Cpu, dense: &Grid, level: i32, target: PlaneMut<'_, i32>) {
    fill_plane(cpu.threads(), target, |y, row| {
        with_simd!(cpu.level(), |simd| fill_row(
            row,
            #[inline(always)]
            |x| {
                let (coarse, limit) = (Coarse::new(simd, dense, level, x, y), i16::MAX.into());
                let (u, v) =
                    (coarse.blend(0).rounded(level + 5), coarse.blend(1).rounded(level + 5));
                u.limited(limit).pack(v.limited(limit))
            }
        ));
    });
}

/// Writes the confidence of a frame from cells that are `1 << shift` of its pixels wide.
pub(super) fn write_confidence(cpu: &Cpu, verdicts: &Grid, shift: i32, target: PlaneMut<'_, u8>) {
    fill_plane(cpu.threads(), target, |y, row| {
        with_simd!(cpu.level(), |simd| fill_row(
            row,
            #[inline(always)]
            |x| Coarse::new(simd, verdicts, shift, x, y).blend(CONFIDENCE).rounded(2 * shift + 2)
        ));
    });
}

pub(super) fn write_occlusion(
    cpu: &Cpu,
    [own, reverse]: [Plane<'_, i32>; 2],
    target: PlaneMut<'_, u8>,
) {
    fill_plane(cpu.threads(), target, |y, row| {
        for ((x, mask), &word) in (0..).zip(row).zip(own.row(y as usize)) {
            let vector = Xy::unpack(word);
            let Xy(x, y) = vector.rounded(5) + (x, y);
            let is_seen = (x as usize) < own.width() && (y as usize) < own.height() && {
                let back = Xy::unpack(reverse.data()[y as usize * reverse.stride() + x as usize]);
                Xy(-back.0, -back.1).distance(vector) <= HIDDEN + vector.distance(Xy::ZERO) / 16
            };
            *mask = if is_seen { 0 } else { 255 };
        }
    });
}
