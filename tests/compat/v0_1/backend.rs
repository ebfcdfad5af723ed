//! A backend from elsewhere, with memory of its own kind. It uses the stable part of core.

use std::sync::Arc;

use macroblock::conformance::{Outcome, Tier, cases};
use macroblock::{Engine, MotionOptions, Search};
use macroblock_core::idct::{Coefficients, Idct, QuantTable};
use macroblock_core::memory::{HostPlane, HostPlanes, PlaneShape, Planes};
use macroblock_core::motion::pass::{
    Comparison, Measure, Pass, Vectors, Window, rate_bits, unknown_pass,
};
use macroblock_core::motion::{
    Compensation, Metric, MotionEstimator, MotionVector, Output, Pair, Plan, Searcher,
};
use macroblock_core::{
    Backend, BackendKind, DeviceInfo, DeviceType, Element, ElementType, Error, ErrorKind, Plane,
    PlaneMut, Result,
};

use super::naive::{self, Frame, Point};
use super::support::view;

struct Board(DeviceInfo);

fn board() -> Board {
    Board(DeviceInfo::new(BackendKind::External, "board", DeviceType::Other))
}

impl Backend for Board {
    fn info(&self) -> &DeviceInfo {
        &self.0
    }

    fn planes(&self, shape: PlaneShape, count: usize) -> Result<Box<dyn Planes>> {
        Ok(Box::new(Memory(HostPlanes::new(shape, count, 0)?)))
    }

    fn idct(&self) -> Option<&dyn Idct> {
        Some(self)
    }

    fn motion(&self) -> Option<&dyn MotionEstimator> {
        Some(self)
    }

    fn finish(&self) -> Result<()> {
        Ok(())
    }
}

struct Memory(HostPlanes);

impl Planes for Memory {
    fn shape(&self) -> PlaneShape {
        self.0.shape()
    }

    fn count(&self) -> usize {
        self.0.count()
    }

    fn staging(&mut self, slot: usize) -> Result<PlaneMut<'_, u8>> {
        self.0.staging(slot)
    }

    fn staged(&self, slot: usize) -> Option<Plane<'_, u8>> {
        self.0.staged(slot)
    }

    fn upload(&mut self, slot: usize) -> Result<()> {
        self.0.upload(slot)
    }

    fn download(&self, slot: usize, target: &mut PlaneMut<'_, u8>) -> Result<()> {
        self.0.download(slot, target)
    }
}

fn transform<T: Element>(
    input: &Coefficients<'_>,
    output: &mut PlaneMut<'_, T>,
    store: fn(i16) -> T,
) {
    for (y, row) in output.rows_mut().enumerate() {
        for (x, value) in row.iter_mut().enumerate() {
            let block = &input.plane().row(y / 8)[x / 8 * 64..];
            *value = store(naive::idct(block, input.quant_table(), x % 8, y % 8));
        }
    }
}

impl Idct for Board {
    fn samples(&self, input: &Coefficients<'_>, output: &mut PlaneMut<'_, u8>) -> Result<()> {
        Ok(transform(input, output, |value| (value.clamp(-128, 127) + 128) as u8))
    }

    fn residuals(&self, input: &Coefficients<'_>, output: &mut PlaneMut<'_, i16>) -> Result<()> {
        Ok(transform(input, output, |value| value))
    }

    fn resident(
        &self,
        input: &dyn Planes,
        table: &QuantTable,
        output: &mut dyn Planes,
    ) -> Result<()> {
        let (input, output) =
            (&input.downcast::<Memory>()?.0, &mut output.downcast_mut::<Memory>()?.0);
        for slot in 0..input.count() {
            let blocks = Coefficients::from_plane(input.slot(slot).plane()?, table)?;
            match output.shape().element {
                ElementType::U8 => {
                    self.samples(&blocks, &mut output.slot_mut(slot).plane_mut()?)?
                }
                _ => self.residuals(&blocks, &mut output.slot_mut(slot).plane_mut()?)?,
            }
        }
        Ok(())
    }
}

struct BoardSearch {
    plan: Arc<Plan>,
    fields: Vec<Vec<u32>>,
}

