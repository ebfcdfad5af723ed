//! Sharing a context with an application that uses OpenCL, through any bindings.
//!
//! Frames come from the application's buffers, and planes, pictures and fields go to them, without
//! leaving the device. Kernels and these copies run on the application's queue, so they follow
//! what it has enqueued, and come before what it enqueues next.
//!
//! `examples/share_opencl.rs` is a whole program.

use macroblock_core::{Element, Result};
use macroblock_opencl::sharing::{self, Way};
pub use macroblock_opencl::sharing::{SharedBuffer, SharedQueue};

pub use super::FieldArray;
use crate::device_planes::check_slot;
use crate::{DevicePlanes, Engine, MotionSearch};

/// An engine that does all its work in the queue's context, and never falls back.
///
/// # Errors
/// The device is unsuitable, or fails a short self-test.
pub fn engine(queue: SharedQueue) -> Result<Engine> {
    super::tested_engine(sharing::backend(queue)?)
}

/// Starts to fill `slot` from a buffer.
///
/// # Errors
/// The planes and the buffer are not in one context, there is no such slot, the buffer is too
/// small, or the device fails.
pub fn import_plane<T: Element>(
    source: &SharedBuffer,
    planes: &mut DevicePlanes<T>,
    slot: usize,
) -> Result<()> {
    check_slot("plane", slot, planes.slots())?;
    sharing::copy_plane(&*planes.planes, slot, Way::In, source)
}

/// Starts to copy `slot`, such as a prediction or a decoded picture, to a buffer.
///
/// # Errors
/// As for [`import_plane`].
pub fn export_plane<T: Element>(
    planes: &DevicePlanes<T>,
    slot: usize,
    target: &SharedBuffer,
) -> Result<()> {
    check_slot("plane", slot, planes.slots())?;
    sharing::copy_plane(&*planes.planes, slot, Way::Out, target)
}

/// Starts to copy one array of a field to a buffer. [`MotionSearch::grid`] gives its columns and
/// rows.
///
/// # Errors
/// There is no such field or array, or as for [`import_plane`].
pub fn export_field(
    search: &MotionSearch,
    field: usize,
    array: FieldArray,
    target: &SharedBuffer,
) -> Result<()> {
    let (searcher, place) = array.locate(search, field)?;
    sharing::copy_array(searcher, field, place, target)
}
