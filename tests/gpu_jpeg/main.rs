//! Huffman decoding on each GPU backend, against the host's decoder.

#![cfg(all(feature = "jpeg", any(feature = "opencl", feature = "wgpu")))]

mod files;
mod limits;
mod motion;
mod pictures;
mod watched;

use std::sync::LazyLock;

use macroblock::{BackendKind, Engine};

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

fn host() -> Engine {
    Engine::builder().require(BackendKind::Cpu).build().unwrap()
}
