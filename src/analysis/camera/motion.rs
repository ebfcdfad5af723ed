//! How the whole picture moved between two frames.

use macroblock_core::memory::refill;

use super::fit::{self, Model, Point, from_center};
use super::track::Track;
use crate::analysis::fields::{check_frames, searched_part};
use crate::analysis::sketch::Sketch;
use crate::analysis::texture::Texture;
use crate::{
    BlockSize, FrameFormat, Grid, MotionField, MotionVector, Plane, Region, Result, Sample,
};

/// How the picture moved from a field's reference frame to its current one: turned and scaled
/// about its centre, then shifted. When the camera pans right, the picture moves left.
///
/// The default is no motion, with no confidence.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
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
    /// A pixel's width over its height. The rotation is one on the display, while `dx` and `dy`
    /// count stored pixels.
    pub aspect: f64,
}

impl Default for CameraMotion {
    fn default() -> Self {
        Self { confidence: 0.0, ..Self::new(0.0, 0.0, 0.0, 1.0) }
    }
}

impl CameraMotion {
    /// A motion that is known for certain, such as a correction to apply.
    pub fn new(dx: f64, dy: f64, rotation: f64, scale: f64) -> Self {
        Self { dx, dy, rotation, scale, confidence: 1.0, aspect: 1.0 }
    }

    /// The same motion in a picture whose pixels are `aspect` times as wide as they are high.
    #[must_use]
    pub fn with_aspect(self, aspect: f64) -> Self {
        Self { aspect, ..self }
    }

    /// The motion that most of a field's confident blocks agree on. Things that move by themselves
    /// are left out, and the same field always gives the same answer.
    ///
    /// Vectors come in quarter pixels, so a plain shift may be off by an eighth of a pixel.
    /// [`measure`](Self::measure) does better.
    pub fn from_field(field: &MotionField) -> Self {
        fit::likeliest(field, 1.0)
            .map_or_else(Self::default, |fit| Self::of(fit.model, fit.confidence))
    }

    /// Like [`from_field`](Self::from_field), checked and refined on the pixels. It also follows a
    /// background that is too faint for confident vectors. Pixels are taken to be square; an
    /// [`Analyzer`](crate::analysis::Analyzer) reads their aspect from the frames.
    ///
    /// # Errors
    /// The frames are not the size that the field was measured on.
    pub fn measure<T: Sample>(
        field: &MotionField,
        current: &Plane<'_, T>,
        reference: &Plane<'_, T>,
    ) -> Result<Self> {
        let format = check_frames(field, current, reference)?;
        let part = searched_part(field, format);
        let [mut now, before] = [current, reference].map(|frame| Sketch::of(frame, format, part));
        now.follow(&before);
        let textures = [&Texture::of(&now), &Texture::of(&before)];
        Ok(Self::of_pair(field, format, [current, reference], textures, 1.0))
    }

    /// The current frame comes first in each pair of arguments.
    pub(in crate::analysis) fn of_pair<T: Sample>(
        field: &MotionField,
        format: FrameFormat,
        [current, reference]: [&Plane<'_, T>; 2],
        textures: [&Texture; 2],
        aspect: f64,
    ) -> Self {
        let Some(mut track) = Track::choose(field, format, textures, aspect) else {
            return Self::default().with_aspect(aspect);
        };
        track.settle(current, reference);
        Self::of(track.fit.model, track.fit.confidence)
    }

    /// The matrix that takes a pixel (x, y, 1) of the reference frame to its place in the current
    /// one, for frames of this size. The first pixel's centre is (0, 0), as in OpenCV's `warpAffine`.
    ///
    /// ```
    /// let shift = macroblock::analysis::CameraMotion::new(3.0, -2.0, 0.0, 1.0);
    /// assert_eq!(shift.matrix(640, 360), [[1.0, 0.0, 3.0], [0.0, 1.0, -2.0]]);
    /// ```
    pub fn matrix(&self, width: usize, height: usize) -> [[f64; 3]; 2] {
        let model @ Model { zoom, turn, aspect, .. } = self.model();
        let (x, y) = model.at(((1.0 - width as f64) / 2.0, (1.0 - height as f64) / 2.0));
        [[1.0 + zoom, 0.0 - turn / aspect, x], [turn * aspect, 1.0 + zoom, y]]
    }

    /// This motion followed by `next`, with the lower of their confidences. If only one of them
    /// has an aspect other than 1, both are taken to have it.
    #[must_use]
    pub fn then(&self, next: &Self) -> Self {
        let aspect = if next.aspect == 1.0 { self.aspect } else { next.aspect };
        let (dx, dy) = next.with_aspect(aspect).apply((self.dx, self.dy));
        let (rotation, scale) = (self.rotation + next.rotation, self.scale * next.scale);
        Self { dx, dy, rotation, scale, confidence: self.confidence.min(next.confidence), aspect }
    }

    /// The motion that undoes this one.
    #[must_use]
    pub fn inverse(&self) -> Self {
        let back = Self::new(0.0, 0.0, -self.rotation, self.scale.recip()).with_aspect(self.aspect);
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
    /// Give it to [`Engine::predict`](crate::Engine::predict) to move a picture.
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

    pub(in crate::analysis) fn model(&self) -> Model {
        let (sin, cos) = self.rotation.to_radians().sin_cos();
        Model {
            shift: (self.dx, self.dy),
            zoom: self.scale * cos - 1.0,
            turn: self.scale * sin,
            aspect: self.aspect,
        }
    }

    /// Vectors lead from the current frame to the reference, which is against the motion.
    fn of(Model { shift, zoom, turn, aspect }: Model, confidence: f64) -> Self {
        let (rotation, scale) = (turn.atan2(1.0 + zoom).to_degrees(), turn.hypot(1.0 + zoom));
        Self { dx: shift.0, dy: shift.1, rotation, scale, confidence, aspect }.inverse()
    }
}
