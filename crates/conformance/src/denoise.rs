//! Cases for denoising.

use macroblock_core::denoise::DenoisePlan;
use macroblock_core::frame::Channels;
use macroblock_core::memory::PlaneShape;
use macroblock_core::motion::{Preset, Subsampling};
use macroblock_core::{Backend, ElementType, FrameFormat, PlaneBuf, Result};

use crate::case::{Case, Tier, unsupported};
use crate::content::{Content, download};
use crate::random::hash;

#[derive(Clone, Copy)]
struct Spec {
    size: (usize, usize),
    bit_depth: u32,
    channels: Channels,
    content: Content,
    preset: Preset,
    radius: usize,
    frames: usize,
    /// The flow is random, up to so many 32nds of a pixel.
    motion: u32,
    noise: Option<i32>,
    strength: i32,
}

impl Spec {
    fn case(self, tier: Tier) -> Case {
        let Self {
            size: (width, height),
            bit_depth,
            channels,
            content,
            preset,
            radius,
            frames,
            motion,
            ..
        } = self;
        let noise = self.noise.map_or("measured".into(), |level| level.to_string());
        let name = format!(
            "denoise {width}x{height} {bit_depth}-bit {channels:?} {content:?} {preset:?} radius {radius} \
             motion {motion} noise {noise} strength {} x{frames}",
            self.strength
        );
        Case::same_as_scalar(name.to_lowercase(), tier, move |backend| self.run(backend))
    }

    /// The flow to a frame's next one, or back.
    fn flow(self, number: usize) -> Result<PlaneBuf<i32>> {
        PlaneBuf::from_fn(self.size.0, self.size.1, |x, y| {
            // Patches move as one, but for a little jitter.
            let component = |axis: u32| {
                let seed = 2 * number as u32 + axis;
                let shared = hash(x as i32 / 13, y as i32 / 11, seed) % (2 * self.motion + 1);
                (shared + hash(x as i32, y as i32, seed) % 4) as i32 - self.motion as i32 - 1
            };
            component(0) & 0xffff | component(1) << 16
        })
    }

    fn run(self, backend: &dyn Backend) -> Result<Vec<u8>> {
        let Self { size: (width, height), radius, frames, .. } = self;
        let format = FrameFormat::new(width, height, self.bit_depth)?;
        let plan = DenoisePlan::new(
            (format, self.channels),
            self.preset,
            radius,
            self.noise,
            self.strength,
        )?;
        let mut session =
            backend.denoiser().ok_or_else(|| unsupported("denoising"))?.session(&plan)?;
        let (mut sources, mut targets) = (Vec::new(), Vec::new());
        for (index, (width, height)) in plan.planes().map(|plane| plan.size(plane)).enumerate() {
            // The planes of chroma differ, so that mixing them up shows.
            let content = if index == 2 { Content::Grain } else { self.content };
            let format = FrameFormat::new(width, height, self.bit_depth)?;
            sources.push(content.upload(backend, format, frames)?);
            targets.push(backend.planes(format.into(), frames)?);
        }
        let mut vectors = backend.planes(PlaneShape::new(width, height, ElementType::I32), 4)?;
        for newest in 0..frames + radius {
            if newest < frames {
                session.add_frame(newest as u64, &sources, newest)?;
            }
            if (1..frames).contains(&newest) {
                vectors.write(2, &self.flow(2 * newest)?.as_plane())?;
                vectors.write(3, &self.flow(2 * newest + 1)?.as_plane())?;
                session.add_flow(newest as u64 - 1, &*vectors, 1)?;
            }
            if let Some(number) = newest.checked_sub(radius) {
                let reach = [number, frames - 1 - number].map(|others| others.min(radius));
                session.denoise(number as u64, reach, &mut targets, number)?;
            }
        }
        Ok(targets.iter().map(|planes| download(&**planes)).collect::<Result<Vec<_>>>()?.concat())
    }
}

pub(crate) fn add_cases(cases: &mut Vec<Case>) {
    use Content::{Flash, Flat, Grain, Noise, Overflowing, Periodic, Rain, Scene, Speckle};
    use Preset::{Accurate, Balanced, Fast};
    use Subsampling::{Chroma411, Chroma420, Chroma422, Chroma440, Full};
    let base = Spec {
        size: (43, 26),
        bit_depth: 8,
        channels: Channels::Gray,
        content: Grain,
        preset: Balanced,
        radius: 1,
        frames: 2,
        motion: 40,
        noise: None,
        strength: 256,
    };
    let (color, lone) = (
        Spec { channels: Channels::YCbCr(Chroma420), ..base },
        Spec { radius: 0, frames: 1, ..base },
    );
    cases.push(Spec { size: (27, 9), ..base }.case(Tier::SelfTest));
    cases.push(Spec { size: (1, 1), preset: Fast, ..color }.case(Tier::Tiny));
    cases.push(
        Spec { size: (11, 9), bit_depth: 16, preset: Fast, motion: 32_000, ..base }
            .case(Tier::Tiny),
    );
    let mut add = |spec: Spec| cases.push(spec.case(Tier::Standard));
    for preset in [Fast, Balanced, Accurate] {
        add(Spec { size: (85, 50), content: Scene, preset, radius: 2, frames: 7, ..base });
    }
    for (plane, bit_depth) in
        [(Full, 10), (Chroma422, 12), (Chroma420, 16), (Chroma440, 9), (Chroma411, 8)]
    {
        add(Spec { channels: Channels::YCbCr(plane), bit_depth, motion: 300, ..base });
    }
    for content in [Noise, Speckle, Periodic, Flat, Flash] {
        add(Spec { content, ..base });
        // The highest noise lets the largest differences through.
        add(Spec { content, bit_depth: 16, noise: Some(32_767), strength: 1024, ..base });
    }
    add(Spec { size: (17, 12), content: Noise, radius: 8, frames: 18, strength: 1024, ..base });
    add(Spec { content: Rain, frames: 10, preset: Fast, ..base });
    add(Spec { content: Rain, frames: 10, preset: Fast, ..lone });
    add(Spec { content: Overflowing, bit_depth: 9, ..base });
    add(Spec { noise: Some(3000), strength: 300, ..color });
    add(Spec { strength: 0, ..base });
    for side in [2, 7, 8, 9, 57, 64, 65, 121, 128, 129] {
        add(Spec { size: (side, 10), ..base });
        add(Spec { size: (10, side), ..base });
    }
    add(Spec { size: (1031, 1), ..lone });
    add(Spec { size: (200, 120), content: Scene, motion: 8, ..base });
    cases.push(Spec { size: (1920, 1080), preset: Fast, ..color }.case(Tier::Large));
}
