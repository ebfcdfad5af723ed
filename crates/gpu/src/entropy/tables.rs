//! Huffman codes as look-up tables of two levels.
//!
//! A scan's tables start with a first level for each component's DC and AC code. An entry is
//! `advance << 16 | size << 8 | bits`: the symbol moves the zigzag position by `advance` and takes
//! `bits` bits, of which the last `size` are its value. Or it is [`LINK`] plus the offset of a
//! second level, which the rest of 16 bits index.

use macroblock_core::picture::{CodedComponent, HuffmanCode};

pub(super) const FIRST_BITS: usize = 9;
pub(super) const LINK: u32 = 1 << 31;
const SECOND_BITS: usize = 16 - FIRST_BITS;
/// A bound on the words of one code: 256 symbols fill half as many second levels at most.
pub(super) const MAX_CODE_WORDS: usize = (1 << FIRST_BITS) + (129 << SECOND_BITS);

/// What bits that are no code mean: a value past the end of the block, which shows as damage. A
/// decoder that started from a wrong guess just carries on.
const INVALID: u32 = entry(65, 1, 2);

const fn entry(advance: u32, size: u32, bits: u32) -> u32 {
    advance << 16 | size << 8 | bits
}

/// Adds the tables of a scan to `words`, unless one of its codes is not valid.
pub(super) fn append(words: &mut Vec<u32>, components: &[CodedComponent]) -> Option<()> {
    let origin = words.len();
    words.resize(origin + ((2 * components.len()) << FIRST_BITS), INVALID);
    let mut codes = components.iter().flat_map(|component| &component.codes).enumerate();
    let added = codes.try_for_each(|(number, code)| add_code(words, origin, number, code));
    if added.is_none() {
        words.truncate(origin);
    }
    added
}

/// Links count from `origin`, where the scan's tables start.
fn add_code(words: &mut Vec<u32>, origin: usize, place: usize, code: &HuffmanCode) -> Option<()> {
    let (first, is_dc) = (origin + (place << FIRST_BITS), place.is_multiple_of(2));
    let lengths =
        (1..=16).zip(code.counts).flat_map(|(length, count)| (0..count).map(move |_| length));
    // Each code stands for a range of 16-bit numbers, and the ranges follow each other.
    let mut start = 0;
    for (number, length) in lengths.enumerate() {
        let (symbol, end) = (u32::from(*code.symbols.get(number)?), start + (1 << (16 - length)));
        if end > 1 << 16 || (is_dc && symbol > 15) {
            return None;
        }
        let (run, size) = (symbol >> 4, symbol & 15);
        let ends_block = !is_dc && size == 0 && run != 15;
        let value = entry(if ends_block { 64 } else { run + 1 }, size, length as u32 + size);

        let prefix = first + (start >> SECOND_BITS);
        if length <= FIRST_BITS {
            words[prefix..first + (end >> SECOND_BITS)].fill(value);
        } else {
            if words[prefix] == INVALID {
                words[prefix] = LINK | (words.len() - origin) as u32;
                words.resize(words.len() + (1 << SECOND_BITS), INVALID);
            }
            let at = origin + (words[prefix] ^ LINK) as usize + start % (1 << SECOND_BITS);
            words[at..at + end - start].fill(value);
        }
        start = end;
    }
    Some(())
}
