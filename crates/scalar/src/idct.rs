//! The inverse DCT as two matrix products.

use std::array::from_fn;

use macroblock_core::idct::{Coefficients, Idct, Scale};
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

/// The same for the transforms to 4 and to 2 outputs, with 14 and 15 fraction bits.
const WEIGHTS_OF_4: [[i32; 8]; 2] = [
    [16384, 20995, 15137, 7373, 0, -4926, -6270, -4176],
    [16384, 8697, -15137, -17799, 0, 11893, 6270, -1730],
];
const WEIGHTS_OF_2: [i32; 8] = [32768, 29692, 0, -10426, 0, 6967, 0, -5906];

fn reduced_weight((output, size): (usize, usize), frequency: usize) -> i64 {
    let near = output.min(size - 1 - output);
    let weight = if size == 4 { WEIGHTS_OF_4[near][frequency] } else { WEIGHTS_OF_2[frequency] };
    i64::from(if near != output && frequency % 2 == 1 { -weight } else { weight })
}

/// One of the `size` outputs of a reduced pass. The sum wraps to 32 bits.
fn reduced_pass(input: [i16; 8], output: (usize, usize), shift: u32) -> i16 {
    let sum: i64 = (0..8).map(|k| reduced_weight(output, k) * i64::from(input[k])).sum();
    ((sum + (1 << (shift - 1))) as i32 >> shift).clamp(i16::MIN.into(), i16::MAX.into()) as i16
}

/// The residual at (`x`, `y`) of the `size` x `size` that a block is reduced to.
fn reduced(block: &[i16], quantisers: &[u16; 64], size: usize, (x, y): (usize, usize)) -> i16 {
    let scaled = |i: usize| block[i].wrapping_mul(quantisers[i] as i16);
    let shift = match size {
        1 => return ((i32::from(scaled(0)) + 4) >> 3) as i16,
        2 => 13,
        _ => 12,
    };
    let row = from_fn(|u| reduced_pass(from_fn(|v| scaled(8 * v + u)), (y, size), shift));
    reduced_pass(row, (x, size), shift + 7)
}

/// Transforms one block of a 12-bit picture to `size` x `size` samples. One fraction bit is kept
/// between the passes, and nothing wraps.
pub(super) fn deep_samples(block: &[i16], quantisers: &[u16; 64], size: usize) -> [[u16; 8]; 8] {
    let weights: [[i64; 8]; 8] = from_fn(|output| {
        from_fn(|k| match size {
            _ if output >= size => 0,
            8 => weight(output, k).into(),
            1 => {
                if k == 0 {
                    1 << 16
                } else {
                    0
                }
            }
            _ => reduced_weight((output, size), k),
        })
    });
    let fraction = 16 - size.ilog2();
    let pass = |input: [i64; 8], output: usize, shift: u32| {
        ((0..8).map(|k| weights[output][k] * input[k]).sum::<i64>() + (1 << (shift - 1))) >> shift
    };
    let scaled = |i: usize| i64::from(block[i]) * i64::from(quantisers[i]);
    from_fn(|y| {
        let row = from_fn(|u| pass(from_fn(|v| scaled(8 * v + u)), y, fraction - 1));
        from_fn(|x| (pass(row, x, fraction + 4) + 2048).clamp(0, 4095) as u16)
    })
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

    fn scaled(
        &self,
        input: &Coefficients<'_>,
        scale: Scale,
        output: &mut PlaneMut<'_, u8>,
    ) -> Result<()> {
        if scale == Scale::Full {
            return self.samples(input, output);
        }
        input.check_covers_at(scale, output)?;
        let size = scale.block_side();
        for (y, row) in output.rows_mut().enumerate() {
            for (x, sample) in row.iter_mut().enumerate() {
                let block = &input.plane().row(y / size)[64 * (x / size)..];
                *sample =
                    to_sample(reduced(block, input.quant_table(), size, (x % size, y % size)));
            }
        }
        Ok(())
    }

    fn residuals(&self, input: &Coefficients<'_>, output: &mut PlaneMut<'_, i16>) -> Result<()> {
        transform_plane(input, output, |residual| residual)
    }
}
