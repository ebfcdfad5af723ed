//! Denoising, as a backend gets it. `docs/filters.md` describes the algorithm.

pub mod constants;
mod plan;
mod session;

pub use self::plan::{DenoisePlan, Reach};
pub use self::session::{DenoiseSession, Denoiser};
