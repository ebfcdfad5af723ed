//! Block motion estimation and compensation.
//!
//! [`MotionOptions`] become a [`Plan`]: a list of passes that is the same for every backend. A
//! backend supplies memory and one kernel for each kind of pass, through [`Searcher`].

mod confidence;
mod estimator;
mod field;
mod geometry;
mod guarded;
mod options;
pub mod pass;
mod plan;
mod planning;
mod schedule;

pub use estimator::{Compensation, MotionEstimator, Pair, Searcher};
pub use field::{BlockMotion, MotionField, Partitions};
pub use geometry::{BlockSize, Grid, MotionVector, Region, Subsampling};
#[doc(hidden)]
pub use guarded::Guarded;
pub use options::{Metric, MotionOptions, Preset, Search, Subpel};
pub use pass::Output;
pub use plan::Plan;
