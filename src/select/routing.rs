//! Sends work to the host or to a GPU, and starts a GPU while the host works.

use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Instant;

use macroblock_core::{Backend, DeviceType, Result};

use super::choice::DeviceChoice;
use super::crossover::{Choice, nanoseconds};
use super::devices::GPU_BACKENDS;
use super::selector::Selector;
use super::work::Work;
use crate::drivers;

impl Selector {
    /// The backend that should do a blocking call's `work`.
    pub(crate) fn route(self: &Arc<Self>, work: Work) -> Arc<dyn Backend> {
        if let Some(backend) = &self.fixed {
            return Arc::clone(backend);
        }
        let is_ready = self.crossover.is_running() && !self.background.is_busy();
        let wants_gpu = match self.crossover.for_call(work, is_ready) {
            Choice::HostForNow if self.can_begin_on_host(work) => {
                if !self.has_begun_start.swap(true, Ordering::Relaxed) {
                    let selector = Arc::clone(self);
                    self.start_gpu(move |gpu| drop(selector.run_from(gpu, work, |_| Ok(()))));
                }
                false
            }
            choice => choice != Choice::Host,
        };
        self.first_open(work.kind.wants_vme, if wants_gpu { &GPU_BACKENDS } else { &[] }, None)
    }

    /// Runs `attempt` on the backend for `work`, and on others for as long as it fails.
    pub(crate) fn run<T>(
        self: &Arc<Self>,
        work: Work,
        mut attempt: impl FnMut(&Arc<dyn Backend>) -> Result<T>,
    ) -> Result<T> {
        self.run_from(self.route(work), work, |backend| {
            let (started, result) = (self.stopwatch(), attempt(backend)?);
            self.note_call(work, &**backend, started);
            self.note_success(Arc::clone(backend));
            Ok(result)
        })
    }

    /// The time, if there is a choice to make by it.
    pub(crate) fn stopwatch(&self) -> Option<Instant> {
        self.may_have_gpu().then(Instant::now)
    }

    /// Notes that `backend` has just done `work`, which began at a time from the
    /// [`stopwatch`](Self::stopwatch).
    pub(crate) fn note_call(&self, work: Work, backend: &dyn Backend, started: Option<Instant>) {
        if let Some(started) = started {
            let on_gpu = backend.info().device_type != DeviceType::Cpu;
            self.crossover.note_call(work, on_gpu, [started, Instant::now()]);
        }
    }

    /// The backend on which a stream of about so many `frames` opens, and whether it should look out
    /// for a GPU to move to. It has up to `in_flight` results under way.
    pub(crate) fn route_stream(
        &self,
        work: Work,
        frames: Option<u64>,
        in_flight: u64,
    ) -> (Arc<dyn Backend>, bool) {
        if let Some(backend) = &self.fixed {
            return (Arc::clone(backend), false);
        } else if !self.can_begin_on_host(work) {
            let waits = self.crossover.is_worth_waiting(work, frames);
            let gpus = if waits { self.crossover.likely_gpus(work) } else { &[] };
            return (self.first_open(work.kind.wants_vme, gpus, None), false);
        }
        let results = frames.map_or(1, |frames| frames.saturating_sub(1).min(in_flight));
        let choice = self.crossover.for_stream(work, results);
        let gpus = if choice == Choice::Gpu { &GPU_BACKENDS[..] } else { &[] };
        (self.first_open(false, gpus, None), choice == Choice::HostForNow)
    }

    /// Opens the best GPU on another thread, and runs `prepare` with it there.
    pub(crate) fn start_gpu(
        self: &Arc<Self>,
        prepare: impl FnOnce(Arc<dyn Backend>) + Send + 'static,
    ) {
        let (selector, started) = (Arc::clone(self), Instant::now());
        let is_first = !self.crossover.is_running();
        self.background.spawn(move || {
            let backend = selector.first_open(false, &GPU_BACKENDS, None);
            if backend.info().device_type != DeviceType::Cpu {
                prepare(backend);
                if is_first && selector.check_wanted().is_ok() {
                    selector.crossover.note_start(nanoseconds(started, Instant::now()));
                }
            }
        });
    }

    /// Drops something on another thread, because that waits for its work.
    pub(crate) fn drop_later(&self, unwanted: impl Send + 'static) {
        self.background.spawn(move || drop(unwanted));
    }

    /// Fails once the engine has been dropped, so that a GPU is no longer wanted.
    pub(crate) fn check_wanted(&self) -> Result<()> {
        self.devices.drivers.check_wanted()
    }

    /// Ends the start of a GPU, as soon as the driver returns.
    pub(crate) fn close(&self) {
        self.stop_drivers();
        self.background.wait();
    }

    /// The same without waiting. Says whether a thread may still be inside a driver.
    pub(crate) fn abandon(&self) -> bool {
        self.stop_drivers();
        self.devices.drivers.restore_verdicts();
        self.background.detach()
    }

    fn stop_drivers(&self) {
        self.devices.events.mute();
        self.devices.drivers.stop();
    }

    fn may_have_gpu(&self) -> bool {
        let is_open_to = |&backend: &_| {
            drivers::is_built(backend)
                && !self.rules.excluded.contains(&DeviceChoice::Backend(backend))
        };
        // A browser has neither the threads nor the clock.
        !cfg!(target_family = "wasm")
            && self.fixed.is_none()
            && !self.lacks_gpu.load(Ordering::Relaxed)
            && GPU_BACKENDS.iter().any(is_open_to)
    }

    /// Intel VME has results of its own, so a search that may get it cannot begin elsewhere.
    fn can_begin_on_host(&self, work: Work) -> bool {
        let waits = self.rules.waits_for_gpu || !self.rules.preferred.is_empty();
        self.may_have_gpu() && !waits && !work.kind.wants_vme
    }
}
