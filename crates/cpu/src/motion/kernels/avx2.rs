//! The kernels in AVX2.

#![allow(unsafe_code)]

use std::arch::x86_64::*;

use super::avx2_words::Avx2Words;
use super::checked::Checked;
use super::{BOUNDS, HALVED, Job, Kernels, Lanes, STRIP, StripKernels, Tile};
use crate::SimdLevel;
use crate::level::Isa;
use crate::motion::rows::Rows;

/// Made only by [`Avx2::new`], after its check.
#[derive(Clone, Copy)]
pub(super) struct Avx2(());

pub(super) fn run(level: SimdLevel, job: impl Job) {
    #[target_feature(enable = "avx2,bmi1,bmi2,lzcnt,popcnt")]
    fn with_features(kernels: Avx2, job: impl Job) {
        job.run(kernels);
    }
    // SAFETY: a level of `Isa::Avx2` exists only after these features were detected.
    unsafe { with_features(Avx2::new(level), job) }
}

/// Calls intrinsics that touch no memory.
macro_rules! simd {
    ($body:expr) => {
        // SAFETY: this is used only in methods of `Avx2`, which proves that they exist.
        unsafe { $body }
    };
}

/// Vectors in an `N` x `N` tile. The one of a 4x4 tile is half zeros.
const fn vectors(side: usize) -> usize {
    (side * side).div_ceil(32)
}

/// For each fraction, the weights of a pixel and the one right of it: in the upper row, and in
/// the lower. Each pair is there twice, since broadcasting 32 bits needs no shuffle.
pub(super) static WEIGHTS: [[[u8; 4]; 2]; 16] = {
    let (mut weights, mut fraction) = ([[[0; 4]; 2]; 16], 0);
    while fraction < 16 {
        let (right, below) = (fraction & 3, fraction >> 2);
        let (left, above) = (4 - right, 4 - below);
        let [a, b, c, d] = [left * above, right * above, left * below, right * below];
        weights[fraction as usize] = [[a, b, a, b], [c, d, c, d]];
        fraction += 1;
    }
    weights
};

impl Avx2 {
    pub(super) fn new(level: SimdLevel) -> Self {
        assert!(level.isa() == Isa::Avx2);
        Self(())
    }

    /// Rows `y`, `y + vectors(N)` and so on in one vector. With that spacing, the rows under those
    /// of one vector are those of the next.
    #[inline(always)]
    fn gather<const N: usize, const EXTRA: usize>(
        self,
        rows: Checked<'_, N, N, EXTRA>,
        x: usize,
        y: usize,
    ) -> __m256i {
        simd!(match N {
            16 => _mm256_set_m128i(rows.read(x, y + 8), rows.read(x, y)),
            8 => _mm256_set_epi64x(
                rows.read(x, y + 6),
                rows.read(x, y + 4),
                rows.read(x, y + 2),
                rows.read(x, y),
            ),
            _ => _mm256_zextsi128_si256(_mm_set_epi32(
                rows.read(x, y + 3),
                rows.read(x, y + 2),
                rows.read(x, y + 1),
                rows.read(x, y),
            )),
        })
    }
}

impl Kernels for Avx2 {
    #[inline(always)]
    fn tile<const N: usize>(self, rows: Rows<'_, u8>) -> Tile<N> {
        let rows = Checked::<N, N, 0>::new(rows);
        let mut tile = Tile::ZERO;
        for y in 0..vectors(N) {
            tile.set_vector(y, self.gather(rows, 0, y));
        }
        tile
    }

    #[inline(always)]
    fn sad<const N: usize>(self, tile: &Tile<N>, reference: Rows<'_, u8>) -> u32 {
        let reference = Checked::<N, N, 0>::new(reference);
        let mut sums = self.no_sums();
        for y in 0..vectors(N) {
            sums = self.add_sad(sums, tile.vector(y), self.gather(reference, 0, y));
        }
        self.total(sums)
    }

    /// A load at the block holds the pairs of the even pixels, and one a pixel further the odd.
    #[inline(always)]
    fn interpolated_sad<const N: usize>(
        self,
        tile: &Tile<N>,
        reference: Rows<'_, u8>,
        fraction: u8,
    ) -> u32 {
        let reference = Checked::<N, N, 1>::new(reference);
        let [above, under]: [i32; 2] = bytemuck::cast(WEIGHTS[usize::from(fraction) % 16]);
        let (above, under) = simd!((_mm256_set1_epi32(above), _mm256_set1_epi32(under)));
        let mut upper = [self.gather(reference, 0, 0), self.gather(reference, 1, 0)];
        let mut sums = self.no_sums();
        for y in 0..vectors(N) {
            let lower = [self.gather(reference, 0, y + 1), self.gather(reference, 1, y + 1)];
            let mut mixed = upper;
            for parity in 0..2 {
                mixed[parity] = simd!({
                    let top = _mm256_maddubs_epi16(upper[parity], above);
                    let sixteenths =
                        _mm256_add_epi16(top, _mm256_maddubs_epi16(lower[parity], under));
                    _mm256_mulhrs_epi16(sixteenths, _mm256_set1_epi16(1 << 11))
                });
            }
            let predicted = simd!(_mm256_or_si256(mixed[0], _mm256_bslli_epi128::<1>(mixed[1])));
            sums = self.add_sad(sums, tile.vector(y), predicted);
            upper = lower;
        }
        self.total(sums)
    }

