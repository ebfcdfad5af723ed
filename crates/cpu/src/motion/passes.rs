//! Runs the passes of one pair on the pool, with the rows of each pass side by side.

use std::ops::Range;

use macroblock_core::Result;
use macroblock_core::memory::HostPlane;
use macroblock_core::motion::pass::{Measure, Pass, PlaneId, Vectors, Window, unknown_pass};
use macroblock_core::motion::{BlockSize, Grid, Metric, Plan};

use super::field::Field;
use super::interleaved::{self, InterleavedRows};
use super::kernels::{dispatch, dispatch_blocks, dispatch_strips};
use super::measure::{self, MeasureRows};
use super::mend;
use super::padded::Padded;
use super::pruned::{self, PrunedArea};
use super::refine::RefineRows;
use super::scorer::{Planes as PassPlanes, Scorer};
#[cfg(target_feature = "simd128")]
use super::scout_simd128 as scout;
use super::strips::{self, StripArea};
use super::window::WindowRows;
use crate::Cpu;

/// A task of a pass other than an exhaustive one has at least this many blocks.
const TASK_BLOCKS: usize = 400;
/// The most tasks that a pass in rows makes for each thread.
const TASKS_A_THREAD: usize = 6;

/// The planes of one frame.
#[derive(Clone, Copy)]
pub(super) struct Pyramid<'a> {
    pub(super) source: &'a HostPlane,
    pub(super) derived: &'a [HostPlane],
}

/// The search of one pair.
pub(super) struct PairSearch<'a> {
    pub(super) cpu: &'a Cpu,
    pub(super) plan: &'a Plan,
    /// The current frame and the reference.
    pub(super) frames: [Pyramid<'a>; 2],
    pub(super) field: Field<'a>,
}

