//! The 8x8 inverse DCT.

use macroblock::{Coefficients, Element, PlaneMut, QuantTable, Result, Scale};

use crate::arguments::{given, invalid};
use crate::engine::mb_engine;
use crate::memory::{InUse, Rows, mb_buffer};
use crate::status::{guard, mb_status};

/// Blocks of 64 quantised coefficients in the caller's memory. Each is in natural order, not zigzag.
#[repr(C)]
pub struct mb_coefficients {
    /// The first block. The blocks of a row follow each other.
    data: *const i16,
    /// The bytes that may be read from there on.
    size: usize,
    /// Bytes from the start of one row of blocks to the start of the next, or 0 for no gap.
    stride: usize,
    /// The size of the plane that the blocks cover, in samples. There are (width + 7) / 8 blocks in
    /// each of (height + 7) / 8 rows.
    width: u32,
    height: u32,
    /// The quantiser of each coefficient, in natural order.
    quant_table: [u16; 64],
}

pub(crate) fn scale_of(divisor: u32) -> Result<Scale> {
    let scales = [Scale::Full, Scale::Half, Scale::Quarter, Scale::Eighth];
    let found = scales.into_iter().find(|scale| scale.divisor() == divisor as usize);
    found.ok_or_else(|| invalid(format!("`scale_divisor` is 1, 2, 4 or 8, not {divisor}")))
}

/// Checks both arguments, and lends them to `transform`.
fn with_planes<T: Element>(
    input: Option<&mb_coefficients>,
    scale: Scale,
    output: Option<&mb_buffer>,
    transform: impl FnOnce(&Coefficients<'_>, &mut PlaneMut<'_, T>) -> Result<()>,
) -> Result<()> {
    let input = given(input, "input")?;
    let (width, height) = (input.width as usize, input.height as usize);
    let quant_table: QuantTable = input.quant_table;
    let shape = (width.div_ceil(8).saturating_mul(64), height.div_ceil(8));
    let rows = Rows::new::<i16>("input", (input.data.cast(), input.size, input.stride), shape)?;
    let mut in_use = InUse::default();
    in_use.add(rows.addresses());
    let mut output = in_use.output(output, "output", (scale.of(width), scale.of(height)))?;
    // SAFETY: The caller lends the memory for the call, and the output lies elsewhere.
    let blocks = unsafe { rows.plane() }?;
    transform(&Coefficients::from_plane(blocks, &quant_table)?, &mut output)
}

/// Dequantises and transforms blocks to uint8_t samples, as a JPEG decoder does. The output's sides
/// are divided by `scale_divisor`, which is 1, 2, 4 or 8, and rounded up, as `djpeg -scale` does.
#[unsafe(no_mangle)]
pub extern "C" fn mb_engine_idct(
    engine: Option<&mb_engine>,
    input: Option<&mb_coefficients>,
    scale_divisor: u32,
    output: Option<&mb_buffer>,
) -> mb_status {
    guard(|| {
        let (engine, scale) = (&given(engine, "engine")?.0, scale_of(scale_divisor)?);
        with_planes(input, scale, output, |input, output| match scale {
            Scale::Full => engine.idct(input, output),
            _ => engine.idct_scaled(input, scale, output),
        })
    })
}

/// The same to int16_t residuals: no 128 is added, and nothing is clamped.
#[unsafe(no_mangle)]
pub extern "C" fn mb_engine_idct_residuals(
    engine: Option<&mb_engine>,
    input: Option<&mb_coefficients>,
    output: Option<&mb_buffer>,
) -> mb_status {
    guard(|| {
        let engine = &given(engine, "engine")?.0;
        with_planes(input, Scale::Full, output, |input, output| {
            engine.idct_residuals(input, output)
        })
    })
}
