//! Chooses each row kernel for a SIMD level.

#![allow(unsafe_code)]

use macroblock_core::picture::{MAX_COMPONENTS, PixelFormat, Transform};

#[cfg(target_arch = "aarch64")]
use super::neon;
use super::portable;
#[cfg(target_feature = "simd128")]
use super::simd128;
#[cfg(target_arch = "x86_64")]
use super::{avx2, avx512};
use crate::SimdLevel;
use crate::level::Isa;

/// Doubles `width` samples with the 2x2 filter. `rows` are the nearer and the farther row, with
/// their margins, and `bias` is for even and odd pixels.
pub(super) fn widen(
    level: SimdLevel,
    rows: [&[u8]; 2],
    width: usize,
    bias: [u16; 2],
    output: &mut [u8],
) {
    match level.isa() {
        #[cfg(target_arch = "x86_64")]
        Isa::Avx2 if level.has_avx512() => {
            let rows = rows.map(|row| &row[portable::MARGIN - 1..]);
            // SAFETY: the level proves that the processor has these parts of AVX-512.
            unsafe { avx512::widen(rows, width, bias, output) }
        }
        // SAFETY: the level proves that the processor has AVX2.
        #[cfg(target_arch = "x86_64")]
        Isa::Avx2 => unsafe { avx2::widen(rows, width, bias, output) },
        // SAFETY: the level proves that the processor has NEON.
        #[cfg(target_arch = "aarch64")]
        Isa::Neon => unsafe { neon::widen(rows, width, bias, output) },
        #[cfg(target_feature = "simd128")]
        Isa::Simd128 => simd128::widen(rows, width, bias, output),
        Isa::Portable => portable::widen(rows, width, bias, output),
    }
}

/// Fills `output` with pixels. The rows that `transform` uses have a margin after their end.
pub(super) fn convert(
    level: SimdLevel,
    transform: Transform,
    format: PixelFormat,
    rows: [&[u8]; MAX_COMPONENTS],
    output: &mut [u8],
) {
    match level.isa() {
        #[cfg(target_arch = "x86_64")]
        Isa::Avx2 if level.has_avx512() && transform == Transform::YCbCr && format.bytes() == 3 => {
            // SAFETY: the level proves that the processor has these parts of AVX-512.
            unsafe {
                avx512::convert([rows[0], rows[1], rows[2]], format == PixelFormat::Bgr, output)
            }
        }
        // SAFETY: the level proves that the processor has AVX2.
        #[cfg(target_arch = "x86_64")]
        Isa::Avx2 => unsafe { avx2::convert(transform, format, rows, output) },
        // SAFETY: the level proves that the processor has NEON.
        #[cfg(target_arch = "aarch64")]
        Isa::Neon => unsafe { neon::convert(transform, format, rows, output) },
        #[cfg(target_feature = "simd128")]
        Isa::Simd128 => simd128::convert(transform, format, rows, output),
        Isa::Portable => portable::convert(transform, format, rows, output),
    }
}
