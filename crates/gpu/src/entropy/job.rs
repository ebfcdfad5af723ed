//! What a caller asks of the decoder, and what it hears back.

use macroblock_core::memory::Planes;
use macroblock_core::{Plane, Result};

use crate::gpu::Gpu;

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
    /// It has too much fine detail to be resized from its scale.
    Rough,
}

/// How the work is cut up. Nothing here changes a result.
#[derive(Clone, Debug)]
pub struct Tuning {
    /// The least and the most that the logarithm of a piece's bits may be. Both are from 5 to 13.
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
    /// to milliseconds, and within the 65,535 turns that llvmpipe gives a work-item's loops.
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
    pub(super) fn piece_shift(&self, lengths: impl Iterator<Item = usize>) -> usize {
        let (least, most) = self.piece_shifts;
        let bytes: usize = lengths.sum();
        (least..=most).rfind(|shift| bytes >> (shift - 3) >= self.batch_pieces).unwrap_or(least)
    }
}

/// What all batches of one call have in common.
pub(super) struct Job<'a, 'b> {
    pub(super) gpu: &'a Gpu,
    pub(super) tuning: &'a Tuning,
    pub(super) spread: Spread<'a>,
    pub(super) target: Target<'b>,
    pub(super) verdicts: &'a mut [Verdict],
}
