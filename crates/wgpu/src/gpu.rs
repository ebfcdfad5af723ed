//! A device and its queue, with each of wgpu's ways to fail turned into an [`Error`].

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::pin::pin;
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};
use std::task::{Context, Poll, Waker};

use macroblock_core::cache::Cache;
use macroblock_core::{Error, ErrorKind, Result};

use crate::pipeline::Pipelines;
use crate::transfer::Transfers;

/// Every shader fits in these, which are below WebGPU's defaults.
const NEEDED_INVOCATIONS: u32 = 256;
const NEEDED_WORKGROUP_BYTES: u32 = 16_352;
const NEEDED_STORAGE_BUFFERS: u32 = 4;

/// What all planes and operations of one backend share.
pub(crate) struct Gpu {
    pub(crate) device: wgpu::Device,
    pub(crate) queue: wgpu::Queue,
    pub(crate) limits: wgpu::Limits,
    pub(crate) is_software: bool,
    /// The most threads that copy an upload.
    pub(crate) threads: usize,
    /// Where compiled pipelines are kept between runs.
    pub(crate) cache: Option<Cache>,
    pub(crate) pipelines: Pipelines,
    pub(crate) transfers: Transfers,
    /// The parameters of the launches being submitted, on the device and on the host. The lock
    /// keeps them with their submission.
    pub(crate) parameters: Mutex<(Option<wgpu::Buffer>, Vec<u8>)>,
    /// Why the device can no longer be trusted.
    lost: Arc<OnceLock<String>>,
}

impl Gpu {
    /// Takes a device that nobody else uses, and with it the handling of its errors.
    pub(crate) fn owned(device: wgpu::Device, queue: wgpu::Queue) -> Result<Self> {
        let gpu = Self::shared(device, queue)?;
        let lost = Arc::clone(&gpu.lost);
        gpu.device.set_device_lost_callback(move |reason, message| {
            lost.get_or_init(|| if message.is_empty() { format!("{reason:?}") } else { message });
        });
        let lost = Arc::clone(&gpu.lost);
        gpu.device.on_uncaptured_error(Arc::new(move |error: wgpu::Error| {
            lost.get_or_init(|| error.to_string());
        }));
        Ok(gpu)
    }

    /// Uses a device without touching its handlers. Its loss then shows when a wait fails.
    pub(crate) fn shared(device: wgpu::Device, queue: wgpu::Queue) -> Result<Self> {
        let limits = device.limits();
        if let Some(reason) = shortcoming(&limits) {
            return Err(Error::new(ErrorKind::Unavailable, reason));
        }
        Ok(Self {
            is_software: device.adapter_info().device_type == wgpu::DeviceType::Cpu,
            device,
            queue,
            limits,
            threads: usize::MAX,
            cache: None,
            pipelines: Pipelines::default(),
            transfers: Transfers::default(),
            parameters: Mutex::default(),
            lost: Arc::default(),
        })
    }

    /// Runs wgpu calls. What they report, a panic, or the loss of the device is the error.
    pub(crate) fn guarded<T>(&self, doing: &str, calls: impl FnOnce() -> Result<T>) -> Result<T> {
        self.check_alive(doing)?;
        let result = catch_panic(doing, || {
            use wgpu::ErrorFilter::{Internal, OutOfMemory, Validation};
            let internal = self.device.push_error_scope(Internal);
            let validation = self.device.push_error_scope(Validation);
            let memory = self.device.push_error_scope(OutOfMemory);
            let result = calls();
            let errors = [memory, validation, internal].map(|scope| resolve(scope.pop()));
            match errors.into_iter().flatten().next() {
                Some(wgpu::Error::OutOfMemory { .. }) => {
                    let message = format!("the device ran out of memory while {doing}");
                    Err(Error::new(ErrorKind::OutOfMemory, message))
                }
                Some(error) => Err(failure(doing, error)),
                None => result,
            }
        });
        self.check_alive(doing)?;
        result
    }

    pub(crate) fn is_lost(&self) -> bool {
        self.lost.get().is_some()
    }

    fn check_alive(&self, doing: &str) -> Result<()> {
        match self.lost.get() {
            Some(reason) => Err(failure(doing, format_args!("the device was lost: {reason}"))),
            None => Ok(()),
        }
    }

