//! Motion estimation at the three levels of the API.

mod compensate;
mod pair;
mod resident;
mod session;
mod stream;

pub use resident::MotionSearch;
pub use stream::{Direction, MotionStream, PairMotion, StreamOptions};

use crate::idle::Idle;

/// The memory that an engine keeps between blocking calls.
#[derive(Default)]
pub(crate) struct IdleSessions {
    pairs: Idle<pair::PairSession>,
    compensations: Idle<compensate::CompensationSession>,
}
