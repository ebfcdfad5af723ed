//! From cells to pixels, and from a level to the result.

use macroblock_core::flow::constants::{
    HIDDEN, KEEP_DISTANCE, KEEP_MARGIN, PICK_MARGIN, PICK_SPREAD,
};
use macroblock_core::flow::plan::FlowPlan;

use super::matching::{Patches, centre};
use super::state::{Found, Verdict};
use crate::grid::{Grid, Vector, ZERO, coarse_position, neighbours, points, rounded, xy};

/// A cell's last vector and its mean error. A fit goes over thin and fast things, so the match
/// stays where it predicts the samples far better.
fn choose(patches: &Patches<'_>, cell: Vector) -> (Vector, i32) {
    let error = |vector: Vector| {
        let odd_rows = points(xy(-4, -3), xy(3, 3)).filter(|offset| offset.y % 2 != 0);
        let apart = |at: Vector| {
            let moved = rounded(patches.other.samples.bilinear(at * 8 + vector, 3), 6);
            (patches.own.samples.at(at) - moved).abs()
        };
        odd_rows.map(|offset| apart(centre(cell) + offset)).sum::<i32>()
    };
    let (filled, matched) = (patches.own.filled.at(cell), patches.own.verdicts.at(cell).vector);
    let (filled_error, matched_error) = (error(filled), error(matched));
    let margin = matched_error / 4 + KEEP_MARGIN + KEEP_DISTANCE * (filled - matched).length();
    let both_stay = patches.stays(cell, filled >> 3) && patches.stays(cell, matched >> 3);
    if both_stay && filled_error > matched_error + margin {
        (matched, matched_error / 32)
    } else {
        (filled, filled_error / 32)
    }
}

/// The dense flow, and the noise of each cell. On the edge of an object a pixel may side with one
/// cell instead of blending four.
pub(super) fn densify(patches: &Patches<'_>) -> (Grid<Vector>, Grid<i32>) {
    let chosen = patches.each(|cell| choose(patches, cell));
    let cells = chosen.map(|_, (vector, _)| vector * 32);
    let (own, other) = (&patches.own.samples, &patches.other.samples);
    let dense = own.map(|at, _| {
        let blend = cells.enlarged(2, at).rounded(6);
        let corners = cells.corners(coarse_position(2, at), 3);
        if corners.iter().all(|&corner| (corner - blend).length() <= PICK_SPREAD) {
            return blend;
        }
        let error = |vector: Vector| {
            let apart = |at| (own.at(at) - other.at(at + vector.rounded(8))).abs();
            apart(at) + neighbours()[4..].iter().map(|&step| apart(at + step)).sum::<i32>()
        };
        let scored = [(blend, 5 * error(blend) / 8 - PICK_MARGIN)].into_iter();
        let scored = scored.chain(corners.map(|corner| (corner, error(corner))));
        scored.min_by_key(|&(_, error)| error).map_or(blend, |(vector, _)| vector)
    });
    (dense, chosen.map(|_, (_, noise)| noise))
}

/// The vectors in 32nds of a pixel of the frame, and their confidence.
pub(super) fn finish(
    plan: &FlowPlan,
    level: usize,
    dense: &Grid<Vector>,
    verdicts: &Grid<Verdict>,
) -> Found {
    let (cells, shift) = (verdicts.map(|_, verdict| verdict.confidence), plan.matched + 2);
    let vector = |at| dense.enlarged(level, at).rounded(level + 5).limited(i16::MAX.into());
    Found {
        vectors: Grid::sized(plan.size(0), vector),
        confidence: Grid::sized(plan.size(0), |at| {
            rounded(cells.enlarged(shift, at), 2 * shift + 2)
        }),
    }
}

/// 255 where a pixel leaves the frame, or where the way back does not lead to it.
pub(super) fn occlusion(vectors: &Grid<Vector>, reverse: &Grid<Vector>) -> Grid<i32> {
    vectors.map(|at, vector| {
        let target = at + vector.rounded(5);
        let miss = (vector + reverse.at(target)).length();
        let is_seen = target.is_within(ZERO, vectors.last) && miss <= HIDDEN + vector.length() / 16;
        if is_seen { 0 } else { 255 }
    })
}
