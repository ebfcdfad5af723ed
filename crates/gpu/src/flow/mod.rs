//! Dense optical flow and warping. The `flow` module of the scalar backend explains each step.

mod kernels;
mod layout;
mod session;
mod stages;
mod warp;

use std::sync::Arc;

use macroblock_core::Result;
use macroblock_core::flow::plan::FlowPlan;
use macroblock_core::flow::{FlowEstimator, FlowSession, WarpJob};
use macroblock_core::memory::Planes;

use crate::gpu::Gpu;

impl FlowEstimator for Gpu {
    fn session(&self, plan: Arc<FlowPlan>, batch: usize) -> Result<Box<dyn FlowSession>> {
        Ok(Box::new(session::Session::open(self, plan, batch)?))
    }

    fn warp(&self, job: &WarpJob<'_>, target: &mut dyn Planes, slot: usize) -> Result<()> {
        job.check(target, slot)?;
        warp::warp(self, job, target, slot)
    }
}
