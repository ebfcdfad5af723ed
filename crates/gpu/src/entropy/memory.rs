//! The device memory of one batch, and the kernels that run on it.

use std::sync::Arc;

use macroblock_core::idct::Scale;
use macroblock_core::picture::{CodedFrame, MAX_COMPONENTS, Picture};
use macroblock_core::{Plane, Result};

use super::batch::{Batch, BatchFrame};
use super::job::{Destination, Job, Target, Verdict};
use super::kernels::{self, HuffmanWork, STATUS_DAMAGED, STATUS_UNSETTLED, STATUS_WORDS};
use super::loss::refuse_lossy;
use crate::device::ALIGNMENT;
use crate::executor::{Extent, Launches};
use crate::idct::BLOCK_WORK;
use crate::picture::{PixelTarget, output_pitch, source_of};
use crate::planes::GpuPlanes;
use crate::reshape::{Prepared, Reshaper, Roughness};
use crate::scratch::Scratch;
use crate::slots::View;
use crate::ticket::{Pool, Ticket};

/// The most serial launches in a submission. Each may take milliseconds.
const SERIAL_LAUNCHES: usize = 32;

/// Bytes from row to row of a frame's output.
fn pitch_of(frame: &CodedFrame<'_>) -> usize {
    frame.plane_size().0.next_multiple_of(16)
}

/// The bytes of a frame's output on its way to the host.
pub(super) fn output_bytes(frame: &CodedFrame<'_>) -> usize {
    (pitch_of(frame) * frame.plane_size().1).next_multiple_of(ALIGNMENT)
}

/// The bytes of a picture that waits to be reshaped.
pub(super) fn pixel_bytes(picture: &Picture) -> usize {
    (output_pitch(picture) * picture.height()).next_multiple_of(ALIGNMENT)
}

#[derive(Default)]
pub(super) struct BatchMemory {
    input: Scratch,
    state: Scratch,
    samples: Scratch,
    output: Scratch,
    /// The pixels of the frames that are to be reshaped.
    waiting: Scratch,
    reshaper: Reshaper,
    /// Several threads' batches are more than the device's own pool keeps, and pinning is slow.
    readback: Arc<Pool>,
    /// What the batch that is under way sends to the host.
    downloads: Option<Downloads>,
}

struct Downloads {
    /// The frames' flags, and then their sampled MCUs.
    flags: Ticket,
    /// The pixels or the samples, unless they stay on the device.
    pictures: Option<Ticket>,
    roughness: Roughness,
}

impl BatchMemory {
    /// Uploads a batch and starts its kernels.
    pub(super) fn start(&mut self, job: &Job<'_, '_>, batch: &mut Batch<'_>) -> Result<()> {
        self.downloads = None;
        self.input.upload(job.gpu, 4 * batch.input_words, |input| {
            batch.pack(bytemuck::cast_slice_mut(input), job.tuning, job.spread);
            Ok(())
        })?;
        if !batch.scans.is_empty() {
            self.downloads = Some(self.launch(job, batch, 0)?);
        }
        Ok(())
    }

