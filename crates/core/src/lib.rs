//! Traits, plain types and validation shared by every macroblock backend.
//!
//! Applications use the `macroblock` crate. This one is for writing a backend: implement
//! [`Backend`], and the operations that it can run.
//!
//! Input is validated by the constructors of the types that a backend receives, so a backend
//! reports only what a caller could not foresee, such as a lost device.
//!
//! What these pages show is stable. Items that are hidden from them serve macroblock's own
//! backends, and may change in any release.
//!
//! ```
//! use macroblock_core::{Backend, BackendKind, DeviceInfo, DeviceType};
//!
//! /// A backend that has memory, and no operation yet.
//! struct Board(DeviceInfo);
//!
//! impl Backend for Board {
//!     fn info(&self) -> &DeviceInfo {
//!         &self.0
//!     }
//! }
//!
//! let board = Board(DeviceInfo::new(BackendKind::External, "my board", DeviceType::Other));
//! assert!(board.idct().is_none() && board.motion().is_none());
//! ```

#![forbid(unsafe_code)]

mod backend;
mod constants;
#[doc(hidden)]
pub mod denoise;
#[doc(hidden)]
pub mod discovery;
mod error;
pub mod flow;
mod format;
pub mod frame;
pub mod idct;
#[doc(hidden)]
pub mod interpolate;
pub mod limits;
pub mod memory;
pub mod motion;
#[doc(hidden)]
pub mod picture;
mod plane;
#[cfg(feature = "serde")]
mod serialized;

pub use backend::{Backend, BackendKind, DeviceInfo, DeviceType};
pub use error::{Error, ErrorKind, Result};
pub use format::{Element, ElementType, FrameFormat, Sample};
pub use plane::{Plane, PlaneBuf, PlaneMut};
