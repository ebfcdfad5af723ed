//! Finds the platforms and devices, once for the process.

use std::sync::OnceLock;

use macroblock_core::discovery::{DeviceLimits, Discovery, FoundDevice, Problem, ProblemKind};
use macroblock_core::{BackendKind, DeviceInfo, DeviceType, Error, ErrorKind, Result};
use macroblock_gpu::device::{unsuitable, usable};

use crate::cl::{self, DeviceId, Platform, keeping_driver_list, sys};
use crate::registry::{self, INSTALL_DRIVER, registrations};
use crate::vme;

#[derive(Default)]
struct Listing {
    discovery: Discovery,
    /// One for each device of the discovery.
    ids: Vec<DeviceId>,
    /// The name, version and devices of each platform so far.
    platforms: Vec<(String, String, Vec<FoundDevice>)>,
}

/// Every OpenCL device, and why others may be missing. The first call of a process loads the drivers,
/// but for those at the `skipped` places in [`registrations`]. Later calls repeat its answer.
pub fn discover(skipped: &[usize]) -> &'static Discovery {
    &listing(skipped).discovery
}

/// The device at `index`, if it is worth opening.
pub(crate) fn device(index: usize) -> Result<(&'static FoundDevice, DeviceId)> {
    let listing = listing(&[]);
    Ok((usable(&listing.discovery, index)?, listing.ids[index]))
}

fn listing(skipped: &[usize]) -> &'static Listing {
    /// Some drivers crash if two threads make their first calls together.
    static LISTING: OnceLock<Listing> = OnceLock::new();
    LISTING.get_or_init(|| {
        let mut listing = Listing::default();
        let failure = keeping_driver_list(|| listing.fill(skipped)).err();
        listing.discovery.problems.extend(failure);
        listing
    })
}

fn no_library(cause: &str) -> Problem {
    let mut remedy = "install the OpenCL loader (ocl-icd-libopencl1 on Debian and Ubuntu, ocl-icd \
                      on Fedora and Arch) and the GPU's OpenCL driver";
    if std::env::var_os("OPENCL_DYLIB_PATH").is_some() {
        remedy = "make OPENCL_DYLIB_PATH name an OpenCL loader, or unset it";
    }
    Problem::new(
        ProblemKind::NoLibrary,
        format!("there is no usable OpenCL library: {cause}"),
        remedy,
    )
}

/// What to do about a platform that lists no device. Mesa's package registers two of them.
fn remedy_for_empty(platform: &str) -> &'static str {
    match platform {
        "rusticl" | "Clover" => {
            "Mesa offers a GPU only when told to: set RUSTICL_ENABLE=radeonsi for AMD, or \
             RUSTICL_ENABLE=iris for Intel"
        }
        _ => INSTALL_DRIVER,
    }
}

impl Listing {
    fn fill(&mut self, skipped: &[usize]) -> Result<(), Problem> {
        if let Some(cause) = cl::loader_failure() {
            return Err(no_library(&cause));
        }
        let (registered, bypass) = (registrations(), !skipped.is_empty());
        let mut platforms = Vec::new();
        if bypass {
            cl::bypass_loader();
        } else {
            platforms = Platform::all().map_err(|error| match error.kind() {
                ErrorKind::Unavailable => no_library(&error.to_string()),
                _ => Problem::of(&error),
            })?;
        }
        if platforms.is_empty() && registered.is_empty() {
            return Err(registry::no_driver());
        }
        let all_loaded = platforms.len() >= registered.len();
        for (_, driver) in registered.iter().enumerate().filter(|(at, _)| !skipped.contains(at)) {
            match driver.platforms(all_loaded) {
                Ok(own) if bypass => platforms.extend(own),
                Ok(_) => {}
                Err(problem) => self.discovery.problems.push(problem),
            }
        }
        for platform in platforms {
            let failure = self.add(platform).err();
            self.discovery.problems.extend(failure);
        }
        Ok(())
    }

    fn add(&mut self, platform: Platform) -> Result<(), Problem> {
        let text = |name| platform.text(name).map_err(|e| Problem::of(&e.context("a platform")));
        let (name, version) = (text(sys::CL_PLATFORM_NAME)?, text(sys::CL_PLATFORM_VERSION)?);
        let fault = |error: Error| Problem::of(&error.context(format!("the platform {name}")));
        let listed = platform.devices().map_err(fault)?;
        if listed.is_empty() {
            let reason = format!("the platform {name} has no GPU, nor any other device");
            return Err(Problem::new(ProblemKind::NoGpu, reason, remedy_for_empty(&name)));
        }
        let (mut ids, mut devices) = (Vec::new(), Vec::new());
        for id in listed {
            match describe(id) {
                Ok(found) => {
                    ids.push(id);
                    devices.push(found);
                }
                Err(error) => self.discovery.problems.push(fault(error)),
            }
        }
        // A driver that is registered twice is listed twice.
        let identity = (name, version, devices);
        if !self.platforms.contains(&identity) {
            self.ids.extend(ids);
            self.discovery.devices.extend(identity.2.iter().cloned());
            self.platforms.push(identity);
        }
        Ok(())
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
    found.hardware_search = vme::is_advertised(id);
    found.problem = shortcoming(id)?.map(unsuitable);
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