    /// Waits for a batch, and hands over its verdicts and what the host is to get.
    pub(super) fn finish(&mut self, job: &mut Job<'_, '_>, batch: &Batch<'_>) -> Result<()> {
        let Some(mut downloads) = self.downloads.take() else { return Ok(()) };
        let unsettled = judge(job, batch, downloads.flags.bytes()?);
        if unsettled > 0 {
            downloads = self.launch(job, batch, unsettled)?;
            judge(job, batch, downloads.flags.bytes()?);
        }
        refuse_lossy(job, batch, downloads.flags.bytes()?)?;
        for (number, (frame, plan)) in batch.reshaped().enumerate() {
            if job.verdicts[frame.index] == Verdict::Decoded
                && !downloads.roughness.is_smooth(number, plan)?
            {
                job.verdicts[frame.index] = Verdict::Rough;
            }
        }
        let Some(pictures) = &mut downloads.pictures else { return Ok(()) };
        let (bytes, mut offset) = (pictures.bytes()?, 0);
        for frame in &batch.frames {
            let picture = &frame.coded.picture;
            match &mut job.target {
                _ if job.verdicts[frame.index] != Verdict::Decoded => {}
                Target::Pixels(deliver) => {
                    let ((width, height), pitch) =
                        (frame.coded.plane_size(), pitch_of(frame.coded));
                    let pixels = Plane::with_stride(&bytes[offset..], width, height, pitch)?;
                    deliver(frame.index, &pixels)?;
                }
                Target::Components(deliver) => {
                    let components = picture.components().iter().map(|own| own.layout);
                    for (number, (own, plane)) in components.zip(&frame.samples.planes).enumerate()
                    {
                        let bytes = &bytes[frame.samples_offset + plane.offset..];
                        let samples =
                            Plane::with_stride(bytes, own.width, own.height, plane.pitch())?;
                        deliver(frame.index, number, &samples)?;
                    }
                }
                Target::Planes(..) => {}
            }
            offset += output_bytes(frame.coded);
        }
        Ok(())
    }

    /// Starts every kernel and download. The first `serial` pieces of each scan are also mended
    /// one after another, which is slow but cannot fail.
    fn launch(&mut self, job: &Job<'_, '_>, batch: &Batch<'_>, serial: usize) -> Result<Downloads> {
        let gpu = job.gpu;
        let input = self.input.fit(gpu, 4 * batch.input_words)?;
        let state = self.state.fit(gpu, 4 * batch.state_words)?;
        let samples = self.samples.fit(gpu, batch.samples_bytes)?;
        let host_bytes = batch.frames.iter().map(|frame| output_bytes(frame.coded)).sum();
        let for_host = match job.target {
            Target::Pixels(_) => Some(self.output.fit(gpu, host_bytes)?),
            Target::Components(_) => Some(samples),
            Target::Planes(..) => None,
        };
        let sources = batch.reshaped().scan(0, |start, (frame, plan)| {
            let source = source_of(&frame.coded.picture, plan, *start);
            *start += pixel_bytes(&frame.coded.picture);
            Some(source)
        });
        let waiting_bytes = batch.reshaped().map(|(own, _)| pixel_bytes(&own.coded.picture)).sum();
        let reshaping = match self.reshaper.prepare(gpu, sources)? {
            Some(prepared) => Some((prepared, self.waiting.fit(gpu, waiting_bytes)?)),
            None => None,
        };
        gpu.run(|launches| {
            launch_entropy(launches, job, batch, serial, [input, state, samples])?;
            let waiting = reshaping.as_ref().map(|(_, waiting)| *waiting);
            launch_pixels(launches, job, batch, (samples, waiting), for_host)?;
            let Some((prepared, waiting)) = &reshaping else { return Ok(()) };
            prepared.launch_first(launches, *waiting)?;
            launch_outputs(launches, job, batch, prepared, for_host)
        })?;
        Ok(Downloads {
            roughness: reshaping
                .map(|(prepared, _)| prepared.roughness())
                .transpose()?
                .unwrap_or_default(),
            pictures: for_host
                .map(|view| gpu.download_through(&self.readback, [view]))
                .transpose()?,
            flags: gpu.download([state.part(0..4 * batch.report_words)])?,
        })
    }
}

/// Reads the frames' flags. Returns the most pieces in a scan that is to be mended serially.
fn judge(job: &mut Job<'_, '_>, batch: &Batch<'_>, flags: &[u8]) -> usize {
    let (words, mut unsettled): (&[u32], _) = (bytemuck::cast_slice(flags), 0);
    for scan in &batch.scans {
        let is_set = |flag: usize| words[STATUS_WORDS * scan.frame + flag] != 0;
        job.verdicts[batch.frames[scan.frame].index] =
            match [STATUS_UNSETTLED, STATUS_DAMAGED].map(is_set) {
                [true, _] => Verdict::Resistant,
                [_, true] => Verdict::Damaged,
                _ => Verdict::Decoded,
            };
        if is_set(STATUS_UNSETTLED) && scan.coded.data.len() <= job.tuning.serial_bytes {
            unsettled = unsettled.max(scan.pieces);
        }
    }
    unsettled
}

