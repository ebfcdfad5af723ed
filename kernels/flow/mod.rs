//! The kernels of dense flow and warping. The `flow` module of `macroblock-gpu` declares them, and
//! that of `macroblock-scalar` explains each step.

pub(crate) const BYTES: &str = include_str!("../bytes.cl");
const LEVELS: &str = include_str!("levels.cl");
const MATCHING: &str = include_str!("matching.cl");
const PATCHES: &str = include_str!("patches.cl");

/// Rounding, and vectors in words.
pub const POINTS: &str = include_str!("points.cl");
/// Reading a plane of any depth, at or between its samples. Follows [`POINTS`].
pub const SAMPLING: &str = include_str!("sampling.cl");

/// The levels of a frame, and their contrast.
pub const PYRAMID: &[&str] = &[BYTES, POINTS, SAMPLING, LEVELS, include_str!("pyramid.cl")];
/// A first match for each cell.
pub const SEED: &[&str] = &[BYTES, POINTS, LEVELS, PATCHES, MATCHING, include_str!("seed.cl")];
/// Better ones from other cells.
pub const SPREAD: &[&str] = &[BYTES, POINTS, LEVELS, PATCHES, MATCHING, include_str!("spread.cl")];
/// Which matches to believe.
pub const TRUST: &[&str] = &[BYTES, POINTS, LEVELS, PATCHES, include_str!("trust.cl")];
/// Vectors for the other cells.
pub const FILL: &[&str] = &[POINTS, LEVELS, include_str!("fill.cl")];
/// From cells to pixels.
pub const DENSE: &[&str] = &[POINTS, LEVELS, include_str!("dense.cl")];
/// The equations of a refinement.
pub const EQUATIONS: &[&str] = &[POINTS, SAMPLING, LEVELS, include_str!("equations.cl")];
/// Solving them.
pub const RELAX: &[&str] = &[POINTS, LEVELS, include_str!("relax.cl")];
/// The vectors and the confidence of the frame's pixels.
pub const FINISH: &[&str] = &[POINTS, LEVELS, include_str!("finish.cl")];
/// The pixels that the other frame does not show.
pub const OCCLUSION: &[&str] = &[POINTS, include_str!("occlusion.cl")];
/// Warping a plane.
pub const WARP: &[&str] = &[POINTS, SAMPLING, include_str!("warp.cl")];
