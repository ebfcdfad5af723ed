//! Arithmetic on one word for each block of a group, and its form in plain Rust.

/// Blocks in a group.
pub(in crate::motion) const LANES: usize = 32;
pub(in crate::motion) type Lanes<T> = [T; LANES];

/// A word in each of [`LANES`] lanes. Arithmetic wraps, and a mask is all ones or all zeros.
///
/// The methods that end in `_pairs` take a word as a packed vector: two signed halves.
pub(in crate::motion) trait Words: Copy {
    fn to_array(self) -> Lanes<u32>;
    /// A bit for each lane whose mask is set.
    fn bits(self) -> u32;

    fn and(self, other: Self) -> Self;
    fn or(self, other: Self) -> Self;
    fn add(self, other: Self) -> Self;
    fn mul(self, other: Self) -> Self;
    fn min(self, other: Self) -> Self;
    fn max(self, other: Self) -> Self;
    fn equals(self, other: Self) -> Self;
    /// `set` where `self` is a set mask, and `clear` elsewhere.
    fn select(self, set: Self, clear: Self) -> Self;
    fn shift_left(self, count: u32) -> Self;
    fn shift_right(self, count: u32) -> Self;
    fn signed_shift_right(self, count: u32) -> Self;
    fn signed_clamp(self, low: Self, high: Self) -> Self;

    fn add_pairs(self, other: Self) -> Self;
    fn mul_pairs(self, other: Self) -> Self;
    fn clamp_pairs(self, low: Self, high: Self) -> Self;
    /// |x| + |y| of the difference, with each term limited to that half of `caps`.
    fn distance_of_pairs(self, other: Self, caps: Self) -> Self;

    #[inline(always)]
    fn at_least(self, other: Self) -> Self {
        self.max(other).equals(self)
    }
}

/// Applies an expression to each element of some arrays, taken as arrays of `$element`.
macro_rules! each {
    ($element:ty, |$first:ident $(, $other:ident)*| $body:expr) => {{
        const LEN: usize = size_of::<Lanes<u32>>() / size_of::<$element>();
        let mut results: [$element; LEN] = bytemuck::cast($first);
        $(let $other: [$element; LEN] = bytemuck::cast($other);)*
        for (_index, result) in results.iter_mut().enumerate() {
            let $first = *result;
            $(let $other = $other[_index];)*
            *result = $body;
        }
        bytemuck::cast(results)
    }};
}
#[cfg(any(target_arch = "x86_64", target_feature = "simd128"))]
pub(super) use each;

/// Defines methods that work on each `$element` of their arguments alone. `$wrap` is a macro that
/// takes what [`each`] takes.
macro_rules! lanewise {
    ($wrap:ident: $($name:ident($first:ident $(, $other:ident)* $(; $count:ident)?): $element:ty => $body:expr;)*) => {$(
        #[inline(always)]
        fn $name(self $(, $other: Self)* $(, $count: u32)?) -> Self {
            let $first = self;
            $wrap!($element, |$first $(, $other)*| $body)
        }
    )*};
}
#[cfg(any(target_arch = "x86_64", target_feature = "simd128"))]
pub(super) use lanewise;

impl Words for Lanes<u32> {
    #[inline(always)]
    fn to_array(self) -> Lanes<u32> {
        self
    }

    #[inline(always)]
    fn bits(self) -> u32 {
        self.iter().enumerate().fold(0, |bits, (lane, mask)| bits | mask & 1 << lane)
    }

    lanewise! { each:
        and(a, b): u32 => a & b;
        or(a, b): u32 => a | b;
        add(a, b): u32 => a.wrapping_add(b);
        mul(a, b): u32 => a.wrapping_mul(b);
        min(a, b): u32 => a.min(b);
        max(a, b): u32 => a.max(b);
        equals(a, b): u32 => u32::from(a == b).wrapping_neg();
        select(mask, set, clear): u32 => mask & set | !mask & clear;
        shift_left(a; count): u32 => a << count;
        shift_right(a; count): u32 => a >> count;
        signed_shift_right(a; count): i32 => a >> count;
        signed_clamp(a, low, high): i32 => a.min(high).max(low);
        add_pairs(a, b): i16 => a.wrapping_add(b);
        mul_pairs(a, b): i16 => a.wrapping_mul(b);
        clamp_pairs(a, low, high): i16 => a.min(high).max(low);
    }

    #[inline(always)]
    fn distance_of_pairs(self, other: Self, caps: Self) -> Self {
        let own = self;
        let terms: Self =
            each!(i16, |own, other, caps| own.abs_diff(other).min(caps as u16) as i16);
        each!(u32, |terms| (terms >> 16) + (terms & 0xFFFF))
    }
}
