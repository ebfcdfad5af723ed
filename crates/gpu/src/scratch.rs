//! Memory that is kept from one job to the next.

use macroblock_core::Result;

use crate::device::Staging;
use crate::gpu::Gpu;
use crate::slots::{Slots, View};

/// One slot of device memory that is replaced when a job needs a larger one.
#[derive(Default)]
pub struct Scratch {
    memory: Option<Slots>,
    staging: Option<Box<dyn Staging>>,
}

impl Scratch {
    /// The first `bytes` of the memory. Its content is kept only if it had room already.
    pub fn fit(&mut self, gpu: &Gpu, bytes: usize) -> Result<View<'_>> {
        Ok(self.parts(gpu, bytes)?.0.only(0).part(0..bytes))
    }

    /// The same, filled with what `fill` writes to `bytes` of the host, which are aligned for words.
    pub fn upload(
        &mut self,
        gpu: &Gpu,
        bytes: usize,
        fill: impl FnOnce(&mut [u8]) -> Result<()>,
    ) -> Result<View<'_>> {
        let (memory, staging) = self.parts(gpu, bytes)?;
        let staging = match staging {
            Some(staging) => staging,
            empty => empty.insert(gpu.staging(memory.slot_bytes())?),
        };
        fill(&mut staging.bytes()?[..bytes])?;
        let view = memory.only(0).part(0..bytes);
        gpu.upload(&mut **staging, view).map(|()| view)
    }

    fn parts(
        &mut self,
        gpu: &Gpu,
        bytes: usize,
    ) -> Result<(&Slots, &mut Option<Box<dyn Staging>>)> {
        if self.memory.as_ref().is_some_and(|memory| memory.slot_bytes() < bytes) {
            *self = Self::default();
        }
        // The frames of a stream vary in size, and each should not bring new memory.
        let roomy = (bytes + bytes / 4).min(gpu.limits().binding_bytes).max(bytes);
        let memory = match &mut self.memory {
            Some(memory) => memory,
            empty => empty.insert(gpu.slots(roomy, 1)?),
        };
        Ok((memory, &mut self.staging))
    }
}

/// An empty list with the memory of `list`, whose items differ only in what they borrow.
pub fn recycled<T, U>(mut list: Vec<T>) -> Vec<U> {
    list.clear();
    // Collecting a vector's own iterator reuses its memory.
    list.into_iter().filter_map(|_| None).collect()
}
