//! The `opencl` backend.

use std::sync::Arc;

use macroblock_core::idct::Idct;
use macroblock_core::kernels::Schedules;
use macroblock_core::memory::{PlaneShape, Planes};
use macroblock_core::motion::MotionEstimator;
use macroblock_core::picture::Pictures;
use macroblock_core::{Backend, DeviceInfo, Result};

use crate::cl::{Context, Queue};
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
        let (found, id) = discovery::device(index)?;
        let context = Context::new(id)?;
        let compute = Queue::new(&context)?;
        Ok(Self::on(Device::new(found, context, compute)?))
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
