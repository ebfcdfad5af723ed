//! Motion estimation on Intel's fixed-function hardware: `cl_intel_motion_estimation`.
//!
//! Only the vectors are taken from it. Its residuals have a scale that differs between drivers, so
//! the plan's ordinary last pass measures the costs.

mod calibration;
mod estimator;
mod search;

pub(crate) use estimator::is_advertised;
pub(crate) use search::Vme;
