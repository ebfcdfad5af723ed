//! All that it takes to open a stream again, on any backend and on any thread.

use std::sync::Arc;

use macroblock_core::{Backend, Result};

use super::operation::{Description, Operation};
use super::ring::Ring;
use super::takeover::Opened;
use crate::Engine;

/// Opens an operation on a backend, for a ring of so many slots.
type Open<R> =
    dyn Fn(&Engine, &Arc<dyn Backend>, usize) -> Result<Box<dyn Operation<R>>> + Send + Sync;

pub(super) struct Recipe<R> {
    pub(super) description: Description,
    pub(super) operation: Box<Open<R>>,
    pub(super) empty_result: fn() -> R,
}

impl<R> Recipe<R> {
    pub(super) fn open(
        &self,
        engine: &Engine,
        backend: &Arc<dyn Backend>,
        slots: usize,
    ) -> Result<Opened<R>> {
        let operation = (self.operation)(engine, backend, slots)?;
        Ok((operation, Ring::new(backend, self.description.shapes(), slots)?))
    }
}
