//! Cases for motion estimation.

use std::fmt::Write;
use std::sync::Arc;

use macroblock_core::motion::{
    BlockSize, Metric, MotionOptions, MotionVector, Pair, Plan, Preset, Region, Search, Subpel,
};
use macroblock_core::{Backend, FrameFormat, Result};

use crate::case::{Case, Tier, unsupported};
use crate::content::Content::{
    self, Dim, Flash, Flat, Grain, Noise, Overflowing, Periodic, Scene, Speckle,
};
use crate::random::Random;

/// Runs forward and backward, a frame against itself, and fields out of order.
const BATCH: [Pair; 6] = [
    Pair::new(1, 0, 0),
    Pair::new(2, 1, 1),
    Pair::new(3, 2, 2),
    Pair::new(0, 3, 5),
    Pair::new(2, 2, 3),
    Pair::new(0, 1, 4),
];

#[derive(Clone)]
struct Spec {
    size: (usize, usize),
    bit_depth: u32,
    content: Content,
    options: MotionOptions,
    partitions: bool,
    /// The longest component of the random predictors, in quarter pixels.
    predictors: Option<i32>,
    pairs: &'static [Pair],
}

fn pyramid(width: usize, height: usize) -> Spec {
    Spec {
        size: (width, height),
        bit_depth: 8,
        content: Scene,
        options: MotionOptions::new(),
        partitions: false,
        predictors: None,
        pairs: &BATCH[..1],
    }
}

fn exhaustive(width: usize, height: usize, range: u32) -> Spec {
    pyramid(width, height).with(|options| options.with_search(Search::Exhaustive).with_range(range))
}

fn partitions(width: usize, height: usize, range: u32) -> Spec {
    Spec { partitions: true, ..exhaustive(width, height, range) }
}

impl Spec {
    fn with(self, change: impl FnOnce(MotionOptions) -> MotionOptions) -> Self {
        Self { options: change(self.options), ..self }
    }

    fn block(self, block: BlockSize) -> Self {
        self.with(|options| options.with_block(block))
    }

    fn satd(self) -> Self {
        self.with(|options| options.with_metric(Metric::Satd))
    }

    fn of(self, content: Content) -> Self {
        Self { content, ..self }
    }

    fn deep(self, bit_depth: u32) -> Self {
        Self { bit_depth, ..self }
    }

    fn predicted(self, reach: i32) -> Self {
        Self { predictors: Some(reach), ..self }
    }

    fn batched(self) -> Self {
        Self { pairs: &BATCH, ..self }
    }

    fn name(&self) -> String {
        let (options, (width, height)) = (&self.options, self.size);
        let mut name = match (self.partitions, options.search()) {
            (true, _) => "partitions".to_owned(),
            (_, Search::Pyramid) => format!("pyramid {:?} {}", options.preset(), options.block()),
            (_, search) => format!("{search:?} {}", options.block()),
        };
        let _ = write!(
            name,
            " on {width}x{height} {}-bit {:?}, range {} {:?} {:?} lambda {}",
            self.bit_depth,
            self.content,
            options.range(),
            options.subpel(),
            options.metric(),
            options.lambda()
        );
        let extras = [
            (options.region().is_some(), " region"),
            (options.consistency_check(), " checked"),
            (self.predictors.is_some(), " predicted"),
            (self.pairs.len() > 1, " batch"),
        ];
        name.extend(extras.iter().filter(|extra| extra.0).map(|extra| extra.1));
        name.to_lowercase()
    }

    fn case(self, tier: Tier) -> Case {
        Case::same_as_scalar(self.name(), tier, move |backend| self.run(backend))
    }

