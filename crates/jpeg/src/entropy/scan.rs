//! Takes a scan through its MCUs and restart intervals, and gives each block to its decoder.

use std::ops::Range;

use macroblock_core::Result;
use macroblock_core::picture::{Layout, MAX_COMPONENTS, Sampling};

use super::arithmetic::Arithmetic;
use super::bits::{Bits, Cursor};
use super::huffman::Huffman;
use super::intervals::{self, PADDING, Restart};
use super::pairs::Pairs;
use super::{Block, progressive, sequential};
use crate::Warning;
use crate::frame::{Scan, ScanComponent};
use crate::parser::Parser;

/// The most bytes in a block of a sequential Huffman scan, and the bytes of such a scan that are
/// unstuffed at a time.
const BLOCK_BYTES: usize = 256;
const WINDOW_BYTES: usize = 16 << 10;

/// Memory that one scan leaves to the next.
#[derive(Default)]
pub(crate) struct Scratch {
    /// Unstuffed bytes of the current interval.
    interval: Vec<u8>,
    /// The DC and AC table of each of the scan's components.
    tables: Vec<[Huffman; 2]>,
    pairs: Vec<Pairs>,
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
    /// The first of them that has the same tables, which leaves more of the cache to those.
    tables: usize,
    needs_ac: bool,
    first: usize,
    across: usize,
    down: usize,
}

