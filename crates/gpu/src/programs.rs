//! The kernels that have been compiled for a device.

use std::marker::PhantomData;
use std::sync::{Arc, Mutex};

use macroblock_core::Result;

use crate::cache::Cache;
use crate::device::{Compiled, Device, Source};
use crate::kernel::{Declaration, Header, Kernel, MAX_PARAMETER_BYTES, Parameter, Variant};
use crate::lock::lock;

/// More programs than this are dropped, the least recently used first.
const CAPACITY: usize = 256;

/// A compiled kernel whose parameters are a `P`. Clones are cheap.
#[derive(Clone)]
pub struct Program<P> {
    pub(crate) kernel: &'static Declaration,
    pub(crate) compiled: Arc<dyn Compiled>,
    group: [usize; 2],
    parameters: PhantomData<fn(P)>,
}

impl<P> Program<P> {
    /// Work-items across and down a group.
    pub fn group(&self) -> [usize; 2] {
        self.group
    }
}

struct Entry {
    kernel: &'static Declaration,
    group: [usize; 2],
    constants: Vec<(&'static str, i64)>,
    compiled: Arc<dyn Compiled>,
}

/// Compiles each variant once, and keeps the binaries between runs if it has a cache.
pub(crate) struct Programs {
    /// The lock also keeps builds apart, which not every compiler survives together.
    entries: Mutex<Vec<Entry>>,
    cache: Option<Cache>,
}

impl Programs {
    pub(crate) fn new(cache: Option<Cache>) -> Self {
        Self { entries: Mutex::default(), cache }
    }

    pub(crate) fn get<P: Parameter>(
        &self,
        device: &dyn Device,
        kernel: &'static Kernel<P>,
        group: [usize; 2],
        constants: &[(&'static str, i64)],
    ) -> Result<Program<P>> {
        const { assert!(4 * (Header::TYPE.words() + P::TYPE.words()) <= MAX_PARAMETER_BYTES) };
        let compiled = self.compiled(device, Variant { kernel: &kernel.0, group, constants })?;
        Ok(Program { kernel: &kernel.0, compiled, group, parameters: PhantomData })
    }

    fn compiled(&self, device: &dyn Device, variant: Variant<'_>) -> Result<Arc<dyn Compiled>> {
        let (Variant { kernel, group, constants }, mut entries) = (variant, lock(&self.entries));
        let known = entries.iter().rposition(|entry| {
            std::ptr::eq(entry.kernel, kernel)
                && (entry.group, &*entry.constants) == (group, constants)
        });
        let entry = match known {
            Some(index) => entries.remove(index),
            None => {
                let (text, cache) =
                    (&variant.source(device.limits().language)?, self.cache.as_ref());
                let compiled =
                    device.compile(&Source { variant, text, device: device.info(), cache })?;
                Entry { kernel, group, constants: constants.to_vec(), compiled }
            }
        };
        if entries.len() == CAPACITY {
            entries.remove(0);
        }
        let compiled = Arc::clone(&entry.compiled);
        entries.push(entry);
        Ok(compiled)
    }
}
