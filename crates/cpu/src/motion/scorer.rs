//! The costs of a [`Group`] of blocks at one vector each, for every size, depth and metric.

#![allow(clippy::needless_range_loop, reason = "many arrays share the index of the lane")]

use macroblock_core::memory::HostPlane;
use macroblock_core::motion::{BlockSize, Metric};
use macroblock_core::{Element, Result};

use super::general::general_cost;
use super::kernels::{Job, Kernels, Tile, dispatch};
use super::lanes::{Group, LANES, Lanes, Points};
use super::padded::{Frame, Padded, Rows};
use crate::SimdLevel;

/// The current and the reference plane of a pass. They have the same [`Frame`].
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
}

/// Which of the [`Planes`] blocks are scored against.
#[derive(Clone, Copy)]
pub(super) enum Against {
    Current,
    Reference,
}

/// Scores blocks of the current frame.
pub(super) struct Scorer<'a> {
    level: SimdLevel,
    planes: Planes<'a>,
    frame: Frame,
    size: BlockSize,
    metric: Metric,
    corners: Points,
    places: Lanes<u32>,
    /// Blocks of these two sizes are arranged once for all their 8-bit SADs.
    small: Lanes<Tile<8>>,
    large: Lanes<Tile<16>>,
    /// How many times the blocks have been scored.
    turn: usize,
}

impl<'a> Scorer<'a> {
    pub(super) fn new(
        level: SimdLevel,
        planes: Planes<'a>,
        size: BlockSize,
        metric: Metric,
    ) -> Self {
        let frame = match planes {
            Planes::Bytes([plane, _]) => plane.frame,
            Planes::Deep([plane, _]) => plane.frame,
        };
        let (corners, places) = (Points::ZERO, [0; LANES]);
        let (small, large) = ([Tile::ZERO; LANES], [Tile::ZERO; LANES]);
        Self { level, planes, frame, size, metric, corners, places, small, large, turn: 0 }
    }

    /// Moves on to the blocks around the centres of `group`.
    #[inline(always)]
    pub(super) fn select(&mut self, kernels: impl Kernels, group: &Group<'_>) {
        let reach = (self.size.width() as i32 / 2, self.size.height() as i32 / 2);
        (self.corners, self.turn) = (group.centers.moved((-reach.0, -reach.1), 1), 0);
        for i in 0..LANES {
            self.places[i] = self.frame.locate(self.corners.x[i], self.corners.y[i]);
        }
        if let (Planes::Bytes([current, _]), Metric::Sad) = (&self.planes, self.metric) {
            for (i, &place) in self.places[..group.len].iter().enumerate() {
                match self.size {
                    BlockSize::B8X8 => self.small[i] = kernels.tile(current.at(place)),
                    BlockSize::B16X16 => self.large[i] = kernels.tile(current.at(place)),
                    _ => break,
                }
            }
        }
    }

    /// The costs at `vectors` in the lanes whose bit is set in `lanes`, and zero in the others.
    #[inline(always)]
    pub(super) fn costs(&mut self, against: Against, vectors: &Points, lanes: u32) -> Lanes<u32> {
        let (mut places, mut fractions, mut costs) = ([0; LANES], [0; LANES], [0; LANES]);
        for i in 0..LANES {
            let (x, y) = (vectors.x[i], vectors.y[i]);
            places[i] = self.frame.locate(
                self.corners.x[i].wrapping_add(x >> 2),
                self.corners.y[i].wrapping_add(y >> 2),
            );
            fractions[i] = (x & 3 | (y & 3) << 2) as u8;
        }
        let request = Request {
            scorer: self,
            against,
            lanes,
            places: &places,
            fractions: &fractions,
            costs: &mut costs,
        };
        request.run();
        self.turn += 1;
        costs
    }
}

struct Request<'a> {
    scorer: &'a Scorer<'a>,
    against: Against,
    lanes: u32,
    places: &'a Lanes<u32>,
    /// Quarter pixels past each place: those of x in the low two bits, those of y above them.
    fractions: &'a Lanes<u8>,
    costs: &'a mut Lanes<u32>,
}

