//! Dense optical flow, step by step. The units are those of [`macroblock_core::flow::constants`].

mod dense;
mod fill;
mod matching;
mod pyramid;
mod refine;
mod state;
mod trust;
mod warp;

use std::sync::Arc;

use macroblock_core::Result;
use macroblock_core::flow::plan::{FlowPlan, Step};
use macroblock_core::flow::{FlowEstimator, FlowSession, FlowTargets, WarpJob};
use macroblock_core::memory::Planes;
use macroblock_core::motion::Pair;

use self::matching::Patches;
use self::refine::Refinement;
use self::state::{Found, Side};
use crate::Scalar;
use crate::grid::Grid;

fn find(plan: &FlowPlan, frames: &[Grid<i32>; 2]) -> Vec<Found> {
    let frames = pyramid::twelve_bits(frames, plan.format.bit_depth());
    let mut levels = vec![<[Side; 2]>::default(); plan.top + 1];
    let mut found = Vec::new();
    for &(level, step) in &plan.steps {
        for side in 0..plan.sides_of(step) {
            let (own, other) = (&levels[level][side], &levels[level][1 - side]);
            let parent = levels.get(level + 1).map(|above| &above[side]);
            let cells = &levels[plan.matched][side];
            let patches = || Patches::new(own, other, parent);
            match step {
                Step::Load if level == 0 => levels[0][side].samples = frames[side].clone(),
                Step::Load => levels[level][side].samples = pyramid::halve(&frames[side]),
                Step::Halve => {
                    levels[level][side].samples = pyramid::halve(&levels[level - 1][side].samples);
                }
                Step::Contrast => levels[level][side].contrast = pyramid::contrast(&own.samples),
                Step::Seed { start, radius, pull } => {
                    levels[level][side].whole = patches().seed(start, radius, pull);
                }
                Step::Spread { distance } => levels[level][side].whole = patches().spread(distance),
                Step::Judge { weak, .. } => {
                    levels[level][side].verdicts = trust::judge(&patches(), weak);
                }
                Step::Fill { .. } => levels[level][side].filled = fill::fill(&patches()),
                Step::Densify => {
                    let (dense, noise) = dense::densify(&patches());
                    (levels[level][side].dense, levels[level][side].noise) = (dense, noise);
                }
                Step::Enlarge => {
                    let above = &levels[level + 1][side].dense;
                    levels[level][side].dense =
                        own.samples.map(|at, _| above.enlarged(1, at).rounded(3));
                }
                Step::Refine { brightness } => {
                    let noise =
                        own.samples.map(|at, _| cells.noise.at(at >> (2 + plan.matched - level)));
                    let refinement = Refinement::new(own, other, noise, brightness);
                    levels[level][side].dense = refinement.corrected();
                }
                Step::Finish => found.push(dense::finish(plan, level, &own.dense, &cells.verdicts)),
            }
        }
    }
    found
}

struct Session(Arc<FlowPlan>);

impl FlowSession for Session {
    fn run(
        &mut self,
        frames: &dyn Planes,
        pairs: &[Pair],
        mut targets: FlowTargets<'_>,
    ) -> Result<()> {
        targets.check(&self.0, frames, pairs)?;
        for pair in pairs {
            let planes = [Grid::read(frames, pair.current)?, Grid::read(frames, pair.reference)?];
            let sides = find(&self.0, &planes);
            for (side, Found { vectors, confidence }) in sides.iter().enumerate() {
                let slot = sides.len() * pair.field + side;
                vectors.map(|_, vector| vector.packed()).write(targets.vectors, slot)?;
                confidence.write(targets.confidence, slot)?;
                if let Some(occlusion) = &mut targets.occlusion {
                    dense::occlusion(vectors, &sides[1 - side].vectors).write(*occlusion, slot)?;
                }
            }
        }
        Ok(())
    }
}

impl FlowEstimator for Scalar {
    fn session(&self, plan: Arc<FlowPlan>, _: usize) -> Result<Box<dyn FlowSession>> {
        Ok(Box::new(Session(plan)))
    }

    fn warp(&self, job: &WarpJob<'_>, target: &mut dyn Planes, slot: usize) -> Result<()> {
        job.check(target, slot)?;
        warp::warp(job, target, slot)
    }
}
