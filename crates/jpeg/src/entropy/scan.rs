//! Takes a scan through its MCUs and restart intervals, and gives each block to its decoder.

use std::ops::Range;

use macroblock_core::Result;
use macroblock_core::picture::{Layout, MAX_COMPONENTS, Sampling};

use super::arithmetic::Arithmetic;
use super::bits::{Bits, Cursor};
use super::huffman::Huffman;
use super::intervals::{self, PADDING, Restart};
use super::{Block, progressive, sequential};
use crate::Warning;
use crate::frame::Scan;
use crate::parser::Parser;

/// Memory that one scan leaves to the next.
#[derive(Default)]
pub(crate) struct Scratch {
    /// The unstuffed bytes of the current interval.
    interval: Vec<u8>,
    /// The DC and AC table of each of the scan's components.
    tables: Vec<[Huffman; 2]>,
}

impl Scratch {
    pub(crate) fn bytes(&self) -> usize {
        self.interval.capacity()
    }
}

/// Where a scan's coefficients go.
pub(crate) struct Store<'a> {
    pub(crate) blocks: &'a mut [Block],
    /// For progressive Huffman scans: a mask of each block's non-zero coefficients.
    pub(crate) nonzero: &'a mut [u64],
}

/// One block of an MCU. In MCU (x, y) it is number `first + x * across + y * down` of the store.
#[derive(Clone, Copy, Default)]
struct Slot {
    /// Which of the scan's components it belongs to.
    member: usize,
    first: usize,
    across: usize,
    down: usize,
}

/// Decodes the scan that a parser has come to.
pub(crate) struct ScanReader<'a, 'data> {
    parser: &'a mut Parser<'data>,
    scratch: &'a mut Scratch,
    slots: [Slot; 16 * MAX_COMPONENTS],
    slot_count: usize,
    /// The scan's size in MCUs, which are single blocks if it has one component.
    columns: usize,
    rows: usize,
    restarts: usize,
    /// MCUs up to the next restart marker.
    due: usize,
    /// The interval's data ran out or made no sense, so its other MCUs are left as they are.
    starved: bool,
    cursor: Cursor,
    predictions: [i16; MAX_COMPONENTS],
    /// Blocks that remain of a progressive scan's run of ended blocks.
    ended: u32,
    arithmetic: Option<Arithmetic>,
}

impl<'a, 'data> ScanReader<'a, 'data> {
    /// Starts the scan. `layout` is that of the store: the frame's, or that of one band.
    pub(crate) fn new(
        parser: &'a mut Parser<'data>,
        scratch: &'a mut Scratch,
        layout: &Layout,
    ) -> Result<Self> {
        let members = parser.scan.components();
        let (mut slots, mut slot_count) = ([Slot::default(); _], 0);
        for (member, component) in members.iter().enumerate() {
            let place = layout.components()[component.index];
            let Sampling { horizontal: across, vertical } = match members.len() {
                1 => Sampling { horizontal: 1, vertical: 1 },
                _ => place.sampling,
            };
            for block in 0..across * vertical {
                let first = place.first_block + block / across * place.columns + block % across;
                slots[slot_count] = Slot { member, first, across, down: vertical * place.columns };
                slot_count += 1;
            }
        }
        let (columns, rows) = match members {
            [only] => {
                let place = parser.layout.components()[only.index];
                (place.width.div_ceil(8), place.height.div_ceil(8))
            }
            _ => (parser.layout.mcu_columns(), parser.layout.mcu_rows()),
        };
        if !parser.frame.arithmetic {
            load_tables(parser, &mut scratch.tables);
        }
        let mut reader = Self {
            parser,
            scratch,
            slots,
            slot_count,
            columns,
            rows,
            restarts: 0,
            due: 0,
            starved: false,
            cursor: Cursor::default(),
            predictions: [0; _],
            ended: 0,
            arithmetic: None,
        };
        reader.start_interval()?;
        Ok(reader)
    }

    /// Rows of MCUs in the scan.
    pub(crate) fn rows(&self) -> usize {
        self.rows
    }

    /// Whether the last MCU had no data.
    pub(crate) fn is_starved(&self) -> bool {
        self.starved
    }

    /// Decodes the next row of MCUs into row `y` of the store.
    pub(crate) fn read_row(&mut self, y: usize, store: &mut Store<'_>) -> Result<()> {
        let mut x = 0;
        while x < self.columns {
            if self.due == 0 {
                self.restart()?;
            }
            let count = self.due.min(self.columns - x);
            if !self.starved {
                self.starved = self.read_mcus(x..x + count, y, store).is_none();
            }
            (x, self.due) = (x + count, self.due - count);
        }
        Ok(())
    }

    /// Leaves the parser at the end of the scan's data, with the scan's warnings.
    pub(crate) fn finish(mut self) {
        self.end_interval();
        if self.scratch.tables.as_flattened().iter().fold(false, |any, one| one.failed.take() | any)
        {
            self.parser.segments.warnings.add(Warning::BadCode);
        }
    }

    fn start_interval(&mut self) -> Result<()> {
        intervals::unstuff(&mut self.parser.segments, &mut self.scratch.interval)?;
        (self.cursor, self.predictions, self.ended) = Default::default();
        if self.parser.frame.arithmetic {
            self.arithmetic = Some(Arithmetic::new(&self.scratch.interval));
        }
        self.due = match self.parser.tables.restart_interval {
            0 => usize::MAX,
            interval => interval,
        };
        Ok(())
    }

