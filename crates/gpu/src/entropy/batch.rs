//! The frames that go to the device together, and where everything lies in its memory.
//!
//! Offsets count 32-bit words, except those of samples and pixels. The kernels' `input` holds a
//! record for each scan, one for each part (a component that a picture needs), the Huffman tables,
//! and then each scan's segments and bits. Their `state` holds two flags for each frame, the
//! coefficients of the frames' sampled MCUs, and then for each scan a record a piece and two words
//! a block.

use std::mem;
use std::sync::Mutex;

use macroblock_core::picture::{CodedFrame, CodedScan, MAX_COMPONENTS, Reshape, SampledMcus};

use super::job::{Spread, Tuning};
use super::kernels::{PART_FIELDS, PIECE_WORDS, STATUS_WORDS};
use super::shape::ScanShape;
use super::tables;
use super::unstuff::unstuff;
use crate::lock::lock;
use crate::picture::SampleLayout;
use crate::scratch::recycled;

const SCAN_WORDS: usize = 16;
const PART_WORDS: usize = PART_FIELDS + 64;
/// The words of a block's coefficients.
const BLOCK_WORDS: usize = 32;
/// A scan's own memory starts at a multiple of this many words, so that it can be read in vectors.
const ALIGNMENT: usize = 4;
/// A longer run-in costs more than mending does, and could outlast llvmpipe's limit on loops.
const MAX_RUN_IN_BITS: usize = 1 << 15;

/// The position in natural order of each zigzag position.
const NATURAL: [u8; 64] = [
    0, 1, 8, 16, 9, 2, 3, 10, 17, 24, 32, 25, 18, 11, 4, 5, 12, 19, 26, 33, 40, 48, 41, 34, 27, 20,
    13, 6, 7, 14, 21, 28, 35, 42, 49, 56, 57, 50, 43, 36, 29, 22, 15, 23, 30, 37, 44, 51, 58, 59,
    52, 45, 38, 31, 39, 46, 53, 60, 61, 54, 47, 55, 62, 63,
];

pub(super) struct BatchFrame<'a> {
    /// Its place among the caller's frames.
    pub(super) index: usize,
    pub(super) coded: &'a CodedFrame<'a>,
    pub(super) samples: SampleLayout,
    /// Where its samples start, in bytes.
    pub(super) samples_offset: usize,
    /// Where the blocks of its sampled MCUs start in the state.
    pub(super) sampled_start: usize,
    /// Whether its tables and markers are in order. No kernel runs for it otherwise.
    pub(super) is_regular: bool,
}

pub(super) struct BatchScan<'a> {
    /// Its frame's place in the batch.
    pub(super) frame: usize,
    pub(super) coded: &'a CodedScan<'a>,
    shape: ScanShape,
    tables: usize,
    /// Where its segments start. Its bits follow them.
    segments: usize,
    pub(super) pieces: usize,
}

impl BatchScan<'_> {
    fn segment_words(&self) -> usize {
        2 * (self.shape.segments() + 1)
    }

    fn data_words(&self) -> usize {
        self.coded.data.len().div_ceil(4)
    }
}

/// A scan, and the part of the input that it is copied to.
type ScanCopy<'a> = Mutex<(&'a mut BatchScan<'a>, &'a mut [u32])>;

#[derive(Default)]
pub(super) struct Batch<'a> {
    pub(super) frames: Vec<BatchFrame<'a>>,
    pub(super) scans: Vec<BatchScan<'a>>,
    /// The distinct sets of tables: a scan that uses each, and its offset among them.
    table_sets: Vec<(&'a CodedScan<'a>, usize)>,
    tables: Vec<u32>,
    /// Only its memory is kept.
    copies: Vec<ScanCopy<'static>>,
    pub(super) piece_shift: usize,
    pub(super) input_words: usize,
    pub(super) state_words: usize,
    /// The words at the start of the state that the host reads.
    pub(super) report_words: usize,
    pub(super) samples_bytes: usize,
    /// Where the parts start, how many there are, and the most blocks in one.
    pub(super) parts: usize,
    pub(super) part_count: usize,
    pub(super) part_blocks: usize,
    /// The most sampled blocks in a part.
    pub(super) sampled_blocks: usize,
}

pub(super) fn sampled_mcus(frame: &CodedFrame<'_>) -> SampledMcus {
    SampledMcus::of(&frame.picture, frame.reshape.as_ref()).unwrap_or_default()
}

/// The words of the sampled blocks of a frame's first `count` components. Those of each component
/// lie as in a picture that has no other MCUs.
pub(super) fn sampled_words(frame: &CodedFrame<'_>, count: usize) -> usize {
    let mcus = sampled_mcus(frame);
    frame.picture.components().iter().take(count).map(|own| BLOCK_WORDS * mcus.blocks(own)).sum()
}

