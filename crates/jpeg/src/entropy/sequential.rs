//! Blocks of a sequential Huffman scan.

use super::Block;
use super::bits::Bits;
use super::huffman::{Huffman, LOOKUP_BITS};
use crate::tables::ZIGZAG;

/// Symbols that one refill is enough for, after a DC symbol.
const SYMBOLS_PER_REFILL: u32 = 56 / LOOKUP_BITS - 1;

/// Decodes into a block of zeros.
#[inline(always)]
pub(super) fn block(
    bits: &mut Bits<'_>,
    [dc, ac]: &[Huffman; 2],
    prediction: &mut i16,
    block: &mut Block,
) {
    bits.refill();
    *prediction = prediction.wrapping_add(dc.read(bits).1);
    block[0] = *prediction;
    let mut index = 0_u8;
    loop {
        for _ in 0..SYMBOLS_PER_REFILL {
            // Runs of 16 and the end of the block store a zero on a zero, and need no branch.
            let (run, value) = ac.read(bits);
            index += run + 1;
            block[usize::from(ZIGZAG[usize::from(index)] & 63)] = value;
            if index >= 63 {
                return;
            }
        }
        bits.refill();
    }
}
