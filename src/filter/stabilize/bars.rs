//! Black bars beside or above and below the picture, which must not move with it.

use super::view::{X, Y};
use crate::{Plane, PlaneMut, Sample};

/// The lines along which a frame is looked at, from each side.
const PROBES: usize = 32;
/// A bar is no brighter than this 8-bit level, after compression and in either range.
const BLACK: i32 = 24;
/// The pixels by which its edge may be blurred, and by which two bars may differ.
const SLACK: usize = 2;
/// The least thickness, and the greatest as eighths of the frame. Upright video fills a third of a
/// wide frame.
const THINNEST: usize = 4;
const THICKEST_EIGHTHS: usize = 3;

/// The thickness in pixels of the two bars at the left and right, and of those at the top and bottom.
pub(super) type Bars = [usize; 2];

/// How far black reaches into one frame from two opposite sides.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Margin {
    depth: usize,
    /// Whether it ends in a straight edge, which the dark parts of a scene do not.
    has_edge: bool,
}

impl Margin {
    /// Measures both axes.
    pub(super) fn of<T: Sample>(luma: &Plane<'_, T>, bit_depth: u32) -> [Self; 2] {
        let size = [luma.width(), luma.height()];
        let is_black = |x: usize, y: usize| luma.row(y)[x].into() <= BLACK << (bit_depth - 8);
        [X, Y].map(|axis| {
            let most = size[axis] * THICKEST_EIGHTHS / 8;
            let [near, far] = [false, true].map(|is_far| {
                let mut depths: [usize; PROBES] = std::array::from_fn(|probe| {
                    let along = (2 * probe + 1) * size[1 - axis] / (2 * PROBES);
                    let places = (0..most).map(|at| if is_far { size[axis] - 1 - at } else { at });
                    let points = places.map(|at| if axis == X { (at, along) } else { (along, at) });
                    points.take_while(|&(x, y)| is_black(x, y)).count()
                });
                depths.sort_unstable();
                depths
            });
            // One side is black all along. The other may hold subtitles or a logo.
            let (clean, other) = if near[0] >= far[0] { (near, far) } else { (far, near) };
            let depth = clean[0].min(other[3 * PROBES / 4] + SLACK);
            let has_edge = clean[PROBES / 2] <= depth + SLACK && (THINNEST..most).contains(&depth);
            Self { depth, has_edge }
        })
    }

    /// The bar of this frame. That of the frame `before` stays while the scene is too dark to show it.
    pub(super) fn bar(self, before: usize) -> usize {
        match self.has_edge {
            true if self.depth.abs_diff(before) > SLACK => self.depth,
            _ if self.depth + SLACK >= before => before,
            _ => 0,
        }
    }
}

/// Copies `bars`, which count bytes across, from the frame as it came to the one that is shown.
pub(super) fn restore(bars: Bars, source: &Plane<'_, u8>, target: &mut PlaneMut<'_, u8>) {
    let (width, height) = (source.width(), source.height());
    for (y, (from, to)) in source.rows().zip(target.rows_mut()).enumerate() {
        if y < bars[Y] || y >= height - bars[Y] {
            to.copy_from_slice(from);
        } else {
            to[..bars[X]].copy_from_slice(&from[..bars[X]]);
            to[width - bars[X]..].copy_from_slice(&from[width - bars[X]..]);
        }
    }
}
