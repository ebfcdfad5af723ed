//! An opened OpenCL device.

use std::sync::Arc;

use macroblock_core::discovery::FoundDevice;
use macroblock_core::{DeviceInfo, Result};
use macroblock_gpu::device::{
    Bottleneck, Buffer, Compiled, Device, Dispatch, Limits, Readback, Source, Span, Staging,
    check_room, downcast,
};
use macroblock_gpu::kernel::Language;
use macroblock_gpu::{Cache, Gpu, GpuBackend};

use crate::cl::{self, Context, Queue, sys};
use crate::discovery;
use crate::kernel::{ClKernel, Compiler};
use crate::queues::{ClBuffer, Queues, Role};
use crate::transfer::HostMemory;
use crate::vme::Vme;

const NVIDIA_VENDOR_ID: u64 = 0x10de;

/// The [`Device`] of the `opencl` backend.
pub struct OpenCl {
    info: DeviceInfo,
    limits: Limits,
    largest_buffer: u64,
    compiler: Compiler,
    pub(crate) queues: Arc<Queues>,
}

impl OpenCl {
    /// Opens the device at `index` in what [`discover`](crate::discover) found. Compiled
    /// kernels are kept in `cache` between runs.
    ///
    /// # Errors
    /// There is no such device, it is unsuitable, or its driver fails.
    pub fn open(index: usize, cache: Option<&Cache>) -> Result<GpuBackend> {
        let (found, id) = discovery::device(index)?;
        let context = Context::new(id)?;
        let compute = Queue::new(&context)?;
        Self::backend(found, Queues::new(context, compute)?, cache)
    }

    pub(crate) fn backend(
        found: &FoundDevice,
        queues: Queues,
        cache: Option<&Cache>,
    ) -> Result<GpuBackend> {
        let (FoundDevice { info, limits: sizes, platform, .. }, queues) = (found, Arc::new(queues));
        // Other drivers run on NVIDIA's cards too, and only NVIDIA's own takes PTX.
        let is_nvidia = queues.context.device.number(sys::CL_DEVICE_VENDOR_ID)? == NVIDIA_VENDOR_ID
            && platform.starts_with("NVIDIA");
        let limits = Limits {
            bottleneck: if is_nvidia { Bottleneck::Overhead } else { Bottleneck::Differences },
            loses_work_silently: platform == "Apple",
            ..Limits::new(info, Language::OpenCl, sizes)
        };
        let device = Self {
            info: info.clone(),
            limits,
            largest_buffer: sizes.buffer_bytes,
            compiler: Compiler::new(found, is_nvidia),
            queues: Arc::clone(&queues),
        };
        let gpu = Gpu::new(device, cache)?;
        let vme = found.hardware_search.then(|| Box::new(Vme::new(&gpu, queues)) as _);
        Ok(GpuBackend::new(gpu, vme))
    }
}

impl Device for OpenCl {
    fn info(&self) -> &DeviceInfo {
        &self.info
    }

    fn limits(&self) -> Limits {
        self.limits
    }

    fn buffer(&self, slot_bytes: usize, slots: usize) -> Result<Arc<dyn Buffer>> {
        let bytes = slot_bytes * slots;
        check_room(bytes, self.largest_buffer)?;
        let buffer =
            ClBuffer::new(cl::Buffer::new(&self.queues.context, bytes)?, slot_bytes, slots);
        let all = Span { buffer: &buffer, offset: 0, bytes };
        self.queues.in_order(Role::Compute, [all], |queue| queue.zero(&buffer.memory))?;
        Ok(Arc::new(buffer))
    }

    fn staging(&self, bytes: usize) -> Result<Box<dyn Staging>> {
        check_room(bytes, self.largest_buffer)?;
        Ok(Box::new(HostMemory::new(&self.queues, Role::Upload, bytes)?))
    }

    fn readback(&self, bytes: usize) -> Result<Box<dyn Readback>> {
        check_room(bytes, self.largest_buffer)?;
        Ok(Box::new(HostMemory::new(&self.queues, Role::Download, bytes)?))
    }

    fn compile(&self, source: &Source<'_>) -> Result<Arc<dyn Compiled>> {
        Ok(Arc::new(self.compiler.compile(&self.queues.context, source)?))
    }

    fn submit(&self, dispatches: &[Dispatch], words: &[u32]) -> Result<()> {
        let bindings = dispatches.iter().flat_map(|dispatch| &dispatch.bindings);
        self.queues.compute(bindings.map(|bound| bound.span()), |queue| {
            dispatches.iter().try_for_each(|dispatch| {
                let kernel: &ClKernel = downcast(&*dispatch.program)?;
                kernel.enqueue(
                    &self.queues.context,
                    queue,
                    dispatch,
                    &words[dispatch.parameters.clone()],
                )
            })
        })
    }

    fn finish(&self) -> Result<()> {
        self.queues.finish()
    }
}
