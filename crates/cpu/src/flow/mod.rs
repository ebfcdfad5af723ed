//! Dense optical flow and warping. The `flow` module of the scalar backend explains each step.

mod dense;
mod equations;
mod fill;
pub(crate) mod grid;
mod matching;
mod patch;
mod pyramid;
mod refine;
mod trust;
mod warp;
mod workspace;

use std::sync::{Arc, Mutex, PoisonError};

use macroblock_core::Result;
use macroblock_core::flow::plan::FlowPlan;
use macroblock_core::flow::{FlowEstimator, FlowSession, FlowTargets, WarpJob};
use macroblock_core::memory::{HostPlane, HostPlanes, Planes};
use macroblock_core::motion::Pair;

use self::workspace::{Outputs, Workspace};
use crate::Cpu;

struct Session {
    cpu: Cpu,
    plan: Arc<FlowPlan>,
    /// There are as many as pairs have ever run side by side.
    idle: Mutex<Vec<Workspace>>,
}

impl FlowEstimator for Cpu {
    fn session(&self, plan: Arc<FlowPlan>, _: usize) -> Result<Box<dyn FlowSession>> {
        let idle = Mutex::new(vec![Workspace::new(&plan)?]);
        Ok(Box::new(Session { cpu: self.clone(), plan, idle }))
    }

    fn warp(&self, job: &WarpJob<'_>, target: &mut dyn Planes, slot: usize) -> Result<()> {
        job.check(target, slot)?;
        warp::warp(self, job, target, slot)
    }
}

fn slots(planes: &mut dyn Planes) -> Result<&mut [Arc<HostPlane>]> {
    Ok(planes.downcast_mut::<HostPlanes>()?.slots_mut())
}

impl FlowSession for Session {
    fn run(&mut self, frames: &dyn Planes, pairs: &[Pair], targets: FlowTargets<'_>) -> Result<()> {
        let Self { cpu, plan, idle } = &*self;
        targets.check(plan, frames, pairs)?;
        let frames = frames.downcast::<HostPlanes>()?;
        let mut masks = targets.occlusion.map(slots).transpose()?.unwrap_or_default().chunks_mut(2);
        let fields = slots(targets.vectors)?.chunks_mut(plan.sides);
        let fields = fields.zip(slots(targets.confidence)?.chunks_mut(plan.sides));
        let mut jobs =
            Vec::from_iter(fields.enumerate().filter_map(|(field, (vectors, confidence))| {
                let outputs =
                    Outputs { vectors, confidence, occlusion: masks.next().unwrap_or_default() };
                Some((pairs.iter().find(|pair| pair.field == field)?, outputs))
            }));
        let idle = || idle.lock().unwrap_or_else(PoisonError::into_inner);
        // A thread that waits for its bands takes up other pairs, so these chunks bound the memory.
        jobs.chunks_mut(cpu.threads().count()).try_for_each(|jobs| {
            cpu.threads().try_for_each(jobs, |(pair, outputs)| {
                let reused = idle().pop();
                let mut workspace = reused.map_or_else(|| Workspace::new(plan), Ok)?;
                let frames = [frames.slot(pair.current), frames.slot(pair.reference)];
                workspace.run(cpu, plan, frames, outputs).map(|()| idle().push(workspace))
            })
        })
    }
}
