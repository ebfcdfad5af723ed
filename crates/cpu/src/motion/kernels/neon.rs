//! The kernels in NEON.

#![allow(unsafe_code)]

use std::arch::aarch64::*;

use bytemuck::cast;

use super::checked::Checked;
use super::{BOUNDS, HALVED, Job, Kernels, Lanes, STRIP, StripKernels, Tile};
use crate::SimdLevel;
use crate::level::Isa;
use crate::motion::rows::Rows;

/// Made only by [`run`], after its check.
#[derive(Clone, Copy)]
struct Neon;

pub(super) fn run(level: SimdLevel, job: impl Job) {
    assert!(level.isa() == Isa::Neon);
    job.run(Neon);
}

/// Calls intrinsics that touch no memory.
macro_rules! simd {
    ($body:expr) => {
        // SAFETY: this is used only in methods of `Neon`, which proves that they exist.
        unsafe { $body }
    };
}

/// Applies an expression to the low and to the high vector of some pairs.
macro_rules! both {
    (|$($pair:ident),*| $body:expr) => {
        simd!([0, 1].map(|half| {
            $(let $pair = $pair[half];)*
            $body
        }))
    };
}

/// Vectors in an `N` x `N` tile.
const fn vectors(side: usize) -> usize {
    side * side / 16
}

impl Neon {
    /// Rows `y`, `y + vectors(N)` and so on in one vector. With that spacing, the rows under those
    /// of one vector are those of the next.
    #[inline(always)]
    fn gather<const N: usize, const EXTRA: usize>(
        self,
        rows: Checked<'_, N, N, EXTRA>,
        x: usize,
        y: usize,
    ) -> uint8x16_t {
        match N {
            16 => rows.read(x, y),
            8 => cast([0, 4].map(|dy| rows.read::<u64>(x, y + dy))),
            _ => cast([0, 1, 2, 3].map(|dy| rows.read::<u32>(x, y + dy))),
        }
    }

    /// Four times the pixels `right` quarters along from those of [`gather`](Self::gather).
    #[inline(always)]
    fn across<const N: usize>(
        self,
        rows: Checked<'_, N, N, 1>,
        y: usize,
        right: u8,
    ) -> [uint16x8_t; 2] {
        let (a, b) = (self.gather(rows, 0, y), self.gather(rows, 1, y));
        simd!({
            let (left, right) = (vdupq_n_u8(4 - right), vdupq_n_u8(right));
            let low = vmull_u8(vget_low_u8(a), vget_low_u8(left));
            [
                vmlal_u8(low, vget_low_u8(b), vget_low_u8(right)),
                vmlal_high_u8(vmull_high_u8(a, left), b, right),
            ]
        })
    }
}

impl Kernels for Neon {
    #[inline(always)]
    fn tile<const N: usize>(self, rows: Rows<'_, u8>) -> Tile<N> {
        let rows = Checked::<N, N, 0>::new(rows);
        let mut tile = Tile::ZERO;
        (0..vectors(N)).for_each(|y| tile.set_vector(y, self.gather(rows, 0, y)));
        tile
    }

    #[inline(always)]
    fn sad<const N: usize>(self, tile: &Tile<N>, reference: Rows<'_, u8>) -> u32 {
        let (reference, mut sums) = (Checked::<N, N, 0>::new(reference), self.no_sums());
        for y in 0..vectors(N) {
            // Two chains of sums hide the latency of the accumulation.
            sums[y % 2] = simd!(vpadalq_u8(
                sums[y % 2],
                vabdq_u8(tile.vector(y), self.gather(reference, 0, y))
            ));
        }
        self.total(sums)
    }

    #[inline(always)]
    fn interpolated_sad<const N: usize>(
        self,
        tile: &Tile<N>,
        reference: Rows<'_, u8>,
        fraction: u8,
    ) -> u32 {
        let reference = Checked::<N, N, 1>::new(reference);
        let (right, below) = (fraction & 3, u16::from(fraction >> 2));
        let above = 4 - below;
        let (mut upper, [mut sums, _]) = (self.across(reference, 0, right), self.no_sums());
        for y in 0..vectors(N) {
            let lower = self.across(reference, y + 1, right);
            let mixed = both!(|upper, lower| vmlaq_n_u16(vmulq_n_u16(upper, above), lower, below));
            let predicted = simd!(vrshrn_high_n_u16::<4>(vrshrn_n_u16::<4>(mixed[0]), mixed[1]));
            sums = simd!(vpadalq_u8(sums, vabdq_u8(tile.vector(y), predicted)));
            upper = lower;
        }
        simd!(vaddlvq_u16(sums))
    }

