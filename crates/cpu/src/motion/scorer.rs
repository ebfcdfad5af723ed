//! The costs of a [`Group`] of blocks at one vector each, for every size, depth and metric.

use macroblock_core::memory::HostPlane;
use macroblock_core::motion::{BlockSize, Metric};
use macroblock_core::{Element, Result};

use super::general::general_cost;
use super::kernels::{Job, Kernels, LANES, Lanes, Tile, Words, dispatch, dispatch_blocks};
use super::lanes::{Bits, Group, all_vectors};
use super::padded::{Frame, Padded};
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

/// One vector for each block of a group, on its way to a cost.
#[derive(Clone, Copy)]
#[repr(C, align(64))]
pub(super) struct Trial {
    pub(super) vectors: Lanes<u32>,
    /// Only the lanes that were asked for have a meaning.
    pub(super) costs: Lanes<u32>,
    places: Lanes<u32>,
    /// A bit for each lane that is scored.
    lanes: u32,
    /// Those of them that have a faster kernel: whole pixels, halfway right, and halfway down.
    simple: [u32; 3],
}

impl Trial {
    pub(super) const NONE: Self = Self {
        vectors: [0; LANES],
        costs: [0; LANES],
        places: [0; LANES],
        lanes: 0,
        simple: [0; 3],
    };

    /// Quarter pixels past the place: those of x in the low two bits, those of y above them.
    #[inline(always)]
    fn fraction(&self, lane: usize) -> u8 {
        (self.vectors[lane] & 3 | self.vectors[lane] >> 14 & 3 << 2) as u8
    }
}

/// Scores blocks of the current frame.
pub(super) struct Scorer<'a> {
    level: SimdLevel,
    planes: Planes<'a>,
    pub(super) frame: Frame,
    size: BlockSize,
    metric: Metric,
    lefts: Lanes<u32>,
    top: i32,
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
        let (lefts, places) = ([0; LANES], [0; LANES]);
        let (small, large) = ([Tile::ZERO; LANES], [Tile::ZERO; LANES]);
        Self { level, planes, frame, size, metric, lefts, top: 0, places, small, large, turn: 0 }
    }

    /// The planes, if costs are 8-bit SADs.
    #[inline(always)]
    pub(super) fn byte_planes(&self) -> Option<[Padded<'a, u8>; 2]> {
        match (self.planes, self.metric) {
            (Planes::Bytes(planes), Metric::Sad) => Some(planes),
            _ => None,
        }
    }

    /// Moves on to the blocks around the centres of `group`.
    #[inline(always)]
    pub(super) fn select(&mut self, kernels: impl Kernels, group: &Group<'_>) {
        let reach = (self.size.width() as i32 / 2, self.size.height() as i32 / 2);
        let lefts = group.centers(kernels).add(kernels.all(-reach.0 as u32));
        (self.lefts, self.top, self.turn) = (lefts.to_array(), group.center(0).1 - reach.1, 0);
        self.places =
            self.frame.locate_all(kernels, lefts, kernels.all(self.top as u32)).to_array();
        if let Some([current, _]) = self.byte_planes() {
            for (i, &place) in self.places[..group.len].iter().enumerate() {
                match self.size {
                    BlockSize::B8X8 => self.small[i] = kernels.tile(current.at(place)),
                    BlockSize::B16X16 => self.large[i] = kernels.tile(current.at(place)),
                    _ => break,
                }
            }
        }
    }

    /// Makes `trial` ask for the costs at `vectors`, in the lanes whose bit is set in `lanes`.
    #[inline(always)]
    pub(super) fn aim<K: Kernels>(
        &self,
        kernels: K,
        vectors: K::Words,
        lanes: u32,
        trial: &mut Trial,
    ) {
        let x = vectors.shift_left(16).signed_shift_right(18).add(kernels.words(self.lefts));
        let y = vectors.signed_shift_right(18).add(kernels.all(self.top as u32));
        trial.places = self.frame.locate_all(kernels, x, y).to_array();
        (trial.vectors, trial.lanes) = (vectors.to_array(), lanes);
        let fractions = vectors.and(all_vectors(kernels, (3, 3)));
        for (simple, fraction) in trial.simple.iter_mut().zip([(0, 0), (2, 0), (0, 2)]) {
            *simple = fractions.equals(all_vectors(kernels, fraction)).bits() & lanes;
        }
    }

    /// Fills in the costs of `trials`.
    pub(super) fn score(&mut self, against: Against, trials: &mut [Trial]) {
        let Self { level, planes, size, metric, small, large, .. } = &*self;
        let request = Request { scorer: self, against, trials };
        match (planes, metric) {
            (Planes::Bytes(planes), Metric::Sad) => match (size.width(), size.height()) {
                (8, 8) => dispatch(*level, OneTile(request, planes, small)),
                (16, 16) => dispatch_blocks(*level, OneTile(request, planes, large)),
                (4, _) | (_, 4) => dispatch(*level, ManyTiles::<4>(request, planes)),
                (8, _) | (_, 8) => dispatch(*level, ManyTiles::<8>(request, planes)),
                _ => dispatch(*level, ManyTiles::<16>(request, planes)),
            },
            (Planes::Bytes(planes), _) => dispatch(*level, General(request, planes)),
            (Planes::Deep(planes), _) => dispatch(*level, General(request, planes)),
        }
        self.turn += 1;
    }

    /// The costs of one trial.
    #[inline(always)]
    pub(super) fn costs<K: Kernels>(
        &mut self,
        kernels: K,
        against: Against,
        vectors: K::Words,
        lanes: u32,
    ) -> K::Words {
        let mut trials = [Trial::NONE];
        self.aim(kernels, vectors, lanes, &mut trials[0]);
        self.score(against, &mut trials);
        kernels.words(trials[0].costs)
    }
}

