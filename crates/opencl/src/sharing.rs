//! Copies between the backend's memory and an application's buffers, on the application's queue.
//! The `macroblock::opencl` module is the public face of this.

use macroblock_core::{ErrorKind, Result};
use macroblock_gpu::device::downcast;
use macroblock_gpu::{DeviceRows, Gpu, GpuBackend, Transfer};

pub use crate::cl::{SharedBuffer, SharedQueue};
use crate::device::OpenCl;
use crate::queues::{ClBuffer, Queues};
use crate::{cl, discovery};

/// The backend whose kernels run on an application's queue.
pub fn backend(SharedQueue { queue, context }: SharedQueue) -> Result<GpuBackend> {
    let found = discovery::describe(context.device)?;
    match found.problem {
        Some(problem) => Err(problem.into_error(ErrorKind::Unavailable)),
        None => OpenCl::backend(&found, Queues::new(context, queue)?, None),
    }
}

/// Starts to copy between rows on `gpu` and a buffer.
pub fn copy(
    gpu: &Gpu,
    own: DeviceRows<'_>,
    transfer: Transfer,
    other: &SharedBuffer,
) -> Result<()> {
    let (queues, size) = (&downcast::<OpenCl>(gpu.device())?.queues, [own.width, own.height]);
    let (other, span) = (other.rows(&queues.context, own)?, own.view.span()?);
    let own = (ClBuffer::of(span)?, cl::Layout { offset: span.offset, pitch: own.pitch });
    let (source, target) = if transfer == Transfer::Import { (other, own) } else { (own, other) };
    queues.compute([span], |queue| queue.copy_rows(source, target, size))
}
