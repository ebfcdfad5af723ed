//! What release 0.2 added to the library.

mod analysis;
mod filters;
mod flow;
mod frames;
#[cfg(feature = "image")]
mod image;
#[cfg(feature = "ndarray")]
mod ndarray;
mod scene;
#[cfg(feature = "serde")]
mod serde;
mod support;
#[cfg(feature = "jpeg")]
mod tensors;
#[cfg(feature = "video")]
mod video;
