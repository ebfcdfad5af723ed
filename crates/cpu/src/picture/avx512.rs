//! Upsampling, and YCbCr to three bytes a pixel, with AVX-512. The arithmetic is that for AVX2.

use std::arch::x86_64::*;

use bytemuck::{cast, pod_read_unaligned};

/// The two pixels of every second sample. Each 16-bit lane of the nearer and the farther row holds
/// that sample `with_left` or `with_right` neighbour.
#[inline]
#[target_feature(enable = "avx512bw")]
fn two_pixels(with_left: [__m512i; 2], with_right: [__m512i; 2], bias: [__m512i; 2]) -> __m512i {
    let filter = |[near, far]: [__m512i; 2], [left, right]: [i8; 2], bias| {
        let near = _mm512_maddubs_epi16(near, cast([[3 * left, 3 * right]; 32]));
        let far = _mm512_maddubs_epi16(far, cast([[left, right]; 32]));
        _mm512_add_epi16(_mm512_add_epi16(near, far), bias)
    };
    let even = _mm512_srli_epi16::<4>(filter(with_left, [1, 3], bias[0]));
    let odd = _mm512_slli_epi16::<4>(filter(with_right, [3, 1], bias[1]));
    _mm512_mask_blend_epi8(0xAAAA_AAAA_AAAA_AAAA, even, odd)
}

/// Takes the words of two registers in turn.
const IN_TURN: [u16; 64] = {
    let (mut order, mut at) = ([0; 64], 0);
    while at < 64 {
        order[at] = (at / 2 + 32 * (at % 2)) as u16;
        at += 1;
    }
    order
};

/// `rows` start one sample early.
#[target_feature(enable = "avx512bw")]
pub(super) fn widen(rows: [&[u8]; 2], width: usize, bias: [u16; 2], output: &mut [u8]) {
    let (bias, [low, high]) =
        ([cast([bias[0]; 32]), cast([bias[1]; 32])], cast::<_, [__m512i; 2]>(IN_TURN));
    for (group, target) in
        output.as_chunks_mut::<128>().0[..width.div_ceil(64)].iter_mut().enumerate()
    {
        let (near, far) = (&rows[0][64 * group..][..66], &rows[1][64 * group..][..66]);
        let at = |offset: usize| -> [__m512i; 2] {
            [pod_read_unaligned(&near[offset..][..64]), pod_read_unaligned(&far[offset..][..64])]
        };
        let (left, own, right) = (at(0), at(1), at(2));
        let (first, second) = (two_pixels(left, own, bias), two_pixels(own, right, bias));
        *target = cast([
            _mm512_permutex2var_epi16(first, low, second),
            _mm512_permutex2var_epi16(first, high, second),
        ]);
    }
}

/// 32 pixels in 16-bit lanes. `b` and `r` are twice the colour differences.
#[inline]
#[target_feature(enable = "avx512bw,avx512vnni")]
fn from_ycbcr(y: __m512i, b: __m512i, r: __m512i) -> [__m512i; 3] {
    let red = _mm512_mulhrs_epi16(r, _mm512_set1_epi16(22971));
    let blue = _mm512_mulhrs_epi16(b, _mm512_set1_epi16(29033));
    let weigh = |pairs| {
        let sums =
            _mm512_dpwssd_epi32(_mm512_set1_epi32(32768), pairs, cast([[-11277_i16, -23401]; 16]));
        _mm512_srai_epi32::<16>(sums)
    };
    let green =
        _mm512_packs_epi32(weigh(_mm512_unpacklo_epi16(b, r)), weigh(_mm512_unpackhi_epi16(b, r)));
    [_mm512_add_epi16(y, red), _mm512_add_epi16(y, green), _mm512_add_epi16(y, blue)]
}

/// For each byte of 64 pixels, its pixel, and 64 more in the second channel. Then the masks of the
/// third channel's bytes.
const WEAVE: ([[u8; 64]; 3], [u64; 3]) = {
    let (mut order, mut thirds, mut at) = ([[0; 64]; 3], [0; 3], 0);
    while at < 192 {
        order[at / 64][at % 64] = (at / 3 + 64 * (at % 3 % 2)) as u8;
        thirds[at / 64] |= ((at % 3 / 2) as u64) << (at % 64);
        at += 1;
    }
    (order, thirds)
};

#[target_feature(enable = "avx512bw,avx512vbmi,avx512vnni")]
pub(super) fn convert(rows: [&[u8]; 3], is_bgr: bool, output: &mut [u8]) {
    let (zero, ones) = (_mm512_setzero_si512(), _mm512_set1_epi8(1));
    let signed = |chroma: &[u8; 64]| _mm512_xor_si512(cast(*chroma), _mm512_set1_epi8(-128));
    let low = |values| _mm512_maddubs_epi16(ones, _mm512_unpacklo_epi8(values, values));
    let high = |values| _mm512_maddubs_epi16(ones, _mm512_unpackhi_epi8(values, values));
    let [luma, cb, cr] = rows.map(|row| &row.as_chunks::<64>().0[..output.len().div_ceil(192)]);
    for (((target, y), cb), cr) in output.chunks_mut(192).zip(luma).zip(cb).zip(cr) {
        let (y, b, r) = (cast(*y), signed(cb), signed(cr));
        let first = from_ycbcr(_mm512_unpacklo_epi8(y, zero), low(b), low(r));
        let second = from_ycbcr(_mm512_unpackhi_epi8(y, zero), high(b), high(r));
        let pack = |channel: usize| _mm512_packus_epi16(first[channel], second[channel]);
        let (start, green, end) =
            if is_bgr { (pack(2), pack(1), pack(0)) } else { (pack(0), pack(1), pack(2)) };
        let weave = |part: usize| {
            let two = _mm512_permutex2var_epi8(start, cast(WEAVE.0[part]), green);
            _mm512_mask_permutexvar_epi8(two, WEAVE.1[part], cast(WEAVE.0[part]), end)
        };
        let bytes: [u8; 192] = cast([weave(0), weave(1), weave(2)]);
        match target.as_mut_array() {
            Some(whole) => *whole = bytes,
            None => super::avx2::copy_start(target, bytes),
        }
    }
}
