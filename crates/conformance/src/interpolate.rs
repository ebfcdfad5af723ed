//! Cases for frames between two others.

use macroblock_core::frame::Channels;
use macroblock_core::interpolate::{Interpolation, InterpolationPlan, Link, Outer};
use macroblock_core::memory::{PlaneShape, Planes};
use macroblock_core::motion::{Preset, Subsampling};
use macroblock_core::{Backend, FrameFormat, Result};

use crate::case::{Case, Tier};
use crate::content::{Content, download};

#[derive(Clone, Copy)]
struct Spec {
    size: (usize, usize),
    bit_depth: u32,
    /// How many bits of the samples are in use.
    used_bits: u32,
    channels: Channels,
    content: Content,
    preset: Preset,
    halvings: u32,
    /// A frame is made in each.
    pairs: usize,
}

impl Spec {
    fn case(self, tier: Tier) -> Case {
        let Self {
            size: (width, height),
            bit_depth,
            used_bits,
            channels,
            content,
            preset,
            halvings,
            pairs,
        } = self;
        let name = format!(
            "interpolate {width}x{height} {used_bits} of {bit_depth} bits {channels:?} {content:?} {preset:?} \
             halved {halvings} x{pairs}"
        );
        Case::same_as_scalar(name.to_lowercase(), tier, move |backend| self.run(backend))
    }

    fn run(self, backend: &dyn Backend) -> Result<Vec<u8>> {
        const PHASES: [i32; 5] = [300, 512, 1023, 1, 850];
        const DURATIONS: [f64; 5] = [1.0, 1.0, 3.5, 1.0, 0.8];
        let format = FrameFormat::new(self.size.0, self.size.1, self.bit_depth)?;
        let plan = InterpolationPlan::halved(format, self.channels, self.preset, self.halvings)?;
        let upload = |(PlaneShape { width, height, .. }, _)| {
            self.content.upload(
                backend,
                FrameFormat::new(width, height, self.used_bits)?,
                self.pairs + 1,
            )
        };
        let frames: Vec<Box<dyn Planes>> = plan.planes().map(upload).collect::<Result<_>>()?;
        let targets = plan.planes().map(|(shape, _)| backend.planes(shape, self.pairs));
        let mut targets: Vec<_> = targets.collect::<Result<_>>()?;

        // The slots wrap round, and later pairs find the memory of a batch used.
        let mut interpolation = Interpolation::new(backend, plan, self.pairs, 3)?;
        let slot = |pair: usize| (pair + 1) % self.pairs;
        let link = |pair| Link { frames: [pair, pair + 1], slot: slot(pair), bits: self.used_bits };
        interpolation.track(&*frames[0], &Vec::from_iter((0..self.pairs).map(link)))?;
        for pair in 0..self.pairs {
            let outers = [pair.checked_sub(1), Some(pair + 1).filter(|&next| next < self.pairs)];
            let outer = |outer: usize| Outer::new(slot(outer), DURATIONS[pair] / DURATIONS[outer]);
            interpolation.select(slot(pair), outers.map(|pair| pair.and_then(outer)))?;
            interpolation.draw(PHASES[pair], &frames, &mut targets, pair)?;
        }
        Ok(targets.iter().map(|planes| download(&**planes)).collect::<Result<Vec<_>>>()?.concat())
    }
}

pub(crate) fn add_cases(cases: &mut Vec<Case>) {
    use Content::{Captioned, Flash, Flat, Noise, Overflowing, Periodic, Scene, Speckle};
    use Subsampling::{Chroma411, Chroma420, Chroma422, Chroma440, Full};
    let base = Spec {
        size: (53, 47),
        bit_depth: 8,
        used_bits: 8,
        channels: Channels::Gray,
        content: Captioned,
        preset: Preset::Balanced,
        halvings: 0,
        pairs: 2,
    };
    let deep = Spec { bit_depth: 16, used_bits: 16, ..base };
    let colour = |plane, spec| Spec { channels: Channels::YCbCr(plane), ..spec };
    cases.push(Spec { size: (45, 33), ..base }.case(Tier::SelfTest));
    cases.push(colour(Chroma420, Spec { size: (1, 1), pairs: 1, ..base }).case(Tier::Tiny));
    cases.push(
        colour(Chroma411, Spec { size: (21, 11), halvings: 1, content: Noise, ..deep })
            .case(Tier::Tiny),
    );
    let mut add = |spec: Spec| cases.push(spec.case(Tier::Standard));
    for preset in [Preset::Fast, Preset::Balanced, Preset::Accurate] {
        add(Spec { size: (141, 83), preset, pairs: 5, ..base });
    }
    for plane in [Full, Chroma422, Chroma420, Chroma440, Chroma411] {
        add(colour(plane, base));
        add(colour(plane, Spec { size: (75, 38), halvings: 1, content: Scene, ..deep }));
    }
    for content in [Noise, Speckle, Periodic, Flat, Flash] {
        add(Spec { content, pairs: 3, ..base });
        add(Spec { content, pairs: 3, ..deep });
    }
    add(Spec { content: Overflowing, bit_depth: 9, used_bits: 9, ..base });
    add(Spec { used_bits: 10, ..deep });
    for halvings in 1..=5 {
        add(colour(Chroma420, Spec { size: (99, 70), halvings, ..base }));
        add(Spec { size: (1090, 5), halvings, ..deep });
    }
    for side in [2, 7, 8, 9, 16, 17, 33, 511, 512, 513, 1025] {
        add(Spec { size: (side, 9), ..base });
    }
    for side in [2, 7, 8, 9, 16, 17, 130] {
        add(Spec { size: (10, side), content: Scene, ..base });
    }
    cases.push(
        colour(Chroma420, Spec { size: (1920, 1080), halvings: 1, pairs: 1, ..base })
            .case(Tier::Large),
    );
}
