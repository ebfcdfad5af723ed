//! Dense optical flow at the three levels of the API, and warping.

mod pair;
mod pixels;
mod resident;
mod stream;
mod warp;

pub use resident::FlowSearch;
pub use stream::{FlowStream, PairFlow};
pub use warp::{DeviceWarp, Warp};
