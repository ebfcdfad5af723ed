//! What passes read and write.

use super::derived::PlaneId;
use crate::motion::{Grid, Metric};

/// One word for each block of a grid, inside the words that a searcher keeps for each field.
/// A word is a vector as [`MotionVector::to_bits`](crate::motion::MotionVector::to_bits) packs it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Vectors {
    /// Where the words start.
    pub offset: usize,
    /// The blocks.
    pub grid: Grid,
    /// How many times the plane of these blocks was halved.
    #[doc(hidden)]
    pub level: u32,
}

/// The two planes that a pass compares.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Comparison {
    /// Which plane of each frame. It is the source unless the plan has internal passes.
    #[doc(hidden)]
    pub plane: PlaneId,
    /// Whether the current and the reference frame change places, and predictors change sign.
    pub reversed: bool,
    /// How the error is measured.
    pub metric: Metric,
}

/// Where the arrays of one [`MotionField`](crate::motion::MotionField) start, in a field's words. Each has a word a block.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Output {
    /// The vectors, and the grid of all the arrays.
    pub vectors: Vectors,
    /// See [`MotionField::costs`](crate::motion::MotionField::costs).
    pub costs: usize,
    /// See [`MotionField::zero_costs`](crate::motion::MotionField::zero_costs).
    pub zero_costs: usize,
    /// See [`MotionField::textures`](crate::motion::MotionField::textures).
    pub textures: usize,
    /// See [`MotionField::inconsistencies`](crate::motion::MotionField::inconsistencies).
    pub inconsistencies: Option<usize>,
}
