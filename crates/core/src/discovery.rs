//! How a backend reports the devices that it found, and those that it missed.

use std::error::Error as _;
use std::fmt;

use crate::{DeviceInfo, Error, ErrorKind};

/// Why a device, a driver or a whole backend cannot be used.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ProblemKind {
    /// The backend's Cargo feature is off.
    NotBuilt,
    /// The system's OpenCL or Vulkan library is not installed.
    NoLibrary,
    /// The library is installed, but no driver is registered with it.
    NoDriver,
    /// A driver is registered, but its file is damaged or names a library that does not load.
    BrokenRegistration,
    /// A driver loaded, and has no GPU.
    NoGpu,
    /// A device node exists, and this user may not open it.
    NoPermission,
    /// The device lacks something that the kernels need.
    Unsuitable,
    /// A driver call failed.
    DriverError,
    /// A driver crashed, hung or ended the process that probed it.
    DriverCrash,
    /// A kernel did not build.
    BuildFailed,
    /// The device gave a wrong answer to a known question.
    SelfTestFailed,
}

impl ProblemKind {
    /// A name that stays the same between releases.
    pub fn name(self) -> &'static str {
        match self {
            Self::NotBuilt => "not-built",
            Self::NoLibrary => "no-library",
            Self::NoDriver => "no-driver",
            Self::BrokenRegistration => "broken-registration",
            Self::NoGpu => "no-gpu",
            Self::NoPermission => "no-permission",
            Self::Unsuitable => "unsuitable",
            Self::DriverError => "driver-error",
            Self::DriverCrash => "driver-crash",
            Self::BuildFailed => "build-failed",
            Self::SelfTestFailed => "self-test-failed",
        }
    }
}

/// What is wrong with a device or a driver, and what to do about it.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Problem {
    /// What is wrong, for programs.
    pub kind: ProblemKind,
    /// What is wrong, for people. It starts in lower case.
    pub reason: String,
    /// What to do. It starts in lower case.
    pub remedy: String,
}

impl Problem {
    /// A problem with the given parts.
    #[doc(hidden)]
    pub fn new(kind: ProblemKind, reason: impl Into<String>, remedy: impl Into<String>) -> Self {
        Self { kind, reason: reason.into(), remedy: remedy.into() }
    }

    /// A kernel that did not build. `reason` includes the compiler's log.
    #[doc(hidden)]
    pub fn build_failed(reason: impl Into<String>) -> Self {
        let remedy = "update the driver; if that does not help, report this message as a bug";
        Self::new(ProblemKind::BuildFailed, reason, remedy)
    }

    /// The problem that `error` was made from, or else a [`ProblemKind::DriverError`].
    #[doc(hidden)]
    pub fn of(error: &Error) -> Self {
        error.source().and_then(|source| source.downcast_ref()).cloned().unwrap_or_else(|| {
            let remedy = "close other programs that use the device, or update its driver";
            Self::new(ProblemKind::DriverError, error.to_string(), remedy)
        })
    }

    /// An error whose message is the reason, and from which [`of`](Self::of) recovers the rest.
    #[doc(hidden)]
    pub fn into_error(self, kind: ErrorKind) -> Error {
        Error::new(kind, self.reason.clone()).with_source(self)
    }
}

impl fmt::Display for Problem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}; {}", self.reason.trim_end(), self.remedy)
    }
}

impl std::error::Error for Problem {}

/// What a device has room for. Zero means that the driver does not say.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct DeviceLimits {
    /// Bytes of device memory.
    pub memory_bytes: u64,
    /// Bytes in the largest buffer that a kernel can address.
    pub buffer_bytes: u64,
    /// Bytes of memory that a work-group shares.
    pub local_bytes: u64,
    /// Work-items in the largest work-group.
    pub group_size: u64,
    /// Compute units.
    pub compute_units: u64,
}

/// A device that a driver lists. It has not been opened.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct FoundDevice {
    /// What [`Backend::info`](crate::Backend::info) will say once it is open.
    pub info: DeviceInfo,
    /// The OpenCL platform's name, or the graphics interface, such as `Vulkan`.
    pub platform: String,
    /// What it has room for.
    pub limits: DeviceLimits,
    /// Whether it advertises Intel's motion-estimation hardware.
    pub hardware_search: bool,
    /// Why it is not worth opening, if that is known already.
    pub problem: Option<Problem>,
}

impl FoundDevice {
    /// A device with no hardware search and no problem.
    pub fn new(info: DeviceInfo, platform: impl Into<String>, limits: DeviceLimits) -> Self {
        Self { info, platform: platform.into(), limits, hardware_search: false, problem: None }
    }
}

/// All that one backend found.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Discovery {
    /// The devices. A backend opens one by its position here.
    pub devices: Vec<FoundDevice>,
    /// Why there may be others that are not listed.
    pub problems: Vec<Problem>,
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_problem_survives_being_an_error() {
        let problem = Problem::build_failed("line 3: no");
        let error = problem.clone().into_error(ErrorKind::Device).context("a device");
        assert_eq!(Problem::of(&error), problem);
        assert_eq!(Problem::of(&Error::invalid("other")).kind, ProblemKind::DriverError);
    }
}
