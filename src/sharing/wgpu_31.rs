//! Sharing a device with an application that uses wgpu 31.
//!
//! Frames come from the application's buffers and textures, and planes, pictures and fields go to
//! them, without leaving the device. Each call submits its work to the queue before it returns, so
//! it follows what the application has submitted, and comes before what it submits next.
//!
//! ```
//! use macroblock::wgpu_31::{self, FieldArray, wgpu};
//! use macroblock::{FrameFormat, MotionOptions, Pair};
//!
//! # let instance = wgpu::Instance::new(wgpu::InstanceDescriptor::new_without_display_handle());
//! # let Ok(adapter) = pollster::block_on(instance.request_adapter(&Default::default())) else {
//! #     return Ok(macroblock_testkit::skip("wgpu has no adapter"));
//! # };
//! # let (device, queue) = pollster::block_on(adapter.request_device(&Default::default())).unwrap();
//! let buffer = |size| {
//!     let usage = wgpu::BufferUsages::STORAGE;
//!     device.create_buffer(&wgpu::BufferDescriptor { label: None, size, usage, mapped_at_creation: false })
//! };
//! let engine = wgpu_31::engine(&device, &queue)?;
//! let mut frames = engine.device_planes::<u8>(64, 48, 2)?;
//! let mut search = engine.motion_search(FrameFormat::new(64, 48, 8)?, &MotionOptions::new(), 2, 1)?;
//! let (luma, vectors) = (buffer(64 * 48), buffer(4 * search.grid().len() as u64));
//!
//! wgpu_31::import_plane(&luma, &mut frames, 1)?;
//! search.run(&frames, &[Pair::new(1, 0, 0)])?;
//! wgpu_31::export_field(&search, 0, FieldArray::Vectors, &vectors)?;
//! # engine.finish()?;
//! # Ok::<(), macroblock::Error>(())
//! ```
//!
//! `examples/share_wgpu.rs` is a whole program, with textures.

use macroblock_core::{Element, Result};
use macroblock_gpu::Transfer;
use macroblock_wgpu::sharing;
pub use macroblock_wgpu::sharing::{Resource, wgpu};

pub use super::FieldArray;
use crate::{DevicePlanes, Engine, MotionSearch};

/// An engine that does all its work on `device`, and never falls back.
///
/// The device needs no feature, and `wgpu::Limits::downlevel_defaults()` are enough. Its handlers
/// for errors and for loss are left alone, and the engine's own errors do not reach them.
///
/// # Errors
/// The queue is another device's, the limits are too low, or the device fails a short self-test.
pub fn engine(device: &wgpu::Device, queue: &wgpu::Queue) -> Result<Engine> {
    super::tested_engine(|threads| sharing::backend(device, queue, threads))
}

/// Starts to fill `slot` from a buffer or a texture.
///
/// # Errors
/// The planes are not on a wgpu device, there is no such slot, the [`Resource`] is too small or
/// lacks a usage, or the device fails.
pub fn import_plane<'a, T: Element>(
    source: impl Into<Resource<'a>>,
    planes: &mut DevicePlanes<T>,
    slot: usize,
) -> Result<()> {
    let (gpu, rows) = super::locate_plane(planes, slot)?;
    sharing::copy(gpu, rows, Transfer::Import, source.into())
}

/// Starts to copy `slot`, such as a prediction or a decoded picture, to a buffer or a texture.
///
/// # Errors
/// As for [`import_plane`].
pub fn export_plane<'a, T: Element>(
    planes: &DevicePlanes<T>,
    slot: usize,
    target: impl Into<Resource<'a>>,
) -> Result<()> {
    let (gpu, rows) = super::locate_plane(planes, slot)?;
    sharing::copy(gpu, rows, Transfer::Export, target.into())
}

/// Starts to copy one array of a field to a buffer or a texture. [`MotionSearch::grid`] gives its
/// columns and rows.
///
/// # Errors
/// There is no such field or array, or as for [`import_plane`].
pub fn export_field<'a>(
    search: &MotionSearch,
    field: usize,
    array: FieldArray,
    target: impl Into<Resource<'a>>,
) -> Result<()> {
    let (gpu, rows) = array.locate(search, field)?;
    sharing::copy(gpu, rows, Transfer::Export, target.into())
}
