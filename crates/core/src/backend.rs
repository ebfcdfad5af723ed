//! What a backend is, and how it describes its device.

use std::any::Any;
use std::fmt;

use crate::Result;
use crate::denoise::Denoiser;
use crate::flow::FlowEstimator;
use crate::idct::Idct;
use crate::interpolate::Interpolator;
use crate::memory::{HostPlanes, PlaneShape, Planes};
use crate::motion::MotionEstimator;
use crate::picture::Pictures;

/// The family that a backend belongs to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum BackendKind {
    /// Plain, slow code that specifies every result.
    Scalar,
    /// SIMD and threads.
    Cpu,
    /// An OpenCL 1.2 device.
    OpenCl,
    /// A Vulkan, Metal or Direct3D 12 adapter, through wgpu.
    Wgpu,
    /// A backend that is not part of macroblock.
    External,
}

impl BackendKind {
    /// The name that the command line uses. It stays the same between releases.
    pub fn name(self) -> &'static str {
        match self {
            Self::Scalar => "scalar",
            Self::Cpu => "cpu",
            Self::OpenCl => "opencl",
            Self::Wgpu => "wgpu",
            Self::External => "external",
        }
    }
}

impl fmt::Display for BackendKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

/// The sort of hardware behind a backend.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum DeviceType {
    /// The host's processor, used directly.
    Cpu,
    /// A GPU with memory of its own.
    DiscreteGpu,
    /// A GPU that shares the host's memory.
    IntegratedGpu,
    /// A GPU interface run on the host's processor, such as PoCL or lavapipe.
    Software,
    /// Anything else.
    Other,
}

impl DeviceType {
    /// A name that stays the same between releases.
    pub fn name(self) -> &'static str {
        match self {
            Self::Cpu => "cpu",
            Self::DiscreteGpu => "discrete-gpu",
            Self::IntegratedGpu => "integrated-gpu",
            Self::Software => "software",
            Self::Other => "other",
        }
    }
}

impl fmt::Display for DeviceType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

/// Which device a backend runs on.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct DeviceInfo {
    /// The backend's family.
    pub backend: BackendKind,
    /// The device's name.
    pub name: String,
    /// The sort of hardware.
    pub device_type: DeviceType,
    /// The driver's name and version; empty where there is none.
    pub driver: String,
}

impl DeviceInfo {
    /// Describes a device that has no driver.
    pub fn new(backend: BackendKind, name: impl Into<String>, device_type: DeviceType) -> Self {
        Self { backend, name: name.into(), device_type, driver: String::new() }
    }
}

impl fmt::Display for DeviceInfo {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} ({})", self.backend, self.name)
    }
}

/// One opened device: its memory, and the operations that it can run.
///
/// Every method but [`info`](Self::info) has a default, so a backend implements what it can. The
/// types that it needs are in the `macroblock-core` crate.
pub trait Backend: Any + Send + Sync {
    /// Which device this is.
    fn info(&self) -> &DeviceInfo;

    /// Allocates `count` planes of zeros on the device. The default keeps them in host memory.
    ///
    /// # Errors
    /// The device has no room, or fails.
    fn planes(&self, shape: PlaneShape, count: usize) -> Result<Box<dyn Planes>> {
        Ok(Box::new(HostPlanes::new(shape, count, 0)?))
    }

    /// The inverse DCT, if the backend has one.
    fn idct(&self) -> Option<&dyn Idct> {
        None
    }

    /// Motion estimation and compensation, if the backend has them.
    fn motion(&self) -> Option<&dyn MotionEstimator> {
        None
    }

    /// Denoising, if the backend has it.
    #[doc(hidden)]
    fn denoiser(&self) -> Option<&dyn Denoiser> {
        None
    }

    /// Dense flow and warping, if the backend has them.
    #[doc(hidden)]
    fn flow(&self) -> Option<&dyn FlowEstimator> {
        None
    }

    /// Frames between two others, if the backend can make them.
    #[doc(hidden)]
    fn interpolator(&self) -> Option<&dyn Interpolator> {
        None
    }

    /// The kernels that turn JPEG coefficients into pixels, if the backend has them.
    #[doc(hidden)]
    fn pictures(&self) -> Option<&dyn Pictures> {
        None
    }

    /// Waits for all work that has been started on the device.
    ///
    /// # Errors
    /// The device failed.
    fn finish(&self) -> Result<()> {
        Ok(())
    }
}

impl fmt::Debug for dyn Backend {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Backend({})", self.info())
    }
}
