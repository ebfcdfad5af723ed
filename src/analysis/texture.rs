//! How well the structure of one frame matches that of another, cell by cell.

use super::image::{CELL, Image};
use super::sketch::{Placement, Sketch};

/// A sketch without its finest noise and without its light.
#[derive(Debug)]
pub(crate) struct Texture {
    detail: Image,
    /// The mean square of the detail in each cell.
    pub(super) power: Image,
    pub(super) placement: Placement,
    /// See [`Sketch::level`].
    pub(super) level: f32,
    /// One step of the frame's own samples, in 8-bit levels of the bits that it uses.
    pub(super) step: f32,
}

/// Means over the cells of an earlier texture, after it was moved onto a later one.
pub(super) struct Match {
    /// Of its square, and of its product with the later one.
    pub(super) power: Image,
    pub(super) product: Image,
    /// Whether each cell came from inside the picture.
    pub(super) is_inside: Vec<bool>,
}

impl Texture {
    pub(crate) fn of(sketch: &Sketch) -> Self {
        let smooth = sketch.image().blurred(1);
        let detail = smooth.minus(&smooth.blurred(2));
        let power = detail.times(&detail).cells::<CELL>();
        let step = sketch.step / sketch.nominal_level();
        Self { detail, power, placement: sketch.placement, level: sketch.level(), step }
    }

    /// The centre of a cell, in pixels of the frame.
    pub(super) fn center(&self, cell: usize) -> (f32, f32) {
        let middle = |at: usize| (at * CELL + CELL / 2) as f32;
        self.placement.to_pixels((middle(cell % self.power.width), middle(cell / self.power.width)))
    }

    /// Compares each cell with the place in `earlier` that `vector` gives for its centre, in pixels.
    pub(super) fn matched(
        &self,
        earlier: &Self,
        vector: impl Fn((f32, f32)) -> (f32, f32),
    ) -> Match {
        let (pitch, columns) = (self.placement.pitch, self.power.width);
        let (mut across, mut down) = (self.power.clone(), self.power.clone());
        let mut is_inside = Vec::with_capacity(across.samples.len());
        for cell in 0..across.samples.len() {
            let (x, y) = vector(self.center(cell));
            let (x, y) = (x / pitch.0, y / pitch.1);
            (across.samples[cell], down.samples[cell]) = (x, y);
            // Near an edge the filters see less, so detail there matches only in its own place.
            let fits = |at: usize, shift: f32, length: usize| {
                let (start, room) = ((at * CELL) as f32, length as f32 - CELL as f32);
                shift.abs() < 0.1
                    || (start.min(start + shift) >= 2.0 && start.max(start + shift) <= room - 2.0)
            };
            is_inside.push(
                fits(cell % columns, x, self.detail.width)
                    && fits(cell / columns, y, self.detail.height),
            );
        }
        let moved = earlier.detail.warped(&[across, down]);
        let [power, product] =
            [&moved, &self.detail].map(|other| moved.times(other).cells::<CELL>());
        Match { power, product, is_inside }
    }

    /// The match of an earlier texture that is left in place.
    pub(super) fn unmoved(&self, earlier: &Self) -> Match {
        let product = self.detail.times(&earlier.detail).cells::<CELL>();
        Match {
            power: earlier.power.clone(),
            is_inside: vec![true; product.samples.len()],
            product,
        }
    }
}
