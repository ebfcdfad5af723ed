//! The transform of `docs/contract.md`.

use std::array::from_fn;

use macroblock_core::idct::{Coefficients, Idct};
use macroblock_core::{Element, PlaneMut, Result};

use crate::Outside;

const WEIGHTS: [[i32; 8]; 4] = [
    [8192, 11363, 10703, 9633, 8192, 6437, 4433, 2260],
    [8192, 9633, 4433, -2259, -8192, -11362, -10704, -6436],
    [8192, 6437, -4433, -11362, -8192, 2261, 10704, 9633],
    [8192, 2260, -10703, -6436, 8192, 9633, -4433, -11363],
];

fn pass(input: [i16; 8], shift: u32) -> [i16; 8] {
    from_fn(|output| {
        let weights = WEIGHTS[output.min(7 - output)];
        let half =
            |first| (first..8).step_by(2).map(|k| weights[k] * i32::from(input[k])).sum::<i32>();
        let sum = if output < 4 { half(0) + half(1) } else { half(0) - half(1) };
        ((sum + (1 << (shift - 1))) >> shift).clamp(-32_768, 32_767) as i16
    })
}

fn transform<T: Element>(
    input: &Coefficients<'_>,
    output: &mut PlaneMut<'_, T>,
    store: fn(i16) -> T,
) {
    for (row, blocks) in input.plane().rows().enumerate() {
        for (column, block) in blocks.chunks(64).enumerate() {
            let scaled = |at: usize| block[at].wrapping_mul(input.quant_table()[at] as i16);
            let columns: [_; 8] = from_fn(|x| pass(from_fn(|y| scaled(8 * y + x)), 11));
            for (y, target) in output.rows_mut().skip(8 * row).take(8).enumerate() {
                let values = pass(columns.map(|column| column[y]), 18);
                target[8 * column..].iter_mut().zip(values).for_each(|(to, v)| *to = store(v));
            }
        }
    }
}

impl Idct for Outside {
    fn samples(&self, input: &Coefficients<'_>, output: &mut PlaneMut<'_, u8>) -> Result<()> {
        transform(input, output, |value| (value.clamp(-128, 127) + 128) as u8);
        Ok(())
    }

    fn residuals(&self, input: &Coefficients<'_>, output: &mut PlaneMut<'_, i16>) -> Result<()> {
        transform(input, output, |value| value);
        Ok(())
    }
}
