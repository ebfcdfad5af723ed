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
pub(crate) struct Event(Handle);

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
        Ok(Self(unsafe { Handle::adopt(Kind::Event, raw) }))
    }

    /// Another reference to the same event. This allocates nothing.
    pub(crate) fn try_clone(&self) -> Result<Self> {
        self.0.try_clone().map(Self)
    }

    /// Whether the command is over. This does not block.
    pub(crate) fn is_over(&self) -> Result<bool> {
        let (mut state, name) = (0_i32, sys::CL_EVENT_COMMAND_EXECUTION_STATUS);
        // SAFETY: The event is live.
        unsafe { query_into!(&mut state, clGetEventInfo(self.0.raw, name)) }?;
        // A command that failed has its error for a state.
        check("a queued command", state.min(0)).map(|()| state == sys::CL_COMPLETE)
    }

    /// Blocks until the command is over.
    pub(crate) fn wait(&self) -> Result<()> {
        // SAFETY: The list holds one live event.
        unsafe { status!(clWaitForEvents(1, &raw const self.0.raw), of self.0.raw) }
    }
}

/// An in-order queue. Clones are the same queue.
#[derive(Clone, Debug)]
pub(crate) struct Queue(pub(super) Arc<Handle>);

impl Queue {
    pub(crate) fn new(context: &Context) -> Result<Self> {
        // SAFETY: The device belongs to the context, and the result is ours.
        unsafe { adopt!(Queue, clCreateCommandQueue(context.handle.raw, context.device.0, 0)) }
            .map(|handle| Self(Arc::new(handle)))
    }

    pub(super) fn raw(&self) -> *mut c_void {
        self.0.raw
    }

    /// An event for all commands so far. They are flushed, so another queue may wait for it.
    pub(crate) fn mark(&self) -> Result<Event> {
        // SAFETY: The queue is live, and the call stores a new event.
        let event = unsafe {
            Event::of(|out| enqueue!(clEnqueueMarkerWithWaitList(self.raw()), event out))
        }?;
        self.flush()?;
        Ok(event)
    }

    /// Holds later commands back until `event`, from another queue, is over. This does not block.
    pub(crate) fn wait_for(&self, event: &Event) -> Result<()> {
        let list = &raw const event.0.raw;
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
