//! Vectors for the cells that are not trusted. Each lane is a cell, so rays are plain loads.

use macroblock_core::flow::constants::{
    FIT_DAMPING, FIT_TOLERANCE, LONGEST_FIT, NEIGHBOURS, RAY_EDGE, RAY_FADE, RAY_SHADOW, RAY_STEPS,
    RAY_WEIGHT, STILL_FIT, STILL_PARENT, WEAK_STEPS,
};

use super::grid::{Band, Grid};
use super::patch::{Inputs, TRUST, Xy};
use crate::Cpu;
use crate::simd::{Ints, Simd, with_simd};

/// A lane whose weight is 0 has no sample.
#[derive(Clone, Copy)]
struct Sample<S: Simd> {
    weight: Ints<S>,
    /// Both are packed.
    place: Ints<S>,
    vector: Ints<S>,
}

pub(super) fn fill(cpu: &Cpu, inputs: Inputs<'_>, target: &mut Grid) {
    target
        .fill(cpu.threads(), |band| with_simd!(cpu.level(), |simd| fill_band(simd, &inputs, band)));
}

#[inline(always)]
fn fill_band<S: Simd>(simd: S, inputs: &Inputs<'_>, band: &mut Band<'_>) {
    let verdicts = &inputs.own.verdicts;
    let mut samples = Vec::with_capacity(1 + NEIGHBOURS.len() * RAY_STEPS.len());
    for y in band.rows.clone() {
        for x in (0..band.width).step_by(S::LANES) {
            let (at, columns) = (verdicts.index(x, y), simd.count_from(x));
            let own = simd.load(&verdicts.data, at).unpack();
            let trust = simd.load(&verdicts.data, at + TRUST * verdicts.layer) & 3;
            let (open, mut found) = (trust.less(2) & columns.less(band.width), own);
            if open.bits() != 0 {
                let (mut fallback, mut is_still) = (own, simd.splat(-1));
                if let Some(parent) = inputs.parent {
                    let above = simd.load(&parent.filled.data, parent.filled.index(x / 2, y / 2));
                    let [u, v] = above.permute(simd.count_from(0) >> 1).unpack();
                    (fallback, is_still) =
                        ([u << 1, v << 1], length([u, v]).less(STILL_PARENT + 1));
                }
                let heaviest = collect(simd, verdicts, (x, y), open, &mut samples);
                let (has_samples, fitted) =
                    (heaviest.weight.greater(0), estimate(heaviest, &mut samples));
                let [u, v] = either(has_samples, fitted, fallback);
                let stays = is_still & length(own).less(1) & length([u, v]).less(STILL_FIT + 1);
                found = either(open, [stays.select(0, u), stays.select(0, v)], own);
            }
            found[0]
                .limited(LONGEST_FIT)
                .pack(found[1].limited(LONGEST_FIT))
                .store(band.row(y), x as usize);
        }
    }
}

#[inline(always)]
fn length<S: Simd>([u, v]: [Ints<S>; 2]) -> Ints<S> {
    u.abs() + v.abs()
}

#[inline(always)]
fn either<S: Simd>(mask: Ints<S>, a: [Ints<S>; 2], b: [Ints<S>; 2]) -> [Ints<S>; 2] {
    [mask.select(a[0], b[0]), mask.select(a[1], b[1])]
}

/// Lists the samples of the `open` lanes, and returns the heaviest of each.
#[inline(always)]
fn collect<S: Simd>(
    simd: S,
    verdicts: &Grid,
    (x, y): (i32, i32),
    open: Ints<S>,
    samples: &mut Vec<Sample<S>>,
) -> Sample<S> {
    let (data, at, trusts) = (&verdicts.data[..], verdicts.index(x, y), TRUST * verdicts.layer);
    let own = simd.load(data, at + trusts);
    let weight = open & (own & 3).greater(0) & (RAY_WEIGHT / 2 + 1);
    let mut heaviest = Sample { weight, place: simd.splat(0), vector: simd.load(data, at) };
    samples.clear();
    samples.push(heaviest);
    // The rays advance together, since each one's divisions wait for each other.
    let mut rays =
        [(simd.splat(RAY_WEIGHT), own >> 8, Sample { weight: simd.splat(0), ..heaviest }); 8];
    for (step, cells) in (0..).zip(RAY_STEPS) {
        for ((left, brightness, best), (dx, dy)) in rays.iter_mut().zip(NEIGHBOURS) {
            let (dx, dy) = (dx * cells, dy * cells);
            if !(0..verdicts.height).contains(&(y + dy)) {
                continue;
            }
            let at = verdicts.index(x + dx, y + dy);
            let there = simd.load(data, at + trusts);
            let edge = ((there >> 8) - *brightness).abs().dot(RAY_EDGE);
            (*left, *brightness) = ((*left * RAY_FADE).over(edge + 256), there >> 8);
            let counts = open
                & (there & 3).greater(i32::from(step >= WEAK_STEPS))
                & simd.count_from(x + dx).is_within(0, verdicts.width - 1);
            if counts.bits() != 0 {
                let weight = counts & ((*left >> (there & 1)) + 1);
                *left = *left - (weight.dot(RAY_SHADOW) >> 8);
                let place = simd.splat(Xy(dx, dy).pack());
                let sample = Sample { weight, place, vector: simd.load(data, at) };
                *best = heavier(*best, sample);
                samples.push(sample);
            }
        }
    }
    for (_, _, best) in rays {
        heaviest = heavier(heaviest, best);
    }
    heaviest
}