    #[inline(always)]
    fn halfway_sad<const N: usize, const DOWN: bool>(
        self,
        tile: &Tile<N>,
        reference: Rows<'_, u8>,
    ) -> u32 {
        let (reference, mut sums) = (Checked::<N, N, 1>::new(reference), self.no_sums());
        for y in 0..vectors(N) {
            let next = self.gather(reference, usize::from(!DOWN), y + usize::from(DOWN));
            let means = simd!(_mm256_avg_epu8(self.gather(reference, 0, y), next));
            sums = self.add_sad(sums, tile.vector(y), means);
        }
        self.total(sums)
    }

    type Words = Avx2Words;

    #[inline(always)]
    fn words(self, words: Lanes<u32>) -> Avx2Words {
        // SAFETY: an `Avx2` proves that the processor has the instructions.
        unsafe { Avx2Words::new(words) }
    }

    #[inline(always)]
    fn prefetch(self, address: *const u8) {
        simd!(_mm_prefetch::<_MM_HINT_T1>(address.cast()));
    }

    #[inline(always)]
    fn load<const ROWS: usize>(self, rows: Rows<'_, u8>) -> [__m256i; ROWS] {
        let rows = Checked::<STRIP, ROWS, 0>::new(rows);
        let mut pixels = [self.no_sums(); ROWS];
        for (y, row) in pixels.iter_mut().enumerate() {
            *row = rows.read(0, y);
        }
        pixels
    }

    #[inline(always)]
    fn total(self, sums: __m256i) -> u32 {
        simd!({
            let halves =
                _mm_add_epi32(_mm256_castsi256_si128(sums), _mm256_extracti128_si256::<1>(sums));
            _mm_cvtsi128_si32(_mm_add_epi32(halves, _mm_unpackhi_epi64(halves, halves))) as u32
        })
    }

    type Bounds = __m256i;

    #[inline(always)]
    fn splat_bounds(self, value: u16) -> __m256i {
        simd!(_mm256_set1_epi16(value as i16))
    }

    #[inline(always)]
    fn add_gaps(self, bounds: __m256i, own: __m256i, others: &[u16; BOUNDS]) -> __m256i {
        simd!(_mm256_adds_epu16(
            bounds,
            _mm256_abs_epi16(_mm256_sub_epi16(own, bytemuck::cast(*others)))
        ))
    }

    #[inline(always)]
    fn at_most(self, [low, high]: [__m256i; 2], limits: __m256i) -> u32 {
        simd!({
            let low = _mm256_cmpeq_epi16(_mm256_min_epu16(low, limits), low);
            let high = _mm256_cmpeq_epi16(_mm256_min_epu16(high, limits), high);
            let bytes = _mm256_permute4x64_epi64::<0b11_01_10_00>(_mm256_packs_epi16(low, high));
            _mm256_movemask_epi8(bytes) as u32
        })
    }

    #[inline(always)]
    fn halve(self, upper: &[u8; 2 * HALVED], lower: &[u8; 2 * HALVED]) -> [u8; HALVED] {
        let [mut means, lower]: [[__m256i; 2]; 2] = bytemuck::cast([*upper, *lower]);
        bytemuck::cast(simd!({
            let ones = _mm256_set1_epi8(1);
            for (upper, lower) in means.iter_mut().zip(lower) {
                let sums = _mm256_add_epi16(
                    _mm256_maddubs_epi16(*upper, ones),
                    _mm256_maddubs_epi16(lower, ones),
                );
                *upper = _mm256_mulhrs_epi16(sums, _mm256_set1_epi16(1 << 13));
            }
            _mm256_permute4x64_epi64::<0b11_01_10_00>(_mm256_packus_epi16(means[0], means[1]))
        }))
    }
}

impl StripKernels for Avx2 {
    type Pixels = __m256i;
    type Sums = __m256i;
    type Keys = __m256i;

    #[inline(always)]
    fn half_groups(self, pixels: __m256i, right: bool) -> __m256i {
        simd!(_mm256_and_si256(pixels, self.splat(0xFFFF_FFFF << (32 * u32::from(right)))))
    }

    #[inline(always)]
    fn no_sums(self) -> __m256i {
        simd!(_mm256_setzero_si256())
    }

    #[inline(always)]
    fn add_sad(self, sums: __m256i, a: __m256i, b: __m256i) -> __m256i {
        simd!(_mm256_add_epi32(sums, _mm256_sad_epu8(a, b)))
    }

    #[inline(always)]
    fn widen<const SHIFT: i32>(self, sums: __m256i) -> __m256i {
        simd!(_mm256_slli_epi64::<SHIFT>(sums))
    }

    #[inline(always)]
    fn splat(self, value: u64) -> __m256i {
        simd!(_mm256_set1_epi64x(value as i64))
    }

    #[inline(always)]
    fn add(self, a: __m256i, b: __m256i) -> __m256i {
        simd!(_mm256_add_epi64(a, b))
    }

    #[inline(always)]
    fn add_pairs(self, keys: __m256i) -> __m256i {
        self.add(keys, simd!(_mm256_shuffle_epi32::<0b01_00_11_10>(keys)))
    }

    /// AVX2 has no minimum of 64-bit integers.
    #[inline(always)]
    fn min(self, a: __m256i, b: __m256i) -> __m256i {
        simd!(_mm256_castpd_si256(_mm256_min_pd(_mm256_castsi256_pd(a), _mm256_castsi256_pd(b))))
    }

    #[inline(always)]
    fn butterfly(self, a: __m256i, b: __m256i) -> [__m256i; 2] {
        simd!([_mm256_add_epi16(a, b), _mm256_sub_epi16(a, b)])
    }

    #[inline(always)]
    fn add_excess(self, sums: __m256i, a: __m256i, b: __m256i) -> __m256i {
        simd!(_mm256_add_epi16(sums, _mm256_subs_epu16(a, b)))
    }
}
