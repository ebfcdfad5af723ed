//! The kernels in WebAssembly's simd128, which has no SAD instruction.

#![allow(unsafe_code)]

use std::arch::wasm32::*;

use bytemuck::cast;

use super::checked::Checked;
use super::simd128_words::Simd128Words;
use super::{BOUNDS, HALVED, Kernels, Lanes, STRIP, StripKernels, Tile};
use crate::motion::rows::Rows;

#[derive(Clone, Copy)]
pub(super) struct Simd128;

/// Applies an expression to the low and to the high vector of some pairs.
macro_rules! both {
    (|$($pair:ident),*| $body:expr) => {
        [{ $(let $pair = $pair[0];)* $body }, { $(let $pair = $pair[1];)* $body }]
    };
}

/// Vectors in an `N` x `N` tile.
const fn vectors(side: usize) -> usize {
    side * side / 16
}

/// Rows `y`, `y + vectors(N)` and so on in one vector. With that spacing, the rows under those of
/// one vector are those of the next.
#[inline(always)]
fn gather<const N: usize, const EXTRA: usize>(
    rows: Checked<'_, N, N, EXTRA>,
    x: usize,
    y: usize,
) -> v128 {
    match N {
        16 => rows.read(x, y),
        8 => u64x2(rows.read(x, y), rows.read(x, y + 4)),
        _ => u32x4(rows.read(x, y), rows.read(x, y + 1), rows.read(x, y + 2), rows.read(x, y + 3)),
    }
}

/// The absolute differences of bytes, added in pairs.
#[inline(always)]
fn differences(a: v128, b: v128) -> v128 {
    u16x8_extadd_pairwise_u8x16(v128_or(u8x16_sub_sat(a, b), u8x16_sub_sat(b, a)))
}

/// The total of eight lanes, which is below 2^16.
#[inline(always)]
fn short_total(sums: v128) -> u32 {
    let four = u64x2_extract_lane::<0>(sums) + u64x2_extract_lane::<1>(sums);
    (four.wrapping_mul(0x0001_0001_0001_0001) >> 48) as u32
}

/// The SAD against the vectors that `predict` gives, in their order.
#[inline(always)]
fn sad_against<const N: usize>(tile: &Tile<N>, mut predict: impl FnMut(usize) -> v128) -> u32 {
    let mut sums = u16x8_splat(0);
    let mut stored = sums;
    // The compiler unrolls little for WebAssembly by itself.
    macro_rules! add_rows {
        ($($y:literal)*) => {$(
            if $y < vectors(N) {
                // V8 loads all rows before it adds any, and spills them, unless a store comes between.
                if $y > 0 && $y % 4 == 0 {
                    // SAFETY: the pointer is to a local variable.
                    unsafe { (&raw mut stored).write_volatile(sums) };
                }
                sums = u16x8_add(sums, differences(tile.vector($y), predict($y)));
            }
        )*};
    }
    add_rows!(0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15);
    short_total(sums)
}

/// `(3 * near + far + 2) >> 2`, without leaving bytes.
#[inline(always)]
fn quarter_way(near: v128, far: v128) -> v128 {
    let rounded_up = v128_and(v128_xor(near, far), u8x16_splat(1));
    u8x16_avgr(near, u8x16_sub(u8x16_avgr(near, far), rounded_up))
}

/// The SAD halfway between four samples. Two roundings up are one too many where they show.
#[inline(always)]
fn centre_sad<const N: usize>(tile: &Tile<N>, reference: Checked<'_, N, N, 1>) -> u32 {
    let across = |y| {
        let (a, b) = (gather(reference, 0, y), gather(reference, 1, y));
        (u8x16_avgr(a, b), v128_xor(a, b))
    };
    let mut upper = across(0);
    sad_against(
        tile,
        #[inline(always)]
        |y| {
            let lower = across(y + 1);
            let excess = v128_and(v128_or(upper.1, lower.1), v128_xor(upper.0, lower.0));
            let mean = u8x16_sub(u8x16_avgr(upper.0, lower.0), v128_and(excess, u8x16_splat(1)));
            upper = lower;
            mean
        },
    )
}

