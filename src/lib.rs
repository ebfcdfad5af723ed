//! Block motion estimation, the 8x8 IDCT and JPEG decoding, with the same bytes from CPU and GPU.
//!
//! Everything starts from an [`Engine`], at one of three levels:
//!
//! 1. One blocking call on borrowed planes, such as [`Engine::estimate_motion`].
//! 2. A [`MotionStream`]: push frames, pull fields in order.
//! 3. [`DevicePlanes`] and a [`MotionSearch`], which stay on the device between steps.
//!
//! ```
//! use macroblock::{Engine, MotionOptions, MotionVector, PlaneBuf};
//!
//! let texture = |x: usize, y: usize| ((x * x / 7) ^ (y * y / 5)) as u8;
//! let reference = PlaneBuf::from_fn(128, 96, texture)?;
//! let current = PlaneBuf::from_fn(128, 96, |x, y| texture(x + 8, y))?;
//!
//! let options = MotionOptions::new();
//! let field = Engine::new().estimate_motion(&current.as_plane(), &reference.as_plane(), &options)?;
//! assert_eq!(field.get(3, 2).unwrap().vector, MotionVector::new(32, 0));
//! # Ok::<(), macroblock::Error>(())
//! ```

#![forbid(unsafe_code)]

pub mod analysis;
mod device_planes;
pub mod draw;
mod drivers;
mod engine;
mod idct;
mod idle;
#[cfg(feature = "jpeg")]
pub mod jpeg;
mod motion;
mod select;
#[cfg(any(feature = "opencl", feature = "wgpu-31"))]
mod sharing;
pub mod y4m;

pub use device_planes::DevicePlanes;
pub use drivers::Isolation;
pub use engine::{Engine, EngineBuilder};
pub use macroblock_conformance as conformance;
pub use macroblock_core::discovery::{DeviceLimits, Problem, ProblemKind};
pub use macroblock_core::idct::{Coefficients, QuantTable};
pub use macroblock_core::motion::{
    BlockMotion, BlockSize, Grid, Metric, MotionField, MotionOptions, MotionVector, Pair,
    Partitions, Preset, Region, Search, Subpel, Subsampling,
};
pub use macroblock_core::{
    Backend, BackendKind, DeviceInfo, DeviceType, Element, ElementType, Error, ErrorKind,
    FrameFormat, Plane, PlaneBuf, PlaneMut, Result, Sample, limits,
};
pub use motion::{Direction, MotionSearch, MotionStream, PairMotion, StreamOptions};
pub use select::{DeviceChoice, DeviceReport, DeviceStatus, Event, Report};
#[cfg(feature = "opencl")]
pub use sharing::opencl;
#[cfg(feature = "wgpu-31")]
pub use sharing::wgpu_31;

/// Runs the examples of the manual as tests.
#[cfg(doctest)]
#[doc = include_str!("../README.md")]
#[doc = include_str!("../docs/library.md")]
struct Manual;
