//! The motion kernels. `macroblock_core::motion::launch` has their constants and parameters.

const COMMON: &str = include_str!("common.cl");
const COST: &str = include_str!("cost.cl");
const WINDOW: &str = include_str!("window.cl");

/// Halved planes, and planes of detail.
pub const DERIVE: &[&str] = &[COMMON, include_str!("derive.cl")];
/// Exhaustive search by 8-bit SAD.
pub const TILED: &[&str] = &[COMMON, WINDOW, include_str!("tiled.cl")];
/// Any other exhaustive search.
pub const EXHAUSTIVE: &[&str] = &[COMMON, COST, WINDOW, include_str!("exhaustive.cl")];
/// Candidates and steps.
pub const REFINE: &[&str] = &[COMMON, COST, include_str!("refine.cl")];
/// The measures of a field.
pub const MEASURE: &[&str] = &[COMMON, COST, include_str!("measure.cl")];
/// Prediction and residual.
pub const COMPENSATE: &[&str] = &[COMMON, include_str!("compensate.cl")];