/// The SAD against rows that are mixed by `weights`. `across` gives a row's even and odd pixels in
/// 16 bits, at a scale that leaves each prediction in the high byte.
#[inline(always)]
fn mixed_sad<const N: usize>(
    tile: &Tile<N>,
    weights: [u16; 2],
    across: impl Fn(usize) -> [v128; 2],
) -> u32 {
    let (above, below) = (u16x8_splat(weights[0]), u16x8_splat(weights[1]));
    let (half, high_bytes) = (u16x8_splat(128), u16x8_splat(0xFF00));
    let mut upper = across(0);
    sad_against(
        tile,
        #[inline(always)]
        |y| {
            let lower = across(y + 1);
            let [even, odd] = both!(|upper, lower| u16x8_add(
                u16x8_add(u16x8_mul(upper, above), half),
                u16x8_mul(lower, below)
            ));
            upper = lower;
            v128_or(u16x8_shr(even, 8), v128_and(odd, high_bytes))
        },
    )
}

impl Kernels for Simd128 {
    #[inline(always)]
    fn tile<const N: usize>(self, rows: Rows<'_, u8>) -> Tile<N> {
        let rows = Checked::<N, N, 0>::new(rows);
        let mut tile = Tile::ZERO;
        (0..vectors(N)).for_each(|y| tile.set_vector(y, gather(rows, 0, y)));
        tile
    }

    #[inline(always)]
    fn sad<const N: usize>(self, tile: &Tile<N>, reference: Rows<'_, u8>) -> u32 {
        let reference = Checked::<N, N, 0>::new(reference);
        sad_against(
            tile,
            #[inline(always)]
            |y| gather(reference, 0, y),
        )
    }

    #[inline(always)]
    fn interpolated_sad<const N: usize>(
        self,
        tile: &Tile<N>,
        reference: Rows<'_, u8>,
        fraction: u8,
    ) -> u32 {
        let rows = Checked::<N, N, 1>::new(reference);
        let (right, below) = (u16::from(fraction & 3), u16::from(fraction >> 2));
        match (right, below) {
            (1 | 3, 0) | (0, 1 | 3) => {
                let next = reference.offset(usize::from(right > 0), usize::from(below > 0));
                let (near, far) =
                    if right + below == 1 { (reference, next) } else { (next, reference) };
                let (near, far) = (Checked::<N, N, 0>::new(near), Checked::<N, N, 0>::new(far));
                sad_against(
                    tile,
                    #[inline(always)]
                    |y| quarter_way(gather(near, 0, y), gather(far, 0, y)),
                )
            }
            (2, 2) => centre_sad(tile, rows),
            (2, _) => mixed_sad(tile, [32 * (4 - below), 32 * below], |y| {
                let (a, b) = (gather(rows, 0, y), gather(rows, 1, y));
                [u16x8_extadd_pairwise_u8x16(a), u16x8_extadd_pairwise_u8x16(b)]
            }),
            _ => {
                let (left, right) = (u16x8_splat(4 - right), u16x8_splat(right));
                let mix = |a, b| u16x8_add(u16x8_mul(a, left), u16x8_mul(b, right));
                mixed_sad(tile, [16 * (4 - below), 16 * below], |y| {
                    let (a, b) = (gather(rows, 0, y), gather(rows, 1, y));
                    let (even, odd) = (v128_and(a, u16x8_splat(0xFF)), u16x8_shr(a, 8));
                    [mix(even, odd), mix(odd, u16x8_shr(b, 8))]
                })
            }
        }
    }

    #[inline(always)]
    fn halfway_sad<const N: usize, const DOWN: bool>(
        self,
        tile: &Tile<N>,
        reference: Rows<'_, u8>,
    ) -> u32 {
        let rows = Checked::<N, N, 1>::new(reference);
        let (right, below) = (usize::from(!DOWN), usize::from(DOWN));
        sad_against(
            tile,
            #[inline(always)]
            |y| u8x16_avgr(gather(rows, 0, y), gather(rows, right, y + below)),
        )
    }

    type Words = Simd128Words;

    #[inline(always)]
    fn words(self, words: Lanes<u32>) -> Simd128Words {
        Simd128Words(cast(words))
    }

    #[inline(always)]
    fn load<const ROWS: usize>(self, rows: Rows<'_, u8>) -> [Self::Pixels; ROWS] {
        let rows = Checked::<STRIP, ROWS, 0>::new(rows);
        std::array::from_fn(|y| [rows.read(0, y), rows.read(16, y)])
    }

