//! Finds an edge that sweeps the picture, and changes each place once as it passes.

use std::ops::Range;

use crate::analysis::image::Image;

/// The shapes of wipes: the order in which the edge passes points from -1 to 1 each way, in a
/// picture of some aspect. Each also runs backwards.
const SHAPES: [fn(f32, f32, f32) -> f32; 10] = [
    |x, _, _| x,
    |_, y, _| y,
    |x, y, _| x + y,
    |x, y, _| x - y,
    |x, _, _| x.abs(),
    |_, y, _| y.abs(),
    |x, y, _| x.abs().max(y.abs()),
    |x, y, aspect| (aspect * x).hypot(y),
    |x, y, _| x.atan2(y),
    |x, y, _| x.atan2(-y),
];
/// A wipe keeps its pace, or starts and ends gently. These give the time for a share of its way.
const PACES: [fn(f32) -> f32; 2] = [|way| way, |way| 0.5 - ((1.0 - 2.0 * way).asin() / 3.0).sin()];
/// The strips that a shape cuts the picture into.
const STRIPS: usize = 24;
/// The pairs that an edge may take to pass a cell, and the lengths of wipe that each is tried for.
const PASSAGES: [(usize, Range<usize>); 4] = [(2, 5..20), (3, 12..32), (5, 20..56), (9, 36..101)];
/// A change of this many levels is too small to stand out.
const SLIGHT: f32 = 3.0;
/// How much the passage of an edge stands out over the whole picture, at least: the first figure,
/// plus the second over the length. Something close to the lens can sweep it in a few frames too.
const STANDS_OUT: (f32, f32) = (0.11, 2.1);

/// The spans of frames that may be wipes, each with its score. `sums` has, for each frame, the sum
/// of the residuals so far.
pub(super) fn candidates(sums: &[Image], level: f32) -> Vec<(f32, Range<usize>)> {
    let strips = SHAPES.map(|shape| strips_of(shape, &sums[0]));
    let mut found = Vec::new();
    for (passage, lengths) in PASSAGES {
        let peaks: Vec<Image> = (0..sums.len()).map(|at| peaks(sums, at, passage, level)).collect();
        for strips in &strips {
            // For each strip, how much it stands out at each time.
            let mut profiles = vec![vec![0.0; sums.len()]; STRIPS];
            for (at, peaks) in peaks.iter().enumerate() {
                let mut profile = [0.0; STRIPS];
                strips.iter().zip(&peaks.samples).for_each(|(&strip, peak)| profile[strip] += peak);
                profiles
                    .iter_mut()
                    .zip(profile)
                    .for_each(|(to, sum)| to[at] = sum / strips.len() as f32);
            }
            // No path can score more than the best of every strip.
            let best = profiles.iter().map(|profile| profile.iter().copied().fold(0.0, f32::max));
            if best.sum::<f32>() > STANDS_OUT.0 + STANDS_OUT.1 / lengths.end as f32 {
                follow(&profiles, lengths.clone(), &mut found);
            }
        }
    }
    found
}

/// Scores every path of an edge through the strips.
fn follow(profiles: &[Vec<f32>], lengths: Range<usize>, found: &mut Vec<(f32, Range<usize>)>) {
    let frames = profiles[0].len();
    let mut scores = Vec::new();
    for pace in PACES {
        let forwards: [f32; STRIPS] =
            std::array::from_fn(|strip| pace((strip as f32 + 0.5) / STRIPS as f32));
        for times in [forwards, forwards.map(|time| 1.0 - time)] {
            let lengths = lengths.clone().step_by(lengths.start / 16 + 1);
            for length in lengths.take_while(|&length| length < frames) {
                scores.clear();
                scores.resize(frames - length, 0.0);
                for (profile, time) in profiles.iter().zip(times) {
                    let passed = &profile[(time * length as f32) as usize..];
                    scores.iter_mut().zip(passed).for_each(|(score, peak)| *score += peak);
                }
                let least = STANDS_OUT.0 + STANDS_OUT.1 / length as f32;
                let good = scores.iter().enumerate().filter(|(_, score)| **score > least);
                found.extend(good.map(|(start, &score)| (score, start..start + length)));
            }
        }
    }
}

/// The strip of each cell.
fn strips_of(shape: fn(f32, f32, f32) -> f32, cells: &Image) -> Vec<usize> {
    let aspect = cells.width as f32 / cells.height as f32;
    let place = |at: usize, length: usize| (2 * at + 1) as f32 / length as f32 - 1.0;
    let order = Image::from_fn(cells.width, cells.height, |x, y| {
        shape(place(x, cells.width), place(y, cells.height), aspect)
    });
    let (low, high) = order
        .samples
        .iter()
        .fold((f32::MAX, f32::MIN), |(low, high), &v| (low.min(v), high.max(v)));
    order
        .samples
        .iter()
        .map(|v| (((v - low) / (high - low) * STRIPS as f32) as usize).min(STRIPS - 1))
        .collect()
}

/// From -1 to 1: how much more each cell changes in the `passage` around the pair that follows
/// frame `at` than in those before and after it.
fn peaks(sums: &[Image], at: usize, passage: usize, level: f32) -> Image {
    let sum = |step: usize| {
        &sums[(at + step * passage).saturating_sub(passage + (passage - 1) / 2).min(sums.len() - 1)]
    };
    let [before, during, after] =
        [0, 1, 2].map(|step| sum(step + 1).zip(sum(step), |a, b| (a - b).abs()));
    during.zip(&before.zip(&after, f32::max), |during, usual| {
        (during - usual) / (during + usual + SLIGHT * level)
    })
}
