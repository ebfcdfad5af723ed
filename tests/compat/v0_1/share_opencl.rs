//! An OpenCL application. With no bindings at hand, most of it is only compiled.

#![allow(unsafe_code)]

use std::ffi::c_void;
use std::ptr::null_mut;

use macroblock::opencl::{self, FieldArray, SharedBuffer, SharedQueue};
use macroblock::{ErrorKind, FrameFormat, MotionOptions, Pair, Result};

/// # Safety
/// The handles are null or live.
unsafe fn find_motion(queue: *mut c_void, frames: *mut c_void, results: *mut c_void) -> Result<()> {
    // SAFETY: The caller vouches for the handles.
    let (queue, frames, results) = unsafe {
        (
            SharedQueue::from_raw(queue)?,
            SharedBuffer::from_raw(frames)?,
            SharedBuffer::from_raw(results)?,
        )
    };
    let engine = opencl::engine(queue)?;
    let mut planes = engine.device_planes::<u8>(64, 48, 2)?;
    opencl::import_plane(&frames, &mut planes, 0)?;
    opencl::import_plane(&frames.with_rows(64_usize * 48, 64_usize), &mut planes, 1)?;
    let options = MotionOptions::new().with_consistency_check(true);
    let mut search = engine.motion_search(FrameFormat::new(64, 48, 8)?, &options, 2, 1)?;
    search.run(&planes, &[Pair::new(1, 0, 0)])?;
    use FieldArray::{Costs, Inconsistencies, Textures, Vectors, ZeroCosts};
    for array in [Vectors, Costs, ZeroCosts, Textures, Inconsistencies] {
        opencl::export_field(&search, 0, array, &results)?;
    }
    opencl::export_plane(&planes, 1, &results)
}

#[test]
fn null_handles_are_refused() {
    // SAFETY: They are null.
    let refusal = unsafe { find_motion(null_mut(), null_mut(), null_mut()) };
    assert_eq!(refusal.unwrap_err().kind(), ErrorKind::InvalidArgument);
}
