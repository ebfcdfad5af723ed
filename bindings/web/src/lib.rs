//! The WebAssembly module of macroblock's npm package. `lib/` wraps it, and is the public interface.
//!
//! Nothing here waits. A call that needs a download says so, and is made again once that has
//! arrived: see [`replay`].

#![cfg(target_family = "wasm")]

mod backend;
mod decode;
mod flow;
mod flow_job;
mod luma;
mod motion;
mod motion_job;
mod properties;
mod replay;
mod values;
mod verify;

use macroblock::scene::Scene;
use wasm_bindgen::prelude::*;

use crate::values::Answer;

/// Gives a panic's message to the caller, who would otherwise see only "unreachable".
#[wasm_bindgen(start)]
fn start() {
    std::panic::set_hook(Box::new(|panic| wasm_bindgen::throw_str(&panic.to_string())));
}

/// The luma of a frame of the scene that `macroblock demo` shows.
#[wasm_bindgen]
pub fn scene(width: usize, height: usize, time: u32) -> Answer<Vec<u8>> {
    Ok(Scene { width, height }.frame(time)?.into_vec())
}
