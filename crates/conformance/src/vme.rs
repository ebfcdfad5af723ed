//! Cases for Intel VME. Its ties and filters are its own, so no bytes are expected of it: the cost
//! of each vector is worked out again, and held against the best that the window offers.

use std::sync::Arc;

use macroblock_core::motion::{
    BlockSize, Metric, MotionField, MotionOptions, MotionVector, Pair, Plan, Region, Search, Subpel,
};
use macroblock_core::{Backend, FrameFormat, Plane, Result};

use crate::case::{Case, Tier, unsupported, wrong};
use crate::content::{Content, download};
use crate::random::Random;

type Point = (i32, i32);

#[derive(Clone)]
struct Spec {
    size: (usize, usize),
    content: Content,
    options: MotionOptions,
    /// The longest component of the random predictors, in quarter pixels.
    reach: i32,
}

pub(crate) fn add_cases(cases: &mut Vec<Case>) {
    let mut add = |what: &str, spec: Spec| {
        let options = &spec.options;
        let (block, range) = (options.block(), options.range());
        let name = format!(
            "vme {block} range {range} {:?} {:?}{what}",
            options.subpel(),
            options.metric()
        );
        cases.push(Case::checked(name.to_lowercase(), Tier::Standard, move |on| spec.run(on)));
    };
    for block in [BlockSize::B16X16, BlockSize::B8X8, BlockSize::B4X4] {
        let options = MotionOptions::new().with_search(Search::Hardware).with_block(block);
        let plain = Spec { size: (71, 41), content: Content::Scene, options, reach: 0 };
        let with = |options| Spec { options, ..plain.clone() };
        for range in [2, 4, 16] {
            for subpel in [Subpel::Whole, Subpel::Half, Subpel::Quarter] {
                for metric in [Metric::Sad, Metric::Satd] {
                    let options = plain.options.clone().with_range(range);
                    add("", with(options.with_subpel(subpel).with_metric(metric)));
                }
            }
        }
        let near = || plain.options.clone().with_range(4);
        add(" 1x1", Spec { size: (1, 1), ..with(near()) });
        add(" flat", Spec { content: Content::Flat, reach: 40, ..with(near()) });
        add(" predicted", Spec { reach: 60, ..with(near()) });
        add(" predicted far outside", Spec { reach: 500, ..plain.clone() });
        add(" region", Spec { reach: 20, ..with(near().with_region(Region::new(27, 21, 30, 19))) });
        add(" checked", Spec { reach: 12, ..with(near().with_consistency_check(true)) });
    }
}

impl Spec {
    fn run(&self, backend: &dyn Backend) -> Result<()> {
        let motion = backend.motion().ok_or_else(|| unsupported("motion estimation"))?;
        let format = FrameFormat::new(self.size.0, self.size.1, 8)?;
        motion.check_hardware_search(format)?;
        let plan = Arc::new(Plan::new(format, &self.options, true)?);
        let frames = self.content.upload(backend, format, 2)?;
        let mut random = Random::new(self.reach as u64);
        let mut component = || random.between(-self.reach, self.reach) as i16;
        let predictors: Vec<_> = (0..plan.predictors().grid.len())
            .map(|_| MotionVector::new(component(), component()))
            .collect();
        let mut words = Vec::new();
        plan.pack_predictors(&predictors, &mut words)?;

        // The second field, so that a pass that ignores its offset fails.
        let mut searcher = motion.searcher(Arc::clone(&plan), 2, 2)?;
        searcher.write(1, plan.predictors().offset, &words)?;
        searcher.prepare(&*frames, &[0, 1])?;
        searcher.search(&*frames, &[Pair::new(1, 0, 1)])?;
        let mut field = MotionField::default();
        plan.unpack(searcher.read(1)?, &mut field)?;

        let samples = download(&*frames)?;
        let (reference, current) = samples.split_at(samples.len() / 2);
        let plane = |samples| Plane::new(samples, self.size.0, self.size.1);
        let centre = |region: Region| {
            let grid = plan.predictors().grid;
            let (column, row) = grid.cell_at(region.x as i32, region.y as i32);
            let predictor = predictors[row * grid.columns + column];
            ((i32::from(predictor.x) + 2) >> 2, (i32::from(predictor.y) + 2) >> 2)
        };
        self.judge(&field, [plane(current)?, plane(reference)?], centre)
    }

