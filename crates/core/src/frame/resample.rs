//! Moves a plane to another grid of samples: another size, subsampling or siting.

use super::{FrameLayout, Siting};
use crate::format::narrow;
use crate::memory::zeroed;
use crate::motion::Subsampling;
use crate::{Plane, PlaneBuf, Result, Sample};

/// The weights of one sample add up to 1 << BITS.
const BITS: u32 = 14;

/// Where a plane's samples lie along one side of the picture.
#[derive(Clone, Copy, PartialEq)]
struct Side {
    pixels: usize,
    /// Pixels to a sample.
    step: usize,
    /// The first sample's distance from the picture's edge, in pixels.
    first: f64,
}

/// Where a plane's samples lie in the picture.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct SampleGrid([Side; 2]);

impl SampleGrid {
    pub fn new(layout: &FrameLayout, plane: Subsampling) -> Self {
        let side = |pixels, shift: u32, is_cosited| {
            let step = 1_usize << shift;
            Side { pixels, step, first: if is_cosited { 0.5 } else { step as f64 / 2.0 } }
        };
        let (across, down) = plane.shifts();
        Self([
            side(layout.format.width(), across, layout.siting != Siting::Center),
            side(layout.format.height(), down, layout.siting == Siting::TopLeft),
        ])
    }
}

/// For each sample of `to`, the first sample of `from` that it takes and the weights from there on.
/// The filter is a triangle, widened when shrinking so that every sample counts.
fn taps(from: Side, to: Side) -> Vec<(usize, Vec<u32>)> {
    let zoom = from.pixels as f64 / to.pixels as f64;
    let radius = (zoom * to.step as f64 / from.step as f64).max(1.0);
    let last = (from.pixels.div_ceil(from.step) - 1) as f64;
    let sample = |index: usize| {
        let pixel = ((index * to.step) as f64 + to.first) * zoom;
        let centre = ((pixel - from.first) / from.step as f64).clamp(0.0, last);
        let first = ((centre - radius).floor() + 1.0).max(0.0) as usize;
        let range = first..=((centre + radius).ceil() - 1.0).min(last) as usize;
        let height = |at: usize| radius - (at as f64 - centre).abs();
        let total: f64 = range.clone().map(height).sum();
        // Rounding the running sum keeps the total exact.
        let (mut sum, mut given) = (0.0, 0);
        let weight = |at| {
            sum += height(at);
            let reached = (sum / total * f64::from(1 << BITS)).round() as u32;
            reached - std::mem::replace(&mut given, reached)
        };
        (first, range.map(weight).collect())
    };
    (0..to.pixels.div_ceil(to.step)).map(sample).collect()
}

pub(super) fn resample<T: Sample>(
    source: &Plane<'_, T>,
    from: SampleGrid,
    to: SampleGrid,
) -> Result<PlaneBuf<T>> {
    let [columns, rows] = [0, 1].map(|side| taps(from.0[side], to.0[side]));
    let mut target = PlaneBuf::new(columns.len(), rows.len())?;
    let mut sums = zeroed::<u32>(source.width())?;
    for (row, (top, weights)) in target.as_plane_mut().rows_mut().zip(&rows) {
        sums.fill(0);
        for (y, weight) in (*top..).zip(weights) {
            for (sum, &sample) in sums.iter_mut().zip(source.row(y)) {
                *sum += weight * sample.into() as u32;
            }
        }
        for (sample, (left, weights)) in row.iter_mut().zip(&columns) {
            let terms = sums[*left..].iter().zip(weights);
            let sum: u64 = terms.map(|(&sum, &weight)| u64::from(sum) * u64::from(weight)).sum();
            *sample = narrow(((sum + (1 << (2 * BITS - 1))) >> (2 * BITS)) as u16);
        }
    }
    Ok(target)
}