/// Decodes the scan that a parser has come to.
pub(crate) struct ScanReader<'a, 'data> {
    parser: &'a mut Parser<'data>,
    scratch: &'a mut Scratch,
    slots: [Slot; 16 * MAX_COMPONENTS],
    /// The same for MCUs that are passed, whose blocks all go to one place.
    passing: [Slot; 16 * MAX_COMPONENTS],
    slot_count: usize,
    /// The scan's size in MCUs, which are single blocks if it has one component.
    columns: usize,
    rows: usize,
    /// The MCUs that have been read or passed.
    position: usize,
    restarts: usize,
    /// MCUs up to the next restart marker.
    due: usize,
    /// The interval's data ran out or made no sense, so its other MCUs are left as they are.
    starved: bool,
    /// Whether the scratch holds the end of the interval.
    is_whole: bool,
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
        needs_ac: [bool; MAX_COMPONENTS],
    ) -> Result<Self> {
        let members = parser.scan.components();
        let (mut slots, mut slot_count) = ([Slot::default(); _], 0);
        for (member, component) in members.iter().enumerate() {
            let place = layout.components()[component.index];
            let Sampling { horizontal: across, vertical } = match members.len() {
                1 => Sampling { horizontal: 1, vertical: 1 },
                _ => place.sampling,
            };
            let is_alike = |other: &ScanComponent| {
                (other.dc_slot, other.ac_slot) == (component.dc_slot, component.ac_slot)
            };
            let (tables, needs_ac) =
                (members.iter().position(is_alike).unwrap_or(member), needs_ac[component.index]);
            for block in 0..across * vertical {
                let first = place.first_block + block / across * place.columns + block % across;
                slots[slot_count] = Slot {
                    member,
                    tables,
                    needs_ac,
                    first,
                    across,
                    down: vertical * place.columns,
                };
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
            load_tables(parser, &slots[..slot_count], scratch);
        }
        let mut reader = Self {
            parser,
            scratch,
            slots,
            passing: slots.map(|Slot { member, tables, .. }| Slot {
                member,
                tables,
                ..Slot::default()
            }),
            slot_count,
            columns,
            rows,
            position: 0,
            restarts: 0,
            due: 0,
            starved: false,
            is_whole: false,
            cursor: Cursor::default(),
            predictions: [0; _],
            ended: 0,
            arithmetic: None,
        };
        reader.start_interval()?;
        Ok(reader)
    }

    /// The columns and rows of MCUs in the scan.
    pub(crate) fn size(&self) -> (usize, usize) {
        (self.columns, self.rows)
    }

    /// Whether the last MCU had no data.
    pub(crate) fn is_starved(&self) -> bool {
        self.starved
    }

    /// Says for each of the frame's components whether more than its DC values are to be stored.
    pub(crate) fn set_needs_ac(&mut self, needs_ac: [bool; MAX_COMPONENTS]) {
        for slot in &mut self.slots[..self.slot_count] {
            slot.needs_ac = needs_ac[self.parser.scan.components()[slot.member].index];
        }
    }

    /// Decodes the next MCUs to these `columns` of row `y` of the store.
    pub(crate) fn read(
        &mut self,
        mut columns: Range<usize>,
        y: usize,
        store: &mut Store<'_>,
    ) -> Result<()> {
        while !columns.is_empty() {
            columns.start += self.advance(columns.clone(), Some((y, store)))?;
        }
        Ok(())
    }

    /// Moves on to an MCU of a sequential scan. Unless it `checks` them, it jumps over whole
    /// restart intervals.
    pub(crate) fn seek(&mut self, position: usize, checks: bool) -> Result<()> {
        while self.position < position {
            if self.due == 0 {
                self.restart(true)?;
            }
            if !checks && self.due <= position - self.position {
                self.position += self.due;
                self.restart(self.starved)?;
            } else {
                self.advance(0..position - self.position, None)?;
            }
        }
        Ok(())
    }

    /// Gives the parser the scan's warnings. Returns it at the end of the scan's data, if all of
    /// the MCUs have been read.
    pub(crate) fn finish(mut self) -> Result<Option<&'a mut Parser<'data>>> {
        let is_over = self.position == self.columns * self.rows;
        if is_over || self.starved {
            self.end_interval()?;
        }
        if self.scratch.tables.as_flattened().iter().fold(false, |any, one| one.failed.take() | any)
        {
            self.parser.segments.warnings.add(Warning::BadCode);
        }
        Ok(is_over.then_some(self.parser))
    }

    /// Decodes the first MCUs of `columns`, to a row of a store or to nowhere, and says how many.
    fn advance(
        &mut self,
        columns: Range<usize>,
        target: Option<(usize, &mut Store<'_>)>,
    ) -> Result<usize> {
        if self.due == 0 {
            self.restart(true)?;
        }
        let mut count = self.due.min(columns.len());
        if !self.starved {
            count = count.min(self.top_up()?);
            self.starved = self.read_mcus(columns.start..columns.start + count, target).is_none();
        }
        (self.position, self.due) = (self.position + count, self.due - count);
        Ok(count)
    }

    /// Unstuffs more of the interval if little is left. Returns the MCUs that it is sure to hold.
    fn top_up(&mut self) -> Result<usize> {
        let (data, mcu_bytes) = (&mut self.scratch.interval, BLOCK_BYTES * self.slot_count);
        while !self.is_whole {
            let left = (self.cursor.bits_left(data) / 8) as usize;
            if left >= mcu_bytes + WINDOW_BYTES / 2 {
                // The reader looks ahead, and must not meet the padding.
                return Ok((left - 2 * PADDING) / mcu_bytes);
            }
            self.cursor.discard(data);
            self.is_whole = intervals::unstuff(&mut self.parser.segments, data, WINDOW_BYTES)?;
        }
        Ok(usize::MAX)
    }

    fn start_interval(&mut self) -> Result<()> {
        let Parser { segments, frame, .. } = &mut *self.parser;
        self.scratch.interval.clear();
        self.scratch.interval.extend([0; PADDING]);
        self.is_whole = (frame.progressive || frame.arithmetic)
            && intervals::unstuff(segments, &mut self.scratch.interval, usize::MAX)?;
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

    fn end_interval(&mut self) -> Result<()> {
        self.top_up()?;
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
        Ok(())
    }

    /// Goes to the next interval. Only one that `is_read` to its end can be judged.
    fn restart(&mut self, is_read: bool) -> Result<()> {
        if is_read {
            self.end_interval()?;
        }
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
    fn read_mcus(
        &mut self,
        columns: Range<usize>,
        target: Option<(usize, &mut Store<'_>)>,
    ) -> Option<()> {
        let (scan, data) = (self.parser.scan, &self.scratch.interval[..]);
        let nowhere = &mut Store { blocks: &mut [[0; 64]], nonzero: &mut [] };
        let (slots, y, store) = match target {
            Some((y, store)) => {
                (&self.slots, y, &mut Store { blocks: store.blocks, nonzero: store.nonzero })
            }
            None => (&self.passing, 0, nowhere),
        };
        let run = Run { slots: &slots[..self.slot_count], columns, y };
        if let Some(coder) = &mut self.arithmetic {
            return run.columns.clone().try_for_each(|x| {
                run.blocks(x).try_for_each(|(slot, number)| {
                    coder.block(
                        data,
                        (&scan, &self.parser.tables),
                        slot.member,
                        &mut store.blocks[number],
                    )
                })
            });
        }
        let (Scratch { tables, pairs, .. }, predictions) = (&*self.scratch, &mut self.predictions);
        let (bits, blocks) = (&Bits::new(data, self.cursor), &mut *store.blocks);
        let bits = match (self.parser.frame.progressive, scan.first, scan.refines) {
            (false, ..) => run.each_block(
                bits,
                #[inline(always)]
                |bits, slot, number| {
                    let tables = (&tables[slot.tables], &pairs[slot.tables]);
                    let (prediction, block) = (&mut predictions[slot.member], &mut blocks[number]);
                    match slot.needs_ac {
                        true => sequential::block::<true>(bits, tables, prediction, block),
                        false => sequential::block::<false>(bits, tables, prediction, block),
                    }
                },
            ),
            (true, 0, false) => run.each_block(bits, |bits, slot, number| {
                bits.refill();
                let prediction = &mut predictions[slot.member];
                *prediction = prediction.wrapping_add(tables[slot.tables][0].read(bits).1);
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

fn load_tables(parser: &Parser<'_>, slots: &[Slot], scratch: &mut Scratch) {
    let (Parser { scan, tables, frame, .. }, Scratch { tables: loaded, pairs, .. }) =
        (parser, scratch);
    for (member, component) in scan.components().iter().enumerate() {
        if slots.iter().all(|slot| slot.tables != member) {
            continue;
        }
        while loaded.len() <= member {
            loaded.push([Huffman::empty(), Huffman::empty()]);
            pairs.push(Pairs::empty());
        }
        let dc = tables.dc.get(component.dc_slot).filter(|_| scan.first == 0 && !scan.refines);
        let ac = tables.ac.get(component.ac_slot).filter(|_| scan.last > 0);
        for (table, spec) in loaded[member].iter_mut().zip([dc, ac]) {
            if let Some(Some(spec)) = spec {
                table.load(spec);
            }
        }
        if let Some(Some(spec)) = ac.filter(|_| !frame.progressive) {
            pairs[member].load(spec);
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
    /// The slot and the number of each block of MCU `x`.
    #[inline(always)]
    fn blocks(&self, x: usize) -> impl Iterator<Item = (&Slot, usize)> {
        let y = self.y;
        self.slots.iter().map(move |slot| (slot, slot.first + x * slot.across + y * slot.down))
    }

    /// Calls `decode` for each block, up to the end of the MCU in which the bits run out.
    #[inline(never)]
    fn each_block<'a>(
        &self,
        start: &Bits<'a>,
        mut decode: impl FnMut(&mut Bits<'a>, &Slot, usize),
    ) -> Bits<'a> {
        let mut bits = *start;
        for x in self.columns.clone() {
            for (slot, number) in self.blocks(x) {
                decode(&mut bits, slot, number);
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
