//! Small grey pictures in floating point, and the filters on them.

use std::array::from_fn;

/// The samples across a cell, which moves as one.
pub(super) const CELL: usize = 4;

/// Samples, row after row. There is at least one.
#[derive(Clone, Debug)]
pub(super) struct Image {
    pub(super) width: usize,
    pub(super) height: usize,
    pub(super) samples: Vec<f32>,
}

impl Image {
    pub(super) fn from_fn(
        width: usize,
        height: usize,
        mut sample: impl FnMut(usize, usize) -> f32,
    ) -> Self {
        let mut samples = Vec::with_capacity(width * height);
        (0..height).for_each(|y| samples.extend((0..width).map(|x| sample(x, y))));
        Self { width, height, samples }
    }

    #[inline]
    pub(super) fn at(&self, x: usize, y: usize) -> f32 {
        self.samples[y * self.width + x]
    }

    #[inline]
    pub(super) fn row(&self, y: usize) -> &[f32] {
        &self.samples[y * self.width..][..self.width]
    }

    /// The bilinear sample at a point, or at the nearest point that is in the picture.
    #[inline]
    pub(super) fn between(&self, x: f32, y: f32) -> f32 {
        let split = |at: f32, length: usize| {
            let at = at.max(0.0).min((length as i32 - 1) as f32);
            let whole = at as i32;
            (whole as usize, (whole as usize + 1).min(length - 1), at - whole as f32)
        };
        let ((left, right, across), (top, bottom, down)) =
            (split(x, self.width), split(y, self.height));
        let along = |y| self.at(left, y) + across * (self.at(right, y) - self.at(left, y));
        along(top) + down * (along(bottom) - along(top))
    }

    pub(super) fn map(&self, change: impl Fn(f32) -> f32) -> Self {
        Self { samples: self.samples.iter().map(|&sample| change(sample)).collect(), ..*self }
    }

    /// Combines the samples of two pictures of one size.
    pub(super) fn zip(&self, other: &Self, combine: impl Fn(f32, f32) -> f32) -> Self {
        let pairs = self.samples.iter().zip(&other.samples);
        Self { samples: pairs.map(|(&a, &b)| combine(a, b)).collect(), ..*self }
    }

    pub(super) fn times(&self, other: &Self) -> Self {
        self.zip(other, |a, b| a * b)
    }

    pub(super) fn minus(&self, other: &Self) -> Self {
        self.zip(other, |a, b| a - b)
    }

    /// The mean of `term` over the samples of two pictures of one size.
    pub(super) fn mean_with(&self, other: &Self, term: impl Fn(f32, f32) -> f32) -> f32 {
        // A sum for each lane lets the compiler use SIMD.
        let ((ours, our_rest), (theirs, their_rest)) =
            (self.samples.as_chunks::<8>(), other.samples.as_chunks::<8>());
        let mut lanes = [0.0; 8];
        for (ours, theirs) in ours.iter().zip(theirs) {
            (0..8).for_each(|lane| lanes[lane] += term(ours[lane], theirs[lane]));
        }
        let rest = our_rest.iter().zip(their_rest).map(|(&a, &b)| term(a, b));
        rest.chain(lanes).sum::<f32>() / self.samples.len() as f32
    }

    pub(super) fn mean(&self) -> f32 {
        self.mean_with(self, |sample, _| sample)
    }

    /// The mean of the absolute values.
    pub(super) fn magnitude(&self) -> f32 {
        self.mean_with(self, |sample, _| sample.abs())
    }

    /// The mean absolute difference.
    pub(super) fn distance(&self, other: &Self) -> f32 {
        self.mean_with(other, |a, b| (a - b).abs())
    }

    /// The mean product.
    pub(super) fn dot(&self, other: &Self) -> f32 {
        self.mean_with(other, |a, b| a * b)
    }

    /// The cosine of the angle between two pictures, or 0 if one is all zeros.
    pub(super) fn cosine(&self, other: &Self) -> f32 {
        self.dot(other) / (self.dot(self).sqrt() * other.dot(other).sqrt()).max(f32::MIN_POSITIVE)
    }

    /// The picture less its mean.
    pub(super) fn centered(&self) -> Self {
        let mean = self.mean();
        self.map(|sample| sample - mean)
    }

    /// The mean of the square of `radius`, from 1 to 4, around each sample. The edges repeat outwards.
    pub(super) fn blurred(&self, radius: usize) -> Self {
        // With a known side, each sum stays in a register.
        match radius {
            1 => self.blurred_over::<3>(),
            2 => self.blurred_over::<5>(),
            3 => self.blurred_over::<7>(),
            4 => self.blurred_over::<9>(),
            _ => unreachable!("no blur has a radius of {radius}"),
        }
    }

