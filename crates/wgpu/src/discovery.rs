//! Finds the adapters, once for the process, and opens them.

use std::sync::OnceLock;

use macroblock_core::discovery::{DeviceLimits, Discovery, FoundDevice, Problem, ProblemKind};
use macroblock_core::{BackendKind, DeviceInfo, DeviceType, Error, ErrorKind, Result};
use macroblock_gpu::device::{unsuitable, usable};

use crate::guard::Guard;

/// Every shader fits in these, which are below WebGPU's defaults.
const NEEDED_INVOCATIONS: u32 = 256;
const NEEDED_WORKGROUP_BYTES: u32 = 16_352;
const NEEDED_STORAGE_BUFFERS: u32 = 4;

/// What wgpu offers.
#[derive(Debug)]
pub struct Adapters {
    /// Every adapter, and why others may be missing.
    pub discovery: Discovery,
    /// One for each device of the discovery.
    adapters: Vec<wgpu::Adapter>,
}

/// Every wgpu adapter, and why others may be missing. The first call loads the drivers.
pub fn discover() -> &'static Discovery {
    &adapters().discovery
}

pub(crate) fn adapters() -> &'static Adapters {
    static FOUND: OnceLock<Adapters> = OnceLock::new();
    FOUND.get_or_init(|| pollster::block_on(Adapters::find()))
}

impl Adapters {
    /// Looks for adapters like [`discover`], without blocking.
    pub async fn find() -> Self {
        let mut discovery = Discovery::default();
        let adapters = enumerate().await.map_err(|problem| discovery.problems.push(problem));
        let adapters = adapters.unwrap_or_default();
        discovery.devices = adapters.iter().map(examine).collect();
        Self { discovery, adapters }
    }

    /// Opens the adapter at `index` with all of its limits, which are often far above the defaults.
    pub(crate) async fn request(&self, index: usize) -> Result<Guard> {
        let (found, adapter) = (usable(&self.discovery, index)?, &self.adapters[index]);
        // A processor has to convert 16-bit floats, which makes them slower than bytes.
        let mut wanted = wgpu::Features::PIPELINE_CACHE;
        wanted.set(wgpu::Features::SHADER_F16, found.info.device_type != DeviceType::Software);
        let descriptor = wgpu::DeviceDescriptor {
            label: Some("macroblock"),
            required_features: adapter.features() & wanted,
            required_limits: adapter.limits(),
            ..Default::default()
        };
        let (device, queue) = adapter.request_device(&descriptor).await.map_err(|error| {
            Error::new(ErrorKind::Unavailable, format!("cannot open {}: {error}", found.info))
        })?;
        Ok(Guard::owned(device, queue))
    }
}

async fn enumerate() -> Result<Vec<wgpu::Adapter>, Problem> {
    if wgpu::Instance::enabled_backend_features().is_empty() {
        let reason = "wgpu does not support this system";
        return Err(Problem::new(ProblemKind::NotBuilt, reason, "use another backend"));
    }
    let mut descriptor = wgpu::InstanceDescriptor::new_without_display_handle();
    // A debug build of the application must not load validation layers, which print.
    descriptor.flags = wgpu::InstanceFlags::empty();
    descriptor.backends = wgpu::Backends::PRIMARY;
    let instance = wgpu::Instance::new(descriptor.with_env());
    let adapters = instance.enumerate_adapters(wgpu::Backends::PRIMARY).await;
    if adapters.is_empty() {
        return Err(Problem::new(
            ProblemKind::NoDriver,
            "no Vulkan, Metal or Direct3D 12 driver offers an adapter",
            "install the GPU's driver; on Linux also the Vulkan loader (libvulkan1)",
        ));
    }
    Ok(adapters)
}

fn examine(adapter: &wgpu::Adapter) -> FoundDevice {
    let (info, offered) = (adapter.get_info(), adapter.limits());
    let mut found = FoundDevice::new(describe(&info), interface(&info), sizes(&offered));
    found.problem = shortcoming(&offered).map(unsuitable);
    found
}

fn interface(adapter: &wgpu::AdapterInfo) -> &'static str {
    match adapter.backend {
        wgpu::Backend::Vulkan => "Vulkan",
        wgpu::Backend::Metal => "Metal",
        wgpu::Backend::Dx12 => "Direct3D 12",
        wgpu::Backend::BrowserWebGpu => "WebGPU",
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

pub(crate) fn sizes(offered: &wgpu::Limits) -> DeviceLimits {
    let mut limits = DeviceLimits::default();
    limits.buffer_bytes = offered.max_storage_buffer_binding_size.min(offered.max_buffer_size);
    limits.local_bytes = offered.max_compute_workgroup_storage_size.into();
    limits.group_size = invocations(offered).into();
    limits
}

fn invocations(limits: &wgpu::Limits) -> u32 {
    limits.max_compute_invocations_per_workgroup.min(limits.max_compute_workgroup_size_x)
}

/// Why the shaders cannot run within `limits`, if they cannot.
pub(crate) fn shortcoming(limits: &wgpu::Limits) -> Option<String> {
    let needs = [
        ("invocations in a workgroup", invocations(limits), NEEDED_INVOCATIONS),
        ("bytes in a workgroup", limits.max_compute_workgroup_storage_size, NEEDED_WORKGROUP_BYTES),
        ("storage buffers", limits.max_storage_buffers_per_shader_stage, NEEDED_STORAGE_BUFFERS),
    ];
    let (what, found, needed) = needs.into_iter().find(|(_, found, needed)| found < needed)?;
    Some(format!("the device allows {found} {what}, but {needed} are needed"))
}
