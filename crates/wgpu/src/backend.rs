//! An opened device as a [`Backend`].

use std::fmt;
use std::sync::Arc;

use macroblock_core::cache::Cache;
use macroblock_core::idct::Idct;
use macroblock_core::kernels::Schedules;
use macroblock_core::memory::{PlaneShape, Planes};
use macroblock_core::motion::MotionEstimator;
use macroblock_core::picture::Pictures;
use macroblock_core::{Backend, DeviceInfo, Result};

use crate::discovery::{self, describe};
use crate::gpu::Gpu;
use crate::launcher::GpuLauncher;
use crate::planes::GpuPlanes;

/// The backend on one wgpu device.
pub struct Wgpu {
    pub(crate) gpu: Arc<Gpu>,
    info: DeviceInfo,
    schedules: Schedules,
}

impl Wgpu {
    /// Opens the adapter at `index` in what [`discover`](crate::discover) found. Shaders are
    /// compiled when they are first needed.
    ///
    /// # Errors
    /// There is no such adapter, it is unsuitable, or its driver fails.
    pub fn open(index: usize) -> Result<Self> {
        Self::open_with(index, None, usize::MAX)
    }

    /// Like [`open`](Self::open), keeping compiled shaders in `cache` between runs where the driver
    /// allows, and copying uploads on no more than `threads` threads.
    ///
    /// # Errors
    /// As for [`open`](Self::open).
    pub fn open_with(index: usize, cache: Option<&Cache>, threads: usize) -> Result<Self> {
        let mut gpu = discovery::open(index)?;
        let can_save = gpu.device.features().contains(wgpu::Features::PIPELINE_CACHE);
        (gpu.cache, gpu.threads) = (cache.filter(|_| can_save).cloned(), threads);
        Ok(Self::new(gpu))
    }

    pub(crate) fn new(gpu: Gpu) -> Self {
        let gpu = Arc::new(gpu);
        let schedules = Schedules::new(Arc::new(GpuLauncher(Arc::clone(&gpu))));
        Self { info: describe(&gpu.device.adapter_info()), schedules, gpu }
    }
}

impl Backend for Wgpu {
    fn info(&self) -> &DeviceInfo {
        &self.info
    }

    fn planes(&self, shape: PlaneShape, count: usize) -> Result<Box<dyn Planes>> {
        Ok(Box::new(GpuPlanes::new(&self.gpu, shape, count)?))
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
        self.gpu.finish()
    }
}

impl fmt::Debug for Wgpu {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Wgpu({})", self.info.name)
    }
}
