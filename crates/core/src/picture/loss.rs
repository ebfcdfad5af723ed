//! Estimates how much a resized picture loses by starting from a reduced inverse DCT.
//!
//! That transform averages boxes of pixels, which does two things that the reduced pixels cannot
//! show. Stripes whose period is near the side of a box become a moiré. And values past black or
//! white are averaged, where the whole picture would have had them clipped first. Both are found
//! from all the coefficients of some of the MCUs.

use std::array::from_fn;

use super::{Component, GOLDEN_STEP, MAX_COMPONENTS, Picture, Reshape, Transform};
use crate::Plane;
use crate::idct::Scale;

/// The mean squared error that is allowed. With rounding, that is just over 40 dB.
const MOST_ERROR: f32 = 5.5;
/// One MCU in so many is sampled, but no more or fewer than these in all.
const SAMPLED_SHARE: usize = 16;
const SAMPLE_COUNTS: (usize, usize) = (128, 512);
/// Samples that deviate less than this from their mean have too little to clip. So have those whose
/// mean is so many deviations from black and white.
const QUIET: f32 = 3.0;
const REACH: f32 = 2.5;
/// The weights of Cb and Cr in red, green and blue.
const CHROMA_WEIGHTS: [[f32; 2]; 3] = [[0.0, 1.402], [-0.344_136, -0.714_136], [1.772, 0.0]];

/// The MCUs of a picture that are sampled. They are spread evenly over the whole ones.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct SampledMcus {
    /// The columns of whole MCUs.
    pub columns: usize,
    /// Their rows.
    pub rows: usize,
    /// How many are sampled in each of those rows.
    pub in_row: usize,
}

impl SampledMcus {
    /// Those of `picture`, if it was reduced only to spare `plan` some work.
    pub fn of(picture: &Picture, plan: Option<&Reshape>) -> Option<Self> {
        plan?.roughness_limit?;
        let (layout, mcu) = (picture.layout(), picture.layout().mcu());
        let (columns, rows) =
            (layout.width() / (8 * mcu.horizontal), layout.height() / (8 * mcu.vertical));
        let count = (columns * rows / SAMPLED_SHARE).clamp(SAMPLE_COUNTS.0, SAMPLE_COUNTS.1);
        (columns * rows > 0).then(|| Self {
            columns,
            rows,
            in_row: count.div_ceil(rows).min(columns),
        })
    }

    /// The columns that are sampled in a row of MCUs, from left to right.
    pub fn in_band(&self, row: usize) -> impl Iterator<Item = usize> + use<> {
        let Self { columns, rows, in_row } = *self;
        let shift = (row * GOLDEN_STEP % (1 << 16) * columns) >> 16;
        (0..if row < rows { in_row } else { 0 }).map(move |n| (n * columns + shift) / in_row)
    }

    /// The blocks that `component` has in all of them.
    pub fn blocks(&self, component: &Component) -> usize {
        let own = component.layout.sampling;
        self.in_row * self.rows * own.horizontal * own.vertical
    }
}

/// For each frequency along one side of a block: the share of its power that becomes an error,
/// if the filter shrinks the reduced samples by a further `factor`.
///
/// The weights are the least that cover stripes of any period. At 1/8, the edges in a photograph
/// would pass for stripes, so their strong first frequency counts against the second. Much smooth
/// shading could then hide stripes, so there is a second estimate that has no such weight.
fn moire_weights(scale: Scale, factor: f32) -> [[f32; 8]; 2] {
    let (estimates, nearness) = match scale {
        Scale::Full => ([[0.0; 8]; 2], 0.0),
        Scale::Half => ([[0.0, 0.0, 0.0, 0.0, 0.0, 0.013, 0.186, 0.192]; 2], 0.5),
        Scale::Quarter => ([[0.0, 0.0, 0.0, 0.101, 0.118, 0.0, 0.0, 0.045]; 2], 0.5),
        _ => {
            let fitted = [0.0, -0.063, 0.295, 0.0, 0.048, 0.0, 0.026, 0.012];
            ([fitted, [0.0, 0.004, 0.06, 0.04, 0.016, 0.02, 0.01, 0.01]], 0.7)
        }
    };
    let distance = (factor - nearness).max(0.5);
    estimates.map(|weights| weights.map(|weight| weight / (distance * distance)))
}

/// For each frequency: the share of its power that the filter is meant to keep.
fn kept_weights(scale: Scale) -> [f32; 8] {
    match scale {
        Scale::Full => [1.0; 8],
        Scale::Half => [1.0, 1.0, 0.6, 0.1, 0.0, 0.0, 0.0, 0.0],
        Scale::Quarter => [1.0, 0.6, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0],
        _ => [1.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0],
    }
}