/// Bounds on the bytes of `input` and `state` that a frame adds to a batch.
pub(super) fn demand(frame: &CodedFrame<'_>, piece_shift: usize) -> (usize, usize) {
    let (mut input, mut state) = (0, 4 * sampled_words(frame, MAX_COMPONENTS));
    for scan in &frame.scans {
        let shape = ScanShape::new(&frame.picture, scan);
        let pieces = shape.segments() + (scan.data.len() >> (piece_shift - 3));
        let fixed = SCAN_WORDS + scan.components.len() * (PART_WORDS + 2 * tables::MAX_CODE_WORDS);
        input += scan.data.len() + 4 * (fixed + 2 * shape.segments() + 2 * ALIGNMENT);
        state += 4 * (PIECE_WORDS * pieces + 2 * shape.blocks() + STATUS_WORDS + 2 * ALIGNMENT);
    }
    (input, state)
}

impl<'a> Batch<'a> {
    /// An empty batch with the memory of this one.
    pub(super) fn recycled<'b>(mut self) -> Batch<'b> {
        self.tables.clear();
        Batch {
            frames: recycled(self.frames),
            scans: recycled(self.scans),
            table_sets: recycled(self.table_sets),
            tables: self.tables,
            copies: self.copies,
            ..Batch::default()
        }
    }

    /// Lays out the input of whole frames in an empty batch, each with its place among the caller's.
    pub(super) fn fill(
        &mut self,
        frames: impl Iterator<Item = (usize, &'a CodedFrame<'a>)>,
        tuning: &Tuning,
    ) {
        frames.for_each(|(index, frame)| self.add(index, frame));
        self.report_words = STATUS_WORDS * self.frames.len();
        for frame in &mut self.frames {
            frame.sampled_start = self.report_words;
            self.report_words += sampled_words(frame.coded, MAX_COMPONENTS);
        }
        self.parts = SCAN_WORDS * self.scans.len();
        self.piece_shift = tuning.piece_shift(self.scans.iter().map(|scan| scan.coded.data.len()));
        self.input_words = self.first_table() + self.tables.len();
        for scan in &mut self.scans {
            scan.segments = self.input_words;
            self.input_words += scan.segment_words() + scan.data_words();
        }
    }

    fn add(&mut self, index: usize, coded: &'a CodedFrame<'a>) {
        let (picture, mut is_regular) = (&coded.picture, true);
        for scan in &coded.scans {
            let tables = self.tables_of(scan);
            is_regular &= tables.is_some();
            self.scans.push(BatchScan {
                frame: self.frames.len(),
                coded: scan,
                shape: ScanShape::new(picture, scan),
                tables: tables.unwrap_or(0),
                segments: 0,
                pieces: 0,
            });
        }
        let samples = SampleLayout::new(picture, 0..picture.layout().mcu_rows());
        let samples_offset = self.samples_bytes;
        self.samples_bytes += samples.bytes;
        self.frames.push(BatchFrame {
            index,
            coded,
            samples,
            samples_offset,
            sampled_start: 0,
            is_regular,
        });
    }

    /// The offset of a scan's tables among all. The frames of a clip mostly share theirs.
    fn tables_of(&mut self, scan: &'a CodedScan<'a>) -> Option<usize> {
        let codes = |scan: &'a CodedScan<'a>| scan.components.iter().map(|own| &own.codes);
        if let Some(known) = self.table_sets.iter().find(|known| codes(known.0).eq(codes(scan))) {
            return Some(known.1);
        }
        let offset = self.tables.len();
        tables::append(&mut self.tables, &scan.components)?;
        self.table_sets.push((scan, offset));
        Some(offset)
    }

    /// The frames that are to be reshaped, each with its plan.
    pub(super) fn reshaped(&self) -> impl Iterator<Item = (&BatchFrame<'a>, &Reshape)> + Clone {
        self.frames.iter().filter_map(|frame| Some((frame, frame.coded.reshape.as_ref()?)))
    }

    fn first_table(&self) -> usize {
        self.parts + PART_WORDS * MAX_COMPONENTS * self.frames.len()
    }

    /// Writes the input, drops the scans of irregular frames, and lays out the state.
    pub(super) fn pack(&mut self, input: &mut [u32], tuning: &Tuning, spread: Spread<'_>) {
        let (records, rest) = input.split_at_mut(self.first_table());
        let (tables, rest) = rest.split_at_mut(self.tables.len());
        tables.copy_from_slice(&self.tables);
        self.copy_scans(rest, spread);
        for scan in self.scans.iter().filter(|scan| scan.pieces == 0) {
            self.frames[scan.frame].is_regular = false;
        }
        self.scans.retain(|scan| self.frames[scan.frame].is_regular);

        let (scans, parts) = records.split_at_mut(self.parts);
        self.write_scans(scans, tuning);
        self.write_parts(parts);
    }

