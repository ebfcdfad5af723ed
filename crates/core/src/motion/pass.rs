//! The kinds of pass that a [`Plan`](super::Plan) is made of.
//!
//! The kinds on this page make up the whole-pixel exhaustive search, and keep their meaning for
//! good. The pyramid search and sub-pixel refinement also use internal kinds, which may change in
//! any release. A backend declines the whole of a plan that has a kind it does not know, with
//! [`unknown_pass`]. The `scalar` backend is the specification of them all.
//!
//! Everywhere, samples outside a plane repeat its edge, cells outside a grid repeat its edge, and
//! vectors are in quarter pixels of the plane that they were found on. No pass reads what it
//! writes, so its blocks may run in any order.

mod derived;
mod mend;
mod operands;
mod refine;

pub use self::operands::{Comparison, Output, Vectors};
#[doc(hidden)]
pub use self::{derived::*, mend::*, refine::*};
use super::{Metric, Subpel};
use crate::{Error, ErrorKind};

/// The error for a pass that a backend does not implement.
pub fn unknown_pass(pass: &dyn std::fmt::Debug) -> Error {
    Error::new(ErrorKind::Unsupported, format!("this backend cannot run the pass {pass:?}"))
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
    /// The predictors, if there are any.
    pub predictors: Option<Vectors>,
}

/// The length of the signed Exp-Golomb code of `difference`.
#[inline]
pub const fn rate_bits(difference: i32) -> u32 {
    2 * (2 * difference.unsigned_abs() + 1).ilog2() + 1
}

/// Fills an [`Output`]'s costs, zero costs and textures from its vectors.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Measure {
    /// How errors are measured.
    pub metric: Metric,
    /// The arrays.
    pub output: Output,
    /// The result of the reversed search, if the output has inconsistencies. A block is held
    /// against the cell that holds its centre plus its vector shifted right by 2.
    pub reverse: Option<Vectors>,
    /// See [`Proof`]. Only the pyramid search has one.
    #[doc(hidden)]
    pub proof: Option<Proof>,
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
    #[doc(hidden)]
    Hardware(Window, Subpel, Vectors),
    /// See [`Refine`].
    #[doc(hidden)]
    Refine(Refine),
    /// See [`Trust`].
    #[doc(hidden)]
    Trust(Trust),
    /// See [`Mend`].
    #[doc(hidden)]
    Mend(Mend),
    /// See [`Settle`].
    #[doc(hidden)]
    Settle(Settle),
    /// See [`Measure`].
    Measure(Measure),
}
