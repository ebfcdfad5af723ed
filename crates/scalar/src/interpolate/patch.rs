//! Comparing patches of the small copies.

use crate::grid::{Grid, Vector, ZERO, points, xy};

#[derive(Clone, Copy)]
pub(super) struct Patches<'a> {
    pub(super) own: &'a Grid<i32>,
    pub(super) other: &'a Grid<i32>,
}

/// The pixels that count in the patch around a corner.
pub(super) fn patch(centre: Vector) -> impl Iterator<Item = Vector> {
    let odd_rows = points(xy(-8, -7), xy(7, 7)).filter(|offset| offset.y % 2 != 0);
    odd_rows.map(move |offset| centre + offset)
}

impl Patches<'_> {
    /// The cost of moving a patch by whole pixels.
    pub(super) fn cost(&self, centre: Vector, whole: Vector) -> i32 {
        patch(centre).map(|at| (self.own.at(at) - self.other.at(at + whole)).abs()).sum()
    }

    /// How many pixels a corner lies outside the frame.
    pub(super) fn outside(&self, corner: Vector) -> i32 {
        let beyond = corner - self.own.last - xy(1, 1);
        (ZERO - corner).map(|it| it.max(0)).length() + beyond.map(|it| it.max(0)).length()
    }
}

pub(super) fn median(a: i32, b: i32, c: i32) -> i32 {
    c.clamp(a.min(b), a.max(b))
}