    type Words = Lanes<u32>;

    #[inline(always)]
    fn words(self, words: Lanes<u32>) -> Lanes<u32> {
        words
    }

    #[inline(always)]
    fn load<const ROWS: usize>(self, rows: Rows<'_, u8>) -> [Self::Pixels; ROWS] {
        let rows = Checked::<STRIP, ROWS, 0>::new(rows);
        std::array::from_fn(|y| rows.read(0, y))
    }

    #[inline(always)]
    fn total(self, [low, high]: Self::Sums) -> u32 {
        simd!(vaddlvq_u16(vaddq_u16(low, high)))
    }

    type Bounds = [uint16x8_t; 2];

    #[inline(always)]
    fn splat_bounds(self, value: u16) -> Self::Bounds {
        [simd!(vdupq_n_u16(value)); 2]
    }

    #[inline(always)]
    fn add_gaps(
        self,
        bounds: Self::Bounds,
        own: Self::Bounds,
        others: &[u16; BOUNDS],
    ) -> Self::Bounds {
        let others: Self::Bounds = cast(*others);
        both!(|bounds, own, others| vqaddq_u16(bounds, vabdq_u16(own, others)))
    }

    #[inline(always)]
    fn at_most(self, bounds: [Self::Bounds; 2], limits: Self::Bounds) -> u32 {
        let bits = cast(std::array::from_fn::<u8, 16, _>(|lane| 1 << (lane % 8)));
        let [first, second] = bounds.map(|bounds| {
            let [low, high] = both!(|bounds, limits| vcleq_u16(bounds, limits));
            simd!(vandq_u8(vuzp1q_u8(cast(low), cast(high)), bits))
        });
        simd!({
            let pairs = vpaddq_u8(first, second);
            let fours = vpaddq_u8(pairs, pairs);
            vgetq_lane_u32::<0>(cast(vpaddq_u8(fours, fours)))
        })
    }

    #[inline(always)]
    fn halve(self, upper: &[u8; 2 * HALVED], lower: &[u8; 2 * HALVED]) -> [u8; HALVED] {
        let [upper, lower]: [[uint8x16_t; 4]; 2] = cast([*upper, *lower]);
        cast(simd!(
            [0, 1, 2, 3].map(|i| vrshrn_n_u16::<2>(vpadalq_u8(vpaddlq_u8(upper[i]), lower[i])))
        ))
    }
}

impl StripKernels for Neon {
    type Pixels = [uint8x16_t; 2];
    /// One sum for each two columns.
    type Sums = [uint16x8_t; 2];
    type Keys = [uint64x2_t; 2];

    #[inline(always)]
    fn half_groups(self, pixels: Self::Pixels, right: bool) -> Self::Pixels {
        let mask = cast([[0xFF * u8::from(!right); 4], [0xFF * u8::from(right); 4]]);
        both!(|pixels| vandq_u8(pixels, vcombine_u8(mask, mask)))
    }

    #[inline(always)]
    fn no_sums(self) -> Self::Sums {
        self.splat_bounds(0)
    }

    #[inline(always)]
    fn add_sad(self, sums: Self::Sums, a: Self::Pixels, b: Self::Pixels) -> Self::Sums {
        both!(|sums, a, b| vpadalq_u8(sums, vabdq_u8(a, b)))
    }

    #[inline(always)]
    fn widen<const SHIFT: i32>(self, sums: Self::Sums) -> Self::Keys {
        both!(|sums| vshlq_n_u64::<SHIFT>(vpaddlq_u32(vpaddlq_u16(sums))))
    }

    #[inline(always)]
    fn splat(self, value: u64) -> Self::Keys {
        [simd!(vdupq_n_u64(value)); 2]
    }

    #[inline(always)]
    fn add(self, a: Self::Keys, b: Self::Keys) -> Self::Keys {
        both!(|a, b| vaddq_u64(a, b))
    }

    #[inline(always)]
    fn add_pairs(self, keys: Self::Keys) -> Self::Keys {
        both!(|keys| vpaddq_u64(keys, keys))
    }

    /// NEON has no minimum of 64-bit integers.
    #[inline(always)]
    fn min(self, a: Self::Keys, b: Self::Keys) -> Self::Keys {
        both!(|a, b| vreinterpretq_u64_f64(vminq_f64(
            vreinterpretq_f64_u64(a),
            vreinterpretq_f64_u64(b)
        )))
    }
}
