//! Upsampling and colour conversion with AVX2, 32 samples at a time.

use std::arch::x86_64::*;

use bytemuck::{cast, pod_read_unaligned};
use macroblock_core::picture::{MAX_COMPONENTS, PixelFormat, Transform};

use super::portable::{self, MARGIN};

/// The two pixels of every second sample. Each 16-bit lane of the nearer and the farther row holds
/// that sample `with_left` or `with_right` neighbour, so one multiplication blends them.
#[inline]
#[target_feature(enable = "avx2")]
fn two_pixels(with_left: [__m256i; 2], with_right: [__m256i; 2], bias: [__m256i; 2]) -> __m256i {
    let filter = |[near, far]: [__m256i; 2], [left, right]: [i8; 2], bias| {
        let near = _mm256_maddubs_epi16(near, cast([[3 * left, 3 * right]; 16]));
        let far = _mm256_maddubs_epi16(far, cast([[left, right]; 16]));
        _mm256_add_epi16(_mm256_add_epi16(near, far), bias)
    };
    let even = _mm256_srli_epi16::<4>(filter(with_left, [1, 3], bias[0]));
    let odd = _mm256_slli_epi16::<4>(filter(with_right, [3, 1], bias[1]));
    _mm256_or_si256(even, _mm256_and_si256(odd, _mm256_set1_epi16(!0xFF)))
}

#[target_feature(enable = "avx2")]
pub(super) fn widen(rows: [&[u8]; 2], width: usize, bias: [u16; 2], output: &mut [u8]) {
    let bias = [cast([bias[0]; 16]), cast([bias[1]; 16])];
    let targets = &mut output.as_chunks_mut::<64>().0[..width.div_ceil(32)];
    for (group, target) in targets.iter_mut().enumerate() {
        let start = MARGIN - 1 + 32 * group;
        let (near, far) = (&rows[0][start..start + 34], &rows[1][start..start + 34]);
        let at = |offset: usize| -> [__m256i; 2] {
            [pod_read_unaligned(&near[offset..][..32]), pod_read_unaligned(&far[offset..][..32])]
        };
        let (left, own, right) = (at(0), at(1), at(2));
        let (first, second) = (two_pixels(left, own, bias), two_pixels(own, right, bias));
        let low = _mm256_unpacklo_epi16(first, second);
        let high = _mm256_unpackhi_epi16(first, second);
        *target = cast([
            _mm256_permute2x128_si256::<0x20>(low, high),
            _mm256_permute2x128_si256::<0x31>(low, high),
        ]);
    }
}

/// Sixteen pixels in 16-bit lanes. `b` and `r` are twice the colour differences.
#[inline]
#[target_feature(enable = "avx2")]
fn sixteen_from_ycbcr(y: __m256i, b: __m256i, r: __m256i) -> [__m256i; 3] {
    // Over -128..=127, these shorter multipliers round exactly as 91881 and 116130 do.
    let red = _mm256_mulhrs_epi16(r, _mm256_set1_epi16(22971));
    let blue = _mm256_mulhrs_epi16(b, _mm256_set1_epi16(29033));
    let weigh = |pairs| {
        let sums = _mm256_madd_epi16(pairs, cast([[-11277_i16, -23401]; 8]));
        _mm256_srai_epi32::<16>(_mm256_add_epi32(sums, _mm256_set1_epi32(32768)))
    };
    let green =
        _mm256_packs_epi32(weigh(_mm256_unpacklo_epi16(b, r)), weigh(_mm256_unpackhi_epi16(b, r)));
    [_mm256_add_epi16(y, red), _mm256_add_epi16(y, green), _mm256_add_epi16(y, blue)]
}

#[inline]
#[target_feature(enable = "avx2")]
fn from_ycbcr(y: __m256i, cb: __m256i, cr: __m256i) -> [__m256i; 3] {
    let (zero, ones) = (_mm256_setzero_si256(), _mm256_set1_epi8(1));
    let signed = |chroma| _mm256_xor_si256(chroma, _mm256_set1_epi8(-128));
    let (b, r) = (signed(cb), signed(cr));
    let low = |values| _mm256_maddubs_epi16(ones, _mm256_unpacklo_epi8(values, values));
    let high = |values| _mm256_maddubs_epi16(ones, _mm256_unpackhi_epi8(values, values));
    let low = sixteen_from_ycbcr(_mm256_unpacklo_epi8(y, zero), low(b), low(r));
    let high = sixteen_from_ycbcr(_mm256_unpackhi_epi8(y, zero), high(b), high(r));
    let pack = |channel: usize| _mm256_packus_epi16(low[channel], high[channel]);
    [pack(0), pack(1), pack(2)]
}

#[inline]
#[target_feature(enable = "avx2")]
fn darken(inks: [__m256i; 3], black: __m256i) -> [__m256i; 3] {
    let zero = _mm256_setzero_si256();
    // For products of two bytes, ((p + 128) * 257) >> 16 is (p + 127) / 255.
    let scale = |ink, black| {
        let product = _mm256_add_epi16(_mm256_mullo_epi16(ink, black), _mm256_set1_epi16(128));
        _mm256_mulhi_epu16(product, _mm256_set1_epi16(257))
    };
    let channel = |ink| {
        let low = scale(_mm256_unpacklo_epi8(ink, zero), _mm256_unpacklo_epi8(black, zero));
        let high = scale(_mm256_unpackhi_epi8(ink, zero), _mm256_unpackhi_epi8(black, zero));
        _mm256_packus_epi16(low, high)
    };
    [channel(inks[0]), channel(inks[1]), channel(inks[2])]
}

