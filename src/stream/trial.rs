//! Tries a GPU while a stream runs on the host, and moves the stream there if it is faster.
//!
//! The trial is a second stream on another thread. It compiles the very kernels that the first
//! needs, and leaves it the pinned memory, so the move costs only a copy of the frames in flight.
//!
//! Its frames have no details, and must not reach state that an operation shares with the next one,
//! as the stabilizer does.

use std::mem::replace;
use std::sync::Arc;
use std::sync::mpsc::{self, TryRecvError};
use std::time::Instant;

use macroblock_core::{DeviceType, Result};

use super::running::Stream;
use super::sample::Sample;
use super::takeover::Opened;
use crate::select::nanoseconds;

/// The most results in a round of the trial.
const ROUND_RESULTS: usize = 16;
/// The best round counts, since the first compiles and the others share the cores with the host.
const ROUNDS: usize = 4;

impl<R: 'static> Stream<R> {
    /// Takes the next step towards a GPU, if one is due. A frame has just been added.
    pub(super) fn consider_gpu(&mut self) {
        let Some(takeover) = &self.takeover else { return };
        let (crossover, work) = (&self.engine.shared.selector.crossover, self.description.work);
        let Some(trial) = &takeover.trial else {
            let left = takeover.expected_frames.and_then(|all| all.checked_sub(self.ring.pushed));
            if self.ring.pushed >= 2 && crossover.is_worth_trying(work, takeover.pace.spent, left) {
                self.start_trial();
            }
            return;
        };
        // A GPU does not lose to a guess at the host's speed.
        if !takeover.pace.is_known && !crossover.is_gpu_faster(work) {
            return;
        }
        match trial.try_recv() {
            Err(TryRecvError::Empty) => return,
            Ok(opened) if crossover.is_gpu_faster(work) => self.take_over(opened),
            _ => {}
        }
        self.takeover = None;
    }

    fn start_trial(&mut self) {
        let Some(mut takeover) = self.takeover.take() else { return };
        let sample = takeover.sample.take();
        #[cfg(feature = "jpeg")]
        let sample = sample.or_else(|| self.compressed.sample(self.ring.pushed - 1));
        let Ok(sample) = sample.map_or_else(|| Sample::latest(&self.ring), Ok) else { return };
        let (engine, recipe, slots) =
            (self.engine.for_own_thread(), Arc::clone(&self.recipe), takeover.slots);
        let (predictors, (sender, receiver)) = (self.predictors.clone(), mpsc::channel());
        self.engine.shared.selector.start_gpu(move |gpu| {
            let opened = engine.shared.selector.run_from(gpu, recipe.description.work, |backend| {
                let is_gpu = backend.info().device_type != DeviceType::Cpu;
                is_gpu.then(|| recipe.open(&engine, backend, slots)).transpose()
            });
            let Ok(Some(opened)) = opened else { return };
            let mut trial = Self::new(engine, recipe, opened);
            trial.predictors = predictors;
            match trial.time_and_reopen(&sample) {
                Ok(Some(opened)) => drop(sender.send(opened)),
                Ok(None) => {}
                Err(error) => log::debug!("the trial of a GPU ended early: {error}"),
            }
        });
        takeover.trial = Some(receiver);
        self.takeover = Some(takeover);
    }

    /// Notes how fast this stream is, and gives what is needed to start afresh on its GPU.
    fn time_and_reopen(mut self, sample: &Sample) -> Result<Option<Opened<R>>> {
        let (results, mut best) = (ROUND_RESULTS.min(self.delay() + 1), f64::INFINITY);
        for round in 1..=ROUNDS {
            let started = Instant::now();
            while self.ready() < (round * results) as u64 {
                self.engine.shared.selector.check_wanted()?;
                self.push_sample(sample)?;
            }
            while self.next(0, false)?.is_some() {}
            if self.device().device_type == DeviceType::Cpu {
                return Ok(None);
            }
            best = best.min(nanoseconds(started, Instant::now()) / results as f64);
        }
        let Self { engine, recipe, operation, ring, .. } = self;
        engine.shared.selector.crossover.note_gpu_stream(recipe.description.work, best);
        drop(operation);
        Ok(Some(((recipe.operation)(&engine, &ring.backend, ring.len())?, ring)))
    }

    fn push_sample(&mut self, sample: &Sample) -> Result<()> {
        match sample {
            Sample::Frames(frames) => {
                // The host's stream has to copy its frames too, so only the first lap does that.
                if self.ring.pushed < self.ring.len() as u64 {
                    let mut planes = frames[self.ring.pushed as usize % 2].iter().enumerate();
                    planes.try_for_each(|(index, plane)| self.stage(index, &plane.as_plane()))?;
                }
                self.submit()
            }
            #[cfg(feature = "jpeg")]
            Sample::Jpeg(picture, options) => self.push_jpeg(picture.as_encoded(), options),
        }
    }

    fn take_over(&mut self, (operation, mut ring): Opened<R>) {
        let shared = Arc::clone(&self.engine.shared);
        if let Err(error) = self.ring.copy_to(&mut ring, &shared.threads) {
            // This reports the fault and gives the GPU up. The stream stays where it is.
            let _ = shared.selector.fall_back(&ring.backend, self.description.work, error);
            return;
        }
        shared.selector.note_success(Arc::clone(&ring.backend));
        let old = (replace(&mut self.operation, operation), replace(&mut self.ring, ring));
        shared.selector.drop_later(old);
        self.begin_on_backend();
    }
}
