//! Finds the motion between two textures on the application's own device, and leaves the vectors
//! in a texture for its shaders.
//!
//! `cargo run --release --features wgpu-31 --example share_wgpu`

use std::error::Error;

use macroblock::wgpu_31::wgpu::util::DeviceExt;
use macroblock::wgpu_31::{self, FieldArray, wgpu};
use macroblock::{FrameFormat, MotionOptions, Pair, PlaneBuf};

const WIDTH: usize = 640;
const HEIGHT: usize = 360;

fn texture(
    columns: usize,
    rows: usize,
    format: wgpu::TextureFormat,
) -> wgpu::TextureDescriptor<'static> {
    use wgpu::TextureUsages as Usage;
    wgpu::TextureDescriptor {
        label: None,
        size: wgpu::Extent3d {
            width: columns as u32,
            height: rows as u32,
            depth_or_array_layers: 1,
        },
        mip_level_count: 1,
        sample_count: 1,
        dimension: wgpu::TextureDimension::D2,
        format,
        usage: Usage::TEXTURE_BINDING | Usage::COPY_SRC | Usage::COPY_DST,
        view_formats: &[],
        texture_binding_view_dimension: None,
    }
}

fn main() -> Result<(), Box<dyn Error>> {
    // The application's device, and two frames that it has rendered or decoded.
    let instance = wgpu::Instance::new(wgpu::InstanceDescriptor::new_without_display_handle());
    let adapter = pollster::block_on(instance.request_adapter(&Default::default()))?;
    let (device, queue) = pollster::block_on(adapter.request_device(&Default::default()))?;
    let mut textures = Vec::new();
    for time in 0..2 {
        let scene = |x: usize, y: usize| ((x / 9 + 80 * (y / 9)).pow(2) % 1009) as u8;
        let frame = PlaneBuf::from_fn(WIDTH, HEIGHT, |x, y| scene(x + 5 * time, y + 2 * time))?;
        let luma = texture(WIDTH, HEIGHT, wgpu::TextureFormat::R8Unorm);
        textures.push(device.create_texture_with_data(
            &queue,
            &luma,
            Default::default(),
            frame.data(),
        ));
    }

    // Once: the engine, its planes, a search, and a texture for the result.
    let engine = wgpu_31::engine(&device, &queue)?;
    let mut frames = engine.device_planes::<u8>(WIDTH, HEIGHT, 2)?;
    let format = FrameFormat::new(WIDTH, HEIGHT, 8)?;
    let mut search = engine.motion_search(format, &MotionOptions::new(), 2, 1)?;
    let grid = search.grid();
    let vectors =
        device.create_texture(&texture(grid.columns, grid.rows, wgpu::TextureFormat::Rg16Sint));

    // For each frame: none of these calls waits, and nothing comes to the host.
    for (slot, texture) in textures.iter().enumerate() {
        wgpu_31::import_plane(texture, &mut frames, slot)?;
    }
    search.run(&frames, &[Pair::new(1, 0, 0)])?;
    wgpu_31::export_field(&search, 0, FieldArray::Vectors, &vectors)?;

    // Only to have something to print.
    let middle = search.field(0)?.vectors()[grid.rows / 2 * grid.columns + grid.columns / 2];
    println!("{}: the middle block is found at {:?}", engine.device(), middle.to_pixels());
    Ok(())
}
