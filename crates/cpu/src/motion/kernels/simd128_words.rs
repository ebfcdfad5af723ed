//! [`Words`] in WebAssembly's simd128.

use std::arch::wasm32::*;

use super::words::{LANES, Lanes, Words, each, lanewise};

#[derive(Clone, Copy)]
pub(super) struct Simd128Words(pub(super) [v128; LANES / 4]);

macro_rules! each_vector {
    ($element:ty, |$($words:ident),*| $body:expr) => {{
        $(let $words = $words.0;)*
        Self(each!($element, |$($words),*| $body))
    }};
}

impl Words for Simd128Words {
    #[inline(always)]
    fn to_array(self) -> Lanes<u32> {
        bytemuck::cast(self.0)
    }

    #[inline(always)]
    fn bits(self) -> u32 {
        let sixteen = |a, b, c, d| {
            let bytes = i8x16_narrow_i16x8(i16x8_narrow_i32x4(a, b), i16x8_narrow_i32x4(c, d));
            u32::from(i8x16_bitmask(bytes))
        };
        let [a, b, c, d, e, f, g, h] = self.0;
        sixteen(a, b, c, d) | sixteen(e, f, g, h) << 16
    }

    lanewise! { each_vector:
        and(a, b): v128 => v128_and(a, b);
        or(a, b): v128 => v128_or(a, b);
        add(a, b): v128 => u32x4_add(a, b);
        mul(a, b): v128 => u32x4_mul(a, b);
        min(a, b): v128 => u32x4_min(a, b);
        max(a, b): v128 => u32x4_max(a, b);
        equals(a, b): v128 => u32x4_eq(a, b);
        select(mask, set, clear): v128 => v128_bitselect(set, clear, mask);
        shift_left(a; count): v128 => u32x4_shl(a, count);
        shift_right(a; count): v128 => u32x4_shr(a, count);
        signed_shift_right(a; count): v128 => i32x4_shr(a, count);
        signed_clamp(a, low, high): v128 => i32x4_max(i32x4_min(a, high), low);
        add_pairs(a, b): v128 => i16x8_add(a, b);
        mul_pairs(a, b): v128 => i16x8_mul(a, b);
        clamp_pairs(a, low, high): v128 => i16x8_max(i16x8_min(a, high), low);
        distance_of_pairs(a, b, caps): v128 =>
            i32x4_extadd_pairwise_i16x8(u16x8_min(i16x8_abs(i16x8_sub_sat(a, b)), caps));
    }
}
