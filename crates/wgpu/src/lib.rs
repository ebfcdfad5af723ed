//! The wgpu backend of macroblock: Vulkan, Metal, Direct3D 12 and WebGPU.
//!
//! The backend needs no optional feature of a device, but its exhaustive search is faster with
//! `SHADER_F16`.
//!
//! This crate is an internal part of `macroblock`, and has no stable API.

mod bindings;
#[cfg(target_family = "wasm")]
pub mod browser;
mod device;
mod discovery;
mod guard;
mod pipeline;
#[doc(hidden)]
pub mod sharing;
mod transfer;

pub use device::Wgpu;
pub use discovery::{Adapters, discover};
