//! Cases for motion compensation.

use std::sync::Arc;

use macroblock_core::memory::PlaneShape;
use macroblock_core::motion::{
    BlockSize, Compensation, MotionOptions, MotionVector, Plan, Region, Search, Subsampling,
};
use macroblock_core::{Backend, ElementType, FrameFormat, Result};

use crate::case::{Case, Tier, unsupported};
use crate::content::{Content, download};
use crate::random::Random;

#[derive(Clone, Copy)]
struct Spec {
    size: (usize, usize),
    bit_depth: u32,
    block: BlockSize,
    subsampling: Subsampling,
    region: Option<Region>,
    /// The longest component of the random vectors, in quarter pixels.
    reach: i32,
}

impl Spec {
    fn case(self, tier: Tier) -> Case {
        let Self { size: (width, height), bit_depth, block, subsampling, region, reach } = self;
        let part = if region.is_some() { " region" } else { "" };
        let name = format!(
            "compensate {width}x{height} {bit_depth}-bit {block} {subsampling:?} reach {reach}{part}"
        );
        Case::same_as_scalar(name.to_lowercase(), tier, move |backend| self.run(backend))
    }

    fn run(self, backend: &dyn Backend) -> Result<Vec<u8>> {
        let motion = backend.motion().ok_or_else(|| unsupported("motion compensation"))?;
        let luma = FrameFormat::new(self.size.0, self.size.1, self.bit_depth)?;
        let region = self.region.unwrap_or(Region::new(0, 0, self.size.0, self.size.1));
        let options = MotionOptions::new().with_search(Search::Exhaustive).with_block(self.block);
        let plan = Arc::new(Plan::new(luma, &options.with_region(region), false)?.without_passes());
        let mut searcher = motion.searcher(Arc::clone(&plan), 1, 2)?;

        let mut random = Random::new(self.size.0 as u64);
        let mut component = || random.between(-self.reach, self.reach) as i16;
        let array = plan.outputs()[0].vectors;
        let vectors = (0..array.grid.len()).map(|_| MotionVector::new(component(), component()));
        searcher.write(1, array.offset, &vectors.map(MotionVector::to_bits).collect::<Vec<_>>())?;

        let (width, height) = self.subsampling.plane_size(self.size.0, self.size.1);
        let format = FrameFormat::new(width, height, self.bit_depth)?;
        let frames = Content::Noise.upload(backend, format, 2)?;
        let residual = if self.bit_depth == 8 { ElementType::I16 } else { ElementType::I32 };
        let mut bytes = Vec::new();
        for (element, current) in [(format.element(), None), (residual, Some((&*frames, 0)))] {
            let mut target = backend.planes(PlaneShape::new(width, height, element), 2)?;
            let job = Compensation::new(1, self.subsampling, (&*frames, 1), current);
            searcher.compensate(&job, &mut *target, 1)?;
            bytes.extend(download(&*target)?);
        }
        Ok(bytes)
    }
}

pub(crate) fn add_cases(cases: &mut Vec<Case>) {
    use Subsampling::{Chroma411, Chroma420, Chroma422, Chroma440, Full};
    let base = Spec {
        size: (37, 21),
        bit_depth: 8,
        block: BlockSize::B8X8,
        subsampling: Full,
        region: None,
        reach: 40,
    };
    cases.push(base.case(Tier::SelfTest));
    cases.push(
        Spec { bit_depth: 16, subsampling: Chroma420, reach: 32_767, ..base }.case(Tier::Tiny),
    );
    cases.push(Spec { size: (1, 1), subsampling: Chroma411, ..base }.case(Tier::Tiny));
    for subsampling in [Full, Chroma422, Chroma420, Chroma440, Chroma411] {
        for block in [BlockSize::B4X4, BlockSize::B16X8, BlockSize::B16X16, BlockSize::B64X64] {
            for bit_depth in [8, 16] {
                let spec =
                    Spec { size: (135, 75), bit_depth, block, subsampling, reach: 400, ..base };
                cases.push(spec.case(Tier::Standard));
            }
        }
        let region = Some(Region::new(19, 10, 70, 30));
        cases.push(Spec { size: (135, 75), subsampling, region, ..base }.case(Tier::Standard));
    }
    for side in [15, 16, 17, 63, 64, 65, 255, 256, 257, 1025] {
        cases.push(Spec { size: (side, 33), reach: 32_767, ..base }.case(Tier::Standard));
        cases.push(Spec { size: (33, side), bit_depth: 10, ..base }.case(Tier::Standard));
    }
    cases.push(Spec { size: (7680, 4320), subsampling: Chroma420, ..base }.case(Tier::Large));
}
