//! What takes the place of waiting in a browser, whose threads cannot block.

use std::future::poll_fn;
use std::mem::take;
use std::sync::{Arc, Mutex};
use std::task::{Poll, Waker};

use macroblock_core::Result;
use macroblock_gpu::device::downcast;
use macroblock_gpu::{Gpu, lock};

use crate::device::Wgpu;

/// Resolves when the work so far is over. Every download has then arrived, since WebGPU answers
/// earlier mappings first.
///
/// # Errors
/// The device was lost, or has found fault with any of that work.
pub async fn finish(gpu: &Gpu) -> Result<()> {
    let guard = &downcast::<Wgpu>(gpu.device())?.guard;
    let state: Arc<Mutex<(bool, Option<Waker>)>> = Arc::default();
    let reported = Arc::clone(&state);
    guard.queue.on_submitted_work_done(move || {
        let waker = std::mem::replace(&mut *lock(&reported), (true, None)).1;
        waker.into_iter().for_each(Waker::wake);
    });
    poll_fn(|context| {
        let (is_done, waker) = &mut *lock(&state);
        *waker = Some(context.waker().clone());
        if *is_done { Poll::Ready(()) } else { Poll::Pending }
    })
    .await;

    // A submission that is not valid does nothing, and only its scope tells.
    let scopes = take(&mut *lock(&guard.open_scopes));
    for scope in scopes {
        if let Some(error) = scope.await {
            guard.lost.get_or_init(|| error.to_string());
        }
    }
    guard.check_alive("waiting for the device")
}

/// Frees all of the device's memory now. Dropping leaves that to the garbage collector.
pub fn destroy(gpu: &Gpu) {
    if let Ok(Wgpu { guard, .. }) = downcast(gpu.device()) {
        guard.device.destroy();
    }
}
