//! The inverse DCTs that make 4x4, 2x2 or 1x1 samples of a block.

use std::array::from_fn;

use macroblock_core::idct::{QuantTable, Scale};

use crate::SimdLevel;
#[cfg(target_arch = "x86_64")]
use crate::level::Isa;

/// The weight of each frequency in each output of a pass, with 14 fraction bits for 4 outputs and
/// 15 for 2.
const fn weights(size: usize) -> [[i32; 8]; 4] {
    if size == 2 {
        let first = [32768, 29692, 0, -10426, 0, 6967, 0, -5906];
        return [first, [32768, -29692, 0, 10426, 0, -6967, 0, 5906], [0; 8], [0; 8]];
    }
    [
        [16384, 20995, 15137, 7373, 0, -4926, -6270, -4176],
        [16384, 8697, -15137, -17799, 0, 11893, 6270, -1730],
        [16384, -8697, -15137, 17799, 0, -11893, 6270, 1730],
        [16384, -20995, 15137, -7373, 0, 4926, -6270, 4176],
    ]
}

/// The bits that the first pass rounds off. The second takes 7 more.
const fn first_shift(size: usize) -> i32 {
    if size == 2 { 13 } else { 12 }
}

fn to_sample(residual: i32) -> u8 {
    (residual.clamp(-128, 127) + 128) as u8
}

fn block<const SIZE: usize>(block: &[i16; 64], quantisers: &QuantTable) -> [[u8; SIZE]; SIZE] {
    let pass = |input: [i16; 8], output: usize, shift: i32| {
        let terms = input.iter().zip(const { weights(SIZE) }[output]);
        let add =
            |sum: i32, (&value, weight): (&i16, i32)| sum.wrapping_add(i32::from(value) * weight);
        terms.fold(1 << (shift - 1), add) >> shift
    };
    let scaled: [i16; 64] = from_fn(|i| block[i].wrapping_mul(quantisers[i] as i16));
    from_fn(|y| {
        let row = from_fn(|u| {
            let sum = pass(from_fn(|v| scaled[8 * v + u]), y, first_shift(SIZE));
            sum.clamp(i16::MIN.into(), i16::MAX.into()) as i16
        });
        from_fn(|x| to_sample(pass(row, x, first_shift(SIZE) + 7)))
    })
}

fn transform<const SIZE: usize>(
    level: SimdLevel,
    blocks: &[i16],
    quantisers: &QuantTable,
    output: &mut [u8],
    (width, stride): (usize, usize),
) {
    let has_all_rows = output.len() >= (SIZE - 1) * stride + width;
    let done = match (level.isa(), has_all_rows) {
        #[cfg(target_arch = "x86_64")]
        (Isa::Avx2, true) => {
            let pairs = &blocks.as_chunks::<128>().0[..width / (2 * SIZE)];
            // SAFETY: the level proves that the processor has AVX2.
            unsafe { avx2::transform::<SIZE>(pairs, quantisers, output, stride) };
            2 * pairs.len()
        }
        _ => 0,
    };
    for (x, own) in (0..width).step_by(SIZE).zip(blocks.as_chunks().0).skip(done) {
        let count = SIZE.min(width - x);
        for (row, values) in output.chunks_mut(stride).zip(block::<SIZE>(own, quantisers)) {
            row[x..x + count].copy_from_slice(&values[..count]);
        }
    }
}

/// Transforms one row of blocks into the first `width` samples of as many rows as `scale` makes.
pub(super) fn transform_row(
    level: SimdLevel,
    (blocks, quantisers, scale): (&[i16], &QuantTable, Scale),
    output: &mut [u8],
    size: (usize, usize),
) {
    match scale.block_side() {
        4 => transform::<4>(level, blocks, quantisers, output, size),
        2 => transform::<2>(level, blocks, quantisers, output, size),
        _ => {
            for (sample, block) in output[..size.0].iter_mut().zip(blocks.as_chunks::<64>().0) {
                *sample =
                    to_sample((i32::from(block[0].wrapping_mul(quantisers[0] as i16)) + 4) >> 3);
            }
        }
    }
}

/// One block in each half of a register, as in the full transform.
#[cfg(target_arch = "x86_64")]
mod avx2 {
    use std::arch::x86_64::*;

    use bytemuck::{cast, cast_ref, pod_read_unaligned};
    use macroblock_core::idct::QuantTable;

    use super::{first_shift, weights};

    /// The frequencies that are multiplied together. The first has no partner, and a weight that
    /// may not fit 16 bits, so it goes in twice at half of it.
    const PAIRS: [[usize; 2]; 4] = [[0, 0], [2, 6], [1, 3], [5, 7]];

