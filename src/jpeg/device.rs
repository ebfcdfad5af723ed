//! Huffman decoding on a device, for the pictures that it can take.

use std::mem::take;
use std::sync::{Arc, Mutex};

use macroblock_core::idct::Scale;
use macroblock_core::memory::Planes;
use macroblock_core::picture::CodedFrame;
use macroblock_core::{Backend, Error, ErrorKind, Plane, PlaneMut, Result};
use macroblock_gpu::entropy::{Destination, EntropyDecoder, Target, Tuning, Verdict};
use macroblock_gpu::{GpuBackend, lock, recycled};
use macroblock_jpeg::{CodedFields, DecodeOptions, Encoded, Entropy, Header, Output, Warnings};
use macroblock_threads::Threads;

use super::{DecodeReport, EntropyPath};
use crate::Engine;
use crate::select::{Work, work};

/// The report on a picture that the device has decoded, which it does only to clean ones.
pub(super) fn clean() -> DecodeReport {
    DecodeReport { warnings: Warnings::default(), entropy: EntropyPath::Device }
}

/// Whether a backend decodes Huffman codes itself.
pub(crate) fn decodes_entropy(backend: &dyn Backend) -> bool {
    GpuBackend::gpu_of(backend).is_some()
}

/// Some work, and the backend that it goes to unless that fails.
#[derive(Clone)]
pub(super) struct Route {
    pub(super) backend: Arc<dyn Backend>,
    work: Work,
}

impl Route {
    pub(super) fn new(engine: &Engine, options: &DecodeOptions, work: Work) -> Self {
        let backend = match options.entropy() {
            Entropy::Device => engine.shared.selector.resident(),
            _ => engine.shared.selector.route(work),
        };
        Self { backend, work }
    }

    pub(super) fn of_picture(engine: &Engine, options: &DecodeOptions, pixels: usize) -> Self {
        // What the host is to decode must not count towards starting a GPU.
        let pixels = if options.entropy() == Entropy::Host { 0 } else { pixels };
        Self::new(engine, options, Work::new(&work::JPEG, pixels as u64))
    }
}

/// Whether `backend` is to be offered pictures, if only to refuse them.
pub(super) fn is_offered(backend: &dyn Backend, options: &DecodeOptions) -> bool {
    match options.entropy() {
        Entropy::Auto => decodes_entropy(backend),
        entropy => entropy == Entropy::Device,
    }
}

/// What becomes of a picture that the device was offered. With `None` the host is to decode it.
fn settle(outcome: Result<()>, options: &DecodeOptions) -> Option<Result<DecodeReport>> {
    match outcome {
        Ok(()) => Some(Ok(clean())),
        Err(_) if options.entropy() == Entropy::Auto => None,
        Err(error) => Some(Err(error.context("cannot decode on the device"))),
    }
}

/// Rows of one of a picture's planes that have come back from the device.
pub(super) struct Arrival<'a> {
    /// The picture's place in the list.
    pub(super) picture: usize,
    plane: usize,
    /// If the rows are one of two fields: where the first goes.
    first_row: Option<usize>,
    rows: Plane<'a>,
}

impl Arrival<'_> {
    /// Copies the rows to their place among the picture's planes.
    pub(super) fn store(&self, threads: &Threads, planes: &mut [PlaneMut<'_>]) -> Result<()> {
        let plane = &mut planes[self.plane];
        let Some(first) = self.first_row else { return threads.copy_plane(&self.rows, plane) };
        let (width, height, stride) = (plane.width(), plane.height(), plane.stride());
        let data = &mut plane.data_mut()[first * stride..];
        threads.copy_plane(
            &self.rows,
            &mut PlaneMut::with_stride(data, width, height / 2, 2 * stride)?,
        )
    }

    /// The same for a job of the pool that holds no lock, whose idle neighbours can help.
    pub(super) fn spread(&self, threads: &Threads, planes: &mut [PlaneMut<'_>]) -> Result<()> {
        const PIECE_BYTES: usize = 256 << 10;
        /// Larger pictures leave the cache before a stream gives them out, so they go past it.
        const CACHED_BYTES: usize = 1 << 20;
        let (plane, source) = (&mut planes[self.plane], &self.rows);
        let (width, stride) = (plane.width(), plane.stride());
        if (source.width(), source.height(), self.first_row) != (width, plane.height(), None) {
            return self.store(threads, planes);
        }
        let (piece_rows, is_small) =
            (PIECE_BYTES.div_ceil(stride), plane.data_mut().len() < CACHED_BYTES);
        let outcome = Mutex::new(Ok(()));
        threads.for_each_chunk(plane.data_mut(), piece_rows * stride, |piece, rows| {
            let count = rows.len().div_ceil(stride);
            let copied =
                PlaneMut::with_stride(rows, width, count, stride).and_then(|mut target| {
                    let rows = source.crop(0, piece * piece_rows, width, count)?;
                    threads.stage_plane(&rows, &mut target, is_small)
                });
            if copied.is_err() {
                *lock(&outcome) = copied;
            }
        });
        lock(&outcome).clone()
    }
}

/// Where pictures go.
pub(super) enum Sink<'a> {
    Host(&'a mut dyn FnMut(Arrival<'_>) -> Result<()>),
    /// The backend's planes, and a slot for each picture.
    Planes(&'a mut dyn Planes, &'a [usize]),
}

