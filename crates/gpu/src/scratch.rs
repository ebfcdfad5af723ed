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
        Ok(fit(&mut self.memory, gpu, bytes)?.only(0).part(0..bytes))
    }

    /// The same, filled with what `fill` writes to `bytes` of the host, which are aligned for words.
    pub fn upload(
        &mut self,
        gpu: &Gpu,
        bytes: usize,
        fill: impl FnOnce(&mut [u8]) -> Result<()>,
    ) -> Result<View<'_>> {
        let memory = fit(&mut self.memory, gpu, bytes)?;
        let staging = gpu.staging_in(&mut self.staging, memory.slot_bytes())?;
        fill(&mut staging.bytes()?[..bytes])?;
        let view = memory.only(0).part(0..bytes);
        gpu.upload(staging, view).map(|()| view)
    }
}

fn fit<'a>(memory: &'a mut Option<Slots>, gpu: &Gpu, bytes: usize) -> Result<&'a Slots> {
    let kept = memory.take().filter(|memory| memory.slot_bytes() >= bytes);
    Ok(memory.insert(kept.map_or_else(|| gpu.slots(gpu.limits().with_room(bytes), 1), Ok)?))
}

/// An empty list with the memory of `list`, whose items differ only in what they borrow.
pub fn recycled<T, U>(mut list: Vec<T>) -> Vec<U> {
    list.clear();
    // Collecting a vector's own iterator reuses its memory.
    list.into_iter().filter_map(|_| None).collect()
}
