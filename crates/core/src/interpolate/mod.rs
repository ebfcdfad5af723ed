//! Frames between two others. `docs/filters.md` describes the algorithm.

pub mod constants;
mod plan;
mod schedule;
mod session;

pub use self::plan::InterpolationPlan;
pub use self::schedule::Interpolation;
pub use self::session::{Batch, Checked, Drawing, InterpolationSession, Interpolator, Link, Outer};
