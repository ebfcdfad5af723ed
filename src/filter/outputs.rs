//! Frames that a filter makes on a device, and their way to the host.

use macroblock_core::memory::{PlaneShape, Planes};
use macroblock_threads::Threads;

use crate::frame::FrameLayout;
use crate::{Backend, Engine, Frame, Result};

/// Numbered frames on a device.
pub(super) struct Outputs {
    /// A set for each plane of a frame.
    pub(super) planes: Vec<Box<dyn Planes>>,
    /// One thread alone copies more slowly than a GPU filters.
    threads: Threads,
}

impl Outputs {
    pub(super) fn new(
        engine: &Engine,
        backend: &dyn Backend,
        layout: &FrameLayout,
        slots: usize,
    ) -> Result<Self> {
        let shape = |(width, height)| PlaneShape::new(width, height, layout.format.element());
        let planes = layout.plane_sizes().map(|size| backend.planes(shape(size), slots));
        Ok(Self { planes: planes.collect::<Result<_>>()?, threads: engine.shared.threads.clone() })
    }

    /// Where frame `number` lies, if the slots are used in turn.
    pub(super) fn slot(&self, number: u64) -> usize {
        (number % self.planes[0].count() as u64) as usize
    }

    /// Starts the copy that [`collect`](Self::collect) waits for.
    pub(super) fn prefetch(&mut self, slot: usize) -> Result<()> {
        self.planes.iter_mut().try_for_each(|set| set.prefetch(slot))
    }

    /// Waits for the frame in `slot`, and copies its samples.
    pub(super) fn collect(&mut self, slot: usize, frame: &mut Frame) -> Result<()> {
        let mut planes = self.planes.iter_mut().zip(frame.bytes_mut());
        planes.try_for_each(|(set, mut target)| {
            set.collect_by(slot, &mut target, &|from, to| self.threads.copy_plane(from, to))
        })
    }
}