    fn judge(
        &self,
        field: &MotionField,
        planes: [Plane<'_>; 2],
        centre_of: impl Fn(Region) -> Point,
    ) -> Result<()> {
        let (step, by_sad) = (self.options.subpel().step(), self.options.metric() == Metric::Sad);
        let range = match self.options.range() as i32 {
            16 => (16, 12),
            range => (range, range),
        };
        let (mut total, mut best_total, mut finest) = (0, 0, false);
        for block in field.blocks() {
            let vector = (i32::from(block.vector.x), i32::from(block.vector.y));
            let Region { x, y, .. } = block.region;
            let fault = |what: String| {
                Err(wrong(format!("the block at ({x}, {y}) has the vector {vector:?}, {what}")))
            };
            // The hardware's window is centred on an even row.
            let centre = centre_of(block.region);
            let middle = (centre.0, centre.1 & !1);
            let inside =
                |v: i32, middle: i32, range: i32| (v - 4 * middle).abs() <= 4 * range + 4 - step;
            if !inside(vector.0, middle.0, range.0) || !inside(vector.1, middle.1, range.1) {
                return fault(format!("outside the window around {middle:?} pixels"));
            }
            if (vector.0 | vector.1) % step != 0 {
                return fault(format!("which is not in steps of {step}"));
            }
            if self.content == Content::Flat && vector != (4 * centre.0, 4 * centre.1) {
                return fault("in a flat area".to_owned());
            }
            let cost = sad(&planes, block.region, vector);
            if by_sad && cost != block.cost {
                return fault(format!("whose cost is {cost} and not {}", block.cost));
            }
            // Whether the last row and column of the window are searched is not documented.
            let offsets =
                (-range.1..range.1).flat_map(|dy| (-range.0..range.0).map(move |dx| (dx, dy)));
            let at =
                |(dx, dy)| sad(&planes, block.region, (4 * (middle.0 + dx), 4 * (middle.1 + dy)));
            let best = offsets.map(at).min().unwrap_or(0);
            if by_sad && step == 4 && cost > best {
                return fault(format!("which costs {cost}, but another costs {best}"));
            }
            (total, best_total) = (total + cost, best_total + best);
            finest |= (vector.0 | vector.1) & step != 0;
        }
        // Another filter or metric picks other vectors, but not much worse ones.
        let allowed = best_total + best_total / if by_sad { 8 } else { 2 };
        if total > allowed {
            return Err(wrong(format!(
                "the vectors cost {total}, and the best whole ones {best_total}"
            )));
        }
        if step < 4 && !finest {
            return Err(wrong(format!("no vector takes a step of {step} quarter pixels")));
        }
        Ok(())
    }
}

/// The sum of absolute differences at a vector in quarter pixels, interpolated bilinearly.
fn sad([current, reference]: &[Plane<'_>; 2], block: Region, vector: Point) -> u32 {
    let (right, below) = (vector.0 & 3, vector.1 & 3);
    let mut sum = 0;
    for y in (block.y as i32..).take(block.height) {
        for x in (block.x as i32..).take(block.width) {
            let at = |dx, dy| {
                i32::from(reference.clamped(x + (vector.0 >> 2) + dx, y + (vector.1 >> 2) + dy))
            };
            let row = |dy| (4 - right) * at(0, dy) + right * at(1, dy);
            let predicted = match (right, below) {
                (0, 0) => at(0, 0),
                _ => ((4 - below) * row(0) + below * row(1) + 8) >> 4,
            };
            sum += predicted.abs_diff(current.clamped(x, y).into());
        }
    }
    sum
}
