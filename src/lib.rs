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
//!
//! Dense flow has the same three: [`Engine::flow`], a [`FlowStream`] and a [`FlowSearch`].
//! [`analysis`] finds camera motion and scene cuts in the fields, [`draw`] paints them, and [`y4m`]
//! reads and writes uncompressed video. [`filter`] does whole jobs on a video.
//!
//! # Features
//!
//! | Feature | Default | Adds |
//! |---|---|---|
//! | `opencl` | yes | The OpenCL backend, and the module `opencl` for sharing a context |
//! | `wgpu` | yes | The Vulkan, Metal and Direct3D 12 backend |
//! | `jpeg` | yes | The module `jpeg`, and the calls that decode |
//! | `formats` | no | The module `formats`: PNG, PNM, NumPy arrays and `.flo` |
//! | `video` | no | The module `video`: frames from and to any file, pipe, folder or URL |
//! | `wgpu-31` | no | The module `wgpu_31`, for sharing a device |
//!
//! # Stability
//!
//! All that these pages show keeps working in later releases. The results of the IDCT, exhaustive
//! search, compensation and the decoding of undamaged JPEG are fixed for good. The pyramid search
//! gives the same field on all backends within a release, and may improve between releases.

#![forbid(unsafe_code)]
#![warn(missing_debug_implementations, unnameable_types, clippy::missing_errors_doc)]

pub mod analysis;
mod device_planes;
pub mod draw;
mod drivers;
mod engine;
pub mod filter;
mod flow;
#[cfg(feature = "formats")]
pub mod formats;
mod idct;
mod idle;
#[cfg(feature = "jpeg")]
pub mod jpeg;
mod motion;
#[doc(hidden)]
pub mod scene;
mod select;
#[cfg(any(feature = "opencl", feature = "wgpu-31"))]
mod sharing;
mod stream;
#[cfg(feature = "video")]
pub mod video;

pub use device_planes::DevicePlanes;
pub use drivers::{Isolation, has_inherited_drivers};
pub use engine::{Engine, EngineBuilder};
pub use flow::{DeviceWarp, FlowSearch, FlowStream, PairFlow, Warp};
#[doc(inline)]
pub use macroblock_conformance as conformance;
pub use macroblock_core::discovery::{DeviceLimits, Problem, ProblemKind};
pub use macroblock_core::flow::{Flow, FlowOptions};
#[doc(inline)]
pub use macroblock_core::frame::{self, Frame};
pub use macroblock_core::idct::{Coefficients, QuantTable, Scale};
pub use macroblock_core::motion::{
    BlockMotion, BlockSize, Grid, Metric, MotionField, MotionOptions, MotionVector, Pair,
    Partitions, Preset, Region, Search, Subpel, Subsampling,
};
pub use macroblock_core::{
    Backend, BackendKind, DeviceInfo, DeviceType, Element, ElementType, Error, ErrorKind,
    FrameFormat, Plane, PlaneBuf, PlaneMut, Result, Sample, limits,
};
#[doc(inline)]
pub use macroblock_formats::y4m;
pub use motion::{MotionSearch, MotionStream, PairMotion};
pub use select::{DeviceChoice, DeviceReport, DeviceStatus, Event, Report};
#[cfg(feature = "opencl")]
pub use sharing::opencl;
#[cfg(feature = "wgpu-31")]
pub use sharing::wgpu_31;
pub use stream::{Direction, FrameDetails, Stream, StreamOptions, Window};

/// Runs the examples of the manual as tests.
#[cfg(doctest)]
#[doc = include_str!("../README.md")]
#[doc = include_str!("../docs/library.md")]
#[doc = include_str!("../docs/flow.md")]
#[doc = include_str!("../docs/analysis.md")]
#[cfg_attr(feature = "jpeg", doc = include_str!("../docs/jpeg.md"))]
#[cfg_attr(feature = "jpeg", doc = include_str!("../docs/tensors.md"))]
#[cfg_attr(feature = "jpeg", doc = include_str!("../docs/gpu-jpeg.md"))]
#[cfg_attr(feature = "video", doc = include_str!("../docs/video.md"))]
#[cfg_attr(feature = "video", doc = include_str!("../docs/filters.md"))]
#[cfg_attr(all(feature = "opencl", feature = "wgpu-31"), doc = include_str!("../docs/sharing.md"))]
struct Manual;
