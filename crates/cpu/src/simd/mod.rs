//! Vectors of 32-bit integers with ordinary operators, over whatever instructions there are.
//!
//! Code is written once over [`Simd`], and inlined by [`with_simd!`] into a function that is
//! compiled for each instruction set. So all of it, closures too, must be `#[inline(always)]`.

#[cfg(target_arch = "x86_64")]
pub(crate) mod avx2;
#[cfg(target_arch = "x86_64")]
pub(crate) mod avx512;
mod dispatch;
#[cfg(not(target_feature = "simd128"))]
pub(crate) mod portable;
#[cfg(target_feature = "simd128")]
pub(crate) mod simd128;

use std::ops::{Add, BitAnd, BitOr, Mul, Neg, Shl, Shr, Sub};

pub(crate) use self::dispatch::with_simd;

/// The most lanes of any [`Simd`].
pub(crate) const MAX_LANES: usize = 16;

/// A set of instructions. A value of an implementing type proves that the processor has them.
pub(crate) trait Simd: Copy {
    /// One register.
    type Raw: bytemuck::Pod;
    const LANES: usize = size_of::<Self::Raw>() / 4;

    fn repeat(self, value: i32) -> Self::Raw;
    /// The first [`LANES`](Self::LANES) values.
    fn widen(self, values: &[i16]) -> Self::Raw;
    /// Twice as many bytes as lanes, each in half of a lane.
    fn widen_bytes(self, values: &[u8]) -> Self::Raw;
    /// Stores the low half of each lane.
    fn narrow(self, a: Self::Raw, target: &mut [i16]);
    /// Stores lanes that are from 0 to 255.
    fn narrow_to_bytes(self, a: Self::Raw, target: &mut [u8]);
    fn add(self, a: Self::Raw, b: Self::Raw) -> Self::Raw;
    fn sub(self, a: Self::Raw, b: Self::Raw) -> Self::Raw;
    fn mul(self, a: Self::Raw, b: Self::Raw) -> Self::Raw;
    fn bitand(self, a: Self::Raw, b: Self::Raw) -> Self::Raw;
    fn bitor(self, a: Self::Raw, b: Self::Raw) -> Self::Raw;
    fn shl(self, a: Self::Raw, b: Self::Raw) -> Self::Raw;
    fn shr(self, a: Self::Raw, b: Self::Raw) -> Self::Raw;
    fn min(self, a: Self::Raw, b: Self::Raw) -> Self::Raw;
    fn max(self, a: Self::Raw, b: Self::Raw) -> Self::Raw;
    fn abs(self, a: Self::Raw) -> Self::Raw;
    fn less(self, a: Self::Raw, b: Self::Raw) -> Self::Raw;
    fn select(self, mask: Self::Raw, a: Self::Raw, b: Self::Raw) -> Self::Raw;
    fn bits(self, mask: Self::Raw) -> u32;
    fn over(self, a: Self::Raw, b: Self::Raw) -> Self::Raw;
    fn over_wide(self, a: Self::Raw, b: Self::Raw) -> Self::Raw;
    fn dot(self, a: Self::Raw, b: Self::Raw) -> Self::Raw;
    fn permute(self, a: Self::Raw, lanes: Self::Raw) -> Self::Raw;
    /// The even and the odd lanes of both.
    fn unzip(self, a: Self::Raw, b: Self::Raw) -> [Self::Raw; 2];
    /// The reverse.
    fn zip(self, a: Self::Raw, b: Self::Raw) -> [Self::Raw; 2];
    /// For each lane, the 4x4 samples from its index on: four rows, each as two pairs.
    fn squares(self, samples: &[i16], stride: usize, first: Self::Raw) -> [[Self::Raw; 2]; 4];

    #[inline(always)]
    fn splat(self, value: i32) -> Ints<Self> {
        Ints(self.repeat(value), self)
    }

    /// `first`, and the numbers after it.
    #[inline(always)]
    fn count_from(self, first: i32) -> Ints<Self> {
        self.load(&[0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15], 0) + first
    }

    #[inline(always)]
    fn load(self, values: &[i32], at: usize) -> Ints<Self> {
        Ints(
            bytemuck::pod_read_unaligned(bytemuck::cast_slice(&values[at..at + Self::LANES])),
            self,
        )
    }

    #[inline(always)]
    fn load_short(self, values: &[i16], at: usize) -> Ints<Self> {
        Ints(self.widen(&values[at..at + Self::LANES]), self)
    }
}

/// Eight lanes, and the sums of absolute differences of 8x8 bytes. A patch is two rows of eight
/// words, each of which holds a column of four bytes.
pub(crate) trait Sads: Simd {
    fn sad(self, patch: [Self::Raw; 2], other: [&[i32; 8]; 2]) -> i32;
    /// The sums with the patches that start at each of the first eight words.
    fn eight_sads(self, patch: [Self::Raw; 2], other: [&[i32; 15]; 2]) -> Self::Raw;
    fn least(self, a: Self::Raw) -> i32;
    fn total(self, a: Self::Raw) -> i32;
}

/// A number in each lane. A mask has all of a lane's bits set or clear.
#[derive(Clone, Copy)]
pub(crate) struct Ints<S: Simd>(pub(crate) S::Raw, pub(crate) S);

/// Lanes, or one number for all of them.
pub(crate) trait Operand<S: Simd>: Copy {
    fn raw(self, simd: S) -> S::Raw;
}

impl<S: Simd> Operand<S> for Ints<S> {
    #[inline(always)]
    fn raw(self, _: S) -> S::Raw {
        self.0
    }
}

impl<S: Simd> Operand<S> for i32 {
    #[inline(always)]
    fn raw(self, simd: S) -> S::Raw {
        simd.repeat(self)
    }
}

