//! The kernels of denoising. The `denoise` module of `macroblock-gpu` declares them, and that of
//! `macroblock-scalar` explains each step.

use crate::flow::{POINTS, SAMPLING};

const LAYOUT: &str = include_str!("layout.wgsl");
const BLOCK: &str = include_str!("block.wgsl");
const WINDOW: &str = include_str!("window.wgsl");

/// Frames and flow into a session's memory, and results out of it.
pub const KEPT: &[&str] = &[POINTS, SAMPLING, LAYOUT, include_str!("kept.wgsl")];
/// Measuring the noise.
pub const NOISE: &[&str] = &[POINTS, LAYOUT, BLOCK, WINDOW, include_str!("noise.wgsl")];
/// Averaging along the motion, and shrinking coefficients.
pub const PASSES: &[&str] =
    &[POINTS, LAYOUT, BLOCK, WINDOW, include_str!("overlap.wgsl"), include_str!("passes.wgsl")];
