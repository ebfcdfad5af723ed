//! What Intel's motion-estimation extension needs: images, accelerators and a built-in kernel.

use std::ffi::{CStr, c_void};
use std::mem::{transmute, zeroed};
use std::ptr;

use macroblock_core::Result;

use super::call::{check, log_failure, made};
use super::handle::{Handle, Kind};
use super::{Argument, Buffer, Context, Program, Queue, sys};

type Create =
    unsafe extern "system" fn(*mut c_void, u32, usize, *const c_void, *mut i32) -> *mut c_void;
type Release = unsafe extern "system" fn(*mut c_void) -> i32;

/// A motion-estimation accelerator: the settings of the hardware.
#[derive(Debug)]
pub(crate) struct Accelerator {
    raw: *mut c_void,
    release: Release,
}

// SAFETY: The extension's calls are thread-safe.
unsafe impl Send for Accelerator {}

/// Loaders export no extension's functions, so cl3's wrappers cannot find them.
fn address_of(context: &Context, name: &CStr) -> Result<*mut c_void> {
    let platform = context.device.platform()?.0;
    // SAFETY: The platform came from the driver.
    let address =
        unsafe { call!(clGetExtensionFunctionAddressForPlatform(platform, name.as_ptr())) }?;
    made("clGetExtensionFunctionAddressForPlatform", address, sys::CL_SUCCESS)
        .map_err(|error| error.context(name.to_string_lossy()))
}

impl Accelerator {
    /// `descriptor` is the block type, sub-pixel mode, SAD adjustment and search path.
    pub(crate) fn new(context: &Context, descriptor: [u32; 4]) -> Result<Self> {
        let create = address_of(context, c"clCreateAcceleratorINTEL")?;
        let release = address_of(context, c"clReleaseAcceleratorINTEL")?;
        let (kind, mut code) = (sys::CL_ACCELERATOR_TYPE_MOTION_ESTIMATION_INTEL, 0);
        // SAFETY: The extension gives the functions these types, and the descriptor this layout.
        let (raw, release) = unsafe {
            let create = transmute::<*mut c_void, Create>(create);
            let (size, settings) = (size_of_val(&descriptor), descriptor.as_ptr().cast());
            let raw = create(context.handle.raw, kind, size, settings, &raw mut code);
            (raw, transmute::<*mut c_void, Release>(release))
        };
        Ok(Self { raw: made("clCreateAcceleratorINTEL", raw, code)?, release })
    }

    pub(crate) fn argument(&self) -> Argument<'_> {
        Argument::Object(&self.raw)
    }
}

impl Drop for Accelerator {
    fn drop(&mut self) {
        // SAFETY: This is the one release. The driver keeps the object for queued commands.
        let code = unsafe { (self.release)(self.raw) };
        log_failure(check("clReleaseAcceleratorINTEL", code));
    }
}

/// An image of one 8-bit channel. It has no host pointer, so that the driver may tile it.
#[derive(Debug)]
pub(crate) struct Image {
    handle: Handle,
    size: [usize; 2],
}

impl Image {
    pub(crate) fn new(context: &Context, size: [usize; 2]) -> Result<Self> {
        let format = sys::cl_image_format {
            image_channel_order: sys::CL_R,
            image_channel_data_type: sys::CL_UNORM_INT8,
        };
        // SAFETY: Zero is the default of each field of the description, and the result is ours.
        unsafe {
            let description = sys::cl_image_desc {
                image_type: sys::CL_MEM_OBJECT_IMAGE2D,
                image_width: size[0],
                image_height: size[1],
                ..zeroed()
            };
            let (format, description) = (&raw const format, &raw const description);
            let (raw, flags) = (context.handle.raw, sys::CL_MEM_READ_ONLY);
            adopt!(Memory, clCreateImage(raw, flags, format, description, ptr::null_mut()))
                .map(|handle| Self { handle, size })
        }
    }

    pub(crate) fn argument(&self) -> Argument<'_> {
        Argument::Object(&self.handle.raw)
    }

    /// Starts to fill the image from rows with no gaps between them, from byte `offset` on.
    pub(crate) fn fill(&self, queue: &Queue, rows: &Buffer, offset: usize) -> Result<()> {
        let (origin, region) = ([0; 3], [self.size[0], self.size[1], 1]);
        // SAFETY: The origin and the region have three entries, and the driver checks the sizes.
        unsafe {
            enqueue!(clEnqueueCopyBufferToImage(
                queue.raw(),
                rows.raw(),
                self.handle.raw,
                offset,
                origin.as_ptr(),
                region.as_ptr(),
            ))
        }
    }
}

impl Program {
    /// The program of a built-in kernel. It comes built, and must not be built again.
    pub(crate) fn built_in(context: &Context, kernel: &CStr) -> Result<Self> {
        let (raw, device) = (context.handle.raw, &raw const context.device.0);
        // SAFETY: There is one device, and the result is ours.
        let handle = unsafe {
            adopt!(Program, clCreateProgramWithBuiltInKernels(raw, 1, device, kernel.as_ptr()))
        }?;
        Ok(Self { handle, device: context.device })
    }
}