    fn copy_scans(&mut self, mut room: &mut [u32], spread: Spread<'_>) {
        let piece_shift = self.piece_shift;
        let mut jobs = recycled(mem::take(&mut self.copies));
        for scan in &mut self.scans {
            let own;
            (own, room) = room.split_at_mut(scan.segment_words() + scan.data_words());
            jobs.push(Mutex::new((scan, own)));
        }
        spread(jobs.len(), &|job| {
            let (scan, own) = &mut *lock(&jobs[job]);
            let (segments, bits) = own.split_at_mut(scan.segment_words());
            let (segments, bits) = (segments.as_chunks_mut().0, bytemuck::cast_slice_mut(bits));
            scan.pieces = unstuff(scan.coded.data, bits, segments, piece_shift).unwrap_or(0);
        });
        self.copies = recycled(jobs);
    }

    /// The fields are those of `Scan` in the kernels.
    fn write_scans(&mut self, records: &mut [u32], tuning: &Tuning) {
        self.state_words = self.report_words;
        for (scan, record) in self.scans.iter().zip(records.as_chunks_mut().0) {
            let (shape, period) = (&scan.shape, scan.shape.period(scan.coded));
            let pieces = self.state_words.next_multiple_of(ALIGNMENT);
            let blocks = pieces + PIECE_WORDS * scan.pieces;
            self.state_words = blocks + 2 * shape.blocks();
            let components =
                (0..shape.mcu_blocks).map(|phase| shape.component_at(phase) << (2 * phase));
            // A guess has about one chance in each period to fall into step.
            let period_bits =
                8 * period as u64 * scan.coded.data.len() as u64 / shape.blocks() as u64;
            let fields: [usize; SCAN_WORDS] = [
                scan.segments + scan.segment_words(),
                scan.data_words() - 1,
                scan.segments,
                shape.segments(),
                self.piece_shift,
                scan.pieces,
                pieces,
                blocks,
                self.first_table() + scan.tables,
                components.sum(),
                period,
                shape.mcu_blocks,
                shape.segment_mcus * shape.mcu_blocks,
                shape.blocks(),
                (tuning.run_in_periods as u64 * period_bits).min(MAX_RUN_IN_BITS as u64) as usize,
                STATUS_WORDS * scan.frame,
            ];
            *record = fields.map(|field| field as u32);
        }
    }

    /// The fields are those of `Part` in the kernels.
    fn write_parts(&mut self, records: &mut [u32]) {
        for (number, scan) in self.scans.iter().enumerate() {
            let frame = &self.frames[scan.frame];
            for (place, coded) in scan.coded.components.iter().enumerate() {
                let Some(component) = frame.coded.picture.components().get(coded.index) else {
                    continue;
                };
                let (plane, sampling) =
                    (&frame.samples.planes[coded.index], scan.shape.sampling[place]);
                // In a scan of one component, each block is an MCU.
                let ((column, row), own) =
                    (frame.coded.picture.first_mcu(), component.layout.sampling);
                let first_mcu = row * own.vertical / sampling.vertical * scan.shape.mcu_columns
                    + column * own.horizontal / sampling.horizontal;
                let sampled = sampled_mcus(frame.coded);
                let fields: [usize; PART_FIELDS] = [
                    number,
                    place,
                    plane.columns,
                    plane.rows.len(),
                    sampling.horizontal,
                    sampling.vertical,
                    scan.shape.mcu_columns,
                    scan.shape.first_phase(place),
                    frame.samples_offset + plane.offset,
                    plane.pitch(),
                    first_mcu,
                    component.scale.block_side(),
                    frame.sampled_start + sampled_words(frame.coded, coded.index),
                    sampled.columns,
                    sampled.rows,
                    sampled.in_row,
                    own.horizontal,
                    own.vertical,
                ];
                let zigzag = NATURAL.map(|at| {
                    u32::from(component.quantisers[usize::from(at)]) << 16 | u32::from(at)
                });
                let words = fields.map(|field| field as u32).into_iter().chain(zigzag);
                let record = &mut records[PART_WORDS * self.part_count..];
                record.iter_mut().zip(words).for_each(|(word, value)| *word = value);
                self.part_count += 1;
                self.sampled_blocks = self.sampled_blocks.max(sampled.blocks(component));
                self.part_blocks = self.part_blocks.max(plane.columns * plane.rows.len());
            }
        }
    }
}
