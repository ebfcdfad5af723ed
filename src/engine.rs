//! The entry point of the library.

use std::fmt;
use std::path::PathBuf;
use std::sync::{Arc, Mutex};

use macroblock_core::{Backend, DeviceInfo, Result};
use macroblock_gpu::Cache;
use macroblock_threads::Threads;

use crate::drivers::{Drivers, Isolation};
use crate::idle::Idle;
use crate::select::{DeviceChoice, Event, Events, Listener, Report, Rules, Selector};

/// Runs work on the best backend at hand. Clones share their devices and threads.
#[derive(Clone)]
pub struct Engine {
    pub(crate) shared: Arc<Shared>,
    /// The clones that the engine's own threads hold have none.
    closer: Option<Arc<Closer>>,
}

/// Ends the start of a GPU when the caller's last clone is dropped.
struct Closer(Arc<Selector>);

impl Drop for Closer {
    fn drop(&mut self) {
        self.0.close();
    }
}

pub(crate) struct Shared {
    pub(crate) selector: Arc<Selector>,
    pub(crate) threads: Threads,
    pub(crate) idle: Idle,
    /// The backends that have been given resident planes. There are several after one is given up.
    pub(crate) resident_backends: Mutex<Vec<Arc<dyn Backend>>>,
}

impl Engine {
    /// An engine that chooses its backends by itself. This never fails, and loads no driver.
    ///
    /// Work begins on the host. If a stream or a run of calls would gain from a GPU, one is started
    /// meanwhile, and takes over if it proves faster. Only a very large call waits for it.
    /// Software devices such as PoCL and lavapipe are never chosen. Work that a GPU fails is
    /// redone on the next device, with the same result.
    ///
    /// Drivers are loaded into this process. See [`Isolation`] for surviving one that crashes.
    pub fn new() -> Self {
        let (selector, threads) = Self::builder().selector();
        Self::assemble(selector, threads)
    }

    /// Starts to describe an engine that differs from the default.
    pub fn builder() -> EngineBuilder {
        EngineBuilder::default()
    }

    /// An engine that gives all work to a backend of the caller's own, and never falls back.
    ///
    /// ```
    /// use std::sync::Arc;
    ///
    /// use macroblock::{Backend, BackendKind, DeviceInfo, DeviceType, Engine};
    ///
    /// struct Board(DeviceInfo);
    ///
    /// impl Backend for Board {
    ///     fn info(&self) -> &DeviceInfo {
    ///         &self.0
    ///     }
    /// }
    ///
    /// let board = Board(DeviceInfo::new(BackendKind::External, "my board", DeviceType::Other));
    /// assert_eq!(Engine::from_backend(Arc::new(board)).device().name, "my board");
    /// ```
    pub fn from_backend(backend: Arc<dyn Backend>) -> Self {
        Self::assemble(Selector::fixed(backend, None, Events::default()), Threads::new(0))
    }

    pub(crate) fn assemble(selector: Selector, threads: Threads) -> Self {
        let shared = Shared {
            selector: Arc::new(selector),
            threads,
            idle: Idle::default(),
            resident_backends: Mutex::default(),
        };
        let closer = Some(Arc::new(Closer(Arc::clone(&shared.selector))));
        Self { shared: Arc::new(shared), closer }
    }

    /// A clone for a thread that the engine waits for when it is dropped.
    pub(crate) fn for_own_thread(&self) -> Self {
        Self { shared: Arc::clone(&self.shared), closer: None }
    }

    /// Drops the last clone of an engine at once, for a program that is about to end. A plain drop
    /// waits for a driver that is still loading or compiling, which can take seconds.
    ///
    /// Returns whether a thread may still be inside a driver. The process must then end without
    /// running exit handlers, as by `_exit`, since a driver's can crash while it is in use.
    #[must_use]
    pub fn abandon(mut self) -> bool {
        self.closer.take().and_then(Arc::into_inner).is_some_and(|closer| closer.0.abandon())
    }

    /// The device that holds resident planes and fields, and that does the largest jobs. This
    /// starts a GPU if there is one.
    pub fn device(&self) -> DeviceInfo {
        self.backend().info().clone()
    }

    /// The device that finished the latest blocking call or picture, or opened the latest motion
    /// stream, on any thread. This starts nothing.
    ///
    /// ```
    /// use macroblock::{BackendKind, Engine, MotionOptions, PlaneBuf};
    ///
    /// let (engine, small) = (Engine::new(), PlaneBuf::<u8>::new(32, 32)?);
    /// engine.estimate_motion(&small.as_plane(), &small.as_plane(), &MotionOptions::new())?;
    /// assert_eq!(engine.last_device().unwrap().backend, BackendKind::Cpu);
    /// # Ok::<(), macroblock::Error>(())
    /// ```
    pub fn last_device(&self) -> Option<DeviceInfo> {
        self.shared.selector.last_device()
    }

    /// The backend of the [`device`](Self::device), to run the [conformance](crate::conformance)
    /// cases on.
    pub fn backend(&self) -> Arc<dyn Backend> {
        self.shared.selector.resident()
    }

    /// Every device found or missed, which one is chosen, and why the others are not. This opens
    /// and tests each device that the engine may use, which can take seconds.
    ///
    /// ```
    /// use macroblock::{BackendKind, Engine};
    ///
    /// let report = Engine::builder().require(BackendKind::Cpu).build()?.report();
    /// for device in &report.devices {
    ///     println!("{} {}: {}", device.index, device.info, device.reason);
    /// }
    /// assert_eq!(report.chosen().unwrap().index, 1);
    /// # Ok::<(), macroblock::Error>(())
    /// ```
    pub fn report(&self) -> Report {
        self.shared.selector.report()
    }
}

