//! The calls into the GPU backends, whichever of them are part of this build.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

use macroblock_conformance::self_test;
use macroblock_core::discovery::{Discovery, Problem, ProblemKind};
use macroblock_core::{Backend, BackendKind, Error, ErrorKind, Result};

/// Loads a backend's drivers into this process, and lists their devices.
pub(super) fn list(backend: BackendKind) -> Discovery {
    let listed = contained(|| match backend {
        #[cfg(feature = "opencl")]
        BackendKind::OpenCl => Ok(macroblock_opencl::discover().clone()),
        #[cfg(feature = "wgpu")]
        BackendKind::Wgpu => Ok(macroblock_wgpu::discover().clone()),
        _ => Err(not_built(backend)),
    });
    listed.unwrap_or_else(nothing_but)
}

/// Opens a device in this process, and runs the known-answer test on it.
pub(super) fn open(backend: BackendKind, position: usize) -> Result<Arc<dyn Backend>, Problem> {
    let opened = contained(|| {
        let backend = open_untested(backend, position)?;
        self_test(&*backend).map(|()| backend)
    });
    opened.map_err(|mut problem| {
        if problem.kind == ProblemKind::SelfTestFailed {
            problem.reason.insert_str(0, "it failed the known-answer test: ");
        }
        problem
    })
}

#[cfg_attr(not(any(feature = "opencl", feature = "wgpu")), expect(unused_variables))]
fn open_untested(backend: BackendKind, position: usize) -> Result<Arc<dyn Backend>> {
    match backend {
        #[cfg(feature = "opencl")]
        BackendKind::OpenCl => Ok(Arc::new(macroblock_opencl::OpenCl::open(position)?)),
        #[cfg(feature = "wgpu")]
        BackendKind::Wgpu => Ok(Arc::new(macroblock_wgpu::Wgpu::open(position)?)),
        _ => Err(not_built(backend)),
    }
}

/// A discovery of no devices.
pub(super) fn nothing_but(problem: Problem) -> Discovery {
    let mut discovery = Discovery::default();
    discovery.problems.push(problem);
    discovery
}

fn not_built(backend: BackendKind) -> Error {
    let reason = format!("the {backend} backend is not part of this build");
    let remedy = format!("build with the Cargo feature `{backend}`");
    Problem::new(ProblemKind::NotBuilt, reason, remedy).into_error(ErrorKind::Unavailable)
}

/// Runs `work`, which calls libraries that answer some driver errors with a panic.
fn contained<T>(work: impl FnOnce() -> Result<T>) -> Result<T, Problem> {
    let result = catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|panic| {
        let text = panic.downcast_ref::<String>().map(String::as_str);
        let text = text.or(panic.downcast_ref::<&str>().copied()).unwrap_or("no message");
        Err(Error::new(ErrorKind::Device, format!("the backend panicked: {text}")))
    });
    result.map_err(|error| Problem::of(&error))
}
