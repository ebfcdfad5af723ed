//! The launches of each step.

use macroblock_core::interpolate::{
    Batch, Checked, Drawing, InterpolationPlan, InterpolationSession, Link, Outer,
};
use macroblock_core::memory::Planes;
use macroblock_core::{ElementType, Result};

use super::kernels::{self, Blend, COURSE_LAYERS, MATCH_LAYERS, Pass, Shrink, TAP_WORDS};
use crate::executor::Extent;
use crate::gpu::Gpu;
use crate::planes::{GpuPlanes, Image, row_pitch};
use crate::programs::Program;
use crate::slots::{Slots, View};

pub(super) struct Session {
    gpu: Gpu,
    plan: InterpolationPlan,
    /// What all passes over the cells are told.
    pass: Pass,
    shrink: Program<Shrink>,
    take_flow: Program<Pass>,
    improve: Program<Pass>,
    settle: Program<Pass>,
    survey: Program<Pass>,
    follow: Program<Pass>,
    choose: Program<Pass>,
    blend: Program<Blend>,
    /// This has a slot for each pair.
    matches: Slots,
    courses: Slots,
    taps: Slots,
}

impl Session {
    pub(super) fn open(gpu: &Gpu, plan: &InterpolationPlan, slots: usize) -> Result<Self> {
        let ((across, down), mut flow) = (plan.cells(), plan.small());
        flow.element = ElementType::I32;
        let layers = |layers: usize, slots| gpu.slots(4 * across * down * layers, slots);
        Ok(Self {
            gpu: gpu.clone(),
            plan: plan.clone(),
            pass: Pass {
                small: Image::new(plan.small(), 8),
                cells: [across as i32, down as i32],
                flow_pitch: (row_pitch(flow) / 4) as i32,
                ..Pass::default()
            },
            shrink: gpu.compile(&kernels::SHRINK, &[])?,
            take_flow: gpu.compile(&kernels::TAKE_FLOW, &[])?,
            improve: gpu.compile(&kernels::IMPROVE, &[])?,
            settle: gpu.compile(&kernels::SETTLE, &[])?,
            survey: gpu.compile(&kernels::SURVEY, &[])?,
            follow: gpu.compile(&kernels::FOLLOW, &[])?,
            choose: gpu.compile(&kernels::CHOOSE, &[])?,
            blend: gpu
                .compile(&kernels::BLEND, &[("DEEP", i64::from(plan.format.bit_depth() > 8))])?,
            matches: layers(2 * MATCH_LAYERS, slots)?,
            courses: layers(2 * COURSE_LAYERS + 1, 1)?,
            taps: layers(TAP_WORDS, 1)?,
        })
    }

    /// The planes from `slot` on.
    fn view<'a>(&self, planes: &'a dyn Planes, slot: usize) -> Result<View<'a>> {
        Ok(GpuPlanes::on(&self.gpu, planes)?.slots().from(slot))
    }

    fn small<'a>(&self, small: &'a dyn Planes, link: &Link, side: usize) -> Result<View<'a>> {
        self.view(small, link.small_slot(small, side))
    }

    /// A work-item for each cell.
    fn cells(&self, program: &Program<Pass>, work: u64) -> Extent {
        let (across, down) = self.plan.cells();
        Extent::items(program, across, down).item_work(work)
    }
}

/// Whether one launch can serve both.
fn follows(a: &Link, b: &Link) -> bool {
    *b == Link { frames: a.frames.map(|frame| frame + 1), slot: a.slot + 1, bits: a.bits }
}

