//! Blocks of a progressive Huffman scan.
//!
//! Each block has a mask of its non-zero coefficients, in zigzag order. With it a refinement scan
//! finds its places by bit arithmetic, and never looks at a block that it leaves alone.

use super::Block;
use super::bits::Bits;
use super::huffman::{END_OF_BLOCK, Huffman};
use crate::frame::Scan;
use crate::tables::ZIGZAG;

#[inline(always)]
fn coefficient(block: &mut Block, index: u32) -> &mut i16 {
    &mut block[usize::from(ZIGZAG[index as usize % 256] & 63)]
}

/// How many blocks, with this one, have nothing more in the scan's band.
#[inline(always)]
fn ended_blocks(bits: &mut Bits<'_>, run: u8) -> u32 {
    let size = u32::from(run - END_OF_BLOCK);
    (1 << size) + bits.take(size) as u32
}

/// Reads the high bits of a band of AC coefficients. Returns how many more blocks have none.
#[inline(always)]
pub(super) fn first_ac(
    bits: &mut Bits<'_>,
    table: &Huffman,
    scan: &Scan,
    block: &mut Block,
    nonzero: &mut u64,
) -> u32 {
    let mut index = scan.first as u32;
    while index <= scan.last as u32 {
        bits.refill();
        let (run, value) = table.read(bits);
        if run >= END_OF_BLOCK {
            return ended_blocks(bits, run) - 1;
        }
        index += u32::from(run);
        if value != 0 {
            *coefficient(block, index) = value << scan.shift;
            *nonzero |= 1 << index.min(63);
        }
        index += 1;
    }
    0
}

/// Appends `count` bits, up to 63, to `gathered`. At least 28 must be ready.
#[inline(always)]
fn gather(bits: &mut Bits<'_>, gathered: u64, count: u32) -> u64 {
    if count <= 28 {
        return gathered << count | bits.take(count);
    }
    super::unlikely();
    [count / 2, count - count / 2].into_iter().fold(gathered, |gathered, count| {
        bits.refill();
        gathered << count | bits.take(count)
    })
}

/// Reads one more bit of a band of AC coefficients. `ended` counts the blocks, from this one on,
/// in which no more coefficients become non-zero.
#[inline(always)]
pub(super) fn refine_ac(
    bits: &mut Bits<'_>,
    table: &Huffman,
    scan: &Scan,
    ended: &mut u32,
    block: &mut Block,
    nonzero: &mut u64,
) {
    let band = (u64::MAX << scan.first) & (u64::MAX >> (63 - scan.last));
    let (known, step) = (*nonzero & band, 1_i16 << scan.shift);
    // Each known coefficient that is passed has a bit. They are gathered, and applied together.
    let (mut corrections, mut corrected) = (0, 0);
    let (mut zeros, mut index) = (band & !known, scan.first as u32);
    while *ended == 0 && index <= scan.last as u32 {
        bits.refill();
        let (run, value) = table.read(bits);
        if run >= END_OF_BLOCK {
            *ended = ended_blocks(bits, run);
            break;
        }
        for _ in 0..run {
            zeros &= zeros.wrapping_sub(1);
        }
        let (target, count) = if zeros != 0 {
            let target = zeros.trailing_zeros();
            (target, target - index - u32::from(run))
        } else {
            super::unlikely();
            (scan.last as u32 + 1, (known >> index).count_ones())
        };
        corrections = gather(bits, corrections, count);
        corrected += count;
        if value != 0 {
            if value.unsigned_abs() != 1 {
                table.failed.set(true);
            }
            *coefficient(block, target) = value.signum() * step;
            *nonzero |= 1 << target.min(63);
        }
        (zeros, index) = (zeros & zeros.wrapping_sub(1), target + 1);
    }
    *ended = ended.saturating_sub(1);
    if known == 0 {
        return;
    }
    let total = known.count_ones();
    bits.refill();
    corrections = gather(bits, corrections, total - corrected) << (64 - total);

    let mut places = known;
    while places != 0 {
        let value = coefficient(block, places.trailing_zeros());
        let change = step & (corrections as i64 >> 63) as i16 & !*value;
        let sign = *value >> 15;
        *value = value.wrapping_add((change ^ sign) - sign);
        (places, corrections) = (places & (places - 1), corrections << 1);
    }
}
