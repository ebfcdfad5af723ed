//! Copies between the backend's memory and an application's buffers and textures, on the device.
//! The `macroblock::wgpu_31` module is the public face of this.

use std::sync::Arc;

use macroblock_core::{Error, Result};
use macroblock_gpu::device::downcast;
use macroblock_gpu::{Binding, DeviceRows, Extent, Gpu, GpuBackend, Kernel, Slots, Transfer};
use macroblock_threads::Threads;
pub use wgpu;
use wgpu::{BufferUsages, TextureUsages};

use crate::bindings::Storage;
use crate::device::Wgpu;
use crate::guard::Guard;

macroblock_gpu::parameters! {
    /// All of these count bytes, but for the height.
    struct CopyRows {
        width: usize,
        height: usize,
        source_offset: usize,
        source_pitch: usize,
        target_offset: usize,
        target_pitch: usize,
    }
}

static COPY_ROWS: Kernel<CopyRows> = Kernel::new("copy_rows", &[], &[macroblock_shaders::ROWS])
    .bindings(&[Binding::read("source"), Binding::write("result")])
    .group(256, 1);

/// Rows of bytes in one of the application's buffers or textures.
#[derive(Clone, Copy, Debug)]
pub struct Resource<'a>(Kind<'a>);

#[derive(Clone, Copy, Debug)]
enum Kind<'a> {
    Buffer { buffer: &'a wgpu::Buffer, offset: u64, pitch: Option<u64> },
    Texture(wgpu::TexelCopyTextureInfo<'a>),
}

impl<'a> Resource<'a> {
    /// Rows that start `pitch` bytes apart, from byte `offset` on. Neither needs to be aligned.
    /// The buffer has the `STORAGE` usage, and its size is a multiple of 4.
    pub fn rows(buffer: &'a wgpu::Buffer, offset: u64, pitch: u64) -> Self {
        Self(Kind::Buffer { buffer, offset, pitch: Some(pitch) })
    }
}

/// Rows with no gaps, from the start of the buffer. See [`Resource::rows`].
impl<'a> From<&'a wgpu::Buffer> for Resource<'a> {
    fn from(buffer: &'a wgpu::Buffer) -> Self {
        Self(Kind::Buffer { buffer, offset: 0, pitch: None })
    }
}

/// The top left corner of a texture of any uncompressed format, whose texels are copied as bytes.
/// It has the `COPY_SRC` usage to be read, or `COPY_DST` to be written.
impl<'a> From<&'a wgpu::Texture> for Resource<'a> {
    fn from(texture: &'a wgpu::Texture) -> Self {
        texture.as_image_copy().into()
    }
}

/// The same from another origin, mip level, layer or aspect, such as the luma of an NV12 texture.
impl<'a> From<wgpu::TexelCopyTextureInfo<'a>> for Resource<'a> {
    fn from(texture: wgpu::TexelCopyTextureInfo<'a>) -> Self {
        Self(Kind::Texture(texture))
    }
}

/// The backend on an application's device, whose handlers are left alone.
pub fn backend(device: &wgpu::Device, queue: &wgpu::Queue, threads: Threads) -> Result<GpuBackend> {
    if device.queue() != *queue {
        return Err(Error::invalid("the queue belongs to another device"));
    }
    Wgpu::backend(Guard::shared(device.clone(), queue.clone()), None, threads, true)
}

/// The device behind `gpu`.
pub fn device_of(gpu: &Gpu) -> Result<&wgpu::Device> {
    Ok(downcast::<Wgpu>(gpu.device())?.guard.expose())
}

