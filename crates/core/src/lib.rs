//! Traits, plain types and validation shared by every macroblock backend.
//!
//! Applications use the `macroblock` crate. This one is for writing a backend: implement
//! [`Backend`], and the operations that it can run.
//!
//! Input is validated by the constructors of the types that a backend receives, so a backend
//! reports only what a caller could not foresee, such as a lost device.

#![forbid(unsafe_code)]

mod backend;
pub mod cache;
pub mod discovery;
mod error;
mod format;
pub mod idct;
#[doc(hidden)]
pub mod kernels;
pub mod limits;
pub mod memory;
pub mod motion;
pub mod picture;
mod plane;

pub use backend::{Backend, BackendKind, DeviceInfo, DeviceType};
pub use error::{Error, ErrorKind, Result};
pub use format::{Element, ElementType, FrameFormat, Sample};
pub use plane::{Plane, PlaneBuf, PlaneMut};
