//! Device buffers, pinned host memory, and copies between them.

use std::ffi::c_void;
use std::ops::Range;
use std::{ptr, slice};

use macroblock_core::Result;

use super::handle::{Handle, Kind};
use super::{Argument, Context, Event, Queue, sys};

/// Memory on the device. It may be dropped while queued commands use it.
#[derive(Debug)]
pub(crate) struct Buffer {
    pub(super) handle: Handle,
    pub(super) bytes: usize,
}

/// Where rows lie in a buffer, in bytes.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Layout {
    pub(crate) offset: usize,
    pub(crate) pitch: usize,
}

impl Buffer {
    /// A buffer whose contents are undefined.
    pub(crate) fn new(context: &Context, bytes: usize) -> Result<Self> {
        Self::create(context, bytes, 0, None)
    }

    /// A buffer that holds a copy of `data`, which is not empty. This waits for no queue.
    pub(crate) fn holding(context: &Context, data: &[u8]) -> Result<Self> {
        Self::create(context, data.len(), sys::CL_MEM_COPY_HOST_PTR, Some(data))
    }

    fn create(context: &Context, bytes: usize, flags: u64, data: Option<&[u8]>) -> Result<Self> {
        let source = data.map_or(ptr::null(), |data| data[..bytes].as_ptr()).cast_mut().cast();
        let flags = sys::CL_MEM_READ_WRITE | flags;
        // SAFETY: The driver only reads `bytes` bytes of a source, and the result is ours.
        unsafe { adopt!(Memory, clCreateBuffer(context.handle.raw, flags, bytes.max(1), source)) }
            .map(|handle| Self { handle, bytes })
    }

    pub(crate) fn argument(&self) -> Argument<'_> {
        Argument::Object(&self.handle.raw)
    }

    pub(super) fn raw(&self) -> *mut c_void {
        self.handle.raw
    }
}

impl Queue {
    /// Starts to zero a buffer of whole words, and gives the end of that.
    pub(crate) fn zero(&self, buffer: &Buffer) -> Result<Event> {
        let (on, raw, bytes, word) = (self.raw(), buffer.raw(), buffer.bytes, 0_u32);
        let zero = (&raw const word).cast();
        // Apple's driver loses track of a fill that makes no event.
        // SAFETY: The driver copies the pattern's four bytes at once, and stores a new event.
        let fill = unsafe {
            Event::of(|out| enqueue!(clEnqueueFillBuffer(on, raw, zero, 4, 0, bytes), event out))
        }?;
        self.flush().map(|()| fill)
    }
}

/// Page-locked host memory, which a device copies to and from at the full speed of its bus, while
/// the host goes on. Access waits for the last copy. It starts as zeros, aligned for any element.
#[derive(Debug)]
pub(crate) struct Pinned {
    queue: Queue,
    buffer: Buffer,
    host: *mut u8,
    /// The last copy, if it may not be over.
    copy: Option<Event>,
    /// Whether a copy that may not be over writes this memory.
    incoming: bool,
}

// SAFETY: The mapping belongs to this value alone, and `&self` only reads it.
unsafe impl Send for Pinned {}
// SAFETY: As above.
unsafe impl Sync for Pinned {}

impl Pinned {
    /// Memory whose copies all go through `queue`. It is mapped through `idle`, a queue that has no
    /// work to wait for.
    pub(crate) fn new(
        context: &Context,
        idle: &Queue,
        queue: &Queue,
        bytes: usize,
    ) -> Result<Self> {
        let buffer = Buffer::create(context, bytes, sys::CL_MEM_ALLOC_HOST_PTR, None)?;
        let (on, raw, access) = (idle.raw(), buffer.raw(), sys::CL_MAP_READ | sys::CL_MAP_WRITE);
        let (block, size, waits, event) =
            (sys::CL_BLOCKING, bytes.max(1), ptr::null(), ptr::null_mut());
        // SAFETY: The call blocks, and maps the whole buffer, which is then ours to write.
        let host = unsafe {
            let host =
                create!(clEnqueueMapBuffer(on, raw, block, access, 0, size, 0, waits, event))?;
            host.cast::<u8>().write_bytes(0, bytes);
            host.cast()
        };
        Ok(Self { queue: queue.clone(), buffer, host, copy: None, incoming: false })
    }

    /// Whether the last copy is over. This does not block.
    pub(crate) fn is_idle(&self) -> Result<bool> {
        self.copy.as_ref().map_or(Ok(true), Event::is_over)
    }

    /// Waits for the last copy, and gives the memory.
    pub(crate) fn bytes(&mut self) -> Result<&mut [u8]> {
        if let Some(copy) = &self.copy {
            copy.wait()?;
        }
        (self.copy, self.incoming) = (None, false);
        // SAFETY: The mapping is initialised, and no copy is using it.
        Ok(unsafe { slice::from_raw_parts_mut(self.host, self.buffer.bytes) })
    }

    /// The memory, without a call to the driver, unless a download may be writing it.
    pub(crate) fn peek(&self) -> Option<&[u8]> {
        // SAFETY: The mapping is initialised, and nothing is writing it.
        (!self.incoming).then(|| unsafe { slice::from_raw_parts(self.host, self.buffer.bytes) })
    }

    /// Starts to copy between `range`, which is not empty, and the bytes of `buffer` from `at` on.
    pub(crate) fn copy(
        &mut self,
        range: Range<usize>,
        buffer: &Buffer,
        at: usize,
        is_download: bool,
    ) -> Result<()> {
        assert!(
            range.start < range.end && range.end <= self.buffer.bytes,
            "{range:?} are no pinned bytes"
        );
        let (host, bytes) = (self.host.wrapping_add(range.start).cast::<c_void>(), range.len());
        let (on, raw, later) = (self.queue.raw(), buffer.raw(), sys::CL_NON_BLOCKING);
        // SAFETY: The range is inside the mapping, which is not touched or freed before the event.
        self.copy = Some(unsafe {
            Event::of(|out| match is_download {
                true => enqueue!(clEnqueueReadBuffer(on, raw, later, at, bytes, host), event out),
                false => enqueue!(clEnqueueWriteBuffer(on, raw, later, at, bytes, host), event out),
            })
        }?);
        self.incoming |= is_download;
        Ok(())
    }

    /// Flushes the copies, and gives an event for them all: their queue is in order.
    pub(crate) fn end_of_copies(&self) -> Result<Event> {
        self.queue.flush()?;
        self.copy.as_ref().map_or_else(|| self.queue.mark(), Event::try_clone)
    }
}

impl Drop for Pinned {
    fn drop(&mut self) {
        let (on, raw, host) = (self.queue.raw(), self.buffer.raw(), self.host.cast());
        // SAFETY: The mapping is not used again. The command follows every copy in their queue,
        // and the driver keeps the buffer until it is over.
        let unmapped = unsafe { enqueue!(clEnqueueUnmapMemObject(on, raw, host)) };
        if let Err(error) = unmapped.and_then(|()| self.queue.flush()) {
            // The driver must be done with the memory before its buffer is released.
            drop(self.queue.finish());
            log::debug!("{error}");
        }
    }
}
