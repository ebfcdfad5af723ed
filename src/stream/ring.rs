//! The frames that a stream has in flight.

use std::ops::Range;
use std::sync::Arc;

use macroblock_core::frame::Frame;
use macroblock_core::memory::{PlaneShape, Planes};
use macroblock_core::motion::Pair;
use macroblock_core::{Backend, Result};
use macroblock_threads::Threads;

use super::options::Direction;
use crate::device_planes::upload;

/// Where a [`Frame`] stood in its video.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct FrameDetails {
    /// See [`Frame::number`].
    pub number: u64,
    /// See [`Frame::time`].
    pub time: f64,
    /// See [`Frame::damaged`].
    pub damaged: bool,
    /// Whether a reader took it for the second view of a stereo photo.
    #[doc(hidden)]
    pub is_other_view: bool,
}

impl FrameDetails {
    pub(super) fn of(frame: &Frame) -> Self {
        Self { number: frame.number, time: frame.time, damaged: frame.damaged, ..Self::default() }
    }
}

/// Where a frame stands among the others that a filter is given.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Place {
    /// The number of cuts before it.
    pub(crate) shot: u64,
    /// In seconds. It is later than that of the frame before.
    pub(crate) time: f64,
    pub(crate) damaged: bool,
    /// The number of the first output that is not before it, in a filter that changes the rate.
    pub(crate) first_output: u64,
    /// How many of the highest bits no sample of its luma has set, if the filter has looked.
    pub(crate) unused_bits: u32,
}

impl Place {
    /// Whether a filter may put samples of both frames into one.
    pub(crate) fn may_mix_with(self, other: Self) -> bool {
        self.shot == other.shot && !self.damaged && !other.damaged
    }
}

/// What stays on the host with each frame.
#[derive(Clone, Default)]
struct Entry {
    details: Option<FrameDetails>,
    place: Place,
    predictors: Vec<u32>,
}

/// Frame `n` and result `n` use slot `n` modulo the number of slots.
pub(crate) struct Ring {
    pub(super) backend: Arc<dyn Backend>,
    /// A set for each plane of a frame.
    pub(super) planes: Vec<Box<dyn Planes>>,
    entries: Vec<Entry>,
    /// The number of frames so far.
    pub(super) pushed: u64,
}

impl Ring {
    pub(super) fn new(
        backend: &Arc<dyn Backend>,
        shapes: impl Iterator<Item = PlaneShape>,
        slots: usize,
    ) -> Result<Self> {
        let planes = shapes.map(|shape| backend.planes(shape, slots)).collect::<Result<_>>()?;
        let entries = vec![Entry::default(); slots];
        Ok(Self { backend: Arc::clone(backend), planes, entries, pushed: 0 })
    }

    /// Puts the same frames in a ring that is no shorter. They come from staging memory, which
    /// outlives a device.
    pub(super) fn copy_to(&self, copy: &mut Self, threads: &Threads) -> Result<()> {
        // The free slot goes too, since the caller may have filled it already.
        for frame in self.pushed.saturating_sub(self.len() as u64)..=self.pushed {
            let (from, to) = (self.slot(frame), copy.slot(frame));
            for (source, target) in self.planes.iter().zip(&mut copy.planes) {
                if let Some(plane) = source.staged(from) {
                    upload(threads, &mut **target, to, &plane)?;
                }
            }
            copy.entries[to].clone_from(&self.entries[from]);
        }
        copy.pushed = self.pushed;
        Ok(())
    }

    /// Counts the frame that has been put in the free slot.
    pub(super) fn add(&mut self, details: Option<FrameDetails>, predictors: &[u32]) {
        let slot = self.slot(self.pushed);
        self.entries[slot].details = details;
        predictors.clone_into(&mut self.entries[slot].predictors);
        self.pushed += 1;
    }

    /// The number of slots.
    pub(crate) fn len(&self) -> usize {
        self.entries.len()
    }

    pub(crate) fn slot(&self, number: u64) -> usize {
        (number % self.len() as u64) as usize
    }

    pub(crate) fn slots(&self, numbers: Range<u64>) -> impl Iterator<Item = usize> {
        numbers.map(|number| self.slot(number))
    }

    /// The slots of the pair that starts at frame `earlier`, and of its result.
    pub(crate) fn pair(&self, earlier: u64, direction: Direction) -> Pair {
        let (current, reference) = direction.frames(earlier);
        Pair::new(self.slot(current), self.slot(reference), self.slot(earlier))
    }

    /// One plane of every frame. Plane 0 is luma.
    pub(crate) fn planes(&self, index: usize) -> &dyn Planes {
        &*self.planes[index]
    }

    /// A set for each plane of a frame.
    pub(crate) fn sets(&self) -> &[Box<dyn Planes>] {
        &self.planes
    }

    /// They are known if the frame came as a [`Frame`].
    pub(crate) fn details(&self, frame: u64) -> Option<&FrameDetails> {
        self.entries[self.slot(frame)].details.as_ref()
    }

    /// It is known if the frame came from a filter.
    pub(crate) fn place(&self, frame: u64) -> Place {
        self.entries[self.slot(frame)].place
    }

    pub(super) fn set_place(&mut self, slot: usize, place: Place) {
        self.entries[slot].place = place;
    }

    /// The packed predictors that were set when `frame` came. No words mean all zero.
    pub(crate) fn predictors(&self, frame: u64) -> &[u32] {
        &self.entries[self.slot(frame)].predictors
    }
}
