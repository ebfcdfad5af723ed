//! Finds the adapters, once for the process, and opens them.

use std::sync::OnceLock;

use macroblock_core::discovery::{DeviceLimits, Discovery, FoundDevice, Problem, ProblemKind};
use macroblock_core::{BackendKind, DeviceInfo, DeviceType, Error, ErrorKind, Result};

use crate::gpu::{Gpu, catch_panic, shortcoming};

#[derive(Default)]
struct Listing {
    discovery: Discovery,
    /// One for each device of the discovery.
    adapters: Vec<wgpu::Adapter>,
}

static LISTING: OnceLock<Listing> = OnceLock::new();

/// Every wgpu adapter, and why others may be missing. The first call loads the drivers.
pub fn discover() -> &'static Discovery {
    &LISTING.get_or_init(list).discovery
}

fn list() -> Listing {
    let mut listing = Listing::default();
    match catch_panic("listing adapters", enumerate) {
        Ok(adapters) => listing.adapters = adapters,
        Err(error) => listing.discovery.problems.push(Problem::of(&error)),
    }
    listing.discovery.devices = listing.adapters.iter().map(examine).collect();
    listing
}

fn enumerate() -> Result<Vec<wgpu::Adapter>> {
    let unavailable = |kind, reason, remedy| {
        Err(Problem::new(kind, reason, remedy).into_error(ErrorKind::Unavailable))
    };
    if wgpu::Instance::enabled_backend_features().is_empty() {
        let reason = "wgpu does not support this system";
        return unavailable(ProblemKind::NotBuilt, reason, "use another backend");
    }
    let mut descriptor = wgpu::InstanceDescriptor::new_without_display_handle();
    // A debug build of the application must not load validation layers, which print.
    descriptor.flags = wgpu::InstanceFlags::empty();
    descriptor.backends = wgpu::Backends::PRIMARY;
    let instance = wgpu::Instance::new(descriptor.with_env());
    let adapters = pollster::block_on(instance.enumerate_adapters(wgpu::Backends::PRIMARY));
    if adapters.is_empty() {
        return unavailable(
            ProblemKind::NoDriver,
            "no Vulkan, Metal or Direct3D 12 driver offers an adapter",
            "install the GPU's driver; on Linux also the Vulkan loader (libvulkan1)",
        );
    }
    Ok(adapters)
}

fn examine(adapter: &wgpu::Adapter) -> FoundDevice {
    let (info, offered) = (adapter.get_info(), adapter.limits());
    let mut limits = DeviceLimits::default();
    limits.buffer_bytes = offered.max_storage_buffer_binding_size.min(offered.max_buffer_size);
    limits.local_bytes = offered.max_compute_workgroup_storage_size.into();
    limits.group_size = offered.max_compute_invocations_per_workgroup.into();
    let mut found = FoundDevice::new(describe(&info), interface(&info), limits);
    found.problem = shortcoming(&offered).map(|reason| {
        Problem::new(ProblemKind::Unsuitable, reason, "update the driver, or use another device")
    });
    found
}

fn interface(adapter: &wgpu::AdapterInfo) -> &'static str {
    match adapter.backend {
        wgpu::Backend::Vulkan => "Vulkan",
        wgpu::Backend::Metal => "Metal",
        wgpu::Backend::Dx12 => "Direct3D 12",
        other => other.to_str(),
    }
}

pub(crate) fn describe(adapter: &wgpu::AdapterInfo) -> DeviceInfo {
    let device_type = match adapter.device_type {
        wgpu::DeviceType::DiscreteGpu => DeviceType::DiscreteGpu,
        wgpu::DeviceType::IntegratedGpu => DeviceType::IntegratedGpu,
        wgpu::DeviceType::Cpu => DeviceType::Software,
        wgpu::DeviceType::VirtualGpu | wgpu::DeviceType::Other => DeviceType::Other,
    };
    let mut info = DeviceInfo::new(BackendKind::Wgpu, &adapter.name, device_type);
    let parts = [interface(adapter), &adapter.driver, &adapter.driver_info];
    info.driver = parts.into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>().join(" ");
    info
}

/// Opens the adapter at `index` with all of its limits, which are often far above the defaults.
pub(crate) fn open(index: usize) -> Result<Gpu> {
    let listing = LISTING.get_or_init(list);
    let Some(found) = listing.discovery.devices.get(index) else {
        let message = format!("there is no wgpu adapter {index}");
        return Err(Error::new(ErrorKind::Unavailable, message));
    };
    if let Some(problem) = &found.problem {
        return Err(problem.clone().into_error(ErrorKind::Unavailable));
    }
    let adapter = &listing.adapters[index];
    // A processor has to convert 16-bit floats, which makes them slower than bytes.
    let mut wanted = wgpu::Features::PIPELINE_CACHE;
    wanted.set(wgpu::Features::SHADER_F16, found.info.device_type != DeviceType::Software);
    let descriptor = wgpu::DeviceDescriptor {
        label: Some("macroblock"),
        required_features: adapter.features() & wanted,
        required_limits: adapter.limits(),
        ..Default::default()
    };
    let (device, queue) = catch_panic("opening the device", || {
        pollster::block_on(adapter.request_device(&descriptor)).map_err(|error| {
            Error::new(ErrorKind::Unavailable, format!("cannot open {}: {error}", found.info))
        })
    })?;
    Gpu::owned(device, queue)
}
