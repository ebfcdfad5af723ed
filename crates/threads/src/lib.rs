//! The one pool of host threads that an engine has.
//!
//! [`Threads`] spreads work that the caller waits for, and a [`Queue`] runs jobs while the caller
//! goes on. No work on the pool may wait for a queue, since the job might need that very thread.
//!
//! This crate is an internal part of `macroblock`, and has no stable API.

mod board;
mod copy;
mod helpers;
mod pages;
mod pool;
mod queue;
mod uncached;

pub use copy::COPY_PIECE_BYTES;
pub use pages::prefer_large_pages;
pub use pool::Threads;
pub use queue::{Job, Queue};
pub use uncached::copy_uncached;
