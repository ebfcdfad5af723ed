//! Finds the motion between two buffers in the application's own OpenCL context, and leaves the
//! vectors in a buffer for its kernels.
//!
//! `cargo run --release --example share_opencl`

#![allow(unsafe_code)]

use std::error::Error;
use std::ptr::{null, null_mut};

use cl3::error_codes::error_text;
use cl3::{command_queue, context, device, event, memory, platform};
use macroblock::opencl::{self, FieldArray, SharedBuffer, SharedQueue};
use macroblock::{FrameFormat, MotionOptions, MotionVector, Pair, PlaneBuf};

const WIDTH: usize = 640;
const HEIGHT: usize = 360;

fn main() -> Result<(), Box<dyn Error>> {
    // The application's context and queue, on a GPU if there is one.
    let platforms = platform::get_platform_ids().map_err(error_text)?;
    let first_of = |kind| {
        platforms.iter().flat_map(|&p| device::get_device_ids(p, kind).unwrap_or_default()).next()
    };
    let device =
        first_of(device::CL_DEVICE_TYPE_GPU).or_else(|| first_of(device::CL_DEVICE_TYPE_ALL));
    let device = device.ok_or("there is no OpenCL device")?;
    let context =
        context::create_context(&[device], null(), None, null_mut()).map_err(error_text)?;
    // SAFETY: The device is the context's.
    let queue =
        unsafe { command_queue::create_command_queue(context, device, 0) }.map_err(error_text)?;
    let buffer_of = |bytes: &mut [u8]| {
        let (flags, data) = (memory::CL_MEM_COPY_HOST_PTR, bytes.as_mut_ptr().cast());
        // SAFETY: The driver copies the bytes before it returns.
        unsafe { memory::create_buffer(context, flags, bytes.len(), data) }.map_err(error_text)
    };

    // Once: the engine, its planes, a search, and a buffer for the result.
    // SAFETY: The queue is live.
    let engine = opencl::engine(unsafe { SharedQueue::from_raw(queue) }?)?;
    let mut frames = engine.device_planes::<u8>(WIDTH, HEIGHT, 2)?;
    let format = FrameFormat::new(WIDTH, HEIGHT, 8)?;
    let mut search = engine.motion_search(format, &MotionOptions::new(), 2, 1)?;
    let grid = search.grid();
    let vectors = buffer_of(&mut vec![0; 4 * grid.len()])?;

    // For each frame: the engine's calls only add to the application's queue.
    for time in 0..2 {
        let scene = |x: usize, y: usize| ((x / 9 + 80 * (y / 9)).pow(2) % 1009) as u8;
        let mut frame = PlaneBuf::from_fn(WIDTH, HEIGHT, |x, y| scene(x + 5 * time, y + 2 * time))?;
        let buffer = buffer_of(frame.data_mut())?;
        // SAFETY: The buffer is live, and the driver keeps it until the copy is over.
        unsafe {
            opencl::import_plane(&SharedBuffer::from_raw(buffer)?, &mut frames, time)?;
            memory::release_mem_object(buffer).map_err(error_text)?;
        }
    }
    search.run(&frames, &[Pair::new(1, 0, 0)])?;
    // SAFETY: The buffer is live.
    let target = unsafe { SharedBuffer::from_raw(vectors) }?;
    opencl::export_field(&search, 0, FieldArray::Vectors, &target)?;

    // The application's next command sees the vectors. This one reads one of them.
    let mut middle = MotionVector::ZERO;
    let (at, into) = (4 * (grid.rows / 2 * grid.columns + grid.columns / 2), &raw mut middle);
    // SAFETY: The read blocks, and fills four bytes. The engine holds references of its own.
    unsafe {
        command_queue::enqueue_read_buffer(queue, vectors, 1, at, 4, into.cast(), 0, null())
            .and_then(|read| event::release_event(read))
            .and_then(|()| memory::release_mem_object(vectors))
            .and_then(|()| command_queue::release_command_queue(queue))
            .and_then(|()| context::release_context(context))
            .map_err(error_text)?;
    }
    println!("{}: the middle block is found at {:?}", engine.device(), middle.to_pixels());
    Ok(())
}
