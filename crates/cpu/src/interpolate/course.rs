//! What the pairs before and after add to the matches of a pair.

use macroblock_core::Result;
use macroblock_core::interpolate::Outer;
use macroblock_core::interpolate::constants::{
    CHANGE_MARGIN, HIDDEN_CHANGE, HIDDEN_COST, HIDDEN_MARGIN, LONGEST,
};

use super::cells::{Cells, Xy};
use super::track::{Match, Side};

#[derive(Clone, Copy, Default)]
pub(super) struct Course {
    pub(super) vector: Xy,
    pub(super) change: Xy,
    /// A hidden cell has none.
    pub(super) gain: i32,
    pub(super) priority: i32,
    /// The cost of drawing the cell from its own frame alone, which is `i32::MAX` unless it is hidden.
    pub(super) alone: i32,
}

pub(super) struct Courses {
    pub(super) sides: [Cells<Course>; 2],
    pub(super) fixed: Cells<i32>,
}

impl Course {
    fn steady(Match { vector, cost, gain, .. }: Match) -> Self {
        Self { vector, change: Xy::ZERO, gain, priority: gain - cost, alone: i32::MAX }
    }

    fn through(own: Match, outer: Match, Outer { stretch, scale, .. }: Outer) -> Self {
        let back = (outer.vector * stretch).rounded(8).limited(LONGEST);
        let change = own.vector + back;
        if own.cost > outer.cost + outer.cost / 2 + HIDDEN_MARGIN && change.length() > HIDDEN_CHANGE
        {
            let alone = (2 * outer.cost + HIDDEN_COST).min(i16::MAX.into());
            return Self { vector: back * -1, priority: -alone, alone, ..Self::default() };
        }
        let change = (change * scale).rounded(8).limited(own.vector.length() + CHANGE_MARGIN);
        Self { change, ..Self::steady(own) }
    }
}

impl Courses {
    pub(super) fn new(size: (usize, usize)) -> Result<Self> {
        Ok(Self { sides: [Cells::new(size)?, Cells::new(size)?], fixed: Cells::new(size)? })
    }

    pub(super) fn set(&mut self, own: &[Side; 2], outers: [Option<(Outer, &[Side; 2])>; 2]) {
        for (side, courses) in self.sides.iter_mut().enumerate() {
            for (index, (course, &own)) in
                courses.values.iter_mut().zip(&own[side].matches.values).enumerate()
            {
                *course = match outers[side] {
                    Some((outer, pair)) => {
                        Course::through(own, pair[1 - side].matches.values[index], outer)
                    }
                    None => Course::steady(own),
                };
            }
        }
        for (index, fixed) in self.fixed.values.iter_mut().enumerate() {
            let of = |[a, b]: &[Side; 2]| {
                a.matches.values[index].fixed.min(b.matches.values[index].fixed)
            };
            let confirmed = outers.iter().flatten().map(|(_, pair)| of(pair)).max();
            *fixed = confirmed.map_or(of(own), |confirmed| of(own).min(2 * confirmed));
        }
    }
}
