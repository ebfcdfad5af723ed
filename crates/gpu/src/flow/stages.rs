//! The launches that make up a plan.

use macroblock_core::flow::constants::HALF_SWEEPS;
use macroblock_core::flow::plan::{FlowPlan, Start, Step};
use macroblock_core::memory::PlaneShape;
use macroblock_core::{ElementType, Result};

use super::kernels::{self, Pass, RELAXED_HEIGHT, SQUARE};
use super::layout::{BIT_UNIONS, Grid, Layout};
use crate::executor::Extent;
use crate::gpu::Gpu;
use crate::kernel::Kernel;
use crate::planes::Image;
use crate::programs::Program;

/// One launch, for one pair.
pub(super) struct Stage {
    pub(super) program: Program<Pass>,
    pub(super) pass: Pass,
    pub(super) extent: Extent,
}

struct Builder<'a> {
    gpu: &'a Gpu,
    plan: &'a FlowPlan,
    stages: Vec<Stage>,
}

pub(super) fn stages(gpu: &Gpu, plan: &FlowPlan, layout: &Layout) -> Result<Vec<Stage>> {
    let mut builder = Builder { gpu, plan, stages: Vec::new() };
    let (mut levels, format) = (layout.levels.clone(), plan.format);
    let pitch = |element| Image::new(PlaneShape::new(format.width(), 1, element), 8).pitch;
    for &(level, step) in &plan.steps {
        let related = match step {
            Step::Halve => level - 1,
            Step::Refine { .. } | Step::Finish => plan.matched,
            _ => plan.top.min(level + 1),
        };
        let pass = Pass {
            level: levels[level],
            related: levels[related],
            frame: Image::new(format.into(), format.bit_depth()),
            has_parent: level < plan.top,
            side_words: layout.side_words,
            both_sides: plan.sides_of(step) == 2,
            halvings: level,
            pitches: [ElementType::I32, ElementType::U8].map(pitch),
            ..Pass::default()
        };
        builder.step(step, pass)?;
        if matches!(step, Step::Seed { .. } | Step::Spread { .. }) {
            let level = &mut levels[level];
            std::mem::swap(&mut level.matches, &mut level.spare);
        }
    }
    Ok(builder.stages)
}

fn size(grid: Grid) -> [usize; 2] {
    grid.size.map(|side| side as usize)
}

impl Builder<'_> {
    fn step(&mut self, step: Step, pass: Pass) -> Result<()> {
        let (pixels, cells) = (size(pass.level.samples), size(pass.level.matches));
        let (in_twos, last_cells) = ([pixels[0].div_ceil(2), pixels[1]], self.plan.matched + 2);
        match step {
            Step::Load => {
                if self.plan.format.bit_depth() > 8 && self.stages.is_empty() {
                    self.count_bits(pass)?;
                }
                match pass.halvings {
                    0 => self.each_side(&kernels::COPY_FRAME, pass, pixels),
                    _ => self.each_side(&kernels::HALVE_FRAME, pass, in_twos),
                }
            }
            Step::Halve => self.items(&kernels::HALVE_LEVEL, pass, in_twos, 500),
            Step::Contrast => self.tiles(
                &kernels::CONTRAST,
                pass,
                size(pass.level.contrast),
                [SQUARE / 4, SQUARE],
                800,
            ),
            Step::Seed { start, radius, pull } => {
                let (from_own, with_match) = (start == Start::Own, start == Start::ParentsAndMatch);
                let pass = Pass { from_own, with_match, pull, ..pass };
                let program = self.gpu.compile(&kernels::SEED, &[("RADIUS", radius.into())])?;
                self.push(program, pass, cells, kernels::SEED.0.group, 3000 + 4000 * radius as u64);
                Ok(())
            }
            Step::Spread { distance } => {
                self.items(&kernels::SPREAD, Pass { distance, ..pass }, cells, 3000)
            }
            Step::Judge { weak, .. } => {
                let inner = kernels::JUDGE.0.group.map(|side| side - 2);
                self.tiles(&kernels::JUDGE, Pass { weak, ..pass }, cells, inner, 1500)
            }
            Step::Fill { .. } => self.items(&kernels::FILL, pass, cells, 10_000),
            Step::Densify => {
                self.items(&kernels::CHOOSE, pass, cells, 2000)?;
                self.items(&kernels::DENSIFY, pass, pixels, 400)
            }
            Step::Enlarge => self.items(&kernels::ENLARGE, pass, pixels, 100),
            Step::Refine { brightness } => {
                let pass = Pass { brightness, cell_shift: last_cells - pass.halvings, ..pass };
                let tile = [2 * kernels::RELAX.0.group[0], RELAXED_HEIGHT];
                self.tiles(&kernels::POSE, pass, pixels, [SQUARE; 2], 4000)?;
                self.tiles(
                    &kernels::RELAX,
                    pass,
                    pixels,
                    tile.map(|side| side - 2 * HALF_SWEEPS as usize),
                    4000,
                )
            }
            Step::Finish => {
                let (width, height) = self.plan.size(0);
                self.each_side(
                    &kernels::FINISH,
                    Pass { cell_shift: last_cells, ..pass },
                    [width.div_ceil(4), height],
                )
            }
        }
    }

    fn count_bits(&mut self, pass: Pass) -> Result<()> {
        let (width, height) = self.plan.size(0);
        for first_side in 0..2 {
            let (pass, work) =
                (Pass { first_side, both_sides: false, ..pass }, width * height / 1024);
            self.tiles(&kernels::UNITE_BITS, pass, [BIT_UNIONS, 1], [1; 2], work as u64)?;
        }
        self.items(&kernels::COUNT_BITS, pass, [1; 2], 256)
    }

    /// A launch for each side, of a kernel that binds a side's frame or result.
    fn each_side(
        &mut self,
        kernel: &'static Kernel<Pass>,
        pass: Pass,
        items: [usize; 2],
    ) -> Result<()> {
        (0..=usize::from(pass.both_sides)).try_for_each(|first_side| {
            self.items(kernel, Pass { first_side, both_sides: false, ..pass }, items, 500)
        })
    }

    fn items(
        &mut self,
        kernel: &'static Kernel<Pass>,
        pass: Pass,
        items: [usize; 2],
        work: u64,
    ) -> Result<()> {
        self.tiles(kernel, pass, items, kernel.0.group, work)
    }

    /// A launch with a group for each `tile` of `size`, on each side.
    fn tiles(
        &mut self,
        kernel: &'static Kernel<Pass>,
        pass: Pass,
        size: [usize; 2],
        tile: [usize; 2],
        work: u64,
    ) -> Result<()> {
        self.gpu.compile(kernel, &[]).map(|program| self.push(program, pass, size, tile, work))
    }

    fn push(
        &mut self,
        program: Program<Pass>,
        pass: Pass,
        size: [usize; 2],
        tile: [usize; 2],
        work: u64,
    ) {
        let down = size[1].div_ceil(tile[1]) << usize::from(pass.both_sides);
        let extent = Extent::groups(size[0].div_ceil(tile[0]), down).item_work(work);
        self.stages.push(Stage { program, pass, extent });
    }
}
