//! What a backend implements for denoising.

use super::plan::{DenoisePlan, Reach};
use crate::Result;
use crate::memory::Planes;

/// A backend's denoiser.
pub trait Denoiser: Send + Sync {
    /// Gets ready to run `plan`.
    ///
    /// # Errors
    /// The device has no room, or fails.
    fn session(&self, plan: &DenoisePlan) -> Result<Box<dyn DenoiseSession>>;
}

/// Keeps the latest [`places`](DenoisePlan::places) frames of a clip, and the motion between them.
/// As with [`Planes`], calls may return early but take effect in order.
pub trait DenoiseSession: Send {
    /// Takes frame `number` from `slot` of a set for each plane.
    ///
    /// # Errors
    /// The sets fail their [check](DenoisePlan::check_frame), or the device fails.
    fn add_frame(&mut self, number: u64, frames: &[Box<dyn Planes>], slot: usize) -> Result<()>;

    /// Takes the flow from frame `earlier` to the next one, and back, from a `result` of `vectors`.
    ///
    /// # Errors
    /// The vectors fail their [check](DenoisePlan::check_flow), or the device fails.
    fn add_flow(&mut self, earlier: u64, vectors: &dyn Planes, result: usize) -> Result<()>;

    /// Starts to write frame `number` without its noise to `slot` of a set for each plane. The
    /// frames within `reach` of it and their flows have been added.
    ///
    /// # Errors
    /// The arguments fail the plan's checks, or the device fails.
    fn denoise(
        &mut self,
        number: u64,
        reach: Reach,
        targets: &mut [Box<dyn Planes>],
        slot: usize,
    ) -> Result<()>;
}
