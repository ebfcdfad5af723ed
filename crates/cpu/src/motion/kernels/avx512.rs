//! Strips in AVX-512. Intel runs one SAD instruction a cycle at any width, so a wider one gains.

#![allow(unsafe_code)]

use std::arch::x86_64::*;

use super::{StripJob, StripKernels};
use crate::SimdLevel;

/// Made only by [`run`], after its check.
#[derive(Clone, Copy)]
struct Avx512;

pub(super) fn run(level: SimdLevel, job: impl StripJob) {
    #[target_feature(enable = "avx512f,avx512bw")]
    fn with_features(job: impl StripJob) {
        job.run(Avx512);
    }
    assert!(level.has_avx512());
    // SAFETY: such a level exists only after these features were detected.
    unsafe { with_features(job) }
}

/// Calls intrinsics that touch no memory.
macro_rules! simd {
    ($body:expr) => {
        // SAFETY: this is used only in methods of `Avx512`, which proves that they exist.
        unsafe { $body }
    };
}

impl StripKernels for Avx512 {
    type Pixels = __m512i;
    type Sums = __m512i;
    type Keys = __m512i;

    #[inline(always)]
    fn half_groups(self, pixels: __m512i, right: bool) -> __m512i {
        simd!(_mm512_and_si512(pixels, self.splat(0xFFFF_FFFF << (32 * u32::from(right)))))
    }

    #[inline(always)]
    fn no_sums(self) -> __m512i {
        simd!(_mm512_setzero_si512())
    }

    #[inline(always)]
    fn add_sad(self, sums: __m512i, a: __m512i, b: __m512i) -> __m512i {
        simd!(_mm512_add_epi32(sums, _mm512_sad_epu8(a, b)))
    }

    #[inline(always)]
    fn widen<const SHIFT: i32>(self, sums: __m512i) -> __m512i {
        simd!(_mm512_sllv_epi64(sums, self.splat(SHIFT as u64)))
    }

    #[inline(always)]
    fn splat(self, value: u64) -> __m512i {
        simd!(_mm512_set1_epi64(value as i64))
    }

    #[inline(always)]
    fn add(self, a: __m512i, b: __m512i) -> __m512i {
        simd!(_mm512_add_epi64(a, b))
    }

    #[inline(always)]
    fn add_pairs(self, keys: __m512i) -> __m512i {
        self.add(keys, simd!(_mm512_shuffle_epi32::<0b01_00_11_10>(keys)))
    }

    /// The integer minimum would compete with the SADs for their port.
    #[inline(always)]
    fn min(self, a: __m512i, b: __m512i) -> __m512i {
        simd!(_mm512_castpd_si512(_mm512_min_pd(_mm512_castsi512_pd(a), _mm512_castsi512_pd(b))))
    }

    #[inline(always)]
    fn butterfly(self, a: __m512i, b: __m512i) -> [__m512i; 2] {
        simd!([_mm512_add_epi16(a, b), _mm512_sub_epi16(a, b)])
    }

    #[inline(always)]
    fn add_excess(self, sums: __m512i, a: __m512i, b: __m512i) -> __m512i {
        simd!(_mm512_add_epi16(sums, _mm512_subs_epu16(a, b)))
    }
}