    fn blurred_over<const SIDE: usize>(&self) -> Self {
        let (width, radius, unit) = (self.width, SIDE / 2, 1.0 / (SIDE * SIDE) as f32);
        let (mut samples, mut line) = (vec![0.0; self.samples.len()], vec![0.0; width + SIDE - 1]);
        for (y, target) in samples.chunks_exact_mut(width).enumerate() {
            let row =
                |near: usize| self.row((y + near).saturating_sub(radius).min(self.height - 1));
            add_up::<SIDE>(&mut line[radius..][..width], from_fn(row), unit);
            let (first, last) = (line[radius], line[radius + width - 1]);
            line[..radius].fill(first);
            line[radius + width..].fill(last);
            add_up::<SIDE>(target, from_fn(|near| &line[near..]), 1.0);
        }
        Self { samples, ..*self }
    }

    /// The means of squares of side `SIDE`. Those at the right and the bottom may be smaller.
    pub(super) fn cells<const SIDE: usize>(&self) -> Self {
        let (width, height) = (self.width.div_ceil(SIDE), self.height.div_ceil(SIDE));
        let (mut samples, mut line) = (Vec::with_capacity(width * height), vec![0.0; self.width]);
        for rows in self.samples.chunks(SIDE * self.width) {
            line.fill(0.0);
            for row in rows.chunks_exact(self.width) {
                line.iter_mut().zip(row).for_each(|(sum, sample)| *sum += sample);
            }
            let (count, (whole, rest)) = (rows.len() / self.width, line.as_chunks::<SIDE>());
            let mean = |sums: &[f32]| sums.iter().sum::<f32>() / (count * sums.len()) as f32;
            samples.extend(whole.iter().map(|sums| mean(sums)));
            samples.extend((!rest.is_empty()).then(|| mean(rest)));
        }
        Self { width, height, samples }
    }

    /// The highest of each sample and its eight neighbours.
    pub(super) fn dilated(&self) -> Self {
        let raise = |to: &mut [f32], from: &[f32]| {
            to.iter_mut().zip(from).for_each(|(to, from)| *to = to.max(*from));
        };
        let (width, mut wide) = (self.width, self.samples.clone());
        for (to, from) in wide.chunks_exact_mut(width).zip(self.samples.chunks_exact(width)) {
            raise(to, &from[1..]);
            raise(&mut to[1..], from);
        }
        let mut samples = wide.clone();
        raise(&mut samples, &wide[width..]);
        raise(&mut samples[width..], &wide);
        Self { samples, ..*self }
    }

    /// The slopes to the right and down.
    pub(super) fn slopes(&self) -> [Self; 2] {
        let (width, count) = (self.width, self.samples.len());
        let along = |step: usize| {
            let mut samples = vec![0.0; count];
            let pairs = self.samples.iter().zip(&self.samples[count.min(2 * step)..]);
            let targets = samples[step..].iter_mut().zip(pairs);
            targets.for_each(|(slope, (before, after))| *slope = 0.5 * (after - before));
            Self { samples, ..*self }
        };
        let mut across = along(1);
        for row in across.samples.chunks_exact_mut(width) {
            (row[0], row[width - 1]) = (0.0, 0.0);
        }
        [across, along(width)]
    }

    /// Fine structure at an even contrast, so that neither light nor one strong edge counts. It is
    /// about 1 in size wherever the picture has more of it than `faint`.
    pub(super) fn detail(&self, faint: f32) -> Self {
        let fine = self.minus(&self.blurred(2));
        fine.zip(&fine.map(f32::abs).blurred(2), |sample, usual| sample / (usual + faint))
    }
}

/// Fills `sums` with those of the `rows`, each times `weight`.
#[inline(never)]
fn add_up<const COUNT: usize>(sums: &mut [f32], mut rows: [&[f32]; COUNT], weight: f32) {
    rows.iter_mut().for_each(|row| *row = &row[..sums.len()]);
    for (x, sum) in sums.iter_mut().enumerate() {
        *sum = rows.iter().fold(0.0, |sum, row| sum + weight * row[x]);
    }
}

/// The value that `share` of the values are below, or 0 if there are none.
pub(super) fn quantile(values: impl IntoIterator<Item = f32>, share: f32) -> f32 {
    // Integers in the same order are quicker to compare. The step is its own inverse.
    let ordered = |bits: i32| bits ^ (bits >> 31 & i32::MAX);
    let mut keys = Vec::from_iter(values.into_iter().map(|value| ordered(value.to_bits() as i32)));
    let Some(last) = keys.len().checked_sub(1) else { return 0.0 };
    let key = *keys.select_nth_unstable((share * last as f32).round() as usize).1;
    f32::from_bits(ordered(key) as u32)
}
