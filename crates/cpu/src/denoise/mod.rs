//! Denoising. The `denoise` module of the scalar backend explains each step.
//!
//! Each lane works on a block of its own, so a transform needs no shuffles.

mod block;
mod kept;
mod measure;
mod merge;
mod noise;
mod overlap;
mod shrink;
mod window;

use macroblock_core::denoise::{DenoisePlan, DenoiseSession, Denoiser, Reach};
use macroblock_core::memory::{HostPlanes, Planes};
use macroblock_core::{ElementType, Result};

use self::kept::Kept;
use self::merge::Merge;
use self::noise::Noise;
use self::overlap::Columns;
use self::shrink::Shrink;
use self::window::Window;
use crate::Cpu;

struct Session {
    cpu: Cpu,
    plan: DenoisePlan,
    kept: Vec<Kept>,
    /// The result of each pass. All planes use them in turn.
    passes: Vec<Columns>,
}

impl Denoiser for Cpu {
    fn session(&self, plan: &DenoisePlan) -> Result<Box<dyn DenoiseSession>> {
        let size = (plan.format().width(), plan.format().height());
        let kept = (0..plan.places()).map(|_| Kept::new(plan)).collect::<Result<_>>()?;
        let passes = (0..plan.passes()).map(|_| Columns::new(size)).collect::<Result<_>>()?;
        Ok(Box::new(Session { cpu: self.clone(), plan: plan.clone(), kept, passes }))
    }
}

impl DenoiseSession for Session {
    fn add_frame(&mut self, number: u64, frames: &[Box<dyn Planes>], slot: usize) -> Result<()> {
        self.plan.check_frame(frames, slot)?;
        let (format, threads) = (self.plan.format(), self.cpu.threads());
        let kept = &mut self.kept[self.plan.place(number)];
        for (plane, set) in kept.planes.iter_mut().zip(frames) {
            let source = set.downcast::<HostPlanes>()?.slot(slot);
            match format.element() {
                ElementType::U8 => plane.load(threads, &source.plane::<u8>()?, 8),
                _ => plane.load(threads, &source.plane::<u16>()?, format.bit_depth()),
            }
        }
        kept.note_brightness(threads);
        Ok(())
    }

    fn add_flow(&mut self, earlier: u64, vectors: &dyn Planes, result: usize) -> Result<()> {
        self.plan.check_flow(vectors, result)?;
        for direction in 0..2 {
            let flow = vectors.downcast::<HostPlanes>()?.slot(2 * result + direction).plane()?;
            let kept = &mut self.kept[self.plan.place(earlier + direction as u64)];
            kept.note_motion(self.cpu.threads(), 1 - direction, &flow);
        }
        Ok(())
    }

    fn denoise(
        &mut self,
        number: u64,
        reach: Reach,
        targets: &mut [Box<dyn Planes>],
        slot: usize,
    ) -> Result<()> {
        let Self { cpu, plan, kept, passes } = self;
        plan.check_frame(targets, slot).and(plan.check_reach(reach))?;
        for ((index, subsampling), target) in plan.planes().enumerate().zip(targets) {
            let window = &Window { kept, place: plan.place(number), reach, index, subsampling };
            let (noise, size) = (&Noise::of(cpu, plan, window), plan.size(subsampling));
            passes[0].fill(cpu, size, plan.grids(0), &Merge { window, noise });
            for pass in 1..plan.passes() {
                let (done, rest) = passes.split_at_mut(pass);
                let shrink = Shrink { window, noise, average: &done[0], guide: done.get(1) };
                rest[0].fill(cpu, size, plan.grids(pass), &shrink);
            }
            let (clean, target) =
                (&passes[plan.passes() - 1], target.downcast_mut::<HostPlanes>()?.slot_mut(slot));
            match plan.format().element() {
                ElementType::U8 => clean.store(cpu, target.plane_mut()?, 8, |sample| sample as u8),
                _ => clean.store(cpu, target.plane_mut()?, plan.format().bit_depth(), |sample| {
                    sample as u16
                }),
            }
            target.extend_edges();
        }
        Ok(())
    }
}
