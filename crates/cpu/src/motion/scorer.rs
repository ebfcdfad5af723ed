//! The cost of one block at one vector, for every size, depth and metric.

use macroblock_core::memory::HostPlane;
use macroblock_core::motion::{BlockSize, Metric};
use macroblock_core::{Element, Result};

use super::field::Point;
use super::kernels::{Job, Kernels, dispatch};
use super::padded::{Padded, Rows};
use crate::SimdLevel;

/// Scores one block of the current frame at a time.
pub(super) trait Scorer {
    /// Moves on to the block at `corner`.
    fn select(&mut self, corner: Point);

    /// The block's cost against the reference at `vector`.
    fn cost(&self, vector: Point) -> u32;

    /// The same for a vector of whole pixels, without the test for that.
    fn whole_cost(&self, vector: Point) -> u32;

    /// The block's cost against its own frame, one pixel right plus one pixel down.
    fn texture(&self) -> u32;
}

/// Work on blocks that is generic over how they are scored.
pub(super) trait BlockJob {
    /// Must be `#[inline(always)]`, like [`Job::run`].
    fn run(self, scorer: &mut impl Scorer);
}

/// The current and the reference plane of a pass.
#[derive(Clone, Copy)]
pub(super) enum Planes<'a> {
    Bytes([Padded<'a, u8>; 2]),
    Deep([Padded<'a, u16>; 2]),
}

impl<'a> Planes<'a> {
    pub(super) fn new([current, reference]: [&'a HostPlane; 2], deep: bool) -> Result<Self> {
        Ok(match deep {
            false => Self::Bytes([Padded::new(current)?, Padded::new(reference)?]),
            true => Self::Deep([Padded::new(current)?, Padded::new(reference)?]),
        })
    }

    /// Runs `job` with the fastest scorer for these blocks.
    pub(super) fn score(
        self,
        level: SimdLevel,
        size: BlockSize,
        metric: Metric,
        job: impl BlockJob,
    ) {
        match (self, metric) {
            (Self::Bytes(planes), Metric::Sad) => match (size.width(), size.height()) {
                (16, 16) => dispatch(level, WithTiles::<_, 16, 1> { planes, size, job }),
                (8, 8) => dispatch(level, WithTiles::<_, 8, 1> { planes, size, job }),
                (4, _) | (_, 4) => dispatch(level, WithTiles::<_, 4, 2> { planes, size, job }),
                (8, _) | (_, 8) => dispatch(level, WithTiles::<_, 8, 2> { planes, size, job }),
                _ => dispatch(level, WithTiles::<_, 16, 16> { planes, size, job }),
            },
            (Self::Bytes(planes), _) => dispatch(level, WithGeneral { planes, size, metric, job }),
            (Self::Deep(planes), _) => dispatch(level, WithGeneral { planes, size, metric, job }),
        }
    }
}

#[inline(always)]
fn fraction(vector: Point) -> (u8, u8) {
    (vector.0 as u8 & 3, vector.1 as u8 & 3)
}

#[inline(always)]
fn moved<'a, T: Element>(plane: &Padded<'a, T>, corner: Point, vector: Point) -> Rows<'a, T> {
    plane.block(corner.0 + (vector.0 >> 2), corner.1 + (vector.1 >> 2))
}

/// 8-bit SAD, of blocks made of at most `MOST` tiles of `N` x `N`.
struct Tiles<'a, K: Kernels, const N: usize, const MOST: usize> {
    kernels: K,
    planes: [Padded<'a, u8>; 2],
    size: BlockSize,
    corner: Point,
    tiles: [K::Tile<N>; MOST],
}

impl<K: Kernels, const N: usize, const MOST: usize> Tiles<'_, K, N, MOST> {
    #[inline(always)]
    fn count(&self) -> usize {
        if MOST == 1 { 1 } else { self.size.area() / (N * N) }
    }

    #[inline(always)]
    fn part<'a>(&self, block: Rows<'a, u8>, tile: usize) -> Rows<'a, u8> {
        let (along, width) = (tile * N, self.size.width());
        if MOST == 1 {
            block
        } else {
            block.offset(along & (width - 1), (along >> width.ilog2()) * N)
        }
    }

    #[inline(always)]
    fn sad(&self, block: Rows<'_, u8>) -> u32 {
        let mut sum = 0;
        for tile in 0..self.count() {
            sum += self.kernels.sad(&self.tiles[tile], self.part(block, tile));
        }
        sum
    }
}

impl<K: Kernels, const N: usize, const MOST: usize> Scorer for Tiles<'_, K, N, MOST> {
    #[inline(always)]
    fn select(&mut self, corner: Point) {
        self.corner = corner;
        let block = self.planes[0].block(corner.0, corner.1);
        for tile in 0..self.count() {
            self.tiles[tile] = self.kernels.tile(self.part(block, tile));
        }
    }

    #[inline(always)]
    fn cost(&self, vector: Point) -> u32 {
        if fraction(vector) == (0, 0) {
            return self.whole_cost(vector);
        }
        let (block, mut sum) = (moved(&self.planes[1], self.corner, vector), 0);
        for tile in 0..self.count() {
            let part = self.part(block, tile);
            sum += self.kernels.interpolated_sad(&self.tiles[tile], part, fraction(vector));
        }
        sum
    }

    #[inline(always)]
    fn whole_cost(&self, vector: Point) -> u32 {
        self.sad(moved(&self.planes[1], self.corner, vector))
    }

    #[inline(always)]
    fn texture(&self) -> u32 {
        let block = self.planes[0].block(self.corner.0, self.corner.1);
        self.sad(block.offset(1, 0)) + self.sad(block.offset(0, 1))
    }
}

