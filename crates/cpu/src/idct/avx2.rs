//! The inverse DCT with AVX2, one block in each half of a register.
//!
//! Every product goes through `pmaddwd`, so no sum is ever held in 16 bits and the result is exact
//! for all inputs. The row pass spreads pairs of inputs across the lanes, which saves transposing.

use std::arch::x86_64::*;

use bytemuck::{cast, cast_ref, pod_read_unaligned};
use macroblock_core::ElementType;
use macroblock_core::idct::QuantTable;

use super::common::{Output, OutputRows, Pair, WEIGHTS};

/// The weights of frequencies `a` and `b` in output `n`, in every lane.
#[inline]
#[target_feature(enable = "avx2")]
fn column_weights(n: usize, a: usize, b: usize) -> __m256i {
    _mm256_set1_epi32(cast([WEIGHTS[n][a], WEIGHTS[n][b]]))
}

/// The column pass on four columns. `pairs` has rows (0, 4), (2, 6), (1, 3) and (5, 7) interleaved.
#[inline]
#[target_feature(enable = "avx2")]
fn four_columns(pairs: [__m256i; 4]) -> [__m256i; 8] {
    let product = |pair: usize, n, a, b| _mm256_madd_epi16(pairs[pair], column_weights(n, a, b));
    let mut sums = [_mm256_setzero_si256(); 8];
    for n in 0..2 {
        let outer = _mm256_add_epi32(product(0, n, 0, 4), _mm256_set1_epi32(1 << 10));
        let inner = product(1, n, 2, 6);
        let mut finish = |n: usize, even| {
            let odd = _mm256_add_epi32(product(2, n, 1, 3), product(3, n, 5, 7));
            sums[n] = _mm256_srai_epi32::<11>(_mm256_add_epi32(even, odd));
            sums[7 - n] = _mm256_srai_epi32::<11>(_mm256_sub_epi32(even, odd));
        };
        finish(n, _mm256_add_epi32(outer, inner));
        finish(3 - n, _mm256_sub_epi32(outer, inner));
    }
    sums
}

/// The share of frequencies `a` and `b` in outputs 0 to 3 of a row that starts at lane `first`.
#[inline]
#[target_feature(enable = "avx2")]
fn row_terms(row: __m256i, first: usize, a: usize, b: usize) -> __m256i {
    let lane = |k: usize| (0x0100 + 0x0202 * (first + k)) as i16;
    let inputs = _mm256_shuffle_epi8(row, _mm256_set1_epi32(cast([lane(a), lane(b)])));
    let of = |n: usize| [WEIGHTS[n][a], WEIGHTS[n][b]];
    _mm256_madd_epi16(inputs, cast([[of(0), of(1), of(2), of(3)]; 2]))
}

/// A row's residuals, in the order 0, 7, 1, 6, 2, 5, 3, 4.
#[inline]
#[target_feature(enable = "avx2")]
fn finish_row(even: __m256i, odd: __m256i) -> __m256i {
    let left = _mm256_srli_epi32::<16>(_mm256_add_epi32(even, odd));
    let high_halves = _mm256_blend_epi16::<0xAA>(left, _mm256_sub_epi32(even, odd));
    // This rounds off the last two of the 18 fraction bits.
    _mm256_mulhrs_epi16(high_halves, _mm256_set1_epi16(1 << 13))
}

#[inline]
#[target_feature(enable = "avx2")]
fn whole_row(row: __m256i) -> __m256i {
    let even = _mm256_add_epi32(row_terms(row, 0, 0, 2), row_terms(row, 0, 4, 6));
    let odd = _mm256_add_epi32(row_terms(row, 0, 1, 3), row_terms(row, 0, 5, 7));
    finish_row(even, odd)
}

/// A row whose last four frequencies are zero, and whose others start at lane `first`.
#[inline]
#[target_feature(enable = "avx2")]
fn half_row(row: __m256i, first: usize) -> __m256i {
    finish_row(row_terms(row, first, 0, 2), row_terms(row, first, 1, 3))
}

