//! An opened device: what planes, searchers and decoders share.

use std::ffi::CStr;
use std::sync::OnceLock;

use macroblock_core::discovery::{DeviceLimits, FoundDevice};
use macroblock_core::{DeviceInfo, Error, ErrorKind, Result};

use crate::cl::{Buffer, Context, Kernel, Pinned, Queue, sys};
use crate::programs::Programs;
use crate::vme::Quirks;

const NVIDIA_VENDOR_ID: u64 = 0x10de;

/// A context with its queues and programs.
#[derive(Debug)]
pub(crate) struct Device {
    pub(crate) info: DeviceInfo,
    pub(crate) limits: DeviceLimits,
    /// Whether the compiler takes inline PTX. Kernels see it as `NVIDIA`, which is 0 or 1.
    pub(crate) nvidia: bool,
    /// Whether the device advertises Intel's motion-estimation hardware.
    pub(crate) advertises_vme: bool,
    /// How that hardware behaves, once it has been tried.
    pub(crate) vme: OnceLock<Result<Quirks>>,
    /// Every kernel runs here, so kernels need no events among themselves.
    pub(crate) compute: Queue,
    /// Copies to the device, which overlap with kernels.
    pub(crate) upload: Queue,
    /// Copies to the host, which overlap with kernels.
    pub(crate) download: Queue,
    pub(crate) programs: Programs,
    pub(crate) context: Context,
}

impl Device {
    /// Opens the device of `context`, whose kernels will run on the in-order queue `compute`.
    pub(crate) fn new(found: &FoundDevice, context: Context, compute: Queue) -> Result<Self> {
        // Other drivers run on NVIDIA's cards too, and only NVIDIA's own takes PTX.
        let nvidia = context.device().number(sys::CL_DEVICE_VENDOR_ID)? == NVIDIA_VENDOR_ID
            && found.platform.starts_with("NVIDIA");
        Ok(Self {
            info: found.info.clone(),
            limits: found.limits,
            nvidia,
            advertises_vme: found.hardware_search,
            vme: OnceLock::new(),
            compute,
            upload: Queue::new(&context)?,
            download: Queue::new(&context)?,
            programs: Programs::default(),
            context,
        })
    }

    /// A kernel of the program that `sources` make when joined, which is built once for each set
    /// of `defines`. This allocates, so keep the kernel.
    pub(crate) fn kernel(
        &self,
        sources: &[&str],
        defines: &[(&str, i64)],
        name: &'static CStr,
    ) -> Result<Kernel> {
        let defines = defines.iter().copied().chain([("NVIDIA", self.nvidia.into())]);
        self.programs.kernel(&self.context, sources, defines, name)
    }

    /// A buffer whose contents are undefined.
    pub(crate) fn buffer(&self, bytes: usize) -> Result<Buffer> {
        self.check_room(bytes)?;
        Buffer::new(&self.context, bytes)
    }

    /// A buffer of at least `bytes` that is zeroed on the compute queue.
    pub(crate) fn zeroed_buffer(&self, bytes: usize) -> Result<Buffer> {
        let buffer = self.buffer(bytes.checked_next_multiple_of(4).unwrap_or(usize::MAX))?;
        self.compute.zero(&buffer, 0..buffer.bytes())?;
        Ok(buffer)
    }

    /// Pinned host memory whose copies go through `queue`.
    pub(crate) fn pinned(&self, queue: &Queue, bytes: usize) -> Result<Pinned> {
        self.check_room(bytes)?;
        Pinned::new(&self.context, queue, bytes)
    }

    fn check_room(&self, bytes: usize) -> Result<()> {
        let most = self.limits.buffer_bytes;
        if bytes as u64 > most {
            let message =
                format!("{} has no buffer of {bytes} bytes: its limit is {most}", self.info);
            return Err(Error::new(ErrorKind::OutOfMemory, message));
        }
        Ok(())
    }

    /// Waits for all three queues, even if one fails.
    pub(crate) fn finish(&self) -> Result<()> {
        [&self.upload, &self.compute, &self.download].map(Queue::finish).into_iter().collect()
    }
}

impl Drop for Device {
    fn drop(&mut self) {
        // Some drivers crash if the process ends while their threads are at work.
        if let Err(error) = self.finish() {
            log::debug!("{error}");
        }
    }
}
