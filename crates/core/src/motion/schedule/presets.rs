//! The rounds that each preset runs on each level of the pyramid.
//!
//! `benches/peers/motion` measures what a change here does to quality and speed.

use crate::motion::pass::Step;
use crate::motion::{BlockSize, Preset};

type Taps = &'static [(i32, i32)];

#[rustfmt::skip]
const ALL_TAPS: Taps = &[
    (0, 0), (-1, 0), (1, 0), (0, -1), (0, 1),
    (-2, -2), (2, -2), (-2, 2), (2, 2),
    (-4, 0), (4, 0), (0, -4), (0, 4),
];
const OWN: Taps = ALL_TAPS.split_at(1).0;
const CROSS: Taps = ALL_TAPS.split_at(5).0;
/// Distant taps carry a good vector across an object in few passes.
const FAR: Taps = ALL_TAPS.split_at(9).0;
const CORNERS: Taps = &[(0, 0), (-2, -2), (2, -2), (-2, 2), (2, 2)];
const WIDE_CROSS: Taps = &[(0, 0), (-3, 0), (3, 0), (0, -3), (0, 3)];
const SQUARE: Taps =
    &[(0, 0), (-1, 0), (1, 0), (0, -1), (0, 1), (-1, -1), (1, -1), (-1, 1), (1, 1)];

/// A step across and then one down reach the diagonals with half the candidates of a square.
pub(super) const fn across(size: i32) -> Step {
    Step { size, directions: 0b0011 }
}

pub(super) const fn down(size: i32) -> Step {
    Step { size, directions: 0b1100 }
}

const fn cross(size: i32) -> Step {
    Step { size, directions: 0b1111 }
}

const fn square(size: i32) -> Step {
    Step { size, directions: 0xFF }
}

const TO_QUARTERS: &[Step] = &[across(4), down(4), across(2), down(2), across(1), down(1)];
const TO_HALVES: &[Step] = TO_QUARTERS.split_at(4).0;
const WHOLE: &[Step] = TO_QUARTERS.split_at(2).0;

/// One refinement pass.
#[derive(Clone, Copy)]
pub(super) struct Round {
    pub(super) taps: Taps,
    /// Of the candidates, in quarter pixels.
    pub(super) precision: i32,
    pub(super) steps: &'static [Step],
    /// Whether it compares detail planes, which a change of light does not disturb.
    pub(super) detail: bool,
    /// Whether a small block is compared over twice its width and height, against noise.
    pub(super) widened: bool,
}

const fn round(taps: Taps, precision: i32, steps: &'static [Step]) -> Round {
    Round { taps, precision, steps, detail: false, widened: false }
}

impl Round {
    const fn on_detail(self) -> Self {
        Self { detail: true, ..self }
    }

    const fn widened(self) -> Self {
        Self { widened: true, ..self }
    }
}

/// What happens on one level. The weights are those of [`Penalty`](crate::motion::pass::Penalty)
/// for a block of 8x8.
pub(super) struct Level {
    /// The range of an exhaustive search that offers each block one more candidate, or 0. It finds
    /// the objects that are too small to show on the level above.
    pub(super) scout: u32,
    pub(super) rounds: &'static [Round],
    pub(super) lambda: u32,
    pub(super) relative: u32,
    pub(super) cap: u32,
    /// The score of an 8x8 block that is good enough to stop at.
    pub(super) floor: u32,
}

/// Levels 0, 1 and 2, and every level above.
pub(super) type Levels = [Level; 4];

pub(super) fn levels(preset: Preset, block: BlockSize) -> &'static Levels {
    match preset {
        Preset::Fast => &FAST,
        Preset::Balanced if block.area() <= 64 => &BALANCED_SMALL,
        Preset::Balanced => &BALANCED,
        Preset::Accurate => &ACCURATE,
    }
}

const fn level(scout: u32, [lambda, relative, cap]: [u32; 3], rounds: &'static [Round]) -> Level {
    Level { scout, rounds, lambda, relative, cap, floor: 0 }
}

const FAST: Levels = [
    Level { floor: 16, ..level(0, [2, 48, 32], &[round(CROSS, 4, TO_QUARTERS)]) },
    Level { floor: 32, ..level(0, [4, 32, 64], &[round(CROSS, 4, WHOLE)]) },
    level(8, [4, 16, 64], &[round(CROSS, 4, WHOLE).on_detail()]),
    level(12, [4, 16, 64], &[round(CROSS, 4, &[square(4)]).on_detail()]),
];

/// Every level of the guide. Its cells are 4x4, so it compares overlapping patches of 8x8.
pub(super) const GUIDE: Level = level(
    12,
    [30, 0, 48],
    &[
        round(CROSS, 4, &[cross(4)]).on_detail().widened(),
        round(WIDE_CROSS, 4, &[cross(4)]).on_detail().widened(),
        round(CROSS, 4, &[cross(2)]).on_detail().widened(),
    ],
);

const COARSE: Level = level(12, [4, 16, 64], &[round(CROSS, 2, &[cross(4), cross(2)]).on_detail()]);

/// One step along each axis stalls beside a slanted edge, which costs most when the motion is under
/// a pixel. So each block tries the fractions that its neighbours found, and steps across twice.
const POLISH: Round = round(CROSS, 1, &[across(1), down(1), across(1)]);

/// On the fine levels the cap is high, so that only a much better match leads a block far from the
/// guide. Interpolation blurs, so a level can be a pixel out, and the next begins with whole steps.
const BALANCED: Levels = [
    level(0, [2, 48, 256], &[round(CORNERS, 4, TO_HALVES), POLISH]),
    level(0, [4, 32, 256], &[round(CROSS, 2, TO_HALVES)]),
    COARSE,
    COARSE,
];

/// Small blocks are asked for to follow the edges of objects, which takes more candidates.
const BALANCED_SMALL: Levels = [
    level(0, [2, 48, 256], &[round(FAR, 4, TO_HALVES), POLISH]),
    level(0, [4, 32, 256], &[round(FAR, 2, TO_HALVES)]),
    COARSE,
    COARSE,
];

const THOROUGH: Level = level(
    16,
    [4, 16, 64],
    &[
        round(FAR, 2, TO_HALVES).on_detail(),
        round(ALL_TAPS, 2, &[]).on_detail(),
        round(FAR, 2, TO_HALVES).on_detail(),
    ],
);

const ACCURATE: Levels = [
    level(
        0,
        [2, 64, 256],
        &[
            round(ALL_TAPS, 4, &[square(4)]).on_detail(),
            round(OWN, 4, &[square(2), square(1)]).on_detail().widened(),
            round(ALL_TAPS, 1, &[]),
            round(SQUARE, 1, &[square(1)]),
        ],
    ),
    level(
        0,
        [4, 32, 256],
        &[round(FAR, 2, TO_HALVES).on_detail(), round(ALL_TAPS, 2, &[]), round(FAR, 2, TO_HALVES)],
    ),
    THOROUGH,
    THOROUGH,
];