/// Whether the output of `b` has the size of that of `a`, and comes straight after it.
fn outputs_follow(job: &Job<'_, '_>, a: &BatchFrame<'_>, b: &BatchFrame<'_>) -> bool {
    let in_order = match job.target {
        Target::Planes(_, places) => {
            places[b.index] == Destination { slot: places[a.index].slot + 1, ..places[a.index] }
        }
        _ => true,
    };
    in_order && a.coded.plane_size() == b.coded.plane_size()
}

/// Where the outputs from that of `first` on go, and its first row if it is a field. For the host
/// they start at `offset`.
fn output_of<'a>(
    job: &'a Job<'_, '_>,
    first: &BatchFrame<'_>,
    for_host: Option<View<'a>>,
    offset: usize,
) -> Result<Option<(View<'a>, Option<usize>)>> {
    Ok(match (&job.target, for_host) {
        (Target::Pixels(_), Some(view)) => {
            Some((view.pieces(offset, output_bytes(first.coded)), None))
        }
        (Target::Planes(planes, places), _) => {
            let Destination { slot, field } = places[first.index];
            Some((GpuPlanes::on(job.gpu, &**planes)?.rows(slot).view, field))
        }
        _ => None,
    })
}

/// From samples to pixels, with one launch for each run of frames that are alike. Those that are
/// to be reshaped go to `waiting`.
fn launch_pixels(
    launches: &mut Launches<'_>,
    job: &Job<'_, '_>,
    batch: &Batch<'_>,
    (samples, waiting): (View<'_>, Option<View<'_>>),
    for_host: Option<View<'_>>,
) -> Result<()> {
    let follows = |a: &BatchFrame<'_>, b: &BatchFrame<'_>| {
        let shape = |CodedFrame { picture, reshape, .. }: &CodedFrame<'_>| {
            let steps = (picture.scale(), picture.transform(), picture.format(), reshape.is_some());
            (*picture.layout(), picture.frame().width(), steps)
        };
        outputs_follow(job, a, b)
            && a.is_regular
            && b.is_regular
            && shape(a.coded) == shape(b.coded)
    };
    let (mut offset, mut waiting_offset) = (0, 0);
    for run in batch.frames.chunk_by(follows) {
        let (first, picture) = (&run[0], &run[0].coded.picture);
        let target = match waiting.filter(|_| first.coded.reshape.is_some()) {
            Some(waiting) => {
                let view = waiting.pieces(waiting_offset, pixel_bytes(picture));
                waiting_offset += run.len() * pixel_bytes(picture);
                Some((view, None))
            }
            None => output_of(job, first, for_host, offset)?,
        };
        offset += run.len() * output_bytes(first.coded);
        if let Some((view, field)) = target.filter(|_| first.is_regular) {
            let samples = samples.pieces(first.samples_offset, first.samples.bytes);
            let output =
                PixelTarget { view, pitch: output_pitch(picture), pictures: run.len(), field };
            first.samples.launch_pixels(job.gpu, launches, picture, samples, output)?;
        }
    }
    Ok(())
}

