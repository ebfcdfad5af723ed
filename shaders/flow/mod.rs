//! The kernels of dense flow and warping. The `flow` module of `macroblock-gpu` declares them, and
//! that of `macroblock-scalar` explains each step.

pub(crate) const BYTES: &str = include_str!("../bytes.wgsl");
const LEVELS: &str = include_str!("levels.wgsl");
const MATCHING: &str = include_str!("matching.wgsl");
const PATCHES: &str = include_str!("patches.wgsl");

/// Rounding, and vectors in words.
pub const POINTS: &str = include_str!("points.wgsl");
/// Reading a plane of any depth, at or between its samples. Follows [`POINTS`].
pub const SAMPLING: &str = include_str!("sampling.wgsl");

/// The levels of a frame, and their contrast.
pub const PYRAMID: &[&str] = &[BYTES, POINTS, SAMPLING, LEVELS, include_str!("pyramid.wgsl")];
/// A first match for each cell.
pub const SEED: &[&str] = &[BYTES, POINTS, LEVELS, PATCHES, MATCHING, include_str!("seed.wgsl")];
/// Better ones from other cells.
pub const SPREAD: &[&str] =
    &[BYTES, POINTS, LEVELS, PATCHES, MATCHING, include_str!("spread.wgsl")];
/// Which matches to believe.
pub const TRUST: &[&str] = &[BYTES, POINTS, LEVELS, PATCHES, include_str!("trust.wgsl")];
/// Vectors for the other cells.
pub const FILL: &[&str] = &[POINTS, LEVELS, include_str!("fill.wgsl")];
/// From cells to pixels.
pub const DENSE: &[&str] = &[POINTS, LEVELS, include_str!("dense.wgsl")];
/// The equations of a refinement.
pub const EQUATIONS: &[&str] = &[POINTS, SAMPLING, LEVELS, include_str!("equations.wgsl")];
/// Solving them.
pub const RELAX: &[&str] = &[POINTS, LEVELS, include_str!("relax.wgsl")];
/// The vectors and the confidence of the frame's pixels.
pub const FINISH: &[&str] = &[POINTS, LEVELS, include_str!("finish.wgsl")];
/// The pixels that the other frame does not show.
pub const OCCLUSION: &[&str] = &[POINTS, include_str!("occlusion.wgsl")];
/// Warping a plane.
pub const WARP: &[&str] = &[POINTS, SAMPLING, include_str!("warp.wgsl")];
