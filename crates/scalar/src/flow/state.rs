//! What the steps hand on to each other.

use crate::grid::{Grid, Vector};

/// What is known about a cell's match.
#[derive(Clone, Copy, Default)]
pub(super) struct Verdict {
    /// In eighths of a pixel.
    pub(super) vector: Vector,
    /// In halves.
    pub(super) trust: i32,
    pub(super) confidence: i32,
    /// The grey level in the middle of the cell.
    pub(super) brightness: i32,
}

/// What is known about one side of one level.
#[derive(Clone, Default)]
pub(super) struct Side {
    /// The side's own frame.
    pub(super) samples: Grid<i32>,
    pub(super) contrast: Grid<i32>,
    /// Each cell's match in whole pixels.
    pub(super) whole: Grid<Vector>,
    pub(super) verdicts: Grid<Verdict>,
    pub(super) filled: Grid<Vector>,
    /// Each cell's mean error, once it has its last vector.
    pub(super) noise: Grid<i32>,
    pub(super) dense: Grid<Vector>,
}

/// One side's result.
pub(super) struct Found {
    pub(super) vectors: Grid<Vector>,
    pub(super) confidence: Grid<i32>,
}