struct Request<'a> {
    scorer: &'a Scorer<'a>,
    against: Against,
    trials: &'a mut [Trial],
}

struct OneTile<'a, const N: usize>(Request<'a>, &'a [Padded<'a, u8>; 2], &'a Lanes<Tile<N>>);

impl<const N: usize> Job for OneTile<'_, N> {
    #[inline(always)]
    fn run<K: Kernels>(self, kernels: K) {
        let Self(Request { scorer, against, trials }, planes, tiles) = self;
        let (current, other) = (planes[0], planes[against as usize]);
        // The processor cannot follow so many rows at once by itself, so the first turns share out
        // the prefetching of the next row of blocks.
        if let (part @ 0..4, Some(trial)) = (scorer.turn, trials.first()) {
            for i in (0..LANES).step_by(64 / N) {
                for row in 0..N / 4 {
                    kernels.prefetch(current.address(scorer.places[i], N + part * N / 4 + row));
                    kernels.prefetch(other.address(trial.places[i], N + part * N / 4 + row));
                }
            }
        }
        for trial in trials {
            // A loop for each kernel, so that no lane branches.
            macro_rules! score {
                ($lanes:expr, |$i:ident, $tile:ident, $rows:ident| $cost:expr) => {
                    for $i in Bits($lanes) {
                        let ($tile, $rows) = (&tiles[$i], other.at(trial.places[$i]));
                        trial.costs[$i] = $cost;
                    }
                };
            }
            let [whole, right, down] = trial.simple;
            score!(whole, |i, tile, rows| kernels.sad(tile, rows));
            score!(right, |i, tile, rows| kernels.halfway_sad::<N, false>(tile, rows));
            score!(down, |i, tile, rows| kernels.halfway_sad::<N, true>(tile, rows));
            score!(trial.lanes & !(whole | right | down), |i, tile, rows| {
                kernels.interpolated_sad(tile, rows, trial.fraction(i))
            });
        }
    }
}

struct ManyTiles<'a, const N: usize>(Request<'a>, &'a [Padded<'a, u8>; 2]);

impl<const N: usize> Job for ManyTiles<'_, N> {
    #[inline(always)]
    fn run<K: Kernels>(self, kernels: K) {
        let Self(Request { scorer, against, trials }, planes) = self;
        for trial in trials {
            for lane in Bits(trial.lanes) {
                let current = planes[0].at(scorer.places[lane]);
                let (other, mut cost) = (planes[against as usize].at(trial.places[lane]), 0);
                for y in (0..scorer.size.height()).step_by(N) {
                    for x in (0..scorer.size.width()).step_by(N) {
                        let tile = kernels.tile::<N>(current.offset(x, y));
                        cost += match trial.fraction(lane) {
                            0 => kernels.sad(&tile, other.offset(x, y)),
                            fraction => {
                                kernels.interpolated_sad(&tile, other.offset(x, y), fraction)
                            }
                        };
                    }
                }
                trial.costs[lane] = cost;
            }
        }
    }
}

struct General<'a, T>(Request<'a>, &'a [Padded<'a, T>; 2]);

impl<T: Element> Job for General<'_, T> {
    #[inline(always)]
    fn run<K: Kernels>(self, _: K) {
        let Self(Request { scorer, against, trials }, planes) = self;
        let Scorer { size, metric, .. } = *scorer;
        for trial in trials {
            for lane in Bits(trial.lanes) {
                let other = planes[against as usize].at(trial.places[lane]);
                let blocks = [planes[0].at(scorer.places[lane]), other];
                trial.costs[lane] = match trial.fraction(lane) {
                    0 => general_cost::<T, true>(blocks, size, metric, 0),
                    fraction => general_cost::<T, false>(blocks, size, metric, fraction),
                };
            }
        }
    }
}
