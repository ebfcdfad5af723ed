//! Eight lanes of AVX2.

#![allow(unsafe_code)]

use std::arch::x86_64::*;

use bytemuck::{cast, cast_slice, pod_read_unaligned};

use super::{Sads, Simd};
use crate::SimdLevel;
use crate::level::Isa;

#[derive(Clone, Copy)]
pub(crate) struct Avx2(());

impl Avx2 {
    pub(crate) fn new(level: SimdLevel) -> Option<Self> {
        (level.isa() == Isa::Avx2).then_some(Self(()))
    }

    /// Runs `work`, which is compiled with these instructions if it is inlined.
    pub(crate) fn enter<R>(self, work: impl FnOnce() -> R) -> R {
        #[target_feature(enable = "avx2,bmi1,bmi2,lzcnt,popcnt")]
        fn with_features<R>(work: impl FnOnce() -> R) -> R {
            work()
        }
        // SAFETY: a level has this instruction set only after these features were detected.
        unsafe { with_features(work) }
    }
}

/// Defines methods from intrinsics that touch no memory.
macro_rules! intrinsics {
    ($($method:ident($($argument:ident: $type:ty),*) -> $result:ty = $body:expr;)*) => {$(
        #[inline(always)]
        fn $method(self, $($argument: $type),*) -> $result {
            // SAFETY: `self` proves that the processor has the instructions.
            unsafe { $body }
        }
    )*};
}
pub(super) use intrinsics;

/// Defines methods that are one such intrinsic of two registers.
macro_rules! binary {
    ($($method:ident = $intrinsic:ident),*) => {
        intrinsics! { $($method(a: Raw, b: Raw) -> Raw = $intrinsic(a, b);)* }
    };
}
pub(super) use binary;

/// Reads four samples from each of four rows, for each of `first`.
#[inline(always)]
pub(super) fn rows_of_four<const N: usize>(
    samples: &[i16],
    stride: usize,
    first: [u32; N],
) -> [[i64; N]; 4] {
    let reach = stride.checked_mul(3).and_then(|rows| rows.checked_add(4));
    let last = reach.and_then(|reach| samples.len().checked_sub(reach)).expect("four rows");
    let last = last.min(u32::MAX as usize) as u32;
    let mut rows = [[0; N]; 4];
    for (row, fours) in rows.iter_mut().enumerate() {
        for (four, first) in fours.iter_mut().zip(first) {
            let at = first.min(last) as usize + row * stride;
            // SAFETY: `at + 4` is at most `last + reach`, which is the length of `samples`.
            *four = unsafe { samples.as_ptr().add(at).cast::<i64>().read_unaligned() };
        }
    }
    rows
}

type Raw = __m256i;

impl Simd for Avx2 {
    type Raw = Raw;

    binary!(
        add = _mm256_add_epi32,
        sub = _mm256_sub_epi32,
        mul = _mm256_mullo_epi32,
        bitand = _mm256_and_si256,
        bitor = _mm256_or_si256,
        shl = _mm256_sllv_epi32,
        shr = _mm256_srav_epi32,
        min = _mm256_min_epi32,
        max = _mm256_max_epi32,
        dot = _mm256_madd_epi16,
        permute = _mm256_permutevar8x32_epi32
    );

