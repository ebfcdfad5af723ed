//! Which vector instructions the `cpu` backend uses.

use std::fmt;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Isa {
    Portable,
    /// With BMI1, BMI2, LZCNT and POPCNT, which every AVX2 processor has.
    #[cfg(target_arch = "x86_64")]
    Avx2,
    #[cfg(target_arch = "aarch64")]
    Neon,
    /// WebAssembly cannot detect instructions, so these are chosen when it is built.
    #[cfg(target_feature = "simd128")]
    Simd128,
}

/// A set of vector instructions. Holding one proves that this processor has them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SimdLevel {
    isa: Isa,
    /// Whether AVX2 is joined by AVX-512, where that gains.
    avx512: bool,
}

impl SimdLevel {
    /// Plain Rust, which the compiler vectorises as far as the target allows.
    pub const PORTABLE: Self = Self { isa: Isa::Portable, avx512: false };

    /// The levels that this processor has, the fastest last.
    pub fn available() -> Vec<Self> {
        #[allow(unused_mut, reason = "other targets have no more levels")]
        let mut levels = vec![Self::PORTABLE];
        #[cfg(target_arch = "x86_64")]
        if is_x86_feature_detected!("avx2")
            && is_x86_feature_detected!("bmi1")
            && is_x86_feature_detected!("bmi2")
            && is_x86_feature_detected!("lzcnt")
            && is_x86_feature_detected!("popcnt")
        {
            levels.push(Self { isa: Isa::Avx2, avx512: false });
            // VBMI2 is not used. It marks the processors that AVX-512 does not slow down.
            if is_x86_feature_detected!("avx512f")
                && is_x86_feature_detected!("avx512bw")
                && is_x86_feature_detected!("avx512dq")
                && is_x86_feature_detected!("avx512vl")
                && is_x86_feature_detected!("avx512vbmi")
                && is_x86_feature_detected!("avx512vnni")
                && is_x86_feature_detected!("avx512vbmi2")
            {
                levels.push(Self { isa: Isa::Avx2, avx512: true });
            }
        }
        #[cfg(target_arch = "aarch64")]
        if std::arch::is_aarch64_feature_detected!("neon") {
            levels.push(Self { isa: Isa::Neon, avx512: false });
        }
        #[cfg(target_feature = "simd128")]
        levels.push(Self { isa: Isa::Simd128, avx512: false });
        levels
    }

    /// The fastest level that this processor has.
    pub fn best() -> Self {
        Self::available().pop().unwrap_or(Self::PORTABLE)
    }

    pub(crate) fn isa(self) -> Isa {
        self.isa
    }

    pub(crate) fn has_avx512(self) -> bool {
        self.avx512
    }
}

impl fmt::Display for SimdLevel {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self.isa {
            _ if self.has_avx512() => "AVX-512",
            Isa::Portable => "portable",
            #[cfg(target_arch = "x86_64")]
            Isa::Avx2 => "AVX2",
            #[cfg(target_arch = "aarch64")]
            Isa::Neon => "NEON",
            #[cfg(target_feature = "simd128")]
            Isa::Simd128 => "simd128",
        })
    }
}
