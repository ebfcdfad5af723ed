//! Pictures that are stored turned or mirrored are decoded as they are, and then brought upright.

use std::sync::Arc;

use macroblock_core::frame::{Orientation, Turn};
use macroblock_core::memory::{PlaneShape, Planes};
use macroblock_core::{Backend, ElementType, PlaneMut, Result};
use macroblock_gpu::{Gpu, GpuPlanes};
use macroblock_jpeg::{DecodeOptions, Encoded, Header};

use super::device::check_fit;
use super::session::Session;
use super::{DecodeReport, Image};
use crate::Engine;
use crate::idle::Reusable;

/// The most pictures that wait on a device to be turned, and the most bytes in more than one.
const WAITING_PICTURES: usize = 32;
const WAITING_BYTES: usize = 128 << 20;

/// What `options` ask to be done to the stored picture.
pub(super) fn turn_of(picture: Encoded<'_>, options: &DecodeOptions) -> Turn {
    let header = Header::read(picture);
    header.map_or(Turn::NONE, |header| header.with_orientation(options.orientation()).turn())
}

pub(super) fn as_stored(options: &DecodeOptions) -> DecodeOptions {
    options.clone().with_orientation(Orientation::Stored)
}

/// Bytes in a pixel of each plane.
fn channels(options: &DecodeOptions) -> usize {
    options.output().pixel_format().map_or(1, |format| format.bytes())
}

impl Image {
    fn turn_into(&self, turn: Turn, channels: usize, outputs: &mut [PlaneMut<'_>]) -> Result<()> {
        self.planes().zip(outputs).try_for_each(|(from, to)| turn.apply(&from, channels, to))
    }

    /// What `options` ask for, from this image of `picture` as it is stored.
    pub(super) fn upright(self, picture: Encoded<'_>, options: &DecodeOptions) -> Result<Self> {
        let turn = turn_of(picture, options);
        if turn == Turn::NONE {
            return Ok(self);
        }
        let mut upright = Self::empty();
        upright.report = self.report;
        let fill = |outputs: &mut [PlaneMut<'_>]| self.turn_into(turn, channels(options), outputs);
        upright.refill(&Header::read(picture)?, options, fill).map(|()| upright)
    }
}

impl Session {
    /// Fills `outputs` as `options` say, by way of `decode`, which gives the stored layout.
    pub(super) fn upright(
        &mut self,
        picture: Encoded<'_>,
        options: &DecodeOptions,
        outputs: &mut [PlaneMut<'_>],
        decode: impl FnOnce(&mut Self, &mut [PlaneMut<'_>]) -> Result<DecodeReport>,
    ) -> Result<DecodeReport> {
        let turn = turn_of(picture, options);
        if turn == Turn::NONE {
            return decode(self, outputs);
        }
        let mut stored = self.stored.take().unwrap_or_else(Image::empty);
        let header = Header::read(picture)?;
        let report = stored.refill(&header, &as_stored(options), |planes| decode(self, planes))?;
        stored.turn_into(turn, channels(options), outputs)?;
        self.stored = Some(stored);
        Ok(report)
    }
}

/// Planes in which pictures wait to be turned. Their weight is in bytes.
struct Waiting(GpuPlanes);

impl Reusable for Waiting {
    const BUDGET: usize = 2 * WAITING_BYTES;

    fn weight(&self) -> usize {
        self.0.slots().slot_bytes() * self.0.count()
    }
}

impl Engine {
    /// [`decode_to_slots`](Self::decode_to_slots) on a GPU, for pictures of which some need a turn.
    pub(super) fn decode_and_turn(
        &self,
        (backend, gpu): (&Arc<dyn Backend>, &Gpu),
        pictures: &[Encoded<'_>],
        options: &DecodeOptions,
        (planes, slots): (&mut dyn Planes, &[usize]),
        reports: &mut [Option<Result<DecodeReport>>],
    ) -> Result<()> {
        let (stored, channels, shape) = (as_stored(options), channels(options), planes.shape());
        // The pictures that need no turn, those that keep their sides, and those that swap them.
        let mut groups = [const { Vec::new() }; 3];
        for (index, &picture) in pictures.iter().enumerate() {
            let turn = turn_of(picture, options);
            let group = usize::from(turn != Turn::NONE) + usize::from(turn.swaps_sides());
            match check_fit(picture, options, planes) {
                Ok(()) => groups[group].push((index, turn)),
                Err(error) => reports[index] = Some(Err(error)),
            }
        }
        let mut decode = |group: &[(usize, Turn)], planes: &mut dyn Planes, slots: Vec<usize>| {
            let own: Vec<_> = group.iter().map(|&(index, _)| pictures[index]).collect();
            let mut found = vec![None; own.len()];
            self.decode_to_slots(backend, &own, &stored, (planes, &slots), &mut found)?;
            group.iter().zip(found).for_each(|(&(index, _), report)| reports[index] = report);
            Result::<()>::Ok(())
        };
        if !groups[0].is_empty() {
            decode(&groups[0], planes, groups[0].iter().map(|&(index, _)| slots[index]).collect())?;
        }
        for group in groups[1..].iter().filter(|group| !group.is_empty()) {
            let (width, height) = group[0].1.size(shape.row_bytes() / channels, shape.height);
            let shape = PlaneShape::new(width * channels, height, ElementType::U8);
            let most = (WAITING_BYTES / (shape.width * height)).clamp(1, WAITING_PICTURES);
            let count = group.len().min(most);
            let fits = |Waiting(own): &Waiting| {
                own.gpu().is(gpu) && own.shape() == shape && own.count() >= count
            };
            let mut waiting = match self.shared.idle.take(fits) {
                Some(idle) => idle,
                None => Box::new(Waiting(GpuPlanes::new(gpu, shape, count)?)),
            };
            for part in group.chunks(count) {
                decode(part, &mut waiting.0, (0..part.len()).collect())?;
                let jobs = (0..).zip(part).map(|(from, &(index, turn))| (from, turn, slots[index]));
                waiting.0.turn_into(GpuPlanes::on(gpu, planes)?, channels, jobs)?;
            }
            self.shared.idle.put(waiting);
        }
        Ok(())
    }
}