    /// The weights of a pair of frequencies in one output.
    #[inline(always)]
    fn pair_weights<const SIZE: usize>(output: usize, pair: usize) -> [i16; 2] {
        let own = const { weights(SIZE) }[output];
        PAIRS[pair].map(|k| (if k == 0 { own[0] / 2 } else { own[k] }) as i16)
    }

    /// The column pass on four columns, whose rows are interleaved as [`PAIRS`] says.
    #[inline]
    #[target_feature(enable = "avx2")]
    fn four_columns<const SIZE: usize>(pairs: [__m256i; 4]) -> [__m256i; SIZE] {
        let shift = _mm_cvtsi32_si128(first_shift(SIZE));
        let product = |pair: usize, output: usize| {
            _mm256_madd_epi16(
                pairs[pair],
                _mm256_set1_epi32(cast(pair_weights::<SIZE>(output, pair))),
            )
        };
        let level =
            _mm256_add_epi32(product(0, 0), _mm256_set1_epi32(1 << (first_shift(SIZE) - 1)));
        let mut sums = [level; SIZE];
        for n in 0..SIZE / 2 {
            let even = if SIZE == 4 { _mm256_add_epi32(level, product(1, n)) } else { level };
            let odd = _mm256_add_epi32(product(2, n), product(3, n));
            sums[n] = _mm256_sra_epi32(_mm256_add_epi32(even, odd), shift);
            sums[SIZE - 1 - n] = _mm256_sra_epi32(_mm256_sub_epi32(even, odd), shift);
        }
        sums
    }

    /// The row pass, with an output in each 32-bit lane.
    #[inline]
    #[target_feature(enable = "avx2")]
    fn row<const SIZE: usize>(values: __m256i) -> __m256i {
        let term = |pair: usize| {
            let lanes = PAIRS[pair].map(|k| (0x0100 + 0x0202 * k) as i16);
            let of = |output| pair_weights::<SIZE>(output, pair);
            let inputs = _mm256_shuffle_epi8(values, _mm256_set1_epi32(cast(lanes)));
            _mm256_madd_epi16(inputs, cast([[of(0), of(1), of(2), of(3)]; 2]))
        };
        let shift = first_shift(SIZE) + 7;
        let mut sum = _mm256_add_epi32(term(0), _mm256_set1_epi32(1 << (shift - 1)));
        if SIZE == 4 {
            sum = _mm256_add_epi32(sum, term(1));
        }
        sum = _mm256_add_epi32(sum, _mm256_add_epi32(term(2), term(3)));
        _mm256_sra_epi32(sum, _mm_cvtsi32_si128(shift))
    }

    #[target_feature(enable = "avx2")]
    pub(super) fn transform<const SIZE: usize>(
        pairs: &[[i16; 128]],
        quantisers: &QuantTable,
        output: &mut [u8],
        stride: usize,
    ) {
        let quantisers: &[[u16; 8]; 8] = cast_ref(quantisers);
        let quantisers: [__m256i; 8] = cast(quantisers.map(|row| [row; 2]));
        for (index, pair) in pairs.iter().enumerate() {
            let load = |row: usize| pod_read_unaligned(bytemuck::cast_slice(&pair[8 * row..][..8]));
            let x = |v: usize| {
                _mm256_mullo_epi16(_mm256_set_m128i(load(8 + v), load(v)), quantisers[v])
            };
            let low = |n: usize| _mm256_unpacklo_epi16(x(PAIRS[n][0]), x(PAIRS[n][1]));
            let high = |n: usize| _mm256_unpackhi_epi16(x(PAIRS[n][0]), x(PAIRS[n][1]));
            let left = four_columns::<SIZE>([low(0), low(1), low(2), low(3)]);
            let right = four_columns::<SIZE>([high(0), high(1), high(2), high(3)]);
            let done = |y: usize| row::<SIZE>(_mm256_packs_epi32(left[y], right[y]));
            let top = _mm256_packs_epi32(done(0), done(1));
            let bottom = if SIZE == 4 { _mm256_packs_epi32(done(2), done(3)) } else { top };
            let bytes = _mm256_xor_si256(_mm256_packs_epi16(top, bottom), _mm256_set1_epi8(-128));
            let [first, second]: [[[u8; 4]; 4]; 2] = cast(bytes);
            for y in 0..SIZE {
                let target = &mut output[y * stride + 2 * SIZE * index..][..2 * SIZE];
                target[..SIZE].copy_from_slice(&first[y][..SIZE]);
                target[SIZE..].copy_from_slice(&second[y][..SIZE]);
            }
        }
    }
}
