//! Blocks of a sequential Huffman scan.

use super::Block;
use super::bits::Bits;
use super::huffman::Huffman;
use super::pairs::{MAX_BITS, Pairs};
use crate::tables::ZIGZAG;

// One refill is enough for four look-ups.
const _: () = assert!(4 * MAX_BITS <= 56);

/// Decodes into a block of zeros. Without `STORES_AC`, only its DC value is written.
#[inline(always)]
pub(super) fn block<const STORES_AC: bool>(
    bits: &mut Bits<'_>,
    ([dc, ac], pairs): (&[Huffman; 2], &Pairs),
    prediction: &mut i16,
    block: &mut Block,
) {
    bits.refill();
    let level = prediction.wrapping_add(dc.read(bits).1);
    // Each value is stored after the next look-up. Processors that do not let a load pass a store
    // with an unknown address would otherwise wait for the zigzag table at every symbol.
    // Runs of 16 and the end of the block store a zero on a zero, and need no branch.
    let (mut index, mut waiting) = (0_u8, [(0, level); 2]);
    let place = |index: u8| ZIGZAG[usize::from(index)];
    let mut store = |values: [(u8, i16); 2]| {
        if STORES_AC {
            block[usize::from(values[0].0 % 64)] = values[0].1;
            block[usize::from(values[1].0 % 64)] = values[1].1;
        }
    };
    macro_rules! pair {
        () => {
            let (word, pair) = (bits.word(), pairs.at(bits.word()));
            store(waiting);
            if pair.len == 0 {
                super::unlikely();
                let (run, value) = ac.read(bits);
                index += run + 1;
                waiting = [(place(index), value); 2];
                if index >= 63 {
                    break;
                }
            } else {
                let first = index + pair.first_advance;
                let value =
                    pair.base + i16::from(word.rotate_left(pair.len.into()) as u8 & pair.mask);
                index += pair.advance;
                waiting = [(place(first), pair.first_value.into()), (place(index), value)];
                if index >= 63 {
                    // If the first fills the block, what looked like a second is the next block's.
                    if first >= 63 && pair.first_len < pair.len {
                        super::unlikely();
                        waiting[1] = waiting[0];
                        bits.skip(pair.first_len.into());
                    } else {
                        bits.skip(pair.len.into());
                    }
                    break;
                }
                bits.skip(pair.len.into());
            }
        };
    }
    loop {
        pair!();
        pair!();
        pair!();
        bits.refill();
        pair!();
    }
    store(waiting);
    *prediction = level;
    if !STORES_AC {
        block[0] = level;
    }
}
