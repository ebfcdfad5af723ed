//! The passes and planes behind the pyramid search and sub-pixel refinement.
//!
//! They are internal: a release may change them to improve the search.

use super::{Comparison, Vectors};
use crate::motion::BlockSize;

/// One of the planes that exist for each frame.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum PlaneId {
    /// The caller's frame, at its own depth.
    Source,
    /// The 8-bit plane that this entry of [`Plan::derived`](crate::motion::Plan::derived) makes.
    Derived(usize),
}

/// An 8-bit plane made from another plane of the same frame.
///
/// A deep sample is first narrowed: shifted right by its depth less 8, and limited to 255.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Derived {
    /// The plane that is read. It comes earlier in the plan.
    pub from: PlaneId,
    /// How samples are made.
    pub filter: Filter,
    /// Samples in a row of the result.
    pub width: usize,
    /// Rows of the result.
    pub height: usize,
}

/// How the samples of a [`Derived`] plane are made.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Filter {
    /// Half the size: the sum of 2x2 samples, plus 2, shifted right by 2.
    Halve,
    /// The same size with the local brightness removed:
    /// `DETAIL_BIAS + (DETAIL_CENTER * sample - sum) >> DETAIL_SHIFT`, limited to 0..=255, where
    /// `sum` covers the square that reaches [`DETAIL_RADIUS`] each way.
    Detail,
}

/// See [`Filter::Detail`].
pub const DETAIL_RADIUS: i32 = 2;
/// See [`Filter::Detail`].
pub const DETAIL_CENTER: i32 = 25;
/// See [`Filter::Detail`].
pub const DETAIL_SHIFT: u32 = 3;
/// See [`Filter::Detail`].
pub const DETAIL_BIAS: i32 = 128;

/// What [`Refine`] adds to a vector's cost to make its score.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Penalty {
    /// As in [`Window`](super::Window), against the predictor in [`Refine::hints`].
    Rate {
        /// The cost of a bit.
        lambda: u32,
    },
    /// `(weight * distance) >> 4`. The distance is the sum, over the seeds left of, right of,
    /// above and below the block's own, of |x| + |y| of the difference, each limited to `cap`.
    /// The weight is `lambda + ((min(cost, RELATIVE_COST_LIMIT) * relative) >> 8)`.
    Smoothness {
        /// The fixed part of the weight; at most 2^22.
        lambda: u32,
        /// The part of the weight that grows with the cost; at most 1023.
        relative: u32,
        /// The most that one neighbour adds to the distance; at most 64.
        cap: u32,
    },
}

/// Keeps the arithmetic of [`Penalty::Smoothness`] inside 32 bits.
pub const RELATIVE_COST_LIMIT: u32 = 1 << 21;

/// The most [`Refine::taps`].
pub const MAX_TAPS: usize = 13;
/// The most [`Refine::steps`].
pub const MAX_STEPS: usize = 8;

/// The directions that a [`Step`] tries, in order.
pub const STEP_DIRECTIONS: [(i32, i32); 8] =
    [(-1, 0), (1, 0), (0, -1), (0, 1), (-1, -1), (1, -1), (-1, 1), (1, 1)];

/// One round of candidates around the vector that was best before the round.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Step {
    /// The length of the step, in quarter pixels.
    pub size: i32,
    /// Bit `i` says whether direction `i` of [`STEP_DIRECTIONS`] is tried.
    pub directions: u8,
}

impl Step {
    /// What each candidate adds to the best vector, in order.
    pub fn offsets(self) -> impl Iterator<Item = (i32, i32)> {
        let tried =
            (0..).zip(STEP_DIRECTIONS).filter(move |(bit, _)| self.directions >> bit & 1 != 0);
        tried.map(move |(_, (x, y))| (x * self.size, y * self.size))
    }
}

/// Picks the best of a few candidates for each block, and then improves it by steps.
///
/// A block's own cell in an array is the one that holds the block's centre, shifted right by the
/// difference in levels; vectors read from it are shifted left by the same. The candidates are,
/// in order: the `seeds` at each of `taps`, then `hints`, then zero if `try_zero`. Each component
/// is rounded to `precision` as `(v + precision / 2) & -precision`. Every candidate, stepped ones
/// too, is limited to `limit`. A later candidate wins only with a lower score.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Refine {
    /// What is compared.
    pub comparison: Comparison,
    /// Where the winners go.
    pub output: Vectors,
    /// The samples that are compared: at least the block, with the same centre.
    pub support: BlockSize,
    /// The vectors of an earlier pass, on this level or a coarser one.
    pub seeds: Vectors,
    /// Offsets in columns and rows from the block's own cell of `seeds`. There is at least one.
    pub taps: &'static [(i32, i32)],
    /// One more candidate from the block's own cell of another array.
    pub hints: Option<Vectors>,
    /// Whether `hints` change sign, as the caller's predictors do in a reversed search.
    pub negate_hints: bool,
    /// Whether the zero vector is a candidate.
    pub try_zero: bool,
    /// 1, 2 or 4 quarter pixels.
    pub precision: i32,
    /// The greatest |x| and |y|, in quarter pixels; a multiple of 4.
    pub limit: i32,
    /// What is added to the cost.
    pub penalty: Penalty,
    /// A lower score counts as this, so a match that is good enough ends the search.
    pub floor: u32,
    /// The rounds that follow the candidates.
    pub steps: Vec<Step>,
}
