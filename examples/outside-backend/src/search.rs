//! Whole-pixel exhaustive search by SAD.

use std::sync::Arc;

use macroblock_core::memory::{HostPlanes, Planes};
use macroblock_core::motion::pass::{Pass, Window, rate_bits, unknown_pass};
use macroblock_core::motion::{Metric, MotionEstimator, MotionVector, Pair, Plan, Searcher};
use macroblock_core::{Plane, Result};

use crate::Outside;

struct Search {
    plan: Arc<Plan>,
    window: Window,
    fields: Vec<Vec<u32>>,
}

impl MotionEstimator for Outside {
    fn searcher(
        &self,
        plan: Arc<Plan>,
        _frames: usize,
        fields: usize,
    ) -> Result<Box<dyn Searcher>> {
        let &[Pass::Exhaustive(window, _), Pass::Measure(_)] = plan.passes() else {
            return Err(unknown_pass(&plan.passes()));
        };
        if window.comparison.metric != Metric::Sad || plan.format().bit_depth() != 8 {
            return Err(unknown_pass(&window));
        }
        let fields = vec![vec![0; plan.field_words()]; fields];
        Ok(Box::new(Search { plan, window, fields }))
    }
}

impl Searcher for Search {
    fn search(&mut self, frames: &dyn Planes, pairs: &[Pair]) -> Result<()> {
        let (frames, output) = (frames.downcast::<HostPlanes>()?, self.plan.outputs()[0]);
        let (grid, predictors) = (output.vectors.grid, self.plan.predictors());
        for pair in pairs {
            let current = frames.slot(pair.current).plane::<u8>()?;
            let reference = frames.slot(pair.reference).plane()?;
            let words = &mut self.fields[pair.field];
            for index in 0..grid.len() {
                let (left, top) = grid.corner(index % grid.columns, index / grid.columns);
                let sad = |other: &Plane<'_>, (dx, dy): (i32, i32)| -> u32 {
                    let rows = (top as i32..).take(grid.block.height());
                    let pixels = rows.flat_map(|y| {
                        (left as i32..).take(grid.block.width()).map(move |x| (x, y))
                    });
                    pixels
                        .map(|(x, y)| {
                            u32::from(current.clamped(x, y).abs_diff(other.clamped(x + dx, y + dy)))
                        })
                        .sum()
                };
                let (column, row) = predictors.grid.cell_at(left as i32, top as i32);
                let predictor = MotionVector::from_bits(
                    words[predictors.offset + row * predictors.grid.columns + column],
                );
                let (x, y) = best_offset(&self.window, predictor, |offset| sad(&reference, offset));
                words[output.vectors.offset + index] =
                    MotionVector::new(4 * x as i16, 4 * y as i16).to_bits();
                words[output.costs + index] = sad(&reference, (x, y));
                words[output.zero_costs + index] = sad(&reference, (0, 0));
                words[output.textures + index] = sad(&current, (1, 0)) + sad(&current, (0, 1));
            }
        }
        Ok(())
    }

    fn write(&mut self, field: usize, offset: usize, words: &[u32]) -> Result<()> {
        self.fields[field][offset..][..words.len()].copy_from_slice(words);
        Ok(())
    }

    fn read(&mut self, field: usize) -> Result<&[u32]> {
        Ok(&self.fields[field][..self.plan.result_words()])
    }
}

/// The least of (score, |dx| + |dy|, dy, dx) around the predictor.
fn best_offset(
    window: &Window,
    predictor: MotionVector,
    cost: impl Fn((i32, i32)) -> u32,
) -> (i32, i32) {
    let (hint_x, hint_y) = (i32::from(predictor.x), i32::from(predictor.y));
    let (across, down) = (window.range_x as i32, window.range_y as i32);
    let steps = (-down..=down).flat_map(|dy| (-across..=across).map(move |dx| (dx, dy)));
    let scored = steps.map(|(dx, dy)| {
        let (x, y) = (((hint_x + 2) >> 2) + dx, ((hint_y + 2) >> 2) + dy);
        let bits = rate_bits(4 * x - hint_x) + rate_bits(4 * y - hint_y);
        ((cost((x, y)) + window.lambda * bits, dx.abs() + dy.abs(), dy, dx), (x, y))
    });
    scored.min().unwrap_or_default().1
}