impl InterpolationSession for Session {
    fn shrink(&mut self, _: Checked, luma: &dyn Planes, batch: Batch<'_>) -> Result<()> {
        let Batch { links, small } = batch;
        let (shape, halvings) = (self.plan.small(), self.plan.halvings);
        let frame = Image::new(luma.shape(), self.plan.format.bit_depth());
        let extent = Extent::items(&self.shrink, shape.width.div_ceil(4), shape.height)
            .item_work(60 << (2 * halvings));
        self.gpu.run(|launches| {
            for (run, side) in links.chunk_by(follows).flat_map(|run| [(run, 0), (run, 1)]) {
                let parameters = Shrink {
                    frame,
                    small: self.pass.small,
                    halvings,
                    shift: 2 * halvings + run[0].bits - 8,
                };
                let views =
                    [self.view(luma, run[0].frames[side])?, self.small(small, &run[0], side)?];
                launches.launch(&self.shrink, &parameters, extent.slots(run.len()), &views)?;
            }
            Ok(())
        })
    }

    fn track(&mut self, _: Checked, flow: &dyn Planes, batch: Batch<'_>) -> Result<()> {
        let Batch { links, small } = batch;
        self.gpu.run(|launches| {
            let mut result = 0;
            for run in links.chunk_by(|a, b| a.slot + 1 == b.slot) {
                for side in 0..2 {
                    let views = [
                        self.small(small, &run[0], side)?,
                        self.small(small, &run[0], 1 - side)?,
                        self.view(flow, 2 * result + side)?.step(2),
                        self.matches.from(run[0].slot),
                    ];
                    let mut launch = |program, pass: Pass, work| {
                        launches.launch(
                            program,
                            &pass,
                            self.cells(program, work).slots(run.len()),
                            &views,
                        )
                    };
                    let mut pass = Pass { side: side as i32, ..self.pass };
                    launch(&self.take_flow, pass, 30)?;
                    for &distance in self.plan.distances {
                        launch(&self.improve, Pass { distance, ..pass }, 12_000)?;
                        pass.guesses ^= 1;
                    }
                    launch(&self.settle, pass, 5000)?;
                    launch(&self.survey, pass, 3000)?;
                }
                result += run.len();
            }
            Ok(())
        })
    }

    fn select(&mut self, _: Checked, slot: usize, outers: [Option<Outer>; 2]) -> Result<()> {
        let of = |field: fn(Outer) -> i32| outers.map(|outer| outer.map_or(0, field));
        let pass = Pass {
            stretches: of(|outer| outer.stretch),
            scales: of(|outer| outer.scale),
            ..self.pass
        };
        let [before, after] =
            outers.map(|outer| self.matches.only(outer.map_or(slot, |outer| outer.slot)));
        let views = [self.matches.only(slot), before, after, self.courses.only(0)];
        self.gpu.run(|launches| {
            launches.launch(&self.follow, &pass, self.cells(&self.follow, 300), &views)
        })
    }

    fn draw(&mut self, _: Checked, drawing: Drawing<'_>) -> Result<()> {
        let Drawing { link, has_both_outers, phase, small, frames, targets, slot } = drawing;
        let (pass, taps) = (Pass { has_both_outers, phase, ..self.pass }, self.taps.only(0));
        self.gpu.run(|launches| {
            let views = [
                self.small(small, &link, 0)?,
                self.small(small, &link, 1)?,
                self.courses.only(0),
                taps,
            ];
            launches.launch(&self.choose, &pass, self.cells(&self.choose, 20_000), &views)?;
            for (((shape, shifts), sources), target) in
                self.plan.planes().zip(frames).zip(&*targets)
            {
                let plane = Image::new(shape, self.plan.format.bit_depth());
                let parameters =
                    Blend { plane, cells: pass.cells, halvings: self.plan.halvings, shifts };
                let [earlier, later] = link.frames.map(|frame| self.view(&**sources, frame));
                let views = [earlier?, later?, taps, self.view(&**target, slot)?];
                let extent =
                    Extent::items(&self.blend, shape.width.div_ceil(4), shape.height.div_ceil(4));
                launches.launch(&self.blend, &parameters, extent.item_work(20_000), &views)?;
            }
            Ok(())
        })
    }
}
