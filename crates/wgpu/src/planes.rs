//! Planes in storage buffers.

use std::sync::Arc;

use macroblock_core::memory::{PlaneShape, Planes, zeroed};
use macroblock_core::{Error, Plane, PlaneMut, Result};

use crate::gpu::Gpu;
use crate::slots::Slots;

/// Planes without a margin. What lies between the end of a row and the next row is undefined, and
/// a shader may write there.
pub(crate) struct GpuPlanes {
    pub(crate) gpu: Arc<Gpu>,
    shape: PlaneShape,
    /// Bytes from one row to the next: a multiple of 16.
    pub(crate) pitch: usize,
    pub(crate) slots: Slots,
    /// Ordinary memory, allocated on first use: a mapped buffer cannot be read back, and would go
    /// with a lost device. Words keep it aligned for any element.
    staging: Vec<Vec<u32>>,
}

impl GpuPlanes {
    pub(crate) fn new(gpu: &Arc<Gpu>, shape: PlaneShape, count: usize) -> Result<Self> {
        shape.check_set(count)?;
        let pitch = shape.row_bytes().next_multiple_of(16);
        let slots = Slots::new(gpu, "a plane", pitch as u64 * shape.height as u64, count)?;
        Ok(Self { gpu: Arc::clone(gpu), shape, pitch, slots, staging: vec![Vec::new(); count] })
    }

    /// Recovers this type from planes that must be on `gpu`.
    pub(crate) fn on<'a>(gpu: &Gpu, planes: &'a dyn Planes) -> Result<&'a Self> {
        let planes = planes.downcast::<Self>()?;
        if !std::ptr::eq(&*planes.gpu, gpu) {
            return Err(Error::invalid("the planes are on another device"));
        }
        Ok(planes)
    }

    fn view<'a>(&self, bytes: &'a [u8]) -> Result<Plane<'a, u8>> {
        Plane::with_stride(bytes, self.shape.row_bytes(), self.shape.height, self.pitch)
    }
}

impl Planes for GpuPlanes {
    fn shape(&self) -> PlaneShape {
        self.shape
    }

    fn count(&self) -> usize {
        self.staging.len()
    }

    fn staging(&mut self, slot: usize) -> Result<PlaneMut<'_, u8>> {
        let words = &mut self.staging[slot];
        if words.is_empty() {
            *words = zeroed(self.pitch / 4 * self.shape.height)?;
        }
        let bytes = bytemuck::cast_slice_mut(words);
        PlaneMut::with_stride(bytes, self.shape.row_bytes(), self.shape.height, self.pitch)
    }

    fn staged(&self, slot: usize) -> Option<Plane<'_, u8>> {
        self.view(bytemuck::cast_slice(&self.staging[slot])).ok()
    }

    fn upload(&mut self, slot: usize) -> Result<()> {
        self.staging(slot)?;
        let (buffer, offset) = self.slots.locate(slot);
        self.gpu.upload(buffer, offset, bytemuck::cast_slice(&self.staging[slot]))
    }

    fn download(&self, slot: usize, target: &mut PlaneMut<'_, u8>) -> Result<()> {
        let (buffer, offset) = self.slots.locate(slot);
        let download =
            self.gpu.download(buffer, offset, (self.pitch * self.shape.height) as u64)?;
        download.read(&self.gpu, |bytes| target.copy_from(&self.view(bytes)?))?
    }
}
