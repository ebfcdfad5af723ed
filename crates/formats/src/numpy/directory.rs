//! The records of an uncompressed ZIP archive. The `zip` crate writes only one entry at a time.
//!
//! They are always ZIP64, so that long clips take the path that short ones test.

use super::zip::{ELSEWHERE, ENTRY_SIGNATURE, ZIP64_FIELD};

/// The version of the format that has ZIP64.
const VERSION: [u8; 2] = 45_u16.to_le_bytes();
/// No flags, no compression, and midnight on 1 January 1980.
const PLAIN: [u8; 8] = [0, 0, 0, 0, 0, 0, 0x21, 0];

pub(super) struct Entry {
    pub name: String,
    /// Where its header starts.
    pub position: u64,
    pub len: u64,
    pub crc: u32,
}

impl Entry {
    /// The fields that both of its records have, and the name and the `numbers` that end them.
    fn parts(&self, numbers: &[u64]) -> [Vec<u8>; 2] {
        let (field, elsewhere) = (8 * numbers.len() as u16, ELSEWHERE.to_le_bytes());
        let lengths = [self.name.len() as u16, 4 + field].map(u16::to_le_bytes).concat();
        let crc = self.crc.to_le_bytes();
        let start = [&VERSION[..], &PLAIN, &crc, &elsewhere, &elsewhere, &lengths].concat();
        let tag = [ZIP64_FIELD, field].map(u16::to_le_bytes).concat();
        [start, [self.name.as_bytes(), &tag, &long_numbers(numbers)].concat()]
    }

    /// What comes before its data.
    pub fn header(&self) -> Vec<u8> {
        let [start, end] = self.parts(&[self.len, self.len]);
        [ENTRY_SIGNATURE, &start, &end].concat()
    }

    fn listing(&self) -> Vec<u8> {
        let [start, end] = self.parts(&[self.len, self.len, self.position]);
        // It has no comment and no attributes, and is on the first disk.
        [&b"PK\x01\x02"[..], &VERSION, &start, &[0; 10], &ELSEWHERE.to_le_bytes(), &end].concat()
    }
}

fn long_numbers(numbers: &[u64]) -> Vec<u8> {
    numbers.iter().flat_map(|number| number.to_le_bytes()).collect()
}

/// All that follows the entries, which end at `position`.
pub(super) fn directory(entries: &[Entry], position: u64) -> Vec<u8> {
    let listings = Vec::from_iter(entries.iter().flat_map(Entry::listing));
    let (count, len) = (entries.len() as u64, listings.len() as u64);
    let totals = long_numbers(&[0, count, count, len, position]);
    let end = [&b"PK\x06\x06"[..], &44_u64.to_le_bytes(), &VERSION, &VERSION, &totals].concat();
    let locator = [&b"PK\x06\x07\0\0\0\0"[..], &(position + len).to_le_bytes(), &[1, 0, 0, 0]];
    // The old end record only says that its numbers are elsewhere.
    let old_end = [&b"PK\x05\x06\0\0\0\0"[..], &[0xFF; 12], &[0; 2]];
    [listings, end, locator.concat(), old_end.concat()].concat()
}