    intrinsics! {
        repeat(value: i32) -> Raw = _mm256_set1_epi32(value);
        widen(values: &[i16]) -> Raw = _mm256_cvtepi16_epi32(pod_read_unaligned(cast_slice(values)));
        widen_bytes(values: &[u8]) -> Raw = _mm256_cvtepu8_epi16(pod_read_unaligned(values));
        narrow(a: Raw, target: &mut [i16]) -> () = {
            let [low, high] = cast(_mm256_and_si256(a, _mm256_set1_epi32(0xffff)));
            target.copy_from_slice(cast_slice(&[_mm_packus_epi32(low, high)]));
        };
        narrow_to_bytes(a: Raw, target: &mut [u8]) -> () = {
            let [low, high] = cast(a);
            let shorts = _mm_packus_epi32(low, high);
            target.copy_from_slice(&_mm_cvtsi128_si64(_mm_packus_epi16(shorts, shorts)).to_le_bytes());
        };
        abs(a: Raw) -> Raw = _mm256_abs_epi32(a);
        less(a: Raw, b: Raw) -> Raw = _mm256_cmpgt_epi32(b, a);
        select(mask: Raw, a: Raw, b: Raw) -> Raw = cast(_mm256_blendv_ps(cast(b), cast(a), cast(mask)));
        bits(mask: Raw) -> u32 = _mm256_movemask_ps(cast(mask)) as u32;
        over(a: Raw, b: Raw) -> Raw =
            _mm256_cvttps_epi32(_mm256_div_ps(_mm256_cvtepi32_ps(a), _mm256_cvtepi32_ps(b)));
        over_wide(a: Raw, b: Raw) -> Raw = {
            let (mut a, b): ([__m128i; 2], [__m128i; 2]) = (cast(a), cast(b));
            for (a, b) in a.iter_mut().zip(b) {
                *a = _mm256_cvttpd_epi32(_mm256_div_pd(_mm256_cvtepi32_pd(*a), _mm256_cvtepi32_pd(b)));
            }
            cast(a)
        };
        unzip(a: Raw, b: Raw) -> [Raw; 2] = [
            _mm256_permute4x64_epi64::<0xD8>(cast(_mm256_shuffle_ps::<0x88>(cast(a), cast(b)))),
            _mm256_permute4x64_epi64::<0xD8>(cast(_mm256_shuffle_ps::<0xDD>(cast(a), cast(b)))),
        ];
        zip(a: Raw, b: Raw) -> [Raw; 2] = {
            let (low, high) = (_mm256_unpacklo_epi32(a, b), _mm256_unpackhi_epi32(a, b));
            [_mm256_permute2x128_si256::<0x20>(low, high), _mm256_permute2x128_si256::<0x31>(low, high)]
        };
    }

    #[inline(always)]
    fn squares(self, samples: &[i16], stride: usize, first: Raw) -> [[Raw; 2]; 4] {
        let mut rows: [[Raw; 2]; 4] = cast(rows_of_four::<8>(samples, stride, cast(first)));
        for row in &mut rows {
            *row = self.unzip(row[0], row[1]);
        }
        rows
    }
}

impl Avx2 {
    intrinsics! {
        partial_sads(patch: [Raw; 2], top: &[i32], bottom: &[i32]) -> Raw = _mm256_add_epi32(
            _mm256_sad_epu8(patch[0], pod_read_unaligned(cast_slice(&top[..8]))),
            _mm256_sad_epu8(patch[1], pod_read_unaligned(cast_slice(&bottom[..8]))),
        );
    }
}

impl Sads for Avx2 {
    intrinsics! {
        least(a: Raw) -> i32 = {
            let [low, high] = cast(a);
            let four = _mm_min_epi32(low, high);
            let two = _mm_min_epi32(four, _mm_shuffle_epi32::<0x4E>(four));
            _mm_cvtsi128_si32(_mm_min_epi32(two, _mm_shuffle_epi32::<0xB1>(two)))
        };
        total(a: Raw) -> i32 = {
            let [low, high] = cast(a);
            let four = _mm_add_epi32(low, high);
            let two = _mm_add_epi32(four, _mm_shuffle_epi32::<0x4E>(four));
            _mm_cvtsi128_si32(_mm_add_epi32(two, _mm_shuffle_epi32::<0xB1>(two)))
        };
    }

    #[inline(always)]
    fn sad(self, patch: [Raw; 2], [top, bottom]: [&[i32; 8]; 2]) -> i32 {
        let [low, high] = cast(self.partial_sads(patch, top, bottom));
        // SAFETY: `self` proves that the processor has the instructions.
        unsafe {
            let two = _mm_add_epi32(low, high);
            _mm_cvtsi128_si32(_mm_add_epi32(two, _mm_shuffle_epi32::<0x4E>(two)))
        }
    }

    #[inline(always)]
    fn eight_sads(self, patch: [Raw; 2], [top, bottom]: [&[i32; 15]; 2]) -> Raw {
        let mut s = [patch[0]; 8];
        for (x, sums) in s.iter_mut().enumerate() {
            *sums = self.partial_sads(patch, &top[x..], &bottom[x..]);
        }
        // SAFETY: `self` proves that the processor has the instructions.
        unsafe {
            // Two packings leave each patch's two sums of a half side by side.
            let mut fours = [patch[0]; 2];
            for (four, s) in fours.iter_mut().zip(s.chunks(4)) {
                let pairs = [_mm256_packus_epi32(s[0], s[1]), _mm256_packus_epi32(s[2], s[3])];
                *four = _mm256_madd_epi16(
                    _mm256_packus_epi32(pairs[0], pairs[1]),
                    _mm256_set1_epi16(1),
                );
            }
            _mm256_add_epi32(
                _mm256_permute2x128_si256::<0x20>(fours[0], fours[1]),
                _mm256_permute2x128_si256::<0x31>(fours[0], fours[1]),
            )
        }
    }
}
