//! The results of exhaustive search and of compensation are fixed for good.

use macroblock::{
    BlockSize, Engine, FrameFormat, Metric, MotionField, MotionOptions, MotionVector, Plane,
    PlaneBuf, Result, Sample, Search, Subpel, Subsampling,
};

use super::naive::{self, Frame, Point};
use super::support::{engines, hash, landscape, noise};

struct Case {
    size: Point,
    search: naive::Search,
    predicted: bool,
    hash: u64,
}

const PLAIN: naive::Search =
    naive::Search { block: (16, 16), range: 7, step: 4, satd: false, lambda: 0, depth: 8 };

const fn case(size: Point, search: naive::Search, predicted: bool, hash: u64) -> Case {
    Case { size, search, predicted, hash }
}

const SEARCHES: [Case; 8] = [
    case((1, 1), PLAIN, false, 0xf5e2e0d6d1e0c8a5),
    case((49, 31), naive::Search { range: 16, ..PLAIN }, false, 0x69d364110e17042a),
    case((65, 33), naive::Search { block: (8, 8), ..PLAIN }, false, 0xeaa2eef929315e4d),
    case(
        (63, 66),
        naive::Search { block: (32, 64), range: 4, step: 2, ..PLAIN },
        false,
        0x750dafa2af76c986,
    ),
    case(
        (33, 23),
        naive::Search { block: (8, 4), range: 3, step: 1, lambda: 5, ..PLAIN },
        true,
        0x74fdb8074b7654fb,
    ),
    case(
        (32, 24),
        naive::Search { block: (4, 4), range: 2, step: 2, satd: true, ..PLAIN },
        true,
        0xd531f85d2e3ae8ae,
    ),
    case(
        (47, 32),
        naive::Search { range: 4, step: 1, lambda: 9, depth: 10, ..PLAIN },
        true,
        0xdd5fa7a6ff86c15d,
    ),
    case(
        (31, 17),
        naive::Search { block: (8, 16), range: 4, satd: true, depth: 16, ..PLAIN },
        false,
        0xd6953bfcb24ed07d,
    ),
];
const PARTITIONS: Case = case(
    (48, 32),
    naive::Search { range: 4, step: 1, lambda: 3, ..PLAIN },
    true,
    0x33b44bbd0b663839,
);
const PARTITION_BLOCKS: [Point; 4] = [(16, 16), (16, 8), (8, 16), (8, 8)];
/// The planes' subsampling, how many steps a sample has, and the hash of prediction and residual.
const COMPENSATIONS: [(Subsampling, Point, u64); 5] = [
    (Subsampling::Full, (4, 4), 0x35143f30e976897b),
    (Subsampling::Chroma422, (8, 4), 0x0b42ef5970b93d8f),
    (Subsampling::Chroma420, (8, 8), 0xd092f988ed86bdeb),
    (Subsampling::Chroma440, (4, 8), 0x9718bfcdbf1a3b52),
    (Subsampling::Chroma411, (16, 4), 0x500cf6df9ecaf20b),
];
const COMPENSATED_SIZE: Point = (37, 21);

/// Two motions side by side, with noise, above a flat band and stripes that cause ties.
fn frame((width, height): Point, depth: u32, time: usize) -> Frame {
    let (width, height) = (width as usize, height as usize);
    let sample = |index: usize| {
        let (x, y) = (index % width, index / width);
        let (right, down) = if 2 * x < width { (3 * time, 4 - 2 * time) } else { (2 - time, 9) };
        let level = match (4 * y / height, 2 * x < width) {
            (2.., true) => return 90 << (depth - 8),
            (2.., false) => return ((x + time) % 2 * 200 << (depth - 8)) as u16,
            _ => u32::from(landscape(x + right, y + down) / 2 + landscape(x + 2, y + 9) / 4),
        };
        ((level << 8) + noise(index, time) / 64 >> (16 - depth)) as u16
    };
    Frame {
        size: (width as i32, height as i32),
        samples: (0..width * height).map(sample).collect(),
    }
}

