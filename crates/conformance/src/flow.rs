//! Cases for dense flow, and for warping.

use std::sync::Arc;

use macroblock_core::flow::plan::FlowPlan;
use macroblock_core::flow::{FixedMatrix, FlowOptions, FlowTargets, Mapping, WarpJob};
use macroblock_core::memory::PlaneShape;
use macroblock_core::motion::{Pair, Preset, Subsampling};
use macroblock_core::{Backend, ElementType, FrameFormat, PlaneBuf, Result};

use crate::case::{Case, Tier, unsupported};
use crate::content::{Content, download};
use crate::random::hash;

#[derive(Clone, Copy)]
struct FlowSpec {
    size: (usize, usize),
    bit_depth: u32,
    /// How many bits of the samples are in use.
    used_bits: u32,
    content: Content,
    preset: Preset,
    both: bool,
    pairs: usize,
}

impl FlowSpec {
    fn case(self, tier: Tier) -> Case {
        let Self { size: (width, height), bit_depth, used_bits, content, preset, both, pairs } =
            self;
        let both = if both { " both ways" } else { "" };
        let name = format!(
            "flow {width}x{height} {used_bits} of {bit_depth} bits {content:?} {preset:?}{both} x{pairs}"
        );
        Case::same_as_scalar(name.to_lowercase(), tier, move |backend| self.run(backend))
    }

    fn run(self, backend: &dyn Backend) -> Result<Vec<u8>> {
        let (width, height) = self.size;
        let options = FlowOptions::new().with_preset(self.preset).with_both_directions(self.both);
        let plan =
            Arc::new(FlowPlan::new(FrameFormat::new(width, height, self.bit_depth)?, &options));
        // With room for two pairs, later ones find the working memory used.
        let mut session =
            backend.flow().ok_or_else(|| unsupported("flow"))?.session(plan.clone(), 2)?;
        let used = FrameFormat::new(width, height, self.used_bits)?;
        let frames = self.content.upload(backend, used, self.pairs + 1)?;
        let planes = |element| {
            backend.planes(PlaneShape::new(width, height, element), plan.sides * self.pairs)
        };
        let (mut vectors, mut confidence) = (planes(ElementType::I32)?, planes(ElementType::U8)?);
        let mut occlusion = self.both.then(|| planes(ElementType::U8)).transpose()?;

        // The last of several pairs breaks their run, and spans the whole clip.
        let mut pairs = Vec::from_iter((0..self.pairs).map(|n| Pair::new(n, n + 1, n)));
        pairs[self.pairs - 1] = Pair::new(self.pairs, 0, self.pairs - 1);
        let targets = FlowTargets {
            vectors: &mut *vectors,
            confidence: &mut *confidence,
            occlusion: occlusion.as_deref_mut(),
        };
        session.run(&*frames, &pairs, targets)?;
        let sets = [vectors, confidence].into_iter().chain(occlusion);
        Ok(sets.map(|planes| download(&*planes)).collect::<Result<Vec<_>>>()?.concat())
    }
}

