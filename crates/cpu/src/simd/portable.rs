//! Lanes as arrays, which the compiler turns into SSE2 or NEON.

use std::array::from_fn;

use super::{Sads, Simd};

#[derive(Clone, Copy)]
pub(crate) struct Portable;

type Raw = [i32; 8];

macro_rules! lanewise {
    ($($method:ident |$a:ident, $b:ident| $value:expr;)*) => {$(
        #[inline(always)]
        fn $method(self, mut left: Raw, right: Raw) -> Raw {
            for lane in 0..8 {
                let ($a, $b) = (left[lane], right[lane]);
                left[lane] = $value;
            }
            left
        }
    )*};
}

impl Simd for Portable {
    type Raw = Raw;

    // Lanes past the end of a row hold anything, so all arithmetic wraps.
    lanewise! {
        add |a, b| a.wrapping_add(b);
        sub |a, b| a.wrapping_sub(b);
        mul |a, b| a.wrapping_mul(b);
        bitand |a, b| a & b;
        bitor |a, b| a | b;
        shl |a, b| a.wrapping_shl(b as u32);
        shr |a, b| a.wrapping_shr(b as u32);
        min |a, b| a.min(b);
        max |a, b| a.max(b);
        less |a, b| -i32::from(a < b);
        over |a, b| (a as f32 / b as f32) as i32;
        over_wide |a, b| (f64::from(a) / f64::from(b)) as i32;
        dot |a, b| (i32::from(a as i16) * i32::from(b as i16)).wrapping_add((a >> 16) * (b >> 16));
    }

    #[inline(always)]
    fn repeat(self, value: i32) -> Raw {
        [value; 8]
    }

    #[inline(always)]
    fn widen(self, values: &[i16]) -> Raw {
        from_fn(|lane| values[lane].into())
    }

    #[inline(always)]
    fn widen_bytes(self, values: &[u8]) -> Raw {
        from_fn(|lane| i32::from(values[2 * lane]) | i32::from(values[2 * lane + 1]) << 16)
    }

    #[inline(always)]
    fn narrow(self, a: Raw, target: &mut [i16]) {
        target.copy_from_slice(&a.map(|lane| lane as i16));
    }

    #[inline(always)]
    fn narrow_to_bytes(self, a: Raw, target: &mut [u8]) {
        target.copy_from_slice(&a.map(|lane| lane as u8));
    }

    #[inline(always)]
    fn abs(self, a: Raw) -> Raw {
        a.map(i32::wrapping_abs)
    }

    #[inline(always)]
    fn select(self, mask: Raw, a: Raw, b: Raw) -> Raw {
        from_fn(|lane| a[lane] & mask[lane] | b[lane] & !mask[lane])
    }

    #[inline(always)]
    fn bits(self, mask: Raw) -> u32 {
        (0..8).map(|lane| mask[lane] as u32 & 1 << lane).sum()
    }

    #[inline(always)]
    fn permute(self, a: Raw, lanes: Raw) -> Raw {
        lanes.map(|lane| a[lane as usize % 8])
    }

    #[inline(always)]
    fn unzip(self, a: Raw, b: Raw) -> [Raw; 2] {
        [0, 1].map(|odd| from_fn(|lane| [a, b][lane / 4][lane % 4 * 2 + odd]))
    }

    #[inline(always)]
    fn zip(self, a: Raw, b: Raw) -> [Raw; 2] {
        [0, 4].map(|first| from_fn(|lane| [a, b][lane % 2][first + lane / 2]))
    }

    #[inline(always)]
    fn squares(self, samples: &[i16], stride: usize, first: Raw) -> [[Raw; 2]; 4] {
        let mut squares = [[[0; 8]; 2]; 4];
        for (lane, first) in first.into_iter().enumerate() {
            for (row, pairs) in squares.iter_mut().enumerate() {
                let four = &samples[first as usize + row * stride..][..4];
                let words: [i32; 2] = bytemuck::pod_read_unaligned(bytemuck::cast_slice(four));
                (pairs[0][lane], pairs[1][lane]) = words.into();
            }
        }
        squares
    }
}

impl Sads for Portable {
    #[inline(always)]
    fn sad(self, patch: [Raw; 2], other: [&[i32; 8]; 2]) -> i32 {
        let [a, b]: [[u8; 64]; 2] = [bytemuck::cast(patch), bytemuck::cast([*other[0], *other[1]])];
        a.iter().zip(&b).map(|(&a, &b)| (i32::from(a) - i32::from(b)).abs()).sum()
    }

    #[inline(always)]
    fn eight_sads(self, patch: [Raw; 2], other: [&[i32; 15]; 2]) -> Raw {
        from_fn(|x| self.sad(patch, other.map(|row| from_fn(|i| row[x + i])).each_ref()))
    }

    #[inline(always)]
    fn least(self, a: Raw) -> i32 {
        a.into_iter().fold(i32::MAX, i32::min)
    }

    #[inline(always)]
    fn total(self, a: Raw) -> i32 {
        a.into_iter().sum()
    }
}
