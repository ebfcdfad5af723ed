//! The operations of an instruction set, and the work that is written over them.

use super::words::{LANES, Lanes, Words};
use crate::motion::rows::Rows;

/// Pixels in a row of a strip of any [`Kernels`]: four groups of eight.
pub(in crate::motion) const STRIP: usize = 32;

/// Offsets whose lower bounds are worked out together.
pub(in crate::motion) const BOUNDS: usize = 16;

/// Samples that [`Kernels::halve`] makes at a time.
pub(in crate::motion) const HALVED: usize = 32;

/// `N` x `N` samples of the current frame, in the order that [`Kernels::tile`] chose.
#[derive(Clone, Copy)]
#[repr(align(64))]
pub(in crate::motion) struct Tile<const N: usize>(pub(super) [[u8; N]; N]);

impl<const N: usize> Tile<N> {
    pub(in crate::motion) const ZERO: Self = Self([[0; N]; N]);
}

/// SADs across a strip: as many groups of eight pixels as the instructions take at once.
///
/// A value of an implementing type proves that the processor has its instructions.
pub(in crate::motion) trait StripKernels: Copy {
    /// One row of a strip.
    type Pixels: bytemuck::Pod;
    /// The SAD of each group, over at most 16 rows.
    type Sums: Copy;
    /// A `u64` below 2^62 for each group.
    type Keys: bytemuck::Pod;

    /// Keeps the left or the right four pixels of each group, and zeroes the others.
    fn half_groups(self, pixels: Self::Pixels, right: bool) -> Self::Pixels;
    fn no_sums(self) -> Self::Sums;
    fn add_sad(self, sums: Self::Sums, a: Self::Pixels, b: Self::Pixels) -> Self::Sums;
    /// Each sum shifted left by `SHIFT`.
    fn widen<const SHIFT: i32>(self, sums: Self::Sums) -> Self::Keys;
    fn splat(self, value: u64) -> Self::Keys;
    fn add(self, a: Self::Keys, b: Self::Keys) -> Self::Keys;
    /// Puts the total of each two neighbouring keys in both of them.
    fn add_pairs(self, keys: Self::Keys) -> Self::Keys;
    /// Both arguments are at least 2^52, so that they also order as normal floating-point numbers.
    fn min(self, a: Self::Keys, b: Self::Keys) -> Self::Keys;

    /// `a + b` and `a - b` in lanes of 16 bits, which wrap.
    #[inline(always)]
    fn butterfly(self, a: Self::Pixels, b: Self::Pixels) -> [Self::Pixels; 2] {
        [in_16_bits(a, b, u16::wrapping_add), in_16_bits(a, b, u16::wrapping_sub)]
    }

    /// Adds by how much `a` exceeds `b`, in unsigned lanes of 16 bits.
    #[inline(always)]
    fn add_excess(self, sums: Self::Pixels, a: Self::Pixels, b: Self::Pixels) -> Self::Pixels {
        in_16_bits(sums, in_16_bits(a, b, u16::saturating_sub), u16::wrapping_add)
    }
}

/// Combines two strips of [`STRIP`] bytes.
#[inline(always)]
fn in_16_bits<P: bytemuck::Pod>(a: P, b: P, combine: impl Fn(u16, u16) -> u16) -> P {
    let [mut a, b]: [[u16; STRIP / 2]; 2] = bytemuck::cast([a, b]);
    for (a, b) in a.iter_mut().zip(b) {
        *a = combine(*a, b);
    }
    bytemuck::cast(a)
}

/// All the kernels, with strips of [`STRIP`] pixels.
pub(in crate::motion) trait Kernels: StripKernels {
    /// `N` is 4, 8 or 16.
    fn tile<const N: usize>(self, rows: Rows<'_, u8>) -> Tile<N>;

    fn sad<const N: usize>(self, tile: &Tile<N>, reference: Rows<'_, u8>) -> u32;

    /// The SAD against the reference moved by `fraction & 3` quarters right and `fraction >> 2` down.
    fn interpolated_sad<const N: usize>(
        self,
        tile: &Tile<N>,
        reference: Rows<'_, u8>,
        fraction: u8,
    ) -> u32;

    /// The SAD against the reference moved half a pixel right, or down if `DOWN`.
    #[inline(always)]
    fn halfway_sad<const N: usize, const DOWN: bool>(
        self,
        tile: &Tile<N>,
        reference: Rows<'_, u8>,
    ) -> u32 {
        self.interpolated_sad(tile, reference, if DOWN { 2 << 2 } else { 2 })
    }

    type Words: Words;

    fn words(self, words: Lanes<u32>) -> Self::Words;

    /// The same word in every lane.
    #[inline(always)]
    fn all(self, word: u32) -> Self::Words {
        self.words([word; LANES])
    }

    /// Asks for memory that will soon be read. Any address is harmless.
    #[inline(always)]
    fn prefetch(self, address: *const u8) {
        let _ = address;
    }

    /// The first `ROWS` rows of a strip.
    fn load<const ROWS: usize>(self, rows: Rows<'_, u8>) -> [Self::Pixels; ROWS];
    /// Of all groups.
    fn total(self, sums: Self::Sums) -> u32;

    /// A 16-bit number for each of [`BOUNDS`] neighbouring offsets.
    type Bounds: bytemuck::Pod;

    fn splat_bounds(self, value: u16) -> Self::Bounds;
    /// Adds the distance between `own` and `others`, which are below 2^15. The sum saturates.
    fn add_gaps(
        self,
        bounds: Self::Bounds,
        own: Self::Bounds,
        others: &[u16; BOUNDS],
    ) -> Self::Bounds;
    /// A bit for each bound that is at most its limit.
    fn at_most(self, bounds: [Self::Bounds; 2], limits: Self::Bounds) -> u32;

    /// Makes [`HALVED`] samples of a half-size plane from the two rows above them.
    fn halve(self, upper: &[u8; 2 * HALVED], lower: &[u8; 2 * HALVED]) -> [u8; HALVED];
}

/// Work that is generic over the instruction set.
pub(in crate::motion) trait Job {
    /// Must be `#[inline(always)]`, as must all that it calls, or it is compiled without SIMD.
    fn run<K: Kernels>(self, kernels: K);
}

/// A [`Job`] that needs strips alone, of any width.
pub(in crate::motion) trait StripJob {
    fn run<K: StripKernels>(self, kernels: K);
}