impl MotionEstimator for Board {
    fn searcher(
        &self,
        plan: Arc<Plan>,
        _frames: usize,
        fields: usize,
    ) -> Result<Box<dyn Searcher>> {
        let is_known = |pass: &&Pass| match pass {
            Pass::Exhaustive(window, _) | Pass::Partitions(window, _) => {
                !window.comparison.reversed
            }
            Pass::Measure(measure) => measure.reverse.is_none() && plan.format().bit_depth() == 8,
            _ => false,
        };
        if let Some(pass) = plan.passes().iter().find(|pass| !is_known(pass)) {
            return Err(unknown_pass(pass));
        }
        Ok(Box::new(BoardSearch { fields: vec![vec![0; plan.field_words()]; fields], plan }))
    }
}

/// Each block's index and corner, and how to measure it.
fn blocks(array: Vectors, metric: Metric) -> impl Iterator<Item = (usize, Point, naive::Search)> {
    let (grid, satd) = (array.grid, metric == Metric::Satd);
    let block = (grid.block.width() as i32, grid.block.height() as i32);
    (0..grid.len()).map(move |index| {
        let (x, y) = grid.corner(index % grid.columns, index / grid.columns);
        (
            index,
            (x as i32, y as i32),
            naive::Search { block, range: 0, step: 4, satd, lambda: 0, depth: 8 },
        )
    })
}

fn point(word: u32) -> Point {
    (MotionVector::from_bits(word).x.into(), MotionVector::from_bits(word).y.into())
}

fn find(words: &mut [u32], [current, reference]: &[Frame; 2], window: &Window, output: Vectors) {
    let Comparison { metric, .. } = window.comparison;
    for (index, at, search) in blocks(output, metric) {
        let hint = window.predictors.map_or((0, 0), |Vectors { offset, grid, .. }| {
            let (column, row) = grid.cell_at(at.0 + search.block.0 / 2, at.1 + search.block.1 / 2);
            point(words[offset + row * grid.columns + column])
        });
        let (across, down) = (window.range_x as i32, window.range_y as i32);
        let offsets = (-down..=down).flat_map(|dy| (-across..=across).map(move |dx| (dx, dy)));
        let scored = offsets.map(|(dx, dy)| {
            let (x, y) = (4 * (((hint.0 + 2) >> 2) + dx), 4 * (((hint.1 + 2) >> 2) + dy));
            let penalty = window.lambda * (rate_bits(x - hint.0) + rate_bits(y - hint.1));
            let score = search.cost(current, reference, at, (x, y)) as u32 + penalty;
            (score, dx.abs() + dy.abs(), dy, dx, MotionVector::new(x as i16, y as i16).to_bits())
        });
        words[output.offset + index] = scored.min().unwrap().4;
    }
}

fn measure(words: &mut [u32], [current, reference]: &[Frame; 2], pass: &Measure) {
    let Output { vectors, costs, zero_costs, textures, inconsistencies, .. } = pass.output;
    assert_eq!(inconsistencies, None::<usize>);
    for (index, at, search) in blocks(vectors, pass.metric) {
        let cost = |other, vector| search.cost(current, other, at, vector) as u32;
        words[costs + index] = cost(reference, point(words[vectors.offset + index]));
        words[zero_costs + index] = cost(reference, (0, 0));
        words[textures + index] = cost(current, (4, 0)) + cost(current, (0, 4));
    }
}

impl Searcher for BoardSearch {
    fn prepare(&mut self, _frames: &dyn Planes, _slots: &[usize]) -> Result<()> {
        Ok(())
    }

    fn search(&mut self, frames: &dyn Planes, pairs: &[Pair]) -> Result<()> {
        let frames = &frames.downcast::<Memory>()?.0;
        for pair in pairs {
            let both = [pair.current, pair.reference].map(|slot| {
                let plane = frames.slot(slot).plane::<u8>().unwrap();
                let samples = plane.rows().flatten().map(|&sample| sample.into()).collect();
                Frame { size: (plane.width() as i32, plane.height() as i32), samples }
            });
            let words = &mut self.fields[pair.field];
            for pass in self.plan.passes() {
                match pass {
                    Pass::Exhaustive(window, output) => find(words, &both, window, *output),
                    Pass::Partitions(window, outputs) => {
                        outputs.iter().for_each(|&output| find(words, &both, window, output))
                    }
                    Pass::Measure(pass) => measure(words, &both, pass),
                    other => return Err(unknown_pass(other)),
                }
            }
        }
        Ok(())
    }

    fn write(&mut self, field: usize, offset: usize, words: &[u32]) -> Result<()> {
        let arrays = [self.plan.predictors(), self.plan.outputs()[0].vectors];
        assert!(arrays.iter().any(|array| array.offset == offset));
        Ok(self.fields[field][offset..][..words.len()].copy_from_slice(words))
    }

