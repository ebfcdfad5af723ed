//! One stream for every operation over a window of frames.
//!
//! An operation supplies a [`Description`] and an [`Operation`]. The stream uploads each frame
//! once, starts results in batches, keeps their order, and moves to another backend if one fails,
//! or to a GPU that has started meanwhile.

#[cfg(feature = "jpeg")]
mod compressed;
mod open;
mod operation;
mod options;
#[cfg(feature = "jpeg")]
mod push_jpeg;
mod recipe;
mod ring;
mod running;
mod sample;
mod takeover;
#[cfg(test)]
mod tests;
mod trial;
mod window;

pub(crate) use operation::{Batch, Description, Operation};
pub use options::{Direction, StreamOptions};
pub use ring::FrameDetails;
pub(crate) use ring::{Place, Ring};
pub use running::Stream;
pub use window::Window;
