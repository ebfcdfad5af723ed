//! One thread's decoder, and the backend that it works with.

use std::sync::Arc;

use macroblock_core::idct::Scale;
use macroblock_core::picture::Renderer;
use macroblock_core::{Backend, DeviceType, Error, PlaneMut, Result};
use macroblock_jpeg::{DecodeOptions, Decoder, Encoded, Header};

use super::deep;
use super::device::{Arrival, DeviceDecoder, Route};
use super::{DecodeReport, EntropyPath, Image};
use crate::Engine;
use crate::idle::Reusable;
use crate::select::{Work, missing, work};

/// A renderer, and the backend that made it.
type OwnedRenderer = (Arc<dyn Backend>, Box<dyn Renderer>);

#[derive(Default)]
pub(super) struct Session {
    pub(super) decoder: Decoder,
    pub(super) renderer: Option<OwnedRenderer>,
    pub(super) device: DeviceDecoder,
    /// For pictures on their way to a backend's planes.
    pub(super) spare: Option<Image>,
    /// For pictures on their way to be turned.
    pub(super) stored: Option<Image>,
    /// The backend that decoded the latest picture for the host.
    pub(super) last_backend: Option<Arc<dyn Backend>>,
}

/// Its weight is in bytes.
impl Reusable for Session {
    const BUDGET: usize = 256 << 20;

    fn weight(&self) -> usize {
        let images = [&self.spare, &self.stored].into_iter().flatten();
        self.decoder.bytes() + images.map(|image| image.data().len()).sum::<usize>()
    }
}

impl Session {
    /// Runs `work` on a session that no other call is using.
    pub(super) fn with<T>(engine: &Engine, work: impl FnOnce(&mut Self) -> T) -> T {
        let mut session = engine.shared.idle.take(|_| true).unwrap_or_default();
        let result = work(&mut session);
        engine.shared.idle.put(session);
        result
    }

    /// Decodes into `image`, and reuses its memory.
    pub(super) fn decode_image(
        &mut self,
        engine: &Engine,
        picture: Encoded<'_>,
        options: &DecodeOptions,
        image: &mut Image,
    ) -> Result<()> {
        let header = Header::read(picture)?;
        image.report = image
            .refill(&header, options, |planes| self.decode(engine, picture, options, planes))?;
        Ok(())
    }

    /// Decodes into one plane of pixels, or a plane for each component, as `options` say.
    pub(super) fn decode(
        &mut self,
        engine: &Engine,
        picture: Encoded<'_>,
        options: &DecodeOptions,
        outputs: &mut [PlaneMut<'_>],
    ) -> Result<DecodeReport> {
        // What no backend could decode is refused here, so that nothing falls back over it.
        let header = Header::read(picture)?;
        let sizes = header.plane_sizes(options)?;
        let given = outputs.iter().map(|plane| (plane.width(), plane.height()));
        if !given.clone().eq(sizes.clone()) {
            let (sizes, given): (Vec<_>, Vec<_>) = (sizes.collect(), given.collect());
            let message = format!("the picture needs planes of {sizes:?} bytes, not {given:?}");
            return Err(Error::invalid(message));
        }
        self.upright(picture, options, outputs, |session, outputs| {
            let pixels = header.width() * header.height();
            session.decode_stored(engine, (picture, pixels), options, outputs)
        })
    }

    fn decode_stored(
        &mut self,
        engine: &Engine,
        (picture, pixels): (Encoded<'_>, usize),
        options: &DecodeOptions,
        outputs: &mut [PlaneMut<'_>],
    ) -> Result<DecodeReport> {
        let (selector, whole) = (&engine.shared.selector, Work::new(&work::JPEG, pixels as u64));
        let started = selector.stopwatch();
        let (route, threads) = (Route::of_picture(engine, options, pixels), &engine.shared.threads);
        let mut store = |arrival: Arrival<'_>| arrival.store(threads, outputs);
        self.last_backend =
            self.device.offer((engine, threads), (&[picture], route), options, &mut store)?;
        let offered_to = self.last_backend.clone();
        let outcome = self.device.outcomes(options).flatten().next();
        let report = outcome.unwrap_or_else(|| {
            selector.run(Work::new(pixel_work(&[picture], options), pixels as u64), |backend| {
                self.last_backend = Some(Arc::clone(backend));
                self.attempt_stored(backend, picture, options, outputs)
            })
        })?;
        // A picture that the device leaves to the host counts against the device.
        if let Some(backend) = offered_to.as_ref().or(self.last_backend.as_ref()) {
            selector.note_call(whole, &**backend, started);
        }
        Ok(report)
    }

    /// Decodes the entropy-coded data on the host, and the rest on `backend`.
    pub(super) fn attempt(
        &mut self,
        backend: &Arc<dyn Backend>,
        picture: Encoded<'_>,
        options: &DecodeOptions,
        outputs: &mut [PlaneMut<'_>],
    ) -> Result<DecodeReport> {
        self.upright(picture, options, outputs, |session, outputs| {
            session.attempt_stored(backend, picture, options, outputs)
        })
    }

    fn attempt_stored(
        &mut self,
        backend: &Arc<dyn Backend>,
        picture: Encoded<'_>,
        options: &DecodeOptions,
        outputs: &mut [PlaneMut<'_>],
    ) -> Result<DecodeReport> {
        let header = Header::read(picture)?;
        let warnings = match options.output().pixel_format() {
            _ if header.bit_depth() > 8 => {
                let renderer = renderer_for(&mut self.renderer, backend)?;
                deep::narrowed(&mut self.decoder, (picture, &header), options, renderer, outputs)?
            }
            Some(_) => {
                let renderer = renderer_for(&mut self.renderer, backend)?;
                self.decoder.pixels((picture, &header), options, renderer, &mut outputs[0])?
            }
            None => {
                let idct = backend.idct().ok_or_else(|| missing(&**backend, "inverse DCT"))?;
                let on_host = backend.info().device_type == DeviceType::Cpu;
                self.decoder.planes(picture, options, (idct, on_host), outputs)?
            }
        };
        Ok(DecodeReport { warnings, entropy: EntropyPath::Host })
    }
}

/// The kind of work that is left once the host has decoded the entropy-coded data of `pictures`.
pub(super) fn pixel_work(
    pictures: &[Encoded<'_>],
    options: &DecodeOptions,
) -> &'static work::WorkKind {
    let is_reshaped = |&picture: &Encoded<'_>| {
        let steps = Header::read(picture).and_then(|header| header.steps(options, Scale::Full));
        steps.is_ok_and(|steps| steps.reshape.is_some() || steps.scale != Scale::Full)
    };
    if pictures.iter().any(is_reshaped) { &work::RESHAPED_PIXELS } else { &work::JPEG_PIXELS }
}

pub(super) fn renderer_for<'a>(
    kept: &'a mut Option<OwnedRenderer>,
    backend: &Arc<dyn Backend>,
) -> Result<&'a mut dyn Renderer> {
    let renderer = match kept.take() {
        Some((owner, renderer)) if Arc::ptr_eq(&owner, backend) => renderer,
        _ => backend.pictures().ok_or_else(|| missing(&**backend, "JPEG kernels"))?.renderer()?,
    };
    Ok(&mut *kept.insert((Arc::clone(backend), renderer)).1)
}
