//! Eight lanes, in two vectors of WebAssembly's simd128.

use std::arch::wasm32::*;
use std::array::from_fn;

use bytemuck::{bytes_of, cast, cast_slice, cast_slice_mut, pod_read_unaligned};

use super::{Sads, Simd};

#[derive(Clone, Copy)]
pub(crate) struct Simd128;

type Raw = [v128; 2];

/// Defines methods that do the same to both halves of their arguments.
macro_rules! halves {
    ($($method:ident |$($half:ident),*| $value:expr;)*) => {$(
        #[inline(always)]
        fn $method(self, $($half: Raw),*) -> Raw {
            [{ $(let $half = $half[0];)* $value }, { $(let $half = $half[1];)* $value }]
        }
    )*};
}

/// An instruction shifts all lanes alike. The test folds away where the counts come from one number.
#[inline(always)]
fn shift(a: v128, counts: v128, all: fn(v128, u32) -> v128, one: fn(i32, u32) -> i32) -> v128 {
    let (lanes, counts): ([i32; 4], [u32; 4]) = (cast(a), cast(counts));
    if counts[0] == counts[1] && counts[0] == counts[2] && counts[0] == counts[3] {
        return all(a, counts[0]);
    }
    cast(from_fn::<_, 4, _>(|lane| one(lanes[lane], counts[lane])))
}

#[inline(always)]
fn divide_wide(a: v128, b: v128) -> v128 {
    let low_two = |a, b| {
        i32x4_trunc_sat_f64x2_zero(f64x2_div(
            f64x2_convert_low_i32x4(a),
            f64x2_convert_low_i32x4(b),
        ))
    };
    let high = |lanes| i64x2_shuffle::<1, 1>(lanes, lanes);
    i64x2_shuffle::<0, 2>(low_two(a, b), low_two(high(a), high(b)))
}

#[inline(always)]
fn unzip(a: v128, b: v128) -> Raw {
    [i32x4_shuffle::<0, 2, 4, 6>(a, b), i32x4_shuffle::<1, 3, 5, 7>(a, b)]
}

impl Simd for Simd128 {
    type Raw = Raw;

    halves! {
        add |a, b| i32x4_add(a, b);
        sub |a, b| i32x4_sub(a, b);
        mul |a, b| i32x4_mul(a, b);
        bitand |a, b| v128_and(a, b);
        bitor |a, b| v128_or(a, b);
        shl |a, b| shift(a, b, i32x4_shl, i32::wrapping_shl);
        shr |a, b| shift(a, b, i32x4_shr, i32::wrapping_shr);
        min |a, b| i32x4_min(a, b);
        max |a, b| i32x4_max(a, b);
        abs |a| i32x4_abs(a);
        less |a, b| i32x4_lt(a, b);
        select |mask, a, b| v128_bitselect(a, b, mask);
        over |a, b| i32x4_trunc_sat_f32x4(f32x4_div(f32x4_convert_i32x4(a), f32x4_convert_i32x4(b)));
        over_wide |a, b| divide_wide(a, b);
        dot |a, b| i32x4_dot_i16x8(a, b);
    }

    #[inline(always)]
    fn repeat(self, value: i32) -> Raw {
        [i32x4_splat(value); 2]
    }

    #[inline(always)]
    fn widen(self, values: &[i16]) -> Raw {
        let shorts = pod_read_unaligned(cast_slice(values));
        [i32x4_extend_low_i16x8(shorts), i32x4_extend_high_i16x8(shorts)]
    }

    #[inline(always)]
    fn widen_bytes(self, values: &[u8]) -> Raw {
        let bytes = pod_read_unaligned(values);
        [u16x8_extend_low_u8x16(bytes), u16x8_extend_high_u8x16(bytes)]
    }

    #[inline(always)]
    fn narrow(self, a: Raw, target: &mut [i16]) {
        let [low, high] = self.bitand(a, self.repeat(0xffff));
        cast_slice_mut(target).copy_from_slice(bytes_of(&u16x8_narrow_i32x4(low, high)));
    }

    #[inline(always)]
    fn narrow_to_bytes(self, [low, high]: Raw, target: &mut [u8]) {
        let shorts = u16x8_narrow_i32x4(low, high);
        let bytes = u64x2_extract_lane::<0>(u8x16_narrow_i16x8(shorts, shorts));
        target.copy_from_slice(&bytes.to_le_bytes());
    }

