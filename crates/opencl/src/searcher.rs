//! Runs the launches of a motion plan.

use std::sync::Arc;

use macroblock_core::memory::Planes;
use macroblock_core::motion::launch::{self, GroupLimits, Kernel as Kind, Launch, Tuning};
use macroblock_core::motion::pass::{Pass, PlaneId};
use macroblock_core::motion::{Compensation, Guarded, MotionEstimator, Pair, Plan, Searcher};
use macroblock_core::{FrameFormat, Result};
use macroblock_kernels::motion as sources;

use crate::OpenCl;
use crate::cl::{Argument, Buffer, Event, Kernel, Pinned, Value};
use crate::device::Device;
use crate::planes::ClPlanes;
use crate::vme::{self, HardwarePass};

/// Equal pieces of one buffer.
#[derive(Clone, Copy)]
struct Slots<'a> {
    buffer: &'a Buffer,
    /// Bytes from one to the next.
    stride: usize,
}

impl<'a> From<&'a ClPlanes> for Slots<'a> {
    fn from(planes: &'a ClPlanes) -> Self {
        Self { buffer: planes.buffer(), stride: planes.slot_pitch() }
    }
}

/// A launch with its kernel built.
struct Stage {
    launch: Launch,
    kernel: Kernel,
    /// Parameters with tables in them are in constant memory, where work-items can index them.
    tables: Option<Buffer>,
}

impl Stage {
    /// Builds the launches that `lower` gives for the largest groups that their kernels can have.
    fn build(
        device: &Device,
        lower: impl Fn(GroupLimits) -> Result<Vec<Launch>>,
    ) -> Result<Vec<Self>> {
        let (size, bytes) = (device.limits.group_size as usize, device.limits.local_bytes as usize);
        let tuning = if device.nvidia { Tuning::Overhead } else { Tuning::Differences };
        let mut limits = GroupLimits { size, bytes, tuning, floats: false };
        loop {
            let stages = lower(limits)?.into_iter().map(|launch| Self::new(device, launch));
            let stages = stages.collect::<Result<Vec<_>>>()?;
            let Some(first) = stages.first() else { return Ok(stages) };
            // Only a built kernel can tell whether it needs too many registers for its group.
            let (wanted, allowed) = (first.launch.group_size, first.kernel.max_group_size()?);
            if wanted <= allowed || wanted > limits.size {
                return Ok(stages);
            }
            limits.size = allowed;
        }
    }

    fn new(device: &Device, launch: Launch) -> Result<Self> {
        let (sources, name) = match launch.kernel {
            Kind::Derive => (sources::DERIVE, c"derive"),
            Kind::Tiled => (sources::TILED, c"tiled"),
            Kind::Exhaustive => (sources::EXHAUSTIVE, c"exhaustive"),
            Kind::Refine => (sources::REFINE, c"refine"),
            Kind::Measure => (sources::MEASURE, c"measure"),
            Kind::Compensate => (sources::COMPENSATE, c"compensate"),
        };
        let hold = || Buffer::holding(&device.context, bytemuck::cast_slice(&launch.words));
        let tables = (launch.kernel == Kind::Refine).then(hold).transpose()?;
        Ok(Self { kernel: device.kernel(sources, &launch.constants, name)?, tables, launch })
    }

