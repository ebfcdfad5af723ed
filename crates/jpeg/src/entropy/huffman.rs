//! Huffman tables that give a code and the value after it in one look-up.

use std::cell::Cell;

use super::bits::Bits;
use crate::tables::HuffmanSpec;

/// Bits that one look-up covers.
pub(super) const LOOKUP_BITS: u32 = 11;
/// Added to the run of a symbol that ends a block, so that it passes the block's last index.
pub(super) const END_OF_BLOCK: u8 = 64;
/// Marks the length of an entry that needs more than the look-up.
const SLOW: u8 = 0x80;

/// What the next bits mean.
#[derive(Clone, Copy)]
#[repr(C, align(4))]
struct Entry {
    /// The bits of code and value. With [`SLOW`]: of the code alone, or 0 if that is too long too.
    len: u8,
    run: u8,
    /// With [`SLOW`], the size of the value.
    value: i16,
}

/// A table that is ready for decoding.
pub(super) struct Huffman {
    lookup: [Entry; 1 << LOOKUP_BITS],
    spec: HuffmanSpec,
    /// For each length: the first 16-bit prefix that is past its codes, and where its symbols end.
    ends: [(u32, u32); 16],
    /// Set when bits match no code.
    pub(super) failed: Cell<bool>,
}

/// The run of zeros before a symbol's value, and the value's size in bits.
pub(super) fn split(symbol: u8) -> (u8, u32) {
    match (symbol >> 4, symbol & 15) {
        (run @ ..15, 0) => (END_OF_BLOCK + run, 0),
        (run, size) => (run, size.into()),
    }
}

/// The number that `size` bits stand for: those that start with 0 are negative.
#[inline(always)]
pub(super) fn extend(bits: u32, size: u32) -> i16 {
    let (bits, all) = (bits as i32, (1 << size) - 1);
    (bits - (all & (2 * bits - all) >> 31)) as i16
}

impl Huffman {
    pub(super) fn empty() -> Self {
        Self {
            lookup: [Entry { len: SLOW, run: 0, value: 0 }; _],
            spec: HuffmanSpec { counts: [0; 16], symbols: [0; 256] },
            ends: [(0, 0); 16],
            failed: Cell::new(false),
        }
    }

    /// Becomes the table of a valid `spec`. The frames of a clip mostly repeat theirs.
    pub(super) fn load(&mut self, spec: &HuffmanSpec) {
        if self.spec == *spec {
            return;
        }
        self.spec = *spec;
        let (mut prefix, mut index, mut filled) = (0, 0, 0);
        for (len, count) in (1..=16).zip(spec.counts.map(u32::from)) {
            let symbols = &spec.symbols[index as usize..][..count as usize];
            (prefix, index) = (prefix + (count << (16 - len)), index + count);
            self.ends[len as usize - 1] = (prefix, index);
            let Some(spare) = LOOKUP_BITS.checked_sub(len) else { continue };
            for (run, size) in symbols.iter().copied().map(split) {
                let entries = &mut self.lookup[filled..][..1 << spare];
                filled += entries.len();
                if size > spare {
                    entries.fill(Entry { len: SLOW | len as u8, run, value: size as i16 });
                    continue;
                }
                for (bits, same) in (0..).zip(entries.chunks_mut(1 << (spare - size))) {
                    same.fill(Entry { len: (len + size) as u8, run, value: extend(bits, size) });
                }
            }
        }
        self.lookup[filled..].fill(Entry { len: SLOW, run: 0, value: 0 });
    }

    /// Reads a run and a value, which is 0 only if its size is. [`LOOKUP_BITS`] must be ready, and
    /// no more than that are used up: a longer symbol refills.
    #[inline(always)]
    pub(super) fn read(&self, bits: &mut Bits<'_>) -> (u8, i16) {
        let entry = self.lookup[(bits.word() >> (64 - LOOKUP_BITS)) as usize];
        if entry.len < SLOW {
            bits.skip(entry.len.into());
            return (entry.run, entry.value);
        }
        super::unlikely();
        bits.refill();
        let (len, run, size) = match entry.len & !SLOW {
            0 => self.long_code((bits.word() >> 48) as u32),
            len => (len.into(), entry.run, entry.value as u32),
        };
        bits.skip(len);
        let value = extend(bits.take(size) as u32, size);
        bits.refill();
        (run, value)
    }

    /// The length, run and size of the code that starts `prefix`.
    #[inline(never)]
    fn long_code(&self, prefix: u32) -> (u32, u8, u32) {
        let longer = self.ends[LOOKUP_BITS as usize..].iter().filter(|(end, _)| prefix >= *end);
        let len = LOOKUP_BITS + 1 + longer.count() as u32;
        let Some(&(end, index)) = self.ends.get(len as usize - 1) else {
            // libjpeg reads an impossible code as symbol 0, after 17 bits.
            self.failed.set(true);
            return (len, END_OF_BLOCK, 0);
        };
        let index = index - 1 - ((end - 1 - prefix) >> (16 - len));
        let (run, size) = split(self.spec.symbols[index as usize % 256]);
        (len, run, size)
    }
}
