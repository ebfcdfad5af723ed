//! How the whole picture moved between two frames.

mod fit;
mod pixels;

use macroblock_core::memory::refill;

use self::fit::{Model, Point};
use super::check_frames;
use crate::{
    BlockSize, FrameFormat, Grid, MotionField, MotionVector, Plane, Region, Result, Sample,
};

/// How the picture moved from a field's reference frame to its current one: turned and scaled
/// about its centre, then shifted. When the camera pans right, the picture moves left.
///
/// The default is no motion, with no confidence.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct CameraMotion {
    /// How far the centre moved to the right, in pixels.
    pub dx: f64,
    /// How far the centre moved down, in pixels.
    pub dy: f64,
    /// Degrees, clockwise as the picture is seen.
    pub rotation: f64,
    /// Above 1 when zooming in.
    pub scale: f64,
    /// From 0 to 1: the share of the textured blocks that move this way, lowered if they are few.
    pub confidence: f64,
}

impl Default for CameraMotion {
    fn default() -> Self {
        Self { confidence: 0.0, ..Self::new(0.0, 0.0, 0.0, 1.0) }
    }
}

impl CameraMotion {
    /// A motion that is known for certain, such as a correction to apply.
    pub fn new(dx: f64, dy: f64, rotation: f64, scale: f64) -> Self {
        Self { dx, dy, rotation, scale, confidence: 1.0 }
    }

    /// The motion that most of a field's confident blocks agree on. Things that move by themselves
    /// are left out, and the same field always gives the same answer.
    ///
    /// Vectors come in quarter pixels, so a plain shift may be off by an eighth of a pixel.
    /// [`measure`](Self::measure) does better.
    pub fn from_field(field: &MotionField) -> Self {
        fit::to_field(field).map_or_else(Self::default, |fit| Self::of(fit.model, fit.confidence))
    }

    /// Like [`from_field`](Self::from_field), refined on the pixels of the blocks that agree.
    ///
    /// # Errors
    /// The frames are not the size that the field was measured on.
    pub fn measure<T: Sample>(
        field: &MotionField,
        current: &Plane<'_, T>,
        reference: &Plane<'_, T>,
    ) -> Result<Self> {
        let format = check_frames(field, current, reference)?;
        let Some(fit) = fit::to_field(field) else { return Ok(Self::default()) };
        Ok(Self::of(pixels::refine(&fit, format, current, reference), fit.confidence))
    }

    /// This motion followed by `next`, with the lower of their confidences.
    #[must_use]
    pub fn then(&self, next: &Self) -> Self {
        let (dx, dy) = next.apply((self.dx, self.dy));
        let (rotation, scale) = (self.rotation + next.rotation, self.scale * next.scale);
        Self { dx, dy, rotation, scale, confidence: self.confidence.min(next.confidence) }
    }

    /// The motion that undoes this one.
    #[must_use]
    pub fn inverse(&self) -> Self {
        let back = Self::new(0.0, 0.0, -self.rotation, self.scale.recip());
        let (dx, dy) = back.apply((-self.dx, -self.dy));
        Self { dx, dy, confidence: self.confidence, ..back }
    }

    /// A share of this motion: none of it at 0, all of it at 1.
    #[must_use]
    pub fn times(&self, share: f64) -> Self {
        let (dx, dy, rotation) = (share * self.dx, share * self.dy, share * self.rotation);
        Self { dx, dy, rotation, scale: self.scale.powf(share), ..*self }
    }

    /// The field in which every block moves this way.
    ///
    /// Compare a measured field with it to find what moves by itself, or give it to
    /// [`Engine::predict`](crate::Engine::predict) to move a picture.
    ///
    /// # Errors
    /// As for [`MotionField::from_vectors`].
    pub fn to_field(&self, format: FrameFormat, block: BlockSize) -> Result<MotionField> {
        let grid = Grid::covering(Region::new(0, 0, format.width(), format.height()), block);
        let back = self.inverse().model();
        let vector = |index: usize| {
            let (x, y) = grid.corner(index % grid.columns, index / grid.columns);
            let center = (x + block.width() / 2, y + block.height() / 2);
            let (x, y) = back.at(from_center(format, center));
            MotionVector::new((4.0 * x).round() as i16, (4.0 * y).round() as i16)
        };
        let mut vectors = Vec::new();
        refill(&mut vectors, (0..grid.len()).map(vector))?;
        MotionField::from_vectors(format, block, vectors)
    }

    /// Where a point goes. Both are measured from the picture's centre.
    fn apply(&self, point: Point) -> Point {
        let moved = self.model().at(point);
        (point.0 + moved.0, point.1 + moved.1)
    }

    fn model(&self) -> Model {
        let (sin, cos) = self.rotation.to_radians().sin_cos();
        Model { shift: (self.dx, self.dy), zoom: self.scale * cos - 1.0, turn: self.scale * sin }
    }

    /// Vectors lead from the current frame to the reference, which is against the motion.
    fn of(Model { shift, zoom, turn }: Model, confidence: f64) -> Self {
        let (rotation, scale) = (turn.atan2(1.0 + zoom).to_degrees(), turn.hypot(1.0 + zoom));
        Self { dx: shift.0, dy: shift.1, rotation, scale, confidence }.inverse()
    }
}

fn from_center(format: FrameFormat, (x, y): (usize, usize)) -> Point {
    (x as f64 - format.width() as f64 / 2.0, y as f64 - format.height() as f64 / 2.0)
}