impl Request<'_> {
    fn run(self) {
        let Scorer { level, planes, size, metric, small, large, .. } = self.scorer;
        match (planes, metric) {
            (Planes::Bytes(planes), Metric::Sad) => match (size.width(), size.height()) {
                (8, 8) => dispatch(*level, OneTile(self, planes, small)),
                (16, 16) => dispatch(*level, OneTile(self, planes, large)),
                (4, _) | (_, 4) => dispatch(*level, ManyTiles::<4>(self, planes)),
                (8, _) | (_, 8) => dispatch(*level, ManyTiles::<8>(self, planes)),
                _ => dispatch(*level, ManyTiles::<16>(self, planes)),
            },
            (Planes::Bytes(planes), _) => dispatch(*level, General(self, planes)),
            (Planes::Deep(planes), _) => dispatch(*level, General(self, planes)),
        }
    }

    /// The block of a lane, and what it is scored against.
    #[inline(always)]
    fn blocks<'a, T: Element>(&self, planes: &[Padded<'a, T>; 2], lane: usize) -> [Rows<'a, T>; 2] {
        [
            planes[0].at(self.scorer.places[lane]),
            planes[self.against as usize].at(self.places[lane]),
        ]
    }
}

/// The positions of the set bits.
struct Bits(u32);

impl Iterator for Bits {
    type Item = usize;

    #[inline(always)]
    fn next(&mut self) -> Option<usize> {
        let position = std::num::NonZeroU32::new(self.0)?.trailing_zeros();
        self.0 &= self.0 - 1;
        Some(position as usize)
    }
}

struct OneTile<'a, const N: usize>(Request<'a>, &'a [Padded<'a, u8>; 2], &'a Lanes<Tile<N>>);

impl<const N: usize> Job for OneTile<'_, N> {
    #[inline(always)]
    fn run<K: Kernels>(self, kernels: K) {
        let Self(Request { scorer, against, lanes, places, fractions, costs }, planes, tiles) =
            self;
        let (current, other) = (planes[0], planes[against as usize]);
        // The processor cannot follow so many rows at once by itself, so the first turns share out
        // the prefetching of the next row of blocks.
        let blocks_in_line = 64 / N;
        if let Some(part @ 0..4) = scorer.turn.checked_sub(1) {
            for i in (0..LANES).step_by(blocks_in_line) {
                for row in N + part * N / 4..N + (part + 1) * N / 4 {
                    kernels.prefetch(current.address(scorer.places[i], row));
                    kernels.prefetch(other.address(places[i], row));
                }
            }
        }
        // A loop for each kernel, so that no lane branches.
        macro_rules! score {
            (|$i:ident| $kernel:ident($($extra:expr)?)) => {
                for $i in Bits(lanes) {
                    costs[$i] = kernels.$kernel(&tiles[$i], other.at(places[$i]) $(, $extra)?);
                }
            };
        }
        match fractions.iter().fold((0, u8::MAX), |(any, all), bits| (any | bits, all & bits)) {
            (0, _) => score!(|i| sad()),
            (2, 2) => score!(|i| halfway_sad()),
            _ => score!(|i| interpolated_sad(fractions[i])),
        }
    }
}

struct ManyTiles<'a, const N: usize>(Request<'a>, &'a [Padded<'a, u8>; 2]);

impl<const N: usize> Job for ManyTiles<'_, N> {
    #[inline(always)]
    fn run<K: Kernels>(self, kernels: K) {
        let Self(request, planes) = self;
        let size = request.scorer.size;
        for lane in Bits(request.lanes) {
            let [current, other] = request.blocks(planes, lane);
            for y in (0..size.height()).step_by(N) {
                for x in (0..size.width()).step_by(N) {
                    let tile = kernels.tile::<N>(current.offset(x, y));
                    request.costs[lane] += match request.fractions[lane] {
                        0 => kernels.sad(&tile, other.offset(x, y)),
                        fraction => kernels.interpolated_sad(&tile, other.offset(x, y), fraction),
                    };
                }
            }
        }
    }
}

struct General<'a, T>(Request<'a>, &'a [Padded<'a, T>; 2]);

impl<T: Element> Job for General<'_, T> {
    #[inline(always)]
    fn run<K: Kernels>(self, _: K) {
        let Self(request, planes) = self;
        let Scorer { size, metric, .. } = *request.scorer;
        for lane in Bits(request.lanes) {
            let blocks = request.blocks(planes, lane);
            request.costs[lane] = match request.fractions[lane] {
                0 => general_cost::<T, true>(blocks, size, metric, 0),
                fraction => general_cost::<T, false>(blocks, size, metric, fraction),
            };
        }
    }
}
