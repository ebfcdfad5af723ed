//! Planes that are made from grids of overlapping blocks.

use macroblock_core::memory::zeroed;
use macroblock_core::{Element, PlaneMut, Result};

use super::block::Blocks;
use super::kept::mirrored;
use crate::Cpu;
use crate::flow::grid::fill_plane;
use crate::simd::{Ints, Lane, MAX_LANES, Simd, with_simd};

/// The blocks of one row of all grids touch no more rows than this.
const OPEN_ROWS: usize = 16;
/// A band works out one row of blocks that the next does too, so it has at least this many rows.
const LEAST_BAND_ROWS: usize = 32;

/// What is done to each block.
pub(super) trait Pass: Sync {
    /// Fills `blocks` with the weighted samples of the blocks that follow each other from (x, y)
    /// on. Gives a number for each block, which is added up too.
    fn estimate<S: Simd>(&self, simd: S, x: i32, y: i32, blocks: &mut Blocks<S>) -> Ints<S>;

    /// The value of a sample from those two sums over so many grids.
    fn finish<S: Simd>(sum: Ints<S>, tally: Ints<S>, grids: i32) -> Ints<S>;
}

/// How a row is held: every eighth column lies together, so that one load gives the same sample of
/// neighbouring blocks. It goes on for eight mirrored columns at each end.
#[derive(Clone, Copy)]
struct Shape {
    width: i32,
    height: i32,
    /// The length of each eighth of a row.
    part: usize,
}

impl Shape {
    fn new((width, height): (usize, usize)) -> Self {
        let part = (width.div_ceil(8) + 1).next_multiple_of(MAX_LANES) + MAX_LANES;
        Self { width: width as i32, height: height as i32, part }
    }

    #[inline(always)]
    fn stride(self) -> usize {
        8 * self.part
    }

    #[inline(always)]
    fn column(self, x: i32) -> usize {
        (x & 7) as usize * self.part + ((x + 8) >> 3) as usize
    }
}

/// A plane whose rows have that [`Shape`]. It has room for any plane up to its first size.
pub(super) struct Columns {
    values: Vec<i32>,
    shape: Shape,
}

impl Columns {
    pub(super) fn new(size: (usize, usize)) -> Result<Self> {
        let shape = Shape::new(size);
        Ok(Self { values: zeroed(shape.stride() * size.1)?, shape })
    }

    /// The value at (x, y), and those at every eighth column after it.
    #[inline(always)]
    pub(super) fn at<S: Simd>(&self, simd: S, x: i32, y: i32) -> Ints<S> {
        let shape = self.shape;
        simd.load(
            &self.values,
            mirrored(y, shape.height) as usize * shape.stride() + shape.column(x),
        )
    }

    /// The low halves of the blocks from (x, y) on.
    #[inline(always)]
    pub(super) fn load<S: Simd>(&self, simd: S, x: i32, y: i32, blocks: &mut Blocks<S>) {
        for (y, row) in (y..).zip(blocks.as_chunks_mut::<8>().0) {
            for (x, sample) in (x..).zip(row) {
                *sample = self.at(simd, x, y) & 0xffff;
            }
        }
    }

    pub(super) fn fill(
        &mut self,
        cpu: &Cpu,
        size: (usize, usize),
        grids: impl ExactSizeIterator<Item = [i32; 2]> + Clone + Sync,
        pass: &impl Pass,
    ) {
        let (shape, threads) = (Shape::new(size), cpu.threads());
        let rows =
            size.1.div_ceil(2 * threads.count() - 1).max(LEAST_BAND_ROWS).next_multiple_of(8);
        self.shape = shape;
        threads.for_each_chunk(
            &mut self.values[..shape.stride() * size.1],
            rows * shape.stride(),
            |index, values| {
                let sums = vec![0; 2 * OPEN_ROWS * shape.stride()];
                let mut band = Band { shape, top: (index * rows) as i32, values, sums };
                with_simd!(cpu.level(), |simd| band.fill(simd, grids.clone(), pass));
            },
        );
    }

    pub(super) fn store<T: Lane + Element>(
        &self,
        cpu: &Cpu,
        target: PlaneMut<'_, T>,
        depth: u32,
        narrow: impl Fn(i32) -> T + Sync,
    ) {
        let (shape, spare) = (self.shape, 16 - depth);
        fill_plane(cpu.threads(), target, |y, row| {
            let values = &self.values[y as usize * shape.stride()..][..shape.stride()];
            for (first, part) in values.chunks(shape.part).enumerate() {
                for (sample, value) in row.iter_mut().skip(first).step_by(8).zip(&part[1..]) {
                    *sample = narrow((value + (1 << spare >> 1)).min(65_535) >> spare);
                }
            }
        });
    }
}

/// Rows that one thread makes. All grids go down them together, so the sums stay in its cache.
struct Band<'a> {
    shape: Shape,
    top: i32,
    values: &'a mut [i32],
    /// For each open row, a row of sums and one of tallies.
    sums: Vec<i32>,
}

impl Band<'_> {
    #[inline(always)]
    fn open_row(sums: &mut [i32], shape: Shape, y: i32) -> (&mut [i32], &mut [i32]) {
        let both = &mut sums[y.rem_euclid(OPEN_ROWS as i32) as usize * 2 * shape.stride()..];
        both[..2 * shape.stride()].split_at_mut(shape.stride())
    }

    #[inline(always)]
    fn fill<S: Simd, P: Pass>(
        &mut self,
        simd: S,
        grids: impl ExactSizeIterator<Item = [i32; 2]> + Clone,
        pass: &P,
    ) {
        let (shape, mut blocks) = (self.shape, [simd.splat(0); 64]);
        let bottom = self.top + (self.values.len() / shape.stride()) as i32;
        for step in (self.top..bottom + 8).step_by(8) {
            for [left, up] in grids.clone().filter(|[_, up]| step - up < bottom) {
                for x in (-left..shape.width).step_by(8 * S::LANES) {
                    let tally = pass.estimate(simd, x, step - up, &mut blocks);
                    self.add(x, step - up, &blocks, tally);
                }
            }
            for y in step - 8..step {
                if (self.top..bottom).contains(&y) {
                    self.finish::<S, P>(simd, y, grids.len() as i32);
                }
                let (sums, tallies) = Self::open_row(&mut self.sums, shape, y);
                sums.fill(0);
                tallies.fill(0);
            }
        }
    }

    #[inline(always)]
    fn add<S: Simd>(&mut self, x: i32, y: i32, blocks: &Blocks<S>, tally: Ints<S>) {
        let (simd, shape) = (tally.1, self.shape);
        for (y, row) in (y..).zip(blocks.as_chunks::<8>().0) {
            let (sums, tallies) = Self::open_row(&mut self.sums, shape, y);
            for (x, &sample) in (x..).zip(row) {
                let at = shape.column(x);
                (simd.load(sums, at) + sample).store(sums, at);
                (simd.load(tallies, at) + tally).store(tallies, at);
            }
        }
    }

    #[inline(always)]
    fn finish<S: Simd, P: Pass>(&mut self, simd: S, y: i32, grids: i32) {
        let shape = self.shape;
        let (sums, tallies) = Self::open_row(&mut self.sums, shape, y);
        let row = &mut self.values[(y - self.top) as usize * shape.stride()..][..shape.stride()];
        for at in (0..shape.stride()).step_by(S::LANES) {
            P::finish(simd.load(sums, at), simd.load(tallies, at), grids).store(row, at);
        }
        for x in (-8..0).chain(shape.width..shape.width + 8) {
            row[shape.column(x)] = row[shape.column(mirrored(x, shape.width))];
        }
    }
}
