//! The `cpu` backend.

use macroblock_core::denoise::Denoiser;
use macroblock_core::flow::FlowEstimator;
use macroblock_core::idct::Idct;
use macroblock_core::interpolate::Interpolator;
use macroblock_core::memory::{HostPlanes, PlaneShape, Planes};
use macroblock_core::motion::MotionEstimator;
use macroblock_core::picture::Pictures;
use macroblock_core::{Backend, BackendKind, DeviceInfo, DeviceType, Result};

use crate::{SimdLevel, Threads};

/// The backend that uses SIMD and threads.
#[derive(Clone, Debug)]
pub struct Cpu {
    info: DeviceInfo,
    level: SimdLevel,
    threads: Threads,
}

impl Cpu {
    /// A backend at the given level, on the given pool.
    pub fn new(level: SimdLevel, threads: Threads) -> Self {
        let name = match threads.count() {
            1 => format!("{level}, 1 thread"),
            count => format!("{level}, {count} threads"),
        };
        Self { info: DeviceInfo::new(BackendKind::Cpu, name, DeviceType::Cpu), level, threads }
    }

    /// The vector instructions in use.
    pub fn level(&self) -> SimdLevel {
        self.level
    }

    /// The pool that work runs on.
    pub fn threads(&self) -> &Threads {
        &self.threads
    }
}

impl Default for Cpu {
    fn default() -> Self {
        Self::new(SimdLevel::best(), Threads::new(0))
    }
}

impl Backend for Cpu {
    fn info(&self) -> &DeviceInfo {
        &self.info
    }

    fn planes(&self, shape: PlaneShape, count: usize) -> Result<Box<dyn Planes>> {
        Ok(Box::new(HostPlanes::new(shape, count, crate::motion::margin_for(shape))?))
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

    fn idct(&self) -> Option<&dyn Idct> {
        Some(self)
    }

    fn interpolator(&self) -> Option<&dyn Interpolator> {
        Some(self)
    }

    fn pictures(&self) -> Option<&dyn Pictures> {
        Some(self)
    }
}
