//! The OpenCL backend of macroblock.
//!
//! The OpenCL library is loaded by the first call of [`discover`], so a program that uses this
//! crate also starts where none is installed. The kernels need OpenCL 1.2.
//!
//! This crate is an internal part of `macroblock`, and has no stable API.

mod cl;
mod device;
mod discovery;
mod kernel;
mod queues;
mod registry;
#[doc(hidden)]
pub mod sharing;
mod transfer;
mod vme;

pub use device::OpenCl;
pub use discovery::discover;
pub use registry::{Registration, registrations};