macro_rules! operators {
    ($($trait:ident $method:ident),*) => {$(
        impl<S: Simd, O: Operand<S>> $trait<O> for Ints<S> {
            type Output = Self;

            #[inline(always)]
            fn $method(self, other: O) -> Self {
                Self(self.1.$method(self.0, other.raw(self.1)), self.1)
            }
        }
    )*};
}
operators!(Add add, Sub sub, Mul mul, BitAnd bitand, BitOr bitor, Shl shl, Shr shr);

impl<S: Simd> Neg for Ints<S> {
    type Output = Self;

    #[inline(always)]
    fn neg(self) -> Self {
        self.1.splat(0) - self
    }
}

macro_rules! methods {
    ($($(#[$comment:meta])* $method:ident,)*) => {$(
        $(#[$comment])*
        #[inline(always)]
        pub(crate) fn $method(self, other: impl Operand<S>) -> Self {
            Self(self.1.$method(self.0, other.raw(self.1)), self.1)
        }
    )*};
}

impl<S: Simd> Ints<S> {
    methods! {
        min,
        max,
        /// A mask.
        less,
        /// Divides, rounding towards zero. Both sides are below 2^24, so that floats are exact.
        over,
        /// The same for any numbers.
        over_wide,
        /// The product of the low halves plus that of the high halves.
        dot,
        /// For each lane of `other`, the lane of this that it names.
        permute,
    }

    #[inline(always)]
    pub(crate) fn abs(self) -> Self {
        Self(self.1.abs(self.0), self.1)
    }

    /// A mask.
    #[inline(always)]
    pub(crate) fn greater(self, other: impl Operand<S>) -> Self {
        Self(self.1.less(other.raw(self.1), self.0), self.1)
    }

    /// A mask of the lanes from `first` to `last`.
    #[inline(always)]
    pub(crate) fn is_within(self, first: i32, last: i32) -> Self {
        self.greater(first - 1) & self.less(last + 1)
    }

    /// `a` where this mask is set, and `b` elsewhere.
    #[inline(always)]
    pub(crate) fn select(self, a: impl Operand<S>, b: impl Operand<S>) -> Self {
        Self(self.1.select(self.0, a.raw(self.1), b.raw(self.1)), self.1)
    }

    /// A bit for each lane of a mask.
    #[inline(always)]
    pub(crate) fn bits(self) -> u32 {
        self.1.bits(self.0)
    }

    #[inline(always)]
    pub(crate) fn limited(self, limit: i32) -> Self {
        self.max(-limit).min(limit)
    }

    /// Shifts right, rounding halves up.
    #[inline(always)]
    pub(crate) fn rounded(self, bits: i32) -> Self {
        (self + (1 << bits >> 1)) >> bits
    }

    /// The low half of this, below that of `high`.
    #[inline(always)]
    pub(crate) fn pack(self, high: Self) -> Self {
        (self & 0xffff) | (high << 16)
    }

    #[inline(always)]
    pub(crate) fn unpack(self) -> [Self; 2] {
        [self << 16 >> 16, self >> 16]
    }

    #[inline(always)]
    pub(crate) fn unzip(self, next: Self) -> [Self; 2] {
        let [even, odd] = self.1.unzip(self.0, next.0);
        [Self(even, self.1), Self(odd, self.1)]
    }

    #[inline(always)]
    pub(crate) fn zip(self, odd: Self) -> [Self; 2] {
        let [first, second] = self.1.zip(self.0, odd.0);
        [Self(first, self.1), Self(second, self.1)]
    }

    #[inline(always)]
    pub(crate) fn store<T: Lane>(self, target: &mut [T], at: usize) {
        T::store(self, &mut target[at..at + S::LANES]);
    }
}

/// What lanes can be stored as.
pub(crate) trait Lane: bytemuck::Pod + Send + Sync {
    fn store<S: Simd>(lanes: Ints<S>, target: &mut [Self]);
}

macro_rules! lanes {
    ($($type:ty: |$lanes:ident, $target:ident| $store:expr;)*) => {$(
        impl Lane for $type {
            #[inline(always)]
            fn store<S: Simd>($lanes: Ints<S>, $target: &mut [Self]) {
                $store
            }
        }
    )*};
}
lanes! {
    u8: |lanes, target| lanes.1.narrow_to_bytes(lanes.0, target);
    i16: |lanes, target| lanes.1.narrow(lanes.0, target);
    u16: |lanes, target| lanes.1.narrow(lanes.0, bytemuck::cast_slice_mut(target));
    i32: |lanes, target| target.copy_from_slice(bytemuck::cast_slice(&[lanes.0]));
}

/// Samples that can be read two to a lane, for [`Ints::dot`].
pub(crate) trait Paired: Copy + Sync {
    /// What each sample is lowered by, to fit a signed half.
    const BIAS: i32;
    fn pairs<S: Simd>(simd: S, samples: &[Self], at: usize) -> Ints<S>;
}

impl Paired for u8 {
    const BIAS: i32 = 0;

    #[inline(always)]
    fn pairs<S: Simd>(simd: S, samples: &[Self], at: usize) -> Ints<S> {
        Ints(simd.widen_bytes(&samples[at..at + 2 * S::LANES]), simd)
    }
}

impl Paired for u16 {
    const BIAS: i32 = 1 << 15;

    #[inline(always)]
    fn pairs<S: Simd>(simd: S, samples: &[Self], at: usize) -> Ints<S> {
        let bytes = bytemuck::cast_slice(&samples[at..at + 2 * S::LANES]);
        let (pairs, high_bits) =
            (Ints(bytemuck::pod_read_unaligned(bytes), simd), i32::MIN | 1 << 15);
        // The compiler makes this an exclusive or.
        (pairs | high_bits) - (pairs & high_bits)
    }
}