    fn run(&self, backend: &dyn Backend) -> Result<Vec<u8>> {
        let motion = backend.motion().ok_or_else(|| unsupported("motion estimation"))?;
        let format = FrameFormat::new(self.size.0, self.size.1, self.bit_depth)?;
        let plan = Arc::new(match self.partitions {
            true => Plan::partitions(format, &self.options)?,
            false => Plan::new(format, &self.options, false)?,
        });
        let slots: Vec<usize> = (0..if self.pairs.len() > 1 { 4 } else { 2 }).collect();
        let frames = self.content.upload(backend, format, slots.len())?;
        let mut searcher = motion.searcher(Arc::clone(&plan), slots.len(), self.pairs.len())?;
        if let Some(reach) = self.predictors {
            let (array, mut random) = (plan.predictors(), Random::new(reach as u64));
            let mut component = || random.between(-reach, reach) as i16;
            for pair in self.pairs {
                let vectors =
                    (0..array.grid.len()).map(|_| MotionVector::new(component(), component()));
                let words: Vec<u32> = vectors.map(MotionVector::to_bits).collect();
                searcher.write(pair.field, array.offset, &words)?;
            }
        }
        searcher.prepare(&*frames, &slots)?;
        searcher.search(&*frames, self.pairs)?;
        let mut bytes = Vec::new();
        for pair in self.pairs {
            bytes.extend(searcher.read(pair.field)?.iter().flat_map(|word| word.to_le_bytes()));
        }
        Ok(bytes)
    }
}

fn every_block_size() -> impl Iterator<Item = BlockSize> {
    let sides = || [4, 8, 16, 32, 64].into_iter();
    sides()
        .flat_map(move |width| sides().filter_map(move |height| BlockSize::new(width, height).ok()))
}

/// One small case of each kernel, with its awkward edges.
fn tiny() -> Vec<Spec> {
    let refined = |options: MotionOptions| options.with_subpel(Subpel::Quarter).with_lambda(4);
    vec![
        exhaustive(1, 1, 3),
        exhaustive(19, 17, 16),
        exhaustive(21, 9, 5).block(BlockSize::B4X4).of(Speckle),
        exhaustive(17, 9, 2).block(BlockSize::B8X8).batched(),
        exhaustive(70, 5, 1).block(BlockSize::B64X64),
        exhaustive(18, 10, 2).block(BlockSize::B8X4).deep(10).satd().with(refined).predicted(90),
        partitions(20, 17, 3).with(refined).predicted(30),
        partitions(9, 9, 1).satd(),
        // Windows inside the frame, for several blocks that share a GPU's work-group.
        exhaustive(44, 8, 4).block(BlockSize::B8X8).of(Noise).predicted(9),
        pyramid(1, 1),
        // Wide enough for a guide that trusts some vectors and mends the others.
        pyramid(72, 20).with(|options| options.with_range(16)),
        pyramid(21, 14)
            .block(BlockSize::B8X8)
            .deep(12)
            .with(|options| options.with_consistency_check(true)),
    ]
}

