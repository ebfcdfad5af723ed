//! Programs, kernels and launches.

use std::ffi::{CStr, CString, c_void};
use std::ptr;

use macroblock_core::discovery::Problem;
use macroblock_core::{Error, Result};

use super::call::{number, room, text};
use super::handle::{Handle, Kind};
use super::{Context, DeviceId, Queue, sys};

/// A program that has been built for one device.
#[derive(Debug)]
pub(crate) struct Program {
    pub(super) handle: Handle,
    pub(super) device: DeviceId,
}

impl Program {
    pub(crate) fn from_source(context: &Context, source: &str, options: &CStr) -> Result<Self> {
        let (mut start, length) = (source.as_ptr().cast(), source.len());
        // SAFETY: There is one string with its length, and the result is ours.
        let handle = unsafe {
            let (start, length) = (&raw mut start, &raw const length);
            adopt!(Program, clCreateProgramWithSource(context.handle.raw, 1, start, length))
        }?;
        Self { handle, device: context.device }.build(options)
    }

    /// Loads what [`binary`](Self::binary) gave on the same device and driver.
    pub(crate) fn from_binary(context: &Context, binary: &[u8], options: &CStr) -> Result<Self> {
        let (mut start, length) = (binary.as_ptr(), binary.len());
        // SAFETY: There is one device, with one binary and its length, and the result is ours.
        let handle = unsafe {
            let (raw, device) = (context.handle.raw, &raw const context.device.0);
            let (start, length) = (&raw mut start, &raw const length);
            adopt!(
                Program,
                clCreateProgramWithBinary(raw, 1, device, length, start, ptr::null_mut())
            )
        }?;
        Self { handle, device: context.device }.build(options)
    }

    /// The compiled program. It is empty if the driver has none, or the context has more devices.
    pub(crate) fn binary(&self) -> Result<Vec<u8>> {
        let raw = self.handle.raw;
        // SAFETY: The program is live.
        let sizes = unsafe { query!(clGetProgramInfo(raw, sys::CL_PROGRAM_BINARY_SIZES)) }?;
        let size = sizes.try_into().map_or(0, usize::from_ne_bytes);
        let mut binary = room("clGetProgramInfo", size)?;
        if size > 0 {
            let mut target = binary.as_mut_ptr();
            // SAFETY: There is one device, and its pointer has the room that the driver asked for.
            unsafe { query_into!(&mut target, clGetProgramInfo(raw, sys::CL_PROGRAM_BINARIES)) }?;
        }
        Ok(binary)
    }

    fn build(self, options: &CStr) -> Result<Self> {
        let (raw, device, none) = (self.handle.raw, &raw const self.device.0, ptr::null_mut());
        // SAFETY: There is one device, and without a callback the call blocks.
        unsafe { status!(clBuildProgram(raw, 1, device, options.as_ptr(), None, none)) }
            .map_err(|error| self.with_log(error))?;
        Ok(self)
    }

    fn with_log(&self, error: Error) -> Error {
        let (raw, device) = (self.handle.raw, self.device.0);
        // SAFETY: The program is live, and was made for the device.
        let log = unsafe { query!(clGetProgramBuildInfo(raw, device, sys::CL_PROGRAM_BUILD_LOG)) };
        let reason = match log.map(text) {
            Ok(log) if log.is_empty() => format!("{error}, and the build log is empty"),
            Ok(log) => format!("{error}; the build log says:\n{log}"),
            Err(other) => format!("{error}, and there is no build log: {other}"),
        };
        Problem::build_failed(reason).into_error(error.kind())
    }

    /// A kernel with arguments of its own. It keeps the program alive.
    pub(crate) fn kernel(&self, name: &'static str) -> Result<Kernel> {
        let text = CString::new(name).map_err(|error| Error::invalid(error.to_string()))?;
        // SAFETY: The program is live, and the result is ours.
        let handle = unsafe { adopt!(Kernel, clCreateKernel(self.handle.raw, text.as_ptr())) }
            .map_err(|error| self.with_log(error.context(name)))?;
        Ok(Kernel { handle, device: self.device, name })
    }
}

/// What can be passed to a kernel.
#[derive(Clone, Copy)]
pub(crate) enum Argument<'a> {
    /// A buffer, an image or an accelerator.
    Object(&'a *mut c_void),
    /// A null pointer, for an optional buffer.
    NoBuffer,
    /// The words of a struct.
    Words(&'a [u32]),
}

/// A kernel. Each user makes its own, because the arguments are part of it.
#[derive(Debug)]
pub(crate) struct Kernel {
    handle: Handle,
    device: DeviceId,
    name: &'static str,
}

impl Kernel {
    /// The most work-items that a group of this kernel can have.
    pub(crate) fn max_group_size(&self) -> Result<usize> {
        let (raw, device, name) = (self.handle.raw, self.device.0, sys::CL_KERNEL_WORK_GROUP_SIZE);
        // SAFETY: The kernel is live, and was built for the device.
        let answer = unsafe { query!(clGetKernelWorkGroupInfo(raw, device, name)) }?;
        Ok(number(answer) as usize)
    }

    /// Starts `items` work-items, in groups that the driver may choose.
    ///
    /// The kernel must stay inside its buffers: on a software device they are host memory.
    pub(crate) fn enqueue<const N: usize>(
        &mut self,
        queue: &Queue,
        items: [usize; N],
        group_size: Option<&[usize; N]>,
        arguments: &[Argument<'_>],
    ) -> Result<()> {
        let named = |error: Error| error.context(self.name);
        for (index, argument) in (0..).zip(arguments) {
            let (size, value): (_, *const c_void) = match *argument {
                Argument::Object(handle) => (size_of_val(handle), ptr::from_ref(handle).cast()),
                Argument::NoBuffer => (size_of::<sys::cl_mem>(), ptr::null()),
                Argument::Words(words) => (size_of_val(words), words.as_ptr().cast()),
            };
            // SAFETY: `value` is null or has `size` bytes, and `&mut self` is exclusive.
            unsafe { status!(clSetKernelArg(self.handle.raw, index, size, value)) }
                .map_err(|error| named(error.context(format_args!("argument {index}"))))?;
        }
        // SAFETY: Both sizes have `N` entries.
        unsafe {
            enqueue!(clEnqueueNDRangeKernel(
                queue.raw(),
                self.handle.raw,
                N as u32,
                ptr::null(),
                items.as_ptr(),
                group_size.map_or(ptr::null(), |size| size.as_ptr()),
            ))
        }
        .map_err(named)
    }
}
