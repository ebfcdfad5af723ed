//! The camera's motion as the stabilizer takes it.
//!
//! Up to a [`Model`], the fit uses only the floating-point operations that IEEE 754 fixes exactly,
//! so every platform gives the same bits.

use super::fit::{Fit, Model};
use super::{motion, pixels};
use crate::analysis::sketch::Sketch;
use crate::analysis::texture::Texture;
use crate::{FrameFormat, MotionField, Plane, Region, Sample};

/// What a [`Track`] and the search for cuts need of each frame.
pub(crate) struct Features(Texture, pub(in crate::analysis) Sketch);

impl Features {
    pub(crate) fn of<T: Sample>(luma: &Plane<'_, T>, format: FrameFormat) -> Self {
        let whole = Region::new(0, 0, format.width(), format.height());
        let sketch = Sketch::of(luma, format, whole);
        Self(Texture::of(&sketch), sketch)
    }
}

/// The camera's motion from a frame to an earlier one, and the blocks that move with it.
pub(crate) struct Track {
    fit: Fit,
    format: FrameFormat,
    step: f32,
}

impl Track {
    /// `None` if the frames do not tell.
    pub(crate) fn measure<T: Sample>(
        field: &MotionField,
        format: FrameFormat,
        (current, now): (&Plane<'_, T>, &Features),
        (reference, before): (&Plane<'_, T>, &Features),
        aspect: f64,
    ) -> Option<Self> {
        let fit =
            motion::fit_pair(field, format, [current, reference], [&now.0, &before.0], aspect)?;
        Some(Self { fit, format, step: now.0.step })
    }

    pub(crate) fn model(&self) -> Model {
        self.fit.model
    }

    /// The motion from the same current frame to any `other`, from one that is right to a pixel.
    pub(crate) fn refine<T: Sample>(
        &self,
        model: Model,
        current: &Plane<'_, T>,
        other: &Plane<'_, T>,
    ) -> Model {
        let fit = Fit { model, agreeing: self.fit.agreeing.clone(), ..self.fit };
        pixels::refine(&fit, self.format, self.step, current, other)
    }
}
