//! The index of an AVI file. It is read only to learn what a destroyed stretch held.

use std::collections::VecDeque;
use std::io::Read;
use std::ops::Range;

use macroblock_core::Result;

use super::chunk::{is_video, read_u32};
use super::header::Header;
use crate::input::Input;

/// A video chunk, as the index lists it.
#[derive(Clone, Copy)]
pub(super) struct Entry {
    position: u64,
    pub(super) is_empty: bool,
}

pub(super) struct Index {
    digits: [u8; 2],
    list_start: u64,
    /// Where the tables lie that have not been read, and where the last one that was read ends.
    tables: VecDeque<u64>,
    floor: u64,
    entries: VecDeque<Entry>,
}

impl Index {
    pub(super) fn new(header: &Header) -> Self {
        let tables = match &header.stream.indexes[..] {
            [] => [header.list_end.next_multiple_of(2)].into(),
            parts => parts.iter().copied().collect(),
        };
        let (digits, list_start) = (header.stream.digits, header.list_start);
        Self { digits, list_start, tables, floor: 0, entries: VecDeque::new() }
    }

    /// Adds the video chunks that start in `stretch` to `found`, and says whether the index reaches
    /// that far. Stretches must be asked for in order.
    pub(super) fn look_up<R: Read>(
        &mut self,
        input: &mut Input<R>,
        stretch: Range<u64>,
        found: &mut VecDeque<Entry>,
    ) -> Result<bool> {
        let (here, before) = (input.position(), found.len());
        loop {
            while let Some(entry) = self.entries.pop_front_if(|entry| entry.position < stretch.end)
            {
                found.extend(stretch.contains(&entry.position).then_some(entry));
            }
            let is_wanted = self.entries.is_empty() && input.can_seek();
            let Some(table) = self.tables.pop_front_if(|_| is_wanted) else { break };
            if table >= self.floor {
                input.go_to(table)?;
                self.read_table(input)?;
                self.floor = input.position();
            }
        }
        input.go_to(here)?;
        Ok(found.len() > before || !self.entries.is_empty())
    }

    fn read_table<R: Read>(&mut self, input: &mut Input<R>) -> Result<()> {
        let Some(header) = input.peek::<32>()? else { return Ok(()) };
        if header.starts_with(b"idx1") {
            // Offsets count from the list of frames, or in some files from the start of the file.
            let is_relative = u64::from(read_u32(&header, 16)) <= self.list_start;
            let base = if is_relative { self.list_start } else { 0 };
            input.consume(8);
            for _ in 0..read_u32(&header, 4) / 16 {
                let Some(entry) = input.peek::<16>()? else { break };
                if is_video(&entry, self.digits) {
                    self.add(base, &entry[8..]);
                }
                input.consume(16);
            }
        } else if header.starts_with(b"ix") && is_video(&header[16..], self.digits) {
            // These offsets point past a chunk's header.
            let base = u64::from(read_u32(&header, 20)) | u64::from(read_u32(&header, 24)) << 32;
            input.consume(32);
            for _ in 0..read_u32(&header, 12) {
                let Some(entry) = input.peek::<8>()? else { break };
                self.add(base.wrapping_sub(8), &entry);
                input.consume(8);
            }
        }
        Ok(())
    }

    /// `entry` is an offset and a size, whose top bit is a flag.
    fn add(&mut self, base: u64, entry: &[u8]) {
        let position = base.wrapping_add(read_u32(entry, 0).into());
        self.entries.push_back(Entry { position, is_empty: read_u32(entry, 4) << 1 == 0 });
    }
}
