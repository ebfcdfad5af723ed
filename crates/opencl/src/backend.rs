//! The `opencl` backend.

use std::sync::Arc;

use macroblock_core::cache::Cache;
use macroblock_core::idct::Idct;
use macroblock_core::kernels::Schedules;
use macroblock_core::memory::{PlaneShape, Planes};
use macroblock_core::motion::MotionEstimator;
use macroblock_core::picture::Pictures;
use macroblock_core::{Backend, DeviceInfo, DeviceType, Result};

use crate::cl::{Context, Queue, sys};
use crate::device::Device;
use crate::discovery;
use crate::launcher::ClLauncher;
use crate::planes::ClPlanes;

/// The backend that runs on one OpenCL device.
#[derive(Debug)]
pub struct OpenCl {
    pub(crate) device: Arc<Device>,
    schedules: Schedules,
}

impl OpenCl {
    /// Opens the device at `index` in what [`discover`](crate::discover) found. Kernels are built
    /// when they are first needed.
    ///
    /// # Errors
    /// There is no such device, it is unsuitable, or its driver fails.
    pub fn open(index: usize) -> Result<Self> {
        Self::open_cached(index, None)
    }

    /// Like [`open`](Self::open), keeping compiled kernels in `cache` between runs.
    ///
    /// # Errors
    /// As for [`open`](Self::open).
    pub fn open_cached(index: usize, cache: Option<&Cache>) -> Result<Self> {
        let (found, id) = discovery::device(index)?;
        let context = Context::new(id)?;
        let compute = Queue::new(&context)?;
        let mut device = Device::new(found, context, compute)?;
        // PoCL has a cache of its own, and takes seconds longer when asked for a binary.
        if let Some(cache) = cache.filter(|_| found.info.device_type != DeviceType::Software) {
            let DeviceInfo { name, driver, .. } = &found.info;
            let identity = format!("{name}\n{driver}\n{}", id.text(sys::CL_DEVICE_VERSION)?);
            device.programs.save_in(cache.clone(), identity);
        }
        Ok(Self::on(device))
    }

    pub(crate) fn on(device: Device) -> Self {
        let device = Arc::new(device);
        Self { schedules: Schedules::new(Arc::new(ClLauncher::new(&device))), device }
    }
}

impl Backend for OpenCl {
    fn info(&self) -> &DeviceInfo {
        &self.device.info
    }

    fn planes(&self, shape: PlaneShape, count: usize) -> Result<Box<dyn Planes>> {
        Ok(Box::new(ClPlanes::new(&self.device, shape, count)?))
    }

    fn idct(&self) -> Option<&dyn Idct> {
        Some(&self.schedules)
    }

    fn pictures(&self) -> Option<&dyn Pictures> {
        Some(&self.schedules)
    }

    fn motion(&self) -> Option<&dyn MotionEstimator> {
        Some(self)
    }

    fn finish(&self) -> Result<()> {
        self.device.finish()
    }
}
