//! The memory of tensors on the host, which one leaves to the next.

use std::mem::take;
use std::sync::{Arc, Weak};

use macroblock_core::Result;
use macroblock_core::memory::zeroed;
use macroblock_threads::prefer_large_pages;

use super::options::TensorValue;
use crate::Engine;
use crate::engine::Shared;
use crate::idle::Reusable;

/// An allocator keeps smaller pieces of memory by itself.
const LEAST_KEPT_BYTES: usize = 4 << 20;

/// Values that go back to their engine when they are dropped. Touching new memory for the first
/// time takes longer than a GPU takes to fill it.
#[derive(Clone)]
pub(super) struct Values<T: TensorValue> {
    pub(super) data: Vec<T>,
    engine: Weak<Shared>,
}

/// Its weight is in bytes.
struct Spare<T>(Vec<T>);

impl<T: TensorValue> Reusable for Spare<T> {
    const BUDGET: usize = 256 << 20;

    fn weight(&self) -> usize {
        size_of_val(&self.0[..])
    }
}

impl<T: TensorValue> Values<T> {
    /// `len` values, which may be those of an earlier tensor.
    pub(super) fn new(engine: &Engine, len: usize) -> Result<Self> {
        let spare = engine.shared.idle.take(|spare: &Spare<T>| spare.0.len() == len);
        let mut data = spare.map_or_else(|| zeroed(len), |spare| Ok(spare.0))?;
        prefer_large_pages(bytemuck::cast_slice_mut(&mut data));
        Ok(Self { data, engine: Arc::downgrade(&engine.shared) })
    }
}

impl<T: TensorValue> Drop for Values<T> {
    fn drop(&mut self) {
        if size_of_val(&self.data[..]) >= LEAST_KEPT_BYTES
            && let Some(shared) = self.engine.upgrade()
        {
            shared.idle.put(Box::new(Spare(take(&mut self.data))));
        }
    }
}
