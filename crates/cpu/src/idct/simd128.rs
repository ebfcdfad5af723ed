//! The inverse DCT with WebAssembly's simd128, one block at a time. Every sum is held in 32 bits.

use std::arch::wasm32::*;

use bytemuck::{bytes_of, cast, cast_ref, cast_slice_mut};
use macroblock_core::ElementType;
use macroblock_core::idct::QuantTable;

use super::common::{Output, OutputRows, Pair, WEIGHTS};

type Block = [v128; 8];

#[inline(always)]
fn zip(a: v128, b: v128) -> [v128; 2] {
    [
        i16x8_shuffle::<0, 8, 1, 9, 2, 10, 3, 11>(a, b),
        i16x8_shuffle::<4, 12, 5, 13, 6, 14, 7, 15>(a, b),
    ]
}

/// Transforms the columns, and transposes.
#[inline(always)]
fn pass<const SHIFT: u32>(input: Block) -> Block {
    // Frequency k lies beside k + 4, so that one instruction weighs and adds both.
    let pair = |k: usize| zip(input[k], input[k + 4]);
    let (pairs, mut rows) = ([pair(0), pair(1), pair(2), pair(3)], input);
    for (n, weights) in WEIGHTS.iter().enumerate() {
        let four_columns = |half: usize| {
            let weigh = |k: usize| {
                i32x4_dot_i16x8(pairs[k][half], i32x4_splat(cast([weights[k], weights[k + 4]])))
            };
            let even = i32x4_add(i32x4_add(weigh(0), weigh(2)), i32x4_splat(1 << (SHIFT - 1)));
            let odd = i32x4_add(weigh(1), weigh(3));
            (i32x4_shr(i32x4_add(even, odd), SHIFT), i32x4_shr(i32x4_sub(even, odd), SHIFT))
        };
        let (left, right) = (four_columns(0), four_columns(1));
        rows[n] = i16x8_narrow_i32x4(left.0, right.0);
        rows[7 - n] = i16x8_narrow_i32x4(left.1, right.1);
    }
    // Three perfect shuffles of the 64 values transpose them.
    for _ in 0..3 {
        let before = rows;
        for n in 0..4 {
            [rows[2 * n], rows[2 * n + 1]] = zip(before[n], before[n + 4]);
        }
    }
    rows
}

pub(super) fn transform<T: Output>(
    pairs: &[Pair],
    quantisers: &QuantTable,
    mut rows: OutputRows<'_, T>,
) {
    let quantisers: Block = cast(*quantisers);
    for (index, block) in pairs.as_flattened().as_chunks::<64>().0.iter().enumerate() {
        let mut scaled = quantisers;
        for (row, &values) in scaled.iter_mut().zip(cast_ref::<_, [[i16; 8]; 8]>(block)) {
            *row = i16x8_mul(*row, cast(values));
        }
        let residuals = pass::<18>(pass::<11>(scaled));
        for (row, values) in rows.iter_mut().zip(residuals) {
            let target = cast_slice_mut(&mut row.as_flattened_mut()[8 * index..][..8]);
            if T::TYPE == ElementType::U8 {
                let levels = i16x8_add(values, i16x8_splat(128));
                let samples = u64x2_extract_lane::<0>(u8x16_narrow_i16x8(levels, levels));
                target.copy_from_slice(&samples.to_le_bytes());
            } else {
                target.copy_from_slice(bytes_of(&values));
            }
        }
    }
}
