//! Frames between two others.
//!
//! The presets study motion in a copy of at most 0.25, 0.6 or 1 million pixels, in 2, 4 or 6
//! passes.
//!
//! 1. The luma is halved to the preset's size, and gets dense flow both ways. Every eighth pixel
//!    has a cell, which improves its vector by matching the 16x16 samples around it.
//! 2. The pairs before and after tell how each cell's speed changes, so paths curve. A cell that
//!    matches far better in its other neighbour is about to be covered, or has just been uncovered.
//!    It goes on as it came, and is drawn from the frame that shows it. Samples that stay the same
//!    while the scene moves, in two pairs running, are fixed text or a logo.
//! 3. Each cell of a new frame weighs five motions: none, and two from each frame. Weights fall
//!    with the square of the mismatch, so unknown motion fades instead of tearing. What moves by
//!    itself goes in front, and what is fixed holds its cells still.
//! 4. The overlapping windows of the cells are sampled bicubically from the full frames, and
//!    blended.

pub mod constants;
mod plan;
mod schedule;
mod session;

pub use self::plan::InterpolationPlan;
pub use self::schedule::Interpolation;
pub use self::session::{Batch, Checked, Drawing, InterpolationSession, Interpolator, Link, Outer};
