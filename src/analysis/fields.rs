//! How a motion field relates to the frames that it was measured on.

use crate::device_planes::check_size;
use crate::{Error, FrameFormat, MotionField, Plane, Region, Result, Sample};

/// The pixels that a field covers. Its edge blocks may reach past the frame.
pub(super) fn searched_part(field: &MotionField, format: FrameFormat) -> Region {
    let Region { x, y, width, height, .. } = field.grid().region();
    Region::new(x, y, width.min(format.width() - x), height.min(format.height() - y))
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
        frame.check_luma()?;
        check_size((frame.width(), frame.height()), (format.width(), format.height()))?;
    }
    Ok(format)
}
