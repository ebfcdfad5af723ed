//! Blocks of a sequential Huffman scan.

use super::Block;
use super::bits::Bits;
use super::huffman::{Huffman, LOOKUP_BITS};
use crate::tables::ZIGZAG;

// One refill is enough for a DC symbol and four others.
const _: () = assert!(5 * LOOKUP_BITS <= 56);

/// Decodes into a block of zeros.
#[inline(always)]
pub(super) fn block(
    bits: &mut Bits<'_>,
    [dc, ac]: &[Huffman; 2],
    prediction: &mut i16,
    block: &mut Block,
) {
    bits.refill();
    let mut value = prediction.wrapping_add(dc.read(bits).1);
    *prediction = value;
    let (mut index, mut position) = (0_u8, 0);
    // Each value is stored after the next look-up. Processors that do not let a load pass a store
    // with an unknown address would otherwise wait for the zigzag table at every symbol.
    // Runs of 16 and the end of the block store a zero on a zero, and need no branch.
    macro_rules! symbol {
        () => {
            let (run, next) = ac.read(bits);
            block[position % 64] = value;
            index += run + 1;
            (position, value) = (usize::from(ZIGZAG[usize::from(index)]), next);
            if index >= 63 {
                break;
            }
        };
    }
    loop {
        symbol!();
        symbol!();
        symbol!();
        symbol!();
        bits.refill();
    }
    block[position % 64] = value;
}
