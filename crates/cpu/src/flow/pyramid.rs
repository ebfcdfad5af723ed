//! The levels of a frame, and their contrast.

use macroblock_core::flow::constants::{CONTRAST_FLOOR, CONTRAST_GAIN};
use macroblock_core::{Element, Plane};

use super::grid::{Band, Grid, MARGIN, padded, repeat_ends};
use crate::Cpu;
use crate::simd::{Ints, Simd, with_simd};

/// Rows above and below a level's samples. A patch that lies wholly outside fits in them.
pub(super) const SAMPLE_BORDER: usize = 10;
/// A plane of contrast starts this far above and to the left of its level, and ends as far past it.
pub(super) const CONTRAST_BORDER: i32 = 8;

/// How many bits two deep frames really use.
pub(super) fn bits_in_use(frames: &[Plane<'_, u16>; 2]) -> i32 {
    let rows = frames.iter().flat_map(Plane::rows);
    let all = rows.fold(255, |all, row| row.iter().fold(all, |all, sample| all | sample));
    all.ilog2() as i32 + 1
}

/// Makes level 0 or 1 from a frame that uses `bits`.
pub(super) fn load<T: Element>(cpu: &Cpu, frame: &Plane<'_, T>, bits: i32, target: &mut Grid<i16>) {
    // A constant spares 8-bit frames the shifts.
    let twelve = |sample: T| sample.into() << 12 >> if size_of::<T>() == 1 { 8 } else { bits };
    let row = |y: i32| frame.row((y.max(0) as usize).min(frame.height() - 1));
    if (target.width as usize, target.height as usize) != (frame.width(), frame.height()) {
        let width = frame.width() as i32;
        return target.fill(cpu.threads(), |band| {
            with_simd!(cpu.level(), |simd| halve_band(simd, width, row, twelve, band));
        });
    }
    target.fill(cpu.threads(), |band| {
        for y in band.rows.clone() {
            band.row(y).iter_mut().zip(row(y)).for_each(|(to, &from)| *to = twelve(from) as i16);
        }
    });
}

pub(super) fn halve(cpu: &Cpu, source: &Grid<i16>, target: &mut Grid<i16>) {
    let row = |y: i32| &source.data[source.nearest(0, y)..];
    target.fill(cpu.threads(), |band| {
        with_simd!(cpu.level(), |simd| halve_band(simd, source.width, row, i32::from, band));
    });
}

#[inline(always)]
fn halve_band<'a, S: Simd, T: Copy + 'a>(
    simd: S,
    width: i32,
    source: impl Fn(i32) -> &'a [T],
    value: impl Fn(T) -> i32,
    band: &mut Band<'_, i16>,
) {
    let (mut sums, count) = (vec![0; padded(width)], width as usize);
    for y in band.rows.clone() {
        let [a, b, c, d, e, f] = [-2, -1, 0, 1, 2, 3].map(|row| source(2 * y + row));
        let (a, b, c, d, e, f) =
            (&a[..count], &b[..count], &c[..count], &d[..count], &e[..count], &f[..count]);
        for (x, sum) in sums[MARGIN..][..count].iter_mut().enumerate() {
            let inner = value(b[x]) + value(e[x]) + 2 * (value(c[x]) + value(d[x]));
            *sum = value(a[x]) + value(f[x]) + 5 * inner;
        }
        repeat_ends(&mut sums, width);
        for x in (0..band.width as usize).step_by(S::LANES) {
            let at = MARGIN + 2 * x;
            let [a, b] = simd.load(&sums, at - 2).unzip(simd.load(&sums, at - 2 + S::LANES));
            let [c, d] = simd.load(&sums, at).unzip(simd.load(&sums, at + S::LANES));
            let [e, f] = simd.load(&sums, at + 2).unzip(simd.load(&sums, at + 2 + S::LANES));
            (a + f + (b + e + ((c + d) << 1)) * 5).rounded(10).store(band.row(y), x);
        }
    }
}

/// Each word of `target` gets the contrast of its pixel and of the three below, so that an 8x8
/// patch anywhere is two runs of 32 bytes.
pub(super) fn contrast(cpu: &Cpu, samples: &Grid<i16>, target: &mut Grid) {
    target.fill_bands(cpu.threads(), 32, |band| {
        with_simd!(cpu.level(), |simd| contrast_band(simd, samples, band));
    });
}

/// The mean of 49 values, from the sums of seven columns that start at `x`.
#[inline(always)]
fn mean<S: Simd>(simd: S, columns: &[i32], x: usize) -> Ints<S> {
    let (columns, mut sum) = (&columns[x..x + S::LANES + 6], simd.splat(0));
    for column in 0..7 {
        sum = sum + simd.load(columns, column);
    }
    (sum * 1337).rounded(16)
}

#[inline(always)]
fn contrast_band<S: Simd>(simd: S, samples: &Grid<i16>, band: &mut Band<'_>) {
    let (length, width) = (padded(band.width), band.width as usize);
    // Sums over seven rows, of samples and of the sizes of details. Each stage starts three
    // columns further right than the one before.
    let (mut sums, mut sizes, mut words) = (vec![0; length], vec![0; length], vec![0; length]);
    let mut details = vec![0; 8 * length];
    let row = |y: i32| &samples.data[samples.nearest(-CONTRAST_BORDER - 6, y - CONTRAST_BORDER)..];
    let ring = |y: i32| (y & 7) as usize * length;
    let first = band.rows.start - 3;
    for y in first - 4..first + 3 {
        sums[..width + 12].iter_mut().zip(row(y)).for_each(|(sum, &new)| *sum += i32::from(new));
    }
    for y in first..band.rows.end + 6 {
        let (entering, middle, leaving) = (row(y + 3), row(y), row(y - 4));
        for x in (0..width + 12).step_by(S::LANES) {
            let change = simd.load_short(entering, x) - simd.load_short(leaving, x);
            (simd.load(&sums, x) + change).store(&mut sums, x);
        }
        for x in (0..width + 6).step_by(S::LANES) {
            let detail = simd.load_short(middle, x + 3) - mean(simd, &sums, x);
            let change = detail.abs() - simd.load(&details, ring(y - 7) + x).abs();
            (simd.load(&sizes, x) + change).store(&mut sizes, x);
            detail.store(&mut details, ring(y) + x);
        }
        if y - 3 < band.rows.start {
            continue;
        }
        for x in (0..width).step_by(S::LANES) {
            let detail = simd.load(&details, ring(y - 3) + x + 3) * CONTRAST_GAIN;
            let byte = (detail.over(mean(simd, &sizes, x) + CONTRAST_FLOOR) + 128).max(0).min(255);
            (((simd.load(&words, x) >> 8) & 0xff_ffff) | (byte << 24)).store(&mut words, x);
        }
        if y - 6 >= band.rows.start {
            band.row(y - 6)[..width].copy_from_slice(&words[..width]);
        }
    }
}
