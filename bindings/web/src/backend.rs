//! One opened backend, with what it keeps from call to call.

use std::sync::Arc;

use js_sys::Promise;
use macroblock::Engine;
use macroblock_gpu::GpuBackend;
use macroblock_wgpu::{Adapters, Wgpu};
use wasm_bindgen::prelude::*;
use wasm_bindgen_futures::future_to_promise;

use crate::flow_job::FlowJob;
use crate::motion_job::MotionJob;
use crate::replay::Replay;
use crate::values::{Answer, Thrown};

/// WebGPU or WebAssembly. It does one job at a time, and never falls back.
#[wasm_bindgen]
pub struct Backend {
    pub(crate) engine: Engine,
    pub(crate) motion: Option<MotionJob>,
    pub(crate) flow: Option<FlowJob>,
    replay: Option<Replay>,
}

#[wasm_bindgen]
impl Backend {
    /// The `cpu` backend.
    pub fn wasm() -> Self {
        Self { engine: Engine::new(), motion: None, flow: None, replay: None }
    }

    /// The `wgpu` backend, in a window or a worker that has `navigator.gpu`.
    pub async fn webgpu() -> Answer<Backend> {
        let opened = Wgpu::open_async(&Adapters::find().await, 0).await?;
        let replay = Replay::new(GpuBackend::gpu_of(&opened).expect("it is a GPU backend"));
        let engine = Engine::from_backend(Arc::new(replay.backend()?));
        Ok(Self { engine, motion: None, flow: None, replay: Some(replay) })
    }

    /// The device's name.
    pub fn name(&self) -> String {
        self.engine.device().name
    }

    /// Whether the last call stopped at a download that has not arrived. Its outcome then means
    /// nothing, and it is to be repeated after [`receive`](Self::receive).
    #[wasm_bindgen(js_name = isWaiting)]
    pub fn is_waiting(&self) -> bool {
        self.replay.as_ref().is_some_and(Replay::is_waiting)
    }

    /// Resolves when the downloads have arrived, and rejects if the device has failed.
    pub fn receive(&self) -> Promise {
        let replay = self.replay.clone();
        future_to_promise(async move {
            if let Some(replay) = replay {
                replay.receive().await.map_err(Thrown::from)?;
            }
            Ok(JsValue::UNDEFINED)
        })
    }

    /// Forgets the downloads of a call that will not be repeated again.
    pub fn forget(&self) {
        self.replay.iter().for_each(Replay::forget);
    }

    /// Frees the backend, and the memory of its device.
    pub fn close(self) {
        self.replay.iter().for_each(Replay::destroy);
    }
}
