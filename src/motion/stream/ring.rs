//! The frames and pairs that a stream has in flight.

use std::ops::Range;
use std::sync::Arc;

use macroblock_core::memory::Planes;
use macroblock_core::motion::{MotionOptions, Pair};
use macroblock_core::{Backend, DeviceType, FrameFormat, Result};

use super::Direction;
use crate::Engine;
use crate::motion::session::{Session, plan_for};

/// What a stream keeps on one backend. Frame and pair `n` use slot `n` modulo the slot count.
pub(super) struct Ring {
    pub(super) session: Session,
    pub(super) frames: Box<dyn Planes>,
    /// Whether a search goes on after the call that starts it.
    pub(super) overlaps: bool,
    /// Frames whose pyramids, and pairs whose searches, have been started.
    pub(super) prepared: u64,
    pub(super) launched: u64,
    slots: Vec<usize>,
    pairs: Vec<Pair>,
}

impl Ring {
    pub(super) fn open(
        engine: &Engine,
        backend: &Arc<dyn Backend>,
        format: FrameFormat,
        options: &MotionOptions,
        slots: usize,
    ) -> Result<Self> {
        let plan = plan_for(engine, &**backend, format, options)?;
        let mut session = Session::open(backend, plan, slots, slots)?;
        let overlaps = backend.info().device_type != DeviceType::Cpu
            || slots > 2 && session.searcher.work_in_background();
        Ok(Self {
            session,
            overlaps,
            frames: backend.planes(format.into(), slots)?,
            prepared: 0,
            launched: 0,
            slots: Vec::with_capacity(slots),
            pairs: Vec::with_capacity(slots),
        })
    }

    pub(super) fn slot(&self, index: u64) -> usize {
        (index % self.frames.count() as u64) as usize
    }

    /// Starts every pair that `pushed` frames allow.
    pub(super) fn launch(
        &mut self,
        pushed: u64,
        direction: Direction,
        predictors: &[Vec<u32>],
    ) -> Result<()> {
        let count = self.frames.count() as u64;
        let slots_of = |indices: Range<u64>| indices.map(move |index| (index % count) as usize);
        self.slots.clear();
        self.slots.extend(slots_of(self.prepared..pushed));
        self.session.searcher.prepare(&*self.frames, &self.slots)?;

        self.slots.clear();
        self.slots.extend(slots_of(self.launched..pushed - 1));
        self.pairs.clear();
        for &earlier in &self.slots {
            let later = (earlier + 1) % self.frames.count();
            self.session.set_predictors(earlier, &predictors[earlier])?;
            self.pairs.push(match direction {
                Direction::Backward => Pair::new(later, earlier, earlier),
                Direction::Forward => Pair::new(earlier, later, earlier),
            });
        }
        self.session.searcher.search(&*self.frames, &self.pairs)?;
        self.session.searcher.prefetch(&self.slots)?;
        (self.prepared, self.launched) = (pushed, pushed - 1);
        Ok(())
    }
}