fn exhaustive_specs() -> Vec<Spec> {
    let mut specs = Vec::new();
    for block in every_block_size() {
        let (width, height) = (block.width(), block.height());
        specs.push(exhaustive(2 * width + 1, height + 1, 7).block(block));
        specs.push(exhaustive(width - 1, height - 1, 16).block(block).of(Noise));
        specs.push(exhaustive(3 * width, height, 4).block(block).of(Speckle));
    }
    // Around the widths of vectors, tiles and work-groups.
    for boundary in [16, 32, 64, 128, 256, 512] {
        for side in boundary - 1..=boundary + 1 {
            specs.push(exhaustive(side, 18, 3).of(Noise));
            specs.push(exhaustive(side, 9, 3).block(BlockSize::B8X8).of(Speckle));
            specs.push(exhaustive(18, side, 2));
        }
    }
    // Around the blocks in a GPU's work-group, whose windows are shared unless they are predicted.
    for columns in [4, 5, 6, 9, 10, 11, 14, 15, 16, 31, 32, 33] {
        let row = exhaustive(8 * columns, 8, 16).block(BlockSize::B8X8).of(Speckle);
        specs.extend([exhaustive(16 * columns, 16, 16), row.clone(), row.predicted(70)]);
    }
    // A window too large for one launch.
    specs.push(exhaustive(64, 64, 33).block(BlockSize::B64X64).deep(9).of(Periodic));
    // Around the depths at which sums and coefficients outgrow 16 bits, and the lanes of a vector.
    for (bit_depth, content) in [(8, Flash), (10, Flash), (11, Noise), (12, Flash), (13, Noise)] {
        let spec = exhaustive(40, 20, 5).deep(bit_depth).of(content).predicted(9);
        specs.extend([spec.clone().block(BlockSize::B32X32), spec.satd()]);
    }
    let row = exhaustive(8 * 33, 4, 17).block(BlockSize::B8X4).deep(10).of(Speckle);
    specs.extend([row.clone(), row.satd().with(|options| options.with_lambda(2)).predicted(70)]);
    specs.push(exhaustive(33, 17, 16).satd());
    for range in [0, 1, 2, 4, 7, 8, 9, 15, 16, 17, 31, 32, 33, 64] {
        specs.push(exhaustive(40, 20, range));
        specs.push(exhaustive(24, 12, range).block(BlockSize::B8X8).of(Speckle));
    }
    for content in [Flat, Periodic, Flash] {
        specs.push(exhaustive(70, 36, 16).of(content));
        specs.push(exhaustive(36, 20, 9).block(BlockSize::B4X4).of(content));
        specs.push(
            exhaustive(36, 20, 6).of(content).with(|options| options.with_lambda(3)).predicted(50),
        );
    }
    let heaviest =
        |options: MotionOptions| options.with_lambda(16_383).with_subpel(Subpel::Quarter);
    for bit_depth in [8, 16] {
        let flash = exhaustive(64, 64, 2).block(BlockSize::B64X64).deep(bit_depth).of(Flash);
        specs.extend([flash.clone(), flash.clone().satd(), flash.with(heaviest).predicted(16_384)]);
    }
    specs.extend([
        exhaustive(160, 12, 128)
            .block(BlockSize::B4X4)
            .with(|o| o.with_region(Region::new(0, 0, 8, 8))),
        exhaustive(12, 160, 127)
            .block(BlockSize::B8X8)
            .with(|o| o.with_region(Region::new(0, 150, 8, 8))),
        exhaustive(150, 150, 128).of(Noise).with(|o| o.with_region(Region::new(64, 64, 16, 16))),
        exhaustive(40, 40, 64).block(BlockSize::B64X64),
        exhaustive(100, 50, 8).batched(),
        exhaustive(100, 50, 8).with(|options| options.with_lambda(20)),
        exhaustive(100, 50, 4).predicted(200).with(|options| options.with_consistency_check(true)),
        exhaustive(100, 50, 3)
            .block(BlockSize::B8X8)
            .with(|options| options.with_subpel(Subpel::Half)),
        exhaustive(100, 50, 5).deep(10),
        exhaustive(100, 50, 5).deep(10).of(Overflowing).satd(),
        exhaustive(100, 50, 5).satd().with(|options| options.with_subpel(Subpel::Quarter)),
        exhaustive(70, 40, 16)
            .block(BlockSize::B8X8)
            .predicted(40)
            .with(|o| o.with_search(Search::Hardware)),
    ]);
    specs
}

fn partition_specs() -> Vec<Spec> {
    vec![
        partitions(1, 1, 2),
        partitions(70, 40, 16),
        partitions(33, 24, 7).of(Speckle).batched(),
        partitions(48, 16, 33).of(Periodic),
        partitions(48, 32, 4).of(Flat).predicted(300).with(|options| options.with_lambda(9)),
        partitions(40, 20, 3).deep(16).of(Flash),
        partitions(40, 20, 3).satd().with(|options| options.with_consistency_check(true)),
        partitions(90, 60, 5).with(|options| options.with_region(Region::new(30, 20, 40, 9))),
    ]
}

