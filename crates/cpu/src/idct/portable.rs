//! The inverse DCT in plain Rust, on eight columns at a time so that it vectorises.

use std::array::from_fn;

use macroblock_core::idct::QuantTable;

use super::common::{Output, OutputRows, Pair, WEIGHTS};

type Block = [[i16; 8]; 8];

/// Transforms the columns, and transposes.
#[inline]
fn pass<const SHIFT: u32>(input: &Block) -> Block {
    let narrow = |sum: i32| (sum >> SHIFT).clamp(i16::MIN.into(), i16::MAX.into()) as i16;
    let mut output = [[0; 8]; 8];
    for (n, weights) in WEIGHTS.iter().enumerate() {
        let (mut even, mut odd) = ([1 << (SHIFT - 1); 8], [0; 8]);
        for k in [0, 2, 4, 6] {
            for x in 0..8 {
                even[x] += i32::from(weights[k]) * i32::from(input[k][x]);
                odd[x] += i32::from(weights[k + 1]) * i32::from(input[k + 1][x]);
            }
        }
        output[n] = from_fn(|x| narrow(even[x] + odd[x]));
        output[7 - n] = from_fn(|x| narrow(even[x] - odd[x]));
    }
    from_fn(|y| from_fn(|x| output[x][y]))
}

pub(super) fn transform<T: Output>(
    pairs: &[Pair],
    quantisers: &QuantTable,
    mut rows: OutputRows<'_, T>,
) {
    for (index, block) in pairs.as_flattened().as_chunks::<64>().0.iter().enumerate() {
        let scaled: [i16; 64] = from_fn(|i| block[i].wrapping_mul(quantisers[i] as i16));
        let residuals = if scaled[1..].iter().fold(0, |any, &value| any | value) == 0 {
            [[((i32::from(scaled[0].saturating_mul(4)) + 16) >> 5) as i16; 8]; 8]
        } else {
            pass::<18>(&pass::<11>(&bytemuck::cast(scaled)))
        };
        for (row, values) in rows.iter_mut().zip(residuals) {
            row.as_flattened_mut()[8 * index..][..8].copy_from_slice(&values.map(T::from_residual));
        }
    }
}
