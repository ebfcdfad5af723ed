//! Copies between pinned host memory and the device.

use std::sync::Arc;

use macroblock_core::Result;
use macroblock_gpu::device::{Readback, Span, Staging};

use crate::cl::Pinned;
use crate::queues::{ClBuffer, Queues, Role};

/// Host memory that is only uploaded from, or only downloaded to.
pub(crate) struct HostMemory {
    memory: Pinned,
    queues: Arc<Queues>,
}

impl HostMemory {
    pub(crate) fn new(queues: &Arc<Queues>, role: Role, bytes: usize) -> Result<Self> {
        let memory = Pinned::new(&queues.context, queues.get(role), bytes)?;
        Ok(Self { memory, queues: Arc::clone(queues) })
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
        self.queues.in_order(Role::Upload, [target], |_| {
            self.memory.upload(0..target.bytes, ClBuffer::of(target)?, target.offset)?;
            self.memory.end_of_copies()
        })
    }
}

impl Readback for HostMemory {
    fn download(&mut self, sources: &[Span<'_>]) -> Result<()> {
        self.queues.in_order(Role::Download, sources.iter().copied(), |_| {
            let mut start = 0;
            for &source in sources {
                let range = start..start + source.bytes;
                start = range.end;
                self.memory.download(range, ClBuffer::of(source)?, source.offset)?;
            }
            self.memory.end_of_copies()
        })
    }

    fn is_ready(&mut self) -> Result<bool> {
        self.memory.is_idle()
    }

    fn bytes(&mut self) -> Result<&[u8]> {
        Ok(self.memory.bytes()?)
    }
}
