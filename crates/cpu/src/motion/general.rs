//! Costs at any depth and in any metric, in arrays that the compiler vectorises.

use macroblock_core::Element;
use macroblock_core::motion::{BlockSize, Metric};

use super::field::Point;
use super::kernels::{Job, Kernels};
use super::padded::{Padded, Rows};
use super::scorer::{BlockJob, SLOTS, Scorer};

/// Columns that [`General`] works on at a time: two 4x4 transforms, and one vector of AVX2.
const LANES: usize = 8;
type Lanes = [i32; LANES];

struct General<'a, T> {
    planes: [Padded<'a, T>; 2],
    size: BlockSize,
    metric: Metric,
    places: [u32; SLOTS],
}

#[inline(always)]
fn widened<T: Element>(rows: Rows<'_, T>, x: usize, y: usize) -> Lanes {
    let (samples, mut lanes) = (rows.array::<LANES>(x, y), [0; LANES]);
    for lane in 0..LANES {
        lanes[lane] = samples[lane].into();
    }
    lanes
}

/// `a * a_weight + b * b_weight`.
#[inline(always)]
fn mix(mut a: Lanes, a_weight: i32, b: Lanes, b_weight: i32) -> Lanes {
    for lane in 0..LANES {
        a[lane] = a[lane].wrapping_mul(a_weight).wrapping_add(b[lane].wrapping_mul(b_weight));
    }
    a
}

/// Two 4x4 Hadamard transforms, side by side.
#[inline(always)]
fn hadamard([a, b, c, d]: [Lanes; 4]) -> [Lanes; 4] {
    let [e, f, g, h] = [mix(a, 1, b, 1), mix(a, 1, b, -1), mix(c, 1, d, 1), mix(c, 1, d, -1)];
    let mut rows = [mix(e, 1, g, 1), mix(e, 1, g, -1), mix(f, 1, h, 1), mix(f, 1, h, -1)];
    for row in &mut rows {
        for bit in [1, 2] {
            let before = *row;
            for lane in 0..LANES {
                let own = if lane & bit == 0 { before[lane] } else { before[lane].wrapping_neg() };
                row[lane] = before[lane ^ bit].wrapping_add(own);
            }
        }
    }
    rows
}

impl<T: Element> General<'_, T> {
    #[inline(always)]
    fn against<const WHOLE: bool>(&self, slot: usize, other: Rows<'_, T>, fraction: u8) -> u32 {
        let current = self.planes[0].at(self.places[slot]);
        let (right, below) = (i32::from(fraction & 3), i32::from(fraction >> 2));
        let mut sums = [0_u32; LANES];
        for x in (0..self.size.width()).step_by(LANES) {
            let mut upper = mix(widened(other, x, 0), 4 - right, widened(other, x + 1, 0), right);
            for top in (0..self.size.height()).step_by(4) {
                let mut rows = [[0; LANES]; 4];
                for (y, row) in (top..).zip(&mut rows) {
                    let mut predicted = widened(other, x, y + usize::from(!WHOLE));
                    if !WHOLE {
                        let lower = mix(predicted, 4 - right, widened(other, x + 1, y + 1), right);
                        predicted = mix(upper, 4 - below, lower, below);
                        for value in &mut predicted {
                            *value = value.wrapping_add(8) >> 4;
                        }
                        upper = lower;
                    }
                    *row = mix(widened(current, x, y), 1, predicted, -1);
                }
                for row in if self.metric == Metric::Satd { hadamard(rows) } else { rows } {
                    for lane in 0..LANES {
                        sums[lane] = sums[lane].wrapping_add(row[lane].unsigned_abs());
                    }
                }
            }
        }
        let left: u32 = sums[..4].iter().sum();
        let right: u32 = if self.size.width() > 4 { sums[4..].iter().sum() } else { 0 };
        (left + right) >> u32::from(self.metric == Metric::Satd)
    }
}

impl<T: Element> Scorer for General<'_, T> {
    #[inline(always)]
    fn select(&mut self, slot: usize, corner: Point) {
        self.places[slot] = self.planes[0].locate(corner.0, corner.1);
    }

    #[inline(always)]
    fn locate(&self, x: i32, y: i32) -> u32 {
        self.planes[1].locate(x, y)
    }

    #[inline(always)]
    fn whole_cost(&self, slot: usize, place: u32) -> u32 {
        self.against::<true>(slot, self.planes[1].at(place), 0)
    }

    #[inline(always)]
    fn interpolated_cost(&self, slot: usize, place: u32, fraction: u8) -> u32 {
        self.against::<false>(slot, self.planes[1].at(place), fraction)
    }

    #[inline(always)]
    fn texture(&self, slot: usize) -> u32 {
        let mut sum = 0;
        for (x, y) in [(1, 0), (0, 1)] {
            sum += self.against::<true>(slot, self.planes[0].at(self.places[slot]).offset(x, y), 0);
        }
        sum
    }
}

/// Runs a job with this scorer.
pub(super) struct WithGeneral<'a, T, J> {
    pub(super) planes: [Padded<'a, T>; 2],
    pub(super) size: BlockSize,
    pub(super) metric: Metric,
    pub(super) job: J,
}

impl<T: Element, J: BlockJob> Job for WithGeneral<'_, T, J> {
    #[inline(always)]
    fn run<K: Kernels>(self, _: K) {
        let Self { planes, size, metric, job } = self;
        job.run(&mut General { planes, size, metric, places: [0; SLOTS] });
    }
}
