//! The memory and the launches that denoise a clip.

use std::ops::Range;

use macroblock_core::denoise::constants::{BANDS, CLASSES, MARGIN, TONES};
use macroblock_core::denoise::{DenoisePlan, DenoiseSession, Reach};
use macroblock_core::memory::{PlaneShape, Planes};
use macroblock_core::motion::Subsampling;
use macroblock_core::{Error, ErrorKind, Result};

use super::kernels::{self, Step};
use crate::executor::{Extent, Launches};
use crate::gpu::Gpu;
use crate::kernel::Kernel;
use crate::planes::{GpuPlanes, Image};
use crate::slots::{Slots, View};

const NOISE_WORDS: usize = (TONES + BANDS + TONES * CLASSES * (BANDS + 2)) as usize;

/// Planes of one size, which share their launches: luma, or both planes of chroma.
struct Alike {
    planes: Range<usize>,
    subsampling: Subsampling,
    /// What all of their launches are told.
    step: Step,
    /// These have a slot for each plane. `kernels/denoise/layout.cl` describes them.
    frames: Slots,
    noise: Slots,
    work: Slots,
}

pub(super) struct Session {
    gpu: Gpu,
    plan: DenoisePlan,
    cells: Slots,
    groups: Vec<Alike>,
}

fn allocate(gpu: &Gpu, words: usize, count: usize) -> Result<Slots> {
    let (bytes, limit) = (words.saturating_mul(4), gpu.limits().binding_bytes);
    if bytes > limit {
        let message = format!(
            "denoising needs {bytes} bytes in one piece, past the device's limit of {limit}"
        );
        return Err(Error::new(ErrorKind::OutOfMemory, message));
    }
    gpu.slots(bytes, count)
}

impl Alike {
    fn new(
        gpu: &Gpu,
        plan: &DenoisePlan,
        planes: Range<usize>,
        subsampling: Subsampling,
    ) -> Result<Self> {
        let ((width, height), margins) = (plan.size(subsampling), 2 * MARGIN as usize);
        let (format, pitch) = (plan.format(), (width + margins).div_ceil(2));
        let step = Step {
            frame: Image::new(PlaneShape::new(width, height, format.element()), format.bit_depth()),
            size: [width as i32, height as i32],
            shifts: subsampling.shifts().into(),
            cells: <[usize; 2]>::from(plan.cells()).map(|side| side as i32),
            pitch: pitch as i32,
            places: plan.places() as i32,
            level: plan.noise().unwrap_or(-1),
            strength: plan.strength(),
            ..Step::default()
        };
        Ok(Self {
            frames: allocate(
                gpu,
                (pitch * (height + margins)).saturating_mul(plan.places()),
                planes.len(),
            )?,
            noise: allocate(gpu, NOISE_WORDS, planes.len())?,
            work: allocate(gpu, 4 * width * height, planes.len())?,
            planes,
            subsampling,
            step,
        })
    }
}

impl Session {
    pub(super) fn open(gpu: &Gpu, plan: &DenoisePlan) -> Result<Self> {
        let groups = [0..1, 1..plan.planes().len()].into_iter().zip(plan.planes());
        let groups = groups.map(|(planes, subsampling)| Alike::new(gpu, plan, planes, subsampling));
        let cells = allocate(gpu, 3 * plan.places() * plan.cells().0 * plan.cells().1, 1)?;
        Ok(Self {
            gpu: gpu.clone(),
            plan: plan.clone(),
            cells,
            groups: groups.collect::<Result<_>>()?,
        })
    }

