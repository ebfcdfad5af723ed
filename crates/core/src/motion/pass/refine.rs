//! The pass behind the pyramid search and sub-pixel refinement.
//!
//! It is internal: a release may change it to improve the search.

use super::operands::{Comparison, Vectors};
use crate::motion::BlockSize;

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
        /// The fixed part of the weight; at most [`MAX_PULL`].
        lambda: u32,
        /// The part of the weight that grows with the cost; at most [`MAX_RELATIVE_PULL`].
        relative: u32,
        /// The most that one neighbour adds to the distance; at most 256.
        cap: u32,
    },
}

/// Keeps the arithmetic of [`Penalty::Smoothness`] inside 32 bits.
pub const RELATIVE_COST_LIMIT: u32 = 1 << 20;
/// So does this.
pub const MAX_PULL: u32 = 1 << 20;
/// And this.
pub const MAX_RELATIVE_PULL: u32 = 767;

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
///
/// A vector's target is the middle of the part of the block that lies in the plane, plus the vector
/// shifted right by 2. Along each axis that middle is the lesser of the block's centre and
/// `(corner + side of the plane) >> 1`.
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
    /// The first candidate's score is shifted right by this if its target is outside the plane.
    /// Its match cannot be seen, so only a very good one should replace it.
    pub leaving_shift: u32,
    /// A lower score counts as this, so a match that is good enough ends the search.
    pub floor: u32,
    /// The rounds that follow the candidates.
    pub steps: Vec<Step>,
}
