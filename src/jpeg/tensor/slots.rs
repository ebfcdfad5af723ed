//! Decodes each picture of a batch into its own part of one array.

use macroblock_core::{Error, PlaneMut, Result};
use macroblock_jpeg::{DecodeOptions, Encoded, Entropy, Header};
use macroblock_threads::Threads;

use super::options::Plan;
use crate::Engine;
use crate::jpeg::DecodeReport;
use crate::jpeg::device::{Arrival, Route, is_offered};
use crate::jpeg::frames::{framed_size, read_still};
use crate::jpeg::session::Session;
use crate::select::{Work, work};

/// The most threads that feed a device side by side, and the fewest pictures that are worth one.
const FEEDERS: usize = 8;
const LEAST_SHARE: usize = 8;

/// A picture, its part of the array, and what became of it.
struct Slot<'a> {
    picture: Encoded<'a>,
    plane: PlaneMut<'a>,
    report: Option<Result<DecodeReport>>,
}

/// Makes `size` that of every picture that can be read, or fails if they differ. `name` names one.
pub(super) fn agree_on_size(
    pictures: &[Encoded<'_>],
    options: &DecodeOptions,
    size: &mut Option<(usize, usize)>,
    name: impl Fn(usize) -> String,
) -> Result<()> {
    if options.framing().size.is_some() {
        *size = options.framing().size;
        return Ok(());
    }
    for (index, &picture) in pictures.iter().enumerate() {
        let own = match read_still(picture, options) {
            Some(frame) => frame.and_then(|frame| framed_size(&frame, &picture.framing(options))),
            None => Header::read(picture)
                .and_then(|header| header.plane_sizes(options).and(header.output_size(options))),
        };
        if let Ok((width, height)) = own
            && let (usual_width, usual_height) = *size.get_or_insert((width, height))
            && (width, height) != (usual_width, usual_height)
        {
            return Err(Error::invalid(format!(
                "{}: it is {width}x{height}, but another is {usual_width}x{usual_height}: resize them",
                name(index)
            )));
        }
    }
    Ok(())
}

impl Engine {
    /// Decodes pictures of this `size` to `bytes`. Those that fail leave zeros. With no size, none
    /// can be read, and each is only asked why.
    pub(super) fn fill_slots(
        &self,
        pictures: &[Encoded<'_>],
        (plan, size): (&Plan, Option<(usize, usize)>),
        bytes: &mut [u8],
    ) -> Result<Vec<Result<DecodeReport>>> {
        let (options, threads) = (&plan.decode, &self.shared.threads);
        let Some((width, height)) = size.map(|size| plan.plane_size(size)) else {
            return Ok(pictures
                .iter()
                .map(|&picture| self.decode_frame(picture, options).map(|done| done.1))
                .collect());
        };
        let mut slots = Vec::with_capacity(pictures.len());
        for (&picture, own) in pictures.iter().zip(bytes.chunks_exact_mut(width * height)) {
            slots.push(Slot { picture, plane: PlaneMut::new(own, width, height)?, report: None });
        }
        let headers = pictures.iter().flat_map(|&picture| Header::read(picture));
        let pixels = headers.map(|header| header.width() as u64 * header.height() as u64).sum();
        let (selector, work) = (&self.shared.selector, Work::new(&work::TENSOR, pixels));
        let (started, route) = (selector.stopwatch(), Route::new(self, options, work));
        if is_offered(&*route.backend, options) {
            self.offer_slots(&mut slots, &route, options);
        }
        // What the device has refused is not offered again.
        let options = &options.clone().with_entropy(Entropy::Host);
        threads.for_each_chunk(&mut slots, 1, |_, slot| {
            let Slot { picture, plane, report } = &mut slot[0];
            if let Some(frame) = read_still(*picture, options) {
                *report = Some(frame.and_then(|frame| {
                    self.store_frame(&frame, (&picture.framing(options), options.output()), plane)?;
                    Ok(DecodeReport::default())
                }));
            }
            if report
                .get_or_insert_with(|| self.decode_jpeg_into(*picture, options, plane))
                .is_err()
            {
                plane.data_mut().fill(0);
            }
        });
        selector.note_call(work, &*route.backend, started);
        Ok(slots.into_iter().filter_map(|slot| slot.report).collect())
    }

    /// Lets a device decode what it can.
    fn offer_slots(&self, slots: &mut [Slot<'_>], route: &Route, options: &DecodeOptions) {
        let threads = &self.shared.threads;
        let share = slots.len().div_ceil(threads.count().min(FEEDERS)).max(LEAST_SHARE);
        // A feeder that waited for the pool would take up another's share, and hold up its own.
        let helpers = &if slots.len() > share { Threads::new(1) } else { threads.clone() };
        threads.for_each_chunk(slots, share, |_, slots| {
            let pictures = Vec::from_iter(slots.iter().map(|slot| slot.picture));
            Session::with(self, |session| {
                let mut store = |arrival: Arrival<'_>| {
                    arrival.store(helpers, std::slice::from_mut(&mut slots[arrival.picture].plane))
                };
                match session.device.offer(
                    (self, helpers),
                    (&pictures, route.clone()),
                    options,
                    &mut store,
                ) {
                    Ok(_) => slots
                        .iter_mut()
                        .zip(session.device.outcomes(options))
                        .for_each(|(slot, own)| slot.report = own),
                    Err(error) => {
                        slots.iter_mut().for_each(|slot| slot.report = Some(Err(error.clone())))
                    }
                }
            });
        });
    }
}
