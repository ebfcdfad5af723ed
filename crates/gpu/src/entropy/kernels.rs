//! The declarations of the Huffman kernels.

use macroblock_core::picture::GOLDEN_STEP;
use macroblock_kernels as opencl;
use macroblock_shaders as wgsl;

use super::tables;
use crate::kernel::{Binding, Element, Kernel};

/// The words of a piece's record: where the decoder stands at its two ends, how many blocks end in
/// it, and the sum of each component's DC differences.
pub(super) const PIECE_WORDS: usize = 8;
const PIECE_ENTRY: usize = 0;
const PIECE_EXIT: usize = 1;
pub(super) const PIECE_BLOCKS: usize = 2;
pub(super) const PIECE_DC: usize = 4;
/// A frame's flags: two of its pieces disagree, and its bits break a rule.
pub(super) const STATUS_WORDS: usize = 2;
pub(super) const STATUS_UNSETTLED: usize = 0;
pub(super) const STATUS_DAMAGED: usize = 1;
/// The words of a part's record before its quantisers.
pub(super) const PART_FIELDS: usize = 18;

const CONSTANTS: &[(&str, i64)] = &[
    ("FIRST_BITS", tables::FIRST_BITS as i64),
    ("SYMBOL_LINK", tables::LINK as i64),
    // The entry of a piece that starts a restart interval.
    ("BORDER_CERTAIN", 1 << 15),
    ("PIECE_WORDS", PIECE_WORDS as i64),
    ("PIECE_ENTRY", PIECE_ENTRY as i64),
    ("PIECE_EXIT", PIECE_EXIT as i64),
    ("PIECE_BLOCKS", PIECE_BLOCKS as i64),
    ("PIECE_DC", PIECE_DC as i64),
    ("PART_FIELDS", PART_FIELDS as i64),
    ("GOLDEN_STEP", GOLDEN_STEP as i64),
    ("STATUS_UNSETTLED", STATUS_UNSETTLED as i64),
    ("STATUS_DAMAGED", STATUS_DAMAGED as i64),
];

crate::parameters! {
    /// All the kernels have these and the same bindings, so that OpenCL compiles them together.
    #[derive(Default)]
    pub(super) struct HuffmanWork {
        /// Work-item n of [`MEND`], below `items`, starts at piece `first + n * stride`.
        first: usize,
        stride: usize,
        items: usize,
        /// It takes `span` pieces, in runs of `step`, and gives up after `budget` symbols.
        span: usize,
        step: usize,
        budget: usize,
        /// The word of a piece's record that the first group of [`SUM`] takes.
        summed: usize,
        /// The word of the input at which the parts start, for [`BLOCKS`] and [`SAMPLE`].
        parts: usize,
    }
}

/// These kernels' control flow follows a file's bits, so they keep wgpu's guards besides their own.
const fn kernel(name: &'static str, wgsl: &'static [&'static str]) -> Kernel<HuffmanWork> {
    const BINDINGS: &[Binding] = &[
        Binding::read("input"),
        Binding::write("state"),
        Binding::write("samples").of(Element::Pair),
    ];
    const OPENCL: &[&str] =
        &[opencl::TRANSFORM, opencl::HUFFMAN, opencl::SYNCHRONISE, opencl::BLOCKS];
    Kernel::new(name, OPENCL, wgsl).bindings(BINDINGS).constants(CONSTANTS)
}

const SYNCHRONISING: &[&str] = &[wgsl::HUFFMAN, wgsl::SYNCHRONISE];
const DECODING: &[&str] = &[wgsl::TRANSFORM, wgsl::HUFFMAN, wgsl::BLOCKS];

/// Guesses where the Huffman decoder stands at the start of each piece.
pub(super) static GUESS: Kernel<HuffmanWork> = kernel("jpeg_guess", SYNCHRONISING);
/// Corrects wrong guesses.
pub(super) static MEND: Kernel<HuffmanWork> = kernel("jpeg_mend", SYNCHRONISING);
/// Sums a word of the records over the pieces of a scan.
pub(super) static SUM: Kernel<HuffmanWork> = kernel("jpeg_sum", SYNCHRONISING);
/// Finds where each block starts.
pub(super) static INDEX: Kernel<HuffmanWork> = kernel("jpeg_index", DECODING);
/// Gives the host the coefficients of the sampled MCUs.
pub(super) static SAMPLE: Kernel<HuffmanWork> = kernel("jpeg_sample", DECODING);
/// Turns Huffman codes into samples.
pub(super) static BLOCKS: Kernel<HuffmanWork> = kernel("jpeg_blocks", DECODING);