impl Default for Engine {
    fn default() -> Self {
        Self::new()
    }
}

impl fmt::Debug for Engine {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Engine").finish_non_exhaustive()
    }
}

/// Describes an [`Engine`].
///
/// ```
/// use macroblock::{BackendKind, Engine};
///
/// let engine = Engine::builder()
///     .prefer("Radeon")
///     .exclude(BackendKind::OpenCl)
///     .on_event(|event| eprintln!("warning: {event}"))
///     .build()?;
/// # Ok::<(), macroblock::Error>(())
/// ```
#[derive(Clone, Default)]
pub struct EngineBuilder {
    rules: Rules,
    threads: usize,
    listener: Option<Listener>,
    isolation: Option<Isolation>,
    cache: Option<Cache>,
}

impl EngineBuilder {
    /// Gives all work to the best device that matches, or fails: nothing falls back. A device
    /// must match every call, so a backend and a name can be combined.
    #[must_use]
    pub fn require(mut self, devices: impl Into<DeviceChoice>) -> Self {
        self.rules.required.push(devices.into());
        self
    }

    /// Tries these devices first, whatever the size of the work, and falls back from them. An
    /// earlier call ranks higher.
    #[must_use]
    pub fn prefer(mut self, devices: impl Into<DeviceChoice>) -> Self {
        self.rules.preferred.push(devices.into());
        self
    }

    /// Never opens these devices. The library of an excluded backend is not even loaded.
    #[must_use]
    pub fn exclude(mut self, devices: impl Into<DeviceChoice>) -> Self {
        self.rules.excluded.push(devices.into());
        self
    }

    /// Makes work that should gain from a GPU wait for it to start, rather than begin on the host. A
    /// stream then stays on its first device unless that fails.
    #[must_use]
    pub fn wait_for_gpu(mut self) -> Self {
        self.rules.waits_for_gpu = true;
        self
    }

    /// Sets the number of threads in the engine's pool, which all its calls and streams share. With
    /// 1 there is no pool, and the caller's thread does the work. The default, 0, means one for each
    /// core. A GPU that starts in the background does so on one more thread.
    #[must_use]
    pub fn threads(self, threads: usize) -> Self {
        Self { threads, ..self }
    }

    /// Calls `listener` whenever the engine works around something, on the thread that found it.
    #[must_use]
    pub fn on_event(self, listener: impl Fn(&Event) + Send + Sync + 'static) -> Self {
        Self { listener: Some(Arc::new(listener)), ..self }
    }

    /// Tries drivers in a child process first. Without this, a driver that crashes, hangs or
    /// exits takes the program with it.
    #[must_use]
    pub fn isolate(self, isolation: Isolation) -> Self {
        Self { isolation: Some(isolation), ..self }
    }

    /// Keeps compiled GPU kernels in `folder`, how fast the GPU was, and which drivers passed their
    /// known-answer tests and their [isolation](Self::isolate). A damaged or read-only folder only
    /// costs time. Kernels are code, so other users must not be able to write there. By default
    /// nothing is written.
    #[must_use]
    pub fn cache(self, folder: impl Into<PathBuf>) -> Self {
        Self { cache: Some(Cache::new(folder)), ..self }
    }

    /// Makes the engine.
    ///
    /// # Errors
    /// A device is required, and none that matches can be opened. The message says what to do.
    pub fn build(self) -> Result<Engine> {
        let (selector, threads) = self.selector();
        Ok(Engine::assemble(selector.open_required()?, threads))
    }

    /// Opens every device that is not ruled out, software ones included, in the order of the
    /// report. Each gets an engine that uses it alone, or the reason why it cannot.
    ///
    /// ```
    /// use macroblock::{BackendKind, Engine};
    ///
    /// let hosts = Engine::builder().exclude(BackendKind::OpenCl).exclude(BackendKind::Wgpu);
    /// for (device, engine) in hosts.build_each() {
    ///     assert_eq!(engine?.device(), device);
    /// }
    /// # Ok::<(), macroblock::Error>(())
    /// ```
    pub fn build_each(self) -> Vec<(DeviceInfo, Result<Engine>)> {
        let (selector, threads) = self.selector();
        let engine = |backend| {
            let events = Events::new(self.listener.clone());
            let fixed = Selector::fixed(backend, Some(self.drivers(&threads)), events);
            Engine::assemble(fixed, threads.clone())
        };
        selector.open_all().into_iter().map(|(info, backend)| (info, backend.map(engine))).collect()
    }

    /// What [`Engine::report`] would say, even where [`build`](Self::build) would fail.
    pub fn report(self) -> Report {
        self.selector().0.report()
    }

    fn selector(&self) -> (Selector, Threads) {
        let (threads, events) = (Threads::new(self.threads), Events::new(self.listener.clone()));
        (Selector::new(self.rules.clone(), &threads, self.drivers(&threads), events), threads)
    }

    fn drivers(&self, threads: &Threads) -> Drivers {
        Drivers::new(self.isolation.clone(), self.cache.clone(), threads.clone())
    }
}

impl fmt::Debug for EngineBuilder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut builder = f.debug_struct("EngineBuilder");
        builder.field("rules", &self.rules).field("threads", &self.threads).finish_non_exhaustive()
    }
}
