//! The memory for one pair, and the steps of a plan on it.

use std::mem::{swap, take};
use std::sync::Arc;

use macroblock_core::Result;
use macroblock_core::flow::plan::{FlowPlan, Step};
use macroblock_core::memory::HostPlane;

use super::equations::Problem;
use super::grid::Grid;
use super::patch::{Inputs, Side};
use super::pyramid::{CONTRAST_BORDER, SAMPLE_BORDER};
use super::{dense, fill, matching, pyramid, refine, trust};
use crate::Cpu;

/// Both sides of a level, and what a pass writes while it reads the grid that it replaces.
struct Level {
    sides: [Side; 2],
    spare: Side,
}

pub(super) struct Workspace(Vec<Level>);

/// The planes of each side of one result. There are no masks unless there are two sides.
pub(super) struct Outputs<'a> {
    pub(super) vectors: &'a mut [Arc<HostPlane>],
    pub(super) confidence: &'a mut [Arc<HostPlane>],
    pub(super) occlusion: &'a mut [Arc<HostPlane>],
}

impl Level {
    fn new(plan: &FlowPlan, level: usize) -> Result<Self> {
        let (size, cells, border) =
            (plan.size(level), plan.cells(level), 2 * CONTRAST_BORDER as usize);
        let (mut sides, mut spare) = (<[Side; 2]>::default(), Side::default());
        for side in &mut sides {
            if plan.has(level, |step| matches!(step, Step::Load | Step::Halve)) {
                side.samples = Grid::new(size, 1, SAMPLE_BORDER)?;
            }
            if level >= plan.matched {
                side.contrast = Grid::new((size.0 + border, size.1 + border), 1, 0)?;
                (side.whole, side.filled) = (Grid::new(cells, 1, 0)?, Grid::new(cells, 1, 0)?);
                side.verdicts = Grid::new(cells, 3, 0)?;
            }
        }
        if level >= plan.matched {
            (spare.whole, spare.verdicts) = (Grid::new(cells, 1, 0)?, Grid::new(cells, 2, 0)?);
        }
        if plan.has(level, |step| matches!(step, Step::Densify | Step::Enlarge)) {
            spare.dense = Grid::new(size, 2, 0)?;
            for side in &mut sides[..plan.sides] {
                (side.chosen, side.dense) = (Grid::new(cells, 3, 0)?, Grid::new(size, 2, 0)?);
            }
        }
        Ok(Self { sides, spare })
    }
}

impl Workspace {
    pub(super) fn new(plan: &FlowPlan) -> Result<Self> {
        (0..=plan.top).map(|level| Level::new(plan, level)).collect::<Result<_>>().map(Self)
    }

    pub(super) fn run(
        &mut self,
        cpu: &Cpu,
        plan: &FlowPlan,
        frames: [&HostPlane; 2],
        outputs: &mut Outputs<'_>,
    ) -> Result<()> {
        for &(level, step) in &plan.steps {
            match step {
                Step::Load => self.load(cpu, plan, level, frames)?,
                Step::Finish => self.finish(cpu, plan, level, outputs)?,
                _ => (0..plan.sides_of(step))
                    .for_each(|side| self.step(cpu, plan, (level, side), step)),
            }
        }
        Ok(())
    }

    fn load(
        &mut self,
        cpu: &Cpu,
        plan: &FlowPlan,
        level: usize,
        frames: [&HostPlane; 2],
    ) -> Result<()> {
        let sides = self.0[level].sides.iter_mut();
        if plan.format.bit_depth() == 8 {
            for (side, frame) in sides.zip(frames) {
                pyramid::load(cpu, &frame.plane::<u8>()?, 8, &mut side.samples);
            }
        } else {
            let frames = [frames[0].plane()?, frames[1].plane()?];
            let bits = pyramid::bits_in_use(&frames);
            sides
                .zip(frames)
                .for_each(|(side, frame)| pyramid::load(cpu, &frame, bits, &mut side.samples));
        }
        Ok(())
    }

