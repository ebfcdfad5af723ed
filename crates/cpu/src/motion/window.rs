//! The keys of an exhaustive search, and the plain search for SATD of more than 12 bits.

use std::ops::Range;

use macroblock_core::limits::MAX_EXHAUSTIVE_RANGE;
use macroblock_core::motion::MotionVector;
use macroblock_core::motion::pass::{Vectors, Window, rate_bits};

use super::field::{Field, Point};
use super::kernels::{Job, Kernels, LANES, Words};
use super::lanes::{Group, all_vectors, rounded};
use super::scorer::{Against, Scorer};

/// A key holds, from the top: the score, |dx| + |dy|, dy and dx. The least key wins. Each part is
/// a sum of one term for dx and one for dy, so a key is the shifted cost plus two table entries.
pub(super) const SCORE_SHIFT: i32 = 27;
const LENGTH_SHIFT: u32 = 18;
const DY_SHIFT: u32 = 9;
const BIAS: i32 = MAX_EXHAUSTIVE_RANGE as i32;
/// So many keys can be indexed by any count of zero bits without a check.
const SPAN: usize = u64::BITS as usize + 1;

/// What an offset along the axis at `shift` adds to a key, below the score.
fn rank(offset: i32, shift: u32) -> u64 {
    u64::from(offset.unsigned_abs()) << LENGTH_SHIFT | ((offset + BIAS) as u64) << shift
}

/// All of a key below the score.
#[inline(always)]
pub(super) fn tie_rank((dx, dy): Point) -> u64 {
    rank(dx, 0) + rank(dy, DY_SHIFT)
}

/// What each offset along one axis adds to a key.
pub(super) struct AxisKeys {
    keys: [u64; 2 * BIAS as usize + SPAN],
    pub(super) range: i32,
}

impl AxisKeys {
    /// The keys of x and of y, for a window around zero.
    pub(super) fn pair(window: &Window) -> [Self; 2] {
        [(window.range_x as i32, 0), (window.range_y as i32, DY_SHIFT)].map(|(range, shift)| {
            let mut keys = [0; _];
            for (offset, key) in (-range..=range).zip(&mut keys) {
                *key = u64::from(window.lambda * rate_bits(4 * offset)) << SCORE_SHIFT
                    | rank(offset, shift);
            }
            Self { keys, range }
        })
    }

    /// Adds `floor` to every entry.
    #[inline(always)]
    pub(super) fn lift(&mut self, floor: u64) {
        self.keys.iter_mut().for_each(|key| *key += floor);
    }

    /// The entries from `-range` to `range`.
    #[inline(always)]
    pub(super) fn keys(&self) -> &[u64] {
        &self.keys[..=2 * self.range as usize]
    }

    /// The entries from number `first` on. Those past the range have no meaning.
    #[inline(always)]
    pub(super) fn keys_from(&self, first: usize) -> &[u64; SPAN] {
        &self.keys[first..][..SPAN].as_chunks().0[0]
    }
}

/// The offset in a key, in quarter pixels.
#[inline(always)]
pub(super) fn offset_of(key: u64) -> Point {
    let component = |shift: u32| 4 * (((key >> shift) & ((1 << DY_SHIFT) - 1)) as i32 - BIAS);
    (component(0), component(DY_SHIFT))
}

/// The bits that each vector takes, given its predictor.
#[inline(always)]
pub(super) fn rates<K: Kernels>(kernels: K, vectors: K::Words, predictors: K::Words) -> K::Words {
    let mut words = vectors.to_array();
    for (word, predictor) in words.iter_mut().zip(predictors.to_array()) {
        let (own, other) = (MotionVector::from_bits(*word), MotionVector::from_bits(predictor));
        *word = rate_bits(i32::from(own.x) - i32::from(other.x))
            + rate_bits(i32::from(own.y) - i32::from(other.y));
    }
    kernels.words(words)
}

/// Some rows of blocks.
pub(super) struct WindowRows<'a, 'b> {
    pub(super) window: &'a Window,
    pub(super) output: &'a Vectors,
    pub(super) scorer: &'a mut Scorer<'b>,
    pub(super) field: Field<'a>,
    pub(super) rows: Range<usize>,
}

impl Job for WindowRows<'_, '_> {
    #[inline(always)]
    fn run<K: Kernels>(self, kernels: K) {
        let Self { window, output, scorer, field, rows } = self;
        let (range_x, range_y) = (window.range_x as i32, window.range_y as i32);
        for group in rows.flat_map(|row| Group::of_row(field, output, row)) {
            let predictors = match &window.predictors {
                Some(array) => group.gather(kernels, array, (0, 0), window.comparison.reversed),
                None => kernels.all(0),
            };
            let (middles, mut best) = (rounded(kernels, predictors, 4), [u64::MAX; LANES]);
            scorer.select(kernels, &group);
            for dy in -range_y..=range_y {
                for dx in -range_x..=range_x {
                    let vectors = middles.add_pairs(all_vectors(kernels, (4 * dx, 4 * dy)));
                    let mut scores =
                        scorer.costs(kernels, Against::Reference, vectors, group.lanes());
                    if window.lambda != 0 {
                        let bits = rates(kernels, vectors, predictors);
                        scores = scores.add(bits.mul(kernels.all(window.lambda)));
                    }
                    let rank = tie_rank((dx, dy));
                    for (best, score) in best.iter_mut().zip(scores.to_array()) {
                        *best = (*best).min(u64::from(score) << SCORE_SHIFT | rank);
                    }
                }
            }
            let offsets = best.map(offset_of).map(|(x, y)| MotionVector::new(x as i16, y as i16));
            let winners = middles.add_pairs(kernels.words(offsets.map(MotionVector::to_bits)));
            group.store(output.offset, &winners.to_array());
        }
    }
}