    /// Starts the kernel on `count` slots of each of its three or four buffers, from the given one.
    fn start(
        &mut self,
        device: &Device,
        buffers: &[(Slots<'_>, usize)],
        count: usize,
    ) -> Result<()> {
        let mut batch = [[0_u32; 4]; 2];
        for (index, (slots, first)) in buffers.iter().enumerate() {
            (batch[0][index], batch[1][index]) = (*first as u32, (slots.stride / 4) as u32);
        }
        let (batch, words) = (Value(&batch), &self.launch.words[..]);
        let mut arguments: [&dyn Argument; 6] = [&batch; 6];
        for (argument, (slots, _)) in arguments.iter_mut().zip(buffers) {
            *argument = slots.buffer;
        }
        arguments[buffers.len() + 1] = self.tables.as_ref().map_or(&words, |tables| tables);
        let Launch { groups: [across, down], group_size, .. } = self.launch;
        let arguments = &arguments[..buffers.len() + 2];
        self.kernel.launch(&device.compute, [across, down, count], [group_size, 1, 1], arguments)
    }
}

/// The planes that the searcher makes for each frame, and its fields.
struct Memory {
    /// Each buffer with its bytes for one slot.
    derived: Vec<(Buffer, usize)>,
    fields: (Buffer, usize),
}

impl Memory {
    fn plane<'a>(&'a self, plane: PlaneId, frames: &'a ClPlanes) -> Slots<'a> {
        match plane {
            PlaneId::Source => frames.into(),
            PlaneId::Derived(index) => {
                Slots { buffer: &self.derived[index].0, stride: self.derived[index].1 }
            }
        }
    }

    fn fields(&self) -> Slots<'_> {
        Slots { buffer: &self.fields.0, stride: self.fields.1 }
    }
}

/// The host's copy of a field's results.
#[derive(Default)]
struct Readback {
    memory: Option<Pinned>,
    /// Whether the copy was started after the field last changed.
    fresh: bool,
}

pub(crate) struct ClSearcher {
    plan: Arc<Plan>,
    memory: Memory,
    derive: Vec<Stage>,
    /// The stages of each of the plan's passes.
    passes: Vec<Vec<Stage>>,
    /// For each of the plan's passes, what runs it on Intel's hardware instead.
    hardware: Vec<Option<HardwarePass>>,
    /// Whether `passes` allow for predictors other than zero.
    predicted: bool,
    compensate: Vec<Stage>,
    readbacks: Vec<Readback>,
    pub(crate) device: Arc<Device>,
}

impl MotionEstimator for OpenCl {
    fn searcher(&self, plan: Arc<Plan>, frames: usize, fields: usize) -> Result<Box<dyn Searcher>> {
        Guarded::open(plan, (frames, fields), |plan| {
            ClSearcher::new(&self.device, plan, frames, fields)
        })
    }

    fn has_hardware_search(&self) -> bool {
        vme::quirks(&self.device).is_ok()
    }

    fn check_hardware_search(&self, format: FrameFormat) -> Result<()> {
        vme::check(&self.device, format)
    }
}

fn build_passes(device: &Device, plan: &Plan, predicted: bool) -> Result<Vec<Vec<Stage>>> {
    let build = |pass: &Pass| match pass {
        Pass::Hardware(..) => Ok(Vec::new()),
        _ => Stage::build(device, |limits| launch::pass(plan, pass, limits, predicted)),
    };
    plan.passes().iter().map(build).collect()
}

impl ClSearcher {
    fn new(device: &Arc<Device>, plan: Arc<Plan>, frames: usize, fields: usize) -> Result<Self> {
        let (mut derived, mut derive) = (Vec::new(), Vec::new());
        for (index, plane) in plan.derived().iter().enumerate() {
            let bytes = launch::row_pitch(plan.shape(PlaneId::Derived(index))) * plane.height;
            derived.push((device.zeroed_buffer(bytes.saturating_mul(frames))?, bytes));
            derive.extend(Stage::build(device, |limits| {
                Ok(vec![launch::derive(&plan, plane, limits)?])
            })?);
        }
        let bytes = 4 * plan.field_words();
        Ok(Self {
            memory: Memory {
                derived,
                fields: (device.zeroed_buffer(bytes.saturating_mul(fields))?, bytes),
            },
            derive,
            passes: build_passes(device, &plan, false)?,
            hardware: HardwarePass::for_each_pass(device, &plan)?,
            predicted: false,
            compensate: Vec::new(),
            readbacks: (0..fields).map(|_| Readback::default()).collect(),
            device: Arc::clone(device),
            plan,
        })
    }

    /// The buffer that holds a field, and the field's offset in bytes.
    pub(crate) fn locate(&self, field: usize) -> (&Buffer, usize) {
        (&self.memory.fields.0, field * self.memory.fields.1)
    }

    /// Starts the plan's pass `index` for all of `pairs`.
    fn start_pass(&mut self, index: usize, frames: &ClPlanes, pairs: &[Pair]) -> Result<()> {
        if let Some(hardware) = &mut self.hardware[index] {
            let fields = self.memory.fields().buffer;
            return pairs
                .iter()
                .try_for_each(|&pair| hardware.run(&self.device, frames, pair, fields));
        }
        for stage in &mut self.passes[index] {
            let (plane, fields) =
                (self.memory.plane(stage.launch.plane, frames), self.memory.fields());
            for run in stage.launch.batches(pairs, |_| usize::MAX) {
                let Pair { current, reference, field, .. } = run.first;
                stage.start(
                    &self.device,
                    &[(plane, current), (plane, reference), (fields, field)],
                    run.count,
                )?;
            }
        }
        Ok(())
    }