    #[inline(always)]
    fn bits(self, [low, high]: Raw) -> u32 {
        u32::from(i32x4_bitmask(low) | i32x4_bitmask(high) << 4)
    }

    /// A swizzle gives zero for the bytes that lie in the other half.
    #[inline(always)]
    fn permute(self, [low, high]: Raw, lanes: Raw) -> Raw {
        let firsts = self.mul(self.bitand(lanes, self.repeat(7)), self.repeat(0x0404_0404));
        let [a, b] = self.add(firsts, self.repeat(0x0302_0100));
        let pick = |bytes| {
            v128_or(
                u8x16_swizzle(low, bytes),
                u8x16_swizzle(high, v128_xor(bytes, u8x16_splat(16))),
            )
        };
        [pick(a), pick(b)]
    }

    #[inline(always)]
    fn unzip(self, a: Raw, b: Raw) -> [Raw; 2] {
        let (a, b) = (unzip(a[0], a[1]), unzip(b[0], b[1]));
        [[a[0], b[0]], [a[1], b[1]]]
    }

    #[inline(always)]
    fn zip(self, a: Raw, b: Raw) -> [Raw; 2] {
        let zip = |a, b| [i32x4_shuffle::<0, 4, 1, 5>(a, b), i32x4_shuffle::<2, 6, 3, 7>(a, b)];
        [zip(a[0], b[0]), zip(a[1], b[1])]
    }

    #[inline(always)]
    fn squares(self, samples: &[i16], stride: usize, first: Raw) -> [[Raw; 2]; 4] {
        let (first, mut squares): ([u32; 8], _) = (cast(first), [[first; 2]; 4]);
        for (row, pairs) in squares.iter_mut().enumerate() {
            let four = |lane: usize| {
                pod_read_unaligned(cast_slice(&samples[first[lane] as usize + row * stride..][..4]))
            };
            let two = |lane| i64x2(four(lane), four(lane + 1));
            *pairs = self.unzip([two(0), two(2)], [two(4), two(6)]);
        }
        squares
    }
}

/// The SAD of a patch, spread over four lanes.
#[inline(always)]
fn partial_sads(patch: [Raw; 2], rows: [&[i32]; 2]) -> v128 {
    let mut sums = u16x8_splat(0);
    for (own, row) in patch.into_iter().zip(rows) {
        for (half, a) in own.into_iter().enumerate() {
            let b = pod_read_unaligned(cast_slice(&row[4 * half..][..4]));
            let differences = v128_or(u8x16_sub_sat(a, b), u8x16_sub_sat(b, a));
            sums = u16x8_add(sums, u16x8_extadd_pairwise_u8x16(differences));
        }
    }
    i32x4_extadd_pairwise_i16x8(sums)
}

/// Combines the four lanes.
#[inline(always)]
fn fold(four: v128, combine: fn(v128, v128) -> v128) -> i32 {
    let two = combine(four, i32x4_shuffle::<2, 3, 0, 1>(four, four));
    i32x4_extract_lane::<0>(combine(two, i32x4_shuffle::<1, 0, 3, 2>(two, two)))
}

impl Sads for Simd128 {
    #[inline(always)]
    fn sad(self, patch: [Raw; 2], [top, bottom]: [&[i32; 8]; 2]) -> i32 {
        fold(partial_sads(patch, [top, bottom]), i32x4_add)
    }

    #[inline(always)]
    fn eight_sads(self, patch: [Raw; 2], [top, bottom]: [&[i32; 15]; 2]) -> Raw {
        let mut sums = [patch[0][0]; 8];
        for (x, sums) in sums.iter_mut().enumerate() {
            *sums = partial_sads(patch, [&top[x..], &bottom[x..]]);
        }
        // Each packing adds neighbouring lanes, and two leave a lane for each patch.
        let pack = |a, b| i32x4_extadd_pairwise_i16x8(i16x8_narrow_i32x4(a, b));
        let [a, b, c, d, e, f, g, h] = sums;
        [pack(pack(a, b), pack(c, d)), pack(pack(e, f), pack(g, h))]
    }

    #[inline(always)]
    fn least(self, [low, high]: Raw) -> i32 {
        fold(i32x4_min(low, high), i32x4_min)
    }

    #[inline(always)]
    fn total(self, [low, high]: Raw) -> i32 {
        fold(i32x4_add(low, high), i32x4_add)
    }
}
