//! Frames that wait in a stream as JPEG, and are decoded where they are used.

use std::any::Any;
use std::ops::Range;

use arrayvec::ArrayVec;
use macroblock_core::memory::HostPlanes;
use macroblock_core::{Plane, PlaneBuf, Result};
use macroblock_jpeg::{DecodeOptions, EncodedBuf};

use super::ring::Ring;
use super::sample::Sample;
use crate::Engine;
use crate::jpeg::DecodeReport;

/// No more frames than this are decoded at once, so that their lists fit on the stack.
const MOST_BATCH: usize = 128;

/// The compressed frame of one slot. It is kept so that another backend can decode it again.
#[derive(Default)]
struct Compressed {
    /// The frame's number. A slot whose frame came as samples has an older one, or none.
    frame: Option<u64>,
    picture: EncodedBuf,
    options: DecodeOptions,
    outcome: Option<Result<DecodeReport>>,
    /// The memory for a copy from the device, and whether it holds this frame.
    luma: Option<PlaneBuf>,
    is_downloaded: bool,
}

/// One for each slot of the ring, from the first JPEG frame on.
#[derive(Default)]
pub(super) struct CompressedFrames(Vec<Compressed>);

impl CompressedFrames {
    /// Keeps the picture that `fill` leaves in the place of an old one as the ring's next frame.
    pub(super) fn store(
        &mut self,
        ring: &Ring,
        fill: impl FnOnce(&mut EncodedBuf) -> Result<()>,
        options: DecodeOptions,
    ) -> Result<()> {
        self.0.resize_with(ring.len(), Compressed::default);
        let kept = &mut self.0[ring.slot(ring.pushed)];
        fill(&mut kept.picture)?;
        kept.frame = Some(ring.pushed);
        (kept.options, kept.outcome, kept.is_downloaded) = (options, None, false);
        Ok(())
    }

    fn get(&self, frame: u64) -> Option<&Compressed> {
        let slot = frame.checked_rem(self.0.len() as u64)?;
        Some(&self.0[slot as usize]).filter(|kept| kept.frame == Some(frame))
    }

    /// A copy of `frame`, if it came compressed.
    pub(super) fn sample(&self, frame: u64) -> Option<Sample> {
        self.get(frame).map(|kept| Sample::Jpeg(kept.picture.clone(), kept.options.clone()))
    }

    /// How the decoding of `frame` went.
    pub(super) fn outcome(&self, frame: u64) -> Option<&Result<DecodeReport>> {
        self.get(frame)?.outcome.as_ref()
    }

    /// Fails if the decoding of one of `frames` did.
    pub(super) fn check(&self, mut frames: Range<u64>) -> Result<()> {
        frames.try_for_each(|frame| match self.outcome(frame) {
            Some(Err(error)) => Err(error.clone().context(format_args!("frame {frame}"))),
            _ => Ok(()),
        })
    }

    /// Decodes those of `frames` that are compressed into their slots.
    pub(super) fn decode(
        &mut self,
        engine: &Engine,
        ring: &mut Ring,
        mut frames: Range<u64>,
    ) -> Result<()> {
        while !frames.is_empty() {
            let options = |frame| self.get(frame).map(|kept| &kept.options);
            let first = options(frames.start);
            let alike = |&frame: &u64| first.is_some() && options(frame) == first;
            let run = frames.clone().take(MOST_BATCH).take_while(alike);
            let slots: ArrayVec<_, MOST_BATCH> = run.map(|frame| ring.slot(frame)).collect();
            if !slots.is_empty() {
                self.decode_slots(engine, ring, &slots)?;
            }
            frames.start += slots.len().max(1) as u64;
        }
        Ok(())
    }

    /// Decodes frames that have the same options.
    fn decode_slots(&mut self, engine: &Engine, ring: &mut Ring, slots: &[usize]) -> Result<()> {
        let kept = &mut self.0;
        let picture = |&slot: &usize| kept[slot].picture.as_encoded();
        let pictures: ArrayVec<_, MOST_BATCH> = slots.iter().map(picture).collect();
        let mut outcomes: ArrayVec<_, MOST_BATCH> = slots.iter().map(|_| None).collect();
        let (options, target) = (&kept[slots[0]].options, (&mut *ring.planes[0], slots));
        engine.decode_to_slots(&ring.backend, &pictures, options, target, &mut outcomes)?;
        drop(pictures);
        slots.iter().zip(outcomes).for_each(|(&slot, outcome)| kept[slot].outcome = outcome);
        Ok(())
    }

    /// Copies to the host those of `frames` whose samples exist only on the device.
    pub(super) fn download(&mut self, ring: &Ring, frames: Range<u64>) -> Result<()> {
        let planes = ring.planes(0);
        if (planes as &dyn Any).is::<HostPlanes>() {
            return Ok(());
        }
        for frame in frames {
            if self.get(frame).is_some_and(|kept| !kept.is_downloaded) {
                let (slot, shape) = (ring.slot(frame), planes.shape());
                let kept = &mut self.0[slot];
                let luma = match &mut kept.luma {
                    Some(luma) => luma,
                    none => none.insert(PlaneBuf::new(shape.width, shape.height)?),
                };
                planes.download(slot, &mut luma.as_plane_mut())?;
                kept.is_downloaded = true;
            }
        }
        Ok(())
    }

    /// What [`download`](Self::download) has copied of `frame`.
    pub(super) fn downloaded(&self, frame: u64) -> Option<Plane<'_>> {
        self.get(frame).filter(|kept| kept.is_downloaded)?.luma.as_ref().map(PlaneBuf::as_plane)
    }
}
