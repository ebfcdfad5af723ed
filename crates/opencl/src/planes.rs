//! Planes in device memory, and the order of their copies and kernels.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use macroblock_core::memory::{PlaneShape, Planes};
use macroblock_core::{Error, Plane, PlaneMut, Result};

use crate::cl::{Buffer, Event, Pinned, Rows};
use crate::device::Device;

/// Rows start at multiples of this many bytes.
const ROW_ALIGNMENT: usize = 16;
/// Kernels may read this far past the last row, so that wide loads need no special case.
const SPARE_BYTES: usize = 64;

/// What the next command on a slot has to wait for.
#[derive(Debug, Default)]
struct Pending {
    /// An upload that the compute queue has not been told to wait for, with its serial number.
    upload: Option<(u64, Event)>,
    /// The last kernels that used the slot, unless an upload has followed them.
    kernels: Option<Event>,
}

/// All slots in one buffer, with no margins. Kernels that touch them run inside [`Self::using`].
#[derive(Debug)]
pub(crate) struct ClPlanes {
    shape: PlaneShape,
    row_pitch: usize,
    buffer: Buffer,
    staging: Vec<Option<Pinned>>,
    pending: Mutex<Vec<Pending>>,
    uploads: u64,
    pub(crate) device: Arc<Device>,
}

impl ClPlanes {
    pub(crate) fn new(device: &Arc<Device>, shape: PlaneShape, count: usize) -> Result<Self> {
        shape.check_set(count)?;
        let row_pitch = shape.row_bytes().next_multiple_of(ROW_ALIGNMENT);
        let bytes = row_pitch.saturating_mul(shape.height).saturating_mul(count);
        let planes = Self {
            shape,
            row_pitch,
            buffer: device.zeroed_buffer(bytes.saturating_add(SPARE_BYTES))?,
            staging: (0..count).map(|_| None).collect(),
            pending: Mutex::new((0..count).map(|_| Pending::default()).collect()),
            uploads: 0,
            device: Arc::clone(device),
        };
        // The zeros are written on the compute queue, and copies must come after them.
        planes.release(0..count)?;
        Ok(planes)
    }

    /// Recovers this type from planes that must be on `device`.
    pub(crate) fn on<'a>(device: &Device, planes: &'a dyn Planes) -> Result<&'a Self> {
        let planes = planes.downcast::<Self>()?;
        if !std::ptr::eq(&*planes.device, device) {
            return Err(Error::invalid("the planes are on another device"));
        }
        Ok(planes)
    }

    pub(crate) fn buffer(&self) -> &Buffer {
        &self.buffer
    }

    /// Bytes from one row to the next.
    pub(crate) fn row_pitch(&self) -> usize {
        self.row_pitch
    }

    /// Bytes from one slot to the next. Slot 0 starts the buffer.
    pub(crate) fn slot_pitch(&self) -> usize {
        self.row_pitch * self.shape.height
    }

    /// Runs `launch`, which puts commands that read or write `slots` on the compute queue. They
    /// come after earlier uploads, and before later copies. Calls may nest, and slots may repeat.
    pub(crate) fn using<T>(
        &self,
        slots: impl IntoIterator<Item = usize> + Clone,
        launch: impl FnOnce() -> Result<T>,
    ) -> Result<T> {
        self.acquire(slots.clone())?;
        let launched = launch();
        // Some commands may have been queued even if others failed.
        let released = self.release(slots);
        launched.and_then(|result| released.map(|()| result))
    }

    fn acquire(&self, slots: impl IntoIterator<Item = usize> + Clone) -> Result<()> {
        let mut pending = self.pending();
        // Uploads finish in order, so the newest stands for all.
        let uploads = slots.clone().into_iter().filter_map(|slot| pending[slot].upload.as_ref());
        if let Some((_, newest)) = uploads.max_by_key(|upload| upload.0) {
            self.device.compute.wait_for(newest)?;
            slots.into_iter().for_each(|slot| pending[slot].upload = None);
        }
        Ok(())
    }

    fn release(&self, slots: impl IntoIterator<Item = usize>) -> Result<()> {
        let mut pending = self.pending();
        let done = self.device.compute.mark()?;
        for slot in slots {
            pending[slot].kernels = Some(done.try_clone()?);
        }
        Ok(())
    }

    fn pending(&self) -> MutexGuard<'_, Vec<Pending>> {
        self.pending.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn allocate_staging(&mut self, slot: usize) -> Result<&mut Pinned> {
        let bytes = self.slot_pitch();
        match &mut self.staging[slot] {
            Some(staging) => Ok(staging),
            empty => Ok(empty.insert(self.device.pinned(&self.device.upload, bytes)?)),
        }
    }
}

impl Planes for ClPlanes {
    fn shape(&self) -> PlaneShape {
        self.shape
    }

    fn count(&self) -> usize {
        self.staging.len()
    }

    fn staging(&mut self, slot: usize) -> Result<PlaneMut<'_, u8>> {
        let (shape, pitch) = (self.shape, self.row_pitch);
        let bytes = self.allocate_staging(slot)?.bytes()?;
        PlaneMut::with_stride(bytes, shape.row_bytes(), shape.height, pitch)
    }

    fn staged(&self, slot: usize) -> Option<Plane<'_, u8>> {
        let bytes = self.staging[slot].as_ref()?.peek()?;
        Plane::with_stride(bytes, self.shape.row_bytes(), self.shape.height, self.row_pitch).ok()
    }

    fn upload(&mut self, slot: usize) -> Result<()> {
        let bytes = self.slot_pitch();
        self.allocate_staging(slot)?;
        let pending = &mut self.pending.get_mut().unwrap_or_else(PoisonError::into_inner)[slot];
        if let Some(staging) = &mut self.staging[slot] {
            let after = pending.kernels.as_ref();
            let copy = staging.upload(0..bytes, &self.buffer, slot * bytes, after)?.try_clone()?;
            self.uploads += 1;
            *pending = Pending { upload: Some((self.uploads, copy)), kernels: None };
        }
        Ok(())
    }

    fn download(&self, slot: usize, target: &mut PlaneMut<'_, u8>) -> Result<()> {
        if (target.width(), target.height()) != (self.shape.row_bytes(), self.shape.height) {
            return Err(Error::invalid("the planes differ in size"));
        }
        let after = {
            let Pending { upload, kernels } = &self.pending()[slot];
            let last = upload.as_ref().map(|upload| &upload.1).or(kernels.as_ref());
            last.map(Event::try_clone).transpose()?
        };
        let rows = Rows { offset: slot * self.slot_pitch(), pitch: self.row_pitch };
        self.device.download.read_rows(&self.buffer, rows, target, after.as_ref())
    }
}
