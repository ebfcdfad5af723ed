//! Numbered pieces of device memory, and the views of them that launches take.

use std::ops::Range;
use std::sync::Arc;

use macroblock_core::{Error, Result};

use crate::device::{ALIGNMENT, Bound, Buffer, Device, Span};

/// Numbered pieces of device memory of one size, which start as zeros. They lie in as many buffers
/// as the device's limits ask for. Clones are the same memory.
#[derive(Clone)]
pub struct Slots {
    buffers: Arc<[Arc<dyn Buffer>]>,
    per_buffer: usize,
    stride: usize,
    count: usize,
}

impl Slots {
    pub(crate) fn new(
        device: &dyn Device,
        binding_bytes: usize,
        bytes: usize,
        count: usize,
    ) -> Result<Self> {
        let stride = bytes.max(1).next_multiple_of(ALIGNMENT);
        let per_buffer = (binding_bytes / stride).max(1);
        let allocate = |first| device.buffer(stride, per_buffer.min(count - first));
        let buffers = (0..count).step_by(per_buffer).map(allocate).collect::<Result<_>>()?;
        Ok(Self { buffers, per_buffer, stride, count })
    }

    /// One slot that is all of a runtime's buffer, such as an application's.
    pub fn around(buffer: Arc<dyn Buffer>, bytes: usize) -> Self {
        Self { buffers: Arc::new([buffer]), per_buffer: 1, stride: bytes, count: 1 }
    }

    /// The number of slots.
    pub fn count(&self) -> usize {
        self.count
    }

    /// The bytes of a slot, with its padding.
    pub fn slot_bytes(&self) -> usize {
        self.stride
    }

    /// The slots from `first` on: the launch's next slot has the next one of these.
    pub fn from(&self, first: usize) -> View<'_> {
        View { slots: self, first, step: 1, offset: 0, bytes: self.stride, shift: 0 }
    }

    /// One slot, the same for all of a launch's.
    pub fn only(&self, slot: usize) -> View<'_> {
        self.from(slot).step(0)
    }
}

/// What a binding of a launch is for each of the launch's slots. It is checked when it is used.
#[derive(Clone, Copy)]
pub struct View<'a> {
    slots: &'a Slots,
    first: usize,
    step: usize,
    offset: usize,
    bytes: usize,
    /// How far `offset` moves from one of the launch's slots to the next.
    shift: usize,
}

impl<'a> View<'a> {
    /// Takes slots that are `step` apart.
    pub fn step(self, step: usize) -> Self {
        Self { step, ..self }
    }

    /// Takes only these bytes of each slot.
    pub fn part(self, bytes: Range<usize>) -> Self {
        Self { offset: bytes.start, bytes: bytes.len(), ..self }
    }

    /// Takes pieces of the first slot that follow each other from `offset` on.
    pub fn pieces(self, offset: usize, bytes: usize) -> Self {
        Self { step: 0, offset, bytes, shift: bytes, ..self }
    }

    /// The bytes of the first slot, for a copy.
    pub fn span(self) -> Result<Span<'a>> {
        let (buffer, bytes) = self.locate(1)?;
        Ok(Span { buffer: &**buffer, offset: bytes.start, bytes: bytes.len() })
    }

    /// The view without the first `count` of the launch's slots.
    pub(crate) fn skip(self, count: usize) -> Self {
        let (first, offset) = (self.first + count * self.step, self.offset + count * self.shift);
        Self { first, offset, ..self }
    }

    /// How many of the launch's slots one binding can hold.
    pub(crate) fn contiguous(self) -> usize {
        let left = self.slots.per_buffer - self.first % self.slots.per_buffer;
        if self.step == 0 { usize::MAX } else { left.div_ceil(self.step) }
    }

    /// The binding for `count` [contiguous](Self::contiguous) slots.
    pub(crate) fn bind(self, count: usize) -> Result<Bound> {
        let (buffer, bytes) = self.locate(count)?;
        let stride = self.step * self.slots.stride + self.shift;
        Ok(Bound { buffer: Arc::clone(buffer), bytes, stride })
    }

    fn locate(self, count: usize) -> Result<(&'a Arc<dyn Buffer>, Range<usize>)> {
        let (Slots { buffers, per_buffer, stride, .. }, last) = (self.slots, self.skip(count - 1));
        let end = last.offset.saturating_add(self.bytes);
        if last.first >= self.slots.count || end > *stride || self.bytes == 0 {
            return Err(Error::invalid(format!(
                "bytes {} to {end} of slot {} are not inside {} slots of {stride} bytes",
                last.offset, last.first, self.slots.count
            )));
        }
        let start = |view: Self| view.first % per_buffer * stride + view.offset;
        Ok((&buffers[self.first / per_buffer], start(self)..start(last) + self.bytes))
    }
}

/// Rows of bytes in one slot.
#[derive(Clone, Copy)]
pub struct DeviceRows<'a> {
    /// From the start of the first row to the end of the last one's pitch.
    pub view: View<'a>,
    /// Bytes from one row to the next.
    pub pitch: usize,
    /// Bytes in a row.
    pub width: usize,
    /// The number of rows.
    pub height: usize,
}

impl DeviceRows<'_> {
    /// Where as many rows end in an application's buffer of `bytes`, if they fit there.
    pub fn end_in(&self, bytes: u64, offset: u64, pitch: u64) -> Result<u64> {
        let (width, height) = (self.width as u64, self.height as u64);
        let end = pitch.saturating_mul(height - 1).saturating_add(offset).saturating_add(width);
        if pitch < width || end > bytes {
            return Err(Error::invalid(format!(
                "{height} rows of {width} bytes, {pitch} apart from byte {offset} on, \
                 do not fit a buffer of {bytes} bytes"
            )));
        }
        Ok(end)
    }
}

/// Which way a copy between a backend's [`DeviceRows`] and an application's goes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Transfer {
    /// From the application's.
    Import,
    /// To it.
    Export,
}