fn add_flow_cases(cases: &mut Vec<Case>) {
    use Content::{Flash, Flat, Noise, Overflowing, Periodic, Scene, Speckle};
    use Preset::{Accurate, Balanced, Fast};
    let base = FlowSpec {
        size: (53, 47),
        bit_depth: 8,
        used_bits: 8,
        content: Scene,
        preset: Balanced,
        both: false,
        pairs: 1,
    };
    let deep = FlowSpec { bit_depth: 16, used_bits: 10, ..base };
    cases.push(FlowSpec { both: true, ..base }.case(Tier::SelfTest));
    cases.push(FlowSpec { size: (1, 1), both: true, ..base }.case(Tier::Tiny));
    cases.push(FlowSpec { size: (25, 23), preset: Accurate, ..deep }.case(Tier::Tiny));
    let mut add = |spec: FlowSpec| cases.push(spec.case(Tier::Standard));
    for preset in [Fast, Balanced, Accurate] {
        add(FlowSpec { size: (141, 99), preset, both: true, ..base });
        add(FlowSpec { size: (61, 50), preset, pairs: 4, ..deep });
        add(FlowSpec { size: (70, 49), preset, content: Noise, ..base });
    }
    for content in [Speckle, Periodic, Flat, Flash] {
        add(FlowSpec { size: (67, 51), content, both: true, ..base });
    }
    add(FlowSpec { content: Overflowing, bit_depth: 9, used_bits: 9, ..base });
    add(FlowSpec { used_bits: 16, both: true, ..deep });
    for side in [2, 5, 12, 23, 24, 31, 32, 33, 47, 48, 49, 64, 65, 97, 129, 257] {
        add(FlowSpec { size: (side, 26), ..base });
        add(FlowSpec { size: (22, side), both: true, ..base });
    }
    add(FlowSpec { size: (1031, 1), ..base });
    add(FlowSpec { size: (1, 300), ..deep });
    add(FlowSpec { size: (420, 200), ..base });
    cases.push(FlowSpec { size: (1920, 1080), ..base }.case(Tier::Large));
}

/// Warps noise by random vectors of up to `reach` 32nds of a pixel, and by two matrices.
fn warp_case(
    size: (usize, usize),
    bit_depth: u32,
    plane: Subsampling,
    reach: u32,
    tier: Tier,
) -> Case {
    let name = format!("warp {}x{} {bit_depth}-bit {plane:?} reach {reach}", size.0, size.1);
    Case::same_as_scalar(name.to_lowercase(), tier, move |backend| {
        let flow = backend.flow().ok_or_else(|| unsupported("warping"))?;
        let (width, height) = plane.plane_size(size.0, size.1);
        let format = FrameFormat::new(width, height, bit_depth)?;
        let source = Content::Noise.upload(backend, format, 2)?;
        let component =
            |x, y, axis| (hash(x as i32, y as i32, axis) % (2 * reach + 1)) as i32 - reach as i32;
        let words = PlaneBuf::from_fn(size.0, size.1, |x, y| {
            component(x, y, 8) & 0xffff | component(x, y, 9) << 16
        })?;
        let mut vectors = backend.planes(PlaneShape::new(size.0, size.1, ElementType::I32), 2)?;
        vectors.write(1, &words.as_plane())?;

        let (turned, far) =
            ([[0.93, -0.21, 2.7], [0.19, 1.04, -3.3]], [[-64.0, 1e-5, 900.0], [0.0, 64.0, -4e6]]);
        let mut bytes = Vec::new();
        for (mapping, extra) in [
            (Mapping::Flow((&*vectors, 1), plane), 0),
            (Mapping::Matrix(FixedMatrix::new(turned, plane, [0.5, 0.0])?), 3),
            (Mapping::Matrix(FixedMatrix::new(far, plane, [0.0; 2])?), 0),
        ] {
            let mut target =
                backend.planes(PlaneShape::new(width + extra, height, format.element()), 2)?;
            flow.warp(&WarpJob { source: (&*source, 1), bit_depth, mapping }, &mut *target, 1)?;
            bytes.extend(download(&*target)?);
        }
        Ok(bytes)
    })
}

pub(crate) fn add_cases(cases: &mut Vec<Case>) {
    use Subsampling::{Chroma411, Chroma420, Chroma422, Chroma440, Full};
    add_flow_cases(cases);
    cases.push(warp_case((37, 11), 8, Full, 200, Tier::SelfTest));
    cases.push(warp_case((21, 9), 16, Chroma420, 32_767, Tier::Tiny));
    cases.push(warp_case((1, 1), 10, Chroma411, 200, Tier::Tiny));
    for plane in [Full, Chroma422, Chroma420, Chroma440, Chroma411] {
        for bit_depth in [8, 10, 16] {
            cases.push(warp_case((135, 75), bit_depth, plane, 500, Tier::Standard));
        }
    }
    cases.push(warp_case((65_533, 2), 8, Full, 32_767, Tier::Standard));
    cases.push(warp_case((7680, 4320), 8, Chroma420, 500, Tier::Large));
}