struct WithTiles<'a, J, const N: usize, const MOST: usize> {
    planes: [Padded<'a, u8>; 2],
    size: BlockSize,
    job: J,
}

impl<J: BlockJob, const N: usize, const MOST: usize> Job for WithTiles<'_, J, N, MOST> {
    #[inline(always)]
    fn run<K: Kernels>(self, kernels: K) {
        let Self { planes, size, job } = self;
        let tiles = [kernels.tile::<N>(planes[0].block(0, 0)); MOST];
        job.run(&mut Tiles { kernels, planes, size, corner: (0, 0), tiles });
    }
}

/// Columns that [`General`] works on at a time: two 4x4 transforms, and one vector of AVX2.
const LANES: usize = 8;
type Lanes = [i32; LANES];

/// Any depth and metric, in arrays that the compiler vectorises.
struct General<'a, T> {
    planes: [Padded<'a, T>; 2],
    size: BlockSize,
    metric: Metric,
    corner: Point,
}

#[inline(always)]
fn widened<T: Element>(rows: Rows<'_, T>, x: usize, y: usize) -> Lanes {
    let (samples, mut lanes) = (rows.array::<LANES>(x, y), [0; LANES]);
    for lane in 0..LANES {
        lanes[lane] = samples[lane].into();
    }
    lanes
}

/// `a * a_weight + b * b_weight`.
#[inline(always)]
fn mix(mut a: Lanes, a_weight: i32, b: Lanes, b_weight: i32) -> Lanes {
    for lane in 0..LANES {
        a[lane] = a[lane].wrapping_mul(a_weight).wrapping_add(b[lane].wrapping_mul(b_weight));
    }
    a
}

/// Two 4x4 Hadamard transforms, side by side.
#[inline(always)]
fn hadamard([a, b, c, d]: [Lanes; 4]) -> [Lanes; 4] {
    let [e, f, g, h] = [mix(a, 1, b, 1), mix(a, 1, b, -1), mix(c, 1, d, 1), mix(c, 1, d, -1)];
    let mut rows = [mix(e, 1, g, 1), mix(e, 1, g, -1), mix(f, 1, h, 1), mix(f, 1, h, -1)];
    for row in &mut rows {
        for bit in [1, 2] {
            let before = *row;
            for lane in 0..LANES {
                let own = if lane & bit == 0 { before[lane] } else { before[lane].wrapping_neg() };
                row[lane] = before[lane ^ bit].wrapping_add(own);
            }
        }
    }
    rows
}

impl<T: Element> General<'_, T> {
    #[inline(always)]
    fn against<const WHOLE: bool>(&self, other: Rows<'_, T>, fraction: (u8, u8)) -> u32 {
        let current = self.planes[0].block(self.corner.0, self.corner.1);
        let (right, below) = (i32::from(fraction.0), i32::from(fraction.1));
        let mut sums = [0_u32; LANES];
        for x in (0..self.size.width()).step_by(LANES) {
            let mut upper = mix(widened(other, x, 0), 4 - right, widened(other, x + 1, 0), right);
            for top in (0..self.size.height()).step_by(4) {
                let mut rows = [[0; LANES]; 4];
                for (y, row) in (top..).zip(&mut rows) {
                    let mut predicted = widened(other, x, y + usize::from(!WHOLE));
                    if !WHOLE {
                        let lower = mix(predicted, 4 - right, widened(other, x + 1, y + 1), right);
                        predicted = mix(upper, 4 - below, lower, below);
                        for value in &mut predicted {
                            *value = value.wrapping_add(8) >> 4;
                        }
                        upper = lower;
                    }
                    *row = mix(widened(current, x, y), 1, predicted, -1);
                }
                for row in if self.metric == Metric::Satd { hadamard(rows) } else { rows } {
                    for lane in 0..LANES {
                        sums[lane] = sums[lane].wrapping_add(row[lane].unsigned_abs());
                    }
                }
            }
        }
        let left: u32 = sums[..4].iter().sum();
        let right: u32 = if self.size.width() > 4 { sums[4..].iter().sum() } else { 0 };
        (left + right) >> u32::from(self.metric == Metric::Satd)
    }
}

impl<T: Element> Scorer for General<'_, T> {
    #[inline(always)]
    fn select(&mut self, corner: Point) {
        self.corner = corner;
    }

    #[inline(always)]
    fn cost(&self, vector: Point) -> u32 {
        match fraction(vector) {
            (0, 0) => self.whole_cost(vector),
            fraction => {
                self.against::<false>(moved(&self.planes[1], self.corner, vector), fraction)
            }
        }
    }

    #[inline(always)]
    fn whole_cost(&self, vector: Point) -> u32 {
        self.against::<true>(moved(&self.planes[1], self.corner, vector), (0, 0))
    }

    #[inline(always)]
    fn texture(&self) -> u32 {
        let mut sum = 0;
        for vector in [(4, 0), (0, 4)] {
            sum += self.against::<true>(moved(&self.planes[0], self.corner, vector), (0, 0));
        }
        sum
    }
}

struct WithGeneral<'a, T, J> {
    planes: [Padded<'a, T>; 2],
    size: BlockSize,
    metric: Metric,
    job: J,
}

impl<T: Element, J: BlockJob> Job for WithGeneral<'_, T, J> {
    #[inline(always)]
    fn run<K: Kernels>(self, _: K) {
        let Self { planes, size, metric, job } = self;
        job.run(&mut General { planes, size, metric, corner: (0, 0) });
    }
}