impl PairSearch<'_> {
    fn planes(&self, plane: PlaneId, reversed: bool) -> Result<PassPlanes<'_>> {
        let [current, reference] = self.frames.map(|frame| match plane {
            PlaneId::Source => frame.source,
            PlaneId::Derived(index) => &frame.derived[index],
        });
        let planes = if reversed { [reference, current] } else { [current, reference] };
        PassPlanes::new(planes, plane == PlaneId::Source && self.plan.format().bit_depth() > 8)
    }

    /// Cuts `0..count` into ranges of `batch`, and works on them side by side.
    fn for_each_range(&self, count: usize, batch: usize, work: &(dyn Fn(Range<usize>) + Sync)) {
        // A vector of nothing allocates nothing.
        self.cpu.threads().for_each_chunk(&mut vec![(); count], batch, |index, items| {
            work(index * batch..index * batch + items.len());
        });
    }

    /// Each task has memory to clear, so few threads get long ones.
    fn least_rows(&self, grid: &Grid) -> usize {
        grid.rows.div_ceil(TASKS_A_THREAD * self.cpu.threads().count())
    }

    /// Works on the rows of `blocks`, where a block takes little time.
    fn judge_rows(&self, blocks: &Vectors, work: &(dyn Fn(Range<usize>) + Sync)) {
        let batch = (8 * TASK_BLOCKS).div_ceil(blocks.grid.columns);
        self.for_each_range(blocks.grid.rows, batch, work);
    }

    /// Works on the rows of `blocks`, with at least `task_blocks` of them for each scorer.
    fn score_rows<'a>(
        &self,
        (planes, size, metric): (PassPlanes<'a>, BlockSize, Metric),
        blocks: &Vectors,
        task_blocks: usize,
        work: &(dyn Fn(&mut Scorer<'a>, Range<usize>) + Sync),
    ) {
        let batch = task_blocks.div_ceil(blocks.grid.columns).max(self.least_rows(&blocks.grid));
        self.for_each_range(blocks.grid.rows, batch, &|rows| {
            work(&mut Scorer::new(self.cpu.level(), planes, size, metric), rows);
        });
    }

    fn pruned(&self, planes: [Padded<'_, u8>; 2], window: &Window, output: &Vectors) {
        let (grid, field, level) = (output.grid, self.field, self.cpu.level());
        let (wide, high) =
            (pruned::AREA.0 / grid.block.width(), pruned::AREA.1 / grid.block.height());
        let across = grid.columns.div_ceil(wide);
        self.for_each_range(
            across * grid.rows.div_ceil(high),
            1,
            &|Range { start: task, .. }| {
                let (column, row) = (task % across * wide, task / across * high);
                let (columns, rows) =
                    (column..grid.columns.min(column + wide), row..grid.rows.min(row + high));
                PrunedArea { level, planes, window, output, field, columns, rows }.search();
            },
        );
    }

    fn exhaustive(&self, window: &Window, outputs: &[Vectors]) -> Result<()> {
        let (field, level, comparison) = (self.field, self.cpu.level(), window.comparison);
        let (grid, metric) = (outputs[0].grid, comparison.metric);
        let plain =
            metric == Metric::Sad && window.predictors.is_none_or(|array| field.is_zero(&array));
        // Derived planes have lost their brightness, which is what the pruning relies on.
        let prunable =
            outputs.len() == 1 && comparison.plane == PlaneId::Source && pruned::fits(grid.block);
        match self.planes(comparison.plane, comparison.reversed)? {
            PassPlanes::Bytes(planes) if plain && prunable => {
                self.pruned(planes, window, &outputs[0])
            }
            #[cfg(target_feature = "simd128")]
            PassPlanes::Bytes(planes) if plain && scout::fits(window, outputs) => {
                self.for_each_range(grid.rows, self.least_rows(&grid), &|rows| {
                    scout::search(planes, window, (field, &outputs[0]), rows);
                });
            }
            PassPlanes::Bytes(planes) if plain && strips::fits(grid.block) => {
                self.for_each_range(grid.rows, self.least_rows(&grid), &|rows| {
                    let columns = 0..grid.columns;
                    dispatch_strips(
                        level,
                        StripArea { planes, window, outputs, field, rows, columns },
                    );
                });
            }
            planes => self.interleaved(planes, window, outputs),
        }
        Ok(())
    }

    fn interleaved(&self, planes: PassPlanes<'_>, window: &Window, outputs: &[Vectors]) {
        let (field, level, metric) = (self.field, self.cpu.level(), window.comparison.metric);
        let capacity = interleaved::capacity(planes, metric);
        for output in outputs {
            match capacity {
                Some(capacity) => self.for_each_range(output.grid.rows, 1, &|rows| {
                    InterleavedRows { planes, capacity, window, output, field, rows }.search(level);
                }),
                None => self.score_rows(
                    (planes, output.grid.block, metric),
                    output,
                    1,
                    &|scorer, rows| {
                        dispatch(level, WindowRows { window, output, scorer, field, rows });
                    },
                ),
            }
        }
    }

    pub(super) fn run(&self) -> Result<()> {
        let mut passes = self.plan.passes();
        while let [pass, rest @ ..] = passes {
            let measure = match (pass, rest) {
                (Pass::Refine(refine), [Pass::Measure(next), ..]) => {
                    measure::can_follow(refine, next).then_some(next)
                }
                _ => None,
            };
            self.run_pass(pass, measure)?;
            passes = &rest[usize::from(measure.is_some())..];
        }
        Ok(())
    }

    /// Runs `pass`, and with it the `measure` that follows a refinement.
    fn run_pass(&self, pass: &Pass, measure: Option<&Measure>) -> Result<()> {
        let (field, level) = (self.field, self.cpu.level());
        match pass {
            Pass::Exhaustive(window, output) => self.exhaustive(window, &[*output])?,
            Pass::Partitions(window, outputs) => self.exhaustive(window, outputs)?,
            Pass::Refine(pass) => {
                let planes = self.planes(pass.comparison.plane, pass.comparison.reversed)?;
                let scoring = (planes, pass.support, pass.comparison.metric);
                self.score_rows(scoring, &pass.output, TASK_BLOCKS, &|scorer, rows| {
                    dispatch_blocks(level, RefineRows { pass, measure, scorer, field, rows });
                });
            }
            Pass::Trust(pass) => {
                let shape = self.plan.shape(pass.plane);
                let plane = (shape.width as i32, shape.height as i32);
                self.judge_rows(&pass.output, &|rows| mend::trust(field, pass, plane, rows));
            }
            Pass::Mend(pass) => {
                self.judge_rows(&pass.output, &|rows| mend::mend(field, pass, rows))
            }
            Pass::Settle(pass) => {
                self.judge_rows(&pass.proven, &|rows| mend::settle(field, pass, rows));
            }
            Pass::Measure(pass) => {
                let blocks = &pass.output.vectors;
                let scoring =
                    (self.planes(PlaneId::Source, false)?, blocks.grid.block, pass.metric);
                self.score_rows(scoring, blocks, TASK_BLOCKS, &|scorer, rows| {
                    dispatch(level, MeasureRows { pass, scorer, field, rows });
                });
            }
            _ => return Err(unknown_pass(pass)),
        }
        Ok(())
    }
}
