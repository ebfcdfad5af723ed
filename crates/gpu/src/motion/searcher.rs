//! Runs a motion plan.

use std::sync::Arc;

use macroblock_core::memory::Planes;
use macroblock_core::motion::pass::{Pass, PlaneId};
use macroblock_core::motion::{Compensation, Guarded, MotionEstimator, Pair, Plan, Searcher};
use macroblock_core::{Error, ErrorKind, FrameFormat, Result};

use super::compensate::compensate;
use super::fields::Fields;
use super::hardware::{HardwarePass, HardwareSearch};
use super::passes;
use super::stage::Stage;
use crate::copies::HostCopies;
use crate::device::Staging;
use crate::gpu::Gpu;
use crate::planes::{GpuPlanes, row_pitch};
use crate::slots::Slots;

pub(crate) struct GpuMotion {
    pub(crate) gpu: Gpu,
    pub(crate) hardware: Option<Box<dyn HardwareSearch>>,
}

impl GpuMotion {
    fn hardware(&self) -> Result<&dyn HardwareSearch> {
        let absent = || Error::new(ErrorKind::Unsupported, "it has no Intel VME");
        self.hardware.as_deref().ok_or_else(absent)
    }

    fn open(&self, plan: Arc<Plan>, frames: usize, fields: usize) -> Result<GpuSearcher> {
        let (gpu, mut derived, mut hardware) = (&self.gpu, Vec::new(), Vec::new());
        for (index, plane) in plan.derived().iter().enumerate() {
            let bytes = row_pitch(plan.shape(PlaneId::Derived(index))) * plane.height;
            derived.push((passes::derive(gpu, &plan, plane)?, gpu.slots(bytes, frames)?));
        }
        for pass in plan.passes() {
            if let Pass::Hardware(window, subpel, output) = pass {
                hardware.push(self.hardware()?.pass(&plan, window, *subpel, *output)?);
            }
        }
        let fields = Fields::new(gpu, plan, fields)?;
        Ok(GpuSearcher {
            derived,
            hardware,
            stages: stages(&fields, false)?,
            predicted: false,
            copies: HostCopies::new(gpu, &fields.slots, 4 * fields.plan.result_words()),
            staging: None,
            fields,
        })
    }
}

impl MotionEstimator for GpuMotion {
    fn searcher(&self, plan: Arc<Plan>, frames: usize, fields: usize) -> Result<Box<dyn Searcher>> {
        Guarded::open(plan, (frames, fields), |plan| self.open(plan, frames, fields))
    }

    fn has_hardware_search(&self) -> bool {
        self.hardware().and_then(|hardware| hardware.check(None)).is_ok()
    }

    fn check_hardware_search(&self, format: FrameFormat) -> Result<()> {
        self.hardware()?.check(Some(format))
    }
}

struct GpuSearcher {
    fields: Fields,
    /// What makes each of the plan's derived planes, and where they go.
    derived: Vec<(Stage, Slots)>,
    /// The hardware's passes. They read only the caller's predictors, so they can go first.
    hardware: Vec<HardwarePass>,
    /// All other passes.
    stages: Vec<Stage>,
    /// Whether `stages` allow for predictors other than zero.
    predicted: bool,
    copies: HostCopies,
    /// Words that are being written to a field.
    staging: Option<Box<dyn Staging>>,
}

impl Fields {
    /// The fields that a GPU backend's searcher fills.
    ///
    /// # Errors
    /// The searcher is another backend's.
    pub fn of(searcher: &dyn Searcher) -> Result<&Self> {
        Ok(&Guarded::<GpuSearcher>::inside(searcher)?.fields)
    }
}

fn stages(Fields { gpu, plan, .. }: &Fields, predicted: bool) -> Result<Vec<Stage>> {
    let mut stages = Vec::new();
    for pass in plan.passes().iter().filter(|pass| !matches!(pass, Pass::Hardware(..))) {
        stages.extend(passes::stages(gpu, plan, pass, predicted)?);
    }
    Ok(stages)
}

impl GpuSearcher {
    fn plane<'a>(&'a self, plane: PlaneId, frames: &'a Slots) -> &'a Slots {
        match plane {
            PlaneId::Source => frames,
            PlaneId::Derived(index) => &self.derived[index].1,
        }
    }
}

/// Whether writing `words` at `offset` of a field may leave a predictor that is not zero.
fn writes_predictors(plan: &Plan, offset: usize, words: &[u32]) -> bool {
    let predictors = plan.predictors();
    let place = predictors.offset..predictors.offset + predictors.grid.len();
    (offset..).zip(words).any(|(index, &word)| word != 0 && place.contains(&index))
}

impl Searcher for GpuSearcher {
    fn prepare(&mut self, frames: &dyn Planes, slots: &[usize]) -> Result<()> {
        let frames = GpuPlanes::on(&self.fields.gpu, frames)?.slots();
        self.fields.gpu.run(|launches| {
            for ((stage, target), plane) in self.derived.iter().zip(self.fields.plan.derived()) {
                let source = self.plane(stage.plane, frames);
                let range = plane.range.map_or(source, |index| &self.derived[index].1);
                for run in slots.chunk_by(|a, b| a + 1 == *b) {
                    let views = [source, range, target].map(|slots| slots.from(run[0]));
                    (stage.record)(launches, run.len(), &views)?;
                }
            }
            Ok(())
        })
    }

    fn search(&mut self, frames: &dyn Planes, pairs: &[Pair]) -> Result<()> {
        let Fields { gpu, slots: fields, .. } = &self.fields;
        let frames = GpuPlanes::on(gpu, frames)?.slots();
        for &Pair { current, reference, field, .. } in pairs {
            self.copies.forget(field);
            let views = [frames.only(current), frames.only(reference), fields.only(field)];
            self.hardware.iter_mut().try_for_each(|pass| pass(views))?;
        }
        gpu.run(|launches| {
            for stage in &self.stages {
                let plane = self.plane(stage.plane, frames);
                for run in pairs.chunk_by(Pair::precedes) {
                    let Pair { current, reference, field, .. } = run[0];
                    let mut views =
                        [plane.from(current), plane.from(reference), fields.from(field)];
                    views.swap(0, stage.reversed.into());
                    (stage.record)(launches, run.len(), &views)?;
                }
            }
            Ok(())
        })
    }

    fn write(&mut self, field: usize, offset: usize, words: &[u32]) -> Result<()> {
        let (Fields { gpu, plan, slots }, bytes) = (&self.fields, size_of_val(words));
        if words.is_empty() {
            return Ok(());
        }
        if !self.predicted && writes_predictors(plan, offset, words) {
            (self.stages, self.predicted) = (stages(&self.fields, true)?, true);
        }
        self.copies.forget(field);
        let target = slots.only(field).part(4 * offset..4 * offset + bytes);
        gpu.write(&mut self.staging, bytemuck::cast_slice(words), target)
    }

    fn prefetch(&mut self, fields: &[usize]) -> Result<()> {
        self.copies.prefetch(fields)
    }

    fn is_ready(&mut self, field: usize) -> Result<bool> {
        self.copies.is_ready(field)
    }

    fn read(&mut self, field: usize) -> Result<&[u32]> {
        self.copies.read(field)
    }

    fn compensate(
        &mut self,
        job: &Compensation<'_>,
        target: &mut dyn Planes,
        slot: usize,
    ) -> Result<()> {
        compensate(&self.fields, job, target, slot)
    }
}
