//! The passes that judge vectors by the ones around them. They are internal, and read no samples.
//!
//! The distance between two vectors is |x| + |y| of their difference. A cell's rays run from it in
//! the eight [`STEP_DIRECTIONS`](super::STEP_DIRECTIONS), and end at the edge of the grid.

use super::derived::PlaneId;
use super::operands::{Output, Vectors};

/// Stands for a vector that is not trusted. No search gives it.
pub const UNTRUSTED: u32 = 0x8000_8000;

/// Copies the vectors that the reverse search and their neighbours bear out.
///
/// A vector is confirmed if its [target](super::Refine) lies in the plane, and the reverse vector
/// there, negated, is within [`TRUST_RETURN`] of it. It is trusted if so are [`TRUST_NEIGHBOURS`]
/// of the eight around it, each within [`TRUST_SPREAD`] of it. The others become [`UNTRUSTED`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Trust {
    /// The plane that was searched. Only its size matters.
    pub plane: PlaneId,
    /// The vectors to judge. All three arrays have the same grid and level.
    pub vectors: Vectors,
    /// The result of the search in the other direction.
    pub reverse: Vectors,
    /// Where the copies go.
    pub output: Vectors,
}

/// See [`Trust`].
pub const TRUST_RETURN: u32 = 4;
/// See [`Trust`].
pub const TRUST_SPREAD: u32 = 16;
/// See [`Trust`].
pub const TRUST_NEIGHBOURS: u32 = 6;

/// Replaces each vector that is not trusted by an affine fit to the nearest ones that are. That
/// carries a surface's motion on to its parts that are hidden, flat, or leaving the frame.
///
/// Each ray gives its first [`MEND_HITS`] trusted cells at [`MEND_DISTANCES`]. A cell with none
/// keeps its vector. Each component is fitted by least squares, with slopes in 64ths that come from
/// [`MEND_SWEEPS`] rounds of Gauss-Seidel iteration. The `scalar` backend has the arithmetic.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Mend {
    /// The vectors that [`Trust`] judged. All three arrays have the same grid and level.
    pub vectors: Vectors,
    /// Its result.
    pub trusted: Vectors,
    /// Where the trusted and the fitted vectors go.
    pub output: Vectors,
    /// The greatest |x| and |y|.
    pub limit: i32,
}

/// See [`Mend`]. Each is the one before, plus a third of that, plus 1.
pub const MEND_DISTANCES: [i32; 9] = [1, 2, 3, 5, 7, 10, 14, 19, 26];
/// See [`Mend`].
pub const MEND_HITS: usize = 3;
/// See [`Mend`].
pub const MEND_SWEEPS: usize = 4;
/// The steepest slope of [`Mend`]: half a pixel for each pixel, where cells are four apart.
pub const MEND_SLOPE: i32 = 512;

/// Asks [`Measure`](super::Measure) which vectors gain more than noise explains.
///
/// Noise alone makes some vector better than zero, since interpolation smooths it and the best of
/// many tries is lucky. But it favours the opposite vector as much, and real motion does not. With
/// `bar = cost + ((cost >> 2) * margin >> 4)`, a vector is proven if its cost is under the zero
/// cost, and either the opposite vector costs more than `bar` or zero more than twice `bar`. The flat
/// margin says nothing about noise, so neither vector counts if its target lies outside the frame.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Proof {
    /// Gets the vectors that are proven, and zero for the others.
    pub proven: Vectors,
    /// What luck can gain, in 64ths of the cost.
    pub margin: u32,
}

/// Sets a vector to zero unless it is proven, or one like it is.
///
/// A proven vector counts if it lies on one of the block's rays at one of [`SETTLE_DISTANCES`], and
/// is within [`SETTLE_SLACK`] plus half the vector's length of it. So the flat parts of a moving
/// surface keep moving.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Settle {
    /// The vectors, with their costs and zero costs.
    pub found: Output,
    /// See [`Proof::proven`].
    pub proven: Vectors,
    /// Only its vectors and costs are written.
    pub output: Output,
}

/// See [`Settle`]. Each is three times the one before.
pub const SETTLE_DISTANCES: [i32; 4] = [1, 3, 9, 27];
/// See [`Settle`].
pub const SETTLE_SLACK: u32 = 8;
