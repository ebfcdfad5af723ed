//! Frames between two others. The `interpolate` module of the scalar backend explains each step.

mod blend;
mod cells;
mod choose;
mod course;
mod padded;
mod shrink;
mod track;

use macroblock_core::interpolate::{
    Batch, Checked, Drawing, InterpolationPlan, InterpolationSession, Interpolator, Link, Outer,
};
use macroblock_core::memory::{HostPlanes, Planes};
use macroblock_core::{ElementType, Result};

use self::cells::Cells;
use self::choose::{Choice, Taps};
use self::course::Courses;
use self::padded::Padded;
use self::track::Side;
use crate::Cpu;

struct Session {
    cpu: Cpu,
    plan: InterpolationPlan,
    /// Both sides of each pair.
    pairs: Vec<[Side; 2]>,
    courses: Courses,
    /// For each side, which cell lands on each of the new frame.
    landed: [Cells<Option<u32>>; 2],
    taps: Cells<Taps>,
}

impl Interpolator for Cpu {
    fn session(
        &self,
        plan: &InterpolationPlan,
        slots: usize,
    ) -> Result<Box<dyn InterpolationSession>> {
        let size = plan.cells();
        let pairs = (0..slots).map(|_| Ok([Side::new(size)?, Side::new(size)?]));
        Ok(Box::new(Session {
            cpu: self.clone(),
            plan: plan.clone(),
            pairs: pairs.collect::<Result<_>>()?,
            courses: Courses::new(size)?,
            landed: [Cells::new(size)?, Cells::new(size)?],
            taps: Cells::new(size)?,
        }))
    }
}

fn small_frames<'a>(small: &'a dyn Planes, link: &Link) -> Result<[Padded<'a, u8>; 2]> {
    Padded::pair(small, [0, 1].map(|side| link.small_slot(small, side)))
}

impl InterpolationSession for Session {
    fn shrink(&mut self, _: Checked, luma: &dyn Planes, batch: Batch<'_>) -> Result<()> {
        let Batch { links, small } = batch;
        let shrink = match luma.shape().element {
            ElementType::U8 => shrink::shrink::<u8>,
            _ => shrink::shrink::<u16>,
        };
        links.iter().try_for_each(|link| shrink(&self.cpu, self.plan.halvings, luma, link, small))
    }

    fn track(&mut self, _: Checked, flow: &dyn Planes, batch: Batch<'_>) -> Result<()> {
        let Batch { links, small } = batch;
        let (cpu, plan, flow) = (&self.cpu, &self.plan, flow.downcast::<HostPlanes>()?);
        let mut jobs = Vec::new();
        for (slot, sides) in self.pairs.iter_mut().enumerate() {
            if let Some(result) = links.iter().position(|link| link.slot == slot) {
                let frames = small_frames(small, &links[result])?;
                for (index, side) in sides.iter_mut().enumerate() {
                    jobs.push((
                        side,
                        [frames[index], frames[1 - index]],
                        flow.slot(2 * result + index),
                    ));
                }
            }
        }
        cpu.threads().try_for_each(&mut jobs, |(side, frames, flow)| {
            flow.plane().map(|flow| side.track(cpu, plan.distances, frames, &flow))
        })
    }

    fn select(&mut self, _: Checked, slot: usize, outers: [Option<Outer>; 2]) -> Result<()> {
        let outers = outers.map(|outer| outer.map(|outer| (outer, &self.pairs[outer.slot])));
        self.courses.set(&self.pairs[slot], outers);
        Ok(())
    }

    fn draw(&mut self, _: Checked, drawing: Drawing<'_>) -> Result<()> {
        let Drawing { link, has_both_outers, phase, small, frames, targets, slot } = drawing;
        let small = small_frames(small, &link)?;
        let choice = Choice { frames: small, courses: &self.courses, has_both_outers, phase };
        choice.choose(&self.cpu, &mut self.landed, &mut self.taps);
        for (((_, shifts), sources), target) in self.plan.planes().zip(frames).zip(targets) {
            let target = target.downcast_mut::<HostPlanes>()?.slot_mut(slot);
            blend::blend(
                &self.cpu,
                (&self.plan, shifts),
                &self.taps,
                (&**sources, link.frames),
                target,
            )?;
        }
        Ok(())
    }
}
