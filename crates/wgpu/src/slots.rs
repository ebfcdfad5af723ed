//! Equal pieces of device memory, spread over as many buffers as the device's limits ask for.

use macroblock_core::Result;

use crate::commands::range;
use crate::gpu::{Gpu, too_large};

/// Any device can bind, and copy to a texture, from a multiple of this.
const SLOT_ALIGNMENT: u64 = 256;

/// Numbered pieces of one size that start as zeros. None is split between buffers.
#[derive(Debug)]
pub(crate) struct Slots {
    buffers: Vec<wgpu::Buffer>,
    per_buffer: usize,
    stride: u64,
    max_binding: u64,
    label: &'static str,
}

impl Slots {
    pub(crate) fn new(gpu: &Gpu, label: &'static str, bytes: u64, count: usize) -> Result<Self> {
        let (stride, max_binding) =
            (bytes.next_multiple_of(SLOT_ALIGNMENT), gpu.max_binding_bytes());
        let per_buffer = (max_binding / stride).max(1) as usize;
        let allocate = |first| gpu.storage(label, stride * per_buffer.min(count - first) as u64);
        let buffers = (0..count).step_by(per_buffer).map(allocate).collect::<Result<_>>()?;
        Ok(Self { buffers, per_buffer, stride, max_binding, label })
    }

    /// Bytes from one slot to the next in a buffer.
    pub(crate) fn stride(&self) -> u64 {
        self.stride
    }

    /// The buffer that holds `slot`, and the slot's offset in bytes.
    pub(crate) fn locate(&self, slot: usize) -> (&wgpu::Buffer, u64) {
        (&self.buffers[slot / self.per_buffer], (slot % self.per_buffer) as u64 * self.stride)
    }

    /// How many slots from `slot` on could share its buffer.
    pub(crate) fn contiguous(&self, slot: usize) -> usize {
        self.per_buffer - slot % self.per_buffer
    }

    /// `count` [contiguous](Self::contiguous) slots from `first` on, as one binding.
    pub(crate) fn binding(&self, first: usize, count: usize) -> Result<wgpu::BufferBinding<'_>> {
        if self.stride > self.max_binding {
            return Err(too_large(self.label, self.stride, self.max_binding));
        }
        let (buffer, offset) = self.locate(first);
        Ok(range(buffer, offset, self.stride * count as u64))
    }
}
