//! A block of 8x8 values in each lane, and their DCT.

use crate::simd::{Ints, Simd};

/// Samples or coefficients, row after row.
pub(super) type Blocks<S> = [Ints<S>; 64];

/// The band of noise that the coefficient with this index is in.
pub(super) const fn band(index: usize) -> usize {
    let pair = (index / 8 + index % 8).saturating_sub(1) / 2;
    if pair < 4 { pair } else { 4 }
}

/// The odd half of the transform, which is its own inverse.
#[inline(always)]
fn odd_half<S: Simd>([a, b, c, d]: [Ints<S>; 4]) -> [Ints<S>; 4] {
    [
        a * 502 + b * 426 + c * 284 + d * 100,
        a * 426 - b * 100 - c * 502 - d * 284,
        a * 284 - b * 502 + c * 100 + d * 426,
        a * 100 - b * 284 + c * 426 - d * 502,
    ]
}

/// Transforms the values that are `STEP` apart.
#[inline(always)]
fn forward<S: Simd, const STEP: usize>(line: &mut [Ints<S>]) {
    let line = &mut line[..=7 * STEP];
    let (mut sums, mut differences) = ([line[0]; 4], [line[0]; 4]);
    for k in 0..4 {
        let (near, far) = (line[k * STEP], line[(7 - k) * STEP]);
        (sums[k], differences[k]) = (near + far, near - far);
    }
    let ([a, b, c, d], odd) = (sums, odd_half(differences));
    let (outer, inner, wide, narrow) = (a + d, b + c, a - d, b - c);
    let even = [
        (outer + inner) * 362,
        wide * 473 + narrow * 196,
        (outer - inner) * 362,
        wide * 196 - narrow * 473,
    ];
    for k in 0..4 {
        (line[2 * k * STEP], line[(2 * k + 1) * STEP]) = (even[k].rounded(10), odd[k].rounded(10));
    }
}

#[inline(always)]
fn inverse<S: Simd, const STEP: usize>(line: &mut [Ints<S>]) {
    let line = &mut line[..=7 * STEP];
    let [a, b, c, d] = [line[0], line[2 * STEP], line[4 * STEP], line[6 * STEP]];
    let (outer, inner) = ((a + c) * 362 + 512, (a - c) * 362 + 512);
    let (wide, narrow) = (b * 473 + d * 196, b * 196 - d * 473);
    let even = [outer + wide, inner + narrow, inner - narrow, outer - wide];
    let odd = odd_half([line[STEP], line[3 * STEP], line[5 * STEP], line[7 * STEP]]);
    for k in 0..4 {
        (line[k * STEP], line[(7 - k) * STEP]) =
            ((even[k] + odd[k]) >> 10, (even[k] - odd[k]) >> 10);
    }
}

#[inline(always)]
pub(super) fn dct<S: Simd>(blocks: &mut Blocks<S>) {
    for column in 0..8 {
        forward::<S, 8>(&mut blocks[column..]);
    }
    for row in 0..8 {
        forward::<S, 1>(&mut blocks[8 * row..]);
    }
}

#[inline(always)]
pub(super) fn idct<S: Simd>(blocks: &mut Blocks<S>) {
    for row in 0..8 {
        inverse::<S, 1>(&mut blocks[8 * row..]);
    }
    for column in 0..8 {
        inverse::<S, 8>(&mut blocks[column..]);
    }
}