/// Checks that a picture is one plane of the size that `planes` have.
pub(crate) fn check_fit(
    picture: Encoded<'_>,
    options: &DecodeOptions,
    planes: &dyn Planes,
) -> Result<()> {
    let (found, shape) = (Header::read(picture)?.plane_sizes(options)?, planes.shape());
    let expected = [(shape.row_bytes(), shape.height)];
    if !found.clone().eq(expected) {
        let found: Vec<_> = found.collect();
        let message = format!("the picture needs planes of {found:?} bytes, not {expected:?}");
        return Err(Error::invalid(message));
    }
    Ok(())
}

/// Keeps the memory of a device and of the host from one call to the next.
#[derive(Default)]
pub(super) struct DeviceDecoder {
    decoder: Option<(Arc<dyn Backend>, EntropyDecoder)>,
    /// For each picture of the last call: that it has reached its sink, or why the device cannot
    /// take it.
    outcomes: Vec<Result<()>>,
    /// The pictures that are still to be decoded, each with the least scale that it may be resized from.
    pending: Vec<(usize, Scale)>,
    /// Only the memory of these lists is kept.
    located: Vec<Result<CodedFields<'static>>>,
    frames: Vec<&'static CodedFrame<'static>>,
    /// For each frame: its picture, and its first row if it is a field.
    origins: Vec<(usize, Option<usize>)>,
    places: Vec<Destination>,
}

