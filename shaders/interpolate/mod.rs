//! The kernels of frame interpolation. The `interpolate` module of `macroblock-gpu` declares them,
//! and that of `macroblock-scalar` explains each step.

use crate::flow::{BYTES, POINTS, SAMPLING};

const CELLS: &str = include_str!("cells.wgsl");
const PATCHES: &str = include_str!("patches.wgsl");

/// The small copy of a frame's luma.
pub const SHRINK: &[&str] = &[POINTS, SAMPLING, include_str!("shrink.wgsl")];
/// What one pair of frames tells about each cell.
pub const TRACK: &[&str] = &[BYTES, POINTS, CELLS, PATCHES, include_str!("track.wgsl")];
/// What the pairs before and after add to that.
pub const COURSE: &[&str] = &[POINTS, CELLS, include_str!("course.wgsl")];
/// What each cell of a new frame shows.
pub const CHOOSE: &[&str] = &[BYTES, POINTS, CELLS, PATCHES, include_str!("choose.wgsl")];
/// The samples of one of its planes.
pub const BLEND: &[&str] = &[BYTES, POINTS, include_str!("blend.wgsl")];
