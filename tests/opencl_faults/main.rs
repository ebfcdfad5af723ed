//! The library on a driver that fails: no panic, no leaked handle, no lost frame.

#![cfg(feature = "opencl")]

mod alpha;
mod calls;
mod choice;
#[cfg(feature = "video")]
mod filters;
mod loss;
mod support;
#[cfg(feature = "video")]
mod takeover;
mod threads;
