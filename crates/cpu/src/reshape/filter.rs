//! Chooses each pass of resizing for a SIMD level.

#![allow(unsafe_code)]

use macroblock_core::picture::{Axis, Taps};

use super::portable::{self, ROWS};
#[cfg(target_arch = "x86_64")]
use super::{avx2, avx512};
use crate::SimdLevel;
#[cfg(target_arch = "x86_64")]
use crate::level::Isa;

/// Fills `output`, which is whole groups, with the weighted sum of the rows that start at `starts`
/// in `rows`. There is an even number of weights.
pub(super) fn down(
    level: SimdLevel,
    rows: &[u8],
    starts: &[usize],
    weights: &[i16],
    output: &mut [u8],
) {
    match level.isa() {
        // SAFETY: the level proves that the processor has these parts of AVX-512.
        #[cfg(target_arch = "x86_64")]
        Isa::Avx2 if level.has_avx512() => unsafe { avx512::down(rows, starts, weights, output) },
        // SAFETY: the level proves that the processor has AVX2.
        #[cfg(target_arch = "x86_64")]
        Isa::Avx2 => unsafe { avx2::down(rows, starts, weights, output) },
        _ => portable::down(rows, starts, weights, output),
    }
}

/// The pass along the rows, with its tables. It is always used at one level.
#[derive(Default)]
pub(super) struct Across {
    taps: Taps,
    channels: usize,
    #[cfg(target_arch = "x86_64")]
    lanes: avx512::Lanes,
}

impl Across {
    pub(super) fn load(&mut self, level: SimdLevel, axis: &Axis, channels: usize) {
        let is_new =
            self.taps.load(axis) | (std::mem::replace(&mut self.channels, channels) != channels);
        if is_new && level.has_avx512() {
            #[cfg(target_arch = "x86_64")]
            self.lanes.load(&self.taps, channels);
        }
    }

    /// Resizes the [`ROWS`] rows of equal length that make up `input` into those of `output`.
    pub(super) fn run(&self, level: SimdLevel, input: &[u8], output: &mut [u8]) {
        let (len, output_len) = (input.len() / ROWS, output.len() / ROWS);
        let rows = std::array::from_fn(|row| &input[row * len..][..len]);
        let mut outputs = output.chunks_exact_mut(output_len);
        let outputs = std::array::from_fn(|_| outputs.next().unwrap_or_default());
        match self.channels {
            1 => self.run_with::<1>(level, rows, outputs),
            3 => self.run_with::<3>(level, rows, outputs),
            _ => self.run_with::<4>(level, rows, outputs),
        }
    }

    fn run_with<const N: usize>(
        &self,
        level: SimdLevel,
        rows: [&[u8]; ROWS],
        outputs: [&mut [u8]; ROWS],
    ) {
        let taps = &self.taps;
        match level.isa() {
            // SAFETY: the level proves that the processor has these parts of AVX-512.
            #[cfg(target_arch = "x86_64")]
            Isa::Avx2 if level.has_avx512() => unsafe {
                avx512::across::<N>(rows, (taps, &self.lanes), outputs)
            },
            // SAFETY: the level proves that the processor has AVX2.
            #[cfg(target_arch = "x86_64")]
            Isa::Avx2 => unsafe { avx2::across::<N>(rows, taps, outputs) },
            _ => portable::across::<N>(rows, taps, outputs),
        }
    }
}
