//! What a runtime supplies if its device has fixed-function motion estimation.

use macroblock_core::motion::pass::{Vectors, Window};
use macroblock_core::motion::{Plan, Subpel};
use macroblock_core::{FrameFormat, Result};

use crate::slots::View;

/// Runs [`Pass::Hardware`](macroblock_core::motion::pass::Pass::Hardware).
pub trait HardwareSearch: Send + Sync {
    /// Checks that the hardware works, and that it takes frames of `format` if one is given.
    fn check(&self, format: Option<FrameFormat>) -> Result<()>;

    /// Gets one pass of `plan` ready.
    fn pass(
        &self,
        plan: &Plan,
        window: &Window,
        subpel: Subpel,
        output: Vectors,
    ) -> Result<HardwarePass>;
}

/// Starts one pass on one pair. The views are its current frame, its reference and its field.
pub type HardwarePass = Box<dyn FnMut([View<'_>; 3]) -> Result<()> + Send>;