    #[inline(always)]
    fn total(self, [low, high]: Self::Sums) -> u32 {
        short_total(low) + short_total(high)
    }

    type Bounds = [v128; 2];

    #[inline(always)]
    fn splat_bounds(self, value: u16) -> Self::Bounds {
        [u16x8_splat(value); 2]
    }

    #[inline(always)]
    fn add_gaps(
        self,
        bounds: Self::Bounds,
        own: Self::Bounds,
        others: &[u16; BOUNDS],
    ) -> Self::Bounds {
        let others: Self::Bounds = cast(*others);
        both!(|bounds, own, others| u16x8_add_sat(bounds, i16x8_abs(i16x8_sub(own, others))))
    }

    #[inline(always)]
    fn at_most(self, bounds: [Self::Bounds; 2], limits: Self::Bounds) -> u32 {
        let [first, second] = both!(|bounds| {
            let [low, high] = both!(|bounds, limits| u16x8_le(bounds, limits));
            u32::from(i8x16_bitmask(i8x16_narrow_i16x8(low, high)))
        });
        first | second << 16
    }

    #[inline(always)]
    fn halve(self, upper: &[u8; 2 * HALVED], lower: &[u8; 2 * HALVED]) -> [u8; HALVED] {
        let [upper, lower]: [[[v128; 2]; 2]; 2] = cast([*upper, *lower]);
        cast(both!(|upper, lower| {
            let [low, high] = both!(|upper, lower| {
                let pairs = u16x8_extadd_pairwise_u8x16;
                u16x8_shr(u16x8_add(u16x8_add(pairs(upper), pairs(lower)), u16x8_splat(2)), 2)
            });
            u8x16_narrow_i16x8(low, high)
        }))
    }
}

impl StripKernels for Simd128 {
    type Pixels = [v128; 2];
    /// One sum for each two columns.
    type Sums = [v128; 2];
    type Keys = [v128; 2];

    #[inline(always)]
    fn half_groups(self, pixels: Self::Pixels, right: bool) -> Self::Pixels {
        let mask = u64x2_splat(u64::from(u32::MAX) << (32 * u32::from(right)));
        both!(|pixels| v128_and(pixels, mask))
    }

    #[inline(always)]
    fn no_sums(self) -> Self::Sums {
        self.splat_bounds(0)
    }

    #[inline(always)]
    fn add_sad(self, sums: Self::Sums, a: Self::Pixels, b: Self::Pixels) -> Self::Sums {
        both!(|sums, a, b| u16x8_add(sums, differences(a, b)))
    }

    #[inline(always)]
    fn widen<const SHIFT: i32>(self, sums: Self::Sums) -> Self::Keys {
        both!(|sums| {
            let pairs = i32x4_extadd_pairwise_i16x8(sums);
            let totals = u64x2_shr(u64x2_add(pairs, u64x2_shl(pairs, 32)), 32);
            u64x2_shl(totals, SHIFT as u32)
        })
    }

    #[inline(always)]
    fn splat(self, value: u64) -> Self::Keys {
        [u64x2_splat(value); 2]
    }

    #[inline(always)]
    fn add(self, a: Self::Keys, b: Self::Keys) -> Self::Keys {
        both!(|a, b| u64x2_add(a, b))
    }

    #[inline(always)]
    fn add_pairs(self, keys: Self::Keys) -> Self::Keys {
        both!(|keys| u64x2_add(keys, u64x2_shuffle::<1, 0>(keys, keys)))
    }

    /// There is no minimum of 64-bit integers.
    #[inline(always)]
    fn min(self, a: Self::Keys, b: Self::Keys) -> Self::Keys {
        both!(|a, b| f64x2_pmin(a, b))
    }

    #[inline(always)]
    fn butterfly(self, a: Self::Pixels, b: Self::Pixels) -> [Self::Pixels; 2] {
        [both!(|a, b| u16x8_add(a, b)), both!(|a, b| u16x8_sub(a, b))]
    }

    #[inline(always)]
    fn add_excess(self, sums: Self::Pixels, a: Self::Pixels, b: Self::Pixels) -> Self::Pixels {
        both!(|sums, a, b| u16x8_add(sums, u16x8_sub_sat(a, b)))
    }
}
