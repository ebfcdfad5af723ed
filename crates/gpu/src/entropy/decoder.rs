//! Groups frames into batches, and keeps two of them under way.

use std::mem;

use macroblock_core::limits::check_slot;
use macroblock_core::picture::{CodedFrame, CodedScan};
use macroblock_core::{Error, Result};

use super::batch::{self, Batch};
use super::job::{Job, Spread, Target, Tuning, Verdict};
use super::memory::{self, BatchMemory};
use super::shape::{ScanShape, is_whole};
use crate::gpu::Gpu;
use crate::picture::SampleLayout;
use crate::planes::row_pitch;
use crate::reshape;

/// The longest scan, whose bits can still be counted in a word.
const MAX_SCAN_BYTES: usize = 256 << 20;
/// The most restart intervals in a scan. Each adds a piece, and one group sums over all pieces.
const MAX_SEGMENTS: usize = 1 << 19;
/// A batch of several frames has no more bytes than this in any buffer that the host copies.
const HOST_BYTES: usize = 64 << 20;
/// Nor more than this in any other.
const DEVICE_BYTES: usize = 256 << 20;

/// Decodes lists of frames of any sizes and tables, and keeps its device memory between them.
pub struct EntropyDecoder {
    gpu: Gpu,
    tuning: Tuning,
    /// The device memory and the host memory of each of the two batches.
    halves: [(BatchMemory, Batch<'static>); 2],
    verdicts: Vec<Verdict>,
    /// The frames that the device can take: the number of each one's batch, and its own.
    taken: Vec<(usize, usize)>,
}

impl EntropyDecoder {
    /// Allocates and compiles nothing yet.
    pub fn new(gpu: &Gpu, tuning: Tuning) -> Self {
        Self {
            gpu: gpu.clone(),
            tuning,
            halves: Default::default(),
            verdicts: Vec::new(),
            taken: Vec::new(),
        }
    }

    /// How later calls cut up their work.
    pub fn tuning_mut(&mut self) -> &mut Tuning {
        &mut self.tuning
    }

    /// Decodes what it can of `frames`, and waits for the verdict on each.
    ///
    /// # Errors
    /// The device fails, `target` does, or a frame does not fit its place in `target`.
    pub fn decode(
        &mut self,
        frames: &[&CodedFrame<'_>],
        target: Target<'_>,
        spread: Spread<'_>,
    ) -> Result<&[Verdict]> {
        let (gpu, tuning, verdicts) = (&self.gpu, &self.tuning, &mut self.verdicts);
        if let Target::Planes(planes, places) = &target {
            for (index, frame) in frames.iter().enumerate() {
                let place =
                    places.get(index).ok_or_else(|| Error::invalid("a frame has no place"))?;
                let (shape, fields) = (planes.shape(), 1 + usize::from(place.field.is_some()));
                if frame.plane_size() != (shape.row_bytes(), shape.height / fields)
                    || (frame.reshape.is_some() && fields > 1)
                {
                    return Err(Error::invalid("a frame does not fit its plane"));
                }
                check_slot("field", place.field.unwrap_or(0), fields)?;
            }
        }
        verdicts.clear();
        verdicts.resize(frames.len(), Verdict::Damaged);
        let mut job = Job { gpu, tuning, spread, target, verdicts };
        assign_batches(&mut job, frames, &mut self.taken);
        let [mut next, mut other] = self.halves.each_mut();
        let mut running: Option<Batch<'_>> = None;
        // The last round only finishes what the one before it started.
        for members in self.taken.chunk_by(|a, b| a.0 == b.0).map(Some).chain([None]) {
            let mut started = None;
            if let Some(members) = members {
                let batch = started.insert(mem::take(&mut next.1).recycled());
                batch.fill(members.iter().map(|&(_, index)| (index, frames[index])), tuning);
                next.0.start(&job, batch)?;
            }
            if let Some(earlier) = mem::replace(&mut running, started) {
                other.0.finish(&mut job, &earlier)?;
                other.1 = earlier.recycled();
            }
            (next, other) = (other, next);
        }
        Ok(&self.verdicts)
    }
}

/// Groups the frames that the device can take.
fn assign_batches(
    job: &mut Job<'_, '_>,
    frames: &[&CodedFrame<'_>],
    taken: &mut Vec<(usize, usize)>,
) {
    let limits = match job.target {
        Target::Pixels(_) => [HOST_BYTES, DEVICE_BYTES, DEVICE_BYTES, HOST_BYTES, DEVICE_BYTES],
        Target::Components(_) => [HOST_BYTES, DEVICE_BYTES, HOST_BYTES, 0, DEVICE_BYTES],
        Target::Planes(..) => [HOST_BYTES, DEVICE_BYTES, DEVICE_BYTES, 0, DEVICE_BYTES],
    };
    taken.clear();
    let (mut batch, mut members, mut left) = (0, 0, [0; 5]);
    for (index, frame) in frames.iter().enumerate().filter(|(_, frame)| is_whole(frame)) {
        let Some(bytes) = demand(job, frame) else {
            job.verdicts[index] = Verdict::TooLarge;
            continue;
        };
        let fits = bytes.iter().zip(left).all(|(&bytes, left)| bytes <= left);
        if !fits || members == job.tuning.batch_frames {
            (batch, members) = (batch + 1, 0);
            left = limits.map(|limit| limit.min(job.gpu.limits().binding_bytes));
        }
        taken.push((batch, index));
        members += 1;
        left = std::array::from_fn(|buffer| left[buffer].saturating_sub(bytes[buffer]));
    }
}

/// Bounds on a frame's bytes of input, state, samples and output, and in each buffer for reshaping.
/// There are none for a frame that is too large.
fn demand(job: &Job<'_, '_>, frame: &CodedFrame<'_>) -> Option<[usize; 5]> {
    let (picture, layout, limit) =
        (&frame.picture, frame.picture.layout(), job.gpu.limits().binding_bytes);
    let is_short = |scan: &CodedScan<'_>| {
        scan.data.len() <= MAX_SCAN_BYTES
            && ScanShape::new(picture, scan).segments() <= MAX_SEGMENTS
    };
    if !frame.scans.iter().all(is_short) {
        return None;
    }
    let output = match &job.target {
        Target::Pixels(_) => memory::output_bytes(frame),
        Target::Planes(planes, _) if row_pitch(planes.shape()) * planes.shape().height > limit => {
            return None;
        }
        _ => 0,
    };
    let reshaping = match &frame.reshape {
        Some(plan) => reshape::demand(plan).ok()?.max(memory::pixel_bytes(picture)),
        None => 0,
    };
    // Company only makes pieces longer.
    let piece_shift = job.tuning.piece_shift(frame.scans.iter().map(|scan| scan.data.len()));
    let (input, state) = batch::demand(frame, piece_shift);
    let bytes =
        [input, state, SampleLayout::new(picture, 0..layout.mcu_rows()).bytes, output, reshaping];
    bytes.iter().all(|&bytes| bytes <= limit).then_some(bytes)
}
