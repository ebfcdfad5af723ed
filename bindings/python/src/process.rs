//! Values that have threads, children or drivers, none of which a forked process has.

use std::process;

use pyo3::exceptions::PyRuntimeError;
use pyo3::prelude::*;

/// A value that only the process that made it uses or drops.
pub struct PerProcess<T> {
    value: Option<T>,
    owner: u32,
}

impl<T> PerProcess<T> {
    pub fn new(value: T) -> Self {
        Self { value: Some(value), owner: process::id() }
    }

    pub fn get(&self) -> Option<&T> {
        self.value.as_ref().filter(|_| self.owner == process::id())
    }

    pub fn require(&self) -> PyResult<&T> {
        let message = "this stream was opened before the process forked: open it again here";
        self.get().ok_or_else(|| PyRuntimeError::new_err(message))
    }
}

impl<T> Drop for PerProcess<T> {
    fn drop(&mut self) {
        if self.owner != process::id() {
            std::mem::forget(self.value.take());
        }
    }
}
