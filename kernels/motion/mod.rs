//! The motion kernels. The `motion` module of `macroblock-gpu` declares them.

const COMMON: &str = include_str!("common.cl");
const COST: &str = include_str!("cost.cl");
const VECTORS: &str = include_str!("vectors.cl");
const WINDOW: &str = include_str!("window.cl");

/// Halved planes, and planes of detail.
pub const DERIVE: &[&str] = &[COMMON, include_str!("derive.cl")];
/// Exhaustive search by 8-bit SAD.
pub const TILED: &[&str] = &[COMMON, VECTORS, WINDOW, include_str!("tiled.cl")];
/// Any other exhaustive search.
pub const EXHAUSTIVE: &[&str] = &[COMMON, VECTORS, COST, WINDOW, include_str!("exhaustive.cl")];
/// Candidates and steps.
pub const REFINE: &[&str] = &[COMMON, VECTORS, COST, include_str!("refine.cl")];
/// The measures of a field.
pub const MEASURE: &[&str] = &[COMMON, VECTORS, COST, include_str!("measure.cl")];
/// Prediction and residual.
pub const COMPENSATE: &[&str] = &[COMMON, VECTORS, include_str!("compensate.cl")];
