//! The few operations that each instruction set supplies. Everything else is written once over
//! them, and inlined into a function that is compiled for that instruction set.

#[cfg(target_arch = "x86_64")]
mod avx2;
#[cfg(target_arch = "x86_64")]
mod avx2_words;
#[cfg(target_arch = "x86_64")]
mod avx512;
#[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
mod checked;
#[cfg(target_arch = "aarch64")]
mod neon;
mod portable;
mod words;

pub(super) use self::words::{LANES, Lanes, Words};
use super::rows::Rows;
use crate::SimdLevel;
use crate::level::Isa;

/// Pixels in a row of a strip of any [`Kernels`]: four groups of eight.
pub(super) const STRIP: usize = 32;

/// Offsets whose lower bounds are worked out together.
pub(super) const BOUNDS: usize = 16;

/// Samples that [`Kernels::halve`] makes at a time.
pub(super) const HALVED: usize = 32;

/// `N` x `N` samples of the current frame, in the order that [`Kernels::tile`] chose.
#[derive(Clone, Copy)]
#[repr(align(32))]
pub(super) struct Tile<const N: usize>([[u8; N]; N]);

impl<const N: usize> Tile<N> {
    pub(super) const ZERO: Self = Self([[0; N]; N]);
}

/// SADs across a strip: as many groups of eight pixels as the instructions take at once.
///
/// A value of an implementing type proves that the processor has its instructions.
pub(super) trait StripKernels: Copy {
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
}

/// All the kernels, with strips of [`STRIP`] pixels.
pub(super) trait Kernels: StripKernels {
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
pub(super) trait Job {
    /// Must be `#[inline(always)]`, as must all that it calls, or it is compiled without SIMD.
    fn run<K: Kernels>(self, kernels: K);
}

/// Runs `job`, compiled for `level`.
pub(super) fn dispatch(level: SimdLevel, job: impl Job) {
    // Apart, so that an unoptimised build does not put both versions on the stack.
    #[inline(never)]
    fn run_portable(job: impl Job) {
        job.run(portable::Portable);
    }
    match level.isa() {
        Isa::Portable => run_portable(job),
        #[cfg(target_arch = "x86_64")]
        Isa::Avx2 => avx2::run(level, job),
        #[cfg(target_arch = "aarch64")]
        Isa::Neon => neon::run(level, job),
    }
}

/// A [`Job`] that needs strips alone, of any width.
pub(super) trait StripJob {
    fn run<K: StripKernels>(self, kernels: K);
}

/// Runs `job` with the widest strips of `level`.
pub(super) fn dispatch_strips(level: SimdLevel, job: impl StripJob) {
    struct Narrow<J>(J);

    impl<J: StripJob> Job for Narrow<J> {
        #[inline(always)]
        fn run<K: Kernels>(self, kernels: K) {
            self.0.run(kernels);
        }
    }

    #[cfg(target_arch = "x86_64")]
    if level.has_avx512() {
        return avx512::run(level, job);
    }
    dispatch(level, Narrow(job));
}
