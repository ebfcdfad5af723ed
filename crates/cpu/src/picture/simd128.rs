//! Upsampling and colour conversion with WebAssembly's simd128.

use std::arch::wasm32::*;

use bytemuck::{bytes_of, cast, pod_read_unaligned};
use macroblock_core::picture::{MAX_COMPONENTS, PixelFormat, Transform};

use super::portable::{self, MARGIN};

/// Eight samples in 16 bits each.
#[inline(always)]
fn load(row: &[u8], at: usize) -> v128 {
    u16x8_extend_low_u8x16(u64x2_splat(pod_read_unaligned(&row[at..][..8])))
}

pub(super) fn widen(rows: [&[u8]; 2], width: usize, bias: [u16; 2], output: &mut [u8]) {
    let targets = &mut output.as_chunks_mut::<16>().0[..width.div_ceil(8)];
    let thrice = |values| u16x8_mul(values, u16x8_splat(3));
    for (group, target) in targets.iter_mut().enumerate() {
        let start = MARGIN - 1 + 8 * group;
        let (near, far) = (&rows[0][start..start + 10], &rows[1][start..start + 10]);
        let column = |offset| u16x8_add(thrice(load(near, offset)), load(far, offset));
        let own = thrice(column(1));
        let pixels = |side, bias| u16x8_shr(u16x8_add(u16x8_add(own, side), u16x8_splat(bias)), 4);
        *target =
            cast(v128_or(pixels(column(0), bias[0]), u16x8_shl(pixels(column(2), bias[1]), 8)));
    }
}

#[inline(always)]
fn zip(a: v128, b: v128) -> [v128; 2] {
    [
        i16x8_shuffle::<0, 8, 1, 9, 2, 10, 3, 11>(a, b),
        i16x8_shuffle::<4, 12, 5, 13, 6, 14, 7, 15>(a, b),
    ]
}

/// Eight pixels of RGBA, or of BGRA if `is_reversed`.
#[inline(always)]
fn from_ycbcr(y: v128, cb: v128, cr: v128, is_reversed: bool) -> [v128; 2] {
    let twice_signed = |chroma| i16x8_sub(i16x8_add(chroma, chroma), i16x8_splat(256));
    let (b, r) = (twice_signed(cb), twice_signed(cr));
    let weigh = |pairs| {
        let sum = i32x4_dot_i16x8(pairs, i32x4_splat(cast([-11277_i16, -23401])));
        i32x4_shr(i32x4_add(sum, i32x4_splat(1 << 15)), 16)
    };
    let [low, high] = zip(b, r);
    let green = i16x8_add(y, i16x8_narrow_i32x4(weigh(low), weigh(high)));
    // Over -128..=127, these shorter multipliers round exactly as 91881 and 116130 do.
    let red = i16x8_add(y, i16x8_q15mulr_sat(r, i16x8_splat(22971)));
    let blue = i16x8_add(y, i16x8_q15mulr_sat(b, i16x8_splat(29033)));
    let (first, third) = if is_reversed { (blue, red) } else { (red, blue) };
    let (even, odd) =
        (u8x16_narrow_i16x8(first, third), u8x16_narrow_i16x8(green, i16x8_splat(255)));
    zip(
        u8x16_shuffle::<0, 16, 1, 17, 2, 18, 3, 19, 4, 20, 5, 21, 6, 22, 7, 23>(even, odd),
        u8x16_shuffle::<8, 24, 9, 25, 10, 26, 11, 27, 12, 28, 13, 29, 14, 30, 15, 31>(even, odd),
    )
}

#[inline(always)]
fn without_alpha([low, high]: [v128; 2]) -> [v128; 2] {
    [
        u8x16_shuffle::<0, 1, 2, 4, 5, 6, 8, 9, 10, 12, 13, 14, 16, 17, 18, 20>(low, high),
        u8x16_shuffle::<5, 6, 8, 9, 10, 12, 13, 14, 0, 0, 0, 0, 0, 0, 0, 0>(high, high),
    ]
}

/// Converts YCbCr in groups of eight pixels, which take `BYTES` bytes.
fn convert_ycbcr<const BYTES: usize>(
    rows: [&[u8]; MAX_COMPONENTS],
    is_bgr: bool,
    output: &mut [u8],
) {
    let group = |index: usize| {
        let samples = |component: usize| load(rows[component], 8 * index);
        let pixels = from_ycbcr(samples(0), samples(1), samples(2), is_bgr);
        if BYTES == 32 { pixels } else { without_alpha(pixels) }
    };
    let (targets, rest) = output.as_chunks_mut::<BYTES>();
    for (index, target) in targets.iter_mut().enumerate() {
        target.copy_from_slice(&bytes_of(&group(index))[..BYTES]);
    }
    rest.copy_from_slice(&bytes_of(&group(targets.len()))[..rest.len()]);
}

pub(super) fn convert(
    transform: Transform,
    format: PixelFormat,
    rows: [&[u8]; MAX_COMPONENTS],
    output: &mut [u8],
) {
    match (transform, format.bytes()) {
        (Transform::YCbCr, 4) => convert_ycbcr::<32>(rows, false, output),
        (Transform::YCbCr, 3) => convert_ycbcr::<24>(rows, format == PixelFormat::Bgr, output),
        _ => portable::convert(transform, format, rows, output),
    }
}
