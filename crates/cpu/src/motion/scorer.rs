//! The cost of one block at one vector, for every size, depth and metric.

use macroblock_core::Result;
use macroblock_core::memory::HostPlane;
use macroblock_core::motion::{BlockSize, Metric};

use super::field::Point;
use super::general::WithGeneral;
use super::kernels::{Job, Kernels, dispatch};
use super::padded::{Padded, Rows};
use crate::SimdLevel;

/// Blocks that a scorer holds at a time.
pub(super) const SLOTS: usize = 32;

/// The quarter pixels of a vector: those of x in the low two bits, those of y above them.
#[inline(always)]
pub(super) fn fraction_of((x, y): Point) -> u8 {
    (x & 3 | (y & 3) << 2) as u8
}

/// Scores blocks of the current frame against the reference.
pub(super) trait Scorer {
    /// Puts the block at `corner` in a slot.
    fn select(&mut self, slot: usize, corner: Point);

    /// The place of a position in the reference. This is apart so that it can be vectorised.
    fn locate(&self, x: i32, y: i32) -> u32;

    fn whole_cost(&self, slot: usize, place: u32) -> u32;

    /// The cost at a [fraction](fraction_of) past the place, which may be zero.
    fn interpolated_cost(&self, slot: usize, place: u32, fraction: u8) -> u32;

    /// The cost half a pixel right of the place, or below it.
    #[inline(always)]
    fn halfway_cost(&self, slot: usize, place: u32, down: bool) -> u32 {
        self.interpolated_cost(slot, place, if down { 8 } else { 2 })
    }

    /// Asks for one row of what the block under this one will read. The processor cannot follow
    /// so many rows at once by itself.
    #[inline(always)]
    fn prefetch_below(&self, slot: usize, place: u32, row: usize) {
        let _ = (slot, place, row);
    }

    /// The block's cost against its own frame, one pixel right plus one pixel down.
    fn texture(&self, slot: usize) -> u32;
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
                (16, 16) => dispatch(level, WithTiles::<_, 16, true> { planes, size, job }),
                (8, 8) => dispatch(level, WithTiles::<_, 8, true> { planes, size, job }),
                (4, _) | (_, 4) => dispatch(level, WithTiles::<_, 4, false> { planes, size, job }),
                (8, _) | (_, 8) => dispatch(level, WithTiles::<_, 8, false> { planes, size, job }),
                _ => dispatch(level, WithTiles::<_, 16, false> { planes, size, job }),
            },
            (Self::Bytes(planes), _) => dispatch(level, WithGeneral { planes, size, metric, job }),
            (Self::Deep(planes), _) => dispatch(level, WithGeneral { planes, size, metric, job }),
        }
    }
}

/// 8-bit SAD, of blocks made of `N` x `N` tiles. A `SINGLE` tile is arranged once for all its costs.
struct Tiles<'a, K: Kernels, const N: usize, const SINGLE: bool> {
    kernels: K,
    planes: [Padded<'a, u8>; 2],
    size: BlockSize,
    places: [u32; SLOTS],
    tiles: [K::Tile<N>; SLOTS],
}

impl<K: Kernels, const N: usize, const SINGLE: bool> Tiles<'_, K, N, SINGLE> {
    #[inline(always)]
    fn tile_cost(&self, tile: &K::Tile<N>, other: Rows<'_, u8>, fraction: Option<u8>) -> u32 {
        match fraction {
            Some(fraction) => self.kernels.interpolated_sad(tile, other, fraction),
            None => self.kernels.sad(tile, other),
        }
    }

    #[inline(always)]
    fn cost(&self, slot: usize, other: Rows<'_, u8>, fraction: Option<u8>) -> u32 {
        if SINGLE {
            return self.tile_cost(&self.tiles[slot], other, fraction);
        }
        let (current, mut sum) = (self.planes[0].at(self.places[slot]), 0);
        for y in (0..self.size.height()).step_by(N) {
            for x in (0..self.size.width()).step_by(N) {
                sum += self.tile_cost(
                    &self.kernels.tile(current.offset(x, y)),
                    other.offset(x, y),
                    fraction,
                );
            }
        }
        sum
    }
}

impl<K: Kernels, const N: usize, const SINGLE: bool> Scorer for Tiles<'_, K, N, SINGLE> {
    #[inline(always)]
    fn select(&mut self, slot: usize, corner: Point) {
        self.places[slot] = self.planes[0].locate(corner.0, corner.1);
        if SINGLE {
            self.tiles[slot] = self.kernels.tile(self.planes[0].at(self.places[slot]));
        }
    }

    #[inline(always)]
    fn locate(&self, x: i32, y: i32) -> u32 {
        self.planes[1].locate(x, y)
    }

    #[inline(always)]
    fn whole_cost(&self, slot: usize, place: u32) -> u32 {
        self.cost(slot, self.planes[1].at(place), None)
    }

    #[inline(always)]
    fn interpolated_cost(&self, slot: usize, place: u32, fraction: u8) -> u32 {
        self.cost(slot, self.planes[1].at(place), Some(fraction))
    }

    #[inline(always)]
    fn halfway_cost(&self, slot: usize, place: u32, down: bool) -> u32 {
        match SINGLE {
            true => self.kernels.halfway_sad(&self.tiles[slot], self.planes[1].at(place), down),
            false => self.interpolated_cost(slot, place, if down { 8 } else { 2 }),
        }
    }

    #[inline(always)]
    fn prefetch_below(&self, slot: usize, place: u32, row: usize) {
        if SINGLE {
            self.kernels.prefetch(self.planes[0].address(self.places[slot], N + row % N));
            self.kernels.prefetch(self.planes[1].address(place, N + row % N));
        }
    }

    #[inline(always)]
    fn texture(&self, slot: usize) -> u32 {
        let block = self.planes[0].at(self.places[slot]);
        self.cost(slot, block.offset(1, 0), None) + self.cost(slot, block.offset(0, 1), None)
    }
}

struct WithTiles<'a, J, const N: usize, const SINGLE: bool> {
    planes: [Padded<'a, u8>; 2],
    size: BlockSize,
    job: J,
}

impl<J: BlockJob, const N: usize, const SINGLE: bool> Job for WithTiles<'_, J, N, SINGLE> {
    #[inline(always)]
    fn run<K: Kernels>(self, kernels: K) {
        let Self { planes, size, job } = self;
        let tiles = [kernels.tile::<N>(planes[0].at(0)); SLOTS];
        job.run(&mut Tiles::<K, N, SINGLE> { kernels, planes, size, places: [0; SLOTS], tiles });
    }
}
