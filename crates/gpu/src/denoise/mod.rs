//! Denoising. The `denoise` module of the scalar backend explains each step.

mod kernels;
mod session;

use macroblock_core::Result;
use macroblock_core::denoise::{DenoisePlan, DenoiseSession, Denoiser};

use crate::gpu::Gpu;

impl Denoiser for Gpu {
    fn session(&self, plan: &DenoisePlan) -> Result<Box<dyn DenoiseSession>> {
        Ok(Box::new(session::Session::open(self, plan)?))
    }
}
