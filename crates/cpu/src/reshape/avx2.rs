//! The two passes of resizing with AVX2. One multiplication takes two samples.

use std::arch::x86_64::*;

use bytemuck::{cast, pod_read_unaligned};
use macroblock_core::picture::{Taps, WEIGHT_BITS};

use super::portable::{HALF, ROWS};

#[inline]
#[target_feature(enable = "avx2")]
fn add_product(sum: __m256i, samples: __m256i, weights: [i16; 2]) -> __m256i {
    _mm256_add_epi32(sum, _mm256_madd_epi16(samples, _mm256_set1_epi32(cast(weights))))
}

#[inline]
#[target_feature(enable = "avx2")]
fn narrow(first: __m256i, second: __m256i) -> __m256i {
    let shifted = |sums| _mm256_srai_epi32::<{ WEIGHT_BITS as i32 }>(sums);
    _mm256_packs_epi32(shifted(first), shifted(second))
}

#[target_feature(enable = "avx2")]
pub(super) fn down(rows: &[u8], starts: &[usize], weights: &[i16], output: &mut [u8]) {
    let zero = _mm256_setzero_si256();
    for (group, target) in output.as_chunks_mut::<32>().0.iter_mut().enumerate() {
        let (rows, mut sums) = (&rows[32 * group..], [_mm256_set1_epi32(HALF); 4]);
        for (&[a, b], &weights) in starts.as_chunks().0.iter().zip(weights.as_chunks().0) {
            let (a, b) =
                (pod_read_unaligned(&rows[a..a + 32]), pod_read_unaligned(&rows[b..b + 32]));
            let (low, high) = (_mm256_unpacklo_epi8(a, b), _mm256_unpackhi_epi8(a, b));
            sums[0] = add_product(sums[0], _mm256_unpacklo_epi8(low, zero), weights);
            sums[1] = add_product(sums[1], _mm256_unpackhi_epi8(low, zero), weights);
            sums[2] = add_product(sums[2], _mm256_unpacklo_epi8(high, zero), weights);
            sums[3] = add_product(sums[3], _mm256_unpackhi_epi8(high, zero), weights);
        }
        *target = cast(_mm256_packus_epi16(narrow(sums[0], sums[1]), narrow(sums[2], sums[3])));
    }
}

/// Puts each channel of pixels `first` and `first + 1` in one 32-bit lane.
const fn spread(channels: usize, first: usize) -> [[u8; 16]; 2] {
    let (mut order, mut channel) = ([0x80; 16], 0);
    while channel < channels {
        order[4 * channel] = (first * channels + channel) as u8;
        order[4 * channel + 2] = ((first + 1) * channels + channel) as u8;
        channel += 1;
    }
    [order; 2]
}

/// Each half of a register serves one row.
#[target_feature(enable = "avx2")]
pub(super) fn across<const CHANNELS: usize>(
    rows: [&[u8]; ROWS],
    taps: &Taps,
    outputs: [&mut [u8]; ROWS],
) {
    let orders: [__m256i; 2] = cast(const { [spread(CHANNELS, 0), spread(CHANNELS, 2)] });
    // With equal lengths, one check serves all rows.
    let (len, output_len) = (rows[0].len(), outputs[0].len());
    let (rows, mut outputs) =
        (rows.map(|row| &row[..len]), outputs.map(|row| &mut row[..output_len]));
    let results = taps.firsts.iter().zip(taps.weights.chunks_exact(taps.stride()));
    for (index, (&first, weights)) in results.enumerate() {
        let (mut sums, mut at) = ([_mm256_set1_epi32(HALF); 2], first as usize * CHANNELS);
        for &[a, b, c, d] in weights.as_chunks().0 {
            let load = |row: usize| pod_read_unaligned(&rows[row][at..at + 16]);
            for (pair, sum) in sums.iter_mut().enumerate() {
                let pixels = _mm256_set_m128i(load(pair + 2), load(pair));
                *sum = add_product(*sum, _mm256_shuffle_epi8(pixels, orders[0]), [a, b]);
                *sum = add_product(*sum, _mm256_shuffle_epi8(pixels, orders[1]), [c, d]);
            }
            at += 4 * CHANNELS;
        }
        let words = narrow(sums[0], sums[1]);
        let bytes: [[u8; 4]; 8] = cast(_mm256_packus_epi16(words, words));
        for (output, lane) in outputs.iter_mut().zip([0, 1, 4, 5]) {
            output[index * CHANNELS..][..4].copy_from_slice(&bytes[lane]);
        }
    }
}
