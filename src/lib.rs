//! Finds the motion in video and does the jobs that rest on it: optical flow, shots, camera motion,
//! denoising, interpolation and stabilisation. It also has the 8x8 IDCT and a JPEG decoder. OpenCL,
//! wgpu, SIMD and scalar backends give the same bytes, and work falls back from one that fails.
//!
//! Everything starts from an [`Engine`]. Make one and keep it: it holds the threads and the devices.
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
//! # Jobs
//!
//! Most come at three levels: one blocking call, a stream that takes frames and gives results in
//! order, and [`DevicePlanes`], which stay on the device between steps.
//!
//! | Job | One call | A clip | On the device |
//! |---|---|---|---|
//! | Block motion | [`Engine::estimate_motion`] | [`MotionStream`] | [`MotionSearch`] |
//! | Compensation | [`Engine::predict`], [`Engine::residual`] | | [`MotionSearch`] |
//! | Dense flow | [`Engine::flow`] | [`FlowStream`] | [`FlowSearch`] |
//! | Warping | [`Engine::warp`], [`Engine::warp_frame`] | | [`Engine::warp_resident`] |
//! | Shots, camera motion, activity | | [`analysis`] | |
//! | Denoising, interpolation, stabilisation | `Engine::filter_file` | [`filter`] | |
//! | The IDCT | [`Engine::idct`] | | [`DevicePlanes::idct`] |
//! | JPEG | `Engine::decode_jpeg`, `Engine::decode_tensor` | `jpeg::JpegStream` | `Engine::decode_jpeg_resident` |
//!
//! [`draw`] paints fields and flow, and [`y4m`] reads and writes uncompressed video.
//!
//! # Pictures
//!
//! A [`Plane`] borrows samples of 8 to 16 bits, and a [`PlaneBuf`] owns them. A [`Frame`] is planes
//! with their colour, number and time. Motion is measured on luma, and calls refuse a plane that they
//! can tell is RGB. [`PlaneBuf::luma_of`] gives the luma of packed pixels, and [`Frame::luma`] that
//! of any frame.
//!
//! # Directions and units
//!
//! x is to the right and y is down, and a size is the width and then the height. Frames are counted
//! from 0, and times are seconds from the first frame.
//!
//! | Result | Leads | In |
//! |---|---|---|
//! | [`MotionVector`] | From a block of the current frame to its match in the reference. A stream's reference is the frame before, so vectors point against the motion | Quarter pixels, or [pixels](MotionVector::to_pixels) |
//! | [`Flow`] | From a pixel of the first frame to its place in the second. A stream's second is the frame after | Pixels, or [32nds](Flow::vectors) |
//! | [`Warp`] | From a pixel of the result to its place in the source | Pixels |
//! | [`analysis::CameraMotion`] | From the reference to the current frame, as the picture moves | Pixels, and degrees clockwise |
//!
//! # Errors
//!
//! The library prints nothing, and does not panic on bad input or on a driver's error. An [`Error`]
//! has a message for people and an [`ErrorKind`] for programs. What an engine works around is an
//! [`Event`].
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
//! | `image` | no | The module `image`: pictures of the `image` crate, version 0.25 |
//! | `ndarray` | no | The module `ndarray`: arrays of the `ndarray` crate, version 0.17 |
//! | `serde` | no | `Serialize` and `Deserialize` for the options of motion, flow and the filters, and for [what analysis finds](analysis::Findings), less its fields of vectors |
//! | `wgpu-31` | no | The module `wgpu_31`, for sharing a device |
//!
//! Serialised options have the names and values of the command's flags, as in `{"block": "16x8",
//! "subpel": 2, "region": [0, 0, 640, 360]}` or `{"fps": [60000, 1001]}`. A missing key has its default,
//! and an unknown one is an error. The call that takes the options checks their ranges.
//!
//! # Stability
//!
//! The results of the IDCT, exhaustive search, compensation and the decoding of undamaged JPEG are
//! fixed for good. The pyramid search, flow, the filters and analysis give the same on all backends
//! within a release, and may improve between releases. `CHANGELOG.md` has each change that breaks a
//! program, with its upgrade step.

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
#[cfg(feature = "image")]
pub mod image;
#[cfg(feature = "jpeg")]
pub mod jpeg;
mod motion;
#[cfg(feature = "ndarray")]
pub mod ndarray;
mod pool;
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
#[cfg_attr(feature = "video", doc = include_str!("../docs/library.md"))]
#[doc = include_str!("../docs/filters.md")]
#[doc = include_str!("../docs/analysis.md")]
#[cfg_attr(feature = "jpeg", doc = include_str!("../docs/jpeg.md"))]
struct Manual;
