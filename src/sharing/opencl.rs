//! Sharing a context with an application that uses OpenCL, through any bindings.
//!
//! Frames come from the application's buffers, and planes, pictures and fields go to them, without
//! leaving the device. Kernels and these copies run on the application's queue, so they follow
//! what it has enqueued, and come before what it enqueues next.
//!
//! ```
//! use macroblock::opencl::{self, FieldArray, SharedBuffer, SharedQueue};
//! use macroblock::{FrameFormat, MotionOptions, Pair};
//!
//! # use std::ptr::{null, null_mut};
//! # let platforms = cl3::platform::get_platform_ids().unwrap_or_default();
//! # let devices = |&platform| cl3::device::get_device_ids(platform, cl3::device::CL_DEVICE_TYPE_ALL);
//! # let Some(device) = platforms.iter().flat_map(devices).flatten().next() else {
//! #     return Ok(macroblock_testkit::skip("there is no OpenCL device"));
//! # };
//! # let context = cl3::context::create_context(&[device], null(), None, null_mut()).unwrap();
//! # let queue = unsafe { cl3::command_queue::create_command_queue(context, device, 0) }.unwrap();
//! # let buffer = |bytes| unsafe { cl3::memory::create_buffer(context, 0, bytes, null_mut()) }.unwrap();
//! # let (luma, vectors) = (buffer(64 * 48), buffer(4 * 12));
//! // SAFETY: The application's `cl_command_queue` and its two `cl_mem` are live.
//! let (queue, luma, vectors) = unsafe {
//!     (SharedQueue::from_raw(queue)?, SharedBuffer::from_raw(luma)?, SharedBuffer::from_raw(vectors)?)
//! };
//! let engine = opencl::engine(queue)?;
//! let mut frames = engine.device_planes::<u8>(64, 48, 2)?;
//! let mut search = engine.motion_search(FrameFormat::new(64, 48, 8)?, &MotionOptions::new(), 2, 1)?;
//!
//! opencl::import_plane(&luma, &mut frames, 1)?;
//! search.run(&frames, &[Pair::new(1, 0, 0)])?;
//! opencl::export_field(&search, 0, FieldArray::Vectors, &vectors)?;
//! # engine.finish()?;
//! # Ok::<(), macroblock::Error>(())
//! ```
//!
//! `examples/share_opencl.rs` is a whole program.

use macroblock_core::{Element, Result};
use macroblock_gpu::Transfer;
use macroblock_opencl::sharing;
pub use macroblock_opencl::sharing::{SharedBuffer, SharedQueue};

pub use super::FieldArray;
use crate::{DevicePlanes, Engine, MotionSearch};

/// An engine that does all its work in the queue's context, and never falls back.
///
/// # Errors
/// The device is unsuitable, or fails a short self-test.
pub fn engine(queue: SharedQueue) -> Result<Engine> {
    super::tested_engine(|_| sharing::backend(queue))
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
    let (gpu, rows) = super::locate_plane(planes, slot)?;
    sharing::copy(gpu, rows, Transfer::Import, source)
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
    let (gpu, rows) = super::locate_plane(planes, slot)?;
    sharing::copy(gpu, rows, Transfer::Export, target)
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
    let (gpu, rows) = array.locate(search, field)?;
    sharing::copy(gpu, rows, Transfer::Export, target)
}
