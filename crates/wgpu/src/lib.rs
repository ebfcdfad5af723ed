//! The wgpu backend of macroblock: Vulkan, Metal and Direct3D 12.
//!
//! The backend needs no optional feature of a device, but its exhaustive search is faster with
//! `SHADER_F16`.
//!
//! This crate is an internal part of `macroblock`, and has no stable API.

mod backend;
mod commands;
mod discovery;
mod gpu;
mod launcher;
mod pipeline;
mod planes;
mod searcher;
#[doc(hidden)]
pub mod sharing;
mod slots;
mod transfer;
mod unroll;

pub use backend::Wgpu;
pub use discovery::discover;
