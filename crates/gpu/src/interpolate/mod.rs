//! Frames between two others. The `interpolate` module of the scalar backend explains each step.

mod kernels;
mod session;

use macroblock_core::Result;
use macroblock_core::interpolate::{InterpolationPlan, InterpolationSession, Interpolator};

use crate::gpu::Gpu;

impl Interpolator for Gpu {
    fn session(
        &self,
        plan: &InterpolationPlan,
        slots: usize,
    ) -> Result<Box<dyn InterpolationSession>> {
        Ok(Box::new(session::Session::open(self, plan, slots)?))
    }
}
