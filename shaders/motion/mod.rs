//! The motion shaders. The `motion` module of `macroblock-gpu` declares them.

const COMMON: &str = concat!(include_str!("../bytes.wgsl"), include_str!("common.wgsl"));
const COST: &str = include_str!("cost.wgsl");
const BOUNDS: &str = include_str!("bounds.wgsl");
const TILES: &str = include_str!("tiled.wgsl");
const VECTORS: &str = include_str!("vectors.wgsl");
const WINDOW: &str = include_str!("window.wgsl");

/// Halved planes, and planes of detail.
pub const DERIVE: &[&str] = &[COMMON, include_str!("derive.wgsl")];
/// The range that a deep frame uses.
pub const RANGE: &[&str] = &[COMMON, include_str!("range.wgsl")];
/// Exhaustive search by 8-bit SAD.
pub const TILED: &[&str] =
    &[include_str!("strip_bytes.wgsl"), COMMON, VECTORS, WINDOW, BOUNDS, TILES];
/// The same, for a device that has 16-bit floats.
pub const TILED_FLOATS: &[&str] =
    &[include_str!("strip_floats.wgsl"), COMMON, VECTORS, WINDOW, BOUNDS, TILES];
/// Any other exhaustive search.
pub const EXHAUSTIVE: &[&str] = &[COMMON, VECTORS, WINDOW, include_str!("exhaustive.wgsl")];
/// Candidates and steps.
pub const REFINE: &[&str] = &[COMMON, VECTORS, COST, include_str!("refine.wgsl")];
/// Which vectors the reverse search bears out.
pub const TRUST: &[&str] = &[VECTORS, include_str!("trust.wgsl")];
/// Replacing the others.
pub const MEND: &[&str] = &[VECTORS, include_str!("mend.wgsl")];
/// Removing the motion that noise explains.
pub const SETTLE: &[&str] = &[VECTORS, include_str!("settle.wgsl")];
/// The measures of a field.
pub const MEASURE: &[&str] = &[COMMON, VECTORS, COST, include_str!("measure.wgsl")];
/// Prediction and residual.
pub const COMPENSATE: &[&str] = &[COMMON, VECTORS, include_str!("compensate.wgsl")];
