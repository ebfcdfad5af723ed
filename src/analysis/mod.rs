//! Answers from motion fields: how the camera moved, and where the shots change.

use crate::device_planes::check_size;
use crate::{Error, ErrorKind, FrameFormat, MotionField, Plane, Result, Sample};

/// Checks that two frames can be the ones that `field` was measured on, and returns their format.
pub(crate) fn check_frames<T: Sample>(
    field: &MotionField,
    current: &Plane<'_, T>,
    reference: &Plane<'_, T>,
) -> Result<FrameFormat> {
    let Some(format) = field.format().filter(|format| format.element() == T::TYPE) else {
        let message = "the motion field is empty, or was measured on samples of another type";
        return Err(Error::new(ErrorKind::InvalidArgument, message));
    };
    for frame in [current, reference] {
        check_size((frame.width(), frame.height()), (format.width(), format.height()))?;
    }
    Ok(format)
}