/// Stores two rows from [`finish_row`].
#[inline]
#[target_feature(enable = "avx2")]
fn store<T: Output>(targets: [&mut [T; 16]; 2], upper: __m256i, lower: __m256i) {
    let [first, second] = targets.map(bytemuck::bytes_of_mut);
    if T::TYPE == ElementType::U8 {
        const ORDER: [u8; 16] = [0, 2, 4, 6, 7, 5, 3, 1, 8, 10, 12, 14, 15, 13, 11, 9];
        let bytes = _mm256_xor_si256(_mm256_packs_epi16(upper, lower), _mm256_set1_epi8(-128));
        let bytes = _mm256_permute4x64_epi64::<0xD8>(_mm256_shuffle_epi8(bytes, cast([ORDER; 2])));
        first.copy_from_slice(bytemuck::bytes_of(&_mm256_castsi256_si128(bytes)));
        second.copy_from_slice(bytemuck::bytes_of(&_mm256_extracti128_si256::<1>(bytes)));
    } else {
        const ORDER: [u8; 16] = [0, 1, 4, 5, 8, 9, 12, 13, 14, 15, 10, 11, 6, 7, 2, 3];
        first.copy_from_slice(bytemuck::bytes_of(&_mm256_shuffle_epi8(upper, cast([ORDER; 2]))));
        second.copy_from_slice(bytemuck::bytes_of(&_mm256_shuffle_epi8(lower, cast([ORDER; 2]))));
    }
}

#[target_feature(enable = "avx2")]
pub(super) fn transform<T: Output>(
    pairs: &[Pair],
    quantisers: &QuantTable,
    rows: OutputRows<'_, T>,
) {
    let quantisers: &[[u16; 8]; 8] = cast_ref(quantisers);
    let quantisers: [__m256i; 8] = cast(quantisers.map(|row| [row; 2]));
    let [r0, r1, r2, r3, r4, r5, r6, r7] = rows.map(|row| &mut row[..pairs.len()]);
    for (i, pair) in pairs.iter().enumerate() {
        let load = |index: usize| pod_read_unaligned(bytemuck::cast_slice(&pair[8 * index..][..8]));
        let mut x = quantisers;
        for (v, row) in x.iter_mut().enumerate() {
            *row = _mm256_mullo_epi16(_mm256_set_m128i(load(8 + v), load(v)), *row);
        }
        let or = |a, b| _mm256_or_si256(a, b);
        let any = or(or(or(x[0], x[1]), or(x[2], x[3])), or(or(x[4], x[5]), or(x[6], x[7])));
        let low = |a: usize, b: usize| _mm256_unpacklo_epi16(x[a], x[b]);
        let left = four_columns([low(0, 4), low(2, 6), low(1, 3), low(5, 7)]);

        // In most blocks of a photograph, the right half is all zero.
        if _mm256_testz_si256(any, cast([0_i64, -1, 0, -1])) != 0 {
            let two_rows = |y: usize, targets: [&mut [T; 16]; 2]| {
                let both = _mm256_packs_epi32(left[y], left[y + 1]);
                store(targets, half_row(both, 0), half_row(both, 4));
            };
            two_rows(0, [&mut r0[i], &mut r1[i]]);
            two_rows(2, [&mut r2[i], &mut r3[i]]);
            two_rows(4, [&mut r4[i], &mut r5[i]]);
            two_rows(6, [&mut r6[i], &mut r7[i]]);
        } else {
            let high = |a: usize, b: usize| _mm256_unpackhi_epi16(x[a], x[b]);
            let right = four_columns([high(0, 4), high(2, 6), high(1, 3), high(5, 7)]);
            let row = |y: usize| whole_row(_mm256_packs_epi32(left[y], right[y]));
            store([&mut r0[i], &mut r1[i]], row(0), row(1));
            store([&mut r2[i], &mut r3[i]], row(2), row(3));
            store([&mut r4[i], &mut r5[i]], row(4), row(5));
            store([&mut r6[i], &mut r7[i]], row(6), row(7));
        }
    }
}