fn plane<T: Sample>(frame: &Frame, narrow: fn(u16) -> T) -> PlaneBuf<T> {
    let samples = frame.samples.iter().copied().map(narrow).collect();
    PlaneBuf::from_vec(samples, frame.size.0 as usize, frame.size.1 as usize).unwrap()
}

fn corners((width, height): Point, block: Point) -> impl Iterator<Item = Point> {
    let row = move |y| (0..width).step_by(block.0 as usize).map(move |x| (x, y));
    (0..height).step_by(block.1 as usize).flat_map(row)
}

fn scattered((x, y): Point) -> Point {
    let bits = noise(x as usize, y as usize) as i32;
    (bits % 27 - 13, bits / 27 % 19 - 9)
}

fn scattered_vectors(size: Point, block: Point) -> Vec<MotionVector> {
    corners(size, block)
        .map(scattered)
        .map(|(x, y)| MotionVector::new(x as i16, y as i16))
        .collect()
}

fn hash_numbers(numbers: impl IntoIterator<Item = i32>) -> u64 {
    hash(numbers.into_iter().flat_map(i32::to_le_bytes))
}

impl Case {
    fn frames(&self) -> [Frame; 2] {
        [1, 0].map(|time| frame(self.size, self.search.depth, time))
    }

    /// Each block's vector, cost, zero cost and texture. Predictors belong to the case's own blocks.
    fn by_contract(&self, block: Point) -> Vec<i32> {
        let ([current, reference], own) = (self.frames(), self.search.block);
        let search = naive::Search { block, ..self.search };
        let measures = |at: Point| {
            let hint = scattered((at.0 - at.0 % own.0, at.1 - at.1 % own.1));
            let best =
                search.best(&current, &reference, at, if self.predicted { hint } else { (0, 0) });
            let cost = |other, vector| search.cost(&current, other, at, vector);
            let texture = cost(&current, (4, 0)) + cost(&current, (0, 4));
            [best.0, best.1, cost(&reference, best), cost(&reference, (0, 0)), texture]
        };
        corners(self.size, block).flat_map(measures).collect()
    }

    fn options(&self) -> Result<MotionOptions> {
        let naive::Search { block, range, step, satd, lambda, .. } = self.search;
        Ok(MotionOptions::new()
            .with_search(Search::Exhaustive)
            .with_block(BlockSize::new(block.0 as usize, block.1 as usize)?)
            .with_range(range as u32)
            .with_subpel([Subpel::Quarter, Subpel::Half, Subpel::Whole][step as usize / 2])
            .with_metric(if satd { Metric::Satd } else { Metric::Sad })
            .with_lambda(lambda as u32))
    }

    fn run<T: Sample>(&self, engine: &Engine, narrow: fn(u16) -> T) -> Result<MotionField> {
        let planes = self.frames().map(|frame| plane(&frame, narrow));
        let deep = |index: usize| planes[index].as_plane().with_bit_depth(self.search.depth);
        let predictors = scattered_vectors(self.size, self.search.block);
        let (predictors, mut field) =
            (self.predicted.then_some(&predictors[..]), MotionField::default());
        engine.estimate_motion_into(
            &deep(0)?,
            &deep(1)?,
            &self.options()?,
            predictors,
            &mut field,
        )?;
        Ok(field)
    }
}

fn numbers(field: &MotionField) -> impl Iterator<Item = i32> {
    field.blocks().flat_map(|block| {
        let (x, y) = (block.vector.x.into(), block.vector.y.into());
        [x, y, block.cost as i32, block.zero_cost as i32, block.texture as i32]
    })
}

/// The current and the reference plane for a compensation.
fn small_frames(steps: Point) -> [Frame; 2] {
    let side = |luma: i32, steps: i32| (4 * luma + steps - 1) / steps;
    let size = (side(COMPENSATED_SIZE.0, steps.0), side(COMPENSATED_SIZE.1, steps.1));
    [1, 0].map(|time| frame(size, 8, time))
}

