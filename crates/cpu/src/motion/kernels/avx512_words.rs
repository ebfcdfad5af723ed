//! [`Words`] in AVX-512.

#![allow(unsafe_code)]

use std::arch::x86_64::*;

use super::words::{LANES, Lanes, Words, each, lanewise};

/// A value proves that the processor has AVX-512 F, BW and DQ.
#[derive(Clone, Copy)]
pub(super) struct Avx512Words([__m512i; LANES / 16]);

impl Avx512Words {
    /// # Safety
    /// The processor has those instructions.
    #[inline(always)]
    pub(super) unsafe fn new(words: Lanes<u32>) -> Self {
        Self(bytemuck::cast(words))
    }
}

macro_rules! each_vector {
    ($element:ty, |$($words:ident),*| $body:expr) => {{
        $(let $words = $words.0;)*
        // SAFETY: an `Avx512Words` proves that the intrinsics exist, and they touch no memory.
        Self(each!($element, |$($words),*| unsafe { $body }))
    }};
}

impl Words for Avx512Words {
    #[inline(always)]
    fn to_array(self) -> Lanes<u32> {
        bytemuck::cast(self.0)
    }

    #[inline(always)]
    fn bits(self) -> u32 {
        let [low, high] = self.0;
        // SAFETY: as in `each_vector`.
        unsafe {
            u32::from(_mm512_movepi32_mask(low)) | u32::from(_mm512_movepi32_mask(high)) << 16
        }
    }

    lanewise! { each_vector:
        and(a, b): __m512i => _mm512_and_si512(a, b);
        or(a, b): __m512i => _mm512_or_si512(a, b);
        add(a, b): __m512i => _mm512_add_epi32(a, b);
        mul(a, b): __m512i => _mm512_mullo_epi32(a, b);
        min(a, b): __m512i => _mm512_min_epu32(a, b);
        max(a, b): __m512i => _mm512_max_epu32(a, b);
        equals(a, b): __m512i => _mm512_movm_epi32(_mm512_cmpeq_epi32_mask(a, b));
        select(mask, set, clear): __m512i =>
            _mm512_mask_blend_epi32(_mm512_movepi32_mask(mask), clear, set);
        shift_left(a; count): __m512i => _mm512_sllv_epi32(a, _mm512_set1_epi32(count as i32));
        shift_right(a; count): __m512i => _mm512_srlv_epi32(a, _mm512_set1_epi32(count as i32));
        signed_shift_right(a; count): __m512i =>
            _mm512_srav_epi32(a, _mm512_set1_epi32(count as i32));
        signed_clamp(a, low, high): __m512i => _mm512_max_epi32(_mm512_min_epi32(a, high), low);
        add_pairs(a, b): __m512i => _mm512_add_epi16(a, b);
        mul_pairs(a, b): __m512i => _mm512_mullo_epi16(a, b);
        clamp_pairs(a, low, high): __m512i => _mm512_max_epi16(_mm512_min_epi16(a, high), low);
        distance_of_pairs(a, b, caps): __m512i => {
            let terms = _mm512_min_epu16(_mm512_abs_epi16(_mm512_subs_epi16(a, b)), caps);
            _mm512_madd_epi16(terms, _mm512_set1_epi16(1))
        };
    }
}
