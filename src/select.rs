//! Which backend does a piece of work, and which takes over when it fails.

use std::sync::Arc;

use macroblock_core::{Backend, Error, ErrorKind, Result};

/// What a backend is needed for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Operation {
    Idct,
    PyramidSearch,
    ExhaustiveSearch,
    HardwareSearch,
    Compensation,
}

/// A piece of work, described well enough to choose a backend for it.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Work {
    pub(crate) operation: Operation,
    /// For each frame: differences in an exhaustive or hardware search, and otherwise samples.
    pub(crate) size: u64,
    /// Whether many such frames will follow, overlapped with each other.
    pub(crate) streamed: bool,
}

/// Chooses backends for an engine.
pub(crate) struct Selector {
    backend: Arc<dyn Backend>,
}

impl Selector {
    /// Gives all work to one backend.
    pub(crate) fn fixed(backend: Arc<dyn Backend>) -> Self {
        Self { backend }
    }

    /// The backend that should do `work`.
    pub(crate) fn route(&self, _work: Work) -> Arc<dyn Backend> {
        Arc::clone(&self.backend)
    }

    /// The backend that holds device-resident planes and fields.
    pub(crate) fn resident(&self) -> Arc<dyn Backend> {
        Arc::clone(&self.backend)
    }

    /// The backend that redoes `work` after `failed` gave `error`, or else that error.
    pub(crate) fn fall_back(
        &self,
        _failed: &Arc<dyn Backend>,
        _work: Work,
        error: Error,
    ) -> Result<Arc<dyn Backend>> {
        Err(error)
    }

    /// Runs `attempt` on the backend for `work`, and on others for as long as it fails.
    pub(crate) fn run<T>(
        &self,
        work: Work,
        mut attempt: impl FnMut(&Arc<dyn Backend>) -> Result<T>,
    ) -> Result<T> {
        let mut backend = self.route(work);
        loop {
            match attempt(&backend) {
                Ok(result) => return Ok(result),
                Err(error) => backend = self.fall_back(&backend, work, error)?,
            }
        }
    }
}

/// The error for a backend that lacks an operation.
pub(crate) fn missing(backend: &dyn Backend, operation: &str) -> Error {
    Error::new(ErrorKind::Unsupported, format!("{} has no {operation}", backend.info()))
}
