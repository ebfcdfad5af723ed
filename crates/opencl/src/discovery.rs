//! Finds the platforms and devices, once for the process.

use std::sync::OnceLock;

use macroblock_core::discovery::{DeviceLimits, Discovery, FoundDevice, Problem, ProblemKind};
use macroblock_core::{BackendKind, DeviceInfo, DeviceType, Error, ErrorKind, Result};

use crate::cl::{DeviceId, Platform, sys};

#[derive(Default)]
struct Listing {
    discovery: Discovery,
    /// One for each device of the discovery.
    ids: Vec<DeviceId>,
}

/// Some drivers crash if two threads make their first calls together.
static LISTING: OnceLock<Listing> = OnceLock::new();

/// Every OpenCL device, and why others may be missing. The first call loads the drivers.
pub fn discover() -> &'static Discovery {
    &LISTING.get_or_init(list).discovery
}

/// The device at `index`, if it is worth opening.
pub(crate) fn device(index: usize) -> Result<(&'static FoundDevice, DeviceId)> {
    let listing = LISTING.get_or_init(list);
    let Some(found) = listing.discovery.devices.get(index) else {
        let message = format!("there is no OpenCL device {index}");
        return Err(Error::new(ErrorKind::Unavailable, message));
    };
    match &found.problem {
        Some(problem) => Err(problem.clone().into_error(ErrorKind::Unavailable)),
        None => Ok((found, listing.ids[index])),
    }
}

fn list() -> Listing {
    let mut listing = Listing::default();
    match Platform::all() {
        Ok(platforms) => platforms.into_iter().for_each(|platform| listing.add(platform)),
        Err(error) => listing.discovery.problems.push(Problem::of(&error)),
    }
    listing
}

impl Listing {
    fn add(&mut self, platform: Platform) {
        for id in platform.devices().unwrap_or_default() {
            if let Ok(found) = describe(id) {
                self.discovery.devices.push(found);
                self.ids.push(id);
            }
        }
    }
}

/// Asks a device what it is.
pub(crate) fn describe(id: DeviceId) -> Result<FoundDevice> {
    let kind = id.number(sys::CL_DEVICE_TYPE)?;
    // The query is deprecated, and a driver may refuse it.
    let unified = || id.number(sys::CL_DEVICE_HOST_UNIFIED_MEMORY).is_ok_and(|flag| flag != 0);
    // Simulators claim every type at once.
    let device_type = match (kind & sys::CL_DEVICE_TYPE_CPU, kind & sys::CL_DEVICE_TYPE_GPU) {
        (1.., _) => DeviceType::Software,
        (0, 0) => DeviceType::Other,
        _ if unified() => DeviceType::IntegratedGpu,
        _ => DeviceType::DiscreteGpu,
    };
    let mut info = DeviceInfo::new(BackendKind::OpenCl, id.text(sys::CL_DEVICE_NAME)?, device_type);
    let platform = id.platform()?.text(sys::CL_PLATFORM_NAME)?;
    info.driver = format!("{platform} {}", id.text(sys::CL_DRIVER_VERSION)?);

    let mut limits = DeviceLimits::default();
    limits.memory_bytes = id.number(sys::CL_DEVICE_GLOBAL_MEM_SIZE)?;
    limits.buffer_bytes = id.number(sys::CL_DEVICE_MAX_MEM_ALLOC_SIZE)?;
    limits.local_bytes = id.number(sys::CL_DEVICE_LOCAL_MEM_SIZE)?;
    limits.group_size = id.number(sys::CL_DEVICE_MAX_WORK_GROUP_SIZE)?;
    limits.compute_units = id.number(sys::CL_DEVICE_MAX_COMPUTE_UNITS)?;

    let mut found = FoundDevice::new(info, platform, limits);
    found.problem = shortcoming(id)?.map(|reason| {
        Problem::new(ProblemKind::Unsuitable, reason, "update the driver, or use another device")
    });
    Ok(found)
}

fn shortcoming(id: DeviceId) -> Result<Option<String>> {
    let version = id.text(sys::CL_DEVICE_VERSION)?;
    if ["OpenCL 1.0", "OpenCL 1.1"].iter().any(|old| version.starts_with(old)) {
        return Ok(Some(format!("the device has {version}, and the kernels need OpenCL 1.2")));
    }
    for (flag, lack) in [
        (sys::CL_DEVICE_AVAILABLE, "the driver says that the device is not available"),
        (sys::CL_DEVICE_COMPILER_AVAILABLE, "the driver has no compiler"),
        (sys::CL_DEVICE_ENDIAN_LITTLE, "the device is big-endian"),
    ] {
        if id.number(flag)? == 0 {
            return Ok(Some(lack.to_owned()));
        }
    }
    Ok(None)
}
