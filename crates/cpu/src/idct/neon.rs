//! The inverse DCT with NEON, one block at a time. Every sum is held in 32 bits.

use std::arch::aarch64::*;

use bytemuck::{cast, cast_ref};
use macroblock_core::ElementType;
use macroblock_core::idct::QuantTable;

use super::common::{Output, OutputRows, Pair, WEIGHTS};

type Block = [int16x8_t; 8];

/// The sums of one pass over four columns.
#[inline]
#[target_feature(enable = "neon")]
fn four_columns(x: [int16x4_t; 8]) -> [int32x4_t; 8] {
    let mut sums = [vdupq_n_s32(0); 8];
    for (n, weights) in WEIGHTS.iter().enumerate() {
        let (mut even, mut odd) = (vmull_n_s16(x[0], weights[0]), vmull_n_s16(x[1], weights[1]));
        for k in [2, 4, 6] {
            even = vmlal_n_s16(even, x[k], weights[k]);
            odd = vmlal_n_s16(odd, x[k + 1], weights[k + 1]);
        }
        (sums[n], sums[7 - n]) = (vaddq_s32(even, odd), vsubq_s32(even, odd));
    }
    sums
}

/// Transforms the columns, and transposes. `narrow` rounds four sums.
#[inline]
#[target_feature(enable = "neon")]
fn pass(input: Block, narrow: impl Fn(int32x4_t) -> int16x4_t) -> Block {
    let left = four_columns(input.map(|row| vget_low_s16(row)));
    let right = four_columns(input.map(|row| vget_high_s16(row)));
    let mut rows = input;
    for (n, row) in rows.iter_mut().enumerate() {
        *row = vcombine_s16(narrow(left[n]), narrow(right[n]));
    }
    // Three perfect shuffles of the 64 values transpose them.
    for _ in 0..3 {
        let before = rows;
        for n in 0..4 {
            rows[2 * n] = vzip1q_s16(before[n], before[n + 4]);
            rows[2 * n + 1] = vzip2q_s16(before[n], before[n + 4]);
        }
    }
    rows
}

#[target_feature(enable = "neon")]
pub(super) fn transform<T: Output>(
    pairs: &[Pair],
    quantisers: &QuantTable,
    mut rows: OutputRows<'_, T>,
) {
    let quantisers: Block = cast(*quantisers);
    for (index, block) in pairs.as_flattened().as_chunks::<64>().0.iter().enumerate() {
        let mut scaled = quantisers;
        for (row, &values) in scaled.iter_mut().zip(cast_ref::<_, [[i16; 8]; 8]>(block)) {
            *row = vmulq_s16(*row, cast(values));
        }
        let columns_done = pass(scaled, |sums| vqrshrn_n_s32::<11>(sums));
        let residuals = pass(columns_done, |sums| vrshr_n_s16::<2>(vshrn_n_s32::<16>(sums)));
        for (row, values) in rows.iter_mut().zip(residuals) {
            let target = bytemuck::cast_slice_mut(&mut row.as_flattened_mut()[8 * index..][..8]);
            if T::TYPE == ElementType::U8 {
                let samples = vqmovun_s16(vaddq_s16(values, vdupq_n_s16(128)));
                target.copy_from_slice(bytemuck::bytes_of(&samples));
            } else {
                target.copy_from_slice(bytemuck::bytes_of(&values));
            }
        }
    }
}
