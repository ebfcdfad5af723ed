//! The fixed limits of the library. Past one, a call fails before it allocates.
//!
//! A release may raise a limit, and will never lower one.

use crate::{Error, ErrorKind, Result};

/// The greatest width or height of a frame, in samples.
pub const MAX_FRAME_SIDE: usize = 65_536;
/// The most samples in a frame: 16,384 x 16,384.
pub const MAX_FRAME_SAMPLES: usize = 1 << 28;
/// The greatest range of an exhaustive search, in pixels.
pub const MAX_EXHAUSTIVE_RANGE: u32 = 128;
/// The greatest range of a pyramid search, and the longest component of a predictor, in pixels.
pub const MAX_MOTION: u32 = 4096;
/// The greatest lambda.
pub const MAX_LAMBDA: u32 = 16_383;
/// The most planes or fields in one set on a device. A stream needs its delay plus 2.
pub const MAX_SLOTS: usize = 4096;
/// The most bytes in one tensor of pictures: 16 GiB.
pub const MAX_TENSOR_BYTES: u64 = 1 << 34;

/// Checks the size of a frame.
#[doc(hidden)]
pub fn check_frame_size(width: usize, height: usize) -> Result<()> {
    if width == 0 || height == 0 {
        return Err(Error::invalid(format!("a {width}x{height} frame has no samples")));
    }
    if width.max(height) > MAX_FRAME_SIDE || width.saturating_mul(height) > MAX_FRAME_SAMPLES {
        let message = format!(
            "a {width}x{height} frame is past the limit of {MAX_FRAME_SIDE} samples a side \
             and {MAX_FRAME_SAMPLES} in all"
        );
        return Err(Error::new(ErrorKind::LimitExceeded, message));
    }
    Ok(())
}

/// Checks the size of a plane on a device. It may hold the coefficients of the largest frame, which
/// are padded to whole blocks, and lie an eighth as high and eight times as wide.
#[doc(hidden)]
pub fn check_plane_size(width: usize, height: usize) -> Result<()> {
    const MAX_WIDTH: usize = 8 * MAX_FRAME_SIDE;
    const MAX_ELEMENTS: usize = MAX_FRAME_SAMPLES + 16 * MAX_FRAME_SIDE;
    if width == 0 || height == 0 {
        return Err(Error::invalid(format!("a {width}x{height} plane has no samples")));
    }
    if width > MAX_WIDTH || height > MAX_FRAME_SIDE || width.saturating_mul(height) > MAX_ELEMENTS {
        let message = format!(
            "a {width}x{height} plane is past the limit of {MAX_WIDTH}x{MAX_FRAME_SIDE} elements \
             and {MAX_ELEMENTS} in all"
        );
        return Err(Error::new(ErrorKind::LimitExceeded, message));
    }
    Ok(())
}

/// Checks that a set of `count` has `slot`. `what` names one of its members.
#[doc(hidden)]
pub fn check_slot(what: &str, slot: usize, count: usize) -> Result<()> {
    if slot >= count {
        return Err(Error::invalid(format!("there is no {what} {slot} in a set of {count}")));
    }
    Ok(())
}

/// Checks the number of planes or fields in a set.
#[doc(hidden)]
pub fn check_slots(count: usize) -> Result<()> {
    match count {
        0 => Err(Error::invalid("a set of planes or fields needs at least one slot")),
        1..=MAX_SLOTS => Ok(()),
        _ => Err(Error::new(
            ErrorKind::LimitExceeded,
            format!("{count} slots are past the limit of {MAX_SLOTS}"),
        )),
    }
}
