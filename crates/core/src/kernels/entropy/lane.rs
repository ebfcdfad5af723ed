//! The device memory of one batch, and the kernels that run on it.

use super::batch::{Batch, BatchFrame, STATUS_WORDS};
use super::{PIECE_BLOCKS, PIECE_DC, STATUS_DAMAGED, STATUS_UNSETTLED};
use super::{Spread, Target, Tuning, Verdict};
use crate::kernels::launcher::{ALIGNMENT, Growing};
use crate::kernels::picture::output_pitch;
use crate::kernels::{GROUP_ITEMS, Kernel, Launch, Launcher, Memory, Placement};
use crate::picture::{MAX_COMPONENTS, Picture};
use crate::{Plane, Result};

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
    pub(super) verdicts: Vec<Verdict>,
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
                        deliver(frame.index, &Plane::with_stride(bytes, width, picture.height(), pitch)?)?;
                    }
                    bytes = &bytes[output_bytes(picture)..];
                }
                Ok(())
            }),
            Target::Components(deliver) => self.samples.current()?.read(&mut |bytes| {
                for frame in batch.frames.iter().filter(|frame| is_decoded(frame)) {
                    let components = frame.coded.picture.components().iter().map(|own| own.layout);
                    for (number, (own, plane)) in components.zip(&frame.samples.planes).enumerate() {
                        let bytes = &bytes[frame.samples_offset + plane.offset..];
                        let samples = Plane::with_stride(bytes, own.width, own.height, plane.pitch())?;
                        deliver(frame.index, number, &samples)?;
                    }
                }
                Ok(())
            }),
        }
    }

    /// Reads the frames' flags. Returns the most pieces in a scan whose pieces do not agree yet.
    fn judge(&mut self, job: &mut Job<'_, '_>, batch: &Batch<'_>) -> Result<usize> {
        let mut unsettled = 0;
        self.state.current()?.read(&mut |bytes| {
            let is_set = |frame, flag| bytes[4 * (STATUS_WORDS * frame + flag)..][..4] != [0; 4];
            for scan in &batch.scans {
                if is_set(scan.frame, STATUS_UNSETTLED) {
                    unsettled = unsettled.max(scan.pieces);
                } else if !is_set(scan.frame, STATUS_DAMAGED) {
                    job.verdicts[batch.frames[scan.frame].index] = Verdict::Decoded;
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
        let mut launches = Vec::new();
        let memory = [input, Memory::Buffer(state, 0), Memory::Buffer(samples, 0)];
        add_entropy_launches(&mut launches, batch, job.tuning, serial, &memory);

        let pixels = |frames: &[BatchFrame<'_>], output| {
            let BatchFrame { coded, samples: layout, samples_offset, .. } = &frames[0];
            layout.pixels(&coded.picture, frames.len(), Memory::Buffer(samples, *samples_offset), output)
        };
        let alike = |a: &BatchFrame<'_>, b: &BatchFrame<'_>| {
            a.is_regular && b.is_regular && have_one_shape(&a.coded.picture, &b.coded.picture)
        };
        match &job.target {
            Target::Pixels(_) => {
                let bytes = batch.frames.iter().map(|frame| output_bytes(&frame.coded.picture)).sum();
                let (output, mut offset) = (self.output.fit(launcher, bytes)?, 0);
                for run in batch.frames.chunk_by(alike) {
                    let picture = &run[0].coded.picture;
                    let (pitch, stride) = (output_pitch(picture), output_bytes(picture));
                    if run[0].is_regular {
                        let place = Placement { pitch, stride, slots: run.len() };
                        launches.push(pixels(run, (Memory::Buffer(output, offset), place)));
                    }
                    offset += stride * run.len();
                }
                launcher.launch(&launches)?;
                output.download(bytes)?;
            }
            Target::Components(_) => {
                launcher.launch(&launches)?;
                samples.download(batch.samples_bytes)?;
            }
            Target::Planes(planes, slots) => {
                let runs = batch.frames.chunk_by(|a, b| alike(a, b) && slots[a.index] + 1 == slots[b.index]);
                for mut run in runs.filter(|run| run[0].is_regular) {
                    while let Some(first) = run.first() {
                        let (slot, rows) = (slots[first.index], 0..first.coded.picture.height());
                        let place = launcher.placement(&**planes, slot)?;
                        let now;
                        (now, run) = run.split_at(run.len().min(place.run(launcher.reach())));
                        launches.push(pixels(now, (place.memory(&**planes, slot, now.len(), rows), place)));
                    }
                }
                launcher.launch(&launches)?;
            }
        }
        state.download(4 * STATUS_WORDS * batch.frames.len())
    }
}

/// Whether one launch can turn the samples of both into pixels.
fn have_one_shape(a: &Picture, b: &Picture) -> bool {
    (a.layout(), a.transform(), a.format()) == (b.layout(), b.transform(), b.format())
}

/// From coded bits to samples. `memory` is the input, the state and the samples.
fn add_entropy_launches<'a>(
    launches: &mut Vec<Launch<'a>>,
    batch: &Batch<'_>,
    tuning: &Tuning,
    serial: usize,
    memory: &[Memory<'a>; 3],
) {
    let pieces = batch.scans.iter().map(|scan| scan.pieces).max().unwrap_or(0);
    let mut for_each_scan = |kernel, items, arguments: &[usize]| {
        let arguments = arguments.iter().copied();
        launches.push(Launch::new(kernel, [items, batch.scans.len(), 1], arguments, &memory[..2]));
    };
    for_each_scan(Kernel::Guess, pieces, &[]);
    // Runs of pieces that agree within themselves grow by a factor until one spans the scan.
    let mut step = 1;
    while step < pieces {
        let stride = step << tuning.join_shift;
        let items = (pieces - step).div_ceil(stride);
        for_each_scan(Kernel::Mend, items, &[step, stride, stride - step, step, items, tuning.budget]);
        step = stride;
    }
    // A symbol takes at least a bit, so these launches never give up, and each is short.
    let span = (tuning.budget >> batch.piece_shift).max(1);
    for first in (1..serial).step_by(span) {
        for_each_scan(Kernel::Mend, 1, &[first, 0, span, 1, 1, tuning.budget]);
    }
    for_each_scan(Kernel::Sum, GROUP_ITEMS, &[PIECE_BLOCKS]);
    for_each_scan(Kernel::Index, pieces, &[]);
    for_each_scan(Kernel::Sum, GROUP_ITEMS * MAX_COMPONENTS, &[PIECE_DC]);
    let blocks = [batch.part_blocks, batch.part_count, 1];
    launches.push(Launch::new(Kernel::Blocks, blocks, [batch.parts], memory));
}
