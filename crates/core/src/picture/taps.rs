//! The weights with which one side of a picture is resized.

use std::ops::Range;

/// The weights of one result add up to `1 << WEIGHT_BITS`.
pub const WEIGHT_BITS: u32 = 14;

/// How one side of a picture is resized: by Keys' cubic with a = -0.5, which is widened when
/// shrinking so that every sample counts.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Axis {
    len: usize,
    /// Result n covers the source from `start + n * step` on.
    start: f64,
    step: f64,
    /// The samples that are used. Near their ends, the other weights are scaled up.
    first: usize,
    end: usize,
    /// If all of these count backwards: the samples in the side.
    mirror: Option<usize>,
}

/// The table of an [`Axis`].
#[derive(Clone, Debug, Default)]
pub struct Taps {
    axis: Option<Axis>,
    /// The samples that each result takes.
    pub count: usize,
    /// For each result, the first of them, counted from the start of [`Axis::source`].
    pub firsts: Vec<u32>,
    /// For each result, its weights and then zeros up to [`stride`](Self::stride).
    pub weights: Vec<i16>,
    /// The running sums of one result's weights, before they are scaled.
    sums: Vec<f64>,
}

impl Axis {
    /// Makes `len` results of the stretch `span`, from no samples but those in `bounds`.
    pub(super) fn new(len: usize, span: Range<f64>, bounds: Range<usize>) -> Self {
        let step = (span.end - span.start) / len as f64;
        let axis = Self {
            len,
            start: span.start,
            step,
            first: bounds.start,
            end: bounds.end,
            mirror: None,
        };
        Self { first: axis.support(0).start, end: axis.support(len - 1).end, ..axis }
    }

    /// The same for a side of `len` samples that is stored backwards, as its results will be. The
    /// weights are exactly the same.
    pub(super) fn mirrored(self, len: usize) -> Self {
        Self { mirror: Some(len), ..self }
    }

    /// The number of results.
    pub fn results(&self) -> usize {
        self.len
    }

    /// The samples that they are made from.
    pub fn source(&self) -> Range<usize> {
        self.mirror.map_or(self.first..self.end, |len| len - self.end..len - self.first)
    }

    /// The samples that each result stands for.
    pub(super) fn shrinking(&self) -> f32 {
        self.step as f32
    }

    /// Whether each result is one sample.
    pub fn is_copy(&self) -> bool {
        self.step == 1.0 && self.start.fract() == 0.0
    }

    /// No result takes more samples than this.
    pub fn most_taps(&self) -> usize {
        if self.is_copy() { 1 } else { self.source().len().min(2 + (2.0 * self.radius()) as usize) }
    }

    fn centre(&self, index: usize) -> f64 {
        self.start + (index as f64 + 0.5) * self.step
    }

    fn radius(&self) -> f64 {
        if self.is_copy() { 0.5 } else { 2.0 * self.step.max(1.0) }
    }

    fn support(&self, index: usize) -> Range<usize> {
        let edge = |offset: f64| (self.centre(index) + offset + 0.5) as usize;
        let first = edge(-self.radius()).clamp(self.first, self.end - 1);
        first..edge(self.radius()).clamp(first + 1, self.end)
    }
}

fn cubic(distance: f64) -> f64 {
    match distance.abs() {
        x if x < 1.0 => (1.5 * x - 2.5) * x * x + 1.0,
        x if x < 2.0 => ((2.5 - 0.5 * x) * x - 4.0) * x + 2.0,
        _ => 0.0,
    }
}

impl Taps {
    /// Weights from one result's to the next one's.
    pub fn stride(&self) -> usize {
        self.count.next_multiple_of(4)
    }

    /// The weights of result `index`, without the padding.
    pub fn of(&self, index: usize) -> &[i16] {
        &self.weights[index * self.stride()..][..self.count]
    }

    /// Becomes the table of `axis`, and says whether it was another. Only IEEE's exact operations
    /// are used, so every machine finds the same weights.
    pub fn load(&mut self, axis: &Axis) -> bool {
        if self.axis.replace(*axis) == Some(*axis) {
            return false;
        }
        self.count = (0..axis.len).map(|index| axis.support(index).len()).max().unwrap_or(1);
        let (stride, narrowing) = (self.stride(), 1.0 / axis.step.max(1.0));
        self.firsts.clear();
        self.weights.clear();
        self.weights.resize(axis.len * stride, 0);
        for (index, weights) in self.weights.chunks_exact_mut(stride).enumerate() {
            let (support, centre) = (axis.support(index), axis.centre(index));
            let first = support.start.min(axis.end - self.count);
            self.firsts.push((first - axis.first) as u32);
            let (mut sum, mut distance) = (0.0, support.start as f64 - 0.5 - centre);
            self.sums.clear();
            self.sums.extend(support.clone().map(|_| {
                distance += 1.0;
                sum += cubic(distance * narrowing);
                sum
            }));
            // Rounding the running sum keeps the total exact.
            let (unit, mut given) = (f64::from(1 << WEIGHT_BITS) / sum, 0);
            for (weight, sum) in weights[support.start - first..].iter_mut().zip(&self.sums) {
                let reached = (sum * unit + 65_536.5) as i32 - 65_536;
                *weight = (reached - std::mem::replace(&mut given, reached)) as i16;
            }
        }
        if axis.mirror.is_some() {
            self.firsts.reverse();
            self.firsts
                .iter_mut()
                .for_each(|first| *first = (axis.source().len() - self.count) as u32 - *first);
            self.weights.reverse();
            self.weights.rotate_left(stride - self.count);
        }
        true
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn halving_has_the_cubics_weights() {
        let mut taps = Taps::default();
        taps.load(&Axis::new(10, 0.0..20.0, 0..20));
        let expected = [-3, -9, 29, 111, 111, 29, -9, -3].map(|weight| weight << 6);
        assert_eq!((taps.firsts[5], taps.of(5)), (7, &expected[..]));
    }

    #[test]
    fn weights_add_up_and_stay_inside_the_source() {
        let mut taps = Taps::default();
        for (len, source) in (1..40).flat_map(|len| [1, 2, 7, 39, 5000].map(|source| (len, source)))
        {
            let axis = Axis::new(len, 3.25..2.75 + source as f64, 3..3 + source);
            taps.load(&axis);
            assert!(taps.firsts.is_sorted() && taps.count <= axis.most_taps());
            assert!(taps.firsts[len - 1] as usize + taps.count <= axis.source().len());
            let total = |index| taps.of(index).iter().map(|&weight| i32::from(weight)).sum::<i32>();
            assert!((0..len).all(|index| total(index) == 1 << WEIGHT_BITS), "{axis:?}");
        }
    }
}
