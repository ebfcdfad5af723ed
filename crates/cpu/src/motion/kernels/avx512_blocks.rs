//! The AVX2 kernels, with AVX-512 where refinement gains from it: in the bookkeeping of a group,
//! and in interpolation.

#![allow(unsafe_code)]

use std::arch::x86_64::*;

use super::avx2::{Avx2, WEIGHTS};
use super::avx512_words::Avx512Words;
use super::checked::Checked;
use super::traits::{BOUNDS, HALVED, Job, Kernels, StripKernels, Tile};
use super::words::Lanes;
use crate::SimdLevel;
use crate::motion::rows::Rows;

/// Made only by [`run`], after its check.
#[derive(Clone, Copy)]
struct Avx512Blocks(Avx2);

pub(super) fn run(level: SimdLevel, job: impl Job) {
    #[target_feature(enable = "avx512f,avx512bw,avx512dq,avx512vl,avx512vbmi")]
    #[target_feature(enable = "bmi1,bmi2,lzcnt,popcnt")]
    fn with_features(narrow: Avx2, job: impl Job) {
        job.run(Avx512Blocks(narrow));
    }
    assert!(level.has_avx512());
    // SAFETY: such a level exists only after these features were detected.
    unsafe { with_features(Avx2::new(level), job) }
}

/// Calls intrinsics that touch no memory.
macro_rules! simd {
    ($body:expr) => {
        // SAFETY: this is used only in methods of `Avx512Blocks`, which proves that they exist.
        unsafe { $body }
    };
}

/// Defines methods that call those of [`Avx2`].
macro_rules! in_avx2 {
    ($($name:ident $(<$($constant:ident: $kind:ty),*>)? ($($argument:ident: $type:ty),*) -> $result:ty;)*) => {$(
        #[inline(always)]
        fn $name $(<$(const $constant: $kind),*>)? (self $(, $argument: $type)*) -> $result {
            self.0.$name $(::<$($constant),*>)? ($($argument),*)
        }
    )*};
}

/// Picks each of the first sixteen samples of two rows, and the one right of it.
const PAIRS: [u8; 64] = {
    let (mut places, mut index) = ([0; 64], 0);
    while index < 64 {
        places[index as usize] = index / 32 * 32 + index % 32 / 2 + index % 2;
        index += 1;
    }
    places
};

/// Picks the low byte of each 16-bit lane of two vectors.
const LOW_BYTES: [u8; 64] = {
    let (mut places, mut index) = ([0; 64], 0);
    while index < 64 {
        places[index as usize] = 2 * index;
        index += 1;
    }
    places
};

impl Avx512Blocks {
    /// The [`PAIRS`] of rows `y` and `y + 8`, which are neighbours in a tile too.
    #[inline(always)]
    fn pairs(self, rows: Checked<'_, 31, 16, 1>, y: usize) -> __m512i {
        simd!({
            let upper = _mm512_castsi256_si512(rows.read(0, y));
            let both = _mm512_inserti64x4::<1>(upper, rows.read(0, y + 8));
            _mm512_permutexvar_epi8(bytemuck::cast(PAIRS), both)
        })
    }
}

impl Kernels for Avx512Blocks {
    #[inline(always)]
    fn interpolated_sad<const N: usize>(
        self,
        tile: &Tile<N>,
        reference: Rows<'_, u8>,
        fraction: u8,
    ) -> u32 {
        if N != 16 {
            return self.0.interpolated_sad(tile, reference, fraction);
        }
        let reference = Checked::new(reference);
        let [above, under]: [i32; 2] = bytemuck::cast(WEIGHTS[usize::from(fraction) % 16]);
        simd!({
            let (above, under) = (_mm512_set1_epi32(above), _mm512_set1_epi32(under));
            let (mut upper, mut sums) = (self.pairs(reference, 0), _mm512_setzero_si512());
            for index in 0..4 {
                let mut mixed = [upper; 2];
                for (y, mixed) in (2 * index + 1..).zip(&mut mixed) {
                    let (top, lower) =
                        (_mm512_maddubs_epi16(upper, above), self.pairs(reference, y));
                    let sixteenths = _mm512_add_epi16(top, _mm512_maddubs_epi16(lower, under));
                    *mixed = _mm512_mulhrs_epi16(sixteenths, _mm512_set1_epi16(1 << 11));
                    upper = lower;
                }
                let predicted =
                    _mm512_permutex2var_epi8(mixed[0], bytemuck::cast(LOW_BYTES), mixed[1]);
                sums = _mm512_add_epi32(sums, _mm512_sad_epu8(predicted, tile.vector(index)));
            }
            // Each sum fits 16 bits, so one narrowing brings them together.
            let narrow = _mm512_cvtepi64_epi16(sums);
            let halves = _mm_add_epi16(narrow, _mm_unpackhi_epi64(narrow, narrow));
            ((_mm_cvtsi128_si64(halves) as u64).wrapping_mul(0x0001_0001_0001_0001) >> 48) as u32
        })
    }

    type Words = Avx512Words;

    #[inline(always)]
    fn words(self, words: Lanes<u32>) -> Avx512Words {
        // SAFETY: an `Avx512Blocks` proves that the processor has the instructions.
        unsafe { Avx512Words::new(words) }
    }

    type Bounds = __m256i;

    in_avx2! {
        tile<N: usize>(rows: Rows<'_, u8>) -> Tile<N>;
        sad<N: usize>(tile: &Tile<N>, reference: Rows<'_, u8>) -> u32;
        halfway_sad<N: usize, DOWN: bool>(tile: &Tile<N>, reference: Rows<'_, u8>) -> u32;
        prefetch(address: *const u8) -> ();
        load<ROWS: usize>(rows: Rows<'_, u8>) -> [Self::Pixels; ROWS];
        total(sums: __m256i) -> u32;
        splat_bounds(value: u16) -> __m256i;
        add_gaps(bounds: __m256i, own: __m256i, others: &[u16; BOUNDS]) -> __m256i;
        at_most(bounds: [__m256i; 2], limits: __m256i) -> u32;
        halve(upper: &[u8; 2 * HALVED], lower: &[u8; 2 * HALVED]) -> [u8; HALVED];
    }
}

impl StripKernels for Avx512Blocks {
    type Pixels = __m256i;
    type Sums = __m256i;
    type Keys = __m256i;

    in_avx2! {
        half_groups(pixels: __m256i, right: bool) -> __m256i;
        no_sums() -> __m256i;
        add_sad(sums: __m256i, a: __m256i, b: __m256i) -> __m256i;
        widen<SHIFT: i32>(sums: __m256i) -> __m256i;
        splat(value: u64) -> __m256i;
        add(a: __m256i, b: __m256i) -> __m256i;
        add_pairs(keys: __m256i) -> __m256i;
        min(a: __m256i, b: __m256i) -> __m256i;
    }
}
