//! Denoising, step by step. The units are those of [`macroblock_core::denoise::constants`].

mod block;
mod merge;
mod noise;
mod shrink;
mod window;

use macroblock_core::Result;
use macroblock_core::denoise::{DenoisePlan, DenoiseSession, Denoiser, Reach};
use macroblock_core::memory::Planes;

use self::noise::Noise;
use self::window::{Kept, Window};
use crate::Scalar;
use crate::grid::{Grid, rounded};

struct Session {
    plan: DenoisePlan,
    kept: Vec<Kept>,
}

impl Denoiser for Scalar {
    fn session(&self, plan: &DenoisePlan) -> Result<Box<dyn DenoiseSession>> {
        Ok(Box::new(Session { plan: plan.clone(), kept: vec![Kept::blank(plan); plan.places()] }))
    }
}

impl DenoiseSession for Session {
    fn add_frame(&mut self, number: u64, frames: &[Box<dyn Planes>], slot: usize) -> Result<()> {
        self.plan.check_frame(frames, slot)?;
        let (depth, kept) =
            (self.plan.format().bit_depth(), &mut self.kept[self.plan.place(number)]);
        for (plane, set) in kept.planes.iter_mut().zip(frames) {
            *plane = Grid::read(&**set, slot)?
                .map(|_, sample| sample.min((1 << depth) - 1) << (16 - depth));
        }
        kept.brightness = window::brightness(&kept.planes[0]);
        Ok(())
    }

    fn add_flow(&mut self, earlier: u64, vectors: &dyn Planes, result: usize) -> Result<()> {
        self.plan.check_flow(vectors, result)?;
        let motion = |slot| Grid::read(vectors, slot).map(|flow| window::motion(&flow));
        self.kept[self.plan.place(earlier)].motion[1] = motion(2 * result)?;
        self.kept[self.plan.place(earlier + 1)].motion[0] = motion(2 * result + 1)?;
        Ok(())
    }

    fn denoise(
        &mut self,
        number: u64,
        reach: Reach,
        targets: &mut [Box<dyn Planes>],
        slot: usize,
    ) -> Result<()> {
        let Self { plan, kept } = &*self;
        plan.check_frame(targets, slot).and(plan.check_reach(reach))?;
        let (place, depth) = (plan.place(number), plan.format().bit_depth());
        for ((index, subsampling), target) in plan.planes().enumerate().zip(targets) {
            let window = Window { kept, place, reach, index, subsampling };
            let noise = Noise::of(plan, &window);
            let average = merge::merge(&window, &noise, plan.grids(0));
            let mut clean = None;
            for pass in 1..plan.passes() {
                clean = Some(shrink::shrink(
                    &window,
                    &noise,
                    &average,
                    clean.as_ref(),
                    plan.grids(pass),
                ));
            }
            let clean = clean.unwrap_or(average.samples);
            let to_depth = |_, sample| rounded(sample, 16 - depth as usize).min((1 << depth) - 1);
            clean.map(to_depth).write(&mut **target, slot)?;
        }
        Ok(())
    }
}