impl DeviceDecoder {
    /// Offers pictures to the device of their route, if it is one, and to
    /// others for as long as that fails. Returns the device that took them; without one there
    /// are no [`outcomes`](Self::outcomes).
    pub(super) fn offer(
        &mut self,
        (engine, threads): (&Engine, &Threads),
        (pictures, Route { mut backend, work }): (&[Encoded<'_>], Route),
        options: &DecodeOptions,
        arrive: &mut dyn FnMut(Arrival<'_>) -> Result<()>,
    ) -> Result<Option<Arc<dyn Backend>>> {
        self.outcomes.clear();
        if options.entropy() == Entropy::Host {
            return Ok(None);
        }
        let selector = &engine.shared.selector;
        while is_offered(&*backend, options) {
            let decode = |()| {
                self.decode((engine, threads), &backend, pictures, options, Sink::Host(arrive))
            };
            match selector.test(&backend, &work::JPEG).and_then(decode) {
                Ok(()) => {
                    if self.outcomes.iter().any(Result::is_ok) {
                        selector.note_success(Arc::clone(&backend));
                    }
                    return Ok(Some(backend));
                }
                Err(error) => backend = selector.fall_back(&backend, work, error)?,
            }
        }
        self.outcomes.clear();
        Ok(None)
    }

    /// Takes what became of each picture of the last call, as [`settle`] puts it.
    pub(super) fn outcomes(
        &mut self,
        options: &DecodeOptions,
    ) -> impl Iterator<Item = Option<Result<DecodeReport>>> {
        self.outcomes.drain(..).map(|outcome| settle(outcome, options))
    }

    /// Decodes what it can, and leaves the [`outcomes`](Self::outcomes).
    pub(super) fn decode(
        &mut self,
        host: (&Engine, &Threads),
        backend: &Arc<dyn Backend>,
        pictures: &[Encoded<'_>],
        options: &DecodeOptions,
        mut sink: Sink<'_>,
    ) -> Result<()> {
        self.outcomes.clear();
        self.outcomes.resize(pictures.len(), Ok(()));
        self.pending.clear();
        self.pending.extend((0..pictures.len()).map(|index| (index, Scale::Eighth)));
        while !self.pending.is_empty() {
            self.decode_pending(host, backend, pictures, options, &mut sink)?;
        }
        Ok(())
    }

    /// Leaves pending the pictures that have proved too rough for their scale.
    fn decode_pending(
        &mut self,
        (engine, threads): (&Engine, &Threads),
        backend: &Arc<dyn Backend>,
        pictures: &[Encoded<'_>],
        options: &DecodeOptions,
        sink: &mut Sink<'_>,
    ) -> Result<()> {
        let Self { decoder, outcomes, pending, origins, places, .. } = self;
        let Some(decoder) = decoder_for(decoder, backend) else {
            let message = format!("{} is no GPU backend", backend.info());
            outcomes.fill(Err(Error::new(ErrorKind::Unsupported, message)));
            pending.clear();
            return Ok(());
        };
        decoder.tuning_mut().serial_bytes = match options.entropy() {
            Entropy::Device => usize::MAX,
            _ => Tuning::default().serial_bytes,
        };
        decoder.tuning_mut().batch_frames = batch_frames(options, matches!(sink, Sink::Host(_)));
        let planes = if let Sink::Planes(planes, _) = &sink { Some(&**planes) } else { None };
        let mut located = recycled(take(&mut self.located));
        located.resize_with(pending.len(), || Ok(CodedFields::new()));
        threads.for_each_chunk(&mut located, 1, |number, fields| {
            let (index, least) = pending[number];
            let fits = planes.map_or(Ok(()), |planes| check_fit(pictures[index], options, planes));
            fields[0] = fits.and_then(|()| pictures[index].locate_scans(options, least));
        });
        let mut frames = recycled(take(&mut self.frames));
        origins.clear();
        for ((picture, _), fields) in pending.drain(..).zip(&located) {
            outcomes[picture] = fields.as_ref().map_err(Error::clone).map(|fields| {
                origins.extend(fields.iter().map(|field| (picture, field.first_row)));
                frames.extend(fields.iter().map(|field| &field.frame));
            });
        }
        let is_reshaped = |frame: &&CodedFrame<'_>| {
            frame.reshape.is_some() || frame.picture.scale() != Scale::Full
        };
        if frames.iter().any(is_reshaped) {
            engine.shared.selector.test(backend, &work::TENSOR)?;
        }

        let spread = |count, work: &(dyn Fn(usize) + Sync)| {
            threads.for_each_chunk(&mut vec![(); count], 1, |index, _| work(index));
        };
        let verdicts = match sink {
            Sink::Planes(planes, slots) => {
                let place =
                    |&(picture, field): &(usize, _)| Destination { slot: slots[picture], field };
                places.clear();
                places.extend(origins.iter().map(place));
                decoder.decode(&frames, Target::Planes(&mut **planes, places), &spread)?
            }
            Sink::Host(arrive) => {
                let mut component = |frame: usize, plane, rows: &Plane<'_>| {
                    let (picture, first_row) = origins[frame];
                    arrive(Arrival { picture, plane, first_row, rows: *rows })
                };
                if options.output() == Output::Planes {
                    decoder.decode(&frames, Target::Components(&mut component), &spread)?
                } else {
                    let mut pixels = |frame, rows: &Plane<'_>| component(frame, 0, rows);
                    decoder.decode(&frames, Target::Pixels(&mut pixels), &spread)?
                }
            }
        };
        for ((verdict, &(picture, _)), frame) in verdicts.iter().zip(&*origins).zip(&frames) {
            let (kind, message) = match verdict {
                Verdict::Decoded => continue,
                Verdict::Rough => {
                    pending.push((picture, frame.picture.scale().finer()));
                    continue;
                }
                Verdict::Resistant => (ErrorKind::Unsupported, "a scan does not synchronise"),
                Verdict::Damaged => (ErrorKind::InvalidData, "a scan is damaged"),
                Verdict::TooLarge => {
                    (ErrorKind::LimitExceeded, "the picture does not fit its buffers")
                }
            };
            outcomes[picture] = Err(Error::new(kind, message));
        }
        self.frames = recycled(frames);
        self.located = recycled(located);
        Ok(())
    }
}

/// A batch takes a device about half a millisecond however small it is, so pictures that are resized
/// go in larger ones. Those for the host stay small enough to be copied while the next is decoded.
fn batch_frames(options: &DecodeOptions, is_for_host: bool) -> usize {
    const MOST: usize = 128;
    const HOST_BYTES: usize = 20 << 20;
    let (framing, usual) = (options.framing(), Tuning::default().batch_frames);
    match framing
        .size
        .filter(|_| framing.check().is_ok())
        .map(|size| framing.storage.plane_size(size, 3))
    {
        None => usual,
        Some(_) if !is_for_host => MOST,
        Some((width, height)) => {
            (HOST_BYTES / width.saturating_mul(height).max(1)).clamp(usual, MOST)
        }
    }
}

fn decoder_for<'a>(
    kept: &'a mut Option<(Arc<dyn Backend>, EntropyDecoder)>,
    backend: &Arc<dyn Backend>,
) -> Option<&'a mut EntropyDecoder> {
    if !kept.as_ref().is_some_and(|(owner, _)| Arc::ptr_eq(owner, backend)) {
        *kept = None;
        let decoder = EntropyDecoder::new(GpuBackend::gpu_of(&**backend)?, Tuning::default());
        *kept = Some((Arc::clone(backend), decoder));
    }
    kept.as_mut().map(|kept| &mut kept.1)
}
