//! Runs the launches of a motion plan.

use std::sync::Arc;

use arrayvec::ArrayVec;
use macroblock_core::Result;
use macroblock_core::memory::Planes;
use macroblock_core::motion::launch::{self, GroupLimits, Kernel, Launch, Tuning};
use macroblock_core::motion::pass::PlaneId;
use macroblock_core::motion::{Compensation, Guarded, MotionEstimator, Pair, Plan, Searcher};
use macroblock_shaders::motion as sources;

use crate::Wgpu;
use crate::commands::Commands;
use crate::gpu::Gpu;
use crate::pipeline::{Access, Pipeline, Shader};
use crate::planes::GpuPlanes;
use crate::slots::Slots;
use crate::transfer::Download;

/// Fields are brought to the host together, up to about this many bytes.
const FETCH_BYTES: usize = 8 << 20;

/// A launch with its shader compiled.
struct Stage {
    launch: Launch,
    pipeline: Arc<Pipeline>,
}

impl Stage {
    fn new(gpu: &Gpu, launch: Launch) -> Result<Self> {
        use Access::{Read, Write};
        let (sources, entry, bindings) = match launch.kernel {
            Kernel::Derive => (sources::DERIVE, "derive", 3),
            Kernel::Tiled if launch.constant("SAMPLES") == Some(2) => {
                (sources::TILED_FLOATS, "tiled", 3)
            }
            Kernel::Tiled => (sources::TILED, "tiled", 3),
            Kernel::Exhaustive => (sources::EXHAUSTIVE, "exhaustive", 3),
            Kernel::Refine => (sources::REFINE, "refine", 3),
            Kernel::Measure => (sources::MEASURE, "measure", 3),
            Kernel::Compensate => (sources::COMPENSATE, "compensate", 4),
        };
        // Only parameters bound these shaders' loops, and positions from a field are clamped.
        let buffers = &[Read, Read, Write, Read][..bindings];
        let shader = Shader { entry, sources, buffers, trusted: true };
        Ok(Self { pipeline: gpu.specialised(&shader, &launch.constants)?, launch })
    }

    /// Records the shader on `count` slots of each of its buffers, from the given one.
    fn record<const N: usize>(
        &self,
        commands: &mut Commands<'_>,
        buffers: [(&Slots, usize); N],
        count: usize,
    ) -> Result<()> {
        let bindings = buffers.iter().map(|(slots, first)| slots.binding(*first, count));
        let bindings = bindings.collect::<Result<ArrayVec<_, N>>>()?;
        let stride = |index: usize| buffers.get(index).map_or(0, |(slots, _)| slots.stride() / 4);
        let strides = [0, 1, 2, 3].map(|index| stride(index) as u32);
        let [across, down] = self.launch.groups;
        let groups = [across, down, count].map(|groups| groups as u32);
        commands.dispatch(&self.pipeline, &[&strides, &self.launch.words], &bindings, groups)
    }
}

/// Where the host's copy of a field's results is.
#[derive(Clone, Copy, PartialEq)]
enum Copied {
    Stale,
    /// In the [`Fetch`] with this number, from this byte on.
    Coming(u64, usize),
    Fresh,
}

impl Copied {
    fn place_in(self, fetch: u64) -> Option<usize> {
        match self {
            Self::Coming(number, start) if number == fetch => Some(start),
            _ => None,
        }
    }
}

/// The results of some fields, one after the other, on their way to the host.
struct Fetch {
    number: u64,
    download: Download,
}

pub(crate) struct GpuSearcher {
    pub(crate) gpu: Arc<Gpu>,
    plan: Arc<Plan>,
    derived: Vec<Slots>,
    pub(crate) fields: Slots,
    derive: Vec<Stage>,
    passes: Vec<Stage>,
    /// Whether `passes` allow for predictors other than zero.
    predicted: bool,
    compensate: Option<Stage>,
    /// For each field, the host's copy of its results.
    copies: Vec<(Copied, Vec<u32>)>,
    fetches: Vec<Fetch>,
    fetched: u64,
}

