//! A backend from outside macroblock: the inverse DCT, and plain exhaustive search on 8-bit frames.
//!
//! A backend implements what it can and declines the rest. Validation, streams and the schedule of
//! a search come from macroblock. `tests/conformance.rs` shows how to check and use one.

mod idct;
mod search;

use macroblock_core::idct::Idct;
use macroblock_core::motion::MotionEstimator;
use macroblock_core::{Backend, BackendKind, DeviceInfo, DeviceType};

pub struct Outside(DeviceInfo);

impl Default for Outside {
    fn default() -> Self {
        Self(DeviceInfo::new(BackendKind::External, "plain Rust", DeviceType::Cpu))
    }
}

impl Backend for Outside {
    fn info(&self) -> &DeviceInfo {
        &self.0
    }

    fn idct(&self) -> Option<&dyn Idct> {
        Some(self)
    }

    fn motion(&self) -> Option<&dyn MotionEstimator> {
        Some(self)
    }
}
