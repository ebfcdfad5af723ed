//! The `scalar` backend: the specification of every result, written to be read.
//!
//! It shares no arithmetic with the fast backends, so that a mistake in one shows as a difference.
//!
//! This crate is an internal part of `macroblock`, and has no stable API.

#![forbid(unsafe_code)]

mod compensate;
mod denoise;
mod flow;
mod grid;
mod idct;
mod interpolate;
mod matching;
mod mend;
mod picture;
mod pyramid;
mod reshape;
mod search;
mod searcher;

use macroblock_core::denoise::Denoiser;
use macroblock_core::flow::FlowEstimator;
use macroblock_core::idct::Idct;
use macroblock_core::interpolate::Interpolator;
use macroblock_core::motion::MotionEstimator;
use macroblock_core::picture::Pictures;
use macroblock_core::{Backend, BackendKind, DeviceInfo, DeviceType};

pub use picture::{deep_pixels, deep_planes};
pub use reshape::reshaped;

/// The backend that the others are compared with. It is slow, and uses one thread.
#[derive(Clone, Debug)]
pub struct Scalar {
    info: DeviceInfo,
}

impl Default for Scalar {
    fn default() -> Self {
        Self { info: DeviceInfo::new(BackendKind::Scalar, "reference code", DeviceType::Cpu) }
    }
}

impl Backend for Scalar {
    fn info(&self) -> &DeviceInfo {
        &self.info
    }

    fn idct(&self) -> Option<&dyn Idct> {
        Some(self)
    }

    fn motion(&self) -> Option<&dyn MotionEstimator> {
        Some(self)
    }

    fn denoiser(&self) -> Option<&dyn Denoiser> {
        Some(self)
    }

    fn flow(&self) -> Option<&dyn FlowEstimator> {
        Some(self)
    }

    fn interpolator(&self) -> Option<&dyn Interpolator> {
        Some(self)
    }

    fn pictures(&self) -> Option<&dyn Pictures> {
        Some(self)
    }
}
