//! Every operation on one device, as a [`Backend`].

use std::any::Any;

use macroblock_core::denoise::Denoiser;
use macroblock_core::flow::FlowEstimator;
use macroblock_core::idct::Idct;
use macroblock_core::interpolate::Interpolator;
use macroblock_core::memory::{PlaneShape, Planes};
use macroblock_core::motion::MotionEstimator;
use macroblock_core::picture::Pictures;
use macroblock_core::{Backend, DeviceInfo, Result};

use crate::gpu::Gpu;
use crate::idct::GpuIdct;
use crate::motion::{GpuMotion, HardwareSearch};
use crate::planes::GpuPlanes;

/// The backend of any GPU runtime. It compiles each kernel when that is first needed.
pub struct GpuBackend {
    gpu: Gpu,
    idct: GpuIdct,
    motion: GpuMotion,
}

impl GpuBackend {
    /// The backend on `gpu`, which may have hardware that searches for motion.
    pub fn new(gpu: Gpu, hardware: Option<Box<dyn HardwareSearch>>) -> Self {
        Self { idct: GpuIdct::new(&gpu), motion: GpuMotion { gpu: gpu.clone(), hardware }, gpu }
    }

    /// The device of a backend, if that is one of these.
    pub fn gpu_of(backend: &dyn Backend) -> Option<&Gpu> {
        (backend as &dyn Any).downcast_ref().map(|backend: &Self| &backend.gpu)
    }
}

impl Backend for GpuBackend {
    fn info(&self) -> &DeviceInfo {
        self.gpu.info()
    }

    fn planes(&self, shape: PlaneShape, count: usize) -> Result<Box<dyn Planes>> {
        Ok(Box::new(GpuPlanes::new(&self.gpu, shape, count)?))
    }

    fn idct(&self) -> Option<&dyn Idct> {
        Some(&self.idct)
    }

    fn motion(&self) -> Option<&dyn MotionEstimator> {
        Some(&self.motion)
    }

    fn denoiser(&self) -> Option<&dyn Denoiser> {
        Some(&self.gpu)
    }

    fn flow(&self) -> Option<&dyn FlowEstimator> {
        Some(&self.gpu)
    }

    fn interpolator(&self) -> Option<&dyn Interpolator> {
        Some(&self.gpu)
    }

    fn pictures(&self) -> Option<&dyn Pictures> {
        Some(&self.gpu)
    }

    fn finish(&self) -> Result<()> {
        self.gpu.finish()
    }
}