#[inline(always)]
fn heavier<S: Simd>(first: Sample<S>, second: Sample<S>) -> Sample<S> {
    let wins = second.weight.greater(first.weight);
    let [place, vector] = either(wins, [second.place, second.vector], [first.place, first.vector]);
    Sample { weight: first.weight.max(second.weight), place, vector }
}

#[inline(always)]
fn estimate<S: Simd>(heaviest: Sample<S>, samples: &mut [Sample<S>]) -> [Ints<S>; 2] {
    let (simd, [x, y], [u, v]) =
        (heaviest.weight.1, heaviest.place.unpack(), heaviest.vector.unpack());
    let (greatest, mut moments, mut kept) = (heaviest.weight.max(1), Moments::new(simd), 0);
    for index in 0..samples.len() {
        let Sample { weight, place, vector } = samples[index];
        let (weight, [own_x, own_y], [own_u, own_v]) =
            ((weight << 7).over(greatest), place.unpack(), vector.unpack());
        let (place, vector) =
            ([own_x - x, own_y - y], [(own_u - u).limited(511), (own_v - v).limited(511)]);
        moments.add(weight, place, vector);
        samples[kept] =
            Sample { weight, place: place[0].pack(place[1]), vector: vector[0].pack(vector[1]) };
        kept += usize::from(weight.greater(0).bits() != 0);
    }
    let first = moments.solve();
    moments = Moments::new(simd);
    for &Sample { weight, place, vector } in &samples[..kept] {
        let [u, v] = vector.unpack();
        let miss = length([u - (first[0].at(place) >> 6), v - (first[1].at(place) >> 6)]).min(1023);
        let (miss, tolerance) = (miss.dot(miss), FIT_TOLERANCE * FIT_TOLERANCE);
        let weight = weight.greater(0) & (weight.dot(tolerance) + miss).over(miss + tolerance);
        moments.add(weight, place.unpack(), [u, v]);
    }
    let (second, cell) = (moments.solve(), (-x).pack(-y));
    [u + second[0].at(cell).rounded(6), v + second[1].at(cell).rounded(6)]
}

/// One component of an affine map, with six fraction bits.
struct Slope<S: Simd> {
    origin: Ints<S>,
    /// It is packed.
    gradient: Ints<S>,
}

impl<S: Simd> Slope<S> {
    #[inline(always)]
    fn at(&self, place: Ints<S>) -> Ints<S> {
        self.origin + self.gradient.dot(place)
    }
}

/// Weighted sums of 1, x, y, xx, xy and yy; and for each component of it, and of x and y times it.
struct Moments<S: Simd>([Ints<S>; 6], [[Ints<S>; 3]; 2]);

impl<S: Simd> Moments<S> {
    #[inline(always)]
    fn new(simd: S) -> Self {
        Self([simd.splat(0); 6], [[simd.splat(0); 3]; 2])
    }

    /// Every factor fits in 16 bits, and those products are cheaper than wide ones.
    #[inline(always)]
    fn add(&mut self, weight: Ints<S>, [x, y]: [Ints<S>; 2], vector: [Ints<S>; 2]) {
        let (wx, wy) = (weight.dot(x), weight.dot(y));
        let (low_x, low_y) = (wx & 0xffff, wy & 0xffff);
        for (sum, term) in
            self.0.iter_mut().zip([weight, wx, wy, low_x.dot(x), low_x.dot(y), low_y.dot(y)])
        {
            *sum = *sum + term;
        }
        for (sums, value) in self.1.iter_mut().zip(vector) {
            *sums = [
                sums[0] + weight.dot(value),
                sums[1] + low_x.dot(value),
                sums[2] + low_y.dot(value),
            ];
        }
    }

    #[inline(always)]
    fn solve(&self) -> [Slope<S>; 2] {
        let [total, x, y, xx, xy, yy] = self.0;
        let total = total.max(1);
        let (x, y) = ((x << 6).over_wide(total), (y << 6).over_wide(total));
        let xx = ((xx << 4).over_wide(total) - ((x * x) >> 8)).max(0) + FIT_DAMPING;
        let xy = (xy << 4).over_wide(total) - ((x * y) >> 8);
        let shear = (xy << 8).over_wide(xx).limited(4096);
        let yy = ((yy << 4).over_wide(total) - ((y * y) >> 8) - ((shear * xy) >> 8)).max(0)
            + FIT_DAMPING;
        let mut slopes = [Slope { origin: x, gradient: x }, Slope { origin: x, gradient: x }];
        for (slope, [level, along_x, along_y]) in slopes.iter_mut().zip(self.1) {
            let level = (level << 6).over_wide(total);
            let along_x = (along_x << 2).over_wide(total) - ((x * level) >> 10);
            let along_y = (along_y << 2).over_wide(total) - ((y * level) >> 10);
            let down = ((along_y << 8) - shear * along_x).over_wide(yy).limited(2048);
            let across = ((along_x << 8) - xy * down).over_wide(xx).limited(2048);
            *slope = Slope {
                origin: level - ((across * x + down * y) >> 6),
                gradient: across.pack(down),
            };
        }
        slopes
    }
}
