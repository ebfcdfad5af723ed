//! Queues and buffers that an application made.

use std::ffi::c_void;
use std::ptr;
use std::sync::Arc;

use macroblock_core::{Error, Result};
use macroblock_gpu::DeviceRows;

use super::call::number;
use super::handle::{Handle, Kind};
use super::{Buffer, Context, DeviceId, Layout, Queue, sys};

/// A reference to an application's in-order command queue, and so to its context and device.
#[derive(Debug)]
pub struct SharedQueue {
    pub(crate) queue: Queue,
    pub(crate) context: Context,
}

impl SharedQueue {
    /// Retains `queue`. The application keeps its own reference.
    ///
    /// # Safety
    /// `queue` is null or a live `cl_command_queue`.
    ///
    /// # Errors
    /// The queue is null or runs its commands out of order, or the driver fails.
    pub unsafe fn from_raw(queue: *mut c_void) -> Result<Self> {
        if queue.is_null() {
            return Err(Error::invalid("the command queue is null"));
        }
        // SAFETY: The caller vouches for the queue, which keeps its context and device alive.
        unsafe {
            let ask = |name| query!(clGetCommandQueueInfo(queue, name)).map(number);
            if ask(sys::CL_QUEUE_PROPERTIES)? & sys::CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE != 0 {
                return Err(Error::invalid("the command queue runs its commands out of order"));
            }
            let object = |name| ask(name).map(|at| ptr::with_exposed_provenance_mut(at as usize));
            let device = DeviceId(object(sys::CL_QUEUE_DEVICE)?);
            let handle = Handle::retain(Kind::Context, object(sys::CL_QUEUE_CONTEXT)?)?;
            let queue = Queue(Arc::new(Handle::retain(Kind::Queue, queue)?));
            Ok(Self { queue, context: Context { handle, device } })
        }
    }
}

/// A reference to an application's buffer, and where rows of bytes lie in it.
#[derive(Debug)]
pub struct SharedBuffer {
    buffer: Buffer,
    /// The address of its context.
    context: u64,
    offset: usize,
    pitch: Option<usize>,
}

impl SharedBuffer {
    /// Retains `buffer`, whose rows have no gaps and start at its first byte.
    ///
    /// # Safety
    /// `buffer` is null or a live `cl_mem`. If it uses the application's host memory, that stays
    /// valid until the copies that are started with it are over.
    ///
    /// # Errors
    /// It is null or an image, or the driver fails.
    pub unsafe fn from_raw(buffer: *mut c_void) -> Result<Self> {
        if buffer.is_null() {
            return Err(Error::invalid("the buffer is null"));
        }
        // SAFETY: The caller vouches for the object.
        unsafe {
            let ask = |name| query!(clGetMemObjectInfo(buffer, name)).map(number);
            if ask(sys::CL_MEM_TYPE)? != u64::from(sys::CL_MEM_OBJECT_BUFFER) {
                return Err(Error::invalid("the memory object is not a buffer"));
            }
            let (bytes, context) = (ask(sys::CL_MEM_SIZE)? as usize, ask(sys::CL_MEM_CONTEXT)?);
            let buffer = Buffer { handle: Handle::retain(Kind::Memory, buffer)?, bytes };
            Ok(Self { buffer, context, offset: 0, pitch: None })
        }
    }

    /// Says that rows start `pitch` bytes apart, from byte `offset` on.
    #[must_use]
    pub fn with_rows(self, offset: usize, pitch: usize) -> Self {
        Self { offset, pitch: Some(pitch), ..self }
    }

    /// Checks that it has room for rows like `own`, which can be copied in `context`.
    pub(crate) fn rows(&self, context: &Context, own: DeviceRows<'_>) -> Result<(&Buffer, Layout)> {
        if self.context != context.handle.raw.addr() as u64 {
            return Err(Error::invalid("the buffer belongs to another context"));
        }
        let (offset, pitch) = (self.offset, self.pitch.unwrap_or(own.width));
        own.end_in(self.buffer.bytes as u64, offset as u64, pitch as u64)?;
        Ok((&self.buffer, Layout { offset, pitch }))
    }
}

impl Queue {
    /// Starts to copy `height` rows of `width` bytes. What lies between rows is left alone.
    pub(crate) fn copy_rows(
        &self,
        (source, from): (&Buffer, Layout),
        (target, to): (&Buffer, Layout),
        [width, height]: [usize; 2],
    ) -> Result<()> {
        // Some drivers want room for a whole pitch after each row of a rectangle, so the last row
        // goes by itself.
        let [first, second] = [from, to].map(|rows| rows.offset + (height - 1) * rows.pitch);
        let (source, target) = (source.raw(), target.raw());
        // SAFETY: The driver checks the ranges.
        unsafe { enqueue!(clEnqueueCopyBuffer(self.raw(), source, target, first, second, width)) }?;
        if height == 1 {
            return Ok(());
        }
        let origins =
            [from, to].map(|rows| [rows.offset % rows.pitch, rows.offset / rows.pitch, 0]);
        let region = [width, height - 1, 1];
        // SAFETY: The driver copies the three triples before it returns, and checks the ranges.
        unsafe {
            enqueue!(clEnqueueCopyBufferRect(
                self.raw(),
                source,
                target,
                origins[0].as_ptr(),
                origins[1].as_ptr(),
                region.as_ptr(),
                from.pitch,
                0,
                to.pitch,
                0,
            ))
        }
    }
}
