//! Runs a plan on the pool: pairs side by side, and the rows of each pass side by side.

use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;

use macroblock_core::Result;
use macroblock_core::memory::{HostPlane, HostPlanes, Planes, zeroed};
use macroblock_core::motion::pass::{Filter, Measure, Pass, PlaneId, Vectors, Window, unknown_pass};
use macroblock_core::motion::{
    BlockSize, Compensation, Metric, MotionEstimator, Pair, Plan, Searcher,
};

use super::compensate::compensate;
use super::field::Field;
use super::kernels::dispatch;
use super::measure::{self, MeasureRows};
use super::padded::{FRAME_MARGIN, LEVEL_MARGIN, Padded};
use super::pruned::{self, PrunedArea};
use super::pyramid::derive;
use super::refine::RefineRows;
use super::scorer::{Planes as PassPlanes, Scorer};
use super::strips::{self, StripRow};
use super::window::WindowRows;
use crate::Cpu;

/// A task of a pass other than an exhaustive one has at least this many blocks.
const TASK_BLOCKS: usize = 400;

struct CpuSearcher {
    cpu: Cpu,
    plan: Arc<Plan>,
    /// The derived planes of each frame.
    pyramids: Vec<Vec<HostPlane>>,
    fields: Vec<Vec<AtomicU32>>,
    result: Vec<u32>,
}

impl MotionEstimator for Cpu {
    fn searcher(&self, plan: Arc<Plan>, frames: usize, fields: usize) -> Result<Box<dyn Searcher>> {
        let level = |index: usize| {
            let (shape, format) = (plan.shape(PlaneId::Derived(index)), plan.format());
            let full_size = (shape.width, shape.height) == (format.width(), format.height());
            HostPlane::new(shape, if full_size { FRAME_MARGIN } else { LEVEL_MARGIN })
        };
        let pyramid = |_| (0..plan.derived().len()).map(level).collect();
        let field = |_| Ok(zeroed(plan.field_words())?.into_iter().map(AtomicU32::new).collect());
        Ok(Box::new(CpuSearcher {
            cpu: self.clone(),
            pyramids: (0..frames).map(pyramid).collect::<Result<_>>()?,
            fields: (0..fields).map(field).collect::<Result<_>>()?,
            result: zeroed(plan.result_words())?,
            plan,
        }))
    }
}

fn build_pyramid(
    cpu: &Cpu,
    plan: &Plan,
    frame: &HostPlane,
    levels: &mut [HostPlane],
) -> Result<()> {
    for (index, plane) in plan.derived().iter().enumerate() {
        if !matches!(plane.filter, Filter::Halve | Filter::Detail) {
            return Err(unknown_pass(plane));
        }
        let (earlier, rest) = levels.split_at_mut(index);
        let target = &mut rest[0];
        match (plane.from, plan.format().bit_depth() - 8) {
            (PlaneId::Derived(from), _) => {
                derive::<u8>(cpu, plane.filter, &earlier[from], 0, target)
            }
            (PlaneId::Source, 0) => derive::<u8>(cpu, plane.filter, frame, 0, target),
            (PlaneId::Source, shift) => derive::<u16>(cpu, plane.filter, frame, shift, target),
        }?;
    }
    Ok(())
}

/// The search of one pair.
struct PairSearch<'a> {
    cpu: &'a Cpu,
    plan: &'a Plan,
    frames: &'a HostPlanes,
    pyramids: &'a [Vec<HostPlane>],
    pair: Pair,
    field: Field<'a>,
}

impl PairSearch<'_> {
    fn planes(&self, plane: PlaneId, reversed: bool) -> Result<PassPlanes<'_>> {
        let Pair { current, reference, .. } = self.pair;
        let slots = if reversed { [reference, current] } else { [current, reference] };
        let planes = slots.map(|slot| match plane {
            PlaneId::Source => self.frames.slot(slot),
            PlaneId::Derived(index) => &self.pyramids[slot][index],
        });
        PassPlanes::new(planes, plane == PlaneId::Source && self.plan.format().bit_depth() > 8)
    }

    /// Cuts `0..count` into ranges of `batch`, and works on them side by side.
    fn for_each_range(&self, count: usize, batch: usize, work: &(dyn Fn(Range<usize>) + Sync)) {
        // A vector of nothing allocates nothing.
        self.cpu.threads().for_each_chunk(&mut vec![(); count], batch, |index, items| {
            work(index * batch..index * batch + items.len());
        });
    }

    /// Works on the rows of `blocks`, with at least `task_blocks` of them for each scorer.
    fn score_rows<'a>(
        &self,
        (planes, size, metric): (PassPlanes<'a>, BlockSize, Metric),
        blocks: &Vectors,
        task_blocks: usize,
        work: &(dyn Fn(&mut Scorer<'a>, Range<usize>) + Sync),
    ) {
        self.for_each_range(blocks.grid.rows, task_blocks.div_ceil(blocks.grid.columns), &|rows| {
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
            PassPlanes::Bytes(planes) if plain && strips::fits(grid.block) => {
                self.for_each_range(grid.rows, 1, &|Range { start: row, .. }| {
                    dispatch(
                        level,
                        StripRow { planes, window, outputs, field, row, columns: 0..grid.columns },
                    );
                });
            }
            planes => outputs.iter().for_each(|output| {
                self.score_rows((planes, output.grid.block, metric), output, 1, &|scorer, rows| {
                    dispatch(level, WindowRows { window, output, scorer, field, rows });
                });
            }),
        }
        Ok(())
    }

    fn run(&self) -> Result<()> {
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
                    dispatch(level, RefineRows { pass, measure, scorer, field, rows });
                });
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

impl Searcher for CpuSearcher {
    fn prepare(&mut self, frames: &dyn Planes, slots: &[usize]) -> Result<()> {
        let (frames, cpu, plan) = (frames.downcast::<HostPlanes>()?, &self.cpu, &*self.plan);
        cpu.threads().try_for_each(&mut self.pyramids, |slot, levels| match slots.contains(&slot) {
            true => build_pyramid(cpu, plan, frames.slot(slot), levels),
            false => Ok(()),
        })
    }

    fn search(&mut self, frames: &dyn Planes, pairs: &[Pair]) -> Result<()> {
        let (frames, cpu, plan) = (frames.downcast::<HostPlanes>()?, &self.cpu, &*self.plan);
        cpu.threads().try_for_each(&mut vec![(); pairs.len()], |index, ()| {
            let (pair, pyramids) = (pairs[index], &self.pyramids[..]);
            let field = Field(&self.fields[pair.field]);
            PairSearch { cpu, plan, frames, pyramids, pair, field }.run()
        })
    }

    fn write(&mut self, field: usize, offset: usize, words: &[u32]) -> Result<()> {
        for (slot, &word) in self.fields[field][offset..].iter_mut().zip(words) {
            *slot.get_mut() = word;
        }
        Ok(())
    }

    fn read(&mut self, field: usize) -> Result<&[u32]> {
        for (copy, word) in self.result.iter_mut().zip(&self.fields[field]) {
            *copy = word.load(Relaxed);
        }
        Ok(&self.result)
    }

    fn compensate(
        &mut self,
        job: &Compensation<'_>,
        target: &mut dyn Planes,
        slot: usize,
    ) -> Result<()> {
        let (vectors, field) = (&self.plan.outputs()[0].vectors, Field(&self.fields[job.field]));
        compensate(&self.cpu, job, vectors, field, (target, slot))
    }
}
