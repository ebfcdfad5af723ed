//! The queues of a device, and the order between their commands.

use std::collections::VecDeque;
use std::sync::Mutex;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use macroblock_core::Result;
use macroblock_gpu::device::{Buffer, Span, downcast};
use macroblock_gpu::lock;

use crate::cl::{self, Context, Event, Queue};

/// Each queue keeps so many events. An older command is waited for through the oldest of them.
const KEPT_EVENTS: usize = 256;

/// Copies have queues of their own, so that they overlap with kernels.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Role {
    Upload,
    Compute,
    Download,
}

/// A buffer that knows the last command of each queue on each of its slots.
pub(crate) struct ClBuffer {
    pub(crate) memory: cl::Buffer,
    slot_bytes: usize,
    /// Commands are numbered from 1. These change only under the lock of the [`Queues`].
    last_uses: Vec<[AtomicU64; 3]>,
}

impl Buffer for ClBuffer {}

impl ClBuffer {
    pub(crate) fn new(memory: cl::Buffer, slot_bytes: usize, slots: usize) -> Self {
        Self { memory, slot_bytes, last_uses: (0..slots).map(|_| Default::default()).collect() }
    }

    /// The memory that `span` lies in.
    pub(crate) fn of(span: Span<'_>) -> Result<&cl::Buffer> {
        Ok(&downcast::<Self>(span.buffer)?.memory)
    }

    fn last_uses(span: Span<'_>) -> Result<&[[AtomicU64; 3]]> {
        let Self { slot_bytes, last_uses, .. } = downcast(span.buffer)?;
        Ok(&last_uses[span.offset / slot_bytes..(span.offset + span.bytes).div_ceil(*slot_bytes)])
    }
}

#[derive(Default)]
struct History {
    /// The number of the queue's last command.
    last: u64,
    /// The events of the commands up to that one.
    events: VecDeque<Event>,
    /// For each queue, the last of its commands that this one has been told to wait for.
    awaited: [u64; 3],
}

pub(crate) struct Queues {
    histories: Mutex<[History; 3]>,
    queues: [Queue; 3],
    /// Mapping host memory blocks, so it has a queue that is always idle.
    pub(crate) mapping: Queue,
    pub(crate) context: Context,
}

impl Queues {
    /// Kernels will run on the in-order queue `compute`.
    pub(crate) fn new(context: Context, compute: Queue) -> Result<Self> {
        let queues = [Queue::new(&context)?, compute, Queue::new(&context)?];
        let history =
            |_| History { events: VecDeque::with_capacity(KEPT_EVENTS), ..History::default() };
        let histories = Mutex::new(std::array::from_fn(history));
        Ok(Self { histories, queues, mapping: Queue::new(&context)?, context })
    }

    pub(crate) fn get(&self, role: Role) -> &Queue {
        &self.queues[role as usize]
    }

    /// Runs `enqueue`, whose commands use `spans`, and which gives a flushed event for their end.
    /// They follow the other queues' earlier commands on those slots, and precede their later ones.
    pub(crate) fn in_order<'a>(
        &self,
        role: Role,
        spans: impl IntoIterator<Item = Span<'a>> + Clone,
        enqueue: impl FnOnce(&Queue) -> Result<Event>,
    ) -> Result<()> {
        let (own, queue, mut histories) = (role as usize, self.get(role), lock(&self.histories));
        let mut needed = [0; 3];
        for span in spans.clone() {
            for uses in ClBuffer::last_uses(span)? {
                needed = std::array::from_fn(|other| needed[other].max(uses[other].load(Relaxed)));
            }
        }
        for other in (0..3).filter(|&other| other != own) {
            if needed[other] > histories[own].awaited[other] {
                let History { last, events, .. } = &histories[other];
                let index = (events.len() - 1).saturating_sub((last - needed[other]) as usize);
                queue.wait_for(&events[index])?;
                histories[own].awaited[other] = needed[other];
            }
        }
        // Some commands may have been queued even if others failed, and no event stands for them.
        let event = enqueue(queue).inspect_err(|_| drop(queue.finish()))?;
        let History { last, events, .. } = &mut histories[own];
        if events.len() == KEPT_EVENTS {
            events.pop_front();
        }
        events.push_back(event);
        *last += 1;
        for span in spans {
            ClBuffer::last_uses(span)?.iter().for_each(|uses| uses[own].store(*last, Relaxed));
        }
        Ok(())
    }

    /// Like [`in_order`](Self::in_order), for commands on the compute queue that make no event.
    pub(crate) fn compute<'a>(
        &self,
        spans: impl IntoIterator<Item = Span<'a>> + Clone,
        enqueue: impl FnOnce(&Queue) -> Result<()>,
    ) -> Result<()> {
        self.in_order(Role::Compute, spans, |queue| enqueue(queue).and_then(|()| queue.mark()))
    }

    /// Waits for all three queues, even if one fails.
    pub(crate) fn finish(&self) -> Result<()> {
        self.queues.each_ref().map(Queue::finish).into_iter().collect()
    }
}

impl Drop for Queues {
    fn drop(&mut self) {
        // Some drivers crash if the process ends while their threads are at work.
        cl::log_failure(self.finish());
    }
}
