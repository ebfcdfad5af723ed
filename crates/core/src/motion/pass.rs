//! The kinds of pass that a [`Plan`](super::Plan) is made of.
//!
//! The `scalar` backend is their specification. A release may add kinds and fields as the pyramid
//! search improves: a backend answers a kind that it does not know with [`unknown_pass`].
//!
//! Everywhere, samples outside a plane repeat its edge, cells outside a grid repeat its edge, and
//! vectors are in quarter pixels of the plane that they were found on. No pass reads what it
//! writes, so its blocks may run in any order.

use super::{BlockSize, Grid, Metric, Subpel};
use crate::{Error, ErrorKind};

/// The error for a pass that a backend does not implement.
pub fn unknown_pass(pass: &dyn std::fmt::Debug) -> Error {
    Error::new(ErrorKind::Unsupported, format!("this backend cannot run the pass {pass:?}"))
}

/// One of the planes that exist for each frame.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum PlaneId {
    /// The caller's frame, at its own depth.
    Source,
    /// The 8-bit plane that this entry of [`Plan::derived`](super::Plan::derived) makes.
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

/// One word for each block of a grid, inside the words that a searcher keeps for each field.
/// A word is a vector as [`MotionVector::to_bits`](super::MotionVector::to_bits) packs it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Vectors {
    /// Where the words start.
    pub offset: usize,
    /// The blocks.
    pub grid: Grid,
    /// How many times the plane of these blocks was halved.
    pub level: u32,
}

/// The two planes that a pass compares.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Comparison {
    /// Which plane of each frame.
    pub plane: PlaneId,
    /// Whether the current and the reference frame change places, and predictors change sign.
    pub reversed: bool,
    /// How the error is measured.
    pub metric: Metric,
}

/// A window of whole-pixel offsets around each block's predictor.
///
/// A block's predictor is that of the cell that holds its centre, or zero. The window's centre is
/// the predictor rounded to whole pixels, as `(p + 2) >> 2`. An offset's score is its cost plus
/// `lambda` times the [`rate_bits`] of each component of the vector less the predictor. The winner
/// is the least of (score, |dx| + |dy|, dy, dx), with (dx, dy) measured from the window's centre.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Window {
    /// What is compared.
    pub comparison: Comparison,
    /// The greatest |dx|.
    pub range_x: u32,
    /// The greatest |dy|.
    pub range_y: u32,
    /// The cost of a bit, already scaled for the depth.
    pub lambda: u32,
    /// The predictors, on the same level as the output.
    pub predictors: Option<Vectors>,
}

/// The length of the signed Exp-Golomb code of `difference`.
#[inline]
pub const fn rate_bits(difference: i32) -> u32 {
    2 * (2 * difference.unsigned_abs() + 1).ilog2() + 1
}

/// What [`Refine`] adds to a vector's cost to make its score.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Penalty {
    /// As in [`Window`], against the predictor in [`Refine::hints`].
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

/// Fills an [`Output`](super::Output)'s costs, zero costs and textures from its vectors.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Measure {
    /// How errors are measured, on [`PlaneId::Source`].
    pub metric: Metric,
    /// The arrays.
    pub output: super::Output,
    /// The result of the reversed search, if the output has inconsistencies. A block is held
    /// against the cell that holds its centre plus its vector shifted right by 2.
    pub reverse: Option<Vectors>,
}

/// One step of the search of a pair of frames.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Pass {
    /// Finds the winner of the window for each block.
    Exhaustive(Window, Vectors),
    /// The same for 16x16, 16x8, 8x16 and 8x8 blocks of the same macroblocks, in that order.
    Partitions(Window, [Vectors; 4]),
    /// Searches the window with the device's fixed-function hardware. It is planned only for a
    /// backend whose [`has_hardware_search`](super::MotionEstimator::has_hardware_search) is true.
    Hardware(Window, Subpel, Vectors),
    /// See [`Refine`].
    Refine(Refine),
    /// See [`Measure`].
    Measure(Measure),
}
