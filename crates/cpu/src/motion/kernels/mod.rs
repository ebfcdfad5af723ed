//! The few operations that each instruction set supplies. Everything else is written once over
//! them, and inlined into a function that is compiled for that instruction set.

#[cfg(target_arch = "x86_64")]
mod avx2;
#[cfg(target_arch = "x86_64")]
mod avx2_words;
#[cfg(target_arch = "x86_64")]
mod avx512;
#[cfg(target_arch = "x86_64")]
mod avx512_blocks;
#[cfg(target_arch = "x86_64")]
mod avx512_words;
#[cfg(any(target_arch = "x86_64", target_arch = "aarch64", target_feature = "simd128"))]
mod checked;
#[cfg(target_arch = "aarch64")]
mod neon;
#[cfg(not(target_feature = "simd128"))]
mod portable;
#[cfg(target_feature = "simd128")]
mod simd128;
#[cfg(target_feature = "simd128")]
mod simd128_words;
mod traits;
mod words;

pub(super) use self::traits::{BOUNDS, HALVED, Job, Kernels, STRIP, StripJob, StripKernels, Tile};
pub(super) use self::words::{LANES, Lanes, Words};
use crate::SimdLevel;
#[cfg(not(target_feature = "simd128"))]
use crate::level::Isa;

/// Runs `job`, compiled for `level`.
#[cfg(not(target_feature = "simd128"))]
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

/// Every level gets simd128, since a second version would only lengthen the download.
#[cfg(target_feature = "simd128")]
#[inline(never)]
pub(super) fn dispatch(_: SimdLevel, job: impl Job) {
    job.run(simd128::Simd128);
}

/// The same as [`dispatch`], for the jobs of refinement, which gain from AVX-512.
pub(super) fn dispatch_blocks(level: SimdLevel, job: impl Job) {
    #[cfg(target_arch = "x86_64")]
    if level.has_avx512() {
        return avx512_blocks::run(level, job);
    }
    dispatch(level, job);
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
