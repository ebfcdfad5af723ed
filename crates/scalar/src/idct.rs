//! The inverse DCT as two matrix products.

use std::array::from_fn;

use macroblock_core::idct::{Coefficients, Idct};
use macroblock_core::{Element, PlaneMut, Result};

use super::Scalar;

/// The weight of each frequency in outputs 0 to 3, with 13 fraction bits. These are the values
/// that libjpeg's factorisation multiplies out to, which are not quite the rounded cosines.
const WEIGHTS: [[i32; 8]; 4] = [
    [8192, 11363, 10703, 9633, 8192, 6437, 4433, 2260],
    [8192, 9633, 4433, -2259, -8192, -11362, -10704, -6436],
    [8192, 6437, -4433, -11362, -8192, 2261, 10704, 9633],
    [8192, 2260, -10703, -6436, 8192, 9633, -4433, -11363],
];

/// Outputs 4 to 7 mirror the others, with odd frequencies negated.
fn weight(output: usize, frequency: usize) -> i32 {
    match (output, frequency % 2) {
        (..4, _) => WEIGHTS[output][frequency],
        (_, 0) => WEIGHTS[7 - output][frequency],
        _ => -WEIGHTS[7 - output][frequency],
    }
}

/// One output of a one-dimensional pass. The sum fits 32 bits for all 16-bit inputs.
fn pass(input: [i16; 8], output: usize, shift: u32) -> i16 {
    let sum: i32 = (0..8).map(|k| weight(output, k) * i32::from(input[k])).sum();
    ((sum + (1 << (shift - 1))) >> shift).clamp(i16::MIN.into(), i16::MAX.into()) as i16
}

/// Transforms one block to residuals, indexed by row and then column.
pub(super) fn transform(block: &[i16], quantisers: &[u16; 64]) -> [[i16; 8]; 8] {
    let scaled: [i16; 64] = from_fn(|i| block[i].wrapping_mul(quantisers[i] as i16));
    let columns_done: [[i16; 8]; 8] =
        from_fn(|y| from_fn(|u| pass(from_fn(|v| scaled[8 * v + u]), y, 11)));
    columns_done.map(|row| from_fn(|x| pass(row, x, 18)))
}

/// Shifts a residual to the range of a sample.
pub(super) fn to_sample(residual: i16) -> u8 {
    (i32::from(residual) + 128).clamp(0, 255) as u8
}

fn transform_plane<T: Element>(
    input: &Coefficients<'_>,
    output: &mut PlaneMut<'_, T>,
    convert: fn(i16) -> T,
) -> Result<()> {
    input.check_covers(output)?;
    for (block_row, blocks) in input.plane().rows().enumerate() {
        for (block_column, block) in blocks.chunks(64).enumerate() {
            let values = transform(block, input.quant_table());
            for (y, values) in (8 * block_row..output.height()).zip(values) {
                for (slot, value) in output.row_mut(y)[8 * block_column..].iter_mut().zip(values) {
                    *slot = convert(value);
                }
            }
        }
    }
    Ok(())
}

impl Idct for Scalar {
    fn samples(&self, input: &Coefficients<'_>, output: &mut PlaneMut<'_, u8>) -> Result<()> {
        transform_plane(input, output, to_sample)
    }

    fn residuals(&self, input: &Coefficients<'_>, output: &mut PlaneMut<'_, i16>) -> Result<()> {
        transform_plane(input, output, |residual| residual)
    }
}
