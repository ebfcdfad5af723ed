//! The IDCT and JPEG schedules that the OpenCL and wgpu backends share.
//!
//! Both have the same [`Kernel`]s, with the same arguments. A backend supplies them and memory as
//! a [`Launcher`], and gets its operations from a [`Schedules`].
//!
//! This module follows the sources in `kernels/` and `shaders/`, and may change in any release.

pub mod entropy;
mod idct;
mod launcher;
mod picture;

use std::fmt;
use std::sync::{Arc, Mutex};

pub use launcher::{Buffer, GROUP_ITEMS, Kernel, Launch, Launcher, Memory, Placement};

/// The most bytes of coefficients that go to the device at once.
const BAND_BYTES: usize = 32 << 20;

/// The names and values that every kernel's source expects to be defined.
pub fn constants() -> impl Iterator<Item = (&'static str, u32)> {
    [("GROUP_ITEMS", GROUP_ITEMS as u32)]
        .into_iter()
        .chain(picture::CONSTANTS)
        .chain(entropy::CONSTANTS)
}

/// [`Idct`](crate::idct::Idct) and [`Pictures`](crate::picture::Pictures) on a [`Launcher`].
pub struct Schedules {
    launcher: Arc<dyn Launcher>,
    /// The input and output of IDCT calls from the host.
    idct_buffers: Mutex<[launcher::Growing; 2]>,
}

impl Schedules {
    /// Allocates and compiles nothing yet.
    pub fn new(launcher: Arc<dyn Launcher>) -> Self {
        Self { launcher, idct_buffers: Mutex::default() }
    }
}

impl fmt::Debug for Schedules {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Schedules").finish_non_exhaustive()
    }
}

/// An empty list with the memory of `list`, whose items differ only in what they borrow.
pub fn recycled<T, U>(mut list: Vec<T>) -> Vec<U> {
    list.clear();
    // Collecting a vector's own iterator reuses its memory.
    list.into_iter().filter_map(|_| None).collect()
}
