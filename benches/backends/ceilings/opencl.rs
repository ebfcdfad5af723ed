//! The ceilings of an OpenCL device, in a context of their own.

use std::ffi::CString;
use std::ptr::{null, null_mut};

use cl3::command_queue::{self, enqueue_copy_buffer, enqueue_nd_range_kernel};
use cl3::{context, device, event, kernel, memory, platform, program};

use super::{COPY_BYTES, SHAPE, best_rate, group_differences};

const SOURCES: &[&str] = &[
    include_str!("../../../kernels/prelude.cl"),
    include_str!("../../../kernels/bytes.cl"),
    include_str!("sad.cl"),
];

/// Measures the first device that is called `name`. The error is OpenCL's code.
pub fn measure(name: &str) -> Result<[f64; 2], i32> {
    let is_named = |id| {
        let found = device::get_device_info(id, device::CL_DEVICE_NAME);
        found.is_ok_and(|found| String::from(found).trim() == name)
    };
    let find = |platform| {
        let ids = device::get_device_ids(platform, device::CL_DEVICE_TYPE_ALL).ok()?;
        Some((platform, ids.into_iter().find(|&id| is_named(id))?))
    };
    let (platform, id) = platform::get_platform_ids()?.into_iter().find_map(find).expect(name);
    let vendor = String::from(platform::get_platform_info(platform, platform::CL_PLATFORM_NAME)?);
    let defines = SHAPE.into_iter().chain([("NVIDIA", vendor.starts_with("NVIDIA").into())]);
    let options: String = defines.map(|(name, value)| format!(" -D{name}={value}")).collect();
    let largest = device::get_device_info(id, device::CL_DEVICE_MAX_MEM_ALLOC_SIZE)?.to_ulong();
    let bytes = COPY_BYTES.min(largest as usize);

    let context = context::create_context(&[id], null(), None, null_mut())?;
    let program = program::create_program_with_source(context, &[&SOURCES.concat()])?;
    let options = CString::new(format!("-w{options}")).expect("it has no zero");
    program::build_program(program, &[id], &options, None, null_mut())?;
    let sad = kernel::create_kernel(program, c"sad")?;
    // SAFETY: Every object is live until it is released, once. The driver copies `ones` at once,
    // and the kernel stays within the first words of its buffer.
    unsafe {
        let queue = command_queue::create_command_queue(context, id, 0)?;
        let (mut ones, flags) = (vec![1_u8; bytes], memory::CL_MEM_COPY_HOST_PTR);
        let source = memory::create_buffer(context, flags, bytes, ones.as_mut_ptr().cast())?;
        let target = memory::create_buffer(context, 0, bytes, null_mut())?;
        let copy = best_rate(2 * bytes, |times| {
            for _ in 0..times {
                let copied = enqueue_copy_buffer(queue, source, target, 0, 0, bytes, 0, null());
                copied.and_then(|done| event::release_event(done)).unwrap();
            }
            command_queue::finish(queue).unwrap();
        });
        kernel::set_kernel_arg(sad, 0, size_of_val(&source), (&raw const source).cast())?;
        let differences = best_rate(group_differences(4), |groups| {
            let (group, items) = (SHAPE[0].1, SHAPE[0].1 * groups);
            enqueue_nd_range_kernel(queue, sad, 1, null(), &items, &group, 0, null())
                .and_then(|done| event::release_event(done))
                .and_then(|()| command_queue::finish(queue))
                .unwrap();
        });
        [source, target].into_iter().try_for_each(|buffer| memory::release_mem_object(buffer))?;
        kernel::release_kernel(sad)?;
        program::release_program(program)?;
        command_queue::release_command_queue(queue)?;
        context::release_context(context)?;
        Ok([copy, differences])
    }
}
