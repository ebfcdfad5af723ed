//! The kernels of denoising. The `denoise` module of `macroblock-gpu` declares them, and that of
//! `macroblock-scalar` explains each step.

use crate::flow::{POINTS, SAMPLING};

const LAYOUT: &str = include_str!("layout.cl");
const BLOCK: &str = include_str!("block.cl");
const WINDOW: &str = include_str!("window.cl");

/// Frames and flow into a session's memory, and results out of it.
pub const KEPT: &[&str] = &[POINTS, SAMPLING, LAYOUT, include_str!("kept.cl")];
/// Measuring the noise.
pub const NOISE: &[&str] = &[POINTS, LAYOUT, BLOCK, WINDOW, include_str!("noise.cl")];
/// Averaging along the motion, and shrinking coefficients.
pub const PASSES: &[&str] =
    &[POINTS, LAYOUT, BLOCK, WINDOW, include_str!("overlap.cl"), include_str!("passes.cl")];
