//! A vector in whole pixels for each cell.

use macroblock_core::flow::constants::{
    FAINT_COST, FARTHEST, OUTSIDE_COST, SMOOTHNESS, STILL_PARENT,
};
use macroblock_core::flow::plan::Start;

use super::state::Side;
use crate::grid::{Grid, Vector, ZERO, neighbours, points, xy};

/// The cells of one side of a level.
pub(super) struct Patches<'a> {
    pub(super) own: &'a Side,
    pub(super) other: &'a Side,
    pub(super) parent: Option<&'a Side>,
    last_cell: Vector,
}

/// The pixel below and to the right of the middle of a cell.
pub(super) fn centre(cell: Vector) -> Vector {
    cell * 4 + xy(2, 2)
}

/// The first of the cheapest candidates.
fn best(candidates: impl IntoIterator<Item = Vector>, cost: impl Fn(Vector) -> i32) -> Vector {
    candidates.into_iter().min_by_key(|&vector| cost(vector)).unwrap_or(ZERO)
}

/// The best of a vector and the eight around it.
fn nudged(vector: Vector, cost: impl Fn(Vector) -> i32) -> Vector {
    best([ZERO].into_iter().chain(neighbours()).map(|step| vector + step), cost)
}

fn distance(a: Vector, b: Vector) -> i32 {
    (a - b).length().min(FARTHEST)
}

impl<'a> Patches<'a> {
    pub(super) fn new(own: &'a Side, other: &'a Side, parent: Option<&'a Side>) -> Self {
        Self { own, other, parent, last_cell: own.samples.last >> 2 }
    }

    pub(super) fn each<T: Copy>(&self, value: impl Fn(Vector) -> T) -> Grid<T> {
        Grid::new(ZERO, self.last_cell, value)
    }

    /// Whether the moved centre is still among the cells.
    pub(super) fn stays(&self, cell: Vector, vector: Vector) -> bool {
        (centre(cell) + vector).is_within(ZERO, (self.last_cell + xy(1, 1)) * 4)
    }

    /// Whether the level above saw no motion here.
    pub(super) fn is_still(&self, cell: Vector) -> bool {
        self.parent.is_none_or(|parent| parent.filled.at(cell >> 1).length() <= STILL_PARENT)
    }

    pub(super) fn sad(&self, cell: Vector, vector: Vector) -> i32 {
        let apart = |at| (self.own.contrast.at(at) - self.other.contrast.at(at + vector)).abs();
        points(centre(cell) - xy(4, 4), centre(cell) + xy(3, 3)).map(apart).sum()
    }

    /// In a still place, zero costs a quarter less: about what the best of many matches with mere
    /// noise gains.
    fn cost(&self, cell: Vector, vector: Vector) -> i32 {
        let sad = if self.stays(cell, vector) { self.sad(cell, vector) } else { OUTSIDE_COST };
        let faint = if self.parent.is_none() { FAINT_COST.min(3 * sad / 4) } else { 0 };
        if vector == ZERO && self.is_still(cell) { sad - faint.max(sad / 4) } else { sad }
    }

    /// The prediction, and then the other candidates.
    fn inherited(&self, cell: Vector, start: Start) -> Vec<Vector> {
        if start == Start::Own {
            return vec![self.own.filled.at(cell).rounded(3), self.own.whole.at(cell), ZERO];
        }
        let Some(parent) = self.parent else { return vec![ZERO] };
        let (above, towards) = (cell >> 1, cell.map(|place| 2 * (place & 1) - 1));
        let parents = [ZERO, xy(towards.x, 0), xy(0, towards.y), towards]
            .map(|step| parent.filled.at(above + step).rounded(2));
        let matched = (start == Start::ParentsAndMatch).then(|| parent.verdicts.at(above).vector);
        [parent.filled.enlarged(1, cell).rounded(6)]
            .into_iter()
            .chain(parents)
            .chain(matched.map(|vector| vector.rounded(2)))
            .chain([ZERO])
            .collect()
    }

    pub(super) fn seed(&self, start: Start, radius: i32, pull: i32) -> Grid<Vector> {
        self.each(|cell| {
            let inherited = self.inherited(cell, start);
            let (predicted, reach) = (inherited[0], xy(radius, radius));
            let cost = |vector| self.cost(cell, vector) + pull * distance(vector, predicted);
            let window = points(predicted - reach, predicted + reach);
            nudged(best(inherited.into_iter().chain(window), cost), cost)
        })
    }

    pub(super) fn spread(&self, cells: i32) -> Grid<Vector> {
        let whole = &self.own.whole;
        whole.map(|cell, own| {
            let beside = neighbours().map(|step| whole.at(cell + step));
            let roughness = |vector| beside[..4].iter().map(move |&next| distance(vector, next));
            let cost =
                |vector| self.cost(cell, vector) + SMOOTHNESS * roughness(vector).sum::<i32>();
            let mut candidates = Vec::from([own]);
            candidates.extend(neighbours().map(|step| whole.at(cell + step * cells)));
            if candidates.iter().all(|&vector| vector == own) {
                return own;
            }
            let found = best(candidates, cost);
            if found == own { own } else { nudged(found, cost) }
        })
    }
}
