//! Decoding into planes that stay on a device.

use std::any::Any;
use std::sync::{Arc, Mutex, PoisonError};

use macroblock_core::idct::Scale;
use macroblock_core::limits::check_slot;
use macroblock_core::memory::{HostPlanes, Planes};
use macroblock_core::{Backend, DeviceType, Error, ErrorKind, Result};
use macroblock_jpeg::{DecodeOptions, Encoded, Header};

use super::device::{Sink, check_fit, is_offered};
use super::session::{Session, pixel_work, renderer_for};
use super::{DecodeReport, EntropyPath, Image};
use crate::select::work;
use crate::{DevicePlanes, Engine};

impl Engine {
    /// Decodes pictures into `planes`, from `first_slot` on. The planes' width is in bytes. On a
    /// GPU, only the compressed bytes of a sequential picture cross the bus.
    ///
    /// Each picture has its own result, as in [`decode_jpeg_batch`](Self::decode_jpeg_batch). What
    /// the slot of one that failed holds is undefined.
    ///
    /// ```
    /// use macroblock::jpeg::DecodeOptions;
    /// use macroblock::{Engine, PlaneBuf};
    ///
    /// # let files = [10, 200].map(|level| macroblock_testkit::flat_jpeg(24, 16, level));
    /// let engine = Engine::new();
    /// let mut planes = engine.device_planes(3 * 24, 16, 2)?;
    /// for report in engine.decode_jpeg_resident(&files, &DecodeOptions::new(), &mut planes, 0)? {
    ///     assert!(report?.warnings.is_empty());
    /// }
    /// let mut copy = PlaneBuf::new(3 * 24, 16)?;
    /// planes.download(1, &mut copy.as_plane_mut())?;
    /// assert_eq!(copy.data()[..3], [200, 200, 200]);
    /// # Ok::<(), macroblock::Error>(())
    /// ```
    ///
    /// # Errors
    /// There are too few slots, the output is [`Planes`](super::Output::Planes), or the device fails.
    pub fn decode_jpeg_resident<'a>(
        &self,
        pictures: impl IntoIterator<Item: Into<Encoded<'a>>>,
        options: &DecodeOptions,
        planes: &mut DevicePlanes,
        first_slot: usize,
    ) -> Result<Vec<Result<DecodeReport>>> {
        let pictures: Vec<_> = pictures.into_iter().map(Into::into).collect();
        let last = first_slot.saturating_add(pictures.len().saturating_sub(1));
        check_slot("plane", last, planes.slots())?;
        if options.output().pixel_format().is_none() {
            let message = "device planes take pixels, not a picture's raw planes";
            return Err(Error::invalid(message));
        }
        options.validate()?;
        let slots: Vec<_> = (first_slot..=last).collect();
        let target = (&mut *planes.planes, &slots[..]);
        let mut reports = vec![None; pictures.len()];
        self.decode_to_slots(&planes.backend, &pictures, options, target, &mut reports)?;
        let named = |(index, report): (usize, Result<_>)| {
            report.map_err(|error| error.context(format_args!("picture {index}")))
        };
        Ok(reports.into_iter().flatten().enumerate().map(named).collect())
    }

    /// Decodes each picture into its slot of the backend's planes, and fills in its report,
    /// which is `None` until then. The error is the device's.
    pub(crate) fn decode_to_slots(
        &self,
        backend: &Arc<dyn Backend>,
        pictures: &[Encoded<'_>],
        options: &DecodeOptions,
        (planes, slots): (&mut dyn Planes, &[usize]),
        reports: &mut [Option<Result<DecodeReport>>],
    ) -> Result<()> {
        let threads = &self.shared.threads;
        if is_offered(&**backend, options) {
            self.shared.selector.test(backend, &work::JPEG)?;
            let sink = Sink::Planes(planes, slots);
            Session::with(self, |session| {
                session.device.decode((self, threads), backend, pictures, options, sink).map(|()| {
                    reports
                        .iter_mut()
                        .zip(session.device.outcomes(options))
                        .for_each(|(report, outcome)| *report = outcome);
                })
            })?;
        }
        if let Some(planes) = (planes as &mut dyn Any).downcast_mut() {
            self.decode_in_place(backend, pictures, options, (planes, slots), reports);
        } else if reports.iter().any(Option::is_none) {
            self.shared.selector.test(backend, pixel_work(pictures, options))?;
            let planes = Mutex::new(planes);
            threads.for_each_chunk(reports, 1, |index, report| {
                let (picture, target) = (pictures[index], (&planes, slots[index]));
                report[0].get_or_insert_with(|| {
                    Session::with(self, |session| {
                        session.decode_to_slot(backend, picture, options, target)
                    })
                });
            });
        }
        let is_of_device = |error: &&Error| {
            matches!(
                error.kind(),
                ErrorKind::Device | ErrorKind::Unavailable | ErrorKind::OutOfMemory
            )
        };
        match reports.iter().flatten().filter_map(|report| report.as_ref().err()).find(is_of_device)
        {
            Some(error) => Err(error.clone()),
            None => Ok(()),
        }
    }

    /// The same for planes in host memory, which threads can fill side by side with no copy.
    fn decode_in_place(
        &self,
        backend: &Arc<dyn Backend>,
        pictures: &[Encoded<'_>],
        options: &DecodeOptions,
        (planes, slots): (&mut HostPlanes, &[usize]),
        reports: &mut [Option<Result<DecodeReport>>],
    ) {
        let slots = &slots[..pictures.len()];
        let Some((&first, &last)) = slots.iter().min().zip(slots.iter().max()) else { return };
        for (report, &picture) in reports.iter_mut().zip(pictures).filter(|pair| pair.0.is_none()) {
            *report = check_fit(picture, options, planes).err().map(Err);
        }
        let reports = Mutex::new(reports);
        let reports = || reports.lock().unwrap_or_else(PoisonError::into_inner);
        self.shared.threads.for_each_chunk(
            &mut planes.slots_mut()[first..=last],
            1,
            |at, plane| {
                let index = slots.iter().position(|&slot| slot == first + at);
                let Some(index) = index.filter(|&index| reports()[index].is_none()) else { return };
                let plane = Arc::make_mut(&mut plane[0]);
                let report = Session::with(self, |session| {
                    session.attempt(backend, pictures[index], options, &mut [plane.plane_mut()?])
                });
                plane.extend_edges();
                reports()[index] = Some(report);
            },
        );
    }
}

impl Session {
    /// Decodes the entropy-coded data on this thread, and the rest on the backend.
    fn decode_to_slot(
        &mut self,
        backend: &Arc<dyn Backend>,
        picture: Encoded<'_>,
        options: &DecodeOptions,
        (planes, slot): (&Mutex<&mut dyn Planes>, usize),
    ) -> Result<DecodeReport> {
        let planes = || planes.lock().unwrap_or_else(PoisonError::into_inner);
        check_fit(picture, options, &**planes())?;
        let header = Header::read(picture)?;
        let steps = header.steps(options, Scale::Full)?;
        let is_plain =
            picture.fields().is_none() && steps.reshape.is_none() && header.bit_depth() == 8;
        if is_plain && backend.info().device_type != DeviceType::Cpu {
            let (plan, coefficients, warnings) =
                self.decoder.unrendered(picture.data(), options, &steps)?;
            let renderer = renderer_for(&mut self.renderer, backend)?;
            renderer.render_resident(&plan, coefficients, &mut **planes(), slot)?;
            return Ok(DecodeReport { warnings, entropy: EntropyPath::Host });
        }
        // The host does all its work outside the lock, so that threads run side by side.
        let mut image = self.spare.take().unwrap_or_else(Image::empty);
        let report = image
            .refill(&header, options, |outputs| self.attempt(backend, picture, options, outputs))?;
        planes().write(slot, &image.plane())?;
        self.spare = Some(image);
        Ok(report)
    }
}
