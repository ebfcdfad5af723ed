//! Huffman decoding of sequential JPEG on a device. `docs/gpu-jpeg.md` explains the method.

mod batch;
mod frame;
mod lane;
mod tables;
mod unstuff;

use std::sync::Arc;
use std::{fmt, mem};

use super::launcher::{GROUP_ITEMS, Launcher, MAX_GROUPS};
use super::picture::{SampleLayout, output_pitch};
use crate::memory::Planes;
use crate::{Plane, Result};
use batch::Batch;
use frame::ScanShape;
pub use frame::{CodedComponent, CodedFrame, CodedScan, HuffmanCode};
use lane::{Job, Lane};

/// The fields of a piece's record: where the decoder stands at its two ends, how many blocks end
/// in it, and the sum of each component's DC differences.
const PIECE_ENTRY: usize = 0;
const PIECE_EXIT: usize = 1;
const PIECE_BLOCKS: usize = 2;
const PIECE_DC: usize = 4;
/// A frame's flags: two of its pieces disagree, and its bits break a rule.
const STATUS_UNSETTLED: usize = 0;
const STATUS_DAMAGED: usize = 1;

pub(super) const CONSTANTS: [(&str, u32); 10] = [
    ("FIRST_BITS", tables::FIRST_BITS as u32),
    ("SYMBOL_LINK", tables::LINK),
    // The entry of a piece that starts a restart interval.
    ("BORDER_CERTAIN", 1 << 15),
    ("PIECE_WORDS", batch::PIECE_WORDS as u32),
    ("PIECE_ENTRY", PIECE_ENTRY as u32),
    ("PIECE_EXIT", PIECE_EXIT as u32),
    ("PIECE_BLOCKS", PIECE_BLOCKS as u32),
    ("PIECE_DC", PIECE_DC as u32),
    ("STATUS_UNSETTLED", STATUS_UNSETTLED as u32),
    ("STATUS_DAMAGED", STATUS_DAMAGED as u32),
];

/// The longest scan, whose bits can still be counted in a word.
const MAX_SCAN_BYTES: usize = 256 << 20;
/// The most restart intervals in a scan. Each adds a piece, and one group sums over all pieces.
const MAX_SEGMENTS: usize = 1 << 19;
/// A batch of several frames has no more bytes than this in any buffer that the host copies.
const HOST_BYTES: usize = 64 << 20;
/// Nor more than this in any other.
const DEVICE_BYTES: usize = 256 << 20;

/// Calls a function with each number below a count, in any order and on any threads.
pub type Spread<'a> = &'a dyn Fn(usize, &(dyn Fn(usize) + Sync));

/// Where decoded frames go.
pub enum Target<'a> {
    /// To the host: the frame's place in the list, and its pixels.
    Pixels(&'a mut dyn FnMut(usize, &Plane<'_>) -> Result<()>),
    /// To the host: the frame's place, a component's place, and its samples.
    Components(&'a mut dyn FnMut(usize, usize, &Plane<'_>) -> Result<()>),
    /// To planes that every picture fits, with a place for each frame. What the place of a frame
    /// that was not decoded holds afterwards is undefined.
    Planes(&'a mut dyn Planes, &'a [Destination]),
}

/// A frame's place in a set of planes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Destination {
    /// The plane.
    pub slot: usize,
    /// If the frame is one of two fields: its first row, 0 or 1.
    pub field: Option<usize>,
}

/// What became of a frame.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verdict {
    /// It has reached the target.
    Decoded,
    /// Its tables, markers or bits break a rule of JPEG.
    Damaged,
    /// It does not fit the device's buffers or launches.
    TooLarge,
    /// It does not synchronise, and is longer than [`Tuning::serial_bytes`].
    Resistant,
}

/// How the work is cut up. Nothing here changes a result.
#[derive(Clone, Debug)]
pub struct Tuning {
    /// A piece has from 2 to the first to 2 to the second bits; the range is within 5 to 13.
    pub piece_shifts: (usize, usize),
    /// Pieces are as long as leaves a batch this many.
    pub batch_pieces: usize,
    /// The most frames in a batch. The host packs one while the device decodes another.
    pub batch_frames: usize,
    /// A guess starts about so many periods of the codes, mostly MCUs, before its piece.
    pub run_in_periods: usize,
    /// One launch joins 2 to this many runs of pieces.
    pub join_shift: usize,
    /// A work-item that has mended so many symbols starts on no other piece. This keeps launches
    /// to milliseconds, and within the 65,535 turns that lavapipe gives an invocation's loops.
    pub budget: usize,
    /// The longest scan that is mended from start to end, which is slower than the host.
    pub serial_bytes: usize,
}

impl Default for Tuning {
    fn default() -> Self {
        Self {
            piece_shifts: (9, 12),
            batch_pieces: 1 << 15,
            batch_frames: 32,
            run_in_periods: 24,
            join_shift: 4,
            budget: 1 << 15,
            serial_bytes: 1 << 20,
        }
    }
}

