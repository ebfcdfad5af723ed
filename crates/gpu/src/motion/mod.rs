//! Block motion estimation and compensation.

mod compensate;
mod exhaustive;
mod fields;
mod hardware;
mod kernels;
mod mend;
mod passes;
mod searcher;
mod stage;
mod tiling;

pub use fields::Fields;
pub use hardware::{HardwarePass, HardwareSearch};
pub use kernels::Array;
pub(crate) use searcher::GpuMotion;