/// Finishes the frames that are reshaped, with one launch for each run of outputs that are alike.
fn launch_outputs(
    launches: &mut Launches<'_>,
    job: &Job<'_, '_>,
    batch: &Batch<'_>,
    prepared: &Prepared<'_>,
    for_host: Option<View<'_>>,
) -> Result<()> {
    let kind =
        |frame: &BatchFrame<'_>| frame.coded.reshape.map(|plan| (plan.channels, plan.storage));
    let (mut offset, mut done) = (0, 0);
    for run in batch.frames.chunk_by(|a, b| outputs_follow(job, a, b) && kind(a) == kind(b)) {
        let first = &run[0];
        if let Some((plan, (view, _))) =
            first.coded.reshape.as_ref().zip(output_of(job, first, for_host, offset)?)
        {
            prepared.launch_second(
                launches,
                (done, run.len(), plan),
                (view, pitch_of(first.coded)),
            )?;
            done += run.len();
        }
        offset += run.len() * output_bytes(first.coded);
    }
    Ok(())
}

/// From coded bits to samples. The views are the input, the state and the samples.
fn launch_entropy(
    launches: &mut Launches<'_>,
    job: &Job<'_, '_>,
    batch: &Batch<'_>,
    serial: usize,
    views: [View<'_>; 3],
) -> Result<()> {
    let compile = |kernel| job.gpu.compile(kernel, &[("REDUCED", 0)]);
    let (guess, mend, sum) =
        (compile(&kernels::GUESS)?, compile(&kernels::MEND)?, compile(&kernels::SUM)?);
    let is_reduced = batch.frames.iter().any(|frame| frame.coded.picture.scale() != Scale::Full);
    let index = compile(&kernels::INDEX)?;
    let blocks = job.gpu.compile(&kernels::BLOCKS, &[("REDUCED", is_reduced.into())])?;
    let (scans, budget, none) = (batch.scans.len(), job.tuning.budget, HuffmanWork::default());
    let pieces = batch.scans.iter().map(|scan| scan.pieces).max().unwrap_or(0);
    // A row of groups serves a scan, and a work-item decodes about one piece.
    let for_each_scan =
        |items| Extent::items(&guess, items, scans).item_work(16 << batch.piece_shift);

    launches.launch(&guess, &none, for_each_scan(pieces), &views)?;
    // Runs of pieces that agree within themselves grow by a factor until one spans the scan.
    let mut step = 1;
    while step < pieces {
        let stride = step << job.tuning.join_shift;
        // Whole groups give the frames of a clip the same parameters, which then need no upload.
        let items = (pieces - step).div_ceil(stride).next_multiple_of(mend.group()[0]);
        let span = stride - step;
        let joining = HuffmanWork { first: step, stride, items, span, step, budget, ..none };
        launches.launch(&mend, &joining, for_each_scan(items), &views)?;
        step = stride;
    }
    // A symbol takes at least a bit, so these launches never give up, and each is short.
    let span = (budget >> batch.piece_shift).max(1);
    for (number, first) in (1..serial).step_by(span).enumerate() {
        if number % SERIAL_LAUNCHES == 0 {
            launches.flush()?;
        }
        let in_turn = HuffmanWork { first, items: 1, span, step: 1, budget, ..none };
        launches.launch(&mend, &in_turn, for_each_scan(1), &views)?;
    }
    let summing = |summed| HuffmanWork { summed, ..none };
    launches.launch(&sum, &summing(kernels::PIECE_BLOCKS), Extent::groups(1, scans), &views)?;
    launches.launch(&index, &none, for_each_scan(pieces), &views)?;
    launches.launch(
        &sum,
        &summing(kernels::PIECE_DC),
        Extent::groups(MAX_COMPONENTS, scans),
        &views,
    )?;
    let of_parts = HuffmanWork { parts: batch.parts, ..none };
    let for_each_part =
        |items| Extent::items(&blocks, items, batch.part_count).item_work(2 * BLOCK_WORK);
    if batch.sampled_blocks > 0 {
        let sample = compile(&kernels::SAMPLE)?;
        launches.launch(&sample, &of_parts, for_each_part(batch.sampled_blocks), &views)?;
    }
    launches.launch(&blocks, &of_parts, for_each_part(batch.part_blocks), &views)
}