    fn prefetch(&mut self, _fields: &[usize]) -> Result<()> {
        Ok(())
    }

    fn read(&mut self, field: usize) -> Result<&[u32]> {
        Ok(&self.fields[field][..self.plan.result_words()])
    }

    fn compensate(&mut self, job: &Compensation<'_>, _: &mut dyn Planes, _: usize) -> Result<()> {
        let Compensation { field, subsampling, reference: (planes, slot), current, .. } = *job;
        let job = (field, subsampling.shifts(), planes.count(), slot, current.is_some());
        Err(Error::new(ErrorKind::Unsupported, format!("no compensation of {job:?}")))
    }
}

#[test]
fn it_gives_what_macroblock_does_and_declines_the_rest() -> Result<()> {
    let (own, usual) = (Engine::from_backend(Arc::new(board())), Engine::new());
    assert_eq!(own.device().backend, BackendKind::External);
    let frames = [view(33, 20, 3, 1), view(33, 20, 1, 2)];
    let (current, reference) = (frames[0].as_plane(), frames[1].as_plane());
    for metric in [Metric::Sad, Metric::Satd] {
        let options = MotionOptions::new().with_search(Search::Exhaustive).with_metric(metric);
        let options = options.with_range(2).with_lambda(4);
        let field = |engine: &Engine| engine.estimate_motion(&current, &reference, &options);
        let parts = |engine: &Engine| engine.estimate_partitions(&current, &reference, &options);
        assert_eq!((field(&own)?, parts(&own)?), (field(&usual)?, parts(&usual)?));
    }
    let declined = own.estimate_motion(&current, &reference, &MotionOptions::new());
    assert_eq!(declined.unwrap_err().kind(), ErrorKind::Unsupported);
    Ok(())
}

#[test]
fn it_passes_the_cases_that_it_takes() {
    let quick = cases().into_iter().filter(|case| case.tier() == Tier::SelfTest);
    let outcomes: Vec<_> = quick.map(|case| case.run(&board())).collect();
    assert!(outcomes.contains(&Outcome::Passed));
    assert!(!outcomes.iter().any(|outcome| matches!(outcome, Outcome::Failed(_))), "{outcomes:?}");
}

/// Only these methods will ever be required.
#[test]
fn the_least_that_it_must_write_is_enough() -> Result<()> {
    struct Idle(DeviceInfo);
    impl Backend for Idle {
        fn info(&self) -> &DeviceInfo {
            &self.0
        }
    }
    impl Idct for Idle {
        fn samples(&self, input: &Coefficients<'_>, output: &mut PlaneMut<'_, u8>) -> Result<()> {
            board().samples(input, output)
        }
        fn residuals(
            &self,
            input: &Coefficients<'_>,
            output: &mut PlaneMut<'_, i16>,
        ) -> Result<()> {
            board().residuals(input, output)
        }
    }
    impl Searcher for Idle {
        fn search(&mut self, _: &dyn Planes, _: &[Pair]) -> Result<()> {
            Ok(())
        }
        fn write(&mut self, _: usize, _: usize, _: &[u32]) -> Result<()> {
            Ok(())
        }
        fn read(&mut self, _: usize) -> Result<&[u32]> {
            Ok(&[])
        }
    }
    let (idle, shape) = (Idle(board().0), PlaneShape::new(2, 1, ElementType::U16));
    assert_eq!((shape.width, shape.height, shape.row_bytes()), (2, 1, 4));
    assert_eq!(PlaneShape::from(macroblock_core::FrameFormat::new(2, 1, 9)?), shape);
    let mut planes = idle.planes(shape, 1)?;
    planes.write(0, &Plane::new(&[300_u16, 400], 2, 1)?)?;
    assert_eq!(planes.downcast::<HostPlanes>()?.slot(0).plane::<u16>()?.row(0), [300, 400]);

    let mut framed = HostPlanes::new(shape, 1, 1)?;
    let plane: &mut HostPlane = framed.slot_mut(0);
    plane.plane_mut::<u16>()?.row_mut(0).copy_from_slice(&[1, 2]);
    plane.extend_edges();
    assert_eq!((plane.margin(), plane.padded::<u16>()?.row(2)), (1, &[1, 1, 2, 2][..]));
    Ok(())
}
