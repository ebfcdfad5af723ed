//! The entry point of the library.

use std::fmt;
use std::sync::Arc;

use macroblock_core::{Backend, BackendKind, DeviceInfo, Error, ErrorKind, Result};
use macroblock_cpu::{Cpu, Scalar, SimdLevel, Threads};

use crate::motion::IdleSessions;
use crate::select::Selector;

/// Runs work on the best backend at hand. Clones share their devices and threads.
#[derive(Clone)]
pub struct Engine {
    pub(crate) shared: Arc<Shared>,
}

pub(crate) struct Shared {
    pub(crate) selector: Selector,
    pub(crate) threads: Threads,
    pub(crate) idle: IdleSessions,
}

impl Engine {
    /// An engine that chooses its backends by itself. This never fails.
    pub fn new() -> Self {
        let threads = Threads::new(0);
        let cpu = Cpu::new(SimdLevel::best(), threads.clone());
        Self::assemble(Selector::fixed(Arc::new(cpu)), threads)
    }

    /// Starts to describe an engine that differs from the default.
    pub fn builder() -> EngineBuilder {
        EngineBuilder::default()
    }

    /// An engine that gives all work to a backend of the caller's own.
    pub fn from_backend(backend: Arc<dyn Backend>) -> Self {
        Self::assemble(Selector::fixed(backend), Threads::new(0))
    }

    fn assemble(selector: Selector, threads: Threads) -> Self {
        Self { shared: Arc::new(Shared { selector, threads, idle: IdleSessions::default() }) }
    }

    /// The device that holds resident planes and fields, and that does the largest jobs.
    pub fn device(&self) -> DeviceInfo {
        self.shared.selector.resident().info().clone()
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
#[derive(Clone, Debug, Default)]
pub struct EngineBuilder {
    backend: Option<BackendKind>,
    threads: usize,
}

impl EngineBuilder {
    /// Uses this backend or fails: nothing falls back.
    #[must_use]
    pub fn require(self, backend: BackendKind) -> Self {
        Self { backend: Some(backend), ..self }
    }

    /// Sets the number of host threads. The default, 0, means one for each core.
    #[must_use]
    pub fn threads(self, threads: usize) -> Self {
        Self { threads, ..self }
    }

    /// Makes the engine.
    ///
    /// # Errors
    /// A required backend cannot be opened.
    pub fn build(self) -> Result<Engine> {
        let threads = Threads::new(self.threads);
        let backend: Arc<dyn Backend> = match self.backend {
            Some(BackendKind::Scalar) => Arc::new(Scalar::default()),
            Some(BackendKind::Cpu) | None => Arc::new(Cpu::new(SimdLevel::best(), threads.clone())),
            Some(other) => {
                let message = format!("the {other} backend is not part of this build");
                return Err(Error::new(ErrorKind::Unavailable, message));
            }
        };
        Ok(Engine::assemble(Selector::fixed(backend), threads))
    }
}
