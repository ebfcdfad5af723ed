//! The library as of release 0.1.

mod backend;
#[cfg(feature = "jpeg")]
mod camera;
mod devices;
mod encoder;
mod golden_idct;
#[cfg(feature = "jpeg")]
mod golden_jpeg;
mod golden_motion;
mod naive;
mod resident;
#[cfg(feature = "opencl")]
mod share_opencl;
#[cfg(feature = "wgpu-31")]
mod share_wgpu;
mod stabiliser;
mod support;
mod types;
