//! Whole jobs on video: [denoising](DenoiseOptions), [changing the frame rate](InterpolateOptions)
//! and [stabilisation](StabilizeOptions).
//!
//! A [`Job`] says what to do, and the options of each filter convert into one.
//! [`Engine::filter`](crate::Engine::filter) opens a [`Filter`] for frames in memory. With the
//! feature `video`, `Engine::filter_file` goes from one file to another and keeps the soundtrack.
//!
//! All filters take grey, YCbCr and RGB frames of 8 to 16 bits, and give the same bytes on every
//! backend. None mixes frames across a cut, or mixes a damaged frame with another. Interlaced
//! video is refused.

mod cuts;
mod denoise;
#[cfg(feature = "video")]
mod files;
mod interpolate;
mod outputs;
mod rgb;
mod running;
mod stabilize;
mod stage;

pub use denoise::DenoiseOptions;
pub use interpolate::InterpolateOptions;
pub use running::Filter;
pub use stabilize::StabilizeOptions;
pub use stage::Job;
