//! The two passes of resizing in plain Rust, shaped so that the compiler vectorises them.

use macroblock_core::picture::{Taps, WEIGHT_BITS};

/// Bytes that a pass works on at once. Every row has at least so many to spare after its end.
pub(super) const GROUP: usize = 64;
/// Rows that are resized along their length together.
pub(super) const ROWS: usize = 4;
pub(super) const HALF: i32 = 1 << (WEIGHT_BITS - 1);

fn to_level(sum: i32) -> u8 {
    (sum >> WEIGHT_BITS).clamp(0, 255) as u8
}

pub(super) fn down(rows: &[u8], starts: &[usize], weights: &[i16], output: &mut [u8]) {
    for (group, target) in output.as_chunks_mut::<16>().0.iter_mut().enumerate() {
        let mut sums = [HALF; 16];
        for (start, &weight) in starts.iter().zip(weights) {
            for (sum, &sample) in sums.iter_mut().zip(&rows[start + 16 * group..][..16]) {
                *sum += i32::from(weight) * i32::from(sample);
            }
        }
        *target = sums.map(to_level);
    }
}

pub(super) fn across<const CHANNELS: usize>(
    rows: [&[u8]; ROWS],
    taps: &Taps,
    outputs: [&mut [u8]; ROWS],
) {
    for (row, output) in rows.into_iter().zip(outputs) {
        let targets = output.as_chunks_mut::<CHANNELS>().0.iter_mut().zip(&taps.firsts);
        for (index, (target, &first)) in targets.enumerate() {
            let pixels = &row.as_chunks::<CHANNELS>().0[first as usize..];
            let mut sums = [HALF; CHANNELS];
            for (pixel, &weight) in pixels.iter().zip(taps.of(index)) {
                for (sum, &sample) in sums.iter_mut().zip(pixel) {
                    *sum += i32::from(weight) * i32::from(sample);
                }
            }
            *target = sums.map(to_level);
        }
    }
}