    fn inputs(&self, (level, side): (usize, usize)) -> Inputs<'_> {
        let (sides, parent) = (&self.0[level].sides, self.0.get(level + 1));
        Inputs {
            own: &sides[side],
            other: &sides[1 - side],
            parent: parent.map(|above| &above.sides[side]),
        }
    }

    /// Runs `pass` on the grid that `part` picks from a side. The pass must not read that grid.
    fn write<T: Default>(
        &mut self,
        place @ (level, side): (usize, usize),
        part: impl Fn(&mut Side) -> &mut T,
        pass: impl FnOnce(&Self, Inputs<'_>, &mut T),
    ) {
        let mut grid = take(part(&mut self.0[level].sides[side]));
        pass(self, self.inputs(place), &mut grid);
        *part(&mut self.0[level].sides[side]) = grid;
    }

    /// The same for a pass that does read it.
    fn replace(
        &mut self,
        place @ (level, side): (usize, usize),
        part: impl Fn(&mut Side) -> &mut Grid,
        pass: impl FnOnce(&Self, Inputs<'_>, &mut Grid),
    ) {
        let mut grid = take(part(&mut self.0[level].spare));
        pass(self, self.inputs(place), &mut grid);
        swap(part(&mut self.0[level].sides[side]), &mut grid);
        *part(&mut self.0[level].spare) = grid;
    }

    fn step(
        &mut self,
        cpu: &Cpu,
        plan: &FlowPlan,
        place @ (level, side): (usize, usize),
        step: Step,
    ) {
        match step {
            Step::Halve => self.write(
                place,
                |side| &mut side.samples,
                |all, _, target| {
                    pyramid::halve(cpu, &all.0[level - 1].sides[side].samples, target);
                },
            ),
            Step::Contrast => self.write(
                place,
                |side| &mut side.contrast,
                |_, inputs, target| {
                    pyramid::contrast(cpu, &inputs.own.samples, target);
                },
            ),
            Step::Seed { start, radius, pull } => self.replace(
                place,
                |side| &mut side.whole,
                |_, inputs, target| {
                    matching::seed(cpu, inputs, (start, radius, pull), target);
                },
            ),
            Step::Spread { distance } => self.replace(
                place,
                |side| &mut side.whole,
                |_, inputs, target| {
                    matching::spread(cpu, inputs, distance, target);
                },
            ),
            Step::Judge { weak, .. } => {
                let mut graded = take(&mut self.0[level].spare.verdicts);
                self.write(
                    place,
                    |side| &mut side.verdicts,
                    |_, inputs, target| {
                        trust::judge(cpu, inputs, weak, &mut graded, target);
                    },
                );
                self.0[level].spare.verdicts = graded;
            }
            Step::Fill { .. } => self.write(
                place,
                |side| &mut side.filled,
                |_, inputs, target| {
                    fill::fill(cpu, inputs, target);
                },
            ),
            Step::Densify => {
                let mut chosen = take(&mut self.0[level].sides[side].chosen);
                self.write(
                    place,
                    |side| &mut side.dense,
                    |_, inputs, target| {
                        dense::densify(cpu, inputs, &mut chosen, target);
                    },
                );
                self.0[level].sides[side].chosen = chosen;
            }
            Step::Enlarge => self.write(
                place,
                |side| &mut side.dense,
                |all, _, target| {
                    dense::enlarge(cpu, &all.0[level + 1].sides[side].dense, target);
                },
            ),
            Step::Refine { brightness } => self.replace(
                place,
                |side| &mut side.dense,
                |all, inputs, target| {
                    let cells = (
                        &all.0[plan.matched].sides[side].chosen,
                        (2 + plan.matched - level) as i32,
                    );
                    refine::refine(cpu, Problem { inputs, cells, brightness }, target);
                },
            ),
            Step::Load | Step::Finish => {}
        }
    }

    fn finish(
        &self,
        cpu: &Cpu,
        plan: &FlowPlan,
        level: usize,
        outputs: &mut Outputs<'_>,
    ) -> Result<()> {
        let Outputs { vectors, confidence, occlusion } = outputs;
        for side in 0..plan.sides {
            let (flow, cells) =
                (&self.0[level].sides[side].dense, &self.0[plan.matched].sides[side].verdicts);
            dense::write_vectors(
                cpu,
                flow,
                level as i32,
                Arc::make_mut(&mut vectors[side]).plane_mut()?,
            );
            let target = Arc::make_mut(&mut confidence[side]);
            dense::write_confidence(cpu, cells, plan.matched as i32 + 2, target.plane_mut()?);
            target.extend_edges();
        }
        for (side, mask) in occlusion.iter_mut().map(Arc::make_mut).enumerate() {
            let both = [vectors[side].plane()?, vectors[1 - side].plane()?];
            dense::write_occlusion(cpu, both, mask.plane_mut()?);
            mask.extend_edges();
        }
        Ok(())
    }
}
