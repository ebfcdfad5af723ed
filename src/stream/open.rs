//! Chooses the first backend of a stream, and its delay.

use std::sync::Arc;

use macroblock_core::{Backend, BackendKind, Result, limits};

use super::operation::{Description, Operation};
use super::options::StreamOptions;
use super::recipe::Recipe;
use super::running::Stream;
use super::takeover::{Pace, Takeover};
use crate::Engine;

/// A stream on the host holds no more results than this for the sake of a GPU that may take over.
const RESERVED_DELAY: usize = 15;

impl Engine {
    /// Opens a stream on the backend that suits it. `open` is called again for each move, and on
    /// another thread for a GPU that is tried meanwhile.
    pub(crate) fn stream<R: Default + 'static>(
        &self,
        mut description: Description,
        options: &StreamOptions,
        open: impl Fn(&Engine, &Arc<dyn Backend>, usize) -> Result<Box<dyn Operation<R>>>
        + Send
        + Sync
        + 'static,
    ) -> Result<Stream<R>> {
        let (selector, threads) = (&self.shared.selector, self.shared.threads.count());
        let (window, expected_frames) = (description.window_len(), options.expected_frames);
        let is_long = expected_frames.is_none_or(|frames| frames > window as u64);
        description.work.streamed = is_long;
        let slots_on = |backend| {
            let usual = description.delay_on(backend, threads, options.shares_threads);
            options.delay.unwrap_or(if is_long { usual } else { 0 }).saturating_add(window)
        };
        let [host_slots, gpu_slots] = [BackendKind::Cpu, BackendKind::OpenCl].map(slots_on);
        let is_fixed = !options.lets_delay_grow && options.delay.is_none();
        let gpu_slots = if is_fixed { gpu_slots.min(RESERVED_DELAY + window) } else { gpu_slots };
        let (work, gpu_slots) = (description.work, gpu_slots.max(host_slots));
        let in_flight = (host_slots - window) as u64 + 1;
        let (first, may_move) = selector.route_stream(work, expected_frames, in_flight);

        let recipe = Recipe { description, operation: Box::new(open), empty_result: R::default };
        let opened = selector.run_from(first, work, |backend| {
            // Callers size their own queues by the delay, so it does not change unless they allow it.
            let is_for_gpu = may_move && !options.lets_delay_grow;
            let slots = if is_for_gpu { gpu_slots } else { slots_on(backend.info().backend) };
            limits::check_slots(slots)?;
            recipe.open(self, backend, slots)
        })?;
        let mut stream = Stream::new(self.clone(), Arc::new(recipe), opened);
        selector.note_success(Arc::clone(&stream.ring.backend));
        stream.takeover = may_move.then(|| Takeover {
            expected_frames,
            slots: gpu_slots,
            sample: None,
            pace: Pace::default(),
            trial: None,
        });
        Ok(stream)
    }
}
