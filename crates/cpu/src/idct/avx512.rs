//! The inverse DCT to samples with AVX-512, one block in two registers.
//!
//! A permutation of words puts the inputs of a pass in pairs, so nothing is ever transposed.

use std::arch::x86_64::*;

use bytemuck::{cast, pod_read_unaligned};
use macroblock_core::idct::QuantTable;

use super::common::WEIGHTS;

/// Where a pass leaves output `n` of `line`, among the words of its two registers.
const fn place(n: usize, line: usize) -> usize {
    let near = if n < 4 { n } else { 7 - n };
    32 * (n / 4) + 8 * (2 * (near % 2) + line / 4) + 4 * (near / 2) + line % 4
}

/// For each of the first four frequencies: the words that hold it and the one four later. Each half
/// of a register has all eight lines.
const fn pairs(is_second_pass: bool) -> [[u16; 32]; 4] {
    let (mut order, mut at) = ([[0; 32]; 4], 0);
    while at < 128 {
        let (frequency, line) = (at / 32 + 4 * (at % 2), at / 2 % 8);
        order[at / 32][at % 32] =
            if is_second_pass { place(line, frequency) } else { 8 * frequency + line } as u16;
        at += 1;
    }
    order
}

/// The weights of those pairs in outputs 0 and 1, and in outputs 2 and 3.
const PAIR_WEIGHTS: [[[i16; 32]; 4]; 2] = {
    let (mut weights, mut at) = ([[[0; 32]; 4]; 2], 0);
    while at < 256 {
        let (outputs, pair, word) = (at / 128, at / 32 % 4, at % 32);
        weights[outputs][pair][word] = WEIGHTS[2 * outputs + word / 16][pair + 4 * (word % 2)];
        at += 1;
    }
    weights
};

/// From the packed results of two blocks to their rows, side by side.
const ROWS: [u8; 128] = {
    let (mut order, mut at) = ([0; 128], 0);
    while at < 128 {
        let word = place(at % 8, at / 16);
        order[at] = (64 * (at / 8 % 2) + 16 * (word % 32 / 8) + 8 * (word / 32) + word % 8) as u8;
        at += 1;
    }
    order
};

#[inline]
#[target_feature(enable = "avx512bw,avx512vnni")]
fn pass<const SHIFT: u32>(
    [low, high]: [__m512i; 2],
    order: [__m512i; 4],
    bias: i32,
) -> [__m512i; 2] {
    let pair = |index: usize| _mm512_permutex2var_epi16(low, order[index], high);
    let (a, b, c, d) = (pair(0), pair(1), pair(2), pair(3));
    let outputs = |weights: [__m512i; 4]| {
        let even = _mm512_dpwssd_epi32(_mm512_set1_epi32(bias), a, weights[0]);
        let even = _mm512_dpwssd_epi32(even, c, weights[2]);
        let odd = _mm512_dpwssd_epi32(_mm512_madd_epi16(b, weights[1]), d, weights[3]);
        [
            _mm512_srai_epi32::<SHIFT>(_mm512_add_epi32(even, odd)),
            _mm512_srai_epi32::<SHIFT>(_mm512_sub_epi32(even, odd)),
        ]
    };
    let (outer, inner) = (outputs(cast(PAIR_WEIGHTS[0])), outputs(cast(PAIR_WEIGHTS[1])));
    [_mm512_packs_epi32(outer[0], inner[0]), _mm512_packs_epi32(outer[1], inner[1])]
}

#[inline]
#[target_feature(enable = "avx512bw,avx512vnni")]
fn block(coefficients: &[i16], quantisers: [__m512i; 2]) -> __m512i {
    let [low, high]: [__m512i; 2] = pod_read_unaligned(bytemuck::cast_slice(coefficients));
    let scaled = [_mm512_mullo_epi16(low, quantisers[0]), _mm512_mullo_epi16(high, quantisers[1])];
    let columns_done = pass::<11>(scaled, cast(const { pairs(false) }), 1 << 10);
    let [left, right] =
        pass::<18>(columns_done, cast(const { pairs(true) }), (1 << 17) + (128 << 18));
    _mm512_packus_epi16(left, right)
}

/// Each pair of blocks makes 16 bytes of each of the `rows`.
#[target_feature(enable = "avx512bw,avx512vbmi,avx512vnni")]
pub(super) fn transform(pairs: &[[i16; 128]], quantisers: &QuantTable, rows: [&mut [[u8; 16]]; 8]) {
    let (quantisers, [upper, lower]): (_, [__m512i; 2]) = (cast(*quantisers), cast(ROWS));
    let mut rows = rows.map(|row| &mut row[..pairs.len()]);
    for (index, pair) in pairs.iter().enumerate() {
        let (first, second) = (block(&pair[..64], quantisers), block(&pair[64..], quantisers));
        let samples: [[u8; 16]; 8] = cast([
            _mm512_permutex2var_epi8(first, upper, second),
            _mm512_permutex2var_epi8(first, lower, second),
        ]);
        for (row, samples) in rows.iter_mut().zip(&samples) {
            row[index] = *samples;
        }
    }
}
