//! All that the GPU backends of macroblock share.
//!
//! A runtime, such as OpenCL, supplies a [`Device`](device::Device). An operation declares its
//! [`Kernel`]s, keeps its data in [`Slots`], and records launches through a [`Gpu`]. Results come
//! back as [`Ticket`]s. `motion/compensate.rs` is a short example of an operation.
//!
//! This crate is an internal part of `macroblock`, and has no stable API.

#![forbid(unsafe_code)]

mod backend;
mod cache;
mod copies;
mod denoise;
pub mod device;
pub mod entropy;
mod executor;
mod flow;
mod gpu;
mod idct;
mod interpolate;
pub mod kernel;
mod lock;
pub mod motion;
mod picture;
mod planes;
mod programs;
mod reshape;
mod scratch;
mod slots;
mod ticket;

pub use backend::GpuBackend;
pub use cache::Cache;
pub use copies::HostCopies;
pub use executor::{Extent, Launches};
pub use gpu::Gpu;
pub use kernel::{Binding, Kernel};
pub use lock::lock;
pub use planes::{GpuPlanes, Image, row_pitch};
pub use programs::Program;
pub use scratch::{Scratch, recycled};
pub use slots::{DeviceRows, Slots, Transfer, View};
pub use ticket::Ticket;
