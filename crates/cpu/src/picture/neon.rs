//! Upsampling and colour conversion with NEON, 16 samples at a time.

#![allow(unsafe_code)]

use std::arch::aarch64::*;

use bytemuck::{cast, pod_read_unaligned};
use macroblock_core::picture::{MAX_COMPONENTS, PixelFormat, Transform};

use super::portable::{self, MARGIN};

#[target_feature(enable = "neon")]
pub(super) fn widen(rows: [&[u8]; 2], width: usize, bias: [u16; 2], output: &mut [u8]) {
    let targets = &mut output.as_chunks_mut::<16>().0[..width.div_ceil(8)];
    for (group, target) in targets.iter_mut().enumerate() {
        let start = MARGIN - 1 + 8 * group;
        let (near, far) = (&rows[0][start..start + 10], &rows[1][start..start + 10]);
        let column = |offset: usize| {
            let far = vmovl_u8(pod_read_unaligned(&far[offset..][..8]));
            vmlal_u8(far, pod_read_unaligned(&near[offset..][..8]), vdup_n_u8(3))
        };
        let own = vmulq_n_u16(column(1), 3);
        let pixels =
            |side, bias| vshrq_n_u16::<4>(vaddq_u16(vaddq_u16(own, side), vdupq_n_u16(bias)));
        *target = cast(vsliq_n_u16::<8>(pixels(column(0), bias[0]), pixels(column(2), bias[1])));
    }
}

#[inline]
#[target_feature(enable = "neon")]
fn eight_from_ycbcr(y: uint8x8_t, cb: uint8x8_t, cr: uint8x8_t) -> [uint8x8_t; 3] {
    let twice_signed = |chroma| vshll_n_s8::<1>(cast(veor_u8(chroma, vdup_n_u8(128))));
    let (b, r) = (twice_signed(cb), twice_signed(cr));
    let weigh = |b, r| vrshrn_n_s32::<16>(vmlal_n_s16(vmull_n_s16(b, -11277), r, -23401));
    let green = vcombine_s16(
        weigh(vget_low_s16(b), vget_low_s16(r)),
        weigh(vget_high_s16(b), vget_high_s16(r)),
    );
    let add = |difference| vqmovun_s16(vaddq_s16(cast(vmovl_u8(y)), difference));
    // Over -128..=127, these shorter multipliers round exactly as 91881 and 116130 do.
    [add(vqrdmulhq_n_s16(r, 22971)), add(green), add(vqrdmulhq_n_s16(b, 29033))]
}

#[inline]
#[target_feature(enable = "neon")]
fn from_ycbcr([y, cb, cr]: [uint8x16_t; 3]) -> [uint8x16_t; 3] {
    let low = eight_from_ycbcr(vget_low_u8(y), vget_low_u8(cb), vget_low_u8(cr));
    let high = eight_from_ycbcr(vget_high_u8(y), vget_high_u8(cb), vget_high_u8(cr));
    [0, 1, 2].map(|channel| vcombine_u8(low[channel], high[channel]))
}

#[inline]
#[target_feature(enable = "neon")]
fn darken(ink: uint8x16_t, black: uint8x16_t) -> uint8x16_t {
    // For a product of two bytes, these two rounding shifts give (product + 127) / 255.
    let scale = |product| vraddhn_u16(product, vrshrq_n_u16::<8>(product));
    let low = scale(vmull_u8(vget_low_u8(ink), vget_low_u8(black)));
    vcombine_u8(low, scale(vmull_high_u8(ink, black)))
}

/// Stores 16 pixels at the start of `target`, which has room for them.
#[inline]
#[target_feature(enable = "neon")]
fn store(format: PixelFormat, [r, g, b]: [uint8x16_t; 3], target: &mut [u8]) {
    if format == PixelFormat::Rgba {
        // SAFETY: the slice has the 64 bytes that are written.
        unsafe { vst4q_u8(target[..64].as_mut_ptr(), uint8x16x4_t(r, g, b, vdupq_n_u8(255))) }
    } else {
        let (first, last) = if format == PixelFormat::Bgr { (b, r) } else { (r, b) };
        // SAFETY: the slice has the 48 bytes that are written.
        unsafe { vst3q_u8(target[..48].as_mut_ptr(), uint8x16x3_t(first, g, last)) }
    }
}

#[target_feature(enable = "neon")]
pub(super) fn convert(
    transform: Transform,
    format: PixelFormat,
    rows: [&[u8]; MAX_COMPONENTS],
    output: &mut [u8],
) {
    if format == PixelFormat::Gray {
        return portable::convert(transform, format, rows, output);
    }
    let group_bytes = 16 * format.bytes();
    for (group, target) in output.chunks_mut(group_bytes).enumerate() {
        let load = |component: usize| cast(rows[component].as_chunks::<16>().0[group]);
        let three = || [load(0), load(1), load(2)];
        let rgb = match transform {
            Transform::Gray => [load(0); 3],
            Transform::YCbCr => from_ycbcr(three()),
            Transform::Rgb => three(),
            Transform::Cmyk => three().map(|ink| darken(ink, load(3))),
            Transform::Ycck => from_ycbcr(three()).map(|values| darken(vmvnq_u8(values), load(3))),
        };
        if target.len() == group_bytes {
            store(format, rgb, target);
        } else {
            let mut whole = [0; 64];
            store(format, rgb, &mut whole);
            target.copy_from_slice(&whole[..target.len()]);
        }
    }
}
