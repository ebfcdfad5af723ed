//! Listing and opening the devices of the backends that load a driver.

mod backends;

use std::sync::Arc;

use macroblock_core::discovery::{Discovery, FoundDevice, Problem};
use macroblock_core::{Backend, BackendKind};

/// How an engine reaches drivers.
#[derive(Default)]
pub(crate) struct Drivers {}

impl Drivers {
    pub(crate) fn screen(&self, _backends: impl Iterator<Item = BackendKind>) {}

    pub(crate) fn list(&self, backend: BackendKind) -> Discovery {
        backends::list(backend)
    }

    /// Opens and tests the device at `position` in its backend's list.
    pub(crate) fn open(
        &self,
        found: &FoundDevice,
        position: usize,
    ) -> Result<Arc<dyn Backend>, Problem> {
        if let Some(problem) = &found.problem {
            return Err(problem.clone());
        }
        backends::open(found.info.backend, position)
    }
}
