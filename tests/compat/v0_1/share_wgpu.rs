//! A wgpu 31 application that lends its device.

use std::pin::pin;
use std::task::{Context, Poll, Waker};

use macroblock::wgpu_31::wgpu::util::{BufferInitDescriptor, DeviceExt};
use macroblock::wgpu_31::{self, FieldArray, Resource, wgpu};
use macroblock::{FrameFormat, MotionOptions, Pair, PlaneBuf, Result, Search};

use super::support::{skip, view};

fn wait<T>(future: impl Future<Output = T>) -> T {
    let mut future = pin!(future);
    loop {
        if let Poll::Ready(value) = future.as_mut().poll(&mut Context::from_waker(Waker::noop())) {
            return value;
        }
    }
}

#[test]
fn frames_and_vectors_pass_through_its_buffers_and_textures() -> Result<()> {
    let instance = wgpu::Instance::new(wgpu::InstanceDescriptor::new_without_display_handle());
    let Ok(adapter) = wait(instance.request_adapter(&Default::default())) else {
        return Ok(skip("wgpu has no adapter"));
    };
    let (device, queue) = wait(adapter.request_device(&Default::default())).unwrap();
    let engine = wgpu_31::engine(&device, &queue)?;
    let (contents, usage) = (&view(68, 48, 0, 0).into_vec(), wgpu::BufferUsages::STORAGE);
    let buffer = device.create_buffer_init(&BufferInitDescriptor { label: None, contents, usage });
    let texture = device.create_texture(&wgpu::TextureDescriptor {
        label: None,
        size: wgpu::Extent3d { width: 64, height: 48, depth_or_array_layers: 1 },
        mip_level_count: 1,
        sample_count: 1,
        dimension: wgpu::TextureDimension::D2,
        format: wgpu::TextureFormat::R8Unorm,
        usage: wgpu::TextureUsages::COPY_SRC | wgpu::TextureUsages::COPY_DST,
        view_formats: &[],
        texture_binding_view_dimension: None,
    });

    let mut frames = engine.device_planes::<u8>(64, 48, 2)?;
    wgpu_31::import_plane(Resource::rows(&buffer, 3, 68), &mut frames, 0)?;
    wgpu_31::export_plane(&frames, 0, &texture)?;
    wgpu_31::import_plane(texture.as_image_copy(), &mut frames, 1)?;
    wgpu_31::import_plane(Resource::rows(&buffer, 0, 68), &mut frames, 0)?;
    let options = MotionOptions::new().with_search(Search::Exhaustive).with_range(7);
    let mut search = engine.motion_search(FrameFormat::new(64, 48, 8)?, &options, 2, 1)?;
    search.run(&frames, &[Pair::new(1, 0, 0)])?;
    wgpu_31::export_field(&search, 0, FieldArray::Vectors, &buffer)?;

    let (mut first, mut vector) = (engine.device_planes::<i16>(2, 1, 1)?, PlaneBuf::new(2, 1)?);
    wgpu_31::import_plane(&buffer, &mut first, 0)?;
    first.download(0, &mut vector.as_plane_mut())?;
    assert_eq!(vector.data(), [12, 0]);
    Ok(())
}