/// Adds up the error, one row of MCUs after another. It uses only IEEE's exact operations, so every
/// machine comes to the same verdict.
#[derive(Clone, Debug)]
pub struct LossMeter {
    mcus: SampledMcus,
    /// For each component and estimate, the weight of each coefficient's square.
    weights: [[[f32; 64]; 2]; MAX_COMPONENTS],
    /// The two estimates, summed over the MCUs so far.
    errors: [f32; 2],
}

impl LossMeter {
    /// A meter for `picture`, unless it has no [`SampledMcus`].
    pub fn new(picture: &Picture, plan: Option<&Reshape>) -> Option<Self> {
        let (mcus, plan) = (SampledMcus::of(picture, plan)?, plan?);
        let mut weights = [[[0.0; 64]; 2]; MAX_COMPONENTS];
        for (weights, own) in weights.iter_mut().zip(picture.components()) {
            let [across, down] = [(&plan.across, own.x_ratio), (&plan.down, own.y_ratio)]
                .map(|(axis, ratio)| moire_weights(own.scale, axis.shrinking() / ratio as f32));
            let (kept, sampling) = (kept_weights(own.scale), own.layout.sampling);
            let samples = (64 * sampling.horizontal * sampling.vertical) as f32;
            *weights = from_fn(|estimate| {
                from_fn(|at| {
                    let (x, y) = (across[estimate][at % 8], down[estimate][at / 8]);
                    (x * kept[at / 8] + y * kept[at % 8] + x.max(0.0) * y.max(0.0)) / samples
                })
            });
        }
        Some(Self { mcus, weights, errors: [0.0; 2] })
    }

    /// The MCUs that it needs.
    pub fn mcus(&self) -> SampledMcus {
        self.mcus
    }

