//! The device memory of one batch, and the kernels that run on it.

use arrayvec::ArrayVec;

use super::batch::{Batch, BatchFrame, STATUS_WORDS};
use super::{Destination, Spread, Target, Tuning, Verdict};
use super::{PIECE_BLOCKS, PIECE_DC, STATUS_DAMAGED, STATUS_UNSETTLED};
use crate::kernels::launcher::{ALIGNMENT, Growing};
use crate::kernels::picture::output_pitch;
use crate::kernels::{Buffer, GROUP_ITEMS, Kernel, Launch, Launcher, Memory, Placement};
use crate::memory::Planes;
use crate::picture::{MAX_COMPONENTS, Picture};
use crate::{Plane, Result};

/// The most launches that go to a device at once, since a watchdog may time them together.
const SUBMISSION: usize = 64;

/// The bytes of a picture that is on its way to the host.
pub(super) fn output_bytes(picture: &Picture) -> usize {
    (output_pitch(picture) * picture.height()).next_multiple_of(ALIGNMENT)
}

#[derive(Default)]
pub(super) struct Lane {
    input: Growing,
    state: Growing,
    samples: Growing,
    output: Growing,
}

/// What all batches of one call have in common.
pub(super) struct Job<'a, 'b> {
    pub(super) launcher: &'a dyn Launcher,
    pub(super) tuning: &'a Tuning,
    pub(super) spread: Spread<'a>,
    pub(super) target: Target<'b>,
    pub(super) verdicts: &'a mut [Verdict],
}

/// Launches on their way to a device.
struct Submission<'a> {
    launcher: &'a dyn Launcher,
    waiting: ArrayVec<Launch<'a>, SUBMISSION>,
}

impl<'a> Submission<'a> {
    fn push(&mut self, launch: Launch<'a>) -> Result<()> {
        if self.waiting.is_full() {
            self.launcher.launch(&self.waiting)?;
            self.waiting.clear();
        }
        self.waiting.push(launch);
        Ok(())
    }

    fn send(self) -> Result<()> {
        self.launcher.launch(&self.waiting)
    }
}

impl Lane {
    /// Uploads a batch and starts its kernels.
    pub(super) fn start(&mut self, job: &Job<'_, '_>, batch: &mut Batch<'_>) -> Result<()> {
        let bytes = 4 * batch.input_words;
        let input = self.input.fit(job.launcher, bytes)?;
        batch.pack(bytemuck::cast_slice_mut(input.staging()?), job.tuning, job.spread);
        if batch.scans.is_empty() {
            return Ok(());
        }
        input.upload(bytes)?;
        self.launch(job, batch, 0)
    }

    /// Waits for a batch, and hands over its verdicts and what the host is to get.
    pub(super) fn finish(&mut self, job: &mut Job<'_, '_>, batch: &Batch<'_>) -> Result<()> {
        if batch.scans.is_empty() {
            return Ok(());
        }
        let unsettled = self.judge(job, batch)?;
        if unsettled > 0 {
            self.launch(job, batch, unsettled)?;
            self.judge(job, batch)?;
        }
        let is_decoded = |frame: &BatchFrame<'_>| job.verdicts[frame.index] == Verdict::Decoded;
        match &mut job.target {
            Target::Planes(..) => Ok(()),
            Target::Pixels(deliver) => self.output.current()?.read(&mut |mut bytes| {
                for frame in &batch.frames {
                    let picture = &frame.coded.picture;
                    let (width, pitch) = (picture.row_bytes(), output_pitch(picture));
                    if is_decoded(frame) {
                        deliver(
                            frame.index,
                            &Plane::with_stride(bytes, width, picture.height(), pitch)?,
                        )?;
                    }
                    bytes = &bytes[output_bytes(picture)..];
                }
                Ok(())
            }),
            Target::Components(deliver) => self.samples.current()?.read(&mut |bytes| {
                for frame in batch.frames.iter().filter(|frame| is_decoded(frame)) {
                    let components = frame.coded.picture.components().iter().map(|own| own.layout);
                    for (number, (own, plane)) in components.zip(&frame.samples.planes).enumerate()
                    {
                        let bytes = &bytes[frame.samples_offset + plane.offset..];
                        let samples =
                            Plane::with_stride(bytes, own.width, own.height, plane.pitch())?;
                        deliver(frame.index, number, &samples)?;
                    }
                }
                Ok(())
            }),
        }
    }

    /// Reads the frames' flags. Returns the most pieces in a scan that is to be mended serially.
    fn judge(&mut self, job: &mut Job<'_, '_>, batch: &Batch<'_>) -> Result<usize> {
        let mut unsettled = 0;
        self.state.current()?.read(&mut |bytes| {
            let is_set = |frame, flag| bytes[4 * (STATUS_WORDS * frame + flag)..][..4] != [0; 4];
            for scan in &batch.scans {
                let flags = [STATUS_UNSETTLED, STATUS_DAMAGED].map(|flag| is_set(scan.frame, flag));
                job.verdicts[batch.frames[scan.frame].index] = match flags {
                    [true, _] => Verdict::Resistant,
                    [_, true] => Verdict::Damaged,
                    _ => Verdict::Decoded,
                };
                if flags[0] && scan.coded.data.len() <= job.tuning.serial_bytes {
                    unsettled = unsettled.max(scan.pieces);
                }
            }
            Ok(())
        })?;
        Ok(unsettled)
    }

