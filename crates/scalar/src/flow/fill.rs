//! Vectors for the cells that are hidden, leave the frame or have no texture.

use macroblock_core::flow::constants::{
    FIT_DAMPING, FIT_TOLERANCE, LONGEST_FIT, RAY_EDGE, RAY_FADE, RAY_SHADOW, RAY_STEPS, RAY_WEIGHT,
    STILL_FIT, WEAK_STEPS,
};

use super::matching::Patches;
use super::state::Verdict;
use crate::grid::{Grid, Vector, ZERO, neighbours, xy};

#[derive(Clone, Copy)]
struct Sample {
    weight: i32,
    place: Vector,
    vector: Vector,
}

/// The trusted cells along eight rays. They weigh less behind an edge, and behind each other.
fn samples(verdicts: &Grid<Verdict>, cell: Vector) -> Vec<Sample> {
    let own = verdicts.at(cell);
    let mut samples = Vec::new();
    if own.trust > 0 {
        samples.push(Sample { weight: RAY_WEIGHT / 2 + 1, place: ZERO, vector: own.vector });
    }
    for direction in neighbours() {
        let (mut left, mut brightness) = (RAY_WEIGHT, own.brightness);
        let places = RAY_STEPS.iter().map(|&cells| direction * cells);
        for (step, place) in (0..).zip(places.filter(|&place| verdicts.contains(cell + place))) {
            let there = verdicts.at(cell + place);
            left = left * RAY_FADE / (256 + RAY_EDGE * (there.brightness - brightness).abs());
            brightness = there.brightness;
            if there.trust == 2 || (there.trust == 1 && step < WEAK_STEPS) {
                let weight = left * there.trust / 2 + 1;
                samples.push(Sample { weight, place, vector: there.vector });
                left -= weight * RAY_SHADOW / 256;
            }
        }
    }
    samples
}

/// One component of an affine map, with six fraction bits.
#[derive(Clone, Copy)]
struct Slope {
    origin: i32,
    gradient: Vector,
}

/// Weighted least squares. Variances have four fraction bits, and covariances with the value two.
fn fit(samples: &[Sample], value: impl Fn(&Sample) -> i32) -> Slope {
    let total: i32 = samples.iter().map(|sample| sample.weight).sum();
    let mean = |scale: i32, term: &dyn Fn(&Sample, Vector) -> i32| {
        scale * samples.iter().map(|s| s.weight * term(s, s.place)).sum::<i32>() / total
    };
    let (centre, level) =
        (xy(mean(64, &|_, p| p.x), mean(64, &|_, p| p.y)), mean(64, &|s, _| value(s)));
    let xx = (mean(16, &|_, p| p.x * p.x) - ((centre.x * centre.x) >> 8)).max(0) + FIT_DAMPING;
    let cross = mean(16, &|_, p| p.x * p.y) - ((centre.x * centre.y) >> 8);
    let yy = mean(16, &|_, p| p.y * p.y) - ((centre.y * centre.y) >> 8);
    let along_x = mean(4, &|s, p| p.x * value(s)) - ((centre.x * level) >> 10);
    let along_y = mean(4, &|s, p| p.y * value(s)) - ((centre.y * level) >> 10);
    // Eliminating x needs no determinant, which would not fit in 32 bits.
    let shear = (256 * cross / xx).clamp(-4096, 4096);
    let yy = (yy - ((shear * cross) >> 8)).max(0) + FIT_DAMPING;
    let down = ((256 * along_y - shear * along_x) / yy).clamp(-2048, 2048);
    let gradient = xy(((256 * along_x - cross * down) / xx).clamp(-2048, 2048), down);
    Slope { origin: level - (gradient.dot(centre) >> 6), gradient }
}

/// The map through the samples, with six fraction bits.
fn affine(samples: &[Sample]) -> impl Fn(Vector) -> Vector + use<> {
    let (u, v) = (fit(samples, |s| s.vector.x), fit(samples, |s| s.vector.y));
    move |place| xy(u.origin + u.gradient.dot(place), v.origin + v.gradient.dot(place))
}

/// What the samples say about their cell, if there are any.
fn estimate(mut samples: Vec<Sample>) -> Option<Vector> {
    // Measured from the heaviest sample, every sum is small and precise.
    let heaviest = *samples.iter().min_by_key(|sample| -sample.weight)?;
    for sample in &mut samples {
        sample.weight = 128 * sample.weight / heaviest.weight;
        sample.place = sample.place - heaviest.place;
        sample.vector = (sample.vector - heaviest.vector).limited(511);
    }
    let first = affine(&samples);
    for sample in samples.iter_mut().filter(|sample| sample.weight > 0) {
        let miss = (sample.vector - (first(sample.place) >> 6)).length().min(1023).pow(2);
        let tolerance = FIT_TOLERANCE.pow(2);
        sample.weight = (sample.weight * tolerance + miss) / (tolerance + miss);
    }
    Some(heaviest.vector + affine(&samples)(ZERO - heaviest.place).rounded(6))
}

pub(super) fn fill(patches: &Patches<'_>) -> Grid<Vector> {
    let verdicts = &patches.own.verdicts;
    verdicts.map(|cell, own| {
        if own.trust == 2 {
            return own.vector.limited(LONGEST_FIT);
        }
        let inherited = patches.parent.map(|parent| parent.filled.at(cell >> 1) * 2);
        let found = estimate(samples(verdicts, cell)).or(inherited).unwrap_or(own.vector);
        let stays = own.vector == ZERO && patches.is_still(cell) && found.length() <= STILL_FIT;
        if stays { ZERO } else { found.limited(LONGEST_FIT) }
    })
}