    /// Takes the sampled MCUs of the next row, which are in these `columns` of a plane of blocks
    /// for each component. Returns false if the picture loses too much.
    pub fn add_band(
        &mut self,
        picture: &Picture,
        band: &[Plane<'_, i16>],
        columns: impl Iterator<Item = usize>,
    ) -> bool {
        for column in columns {
            let mut firsts = [[0.0; 64]; MAX_COMPONENTS];
            for (index, (own, blocks)) in picture.components().iter().zip(band).enumerate() {
                let len = 64 * own.layout.sampling.horizontal;
                let mut powers = [0.0; 64];
                // The first block comes last, and stays.
                for y in (0..blocks.height()).rev() {
                    let row = &blocks.row(y)[column * len..][..len];
                    for block in row.as_chunks::<64>().0.iter().rev() {
                        let values = &mut firsts[index];
                        *values =
                            from_fn(|at| f32::from(block[at]) * f32::from(own.quantisers[at]));
                        powers = from_fn(|at| powers[at] + values[at] * values[at]);
                    }
                }
                for (error, weights) in self.errors.iter_mut().zip(&self.weights[index]) {
                    *error += sum(|at| powers[at] * weights[at]);
                }
            }
            let clipping = clipping_error(picture, &firsts);
            self.errors = self.errors.map(|error| error + clipping);
        }
        let limit = MOST_ERROR * (self.mcus.in_row * self.mcus.rows) as f32;
        self.errors.iter().all(|&error| error <= limit)
    }
}

/// The sum of a value for each place in a block, in an order that suits vectors.
fn sum(value: impl Fn(usize) -> f32) -> f32 {
    let add_row = |sums: [f32; 8], y: usize| from_fn(|x| sums[x] + value(8 * y + x));
    (0..8).fold([0.0; 8], add_row).iter().sum()
}

/// The weight of each frequency in each sample of the inverse DCT.
const BASIS: [[f32; 8]; 8] = {
    // Half the cosines of the multiples of pi / 16.
    let halves = [0.5, 0.490_393, 0.461_94, 0.415_735, 0.353_553, 0.277_785, 0.191_342, 0.097_545];
    let (mut basis, mut at) = ([[halves[4]; 8]; 8], 8);
    while at < 64 {
        let angle = (2 * (at % 8) + 1) * (at / 8) % 32;
        let angle = if angle > 16 { 32 - angle } else { angle };
        basis[at / 8][at % 8] = if angle < 8 { halves[angle] } else { -halves[16 - angle] };
        at += 1;
    }
    basis
};

/// The samples of a block, which are not yet clipped.
fn samples_of(block: &[f32; 64]) -> [[f32; 8]; 8] {
    let add = |sums: &mut [f32; 8], weight: f32, row: &[f32; 8]| {
        sums.iter_mut().zip(row).for_each(|(sum, value)| *sum += weight * value);
    };
    let mut samples = [[128.0; 8]; 8];
    for (values, weights) in block.as_chunks::<8>().0.iter().zip(&BASIS) {
        // Most rows of most blocks are empty.
        if values.iter().fold(false, |any, &value| any | (value != 0.0)) {
            let mut row = [0.0; 8];
            values.iter().zip(&BASIS).for_each(|(&value, wave)| add(&mut row, value, wave));
            samples.iter_mut().zip(weights).for_each(|(sums, &weight)| add(sums, weight, &row));
        }
    }
    samples
}

/// Gives each sample the mean of its box.
fn averaged(mut samples: [[f32; 8]; 8], scale: Scale) -> [[f32; 8]; 8] {
    for step in [1, 2, 4].into_iter().filter(|&step| step < scale.divisor()) {
        samples = from_fn(|y| from_fn(|x| samples[y][x] + samples[y ^ step][x]));
        samples = from_fn(|y| from_fn(|x| 0.25 * (samples[y][x] + samples[y][x ^ step])));
    }
    samples
}

fn clip(value: f32) -> f32 {
    value.clamp(0.0, 255.0)
}

/// The mean red, green and blue of the first 8x8 pixels of an MCU.
fn mean_colour(picture: &Picture, blocks: &[[[f32; 8]; 8]; MAX_COMPONENTS]) -> [f32; 3] {
    /// The sample under each pixel, for each ratio of pixels to samples.
    const UNDER: [[usize; 8]; 4] = [
        [0, 1, 2, 3, 4, 5, 6, 7],
        [0, 0, 1, 1, 2, 2, 3, 3],
        [0, 0, 0, 1, 1, 1, 2, 2],
        [0, 0, 0, 0, 1, 1, 1, 1],
    ];
    let mut planes = [[255.0; 64]; MAX_COMPONENTS];
    for ((plane, block), own) in planes.iter_mut().zip(blocks).zip(picture.components()) {
        let (mcu, own) = (picture.layout().mcu(), own.layout.sampling);
        let columns = &UNDER[mcu.horizontal / own.horizontal - 1];
        let rows = &UNDER[mcu.vertical / own.vertical - 1];
        for (row, &y) in plane.as_chunks_mut::<8>().0.iter_mut().zip(rows) {
            row.iter_mut().zip(columns).for_each(|(to, &x)| *to = block[y % 8][x % 8]);
        }
        plane.iter_mut().for_each(|value| *value = clip(*value));
    }
    let [first, second, third, black] = &planes;
    let converted = |[blue, red]: [f32; 2], at: usize| {
        clip(first[at] + blue * (second[at] - 128.0) + red * (third[at] - 128.0))
    };
    let total = |channel: usize| match picture.transform() {
        Transform::Gray => sum(|at| first[at]),
        Transform::YCbCr => sum(|at| converted(CHROMA_WEIGHTS[channel], at)),
        Transform::Rgb | Transform::Cmyk => sum(|at| planes[channel][at] * black[at]) / 255.0,
        Transform::Ycck => {
            sum(|at| (255.0 - converted(CHROMA_WEIGHTS[channel], at)) * black[at]) / 255.0
        }
    };
    from_fn(|channel| total(channel) / 64.0)
}

/// How far the mean of each of red, green and blue is from black and white, at least.
fn headroom(picture: &Picture, blocks: &[[f32; 64]; MAX_COMPONENTS]) -> f32 {
    // Inks are multiplied, which changes their mean even where nothing is clipped.
    if !matches!(picture.transform(), Transform::Gray | Transform::YCbCr) {
        return 0.0;
    }
    let [luma, blue, red] = from_fn(|index| blocks[index][0] / 8.0);
    let room = |weights: &[f32; 2]| 127.0 - (luma + weights[0] * blue + weights[1] * red).abs();
    CHROMA_WEIGHTS.iter().map(room).fold(f32::MAX, f32::min)
}

/// The squared error that averaging before clipping gives to the colour of an MCU's first blocks.
fn clipping_error(picture: &Picture, blocks: &[[f32; 64]; MAX_COMPONENTS]) -> f32 {
    let power = |block: &[f32; 64]| sum(|at| block[at] * block[at]) - block[0] * block[0];
    let deviation = (blocks.iter().map(power).sum::<f32>() / 64.0).sqrt();
    if deviation < QUIET || REACH * deviation < headroom(picture, blocks) {
        return 0.0;
    }
    let (mut whole, mut reduced) = ([[[0.0; 8]; 8]; _], [[[0.0; 8]; 8]; _]);
    for (index, own) in picture.components().iter().enumerate() {
        whole[index] = samples_of(&blocks[index]);
        reduced[index] = averaged(whole[index], own.scale);
    }
    let (whole, reduced) = (mean_colour(picture, &whole), mean_colour(picture, &reduced));
    whole.iter().zip(reduced).map(|(a, b)| (a - b) * (a - b)).sum::<f32>() / 3.0
}
