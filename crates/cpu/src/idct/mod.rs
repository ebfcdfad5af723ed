//! The inverse DCT of the `cpu` backend. Kernels take two neighbouring blocks at a time.

#![allow(unsafe_code)]

#[cfg(target_arch = "x86_64")]
mod avx2;
#[cfg(target_arch = "x86_64")]
mod avx512;
mod common;
#[cfg(target_arch = "aarch64")]
mod neon;
mod portable;
mod reduced;
#[cfg(target_feature = "simd128")]
mod simd128;

use macroblock_core::idct::{Coefficients, Idct, QuantTable, Scale};
use macroblock_core::{PlaneMut, Result};

use self::common::{Output, OutputRows, Pair};
use crate::level::Isa;
use crate::{Cpu, SimdLevel};

/// A plane is split into pieces of about this many blocks; fewer are not worth waking a thread.
const PIECE_BLOCKS: usize = 4096;

fn transform_pairs<T: Output>(
    level: SimdLevel,
    pairs: &[Pair],
    quantisers: &QuantTable,
    rows: OutputRows<'_, T>,
) {
    match level.isa() {
        #[cfg(target_arch = "x86_64")]
        Isa::Avx2 if level.has_avx512() && size_of::<T>() == 1 => {
            let rows = rows.map(|row| bytemuck::cast_slice_mut(row.as_flattened_mut()));
            // SAFETY: the level proves that the processor has these parts of AVX-512.
            unsafe { avx512::transform(pairs, quantisers, rows) }
        }
        // SAFETY: the level proves that the processor has AVX2.
        #[cfg(target_arch = "x86_64")]
        Isa::Avx2 => unsafe { avx2::transform(pairs, quantisers, rows) },
        // SAFETY: the level proves that the processor has NEON.
        #[cfg(target_arch = "aarch64")]
        Isa::Neon => unsafe { neon::transform(pairs, quantisers, rows) },
        #[cfg(target_feature = "simd128")]
        Isa::Simd128 => simd128::transform(pairs, quantisers, rows),
        Isa::Portable => portable::transform(pairs, quantisers, rows),
    }
}

/// Transforms one row of blocks into the first `width` elements of up to eight rows of `output`.
pub(crate) fn transform_row<T: Output>(
    level: SimdLevel,
    blocks: &[i16],
    quantisers: &QuantTable,
    output: &mut [T],
    (width, stride): (usize, usize),
) {
    let whole = if output.len() >= 7 * stride + width { width / 16 } else { 0 };
    if whole > 0 {
        let mut rows = output.chunks_mut(stride).map(|row| &mut row.as_chunks_mut().0[..whole]);
        let rows = std::array::from_fn(|_| rows.next().unwrap_or_default());
        transform_pairs(level, &blocks.as_chunks().0[..whole], quantisers, rows);
    }
    for x in (16 * whole..width).step_by(16) {
        let (mut pair, mut tile) = ([0; 128], [[[T::default(); 16]]; 8]);
        let count = (width - x).min(16);
        let len = 64 * count.div_ceil(8);
        pair[..len].copy_from_slice(&blocks[8 * x..][..len]);
        transform_pairs(level, &[pair], quantisers, tile.each_mut().map(|row| &mut row[..]));
        for (row, [values]) in output.chunks_mut(stride).zip(tile) {
            row[x..x + count].copy_from_slice(&values[..count]);
        }
    }
}

/// Like [`transform_row`], into as many rows of samples as the scale makes.
pub(crate) fn transform_row_at(
    level: SimdLevel,
    input: (&[i16], &QuantTable, Scale),
    output: &mut [u8],
    size: (usize, usize),
) {
    match input {
        (blocks, quantisers, Scale::Full) => transform_row(level, blocks, quantisers, output, size),
        _ => reduced::transform_row(level, input, output, size),
    }
}

fn transform_plane<T: Output>(
    cpu: &Cpu,
    input: &Coefficients<'_>,
    output: &mut PlaneMut<'_, T>,
) -> Result<()> {
    input.check_covers(output)?;
    let (width, stride) = (output.width(), output.stride());
    let piece_rows = PIECE_BLOCKS.div_ceil(input.columns());
    let piece_len = stride.saturating_mul(8 * piece_rows);
    cpu.threads().for_each_chunk(output.data_mut(), piece_len, |piece, rows| {
        for (index, rows) in rows.chunks_mut(8 * stride).enumerate() {
            let blocks = input.plane().row(piece * piece_rows + index);
            transform_row(cpu.level(), blocks, input.quant_table(), rows, (width, stride));
        }
    });
    Ok(())
}

impl Idct for Cpu {
    fn samples(&self, input: &Coefficients<'_>, output: &mut PlaneMut<'_, u8>) -> Result<()> {
        transform_plane(self, input, output)
    }

    fn scaled(
        &self,
        input: &Coefficients<'_>,
        scale: Scale,
        output: &mut PlaneMut<'_, u8>,
    ) -> Result<()> {
        input.check_covers_at(scale, output)?;
        let (size, piece_rows) =
            ((output.width(), output.stride()), PIECE_BLOCKS.div_ceil(input.columns()));
        let band_len = size.1.saturating_mul(scale.block_side());
        self.threads().for_each_chunk(
            output.data_mut(),
            band_len.saturating_mul(piece_rows),
            |piece, rows| {
                for (index, rows) in rows.chunks_mut(band_len).enumerate() {
                    let blocks = input.plane().row(piece * piece_rows + index);
                    transform_row_at(
                        self.level(),
                        (blocks, input.quant_table(), scale),
                        rows,
                        size,
                    );
                }
            },
        );
        Ok(())
    }

    fn residuals(&self, input: &Coefficients<'_>, output: &mut PlaneMut<'_, i16>) -> Result<()> {
        transform_plane(self, input, output)
    }
}