    /// The most bytes that a shader can reach through one binding.
    pub(crate) fn max_binding_bytes(&self) -> u64 {
        // Shaders count bytes in 32-bit signed integers.
        let limit = self.limits.max_storage_buffer_binding_size.min(i32::MAX as u64);
        limit.min(self.limits.max_buffer_size) & !255
    }

    /// A buffer of at least `bytes` zeros that shaders and copies can read and write.
    pub(crate) fn storage(&self, label: &str, bytes: u64) -> Result<wgpu::Buffer> {
        use wgpu::BufferUsages as Usage;
        self.buffer(label, bytes, Usage::STORAGE | Usage::COPY_SRC | Usage::COPY_DST)
    }

    /// A buffer of at least `bytes` zeros. One that the host writes starts out mapped.
    pub(crate) fn buffer(
        &self,
        label: &str,
        bytes: u64,
        usage: wgpu::BufferUsages,
    ) -> Result<wgpu::Buffer> {
        let (size, limit) = (bytes.max(1).next_multiple_of(16), self.limits.max_buffer_size);
        if size > limit {
            return Err(too_large(label, size, limit));
        }
        let mapped_at_creation = usage.contains(wgpu::BufferUsages::MAP_WRITE);
        let descriptor =
            wgpu::BufferDescriptor { label: Some(label), size, usage, mapped_at_creation };
        self.guarded("allocating a buffer", || Ok(self.device.create_buffer(&descriptor)))
    }

    /// Waits for a submission, and runs the callbacks of the mappings that it completes.
    pub(crate) fn wait(&self, submission: &wgpu::SubmissionIndex) -> Result<()> {
        self.poll(wgpu::PollType::Wait {
            submission_index: Some(submission.clone()),
            timeout: None,
        })
    }

    /// Waits for all that has been submitted.
    pub(crate) fn finish(&self) -> Result<()> {
        self.poll(wgpu::PollType::wait_indefinitely())
    }

    pub(crate) fn poll(&self, how: wgpu::PollType) -> Result<()> {
        let doing = "waiting for the device";
        self.guarded(doing, || {
            self.device.poll(how).map(drop).map_err(|error| failure(doing, error))
        })
    }
}

/// Waits for `future`. That allocates, and is seldom needed: a native device answers at once.
fn resolve<T>(future: impl Future<Output = T>) -> T {
    let mut future = pin!(future);
    match future.as_mut().poll(&mut Context::from_waker(Waker::noop())) {
        Poll::Ready(answer) => answer,
        Poll::Pending => pollster::block_on(future),
    }
}

/// Why the shaders cannot run within `limits`, if they cannot.
pub(crate) fn shortcoming(limits: &wgpu::Limits) -> Option<String> {
    let invocations =
        limits.max_compute_invocations_per_workgroup.min(limits.max_compute_workgroup_size_x);
    let needs = [
        ("invocations in a workgroup", invocations, NEEDED_INVOCATIONS),
        ("bytes in a workgroup", limits.max_compute_workgroup_storage_size, NEEDED_WORKGROUP_BYTES),
        ("storage buffers", limits.max_storage_buffers_per_shader_stage, NEEDED_STORAGE_BUFFERS),
    ];
    let (what, found, needed) = needs.into_iter().find(|(_, found, needed)| found < needed)?;
    Some(format!("the device allows {found} {what}, but {needed} are needed"))
}

/// Runs `calls`, and makes an error of a panic. wgpu panics when a device is lost during a wait.
pub(crate) fn catch_panic<T>(doing: &str, calls: impl FnOnce() -> Result<T>) -> Result<T> {
    catch_unwind(AssertUnwindSafe(calls)).unwrap_or_else(|panic| {
        let text = panic.downcast_ref::<String>().map(String::as_str);
        Err(failure(doing, text.or(panic.downcast_ref::<&str>().copied()).unwrap_or("a panic")))
    })
}

pub(crate) fn failure(doing: &str, cause: impl std::fmt::Display) -> Error {
    Error::new(ErrorKind::Device, format!("wgpu failed while {doing}: {cause}"))
}

/// Another backend may have room, so this is no [`ErrorKind::LimitExceeded`].
pub(crate) fn too_large(what: &str, bytes: u64, limit: u64) -> Error {
    let message = format!("{bytes} bytes of {what} are past the device's limit of {limit}");
    Error::new(ErrorKind::OutOfMemory, message)
}

/// The caches and pools behind these locks are sound after any panic.
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
