//! The ceilings of the processor.

use std::hint::black_box;
use std::thread;

use super::{COPY_BYTES, best_rate};

/// Vectors that stay in registers, each with its sum, and how many others each one meets.
const VECTORS: usize = 6;
const TURNS: usize = 1 << 16;

pub fn measure(threads: usize) -> [f64; 2] {
    let (source, mut target) = (vec![1_u8; COPY_BYTES], vec![0_u8; COPY_BYTES]);
    let share = COPY_BYTES.div_ceil(threads);
    let copy = best_rate(2 * COPY_BYTES, |times| {
        thread::scope(|scope| {
            for (from, to) in source.chunks(share).zip(target.chunks_mut(share)) {
                scope.spawn(move || {
                    (0..times).for_each(|_| black_box(&mut *to).copy_from_slice(from))
                });
            }
        });
    });
    let (lanes, kernel) = fastest();
    let differences = best_rate(threads * lanes * VECTORS * TURNS, |times| {
        thread::scope(|scope| {
            for _ in 0..threads {
                scope.spawn(move || (0..times).for_each(|_| kernel()));
            }
        });
    });
    [copy, differences]
}

/// The bytes in a vector, and a kernel with the processor's widest SAD instruction.
fn fastest() -> (usize, fn()) {
    #[cfg(target_arch = "x86_64")]
    if is_x86_feature_detected!("avx512bw") {
        // SAFETY: The processor has AVX-512BW.
        return (64, || unsafe { avx512() });
    } else if is_x86_feature_detected!("avx2") {
        // SAFETY: The processor has AVX2.
        return (32, || unsafe { avx2() });
    }
    #[cfg(target_arch = "aarch64")]
    if std::arch::is_aarch64_feature_detected!("neon") {
        // SAFETY: The processor has NEON.
        return (16, || unsafe { neon() });
    }
    (16, portable)
}

/// Adds the differences of each of `own` and a vector that `next` changes in each turn.
#[inline(always)]
fn take_turns<V: Copy, S: Copy>(
    own: V,
    zero: S,
    next: impl Fn(V) -> V,
    add: impl Fn(S, V, V) -> S,
) {
    let (mut other, own, mut sums) = (black_box(own), black_box([own; VECTORS]), [zero; VECTORS]);
    for _ in 0..TURNS {
        other = next(other);
        for (sum, own) in sums.iter_mut().zip(own) {
            *sum = add(*sum, own, other);
        }
    }
    black_box(sums);
}

#[cfg(target_arch = "x86_64")]
#[target_feature(enable = "avx512bw")]
fn avx512() {
    use std::arch::x86_64::{_mm512_add_epi8, _mm512_add_epi64, _mm512_sad_epu8, _mm512_set1_epi8};
    let step = _mm512_set1_epi8(7);
    let add = |sum, a, b| _mm512_add_epi64(sum, _mm512_sad_epu8(a, b));
    take_turns(step, step, |other| _mm512_add_epi8(other, step), add);
}

#[cfg(target_arch = "x86_64")]
#[target_feature(enable = "avx2")]
fn avx2() {
    use std::arch::x86_64::{_mm256_add_epi8, _mm256_add_epi64, _mm256_sad_epu8, _mm256_set1_epi8};
    let step = _mm256_set1_epi8(7);
    let add = |sum, a, b| _mm256_add_epi64(sum, _mm256_sad_epu8(a, b));
    take_turns(step, step, |other| _mm256_add_epi8(other, step), add);
}

#[cfg(target_arch = "aarch64")]
#[target_feature(enable = "neon")]
fn neon() {
    use std::arch::aarch64::{vabdq_u8, vaddq_u8, vdupq_n_u8, vdupq_n_u16, vpadalq_u8};
    let step = vdupq_n_u8(7);
    let add = |sum, a, b| vpadalq_u8(sum, vabdq_u8(a, b));
    take_turns(step, vdupq_n_u16(0), |other| vaddq_u8(other, step), add);
}

fn portable() {
    let add = |sum: u32, a: [u8; 16], b: [u8; 16]| {
        sum + a.iter().zip(b).map(|(a, b)| u32::from(a.abs_diff(b))).sum::<u32>()
    };
    take_turns([7; 16], 0, |other| other.map(|byte| byte.wrapping_add(7)), add);
}