impl MotionEstimator for Wgpu {
    fn searcher(&self, plan: Arc<Plan>, frames: usize, fields: usize) -> Result<Box<dyn Searcher>> {
        Guarded::open(plan, (frames, fields), |plan| {
            GpuSearcher::new(&self.gpu, plan, frames, fields)
        })
    }
}

fn group_limits(gpu: &Gpu) -> GroupLimits {
    let limits = &gpu.limits;
    let size =
        limits.max_compute_invocations_per_workgroup.min(limits.max_compute_workgroup_size_x);
    let bytes = limits.max_compute_workgroup_storage_size as usize;
    let tuning = if gpu.is_software { Tuning::Compiling } else { Tuning::Differences };
    let floats = gpu.device.features().contains(wgpu::Features::SHADER_F16);
    GroupLimits { size: size as usize, bytes, tuning, floats }
}

fn build_passes(gpu: &Gpu, plan: &Plan, predicted: bool) -> Result<Vec<Stage>> {
    let mut stages = Vec::new();
    for pass in plan.passes() {
        for launch in launch::pass(plan, pass, group_limits(gpu), predicted)? {
            stages.push(Stage::new(gpu, launch)?);
        }
    }
    Ok(stages)
}

impl GpuSearcher {
    fn new(gpu: &Arc<Gpu>, plan: Arc<Plan>, frames: usize, fields: usize) -> Result<Self> {
        let (mut derived, mut derive) = (Vec::new(), Vec::new());
        for (index, plane) in plan.derived().iter().enumerate() {
            let bytes = launch::row_pitch(plan.shape(PlaneId::Derived(index))) * plane.height;
            derived.push(Slots::new(gpu, "a plane", bytes as u64, frames)?);
            derive.push(Stage::new(gpu, launch::derive(&plan, plane, group_limits(gpu))?)?);
        }
        Ok(Self {
            gpu: Arc::clone(gpu),
            derived,
            fields: Slots::new(gpu, "a field", 4 * plan.field_words() as u64, fields)?,
            derive,
            passes: build_passes(gpu, &plan, false)?,
            predicted: false,
            compensate: None,
            copies: vec![(Copied::Stale, Vec::new()); fields],
            fetches: Vec::new(),
            fetched: 0,
            plan,
        })
    }

    fn plane<'a>(&'a self, plane: PlaneId, frames: &'a GpuPlanes) -> &'a Slots {
        match plane {
            PlaneId::Source => &frames.slots,
            PlaneId::Derived(index) => &self.derived[index],
        }
    }

    fn fetch(&mut self, fields: &[usize]) -> Result<()> {
        let bytes = 4 * self.plan.result_words() as u64;
        let download = self.gpu.download_with(bytes * fields.len() as u64, |encoder, target| {
            for (index, &field) in (0..).zip(fields) {
                let (buffer, offset) = self.fields.locate(field);
                encoder.copy_buffer_to_buffer(buffer, offset, target, index * bytes, bytes);
            }
        })?;
        self.fetched += 1;
        for (index, &field) in fields.iter().enumerate() {
            self.copies[field].0 = Copied::Coming(self.fetched, index * bytes as usize);
        }
        self.fetches.push(Fetch { number: self.fetched, download });
        // A fetch whose fields have all changed since will never be read.
        self.fetches
            .retain(|fetch| self.copies.iter().any(|copy| copy.0.place_in(fetch.number).is_some()));
        Ok(())
    }

    fn receive(&mut self, Fetch { number, download }: Fetch) -> Result<()> {
        download.read(&self.gpu, |bytes| {
            for (state, words) in &mut self.copies {
                if let Some(start) = state.place_in(number) {
                    words.resize(self.plan.result_words(), 0);
                    let target: &mut [u8] = bytemuck::cast_slice_mut(words);
                    target.copy_from_slice(&bytes[start..][..target.len()]);
                    *state = Copied::Fresh;
                }
            }
        })
    }
}

