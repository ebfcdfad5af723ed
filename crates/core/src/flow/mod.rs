//! Dense optical flow, and warping by it. `docs/flow.md` describes the algorithm.

#[doc(hidden)]
pub mod constants;
mod estimator;
mod field;
mod options;
#[doc(hidden)]
pub mod plan;
mod warp;

#[doc(hidden)]
pub use self::estimator::{FlowEstimator, FlowSession, FlowTargets};
pub use self::field::Flow;
pub use self::options::FlowOptions;
#[doc(hidden)]
pub use self::warp::{FixedMatrix, Mapping, WarpJob};
