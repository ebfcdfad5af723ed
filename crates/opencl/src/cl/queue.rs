//! In-order command queues, and the events that order one against another.

use std::ffi::c_void;
use std::ptr;
use std::sync::Arc;

use macroblock_core::Result;

use super::call::{check, made};
use super::handle::{Handle, Kind};
use super::{Context, sys};

/// The end of a command.
#[derive(Debug)]
pub(crate) struct Event {
    handle: Handle,
    /// The handle's pointer again, where it can serve as a wait list.
    list: [usize; 1],
}

impl Event {
    /// Enqueues a command through `enqueue`, which passes on where the event goes.
    ///
    /// # Safety
    /// If `enqueue` succeeds, it has stored a new event or nothing.
    pub(super) unsafe fn of(enqueue: impl FnOnce(*mut *mut c_void) -> Result<()>) -> Result<Self> {
        let mut raw = ptr::null_mut();
        enqueue(&raw mut raw)?;
        let raw = made("a command that makes an event", raw, 0)?;
        // SAFETY: The caller vouches for the event.
        Ok(Self { handle: unsafe { Handle::adopt(Kind::Event, raw) }, list: [raw as usize] })
    }

    /// Another reference to the same event. This allocates nothing.
    pub(crate) fn try_clone(&self) -> Result<Self> {
        Ok(Self { handle: self.handle.try_clone()?, list: self.list })
    }

    /// Whether the command is over. This does not block.
    pub(crate) fn is_over(&self) -> Result<bool> {
        let (mut state, name) = (0_i32, sys::CL_EVENT_COMMAND_EXECUTION_STATUS);
        let (size, value) = (size_of_val(&state), (&raw mut state).cast());
        // SAFETY: The event is live, and `value` has room for `size` bytes.
        unsafe { status!(clGetEventInfo(self.handle.raw(), name, size, value, ptr::null_mut())) }?;
        // A command that failed has its error for a state.
        check("a queued command", state.min(0)).map(|()| state == sys::CL_COMPLETE)
    }

    /// Blocks until the command is over.
    pub(crate) fn wait(&self) -> Result<()> {
        // SAFETY: The list holds one live event.
        unsafe { status!(clWaitForEvents(1, self.list.as_ptr().cast()), of self.handle.raw()) }
    }
}

/// An in-order queue. Clones are the same queue.
#[derive(Clone, Debug)]
pub(crate) struct Queue(pub(super) Arc<Handle>);

impl Queue {
    pub(crate) fn new(context: &Context) -> Result<Self> {
        // SAFETY: The device belongs to the context, and the result is ours.
        unsafe {
            let raw = create!(clCreateCommandQueue(context.handle.raw(), context.device.0, 0))?;
            Ok(Self(Arc::new(Handle::adopt(Kind::Queue, raw))))
        }
    }

    pub(super) fn raw(&self) -> *mut c_void {
        self.0.raw()
    }

    /// An event for all commands so far. They are flushed, so another queue may wait for it.
    pub(crate) fn mark(&self) -> Result<Event> {
        // SAFETY: The queue is live, and the call stores a new event.
        let event = unsafe {
            Event::of(|out| status!(clEnqueueMarkerWithWaitList(self.raw(), 0, ptr::null(), out)))
        }?;
        self.flush()?;
        Ok(event)
    }

    /// Holds later commands back until `event`, from another queue, is over. This does not block.
    pub(crate) fn wait_for(&self, event: &Event) -> Result<()> {
        let list = event.list.as_ptr().cast();
        // SAFETY: The queue and the event are live.
        unsafe { status!(clEnqueueBarrierWithWaitList(self.raw(), 1, list, ptr::null_mut())) }
    }

    /// Makes sure that the device starts on the commands so far.
    pub(crate) fn flush(&self) -> Result<()> {
        // SAFETY: The queue is live.
        unsafe { status!(clFlush(self.raw())) }
    }

    /// Blocks until all commands are over.
    pub(crate) fn finish(&self) -> Result<()> {
        // SAFETY: The queue is live.
        unsafe { status!(clFinish(self.raw())) }
    }
}