    fn end_interval(&mut self) {
        let data = &self.scratch.interval;
        let (stray, starved) = match &self.arithmetic {
            // An encoder may flush a few more bytes than the decoder needs.
            Some(coder) => (coder.registers.next + 4 < data.len() - PADDING, Warning::BadCode),
            None => (self.cursor.bits_left(data) >= 8, Warning::MissingData),
        };
        if self.starved {
            self.parser.segments.warnings.add(starved);
        } else if stray {
            self.parser.segments.warnings.add(Warning::StrayBytes);
        }
    }

    fn restart(&mut self) -> Result<()> {
        self.end_interval();
        let found = intervals::restart(&mut self.parser.segments, self.restarts);
        self.restarts += 1;
        self.start_interval()?;
        self.starved &= found != Restart::Found && self.arithmetic.is_none();
        if found == Restart::End && self.starved {
            self.due = usize::MAX;
        }
        Ok(())
    }

    /// Decodes MCUs of one row and one interval. Returns `None` if that starves.
    fn read_mcus(&mut self, columns: Range<usize>, y: usize, store: &mut Store<'_>) -> Option<()> {
        let (scan, data) = (self.parser.scan, &self.scratch.interval[..]);
        let run = Run { slots: &self.slots[..self.slot_count], columns, y };
        if let Some(coder) = &mut self.arithmetic {
            return run.columns.clone().try_for_each(|x| {
                run.blocks(x).try_for_each(|(member, number)| {
                    coder.block(
                        data,
                        (&scan, &self.parser.tables),
                        member,
                        &mut store.blocks[number],
                    )
                })
            });
        }
        let (tables, predictions) = (&self.scratch.tables[..], &mut self.predictions);
        let (bits, blocks) = (&Bits::new(data, self.cursor), &mut *store.blocks);
        let bits = match (self.parser.frame.progressive, scan.first, scan.refines) {
            (false, ..) => run.each_block(
                bits,
                #[inline(always)]
                |bits, member, number| {
                    sequential::block(
                        bits,
                        &tables[member],
                        &mut predictions[member],
                        &mut blocks[number],
                    );
                },
            ),
            (true, 0, false) => run.each_block(bits, |bits, member, number| {
                bits.refill();
                let prediction = &mut predictions[member];
                *prediction = prediction.wrapping_add(tables[member][0].read(bits).1);
                blocks[number][0] = *prediction << scan.shift;
            }),
            (true, 0, true) => run.each_block(bits, |bits, _, number| {
                bits.refill();
                blocks[number][0] |= (bits.take(1) as i16) << scan.shift;
            }),
            (true, ..) => run.ac_band(bits, &tables[0][1], &scan, &mut self.ended, store),
        };
        self.cursor = bits.cursor;
        (!bits.overran()).then_some(())
    }
}

fn load_tables(parser: &Parser<'_>, loaded: &mut Vec<[Huffman; 2]>) {
    let Parser { scan, tables, .. } = parser;
    for (member, component) in scan.components().iter().enumerate() {
        if member == loaded.len() {
            loaded.push([Huffman::empty(), Huffman::empty()]);
        }
        let dc = tables.dc.get(component.dc_slot).filter(|_| scan.first == 0 && !scan.refines);
        let ac = tables.ac.get(component.ac_slot).filter(|_| scan.last > 0);
        for (table, spec) in loaded[member].iter_mut().zip([dc, ac]) {
            if let Some(Some(spec)) = spec {
                table.load(spec);
            }
        }
    }
}

/// Neighbouring MCUs with no restart between them.
struct Run<'a> {
    slots: &'a [Slot],
    columns: Range<usize>,
    y: usize,
}

impl Run<'_> {
    /// The component and the number of each block of MCU `x`.
    #[inline(always)]
    fn blocks(&self, x: usize) -> impl Iterator<Item = (usize, usize)> {
        let y = self.y;
        self.slots
            .iter()
            .map(move |slot| (slot.member, slot.first + x * slot.across + y * slot.down))
    }

    /// Calls `decode` for each block, up to the end of the MCU in which the bits run out.
    #[inline(never)]
    fn each_block<'a>(
        &self,
        start: &Bits<'a>,
        mut decode: impl FnMut(&mut Bits<'a>, usize, usize),
    ) -> Bits<'a> {
        let mut bits = *start;
        for x in self.columns.clone() {
            for (member, number) in self.blocks(x) {
                decode(&mut bits, member, number);
            }
            if bits.overran() {
                break;
            }
        }
        bits
    }

    /// The same for a progressive scan of AC coefficients, whose MCUs are single blocks.
    #[inline(never)]
    fn ac_band<'a>(
        &self,
        start: &Bits<'a>,
        table: &Huffman,
        scan: &Scan,
        ended: &mut u32,
        store: &mut Store<'_>,
    ) -> Bits<'a> {
        let mut bits = *start;
        let first = self.slots[0].first + self.y * self.slots[0].down;
        let numbers = first + self.columns.start..first + self.columns.end;
        let (blocks, masks) = (&mut store.blocks[numbers.clone()], &mut store.nonzero[numbers]);
        let mut index = 0;
        while index < blocks.len() && !bits.overran() {
            let (block, nonzero) = (&mut blocks[index], &mut masks[index]);
            if scan.refines {
                progressive::refine_ac(&mut bits, table, scan, ended, block, nonzero);
                index += 1;
                continue;
            }
            if *ended == 0 {
                *ended = 1 + progressive::first_ac(&mut bits, table, scan, block, nonzero);
            }
            let passed = (*ended as usize).min(blocks.len() - index);
            (index, *ended) = (index + passed, *ended - passed as u32);
        }
        bits
    }
}