impl Searcher for GpuSearcher {
    fn prepare(&mut self, frames: &dyn Planes, slots: &[usize]) -> Result<()> {
        let frames = GpuPlanes::on(&self.gpu, frames)?;
        if self.derive.is_empty() {
            return Ok(());
        }
        let record = |commands: &mut Commands<'_>| {
            for (stage, target) in self.derive.iter().zip(&self.derived) {
                let source = self.plane(stage.launch.plane, frames);
                let room = |slot| source.contiguous(slot).min(target.contiguous(slot));
                for run in stage.launch.frame_batches(slots, room) {
                    let buffers = [source, source, target].map(|slots| (slots, run.first));
                    stage.record(commands, buffers, run.count)?;
                }
            }
            Ok(())
        };
        self.gpu.submit(record).map(drop)
    }

    fn search(&mut self, frames: &dyn Planes, pairs: &[Pair]) -> Result<()> {
        let frames = GpuPlanes::on(&self.gpu, frames)?;
        pairs.iter().for_each(|pair| self.copies[pair.field].0 = Copied::Stale);
        let record = |commands: &mut Commands<'_>| {
            for stage in &self.passes {
                let plane = self.plane(stage.launch.plane, frames);
                let buffers = |pair: Pair| {
                    [(plane, pair.current), (plane, pair.reference), (&self.fields, pair.field)]
                };
                let room = |pair| {
                    let [a, b, c] = buffers(pair).map(|(slots, slot)| slots.contiguous(slot));
                    a.min(b).min(c)
                };
                for run in stage.launch.batches(pairs, room) {
                    stage.record(commands, buffers(run.first), run.count)?;
                }
            }
            Ok(())
        };
        self.gpu.submit(record).map(drop)
    }

    fn write(&mut self, field: usize, offset: usize, words: &[u32]) -> Result<()> {
        if !self.predicted && launch::writes_predictors(&self.plan, offset, words) {
            self.passes = build_passes(&self.gpu, &self.plan, true)?;
            self.predicted = true;
        }
        self.copies[field].0 = Copied::Stale;
        let (buffer, start) = self.fields.locate(field);
        self.gpu.upload(buffer, start + 4 * offset as u64, bytemuck::cast_slice(words))
    }

    fn prefetch(&mut self, fields: &[usize]) -> Result<()> {
        let together = (FETCH_BYTES / (4 * self.plan.result_words())).max(1);
        fields.chunks(together).try_for_each(|fields| self.fetch(fields))
    }

    fn read(&mut self, field: usize) -> Result<&[u32]> {
        while self.copies[field].0 != Copied::Fresh {
            let state = self.copies[field].0;
            match self.fetches.iter().position(|fetch| state.place_in(fetch.number).is_some()) {
                Some(index) => {
                    let fetch = self.fetches.remove(index);
                    self.receive(fetch)?;
                }
                None => self.fetch(&[field])?,
            }
        }
        Ok(&self.copies[field].1)
    }

    fn compensate(
        &mut self,
        job: &Compensation<'_>,
        target: &mut dyn Planes,
        slot: usize,
    ) -> Result<()> {
        let gpu = &*self.gpu;
        let stage = match &mut self.compensate {
            Some(stage) => stage,
            empty => empty.insert(Stage::new(gpu, launch::compensation_kernel(group_limits(gpu)))?),
        };
        launch::aim_compensation(&mut stage.launch, &self.plan, job, target.shape());
        let current = job.current.unwrap_or(job.reference);
        let buffers = [
            (&GpuPlanes::on(gpu, current.0)?.slots, current.1),
            (&GpuPlanes::on(gpu, job.reference.0)?.slots, job.reference.1),
            (&GpuPlanes::on(gpu, target)?.slots, slot),
            (&self.fields, job.field),
        ];
        gpu.submit(|commands| stage.record(commands, buffers, 1)).map(drop)
    }
}
