//! Memory that is kept from one flow to the next.

use std::sync::Mutex;

/// An engine keeps no more memory than this for later flow.
const SPARE_BYTES: usize = 128 << 20;
const SPARE_COUNT: usize = 8;

/// The memory of flow that Python has let go of. Fresh pages cost more than a GPU's whole work.
///
/// Nobody waits for the lock, since after a fork it may belong to a thread that is gone.
#[derive(Default)]
pub struct Spares(Mutex<Vec<Buffers>>);

#[derive(Default)]
pub struct Buffers {
    pub pixels: Vec<[f32; 2]>,
    pub confidence: Vec<u8>,
}

impl Spares {
    pub fn take(&self) -> Option<Buffers> {
        self.0.try_lock().ok()?.pop()
    }

    /// Takes the memory out of `buffers` if there is room for it.
    pub fn keep(&self, buffers: &mut Buffers) {
        if let Ok(mut spares) = self.0.try_lock() {
            let area = buffers.pixels.len();
            spares.retain(|spare| spare.pixels.len() == area);
            if spares.len() < SPARE_COUNT.min(SPARE_BYTES / (9 * area).max(1)) {
                spares.push(std::mem::take(buffers));
            }
        }
    }
}