/// Moves a channel's byte x to (3x + `channel`) modulo 16, its place in one of three vectors.
const fn spread(channel: usize) -> [[u8; 16]; 2] {
    let (mut order, mut x) = ([0; 16], 0);
    while x < 16 {
        order[(3 * x + channel) % 16] = x as u8;
        x += 1;
    }
    [order; 2]
}

/// Selects the bytes whose position is `phase` modulo 3.
const fn every_third(phase: usize) -> [[u8; 16]; 2] {
    let (mut mask, mut x) = ([0; 16], phase);
    while x < 16 {
        mask[x] = 0xFF;
        x += 3;
    }
    [mask; 2]
}

#[inline]
#[target_feature(enable = "avx2")]
fn three_bytes(first: __m256i, second: __m256i, third: __m256i) -> [u8; 96] {
    let first = _mm256_shuffle_epi8(first, cast(const { spread(0) }));
    let second = _mm256_shuffle_epi8(second, cast(const { spread(1) }));
    let third = _mm256_shuffle_epi8(third, cast(const { spread(2) }));
    let weave = |at_0, at_1, at_2| {
        let two = _mm256_blendv_epi8(at_0, at_1, cast(const { every_third(1) }));
        _mm256_blendv_epi8(two, at_2, cast(const { every_third(2) }))
    };
    let (a, b) = (weave(first, second, third), weave(second, third, first));
    let c = weave(third, first, second);
    cast([
        _mm256_permute2x128_si256::<0x20>(a, b),
        _mm256_blend_epi32::<0xF0>(c, a),
        _mm256_permute2x128_si256::<0x31>(b, c),
    ])
}

#[inline]
#[target_feature(enable = "avx2")]
fn four_bytes([r, g, b]: [__m256i; 3]) -> [u8; 128] {
    let opaque = _mm256_set1_epi8(-1);
    let weave = |rg, ba| (_mm256_unpacklo_epi16(rg, ba), _mm256_unpackhi_epi16(rg, ba));
    let (first, second) = weave(_mm256_unpacklo_epi8(r, g), _mm256_unpacklo_epi8(b, opaque));
    let (third, fourth) = weave(_mm256_unpackhi_epi8(r, g), _mm256_unpackhi_epi8(b, opaque));
    cast([
        _mm256_permute2x128_si256::<0x20>(first, second),
        _mm256_permute2x128_si256::<0x20>(third, fourth),
        _mm256_permute2x128_si256::<0x31>(first, second),
        _mm256_permute2x128_si256::<0x31>(third, fourth),
    ])
}

/// Fills `output` with `group(0)`, `group(1)` and so on. The last may be cut short.
#[inline]
#[target_feature(enable = "avx2")]
fn fill<const BYTES: usize>(output: &mut [u8], group: impl Fn(usize) -> [u8; BYTES]) {
    // One call of `group`, so that it is inlined.
    for (index, target) in output.chunks_mut(BYTES).enumerate() {
        let bytes = group(index);
        match target.as_mut_array() {
            Some(whole) => *whole = bytes,
            None => copy_start(target, bytes),
        }
    }
}

#[cold]
pub(super) fn copy_start<const BYTES: usize>(target: &mut [u8], bytes: [u8; BYTES]) {
    target.copy_from_slice(&bytes[..target.len()]);
}

#[inline]
#[target_feature(enable = "avx2")]
fn store(format: PixelFormat, output: &mut [u8], rgb: impl Fn(usize) -> [__m256i; 3]) {
    match format {
        PixelFormat::Rgba => fill(output, |group| four_bytes(rgb(group))),
        _ => fill(output, |group| match (rgb(group), format) {
            ([r, g, b], PixelFormat::Bgr) => three_bytes(b, g, r),
            ([r, g, b], _) => three_bytes(r, g, b),
        }),
    }
}

#[target_feature(enable = "avx2")]
pub(super) fn convert(
    transform: Transform,
    format: PixelFormat,
    rows: [&[u8]; MAX_COMPONENTS],
    output: &mut [u8],
) {
    if format == PixelFormat::Gray {
        return portable::convert(transform, format, rows, output);
    }
    let groups = rows.map(|row| row.as_chunks::<32>().0);
    let load = move |component: usize, i: usize| cast(groups[component][i]);
    let ycbcr = move |i| from_ycbcr(load(0, i), load(1, i), load(2, i));
    let plain = move |i| [load(0, i), load(1, i), load(2, i)];
    let invert = |values| _mm256_xor_si256(values, _mm256_set1_epi8(-1));
    match transform {
        Transform::Gray => store(format, output, |i| [load(0, i); 3]),
        Transform::YCbCr => store(format, output, ycbcr),
        Transform::Rgb => store(format, output, plain),
        Transform::Cmyk => store(format, output, |i| darken(plain(i), load(3, i))),
        Transform::Ycck => store(format, output, |i| {
            let [r, g, b] = ycbcr(i);
            darken([invert(r), invert(g), invert(b)], load(3, i))
        }),
    }
}
