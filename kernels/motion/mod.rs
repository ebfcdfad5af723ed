//! The motion kernels. The `motion` module of `macroblock-gpu` declares them.

const COMMON: &str = concat!(include_str!("../bytes.cl"), include_str!("common.cl"));
const COST: &str = include_str!("cost.cl");
const VECTORS: &str = include_str!("vectors.cl");
const WINDOW: &str = include_str!("window.cl");

/// Halved planes, and planes of detail.
pub const DERIVE: &[&str] = &[COMMON, include_str!("derive.cl")];
/// The range that a deep frame uses.
pub const RANGE: &[&str] = &[COMMON, include_str!("range.cl")];
/// Exhaustive search by 8-bit SAD.
pub const TILED: &[&str] =
    &[COMMON, VECTORS, WINDOW, include_str!("bounds.cl"), include_str!("tiled.cl")];
/// Any other exhaustive search.
pub const EXHAUSTIVE: &[&str] = &[COMMON, VECTORS, WINDOW, include_str!("exhaustive.cl")];
/// Candidates and steps.
pub const REFINE: &[&str] = &[COMMON, VECTORS, COST, include_str!("refine.cl")];
/// Which vectors the reverse search bears out.
pub const TRUST: &[&str] = &[VECTORS, include_str!("trust.cl")];
/// Replacing the others.
pub const MEND: &[&str] = &[VECTORS, include_str!("mend.cl")];
/// Removing the motion that noise explains.
pub const SETTLE: &[&str] = &[VECTORS, include_str!("settle.cl")];
/// The measures of a field.
pub const MEASURE: &[&str] = &[COMMON, VECTORS, COST, include_str!("measure.cl")];
/// Prediction and residual.
pub const COMPENSATE: &[&str] = &[COMMON, VECTORS, include_str!("compensate.cl")];
