//! The passes of the pyramid search.

use crate::motion::pass::{
    Comparison, Filter, Pass, Penalty, PlaneId, Refine, Step, Vectors, Window,
};
use crate::motion::{BlockSize, Grid, Metric, MotionOptions, Plan, Region};

const CROSS: &[(i32, i32)] = &[(0, 0), (-1, 0), (1, 0), (0, -1), (0, 1)];

pub(super) fn add_passes(
    plan: &mut Plan,
    options: &MotionOptions,
    reversed: bool,
    output: Vectors,
) {
    let mut planes = vec![PlaneId::Source];
    for level in 0..3 {
        planes.push(plan.derive(planes[level], Filter::Halve));
    }
    let mut seeds = None;
    for level in (0..4u32).rev() {
        let (plane, metric, target) = if level == 0 {
            (PlaneId::Source, options.metric(), output)
        } else {
            let Region { x, y, width, height } = output.grid.region();
            let shrink = |length: usize| length.div_ceil(1 << level);
            let region = Region::new(x >> level, y >> level, shrink(width), shrink(height));
            let target = plan.add_vectors(Grid::covering(region, BlockSize::B8X8), level);
            (plan.derive(planes[level as usize], Filter::Detail), Metric::Sad, target)
        };
        let comparison = Comparison { plane, reversed, metric };
        let precision = if level == 0 { options.subpel().step() } else { 4 };
        plan.add_pass(match seeds {
            None => {
                let window =
                    Window { comparison, range_x: 16, range_y: 16, lambda: 2, predictors: None };
                Pass::Exhaustive(window, target)
            }
            Some(seeds) => Pass::Refine(Refine {
                comparison,
                output: target,
                support: target.grid.block,
                seeds,
                taps: CROSS,
                hints: (level == 0).then(|| plan.predictors()),
                negate_hints: reversed,
                try_zero: true,
                precision,
                limit: 4 * options.range().div_ceil(1 << level) as i32,
                penalty: Penalty::Smoothness { lambda: 16, relative: 16, cap: 16 },
                steps: [4, 2, 1]
                    .into_iter()
                    .filter(|&size| size >= precision)
                    .map(|size| Step { size, directions: 8 })
                    .collect(),
            }),
        });
        seeds = Some(target);
    }
}
