//! What the pairs before and after add to the matches of a pair.

use macroblock_core::interpolate::Outer;
use macroblock_core::interpolate::constants::{
    CHANGE_MARGIN, HIDDEN_CHANGE, HIDDEN_COST, HIDDEN_MARGIN, LONGEST,
};

use super::track::Match;
use crate::grid::{Grid, Vector, ZERO};

/// Both sides of a pair.
pub(super) type Matches = [Grid<Match>; 2];

/// The way of a cell from its own frame to the other.
#[derive(Clone, Copy, Default)]
pub(super) struct Course {
    pub(super) vector: Vector,
    /// How its speed changes on the way.
    pub(super) change: Vector,
    pub(super) gain: i32,
    /// Of the cells that land in one place, that with the most is taken to be in front.
    pub(super) priority: i32,
    /// What it costs to draw the cell from its own frame alone, if it is hidden in the other.
    pub(super) hidden: Option<i32>,
}

#[derive(Default)]
pub(super) struct Courses {
    pub(super) sides: [Grid<Course>; 2],
    /// The evidence for something fixed that an outer pair confirms.
    pub(super) fixed: Grid<i32>,
}

/// `outer` is the match of the same cell of the same frame, in the other direction.
fn course(own: Match, outer: Option<(Outer, Match)>) -> Course {
    let Match { vector, cost, gain, .. } = own;
    let steady = Course { vector, change: ZERO, gain, priority: gain - cost, hidden: None };
    let Some((Outer { stretch, scale, .. }, outer)) = outer else { return steady };
    let back = (outer.vector * stretch).rounded(8).limited(LONGEST);
    if cost > 3 * outer.cost / 2 + HIDDEN_MARGIN && (vector + back).length() > HIDDEN_CHANGE {
        // What is about to be covered goes on as it came.
        let cost = (2 * outer.cost + HIDDEN_COST).min(i16::MAX.into());
        return Course {
            vector: ZERO - back,
            change: ZERO,
            gain: 0,
            priority: -cost,
            hidden: Some(cost),
        };
    }
    let change = ((vector + back) * scale).rounded(8).limited(vector.length() + CHANGE_MARGIN);
    Course { change, ..steady }
}

impl Courses {
    pub(super) fn new(own: &Matches, outers: [Option<(Outer, &Matches)>; 2]) -> Self {
        let sides = [0, 1].map(|side| {
            let outer = |cell| outers[side].map(|(outer, pair)| (outer, pair[1 - side].at(cell)));
            own[side].map(|cell, own| course(own, outer(cell)))
        });
        let fixed = own[0].map(|cell, _| {
            let of = |pair: &Matches| pair[0].at(cell).fixed.min(pair[1].at(cell).fixed);
            let confirmed = outers.iter().flatten().map(|(_, pair)| 2 * of(pair)).max();
            of(own).min(confirmed.unwrap_or(i32::MAX))
        });
        Self { sides, fixed }
    }
}
