//! What one pair of frames tells about each cell of one side.

use macroblock_core::interpolate::InterpolationPlan;
use macroblock_core::interpolate::constants::{
    CLEARLY_MOVES, FARTHEST, FIXED_CAP, FIXED_CHANCE, FIXED_MARGIN, FIXED_RATIO, FRACTION_DAMPING,
    GOOD_COST, LONGEST, OWN_MOTION, PULL, SCENE_REACH,
};

use super::patch::{Patches, median, patch};
use crate::grid::{Grid, Vector, neighbours, xy};

#[derive(Clone, Copy, Default)]
pub(super) struct Match {
    pub(super) vector: Vector,
    pub(super) cost: i32,
    /// How much less that is than the cost of moving with the scene.
    pub(super) gain: i32,
    /// The evidence for something that stays while the scene moves, such as a subtitle.
    pub(super) fixed: i32,
}

/// Flow follows contrast, and goes over blurred and thin things. So a cell also tries the vectors of
/// other cells, and then steps from the best, judging by the samples themselves.
fn improve(patches: Patches<'_>, vectors: &Grid<Vector>, cell: Vector, distance: i32) -> Vector {
    let (centre, own) = (cell * 8, vectors.at(cell));
    let cost = |vector: Vector| {
        patches.cost(centre, vector.rounded(5)) + PULL * (vector - own).length().min(FARTHEST) / 32
    };
    if patches.outside(centre + own.rounded(5)) > 0 || cost(own) <= GOOD_COST * distance {
        return own;
    }
    let better = |best: Vector, vector: Vector| {
        if vector.rounded(5) != best.rounded(5) && cost(vector) < cost(best) {
            vector
        } else {
            best
        }
    };
    let best =
        neighbours().map(|step| vectors.at(cell + step * distance)).into_iter().fold(own, better);
    neighbours()[..4].iter().map(|&step| best + step * (32 * distance)).fold(best, better)
}

/// The vector with the fraction at the tip of a V through the costs beside it, and its own cost.
fn settle(patches: Patches<'_>, centre: Vector, vector: Vector) -> (Vector, i32) {
    let whole = vector.rounded(5);
    let (cost, rest) = (patches.cost(centre, whole), vector - whole * 32);
    if patches.outside(centre + whole) > 0 {
        return (vector, cost);
    }
    let fraction = |step: Vector| {
        let (before, after) =
            (patches.cost(centre, whole - step), patches.cost(centre, whole + step));
        let rise = (before.max(after) - cost).max(0);
        ((16 * (before - after) + FRACTION_DAMPING * rest.dot(step)) / (rise + FRACTION_DAMPING))
            .clamp(-16, 16)
    };
    (whole * 32 + xy(fraction(xy(1, 0)), fraction(xy(0, 1))), cost)
}

/// The median of the medians of three rows of cells.
fn scene_motion(settled: &Grid<(Vector, i32)>, cell: Vector) -> Vector {
    let middle = |[a, b, c]: [Vector; 3]| xy(median(a.x, b.x, c.x), median(a.y, b.y, c.y));
    let steps = [-SCENE_REACH, 0, SCENE_REACH];
    middle(steps.map(|y| middle(steps.map(|x| settled.at(cell + xy(x, y)).0))))
}

pub(super) fn track(
    plan: &InterpolationPlan,
    patches: Patches<'_>,
    flow: &Grid<i32>,
) -> Grid<Match> {
    let mut vectors =
        Grid::sized(plan.cells(), |cell| Vector::unpacked(flow.at(cell * 8)).limited(LONGEST));
    for &distance in plan.distances {
        vectors = vectors.map(|cell, _| improve(patches, &vectors, cell, distance));
    }
    let settled = vectors.map(|cell, vector| settle(patches, cell * 8, vector));
    settled.map(|cell, (vector, cost)| {
        let scene = scene_motion(&settled, cell);
        let moves_by_itself = (vector - scene).length() > OWN_MOTION;
        let gain =
            if moves_by_itself { patches.cost(cell * 8, scene.rounded(5)) - cost } else { 0 };
        let evidence = |at: Vector| {
            let [moved, still] = [at + scene.rounded(5), at]
                .map(|to| (patches.own.at(at) - patches.other.at(to)).abs());
            (moved - FIXED_RATIO * still - FIXED_MARGIN).clamp(0, FIXED_CAP)
        };
        let fixed = patch(cell * 8).map(evidence).sum::<i32>() - FIXED_CHANCE;
        let may_be_fixed = patches.cost(cell * 8, xy(0, 0)) <= CLEARLY_MOVES * cost;
        Match {
            vector,
            cost,
            gain: gain.max(0),
            fixed: if may_be_fixed { fixed.max(0) } else { 0 },
        }
    })
}
