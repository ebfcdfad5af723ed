//! Copies between the backend's memory and an application's buffers and textures, on the device.
//! The `macroblock::wgpu_31` module is the public face of this.

use macroblock_core::memory::{Planes, Way};
use macroblock_core::motion::{Grid, Guarded, Searcher};
use macroblock_core::{Error, Result};
pub use wgpu;
use wgpu::{BufferUsages, TextureUsages};

use crate::Wgpu;
use crate::commands::{Commands, range};
use crate::gpu::{Gpu, too_large};
use crate::pipeline::{Access, Shader};
use crate::planes::GpuPlanes;
use crate::searcher::GpuSearcher;

const GROUP: u64 = 256;
const COPY_ROWS: Shader<'_> = Shader {
    entry: "copy_rows",
    sources: &[macroblock_shaders::ROWS],
    buffers: &[Access::Read, Access::Write],
    trusted: false,
};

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
pub fn backend(device: &wgpu::Device, queue: &wgpu::Queue) -> Result<Wgpu> {
    if device.queue() != *queue {
        return Err(Error::invalid("the queue belongs to another device"));
    }
    Gpu::shared(device.clone(), queue.clone()).map(Wgpu::new)
}

/// The device that holds `planes`.
pub fn device_of(planes: &dyn Planes) -> Result<&wgpu::Device> {
    Ok(&planes.downcast::<GpuPlanes>()?.gpu.device)
}

/// Starts to copy between a slot, which exists, and a resource.
pub fn copy_plane(planes: &dyn Planes, slot: usize, way: Way, other: Resource<'_>) -> Result<()> {
    let planes = planes.downcast::<GpuPlanes>()?;
    let ((buffer, offset), shape) = (planes.slots.locate(slot), planes.shape());
    let (width, height) = (shape.row_bytes() as u64, shape.height as u64);
    copy(
        &planes.gpu,
        Rows { buffer, offset, pitch: planes.pitch as u64, width, height },
        way,
        other,
    )
}

/// Starts to copy a word for each block of `grid`, from word `first` of a field that exists.
pub fn copy_array(
    searcher: &dyn Searcher,
    field: usize,
    (first, grid): (usize, Grid),
    target: Resource<'_>,
) -> Result<()> {
    let searcher = Guarded::<GpuSearcher>::inside(searcher)?;
    let (buffer, start) = searcher.fields.locate(field);
    let (offset, width) = (start + 4 * first as u64, 4 * grid.columns as u64);
    let own = Rows { buffer, offset, pitch: width, width, height: grid.rows as u64 };
    copy(&searcher.gpu, own, Way::Out, target)
}

/// Rows in a storage buffer, in bytes.
#[derive(Clone, Copy)]
struct Rows<'a> {
    buffer: &'a wgpu::Buffer,
    offset: u64,
    pitch: u64,
    width: u64,
    height: u64,
}

impl<'a> Rows<'a> {
    /// The words that hold the rows, and where in them the first row starts.
    fn binding(self, gpu: &Gpu) -> Result<(wgpu::BufferBinding<'a>, u64)> {
        let Self { buffer, offset, pitch, width, height } = self;
        let end = pitch.saturating_mul(height - 1).saturating_add(offset).saturating_add(width);
        if pitch < width || end > buffer.size() & !3 {
            return Err(Error::invalid(format!(
                "{height} rows of {width} bytes, {pitch} apart from byte {offset} on, \
                 do not fit the whole words of a buffer of {} bytes",
                buffer.size()
            )));
        }
        let start = offset - offset % u64::from(gpu.limits.min_storage_buffer_offset_alignment);
        let bytes = end.next_multiple_of(4) - start;
        if bytes > gpu.max_binding_bytes() {
            return Err(too_large("rows", bytes, gpu.max_binding_bytes()));
        }
        Ok((range(buffer, start, bytes), offset - start))
    }
}

fn copy(gpu: &Gpu, own: Rows<'_>, way: Way, other: Resource<'_>) -> Result<()> {
    let pipeline = gpu.specialised(&COPY_ROWS, &[("GROUP", GROUP as i64)])?;
    let record = |commands: &mut Commands<'_>, other: Rows<'_>| {
        let (source, target) = if way == Way::In { (other, own) } else { (own, other) };
        let ((from, source_offset), (to, target_offset)) =
            (source.binding(gpu)?, target.binding(gpu)?);
        let words =
            [own.width, own.height, source_offset, source.pitch, target_offset, target.pitch];
        let groups = to.size.map_or(0, u64::from).div_ceil(4 * GROUP);
        let down = groups.div_ceil(gpu.limits.max_compute_workgroups_per_dimension.into());
        let groups = [groups.div_ceil(down), down, 1].map(|count| count as u32);
        // Only the pitch of a single row can be past 32 bits, and it does not matter.
        let words = words.map(|word| word.min(u32::MAX.into()) as u32);
        commands.dispatch(&pipeline, &[&words], &[from, to], groups)
    };
    let submitted = match other.0 {
        Kind::Buffer { buffer, offset, pitch } => {
            if !buffer.usage().contains(BufferUsages::STORAGE) {
                return Err(Error::invalid("the buffer lacks the STORAGE usage"));
            }
            let other = Rows { buffer, offset, pitch: pitch.unwrap_or(own.width), ..own };
            gpu.submit(|commands| record(commands, other))
        }
        Kind::Texture(texture) => {
            // Textures are copied in rows of a fixed alignment, so they go through a buffer.
            let size = extent(&texture, own, way)?;
            let pitch = own.width.next_multiple_of(wgpu::COPY_BYTES_PER_ROW_ALIGNMENT.into());
            let buffer = &gpu.storage("a texture's rows", pitch * own.height)?;
            let bytes_per_row = Some(pitch as u32);
            let layout = wgpu::TexelCopyBufferLayout { bytes_per_row, ..Default::default() };
            let between = wgpu::TexelCopyBufferInfo { buffer, layout };
            gpu.submit(|commands| {
                if way == Way::In {
                    commands.encoder().copy_texture_to_buffer(texture, between, size);
                }
                record(commands, Rows { buffer, offset: 0, pitch, ..own })?;
                if way == Way::Out {
                    commands.encoder().copy_buffer_to_texture(between, texture, size);
                }
                Ok(())
            })
        }
    };
    submitted.map(drop)
}

/// The texels that hold `rows`.
fn extent(
    texture: &wgpu::TexelCopyTextureInfo<'_>,
    rows: Rows<'_>,
    way: Way,
) -> Result<wgpu::Extent3d> {
    let (usage, name) = match way {
        Way::In => (TextureUsages::COPY_SRC, "COPY_SRC"),
        Way::Out => (TextureUsages::COPY_DST, "COPY_DST"),
    };
    if !texture.texture.usage().contains(usage) {
        return Err(Error::invalid(format!("the texture lacks the {name} usage")));
    }
    let (format, Rows { width, height, .. }) = (texture.texture.format(), rows);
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