    /// Starts every kernel and download. The first `serial` pieces of each scan are also mended
    /// one after another, which is slow but cannot fail.
    fn launch(&mut self, job: &Job<'_, '_>, batch: &Batch<'_>, serial: usize) -> Result<()> {
        let launcher = job.launcher;
        let input = Memory::Buffer(self.input.current()?, 0);
        let state = self.state.fit(launcher, 4 * batch.state_words)?;
        let samples = self.samples.fit(launcher, batch.samples_bytes)?;
        let mut launches = Submission { launcher, waiting: ArrayVec::new() };
        let memory = [input, Memory::Buffer(state, 0), Memory::Buffer(samples, 0)];
        add_entropy_launches(&mut launches, batch, job.tuning, serial, &memory)?;

        match &job.target {
            Target::Pixels(_) => {
                let bytes =
                    batch.frames.iter().map(|frame| output_bytes(&frame.coded.picture)).sum();
                let output = self.output.fit(launcher, bytes)?;
                add_host_pixels(&mut launches, batch, samples, output)?;
                launches.send()?;
                output.download(bytes)?;
            }
            Target::Components(_) => {
                launches.send()?;
                samples.download(batch.samples_bytes)?;
            }
            Target::Planes(planes, places) => {
                add_resident_pixels(&mut launches, batch, samples, (&**planes, places))?;
                launches.send()?;
            }
        }
        state.download(4 * STATUS_WORDS * batch.frames.len())
    }
}

/// Whether one launch can turn the samples of both into pixels.
fn are_alike(a: &BatchFrame<'_>, b: &BatchFrame<'_>) -> bool {
    let shape = |picture: &Picture| (*picture.layout(), picture.transform(), picture.format());
    a.is_regular && b.is_regular && shape(&a.coded.picture) == shape(&b.coded.picture)
}

fn pixels<'a>(
    run: &[BatchFrame<'_>],
    field: Option<usize>,
    samples: &'a dyn Buffer,
    output: (Memory<'a>, Placement),
) -> Launch<'a> {
    let samples = Memory::Buffer(samples, run[0].samples_offset);
    run[0].samples.pixels(&run[0].coded.picture, (run.len(), field), samples, output)
}

fn add_host_pixels<'a>(
    launches: &mut Submission<'a>,
    batch: &Batch<'_>,
    samples: &'a dyn Buffer,
    output: &'a dyn Buffer,
) -> Result<()> {
    let mut offset = 0;
    for run in batch.frames.chunk_by(are_alike) {
        let picture = &run[0].coded.picture;
        let place = Placement {
            pitch: output_pitch(picture),
            stride: output_bytes(picture),
            slots: run.len(),
        };
        if run[0].is_regular {
            launches.push(pixels(run, None, samples, (Memory::Buffer(output, offset), place)))?;
        }
        offset += place.stride * run.len();
    }
    Ok(())
}

fn add_resident_pixels<'a>(
    launches: &mut Submission<'a>,
    batch: &Batch<'_>,
    samples: &'a dyn Buffer,
    (planes, places): (&'a dyn Planes, &[Destination]),
) -> Result<()> {
    let launcher = launches.launcher;
    let follows = |a: &BatchFrame<'_>, b: &BatchFrame<'_>| {
        let (a, b, alike) = (places[a.index], places[b.index], are_alike(a, b));
        alike && b == Destination { slot: a.slot + 1, ..a }
    };
    for mut run in batch.frames.chunk_by(follows).filter(|run| run[0].is_regular) {
        while let Some(first) = run.first() {
            let Destination { slot, field } = places[first.index];
            let place = launcher.placement(planes, slot)?;
            let count = run.len().min(place.run(launcher.reach()));
            let memory = place.memory(planes, slot, count, 0..planes.shape().height);
            launches.push(pixels(&run[..count], field, samples, (memory, place)))?;
            run = &run[count..];
        }
    }
    Ok(())
}

/// From coded bits to samples. `memory` is the input, the state and the samples.
fn add_entropy_launches<'a>(
    launches: &mut Submission<'a>,
    batch: &Batch<'_>,
    tuning: &Tuning,
    serial: usize,
    memory: &[Memory<'a>; 3],
) -> Result<()> {
    let pieces = batch.scans.iter().map(|scan| scan.pieces).max().unwrap_or(0);
    let mut for_each_scan = |kernel, items, arguments: &[usize]| {
        let arguments = arguments.iter().copied();
        launches.push(Launch::new(kernel, [items, batch.scans.len(), 1], arguments, &memory[..2]))
    };
    for_each_scan(Kernel::Guess, pieces, &[])?;
    // Runs of pieces that agree within themselves grow by a factor until one spans the scan.
    let mut step = 1;
    while step < pieces {
        let stride = step << tuning.join_shift;
        let items = (pieces - step).div_ceil(stride);
        for_each_scan(
            Kernel::Mend,
            items,
            &[step, stride, stride - step, step, items, tuning.budget],
        )?;
        step = stride;
    }
    // A symbol takes at least a bit, so these launches never give up, and each is short.
    let span = (tuning.budget >> batch.piece_shift).max(1);
    for first in (1..serial).step_by(span) {
        for_each_scan(Kernel::Mend, 1, &[first, 0, span, 1, 1, tuning.budget])?;
    }
    for_each_scan(Kernel::Sum, GROUP_ITEMS, &[PIECE_BLOCKS])?;
    for_each_scan(Kernel::Index, pieces, &[])?;
    for_each_scan(Kernel::Sum, GROUP_ITEMS * MAX_COMPONENTS, &[PIECE_DC])?;
    let blocks = [batch.part_blocks, batch.part_count, 1];
    launches.push(Launch::new(Kernel::Blocks, blocks, [batch.parts], memory))
}
