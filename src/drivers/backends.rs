//! The calls into the GPU backends, whichever of them are part of this build.

use std::ffi::OsString;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::Path;
use std::sync::{Arc, LazyLock};
use std::{env, fs};

use macroblock_conformance::self_test_of;
use macroblock_core::discovery::{Discovery, Problem, ProblemKind};
use macroblock_core::{Backend, BackendKind, Error, ErrorKind, Result};
use macroblock_gpu::Cache;
use macroblock_threads::Threads;

use super::fork::claim_drivers;

pub(crate) fn is_built(backend: BackendKind) -> bool {
    (cfg!(feature = "opencl") && backend == BackendKind::OpenCl)
        || (cfg!(feature = "wgpu") && backend == BackendKind::Wgpu)
}

/// What each of a backend's drivers is called: an `.icd` file with its library, or the path of a
/// Vulkan manifest. This loads none, and is empty where the system does not use such files.
pub(super) fn driver_names(backend: BackendKind) -> Vec<String> {
    match backend {
        #[cfg(feature = "opencl")]
        BackendKind::OpenCl => {
            macroblock_opencl::registrations().iter().map(ToString::to_string).collect()
        }
        BackendKind::Wgpu => vulkan_manifests(),
        _ => Vec::new(),
    }
}

fn vulkan_manifests() -> Vec<String> {
    let named = env::var_os("VK_DRIVER_FILES").or_else(|| env::var_os("VK_ICD_FILENAMES"));
    let usual =
        ["/etc", "/usr/local/share", "/usr/share"].map(|at| Path::new(at).join("vulkan/icd.d"));
    let places = named.map_or(usual.to_vec(), |named| env::split_paths(&named).collect());
    let files = places.into_iter().flat_map(|place| match fs::read_dir(&place) {
        Ok(entries) => entries.flatten().map(|entry| entry.path()).collect(),
        Err(_) => vec![place],
    });
    let manifests = files.filter(|file| file.extension() == Some("json".as_ref()));
    let mut names: Vec<_> = manifests.map(|file| file.display().to_string()).collect();
    names.sort();
    names
}

/// The variable that lists OpenCL drivers, as it was before any was loaded. NVIDIA's loader cuts it
/// short until it has loaded them, and a probe that starts meanwhile must not inherit that.
pub(super) fn loader_list() -> Option<(OsString, OsString)> {
    const NAME: &str = "OCL_ICD_FILENAMES";
    static VALUE: LazyLock<Option<OsString>> = LazyLock::new(|| env::var_os(NAME));
    VALUE.clone().map(|value| (NAME.into(), value))
}

/// Loads a backend's drivers into this process, and lists their devices.
#[cfg_attr(not(feature = "opencl"), expect(unused_variables))]
pub(super) fn list(backend: BackendKind, skipped: &[usize]) -> Discovery {
    if let Err(problem) = claim_drivers() {
        return no_devices(problem);
    }
    loader_list();
    let listed = catch_panic(|| match backend {
        #[cfg(feature = "opencl")]
        BackendKind::OpenCl => Ok(macroblock_opencl::discover(skipped).clone()),
        #[cfg(feature = "wgpu")]
        BackendKind::Wgpu => Ok(macroblock_wgpu::discover().clone()),
        _ => Err(not_built(backend)),
    });
    listed.unwrap_or_else(|error| no_devices(Problem::of(&error)))
}

/// Opens a device in this process, and tests its smallest kernel. That finds a driver that cannot
/// compile, or that has gone wrong since its other tests were remembered.
pub(super) fn open(
    backend: BackendKind,
    position: usize,
    cache: Option<&Cache>,
    threads: &Threads,
) -> Result<Arc<dyn Backend>, Problem> {
    let opened = catch_panic(|| open_untested(backend, position, cache, threads));
    let tested = opened.and_then(|backend| test(&*backend, "idct").map(|()| backend));
    tested.map_err(|error| Problem::of(&error))
}

/// Runs the known-answer test of one operation.
pub(super) fn test(backend: &dyn Backend, operation: &str) -> Result<()> {
    catch_panic(|| self_test_of(backend, operation)).map_err(|error| {
        let mut problem = Problem::of(&error);
        if problem.kind != ProblemKind::SelfTestFailed {
            return error;
        }
        problem.reason.insert_str(0, "it failed the known-answer test: ");
        problem.into_error(error.kind())
    })
}

#[cfg_attr(not(feature = "wgpu"), expect(unused_variables))]
fn open_untested(
    backend: BackendKind,
    position: usize,
    cache: Option<&Cache>,
    threads: &Threads,
) -> Result<Arc<dyn Backend>> {
    match backend {
        #[cfg(feature = "opencl")]
        BackendKind::OpenCl => Ok(Arc::new(macroblock_opencl::OpenCl::open(position, cache)?)),
        #[cfg(feature = "wgpu")]
        BackendKind::Wgpu => {
            Ok(Arc::new(macroblock_wgpu::Wgpu::open(position, cache, threads.clone())?))
        }
        _ => Err(not_built(backend)),
    }
}

/// A discovery of no devices.
fn no_devices(problem: Problem) -> Discovery {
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
fn catch_panic<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
    catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|panic| {
        let text = panic.downcast_ref::<String>().map(String::as_str);
        let text = text.or(panic.downcast_ref::<&str>().copied()).unwrap_or("no message");
        Err(Error::new(ErrorKind::Device, format!("the backend panicked: {text}")))
    })
}
