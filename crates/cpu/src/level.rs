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
}

/// A set of vector instructions. Holding one proves that this processor has them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SimdLevel(Isa);

impl SimdLevel {
    /// Plain Rust, which the compiler vectorises as far as the target allows.
    pub const PORTABLE: Self = Self(Isa::Portable);

    /// The levels that this processor has, the fastest last.
    pub fn available() -> Vec<Self> {
        [Some(Self::PORTABLE), Self::native()].into_iter().flatten().collect()
    }

    /// The fastest level that this processor has.
    pub fn best() -> Self {
        Self::native().unwrap_or(Self::PORTABLE)
    }

    fn native() -> Option<Self> {
        #[cfg(target_arch = "x86_64")]
        if is_x86_feature_detected!("avx2")
            && is_x86_feature_detected!("bmi1")
            && is_x86_feature_detected!("bmi2")
            && is_x86_feature_detected!("lzcnt")
            && is_x86_feature_detected!("popcnt")
        {
            return Some(Self(Isa::Avx2));
        }
        #[cfg(target_arch = "aarch64")]
        if std::arch::is_aarch64_feature_detected!("neon") {
            return Some(Self(Isa::Neon));
        }
        None
    }

    pub(crate) fn isa(self) -> Isa {
        self.0
    }
}

impl fmt::Display for SimdLevel {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self.0 {
            Isa::Portable => "portable",
            #[cfg(target_arch = "x86_64")]
            Isa::Avx2 => "AVX2",
            #[cfg(target_arch = "aarch64")]
            Isa::Neon => "NEON",
        })
    }
}
