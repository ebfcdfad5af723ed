//! Motion estimation at the three levels of the API.

mod compensate;
mod pair;
mod resident;
pub(crate) mod session;
mod stream;

pub use resident::MotionSearch;
pub use stream::{MotionStream, PairMotion};
