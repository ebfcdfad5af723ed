//! The two passes of resizing with AVX-512, whose permutation of bytes lets one register make
//! several neighbouring pixels.

use std::arch::x86_64::*;

use bytemuck::{cast, pod_read_unaligned};
use macroblock_core::picture::{Taps, WEIGHT_BITS};

use super::portable::{GROUP, HALF, ROWS};

/// A table of [`Taps`] with a 32-bit lane for each channel of each result.
#[derive(Default)]
pub(super) struct Lanes {
    /// Results in a register.
    pixels: usize,
    /// The pairs of weights whose samples one load holds for all of those.
    pairs_in_load: usize,
    /// For each register: which bytes its lanes take, and then their weights, two at a time.
    vectors: Vec<__m512i>,
}

impl Lanes {
    pub(super) fn load(&mut self, taps: &Taps, channels: usize) {
        let fits = |firsts: &[u32]| {
            (firsts[firsts.len() - 1] - firsts[0] + 2) as usize * channels <= GROUP
        };
        let pixels = (1..=16 / channels).rfind(|&pixels| taps.firsts.chunks(pixels).all(fits));
        self.pixels = pixels.unwrap_or(1);
        let spans = taps.firsts.chunks(self.pixels).map(|own| own[own.len() - 1] - own[0]);
        self.pairs_in_load = (GROUP / channels - spans.max().unwrap_or(0) as usize) / 2;
        let len = 1 + taps.count.div_ceil(2);
        self.vectors.clear();
        self.vectors.resize(len * taps.firsts.len().div_ceil(self.pixels), cast([0_u32; 16]));
        let vectors: &mut [[[i16; 2]; 16]] = bytemuck::cast_slice_mut(&mut self.vectors);
        let mut weights = taps.weights.chunks_exact(taps.stride());
        for (own, firsts) in vectors.chunks_exact_mut(len).zip(taps.firsts.chunks(self.pixels)) {
            for (pixel, (first, weights)) in firsts.iter().zip(&mut weights).enumerate() {
                for (channel, lane) in (pixel * channels..).take(channels).enumerate() {
                    let byte = (first - firsts[0]) as usize * channels + channel;
                    own[0][lane] = [byte as i16, (byte + channels) as i16];
                    own[1..]
                        .iter_mut()
                        .zip(weights.as_chunks().0)
                        .for_each(|(to, pair)| to[lane] = *pair);
                }
            }
        }
    }
}

#[inline]
#[target_feature(enable = "avx512bw")]
fn narrow([a, b, c, d]: [__m512i; 4]) -> __m512i {
    let shifted = |sums| _mm512_srai_epi32::<WEIGHT_BITS>(sums);
    let words = |first, second| _mm512_packs_epi32(shifted(first), shifted(second));
    _mm512_packus_epi16(words(a, b), words(c, d))
}

#[target_feature(enable = "avx512bw,avx512vnni")]
pub(super) fn down(rows: &[u8], starts: &[usize], weights: &[i16], output: &mut [u8]) {
    let zero = _mm512_setzero_si512();
    for (group, target) in output.as_chunks_mut::<GROUP>().0.iter_mut().enumerate() {
        let (rows, mut sums) = (&rows[GROUP * group..], [_mm512_set1_epi32(HALF); 4]);
        for (&[a, b], &weights) in starts.as_chunks().0.iter().zip(weights.as_chunks::<2>().0) {
            let (a, b) =
                (pod_read_unaligned(&rows[a..a + GROUP]), pod_read_unaligned(&rows[b..b + GROUP]));
            let (low, high) = (_mm512_unpacklo_epi8(a, b), _mm512_unpackhi_epi8(a, b));
            let weights = _mm512_set1_epi32(cast(weights));
            sums[0] = _mm512_dpwssd_epi32(sums[0], _mm512_unpacklo_epi8(low, zero), weights);
            sums[1] = _mm512_dpwssd_epi32(sums[1], _mm512_unpackhi_epi8(low, zero), weights);
            sums[2] = _mm512_dpwssd_epi32(sums[2], _mm512_unpacklo_epi8(high, zero), weights);
            sums[3] = _mm512_dpwssd_epi32(sums[3], _mm512_unpackhi_epi8(high, zero), weights);
        }
        *target = cast(narrow(sums));
    }
}

#[target_feature(enable = "avx512bw,avx512vbmi,avx512vnni")]
pub(super) fn across<const CHANNELS: usize>(
    rows: [&[u8]; ROWS],
    (taps, lanes): (&Taps, &Lanes),
    outputs: [&mut [u8]; ROWS],
) {
    const LOW_BYTES: u64 = 0x5555_5555_5555_5555;
    let by_rows = cast([0, 4, 8, 12, 1, 5, 9, 13, 2, 6, 10, 14, 3, 7, 11, 15]);
    // With equal lengths, one check serves all rows.
    let (len, output_len) = (rows[0].len(), outputs[0].len());
    let (rows, mut outputs) =
        (rows.map(|row| &row[..len]), outputs.map(|row| &mut row[..output_len]));
    for (group, own) in lanes.vectors.chunks_exact(1 + taps.count.div_ceil(2)).enumerate() {
        let result = group * lanes.pixels;
        let (mut sums, mut at) =
            ([_mm512_set1_epi32(HALF); ROWS], taps.firsts[result] as usize * CHANNELS);
        // Nearly every load straddles two cache lines, so each serves as many taps as it can.
        for weights in own[1..].chunks(lanes.pairs_in_load) {
            let load = |row: usize| -> __m512i { pod_read_unaligned(&rows[row][at..at + GROUP]) };
            let (bytes, mut order) = ([load(0), load(1), load(2), load(3)], own[0]);
            for &weights in weights {
                for (sum, &bytes) in sums.iter_mut().zip(&bytes) {
                    let samples = _mm512_maskz_permutexvar_epi8(LOW_BYTES, order, bytes);
                    *sum = _mm512_dpwssd_epi32(*sum, samples, weights);
                }
                order = _mm512_add_epi8(order, _mm512_set1_epi8(2 * CHANNELS as i8));
            }
            at += 2 * CHANNELS * weights.len();
        }
        let bytes: [[u8; 16]; ROWS] = cast(_mm512_permutexvar_epi32(by_rows, narrow(sums)));
        for (output, bytes) in outputs.iter_mut().zip(&bytes) {
            output[result * CHANNELS..][..16].copy_from_slice(bytes);
        }
    }
}
