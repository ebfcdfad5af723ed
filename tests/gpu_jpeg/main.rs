//! Huffman decoding on each GPU backend, against the host's decoder.

#![cfg(all(feature = "jpeg", any(feature = "opencl", feature = "wgpu")))]

mod files;
mod limits;
mod motion;
mod pictures;

use std::sync::{Arc, LazyLock};

use macroblock::{BackendKind, Engine};
use macroblock_gpu::device::Limits;
use macroblock_gpu::{Gpu, GpuBackend};

/// An engine on the best device of each GPU backend. They are shared, so kernels compile once.
fn gpus() -> impl Iterator<Item = &'static Engine> {
    static OPENED: LazyLock<Vec<macroblock::Result<Engine>>> = LazyLock::new(|| {
        let built = [cfg!(feature = "opencl"), cfg!(feature = "wgpu")];
        let kinds = [BackendKind::OpenCl, BackendKind::Wgpu].into_iter().zip(built);
        kinds.filter(|kind| kind.1).map(|kind| Engine::builder().require(kind.0).build()).collect()
    });
    let skip = |error: &&macroblock::Error| macroblock_testkit::skip(&error.to_string());
    OPENED.iter().filter_map(move |opened| opened.as_ref().inspect_err(skip).ok())
}

/// An engine on the device of `engine` whose kernels can bind only so many bytes, and that device.
fn narrowed(engine: &Engine, binding_bytes: usize) -> (Engine, Gpu) {
    let backend = engine.backend();
    let gpu = GpuBackend::gpu_of(&*backend).unwrap();
    let gpu = gpu.with_limits(Limits { binding_bytes, ..*gpu.limits() }).unwrap();
    (Engine::from_backend(Arc::new(GpuBackend::new(gpu.clone(), None))), gpu)
}

fn host() -> Engine {
    Engine::builder().require(BackendKind::Cpu).build().unwrap()
}