impl Tuning {
    /// For a batch whose scans have these lengths in bytes.
    fn piece_shift(&self, lengths: impl Iterator<Item = usize>) -> usize {
        let (least, most) = self.piece_shifts;
        let bytes: usize = lengths.sum();
        (least..=most).rfind(|shift| bytes >> (shift - 3) >= self.batch_pieces).unwrap_or(least)
    }
}

/// Decodes lists of frames of any sizes and tables, and keeps its device memory between them.
pub struct EntropyDecoder {
    launcher: Arc<dyn Launcher>,
    tuning: Tuning,
    /// Each lane, with the memory of its batches.
    lanes: [(Lane, Batch<'static>); 2],
    verdicts: Vec<Verdict>,
    /// The frames that the device can take: the number of each one's batch, and its own.
    taken: Vec<(usize, usize)>,
}

impl EntropyDecoder {
    /// Allocates and compiles nothing yet.
    pub fn new(launcher: Arc<dyn Launcher>, tuning: Tuning) -> Self {
        Self {
            launcher,
            tuning,
            lanes: Default::default(),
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
    /// The device fails, or `target` does.
    pub fn decode(
        &mut self,
        frames: &[&CodedFrame<'_>],
        target: Target<'_>,
        spread: Spread<'_>,
    ) -> Result<&[Verdict]> {
        let (launcher, tuning, verdicts) = (&*self.launcher, &self.tuning, &mut self.verdicts);
        verdicts.clear();
        verdicts.resize(frames.len(), Verdict::Damaged);
        let mut job = Job { launcher, tuning, spread, target, verdicts };
        assign_batches(&mut job, frames, &mut self.taken);
        let [mut lane, mut other] = self.lanes.each_mut();
        let mut running: Option<Batch<'_>> = None;
        // The last round only finishes what the one before it started.
        for members in self.taken.chunk_by(|a, b| a.0 == b.0).map(Some).chain([None]) {
            let mut started = None;
            if let Some(members) = members {
                let batch = started.insert(mem::take(&mut lane.1).recycled());
                batch.fill(members.iter().map(|&(_, index)| (index, frames[index])), tuning);
                lane.0.start(&job, batch)?;
            }
            if let Some(earlier) = mem::replace(&mut running, started) {
                other.0.finish(&mut job, &earlier)?;
                other.1 = earlier.recycled();
            }
            (lane, other) = (other, lane);
        }
        Ok(&self.verdicts)
    }
}

impl fmt::Debug for EntropyDecoder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("EntropyDecoder").finish_non_exhaustive()
    }
}

/// Groups the frames that the device can take.
fn assign_batches(
    job: &mut Job<'_, '_>,
    frames: &[&CodedFrame<'_>],
    taken: &mut Vec<(usize, usize)>,
) {
    let limits = match job.target {
        Target::Pixels(_) => [HOST_BYTES, DEVICE_BYTES, DEVICE_BYTES, HOST_BYTES],
        Target::Components(_) => [HOST_BYTES, DEVICE_BYTES, HOST_BYTES, 0],
        Target::Planes(..) => [HOST_BYTES, DEVICE_BYTES, DEVICE_BYTES, 0],
    };
    taken.clear();
    let (mut batch, mut members, mut left) = (0, 0, [0; 4]);
    for (index, frame) in frames.iter().enumerate().filter(|(_, frame)| frame.is_whole()) {
        let Some(bytes) = demand(job, frame) else {
            job.verdicts[index] = Verdict::TooLarge;
            continue;
        };
        let fits = bytes.iter().zip(left).all(|(&bytes, left)| bytes <= left);
        if !fits || members == job.tuning.batch_frames {
            (batch, members) = (batch + 1, 0);
            left = limits.map(|limit| limit.min(job.launcher.reach()));
        }
        taken.push((batch, index));
        members += 1;
        left = std::array::from_fn(|buffer| left[buffer].saturating_sub(bytes[buffer]));
    }
}

/// Bounds on a frame's bytes of input, state, samples and output, unless it is too large.
fn demand(job: &Job<'_, '_>, frame: &CodedFrame<'_>) -> Option<[usize; 4]> {
    let (picture, layout, reach) = (&frame.picture, frame.picture.layout(), job.launcher.reach());
    let is_short = |scan: &CodedScan<'_>| {
        scan.data.len() <= MAX_SCAN_BYTES
            && ScanShape::new(picture, scan).segments() <= MAX_SEGMENTS
    };
    let mut blocks = layout.components().iter().map(|own| own.columns * own.rows);
    if !frame.scans.iter().all(is_short) || blocks.any(|count| count > MAX_GROUPS * GROUP_ITEMS) {
        return None;
    }
    let output = match &job.target {
        Target::Pixels(_) => lane::output_bytes(picture),
        Target::Planes(planes, _) if output_pitch(picture) * planes.shape().height > reach => {
            return None;
        }
        _ => 0,
    };
    // Company only makes pieces longer.
    let piece_shift = job.tuning.piece_shift(frame.scans.iter().map(|scan| scan.data.len()));
    let (input, state) = batch::demand(frame, piece_shift);
    let bytes = [input, state, SampleLayout::new(picture, 0..layout.mcu_rows()).bytes, output];
    bytes.iter().all(|&bytes| bytes <= reach).then_some(bytes)
}