    fn plane<'a>(&self, planes: &'a dyn Planes, slot: usize) -> Result<View<'a>> {
        Ok(GpuPlanes::on(&self.gpu, planes)?.slots().only(slot))
    }

    /// A launch from one view to another, with so many work-items across and down.
    fn copy(
        &self,
        launches: &mut Launches<'_>,
        (kernel, step): (&'static Kernel<Step>, Step),
        (across, down): (usize, usize),
        views: [View<'_>; 2],
    ) -> Result<()> {
        let program = self.gpu.compile(kernel, &[])?;
        launches.launch(&program, &step, Extent::items(&program, across, down), &views)
    }

    /// Measures the noise of a group's planes, and runs the passes on them.
    fn clean(&self, launches: &mut Launches<'_>, group: &Alike, step: Step) -> Result<()> {
        let (Self { gpu, plan, cells, .. }, (width, height)) =
            (self, self.plan.size(group.subsampling));
        let views = [group.frames.from(0), cells.only(0), group.noise.from(0), group.work.from(0)];
        let mut launch = |kernel: &'static Kernel<Step>, step, [across, down]: [usize; 2], work| {
            let program = gpu.compile(kernel, &[])?;
            let extent =
                Extent::items(&program, 8 * across, down).slots(group.planes.len()).item_work(work);
            launches.launch(&program, &step, extent, &views[..program.kernel.bindings.len()])
        };
        if plan.noise().is_none() {
            let (blocks, row_step) = plan.measured_blocks(group.subsampling);
            let step = Step { blocks_across: blocks[0] as i32, row_step: row_step as i32, ..step };
            launch(&kernels::TALLY_NOISE, step, blocks, 4000)?;
        }
        launch(&kernels::SUM_UP_NOISE, step, [1; 2], 2000)?;
        for (pass, kernel) in kernels::PASSES.iter().enumerate().take(plan.passes()) {
            let (grids, work) =
                (plan.grids(pass).len() as i32, if pass == 0 { plan.places() } else { 2 });
            for (grid, offset) in (0..).zip(plan.grids(pass)) {
                let blocks = [width + offset[0] as usize, height + offset[1] as usize]
                    .map(|side| side.div_ceil(8));
                launch(
                    kernel,
                    Step { layer: pass as i32, grid, grids, offset, ..step },
                    blocks,
                    600 * work as u64,
                )?;
            }
        }
        Ok(())
    }
}

impl DenoiseSession for Session {
    fn add_frame(&mut self, number: u64, frames: &[Box<dyn Planes>], slot: usize) -> Result<()> {
        self.plan.check_frame(frames, slot)?;
        let place = self.plan.place(number) as i32;
        self.gpu.run(|launches| {
            for group in &self.groups {
                let step = Step { place, ..group.step };
                let words = (step.pitch as usize, (step.size[1] + 2 * MARGIN) as usize);
                for (index, set) in frames[group.planes.clone()].iter().enumerate() {
                    let views = [self.plane(&**set, slot)?, group.frames.only(index)];
                    self.copy(launches, (&kernels::KEEP_PLANE, step), words, views)?;
                }
            }
            let (step, views) = (
                Step { place, ..self.groups[0].step },
                [self.plane(&*frames[0], slot)?, self.cells.only(0)],
            );
            self.copy(launches, (&kernels::NOTE_BRIGHTNESS, step), self.plan.cells(), views)
        })
    }

    fn add_flow(&mut self, earlier: u64, vectors: &dyn Planes, result: usize) -> Result<()> {
        self.plan.check_flow(vectors, result)?;
        self.gpu.run(|launches| {
            (0..2).try_for_each(|direction| {
                let (place, layer) =
                    (self.plan.place(earlier + direction as u64) as i32, 1 - direction as i32);
                let step = Step {
                    frame: Image::new(vectors.shape(), 32),
                    place,
                    layer,
                    ..self.groups[0].step
                };
                let views = [self.plane(vectors, 2 * result + direction)?, self.cells.only(0)];
                self.copy(launches, (&kernels::NOTE_MOTION, step), self.plan.cells(), views)
            })
        })
    }

    fn denoise(
        &mut self,
        number: u64,
        reach: Reach,
        targets: &mut [Box<dyn Planes>],
        slot: usize,
    ) -> Result<()> {
        self.plan.check_frame(targets, slot).and(self.plan.check_reach(reach))?;
        let (place, reach) = (self.plan.place(number) as i32, reach.map(|frames| frames as i32));
        self.gpu.run(|launches| {
            for group in &self.groups {
                self.clean(launches, group, Step { place, reach, ..group.step })?;
                let step = Step { layer: self.plan.passes() as i32 - 1, ..group.step };
                for (index, set) in targets[group.planes.clone()].iter().enumerate() {
                    let words = (set.shape().row_bytes().div_ceil(4), set.shape().height);
                    let views = [group.work.only(index), self.plane(&**set, slot)?];
                    self.copy(launches, (&kernels::STORE_PLANE, step), words, views)?;
                }
            }
            Ok(())
        })
    }
}
