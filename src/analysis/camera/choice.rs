//! Chooses among the motions that vectors suggest, by how much of the picture each explains.
//!
//! Vectors are sure where contrast is high, which is often on a subject. Here every cell counts the
//! same, however faint it is.

use super::fit::{Fit, Model};
use crate::FrameFormat;
use crate::analysis::image::Image;
use crate::analysis::texture::Texture;

/// Detail of this many levels is no more than rounding leaves.
const ROUNDING: f32 = 0.03;
/// A cell bears out a motion if it correlates this well. Few do by chance.
const MATCHES: f32 = 0.7;
/// It speaks for one motion against another if it falls this many times as short under the other.
const BETTER: f32 = 2.0;
/// Motions that are fewer pixels apart than this are one.
const SAME: f64 = 0.3;
/// Frames are related if the first share of the cells bears out the motion, or if the second
/// correlates half as well, which is all that heavy noise leaves.
const RELATED: (f32, f32) = (0.1, 0.5);
/// Cells count for less when they are not many more than this.
const FEW: f32 = 30.0;
/// The spread of cells that fill the picture is 1/6, and that of a strip across it 1/12. What has
/// less than the first figure is a subject, and what has more than the second is scenery.
const SPREAD: (f32, f32) = (0.06, 0.08);
/// Scenery gives way only to this many times as many cells. A clear sky may seem still in a pan.
const SCENERY: usize = 3;

/// The fit that is the camera's, or `None` if the frames do not tell. The likeliest comes first.
pub(super) fn choose(
    fits: Vec<Fit>,
    format: FrameFormat,
    [now, before]: [&Texture; 2],
) -> Option<Fit> {
    let (power, floor) = (now.power.blurred(1), ROUNDING * ROUNDING * now.level * now.level);
    let correlations = |model: &Model| {
        let found = match model.is_still() {
            true => now.unmoved(before),
            false => now.matched(before, |at| model.at_pixel(format, at)),
        };
        let scale = power.zip(&found.power.blurred(1), |a, b| ((a + floor) * (b + floor)).sqrt());
        let mut correlations =
            found.product.blurred(1).zip(&scale, |product, scale| product / scale);
        let cells = correlations.samples.iter_mut().zip(found.is_inside);
        cells.filter(|(_, is_inside)| !is_inside).for_each(|(correlation, _)| *correlation = 0.0);
        correlations
    };
    let mut fits = fits.into_iter();
    let mut best = fits.next()?;
    let mut scores = correlations(&best.model);
    let detailed = power.samples.iter().filter(|&&power| power > 4.0 * floor).count().max(1) as f32;
    let support = |scores: &Image| Cells::of(&scores.map(|score| score - MATCHES));
    for other in fits {
        if support(&scores).count as f32 > 0.9 * detailed
            || best.model.distance(&other.model, format) < SAME
        {
            continue;
        }
        let theirs = correlations(&other.model);
        let lead =
            |ours: f32, theirs: f32| (ours - MATCHES).min(1.0 - theirs - BETTER * (1.02 - ours));
        let (kept, won) =
            (Cells::of(&scores.zip(&theirs, lead)), Cells::of(&theirs.zip(&scores, lead)));
        let wins = match kept.spread > SPREAD.1 {
            true => won.count > SCENERY * kept.count,
            false => {
                won.count > kept.count || (won.spread > SPREAD.1 && 2 * won.count > kept.count)
            }
        };
        if wins {
            (best, scores) = (Fit { confidence: 0.0, ..other }, theirs);
        }
    }
    let share = |cells: &Cells| (cells.count as f32 / (detailed + FEW)).min(1.0);
    let (clear, faint) = (support(&scores), Cells::of(&scores.map(|score| score - MATCHES / 2.0)));
    best.confidence = best.confidence.max(share(&clear).into());
    let is_related = |cells: &Cells, least: f32| share(cells) > least && cells.spread > SPREAD.0;
    (is_related(&clear, RELATED.0) || is_related(&faint, RELATED.1)).then_some(best)
}

/// Some cells of a picture.
struct Cells {
    count: usize,
    /// The variances of their places across and down, in a picture whose sides are 1.
    spread: f32,
}

impl Cells {
    /// Those that are above zero.
    fn of(marks: &Image) -> Self {
        let [mut count, mut across, mut down, mut squares] = [0.0_f32; 4];
        for y in 0..marks.height {
            for (x, _) in marks.row(y).iter().enumerate().filter(|(_, mark)| **mark > 0.0) {
                let (x, y) = (x as f32 / marks.width as f32, y as f32 / marks.height as f32);
                (count, across, down, squares) =
                    (count + 1.0, across + x, down + y, squares + x * x + y * y);
            }
        }
        let share = count.max(1.0).recip();
        Self {
            count: count as usize,
            spread: share * (squares - share * (across * across + down * down)),
        }
    }
}
