//! Planes in device memory.

use std::ops::Range;
use std::sync::Mutex;

use macroblock_core::memory::{CopyPlane, PlaneShape, Planes};
use macroblock_core::{Error, Plane, PlaneMut, Result};

use crate::device::Staging;
use crate::gpu::Gpu;
use crate::lock::lock;
use crate::slots::{DeviceRows, Slots, View};
use crate::ticket::Ticket;

/// Bytes from one row of a plane on a device to the next. A kernel may write all of them, and what
/// follows the end of a row is undefined.
pub fn row_pitch(shape: PlaneShape) -> usize {
    shape.row_bytes().next_multiple_of(16)
}

crate::parameters! {
    /// A plane's shape, for kernels.
    #[derive(Default)]
    pub struct Image {
        /// Elements in a row.
        width: i32,
        /// The number of rows.
        height: i32,
        /// Words from one row to the next.
        pitch: i32,
        /// Bits in use in an element.
        depth: u32,
    }
}

impl Image {
    /// A plane that uses `depth` bits of each element.
    pub fn new(shape: PlaneShape, depth: u32) -> Self {
        let pitch = (row_pitch(shape) / 4) as i32;
        Self { width: shape.width as i32, height: shape.height as i32, pitch, depth }
    }
}

/// The [`Planes`] of every GPU backend: one to a slot, with no margin.
pub struct GpuPlanes {
    gpu: Gpu,
    shape: PlaneShape,
    slots: Slots,
    /// Each is allocated on first use.
    staging: Vec<Option<Box<dyn Staging>>>,
    /// The lock only makes the planes `Sync`.
    prefetched: Mutex<Vec<Option<Ticket>>>,
}

impl GpuPlanes {
    /// Allocates `count` planes of zeros.
    pub fn new(gpu: &Gpu, shape: PlaneShape, count: usize) -> Result<Self> {
        shape.check_set(count)?;
        let slots = gpu.slots(row_pitch(shape) * shape.height, count)?;
        let staging = (0..count).map(|_| None).collect();
        let prefetched = Mutex::new((0..count).map(|_| None).collect());
        Ok(Self { gpu: gpu.clone(), shape, slots, staging, prefetched })
    }

    /// Recovers this type from planes that must be on `gpu`.
    pub fn on<'a>(gpu: &Gpu, planes: &'a dyn Planes) -> Result<&'a Self> {
        let planes = planes.downcast::<Self>()?;
        if !planes.gpu.is(gpu) {
            return Err(Error::invalid("the planes are on another device"));
        }
        Ok(planes)
    }

    /// The device.
    pub fn gpu(&self) -> &Gpu {
        &self.gpu
    }

    /// The memory.
    pub fn slots(&self) -> &Slots {
        &self.slots
    }

    /// See [`row_pitch`].
    pub fn pitch(&self) -> usize {
        row_pitch(self.shape)
    }

    /// The same `rows` of each plane from `first` on.
    pub fn band(&self, first: usize, rows: Range<usize>) -> View<'_> {
        self.slots.from(first).part(rows.start * self.pitch()..rows.end * self.pitch())
    }

    /// All the rows of one plane.
    pub fn rows(&self, slot: usize) -> DeviceRows<'_> {
        let (width, height) = (self.shape.row_bytes(), self.shape.height);
        DeviceRows { view: self.band(slot, 0..height), pitch: self.pitch(), width, height }
    }

    /// Starts to copy a plane to the host. [`plane_in`](Self::plane_in) reads the ticket's bytes.
    pub fn start_download(&self, slot: usize) -> Result<Ticket> {
        self.gpu.download([self.rows(slot).view])
    }

    /// The plane in a copy of a slot.
    pub fn plane_in<'a>(&self, bytes: &'a [u8]) -> Result<Plane<'a, u8>> {
        Plane::with_stride(bytes, self.shape.row_bytes(), self.shape.height, self.pitch())
    }
}

impl Planes for GpuPlanes {
    fn shape(&self) -> PlaneShape {
        self.shape
    }

    fn count(&self) -> usize {
        self.slots.count()
    }

    fn staging(&mut self, slot: usize) -> Result<PlaneMut<'_, u8>> {
        let (shape, pitch) = (self.shape, self.pitch());
        let staging = self.gpu.staging_in(&mut self.staging[slot], pitch * shape.height)?;
        PlaneMut::with_stride(staging.bytes()?, shape.row_bytes(), shape.height, pitch)
    }

    fn staged(&self, slot: usize) -> Option<Plane<'_, u8>> {
        self.plane_in(self.staging[slot].as_ref()?.peek()).ok()
    }

    fn upload(&mut self, slot: usize) -> Result<()> {
        let bytes = self.pitch() * self.shape.height;
        let staging = self.gpu.staging_in(&mut self.staging[slot], bytes)?;
        self.gpu.upload(staging, self.slots.only(slot).part(0..bytes))
    }

    fn download(&self, slot: usize, target: &mut PlaneMut<'_, u8>) -> Result<()> {
        target.copy_from(&self.plane_in(self.start_download(slot)?.bytes()?)?)
    }

    fn prefetch(&mut self, slot: usize) -> Result<()> {
        lock(&self.prefetched)[slot] = Some(self.start_download(slot)?);
        Ok(())
    }

    fn collect(&mut self, slot: usize, target: &mut PlaneMut<'_, u8>) -> Result<()> {
        self.collect_by(slot, target, &|from, to| to.copy_from(from))
    }

    fn collect_by(
        &mut self,
        slot: usize,
        target: &mut PlaneMut<'_, u8>,
        copy: CopyPlane<'_>,
    ) -> Result<()> {
        let started = lock(&self.prefetched)[slot].take();
        let mut ticket = started.map_or_else(|| self.start_download(slot), Ok)?;
        copy(&self.plane_in(ticket.bytes()?)?, target)
    }
}
