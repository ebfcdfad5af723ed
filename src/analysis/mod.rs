//! Answers from motion fields: how the camera moved, and where the shots change.
//!
//! ```
//! use macroblock::analysis::{CameraMotion, CutDetector};
//! use macroblock::{Engine, MotionOptions, PlaneBuf};
//!
//! let texture = |x: usize, y: usize| ((x * x / 7) ^ (y * y / 5)) as u8;
//! let before = PlaneBuf::from_fn(160, 120, |x, y| texture(x + 8, y))?;
//! let after = PlaneBuf::from_fn(160, 120, texture)?;
//! let (current, previous) = (after.as_plane(), before.as_plane());
//! let field = Engine::new().estimate_motion(&current, &previous, &MotionOptions::new())?;
//!
//! let camera = CameraMotion::measure(&field, &current, &previous)?;
//! assert!((camera.dx - 8.0).abs() < 0.01 && camera.confidence > 0.5);
//! assert!(!CutDetector::new().detect(&field, &current, &previous)?);
//! # Ok::<(), macroblock::Error>(())
//! ```

mod camera;
mod cuts;

pub use camera::CameraMotion;
pub use cuts::CutDetector;

use crate::device_planes::check_size;
use crate::{BlockMotion, Error, FrameFormat, MotionField, Plane, Result, Sample};

/// About this many blocks say as much about a whole frame as all of them do.
const SAMPLED_BLOCKS: usize = 1024;

/// Blocks spread evenly over the field.
fn sampled_blocks(field: &MotionField) -> impl Iterator<Item = BlockMotion> {
    let step = (field.grid().len().saturating_sub(1) / SAMPLED_BLOCKS).isqrt() + 1;
    (0..field.rows()).step_by(step).flat_map(move |row| {
        // Staggered, so that a narrow upright thing is not missed in every row.
        let columns = (row / step % step.min(field.columns())..field.columns()).step_by(step);
        columns.filter_map(move |column| field.get(column, row))
    })
}

/// Checks that two frames can be the ones that `field` was measured on, and returns their format.
pub(crate) fn check_frames<T: Sample>(
    field: &MotionField,
    current: &Plane<'_, T>,
    reference: &Plane<'_, T>,
) -> Result<FrameFormat> {
    let Some(format) = field.format().filter(|format| format.element() == T::TYPE) else {
        let message = "the motion field is empty, or was measured on samples of another type";
        return Err(Error::invalid(message));
    };
    for frame in [current, reference] {
        check_size((frame.width(), frame.height()), (format.width(), format.height()))?;
    }
    Ok(format)
}
