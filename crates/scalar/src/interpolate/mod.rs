//! Frames between two others, step by step. The units are those of
//! [`macroblock_core::interpolate::constants`].

mod blend;
mod choose;
mod course;
mod patch;
mod track;

use macroblock_core::Result;
use macroblock_core::interpolate::{
    Batch, Checked, Drawing, InterpolationPlan, InterpolationSession, Interpolator, Link, Outer,
};
use macroblock_core::memory::Planes;

use self::choose::Choice;
use self::course::{Courses, Matches};
use self::patch::Patches;
use crate::Scalar;
use crate::grid::{Grid, Vector, ZERO, points, rounded, xy};

struct Session {
    plan: InterpolationPlan,
    matches: Vec<Matches>,
    courses: Courses,
}

impl Interpolator for Scalar {
    fn session(
        &self,
        plan: &InterpolationPlan,
        slots: usize,
    ) -> Result<Box<dyn InterpolationSession>> {
        let matches = vec![Default::default(); slots];
        Ok(Box::new(Session { plan: plan.clone(), matches, courses: Courses::default() }))
    }
}

fn small_frames(small: &dyn Planes, link: &Link) -> Result<[Grid<i32>; 2]> {
    let read = |side| Grid::read(small, link.small_slot(small, side));
    Ok([read(0)?, read(1)?])
}

impl InterpolationSession for Session {
    fn shrink(&mut self, _: Checked, luma: &dyn Planes, batch: Batch<'_>) -> Result<()> {
        let Batch { links, small } = batch;
        let (size, halvings) = (self.plan.flow.size(0), self.plan.halvings as usize);
        for (link, side) in links.iter().flat_map(|link| [(link, 0), (link, 1)]) {
            let (frame, span) = (Grid::read(luma, link.frames[side])?, 1 << halvings);
            let mean = |at: Vector| {
                let square = points(ZERO, xy(span - 1, span - 1));
                let sum = square.map(|offset| frame.at(at * span + offset)).sum();
                rounded(sum, 2 * halvings + link.bits as usize - 8).min(255)
            };
            let slot = link.small_slot(small, side);
            Grid::sized(size, mean).write(small, slot)?;
        }
        Ok(())
    }

    fn track(&mut self, _: Checked, flow: &dyn Planes, batch: Batch<'_>) -> Result<()> {
        let Batch { links, small } = batch;
        for (result, link) in links.iter().enumerate() {
            let frames = small_frames(small, link)?;
            for side in 0..2 {
                let patches = Patches { own: &frames[side], other: &frames[1 - side] };
                let flow = Grid::read(flow, 2 * result + side)?;
                self.matches[link.slot][side] = track::track(&self.plan, patches, &flow);
            }
        }
        Ok(())
    }

    fn select(&mut self, _: Checked, slot: usize, outers: [Option<Outer>; 2]) -> Result<()> {
        let outers = outers.map(|outer| outer.map(|outer| (outer, &self.matches[outer.slot])));
        self.courses = Courses::new(&self.matches[slot], outers);
        Ok(())
    }

    fn draw(&mut self, _: Checked, drawing: Drawing<'_>) -> Result<()> {
        let Drawing { link, has_both_outers, phase, small, frames, targets, slot } = drawing;
        let [own, other] = &small_frames(small, &link)?;
        let choice = Choice {
            patches: Patches { own, other },
            courses: &self.courses,
            has_both_outers,
            phase,
        };
        let taps = Grid::sized(self.plan.cells(), |cell| choice.taps(cell));
        for (((_, shifts), sources), target) in self.plan.planes().zip(frames).zip(targets) {
            let read = |side: usize| Grid::read(&**sources, link.frames[side]);
            blend::blend(&self.plan, shifts, &[read(0)?, read(1)?], &taps)
                .write(&mut **target, slot)?;
        }
        Ok(())
    }
}
