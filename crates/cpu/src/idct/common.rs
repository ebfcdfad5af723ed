//! What the kernels of all instruction sets share.

use macroblock_core::Element;

/// The weight of each frequency in outputs 0 to 3 of a pass, with 13 fraction bits. Output 7 - n
/// is output n with the odd frequencies negated.
pub(super) const WEIGHTS: [[i16; 8]; 4] = [
    [8192, 11363, 10703, 9633, 8192, 6437, 4433, 2260],
    [8192, 9633, 4433, -2259, -8192, -11362, -10704, -6436],
    [8192, 6437, -4433, -11362, -8192, 2261, 10704, 9633],
    [8192, 2260, -10703, -6436, 8192, 9633, -4433, -11363],
];

/// Two blocks of coefficients.
pub(super) type Pair = [i16; 128];
/// Eight rows of output, with 16 elements for each pair.
pub(super) type OutputRows<'a, T> = [&'a mut [[T; 16]]; 8];

/// What the transform stores: `u8` samples or `i16` residuals.
pub(crate) trait Output: Element {
    fn from_residual(residual: i16) -> Self;
}

impl Output for u8 {
    #[inline]
    fn from_residual(residual: i16) -> Self {
        (residual.clamp(-128, 127) + 128) as u8
    }
}

impl Output for i16 {
    #[inline]
    fn from_residual(residual: i16) -> Self {
        residual
    }
}
