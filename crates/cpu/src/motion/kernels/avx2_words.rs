//! [`Words`] in AVX2. Left to itself, the compiler shuffles single lanes in these loops.

#![allow(unsafe_code)]

use std::arch::x86_64::*;

use super::words::{LANES, Lanes, Words, each, lanewise};

/// A value proves that the processor has AVX2.
#[derive(Clone, Copy)]
pub(super) struct Avx2Words([__m256i; LANES / 8]);

impl Avx2Words {
    /// # Safety
    /// The processor has AVX2.
    #[inline(always)]
    pub(super) unsafe fn new(words: Lanes<u32>) -> Self {
        Self(bytemuck::cast(words))
    }
}

macro_rules! each_vector {
    ($element:ty, |$($words:ident),*| $body:expr) => {{
        $(let $words = $words.0;)*
        // SAFETY: an `Avx2Words` proves that the intrinsics exist, and they touch no memory.
        Self(each!($element, |$($words),*| unsafe { $body }))
    }};
}

impl Words for Avx2Words {
    #[inline(always)]
    fn to_array(self) -> Lanes<u32> {
        bytemuck::cast(self.0)
    }

    #[inline(always)]
    fn bits(self) -> u32 {
        let [a, b, c, d] = self.0;
        // SAFETY: as in `each_vector`.
        unsafe {
            let bytes = _mm256_packs_epi16(_mm256_packs_epi32(a, b), _mm256_packs_epi32(c, d));
            let order = _mm256_setr_epi32(0, 4, 1, 5, 2, 6, 3, 7);
            _mm256_movemask_epi8(_mm256_permutevar8x32_epi32(bytes, order)) as u32
        }
    }

    lanewise! { each_vector:
        and(a, b): __m256i => _mm256_and_si256(a, b);
        or(a, b): __m256i => _mm256_or_si256(a, b);
        add(a, b): __m256i => _mm256_add_epi32(a, b);
        mul(a, b): __m256i => _mm256_mullo_epi32(a, b);
        min(a, b): __m256i => _mm256_min_epu32(a, b);
        max(a, b): __m256i => _mm256_max_epu32(a, b);
        equals(a, b): __m256i => _mm256_cmpeq_epi32(a, b);
        select(mask, set, clear): __m256i => _mm256_blendv_epi8(clear, set, mask);
        shift_left(a; count): __m256i => _mm256_sllv_epi32(a, _mm256_set1_epi32(count as i32));
        shift_right(a; count): __m256i => _mm256_srlv_epi32(a, _mm256_set1_epi32(count as i32));
        signed_shift_right(a; count): __m256i =>
            _mm256_srav_epi32(a, _mm256_set1_epi32(count as i32));
        signed_clamp(a, low, high): __m256i => _mm256_max_epi32(_mm256_min_epi32(a, high), low);
        add_pairs(a, b): __m256i => _mm256_add_epi16(a, b);
        mul_pairs(a, b): __m256i => _mm256_mullo_epi16(a, b);
        clamp_pairs(a, low, high): __m256i => _mm256_max_epi16(_mm256_min_epi16(a, high), low);
        distance_of_pairs(a, b, caps): __m256i => {
            let terms = _mm256_min_epu16(_mm256_abs_epi16(_mm256_subs_epi16(a, b)), caps);
            _mm256_madd_epi16(terms, _mm256_set1_epi16(1))
        };
    }
}
