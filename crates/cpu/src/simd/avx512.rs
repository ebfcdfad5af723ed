//! Sixteen lanes of AVX-512.

#![allow(unsafe_code)]

use std::arch::x86_64::*;

use bytemuck::{cast, cast_slice, pod_read_unaligned};

use super::Simd;
use super::avx2::{binary, intrinsics, rows_of_four};
use crate::SimdLevel;

#[derive(Clone, Copy)]
pub(crate) struct Avx512(());

impl Avx512 {
    pub(crate) fn new(level: SimdLevel) -> Option<Self> {
        level.has_avx512().then_some(Self(()))
    }

    /// Runs `work`, which is compiled with these instructions if it is inlined.
    pub(crate) fn enter<R>(self, work: impl FnOnce() -> R) -> R {
        #[target_feature(enable = "avx512f,avx512bw,bmi1,bmi2,lzcnt,popcnt")]
        fn with_features<R>(work: impl FnOnce() -> R) -> R {
            work()
        }
        // SAFETY: a level has AVX-512 only after these features were detected.
        unsafe { with_features(work) }
    }
}

type Raw = __m512i;

const EVEN: [i32; 16] = [0, 2, 4, 6, 8, 10, 12, 14, 16, 18, 20, 22, 24, 26, 28, 30];
const ZIPPED: [i32; 16] = [0, 16, 1, 17, 2, 18, 3, 19, 4, 20, 5, 21, 6, 22, 7, 23];

impl Avx512 {
    intrinsics! {
        is_set(mask: Raw) -> u16 = _mm512_cmplt_epi32_mask(mask, _mm512_setzero_si512());
        shuffled(a: Raw, b: Raw, lanes: [i32; 16], then: i32) -> [Raw; 2] = [
            _mm512_permutex2var_epi32(a, cast(lanes), b),
            _mm512_permutex2var_epi32(a, _mm512_add_epi32(cast(lanes), _mm512_set1_epi32(then)), b),
        ];
    }
}

impl Simd for Avx512 {
    type Raw = Raw;

    binary!(
        add = _mm512_add_epi32,
        sub = _mm512_sub_epi32,
        mul = _mm512_mullo_epi32,
        bitand = _mm512_and_si512,
        bitor = _mm512_or_si512,
        shl = _mm512_sllv_epi32,
        shr = _mm512_srav_epi32,
        min = _mm512_min_epi32,
        max = _mm512_max_epi32,
        dot = _mm512_madd_epi16
    );

    intrinsics! {
        repeat(value: i32) -> Raw = _mm512_set1_epi32(value);
        widen(values: &[i16]) -> Raw = _mm512_cvtepi16_epi32(pod_read_unaligned(cast_slice(values)));
        widen_bytes(values: &[u8]) -> Raw = _mm512_cvtepu8_epi16(pod_read_unaligned(values));
        narrow(a: Raw, target: &mut [i16]) -> () =
            target.copy_from_slice(cast_slice(&[_mm512_cvtepi32_epi16(a)]));
        narrow_to_bytes(a: Raw, target: &mut [u8]) -> () =
            target.copy_from_slice(cast_slice(&[_mm512_cvtepi32_epi8(a)]));
        abs(a: Raw) -> Raw = _mm512_abs_epi32(a);
        less(a: Raw, b: Raw) -> Raw = _mm512_maskz_set1_epi32(_mm512_cmplt_epi32_mask(a, b), -1);
        select(mask: Raw, a: Raw, b: Raw) -> Raw =
            _mm512_mask_blend_epi32(_mm512_cmplt_epi32_mask(mask, _mm512_setzero_si512()), b, a);
        permute(a: Raw, lanes: Raw) -> Raw = _mm512_permutexvar_epi32(lanes, a);
        over(a: Raw, b: Raw) -> Raw =
            _mm512_cvttps_epi32(_mm512_div_ps(_mm512_cvtepi32_ps(a), _mm512_cvtepi32_ps(b)));
        over_wide(a: Raw, b: Raw) -> Raw = {
            let (mut a, b): ([__m256i; 2], [__m256i; 2]) = (cast(a), cast(b));
            for (a, b) in a.iter_mut().zip(b) {
                *a = _mm512_cvttpd_epi32(_mm512_div_pd(_mm512_cvtepi32_pd(*a), _mm512_cvtepi32_pd(b)));
            }
            cast(a)
        };
    }

    #[inline(always)]
    fn bits(self, mask: Raw) -> u32 {
        self.is_set(mask).into()
    }

    #[inline(always)]
    fn unzip(self, a: Raw, b: Raw) -> [Raw; 2] {
        self.shuffled(a, b, EVEN, 1)
    }

    #[inline(always)]
    fn zip(self, a: Raw, b: Raw) -> [Raw; 2] {
        self.shuffled(a, b, ZIPPED, 8)
    }

    #[inline(always)]
    fn squares(self, samples: &[i16], stride: usize, first: Raw) -> [[Raw; 2]; 4] {
        let mut rows: [[Raw; 2]; 4] = cast(rows_of_four::<16>(samples, stride, cast(first)));
        for row in &mut rows {
            *row = self.unzip(row[0], row[1]);
        }
        rows
    }
}
