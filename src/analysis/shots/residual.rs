//! What changes between two thumbnails and is not explained by motion.

use std::array::from_fn;

use crate::analysis::cuts::comparison::FAINT;
use crate::analysis::image::{CELL, Image};

const LEVELS: usize = 4;
/// Lucas-Kanade steps at each level, from the finest up.
const STEPS: [usize; LEVELS] = [1, 2, 2, 3];
/// Holds back the step of a cell that has little detail.
const DAMPING: f32 = 0.02;

/// A thumbnail, and its detail at each level of a pyramid.
pub(super) struct Pyramid {
    picture: Image,
    details: [Image; LEVELS],
}

impl Pyramid {
    pub(super) fn of(picture: Image, level: f32) -> Self {
        let mut shrunk = picture.clone();
        let details = from_fn(|_| {
            let detail = shrunk.detail(2.0 * FAINT * level);
            shrunk = shrunk.blurred(1).cells::<2>();
            detail
        });
        Self { picture, details }
    }

    /// The mean of each cell, less that of what moved there from `previous`.
    ///
    /// Motion is measured on detail at an even contrast, and over many cells. So it follows the
    /// scene, and neither a change of light nor the edge of a wipe.
    pub(super) fn residual(&self, previous: &Self) -> Image {
        let mut flow: Option<[Image; 2]> = None;
        for level in (0..LEVELS).rev() {
            let (current, previous) = (&self.details[level], &previous.details[level]);
            let (columns, rows) = (current.width.div_ceil(CELL), current.height.div_ceil(CELL));
            let mut vectors = from_fn(|axis| {
                Image::from_fn(columns, rows, |x, y| {
                    let (x, y) = (x as f32 / 2.0 - 0.25, y as f32 / 2.0 - 0.25);
                    flow.as_ref().map_or(0.0, |coarser| 2.0 * coarser[axis].between(x, y))
                })
            });
            for _ in 0..STEPS[level] {
                vectors = refined(&vectors, current, previous);
            }
            flow = Some(vectors);
        }
        let still = self.picture.minus(&previous.picture);
        let moved = flow.map(|flow| self.picture.minus(&previous.picture.warped(&flow)));
        let moved = moved.as_ref().unwrap_or(&still);
        // Graphics stay in place while the scene moves behind them.
        let errors = [moved, &still].map(|error| error.map(f32::abs).cells::<CELL>());
        let means = [moved, &still].map(Image::cells::<CELL>);
        Image::from_fn(means[0].width, means[0].height, |x, y| {
            means[usize::from(2.0 * errors[1].at(x, y) < errors[0].at(x, y))].at(x, y)
        })
    }
}

/// One damped Lucas-Kanade step.
fn refined(vectors: &[Image; 2], current: &Image, previous: &Image) -> [Image; 2] {
    let moved = previous.warped(vectors);
    let ([across, down], error) =
        (moved.zip(current, f32::midpoint).slopes(), current.minus(&moved));
    let products =
        [(&across, &across), (&across, &down), (&down, &down), (&across, &error), (&down, &error)];
    let sums = products.map(|(a, b)| a.times(b).cells::<CELL>().blurred(1));
    let mut vectors = vectors.each_ref().map(|axis| axis.blurred(1));
    for cell in 0..sums[0].samples.len() {
        let [xx, xy, yy, xe, ye] = sums.each_ref().map(|sum| sum.samples[cell]);
        let (xx, yy) = (xx + DAMPING, yy + DAMPING);
        let determinant = xx * yy - xy * xy;
        vectors[0].samples[cell] += ((yy * xe - xy * ye) / determinant).clamp(-1.0, 1.0);
        vectors[1].samples[cell] += ((xx * ye - xy * xe) / determinant).clamp(-1.0, 1.0);
    }
    vectors
}