fn pyramid_specs() -> Vec<Spec> {
    let mut specs: Vec<Spec> =
        every_block_size().map(|block| pyramid(131, 70).block(block)).collect();
    for preset in [Preset::Fast, Preset::Balanced, Preset::Accurate] {
        let base = pyramid(150, 90).with(|options| options.with_preset(preset));
        specs.extend([
            base.clone().with(|options| options.with_consistency_check(true)).predicted(100),
            base.clone().block(BlockSize::B8X8),
            base.clone().block(BlockSize::B4X4).of(Noise),
            base.clone().deep(10),
            base.clone().satd(),
            base.clone().of(Grain),
            base.clone().deep(16).of(Dim),
        ]);
    }
    for boundary in [16, 32, 64, 128, 256, 512] {
        for side in boundary - 1..=boundary + 1 {
            specs.extend([pyramid(side, 19), pyramid(21, side)]);
        }
    }
    specs.extend(
        [Noise, Speckle, Periodic, Flat, Flash].map(|content| pyramid(100, 60).of(content)),
    );
    let heaviest =
        |options: MotionOptions| options.with_lambda(16_383).with_block(BlockSize::B64X64);
    specs.extend([
        pyramid(640, 360),
        // Several levels of guide, with long rows of cells, in both directions.
        pyramid(1100, 40).with(|options| options.with_consistency_check(true)),
        pyramid(500, 20).block(BlockSize::B4X4).of(Grain),
        pyramid(100, 60).deep(12).of(Grain).satd(),
        pyramid(100, 60).deep(16).of(Dim).batched(),
        pyramid(100, 60).batched().predicted(16_384),
        pyramid(100, 60).with(|options| options.with_subpel(Subpel::Whole).with_lambda(0)),
        pyramid(100, 60).with(|options| options.with_subpel(Subpel::Half).with_range(3)),
        pyramid(100, 60).with(|options| options.with_range(0)),
        pyramid(300, 200).with(|options| options.with_region(Region::new(137, 91, 70, 45))),
        pyramid(200, 130).deep(16).of(Flash).with(heaviest),
        pyramid(200, 130).deep(9).of(Overflowing).satd().with(heaviest),
    ]);
    specs
}

fn random_spec(seed: u64) -> Spec {
    let random = &mut Random::new(seed);
    let (width, height) = (random.between(1, 120), random.between(1, 70));
    let (x, y) = (random.between(0, width - 1), random.between(0, height - 1));
    let region = Region::new(x as usize, y as usize, (width - x) as usize, (height - y) as usize);
    let (width, height, range) = (width as usize, height as usize, random.between(0, 12) as u32);
    let mut spec = match seed % 4 {
        0 => exhaustive(width, height, range),
        1 => partitions(width, height, range / 2),
        _ => pyramid(width, height),
    };
    spec =
        spec.of(random.pick(&[Scene, Scene, Noise, Speckle])).deep(random.pick(&[8, 8, 8, 11, 16]));
    spec.predictors = random.pick(&[None, Some(9), Some(500)]);
    spec.options = spec
        .options
        .with_block(random.pick(&[BlockSize::B8X8, BlockSize::B16X8, BlockSize::B16X16]))
        .with_preset(random.pick(&[Preset::Fast, Preset::Balanced, Preset::Accurate]))
        .with_metric(random.pick(&[Metric::Sad, Metric::Sad, Metric::Satd]))
        .with_subpel(random.pick(&[Subpel::Whole, Subpel::Half, Subpel::Quarter]))
        .with_lambda(random.pick(&[0, 5, 100, 900]))
        .with_consistency_check(random.pick(&[false, false, true]));
    if random.pick(&[false, true]) {
        spec.with(|options| options.with_region(region))
    } else {
        spec
    }
}

pub(crate) fn add_cases(cases: &mut Vec<Case>) {
    let mut add = |tier: Tier, specs: Vec<Spec>| {
        cases.extend(specs.into_iter().map(|spec| spec.case(tier)));
    };
    add(Tier::SelfTest, vec![exhaustive(24, 16, 4), pyramid(24, 16)]);
    add(Tier::Tiny, tiny());
    add(Tier::Standard, exhaustive_specs());
    add(Tier::Standard, partition_specs());
    add(Tier::Standard, pyramid_specs());
    add(Tier::Standard, (0..40).map(random_spec).collect());
    let corner = Region::new(7400, 4200, 280, 120);
    add(
        Tier::Large,
        vec![
            exhaustive(7680, 4320, 1).block(BlockSize::B8X8).of(Noise),
            pyramid(7680, 4320).of(Noise).with(|options| options.with_region(corner)),
            // The longest sides that a frame may have.
            exhaustive(65_536, 4, 1).block(BlockSize::B4X4).of(Noise),
            pyramid(3, 65_536).of(Noise),
        ],
    );
}
