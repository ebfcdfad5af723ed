//! One stream for every operation over a window of frames.
//!
//! An operation supplies a [`Description`] and an [`Operation`]. The stream uploads each frame
//! once, starts results in batches, keeps their order, and moves to another backend if one fails.

#[cfg(feature = "jpeg")]
mod compressed;
mod operation;
mod options;
#[cfg(feature = "jpeg")]
mod push_jpeg;
mod ring;
mod running;
#[cfg(test)]
mod tests;
mod window;

pub(crate) use operation::{Batch, Description, Operation};
pub use options::{Direction, StreamOptions};
pub use ring::FrameDetails;
pub(crate) use ring::{Place, Ring};
pub use running::Stream;
pub use window::Window;
