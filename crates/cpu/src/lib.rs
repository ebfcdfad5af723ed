//! The `cpu` backend of macroblock: the bytes of the `scalar` backend, with SIMD and threads.
//!
//! This crate is an internal part of `macroblock`, and has no stable API.

mod backend;
mod denoise;
mod flow;
mod idct;
mod interpolate;
mod level;
mod motion;
mod picture;
mod reshape;
mod simd;

pub use backend::Cpu;
pub use level::SimdLevel;
pub use macroblock_threads::Threads;
