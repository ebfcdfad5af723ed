//! Copies between pinned host memory and the device.

use std::sync::Arc;

use macroblock_core::Result;
use macroblock_gpu::device::{Readback, Span, Staging};

use crate::cl::Pinned;
use crate::queues::{ClBuffer, Queues, Role};

/// Host memory that is only uploaded from, or only downloaded to.
pub(crate) struct HostMemory {
    memory: Pinned,
    role: Role,
    queues: Arc<Queues>,
}

impl HostMemory {
    pub(crate) fn new(queues: &Arc<Queues>, role: Role, bytes: usize) -> Result<Self> {
        let memory = Pinned::new(&queues.context, &queues.mapping, queues.get(role), bytes)?;
        Ok(Self { memory, role, queues: Arc::clone(queues) })
    }

    /// Starts to copy `spans`, which follow each other in this memory.
    fn copy(&mut self, spans: &[Span<'_>]) -> Result<()> {
        self.queues.in_order(self.role, spans.iter().copied(), |_| {
            let (mut start, is_download) = (0, self.role == Role::Download);
            for &span in spans {
                let range = start..start + span.bytes;
                start = range.end;
                self.memory.copy(range, ClBuffer::of(span)?, span.offset, is_download)?;
            }
            self.memory.end_of_copies()
        })
    }
}

impl Staging for HostMemory {
    fn bytes(&mut self) -> Result<&mut [u8]> {
        self.memory.bytes()
    }

    fn peek(&self) -> &[u8] {
        self.memory.peek().unwrap_or_default()
    }

    fn upload(&mut self, target: Span<'_>) -> Result<()> {
        self.copy(&[target])
    }
}

impl Readback for HostMemory {
    fn download(&mut self, sources: &[Span<'_>]) -> Result<()> {
        self.copy(sources)
    }

    fn is_ready(&mut self) -> Result<bool> {
        self.memory.is_idle()
    }

    fn bytes(&mut self) -> Result<&[u8]> {
        Ok(self.memory.bytes()?)
    }
}
