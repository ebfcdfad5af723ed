//! A device and its queue, with each of wgpu's ways to fail turned into an [`Error`].

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::pin::Pin;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, OnceLock};
use std::task::{Context, Poll, Waker};

use macroblock_core::{Error, ErrorKind, Result};
use macroblock_gpu::device::check_room;
use macroblock_gpu::lock;

pub(crate) const IN_BROWSER: bool = cfg!(target_family = "wasm");

type Scope = Pin<Box<dyn Future<Output = Option<wgpu::Error>> + Send>>;

pub(crate) struct Guard {
    pub(crate) device: wgpu::Device,
    pub(crate) queue: wgpu::Queue,
    pub(crate) limits: wgpu::Limits,
    /// Error scopes that have not answered yet. A browser's answer later; a native device's at once.
    pub(crate) open_scopes: Mutex<Vec<Scope>>,
    /// Why the device can no longer be trusted.
    pub(crate) lost: Arc<OnceLock<String>>,
    /// Whether others hold the device too.
    is_exposed: AtomicBool,
}

impl Guard {
    /// Takes a device that nobody else uses, and with it the handling of its errors.
    pub(crate) fn owned(device: wgpu::Device, queue: wgpu::Queue) -> Self {
        let guard = Self { is_exposed: false.into(), ..Self::shared(device, queue) };
        let lost = Arc::clone(&guard.lost);
        guard.device.set_device_lost_callback(move |reason, message| {
            lost.get_or_init(|| if message.is_empty() { format!("{reason:?}") } else { message });
        });
        let lost = Arc::clone(&guard.lost);
        guard.device.on_uncaptured_error(Arc::new(move |error: wgpu::Error| {
            lost.get_or_init(|| error.to_string());
        }));
        guard
    }

    /// Uses a device without touching its handlers. Its loss then shows when a wait fails.
    pub(crate) fn shared(device: wgpu::Device, queue: wgpu::Queue) -> Self {
        let (open_scopes, lost) = Default::default();
        Self { limits: device.limits(), device, queue, open_scopes, lost, is_exposed: true.into() }
    }

    /// The device, for a caller who may do anything with it.
    pub(crate) fn expose(&self) -> &wgpu::Device {
        self.is_exposed.store(true, Ordering::Relaxed);
        &self.device
    }

    pub(crate) fn is_exposed(&self) -> bool {
        self.is_exposed.load(Ordering::Relaxed)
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
            let errors = [memory, validation, internal].map(|scope| self.answer(scope.pop()));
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

    /// The error of a scope, if it is known already. One that comes later loses the device, since
    /// the call that it belongs to has returned.
    fn answer(
        &self,
        mut scope: impl Future<Output = Option<wgpu::Error>> + Send + Unpin + 'static,
    ) -> Option<wgpu::Error> {
        if let Poll::Ready(answer) = poll_once(&mut scope) {
            return answer;
        }
        lock(&self.open_scopes).push(Box::pin(scope));
        None
    }

    pub(crate) fn is_lost(&self) -> bool {
        self.lost.get().is_some()
    }

    pub(crate) fn check_alive(&self, doing: &str) -> Result<()> {
        lock(&self.open_scopes).retain_mut(|scope| {
            let answer = poll_once(scope);
            if let Poll::Ready(Some(error)) = &answer {
                self.lost.get_or_init(|| error.to_string());
            }
            answer.is_pending()
        });
        match self.lost.get() {
            Some(reason) => Err(failure(doing, format_args!("the device was lost: {reason}"))),
            None => Ok(()),
        }
    }

    /// A buffer of at least `bytes` zeros. One that the host writes starts out mapped.
    pub(crate) fn buffer(&self, bytes: usize, usage: wgpu::BufferUsages) -> Result<wgpu::Buffer> {
        let size = bytes.next_multiple_of(16) as u64;
        check_room(size as usize, self.limits.max_buffer_size)?;
        let mapped_at_creation = usage.contains(wgpu::BufferUsages::MAP_WRITE);
        let descriptor =
            wgpu::BufferDescriptor { label: Some("macroblock"), size, usage, mapped_at_creation };
        self.guarded("allocating a buffer", || Ok(self.device.create_buffer(&descriptor)))
    }

    /// Submits what `record` records, without waiting. A browser gives no index.
    pub(crate) fn submit(
        &self,
        record: impl FnOnce(&mut wgpu::CommandEncoder) -> Result<()>,
    ) -> Result<Option<wgpu::SubmissionIndex>> {
        let doing = "submitting work";
        self.guarded(doing, || {
            let mut encoder = self.device.create_command_encoder(&Default::default());
            record(&mut encoder)?;
            match self.queue.submit([encoder.finish()]) {
                None if !IN_BROWSER => Err(failure(doing, "the queue did not take it")),
                submission => Ok(submission),
            }
        })
    }

    /// Runs the callbacks of the mappings that are complete, perhaps after waiting.
    pub(crate) fn poll(&self, how: wgpu::PollType) -> Result<()> {
        let doing = "waiting for the device";
        self.guarded(doing, || {
            self.device.poll(how).map(drop).map_err(|error| failure(doing, error))
        })
    }
}

fn poll_once<F: Future + Unpin>(future: &mut F) -> Poll<F::Output> {
    Pin::new(future).poll(&mut Context::from_waker(Waker::noop()))
}

/// Runs `calls`, and makes an error of a panic. wgpu panics when a device is lost during a wait.
fn catch_panic<T>(doing: &str, calls: impl FnOnce() -> Result<T>) -> Result<T> {
    catch_unwind(AssertUnwindSafe(calls)).unwrap_or_else(|panic| {
        let text = panic.downcast_ref::<String>().map(String::as_str);
        Err(failure(doing, text.or(panic.downcast_ref::<&str>().copied()).unwrap_or("a panic")))
    })
}

pub(crate) fn failure(doing: &str, cause: impl std::fmt::Display) -> Error {
    Error::new(ErrorKind::Device, format!("wgpu failed while {doing}: {cause}"))
}
