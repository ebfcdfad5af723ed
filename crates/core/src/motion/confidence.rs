//! The noise of a pair of frames, and how far each vector can be trusted.
//!
//! Both come from a field's own measures, so every kind of search and every backend has them.
//!
//! `MotionField::noise` is the standard deviation of one frame's noise. Noise adds to a block's
//! cost and to its texture, while detail and a bad match each add to only one. So the estimate is
//! the lower quartile, over the blocks that are not flat, of the lesser of the cost and half the
//! texture. A cost is first raised by what interpolation smoothed away.
//!
//! `BlockMotion::confidence` is `1 / (1 + a² + r² + i²)`. It is 0 if the block's centre leaves the
//! frame, or the noise explains all of its texture.
//!
//! | Term | What it is |
//! |---|---|
//! | `a` | Half the cost, plus a 32nd of the mean texture, over the texture that exceeds the noise. A zero vector counts all of its cost beyond the noise, if that is more |
//! | `r` | The mean distance to the eight neighbouring vectors, each limited to 12 pixels, over 6 pixels |
//! | `i` | The inconsistency over 2 pixels, if it was asked for |

use super::{Grid, Metric, MotionVector};

/// The most blocks that are looked at to measure a field.
const SAMPLES: usize = 1024;
/// The mean absolute difference of two samples of normal noise, in standard deviations.
const DIFFERENCE_PER_SIGMA: f32 = 1.128;
/// The share of its variance that noise keeps when it is moved by so many quarters of a pixel.
const VARIANCE_KEPT: [f32; 4] = [1.0, 0.625, 0.5, 0.625];
/// Texture counts as far as it exceeds so many times the cost of the noise.
const NOISE_TEXTURE: f32 = 1.75;
/// Neighbours that are this far off on average, in quarter pixels, halve the confidence.
const SPREAD: u32 = 24;
/// A reverse vector that is this far off does the same.
const INCONSISTENCY: f32 = 8.0;

/// What a field's costs and textures are held against.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Scale {
    /// The cost that noise alone gives a block.
    noise: u32,
    /// A cost that is negligible in these frames, however much of their depth they use.
    floor: u32,
    /// The cost of a block whose samples all differ by 1 at random.
    unit: u32,
}

impl Scale {
    pub(super) fn measure(
        grid: Grid,
        metric: Metric,
        vectors: &[MotionVector],
        [costs, textures]: [&[u32]; 2],
    ) -> Self {
        let (mut bounds, mut count, mut texture_sum) = ([0; SAMPLES], 0, 0);
        let indices = (0..grid.len()).step_by(grid.len().div_ceil(SAMPLES).max(1));
        // Black bars and clipped areas show no noise.
        for index in indices.filter(|&index| textures[index] > 0) {
            let MotionVector { x, y } = vectors[index];
            let kept = VARIANCE_KEPT[(x & 3) as usize] * VARIANCE_KEPT[(y & 3) as usize];
            let unsmoothed = costs[index] as f32 * (2.0 / (1.0 + kept)).sqrt();
            // Noise adds to both measures, while detail and a bad match each add to only one.
            bounds[count] = (unsmoothed as u32).min(textures[index] / 2);
            (count, texture_sum) = (count + 1, texture_sum + u64::from(textures[index]));
        }
        let unit = (grid.block.area() as u32) << u32::from(metric == Metric::Satd);
        let mean_texture = (texture_sum / count.max(1) as u64) as u32;
        let noise = *bounds[..count.max(1)].select_nth_unstable(count / 4).1;
        Self { noise, floor: (mean_texture / 32).max(unit / 4), unit }
    }

    /// The standard deviation of one frame's noise.
    pub(super) fn sigma(self) -> f32 {
        self.noise as f32 / (DIFFERENCE_PER_SIGMA * self.unit.max(1) as f32)
    }

    /// The confidence of a block whose match lies in the frame. See [`roughness`] for that argument.
    #[inline]
    pub(super) fn confidence(
        self,
        vector: MotionVector,
        [cost, texture, inconsistency]: [u32; 3],
        roughness: f32,
    ) -> f32 {
        let signal = texture as f32 - NOISE_TEXTURE * self.noise as f32;
        // Zero is also what is left where nothing matches, as at a cut, so neighbours that agree on
        // it prove little, and its cost must prove more.
        let unexplained =
            if vector == MotionVector::ZERO { cost.saturating_sub(self.noise) } else { 0 };
        let error = (cost as f32 / 2.0).max(unexplained as f32);
        let ambiguity = (error + self.floor as f32) / signal;
        let disagreement = inconsistency as f32 / INCONSISTENCY;
        let doubt =
            1.0 + ambiguity * ambiguity + roughness * roughness + disagreement * disagreement;
        if signal > 0.0 { 1.0 / doubt } else { 0.0 }
    }
}

/// The mean distance of a block's vector from those around it, in units of [`SPREAD`]. Each counts
/// for at most 2, so that a block at the edge of an object can still be trusted.
#[inline]
pub(super) fn roughness(grid: Grid, vectors: &[MotionVector], column: usize, row: usize) -> f32 {
    let own = vectors[row * grid.columns + column];
    let columns = column.saturating_sub(1)..grid.columns.min(column + 2);
    let rows = row.saturating_sub(1)..grid.rows.min(row + 2);
    let neighbours = columns.len() * rows.len() - 1;
    let others = rows.flat_map(|row| &vectors[row * grid.columns..][columns.clone()]);
    mean_distance(others.map(|&other| distance(own, other)).sum(), neighbours)
}

/// Gives the [`roughness`] of every block of a row, several times as fast.
pub(super) fn row_roughness<'a>(
    grid: Grid,
    vectors: &[MotionVector],
    row: usize,
    sums: &'a mut [u16],
) -> impl Iterator<Item = f32> + use<'a> {
    let (line, last) =
        (|row: usize| &vectors[row * grid.columns..][..grid.columns], grid.columns - 1);
    let (own, rows) = (line(row), row.saturating_sub(1)..grid.rows.min(row + 2));
    sums.fill(0);
    for others in rows.clone().map(line) {
        for (start, other_start) in [(1, 0), (0, 0), (0, 1)] {
            let pairs = own[start..].iter().zip(&others[other_start..]);
            sums[start..].iter_mut().zip(pairs).for_each(|(sum, (&a, &b))| *sum += distance(a, b));
        }
    }
    sums.iter().enumerate().map(move |(column, &sum)| {
        let columns = 1 + usize::from(column > 0) + usize::from(column < last);
        mean_distance(sum, columns * rows.len() - 1)
    })
}

#[inline]
fn distance(a: MotionVector, b: MotionVector) -> u16 {
    a.x.abs_diff(b.x).saturating_add(a.y.abs_diff(b.y)).min(2 * SPREAD as u16)
}

#[inline]
fn mean_distance(sum: u16, neighbours: usize) -> f32 {
    f32::from(sum) / (SPREAD * neighbours.max(1) as u32) as f32
}