/// Starts to copy between rows on `gpu` and a resource.
pub fn copy(gpu: &Gpu, own: DeviceRows<'_>, transfer: Transfer, other: Resource<'_>) -> Result<()> {
    let (Wgpu { guard, groups, .. }, DeviceRows { width, height, .. }) =
        (downcast(gpu.device())?, own);
    match other.0 {
        Kind::Buffer { buffer, offset, pitch } => {
            if !buffer.usage().contains(BufferUsages::STORAGE) {
                return Err(Error::invalid("the buffer lacks the STORAGE usage"));
            }
            let (pitch, size) = (pitch.unwrap_or(width as u64), buffer.size());
            let end = own.end_in(size & !3, offset, pitch)?;
            let slots =
                Slots::around(Arc::new(Storage::new(buffer.clone(), groups)), size as usize);
            let view = slots.only(0).part(offset as usize & !3..end.next_multiple_of(4) as usize);
            // Only the pitch of a single row can be past 32 bits, and it does not matter.
            let other = DeviceRows { view, pitch: pitch.min(u32::MAX.into()) as usize, ..own };
            copy_rows(gpu, own, transfer, other, offset as usize % 4)
        }
        Kind::Texture(texture) => {
            // Textures are copied in rows of a fixed alignment, so they go through a buffer.
            let size = extent(&texture, own, transfer)?;
            let pitch = width.next_multiple_of(wgpu::COPY_BYTES_PER_ROW_ALIGNMENT as usize);
            let slots = gpu.slots(pitch * height, 1)?;
            let other = DeviceRows { view: slots.only(0), pitch, ..own };
            let layout = wgpu::TexelCopyBufferLayout {
                bytes_per_row: Some(pitch as u32),
                ..Default::default()
            };
            let between =
                wgpu::TexelCopyBufferInfo { buffer: Storage::of(other.view.span()?)?, layout };
            if transfer == Transfer::Export {
                copy_rows(gpu, own, transfer, other, 0)?;
            }
            guard.submit(|encoder| {
                match transfer {
                    Transfer::Import => encoder.copy_texture_to_buffer(texture, between, size),
                    Transfer::Export => encoder.copy_buffer_to_texture(between, texture, size),
                }
                Ok(())
            })?;
            if transfer == Transfer::Import {
                copy_rows(gpu, own, transfer, other, 0)?;
            }
            Ok(())
        }
    }
}

/// The first of the `other` rows starts `skipped` bytes into its view.
fn copy_rows(
    gpu: &Gpu,
    own: DeviceRows<'_>,
    transfer: Transfer,
    other: DeviceRows<'_>,
    skipped: usize,
) -> Result<()> {
    let [(source, source_offset), (target, target_offset)] = match transfer {
        Transfer::Import => [(other, skipped), (own, 0)],
        Transfer::Export => [(own, 0), (other, skipped)],
    };
    let parameters = CopyRows {
        width: own.width,
        height: own.height,
        source_offset,
        source_pitch: source.pitch,
        target_offset,
        target_pitch: target.pitch,
    };
    let program = gpu.compile(&COPY_ROWS, &[])?;
    let extent = Extent::items(&program, target.view.span()?.bytes / 4, 1);
    gpu.run(|launches| launches.launch(&program, &parameters, extent, &[source.view, target.view]))
}

/// The texels that hold `rows`.
fn extent(
    texture: &wgpu::TexelCopyTextureInfo<'_>,
    rows: DeviceRows<'_>,
    transfer: Transfer,
) -> Result<wgpu::Extent3d> {
    let (usage, name) = match transfer {
        Transfer::Import => (TextureUsages::COPY_SRC, "COPY_SRC"),
        Transfer::Export => (TextureUsages::COPY_DST, "COPY_DST"),
    };
    if !texture.texture.usage().contains(usage) {
        return Err(Error::invalid(format!("the texture lacks the {name} usage")));
    }
    let (format, width, height) = (texture.texture.format(), rows.width as u64, rows.height as u64);
    let texel = format.block_copy_size(Some(texture.aspect)).filter(|_| !format.is_compressed());
    let Some(texel) = texel.map(u64::from).filter(|&texel| width.is_multiple_of(texel)) else {
        return Err(Error::invalid(format!(
            "a row of {width} bytes is no whole number of {format:?} texels"
        )));
    };
    let (whole, width) = (texture.texture.size(), width / texel);
    if width + u64::from(texture.origin.x) > whole.width.into()
        || height + u64::from(texture.origin.y) > whole.height.into()
    {
        return Err(Error::invalid(format!(
            "{width}x{height} texels at ({}, {}) reach outside a {}x{} texture",
            texture.origin.x, texture.origin.y, whole.width, whole.height
        )));
    }
    Ok(wgpu::Extent3d { width: width as u32, height: height as u32, depth_or_array_layers: 1 })
}
