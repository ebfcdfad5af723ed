//! Programs that have been built for a device.

use std::ffi::{CStr, CString};
use std::fmt::Write;
use std::sync::{Mutex, PoisonError};

use macroblock_core::cache::Cache;
use macroblock_core::{Error, Result};

use crate::cl::{Context, Kernel, Program};

/// More programs than this are dropped, the least recently used first.
const CAPACITY: usize = 256;

#[derive(Debug)]
struct Entry {
    source: String,
    options: CString,
    program: Program,
}

/// Builds each program when its first kernel is asked for.
#[derive(Debug, Default)]
pub(crate) struct Programs {
    /// The lock also keeps builds apart, which not every compiler survives together.
    entries: Mutex<Vec<Entry>>,
    /// Where binaries are kept between runs, and the device and driver that they are for.
    saved: Option<(Cache, String)>,
}

impl Programs {
    /// Keeps binaries in `cache` from now on.
    pub(crate) fn save_in(&mut self, cache: Cache, device: String) {
        self.saved = Some((cache, device));
    }

    fn build(&self, context: &Context, source: &str, options: &CStr) -> Result<Program> {
        let Some((cache, device)) = &self.saved else {
            return Program::from_source(context, source, options);
        };
        let key = (device, source, options);
        let load = |binary: Vec<u8>| Program::from_binary(context, &binary, options).ok();
        if let Some(program) = cache.load(&key).and_then(load) {
            return Ok(program);
        }
        let program = Program::from_source(context, source, options)?;
        if let Some(binary) = program.binary().ok().filter(|binary| !binary.is_empty()) {
            cache.store(&key, &binary);
        }
        Ok(program)
    }

    pub(crate) fn kernel<'a>(
        &self,
        context: &Context,
        sources: &[&str],
        defines: impl Iterator<Item = (&'a str, i64)>,
        name: &'static CStr,
    ) -> Result<Kernel> {
        let (source, options) = (sources.join("\n"), options(defines)?);
        let mut entries = self.entries.lock().unwrap_or_else(PoisonError::into_inner);
        let known = entries.iter().rposition(|e| e.options == options && e.source == source);
        let entry = match known {
            Some(index) => entries.remove(index),
            None => {
                let program = self.build(context, &source, &options)?;
                Entry { source, options, program }
            }
        };
        let kernel = entry.program.kernel(name);
        if entries.len() == CAPACITY {
            entries.remove(0);
        }
        entries.push(entry);
        kernel
    }
}

fn options<'a>(defines: impl Iterator<Item = (&'a str, i64)>) -> Result<CString> {
    // Without `-w`, some compilers print their count of warnings on the program's standard error.
    let mut options = String::from("-cl-std=CL1.2 -w");
    for (name, value) in defines {
        let _ = write!(options, " -D{name}={value}");
    }
    CString::new(options).map_err(|error| Error::invalid(error.to_string()))
}
