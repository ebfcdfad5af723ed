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
        self.center_from((cell % self.power.width * CELL, cell / self.power.width * CELL))
    }

    #[inline]
    fn center_from(&self, (left, top): (usize, usize)) -> (f32, f32) {
        self.placement.to_pixels(((left + CELL / 2) as f32, (top + CELL / 2) as f32))
    }

    /// Compares each cell with the place in `earlier` that `vector` gives for its centre, in pixels.
    pub(super) fn matched(
        &self,
        earlier: &Self,
        vector: impl Fn((f32, f32)) -> (f32, f32),
    ) -> Match {
        let (pitch, Image { width, height, .. }) = (self.placement.pitch, &self.detail);
        let (mut power, mut product) = (self.power.clone(), self.power.clone());
        let mut is_inside = Vec::with_capacity(power.samples.len());
        // Near an edge the filters see less, so detail there matches only in its own place.
        let fits = |start: f32, shift: f32, length: usize| {
            let (end, room) = (start + shift, length as f32 - CELL as f32 - 2.0);
            shift.abs() < 0.1 || (start >= 2.0 && end >= 2.0 && start <= room && end <= room)
        };
        for top in (0..*height).step_by(CELL) {
            for left in (0..*width).step_by(CELL) {
                let (x, y) = vector(self.center_from((left, top)));
                let (x, y, cell) = (x / pitch.0, y / pitch.1, is_inside.len());
                let moved = earlier.detail.cell_at(left as f32 + x, top as f32 + y);
                [power.samples[cell], product.samples[cell]] =
                    self.detail.compare_cell((left, top), &moved);
                is_inside.push(fits(left as f32, x, *width) && fits(top as f32, y, *height));
            }
        }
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