#[test]
fn the_contract_gives_the_hashes() {
    let searches = SEARCHES.iter().map(|case| hash_numbers(case.by_contract(case.search.block)));
    let partitions = PARTITION_BLOCKS.map(|block| PARTITIONS.by_contract(block)).concat();
    let compensations = COMPENSATIONS.map(|(_, steps, _)| {
        let [current, reference] = small_frames(steps);
        let predict = |(x, y): Point| {
            let block = (x * steps.0 / 4 / 8 * 8, y * steps.1 / 4 / 8 * 8);
            reference.moved((x, y), scattered(block), steps)
        };
        let predicted = corners(current.size, (1, 1)).map(predict).zip(current.samples);
        hash_numbers(predicted.flat_map(|(guess, truth)| [guess, i32::from(truth) - guess]))
    });
    let found: Vec<_> = searches.chain([hash_numbers(partitions)]).chain(compensations).collect();
    let cases = SEARCHES.iter().chain([&PARTITIONS]).map(|case| case.hash);
    let expected: Vec<_> = cases.chain(COMPENSATIONS.map(|case| case.2)).collect();
    assert!(found == expected, "{found:#x?}");
}

#[test]
fn every_backend_searches_to_the_hashes() -> Result<()> {
    for engine in engines() {
        for (index, case) in SEARCHES.iter().enumerate() {
            let field = match case.search.depth {
                8 => case.run(engine, |sample| sample as u8)?,
                _ => case.run(engine, |sample| sample)?,
            };
            let found = hash_numbers(numbers(&field));
            assert_eq!(found, case.hash, "case {index} on {}", engine.device());
        }
    }
    Ok(())
}

#[test]
fn every_backend_partitions_to_the_hash() -> Result<()> {
    let planes = PARTITIONS.frames().map(|frame| plane(&frame, |sample| sample as u8));
    let [current, reference]: [Plane<'_>; 2] = planes.each_ref().map(PlaneBuf::as_plane);
    let (options, hints) = (PARTITIONS.options()?, scattered_vectors(PARTITIONS.size, (16, 16)));
    for engine in engines() {
        let mut all = macroblock::Partitions::default();
        engine.estimate_partitions_into(&current, &reference, &options, Some(&hints), &mut all)?;
        let found = [&all.p16x16, &all.p16x8, &all.p8x16, &all.p8x8].into_iter().flat_map(numbers);
        assert_eq!(hash_numbers(found), PARTITIONS.hash, "{}", engine.device());
    }
    Ok(())
}

#[test]
fn every_backend_compensates_to_the_hashes() -> Result<()> {
    let format = FrameFormat::new(COMPENSATED_SIZE.0 as usize, COMPENSATED_SIZE.1 as usize, 8)?;
    let vectors = scattered_vectors(COMPENSATED_SIZE, (8, 8));
    let field = MotionField::from_vectors(format, BlockSize::B8X8, vectors)?;
    for (subsampling, steps, expected) in COMPENSATIONS {
        let planes = small_frames(steps).map(|frame| plane(&frame, |sample| sample as u8));
        let [current, reference] = planes.each_ref().map(PlaneBuf::as_plane);
        let (width, height) = subsampling.plane_size(format.width(), format.height());
        for engine in engines() {
            let (mut guess, mut rest) =
                (PlaneBuf::new(width, height)?, PlaneBuf::new(width, height)?);
            engine.predict(&reference, &field, subsampling, &mut guess.as_plane_mut())?;
            engine.residual(&current, &reference, &field, subsampling, &mut rest.as_plane_mut())?;
            let both = guess.data().iter().zip(rest.data());
            let found = hash_numbers(both.flat_map(|(&guess, &rest)| [guess.into(), rest.into()]));
            assert_eq!(found, expected, "{subsampling:?} on {}", engine.device());
        }
    }
    Ok(())
}
