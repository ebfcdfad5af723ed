//! The two host backends of macroblock.
//!
//! [`Scalar`] is short, slow and readable: it specifies every result. [`Cpu`] gives the same bytes
//! with SIMD and threads. They share no arithmetic.
//!
//! This crate is an internal part of `macroblock`, and has no stable API.

mod backend;
mod idct;
mod level;
mod motion;
mod picture;
mod scalar;
mod threads;

pub use backend::Cpu;
pub use level::SimdLevel;
pub use scalar::Scalar;
pub use threads::Threads;
