//! Runs a flow plan on batches of pairs.

use std::sync::Arc;

use arrayvec::ArrayVec;
use macroblock_core::flow::plan::FlowPlan;
use macroblock_core::flow::{FlowSession, FlowTargets};
use macroblock_core::memory::Planes;
use macroblock_core::motion::Pair;
use macroblock_core::{Error, ErrorKind, Result};

use super::kernels::{OCCLUDE, Occlude};
use super::layout::Layout;
use super::stages::{Stage, stages};
use crate::executor::{Extent, Launches};
use crate::gpu::Gpu;
use crate::planes::{GpuPlanes, Image};
use crate::slots::{Slots, View};

/// The small levels fill a GPU only if many pairs run together. A batch has at most this many, and
/// at most so much working memory.
const MOST_PAIRS: usize = 32;
const MOST_BYTES: usize = 640 << 20;

pub(super) struct Session {
    gpu: Gpu,
    plan: Arc<FlowPlan>,
    stages: Vec<Stage>,
    /// These have a slot for each pair of a batch.
    work: Slots,
    equations: Slots,
}

/// The planes of a run.
#[derive(Clone, Copy)]
struct Sets<'a> {
    frames: &'a GpuPlanes,
    vectors: &'a GpuPlanes,
    confidence: &'a GpuPlanes,
}

impl Session {
    pub(super) fn open(gpu: &Gpu, plan: Arc<FlowPlan>, batch: usize) -> Result<Self> {
        let layout = Layout::new(&plan);
        let bytes = [layout.words, layout.equation_words].map(|words| words.saturating_mul(4));
        let (most, limit) = (bytes[0].max(bytes[1]), gpu.limits().binding_bytes);
        if most > limit {
            let message =
                format!("flow needs {most} bytes in one piece, past the device's limit of {limit}");
            return Err(Error::new(ErrorKind::OutOfMemory, message));
        }
        let batch = batch.min(MOST_BYTES / (bytes[0] + bytes[1])).clamp(1, MOST_PAIRS);
        Ok(Self {
            stages: stages(gpu, &plan, &layout)?,
            work: gpu.slots(bytes[0], batch)?,
            equations: gpu.slots(bytes[1], batch)?,
            gpu: gpu.clone(),
            plan,
        })
    }

    /// One side of the results of `pair` and of those that follow it.
    fn results<'a>(&self, planes: &'a GpuPlanes, pair: Pair, side: usize) -> View<'a> {
        planes.slots().from(self.plan.sides * pair.field + side).step(self.plan.sides)
    }

    fn launch(
        &self,
        launches: &mut Launches<'_>,
        stage: &Stage,
        sets: Sets<'_>,
        batch: &[Pair],
    ) -> Result<()> {
        let (Stage { program, pass, extent }, mut done) = (stage, 0);
        // Only the first and the last kernels care where a pair's frames and results are.
        let is_inner =
            program.kernel.bindings.iter().all(|bound| ["work", "equations"].contains(&bound.name));
        for run in batch.chunk_by(|a, b| is_inner || a.precedes(b)) {
            let (first, side) = (run[0], pass.first_side);
            let views = program.kernel.bindings.iter().map(|binding| match binding.name {
                "work" => self.work.from(done),
                "equations" => self.equations.from(done),
                "frames" => sets.frames.slots().from([first.current, first.reference][side]),
                "vectors" => self.results(sets.vectors, first, side),
                _ => self.results(sets.confidence, first, side),
            });
            launches.launch(
                program,
                pass,
                extent.slots(run.len()),
                &ArrayVec::<_, 3>::from_iter(views),
            )?;
            done += run.len();
        }
        Ok(())
    }

    fn occlude(
        &self,
        launches: &mut Launches<'_>,
        vectors: &GpuPlanes,
        masks: &GpuPlanes,
        pairs: &[Pair],
    ) -> Result<()> {
        let (program, shape) = (self.gpu.compile(&OCCLUDE, &[])?, vectors.shape());
        let parameters =
            Occlude { flow: Image::new(shape, 32), mask_pitch: (masks.pitch() / 4) as i32 };
        for run in pairs.chunk_by(|a, b| a.field + 1 == b.field) {
            let extent =
                Extent::items(&program, shape.width.div_ceil(4), shape.height).slots(run.len());
            for side in 0..2 {
                let views = [(vectors, side), (vectors, 1 - side), (masks, side)];
                let views = views.map(|(planes, side)| self.results(planes, run[0], side));
                launches.launch(&program, &parameters, extent, &views)?;
            }
        }
        Ok(())
    }
}

impl FlowSession for Session {
    fn run(&mut self, frames: &dyn Planes, pairs: &[Pair], targets: FlowTargets<'_>) -> Result<()> {
        targets.check(&self.plan, frames, pairs)?;
        let own = |planes| GpuPlanes::on(&self.gpu, planes);
        let sets = Sets {
            frames: own(frames)?,
            vectors: own(targets.vectors)?,
            confidence: own(targets.confidence)?,
        };
        let masks = targets.occlusion.as_deref().map(own).transpose()?;
        self.gpu.run(|launches| {
            for batch in pairs.chunks(self.work.count()) {
                self.stages
                    .iter()
                    .try_for_each(|stage| self.launch(launches, stage, sets, batch))?;
            }
            masks.map_or(Ok(()), |masks| self.occlude(launches, sets.vectors, masks, pairs))
        })
    }
}
