//! The camera's motion in two steps, of which only the second needs the frames.
//!
//! Up to a [`Model`], the fit uses only the floating-point operations that IEEE 754 fixes exactly,
//! so every platform gives the same bits.

use super::fit::{self, Fit, Model};
use super::{choice, pixels};
use crate::analysis::image::quantile;
use crate::analysis::texture::Texture;
use crate::{FrameFormat, MotionField, Plane, Sample};

/// A motion counts as none if its pixels times the picture's detail, in levels, are under the first
/// figure, and its pixels under the second. It then changes samples by much less than rounding and
/// compression do, and would add up to a drift that cannot be trusted.
const SLIGHTEST: (f64, f64) = (0.1, 0.25);

/// The camera's motion from a frame to an earlier one, and the blocks that move with it.
pub(crate) struct Track {
    pub(super) fit: Fit,
    format: FrameFormat,
    step: f32,
    /// The least motion that counts, in pixels.
    least: f64,
}

impl Track {
    /// The fit to the vectors, or `None` if the frames do not tell. The current frame comes first.
    pub(crate) fn choose(
        field: &MotionField,
        format: FrameFormat,
        textures @ [now, _]: [&Texture; 2],
        aspect: f64,
    ) -> Option<Self> {
        let fit = choice::choose(fit::candidates(field, aspect), format, textures)?;
        let detail = quantile(now.power.samples.iter().copied(), 0.75).sqrt() / now.level;
        let least = (SLIGHTEST.0 / f64::from(detail)).min(SLIGHTEST.1);
        Some(Self { fit, format, step: now.step, least })
    }

    /// Refines that fit on the pixels.
    pub(crate) fn settle<T: Sample>(&mut self, current: &Plane<'_, T>, reference: &Plane<'_, T>) {
        let model = pixels::refine(&self.fit, self.format, self.step, current, reference);
        let still = Model::shifted((0.0, 0.0), model.aspect);
        self.fit.model =
            if model.distance(&still, self.format) < self.least { still } else { model };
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