    /// Starts to copy a field's results, which are ready at `after`.
    fn fetch(&mut self, field: usize, after: &Event) -> Result<()> {
        let (bytes, fields) = (4 * self.plan.result_words(), self.memory.fields());
        let readback = &mut self.readbacks[field];
        let memory = match &mut readback.memory {
            Some(memory) => memory,
            empty => empty.insert(self.device.pinned(&self.device.download, bytes)?),
        };
        memory.download(0..bytes, fields.buffer, field * fields.stride, Some(after))?;
        readback.fresh = true;
        Ok(())
    }
}

impl Searcher for ClSearcher {
    fn prepare(&mut self, frames: &dyn Planes, slots: &[usize]) -> Result<()> {
        let frames = ClPlanes::on(&self.device, frames)?;
        if self.derive.is_empty() {
            return Ok(());
        }
        frames.using(slots.iter().copied(), || {
            for (index, stage) in self.derive.iter_mut().enumerate() {
                let source = self.memory.plane(stage.launch.plane, frames);
                let target = self.memory.plane(PlaneId::Derived(index), frames);
                for run in stage.launch.frame_batches(slots, |_| usize::MAX) {
                    let buffers = [source, source, target].map(|slots| (slots, run.first));
                    stage.start(&self.device, &buffers, run.count)?;
                }
            }
            Ok(())
        })
    }

    fn search(&mut self, frames: &dyn Planes, pairs: &[Pair]) -> Result<()> {
        let frames = ClPlanes::on(&self.device, frames)?;
        pairs.iter().for_each(|pair| self.readbacks[pair.field].fresh = false);
        frames.using(pairs.iter().flat_map(|pair| [pair.current, pair.reference]), || {
            (0..self.passes.len()).try_for_each(|index| self.start_pass(index, frames, pairs))
        })
    }

    fn write(&mut self, field: usize, offset: usize, words: &[u32]) -> Result<()> {
        if words.is_empty() {
            return Ok(());
        }
        if !self.predicted && launch::writes_predictors(&self.plan, offset, words) {
            self.passes = build_passes(&self.device, &self.plan, true)?;
            self.predicted = true;
        }
        self.readbacks[field].fresh = false;
        let Slots { buffer, stride } = self.memory.fields();
        self.device.compute.write(buffer, field * stride + 4 * offset, bytemuck::cast_slice(words))
    }

    fn prefetch(&mut self, fields: &[usize]) -> Result<()> {
        let searched = self.device.compute.mark()?;
        fields.iter().try_for_each(|&field| self.fetch(field, &searched))
    }

    fn read(&mut self, field: usize) -> Result<&[u32]> {
        if !self.readbacks[field].fresh {
            self.prefetch(&[field])?;
        }
        let bytes = self.readbacks[field].memory.as_mut().map(Pinned::bytes).transpose()?;
        Ok(bytes.map_or(&[], |bytes| bytemuck::cast_slice(bytes)))
    }

    fn compensate(
        &mut self,
        job: &Compensation<'_>,
        target: &mut dyn Planes,
        slot: usize,
    ) -> Result<()> {
        if self.compensate.is_empty() {
            self.compensate =
                Stage::build(&self.device, |limits| Ok(vec![launch::compensation_kernel(limits)]))?;
        }
        let stage = &mut self.compensate[0];
        launch::aim_compensation(&mut stage.launch, &self.plan, job, target.shape());
        let (current, reference) = (job.current.unwrap_or(job.reference), job.reference);
        let [current, reference, target] = [
            (ClPlanes::on(&self.device, current.0)?, current.1),
            (ClPlanes::on(&self.device, reference.0)?, reference.1),
            (ClPlanes::on(&self.device, target)?, slot),
        ];
        let [a, b, c] = [current, reference, target].map(|(planes, slot)| (planes.into(), slot));
        let start = || stage.start(&self.device, &[a, b, c, (self.memory.fields(), job.field)], 1);
        current.0.using([current.1], || {
            reference.0.using([reference.1], || target.0.using([slot], start))
        })
    }
}
