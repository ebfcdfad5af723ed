//! Which matches to believe.

use macroblock_core::flow::constants::{
    AGREEMENT, CLEAR_GAIN, NEAR, ROUNDNESS, SIGNIFICANT_SLOPE, STRONG_BLUNTER, STRONG_SHARPER,
    STRONG_SUPPORT, TRUSTED_MARGIN, WEAK_SUPPORT,
};

use super::matching::{Patches, centre};
use super::state::Verdict;
use crate::grid::{Grid, Vector, ZERO, neighbours, points, xy};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Grade {
    Bad,
    Weak,
    Strong,
}

/// A match with its fraction, and how good it looks by itself.
fn grade(patches: &Patches<'_>, cell: Vector) -> (Vector, Grade) {
    let (whole, margin) = (patches.own.whole.at(cell), xy(TRUSTED_MARGIN, TRUSTED_MARGIN));
    let target = centre(cell) + whole;
    if !target.is_within(margin, patches.own.samples.last + xy(1, 1) - margin) {
        return (whole * 8, Grade::Bad);
    }
    let cost = patches.sad(cell, whole);
    let [left, right, up, down] =
        [0, 1, 2, 3].map(|index| patches.sad(cell, whole + neighbours()[index]));
    // The tip of a V through the three costs, rounded towards zero but for a sixteenth.
    let fraction = |before: i32, after: i32| {
        let rise = before.max(after) - cost;
        let is_noise = whole == ZERO && 256 * (before - after).abs() < SIGNIFICANT_SLOPE * cost;
        if rise <= 0 || is_noise { 0 } else { (9 * (before - after) / (2 * rise)).clamp(-4, 4) }
    };
    let vector = whole * 8 + xy(fraction(left, right), fraction(up, down));

    let miss = whole + patches.other.whole.at(target >> 2);
    let (across, downwards) = (left + right - 2 * cost, up + down - 2 * cost);
    let (blunter, sharper) = (across.min(downwards), across.max(downwards));
    let roundness = 256 * blunter - ROUNDNESS * sharper;
    let is_chance = patches.is_still(cell)
        && whole.length() > 1
        && 16 * cost > CLEAR_GAIN * patches.sad(cell, ZERO);
    if miss != miss.limited(AGREEMENT) || roundness <= 0 || is_chance {
        (vector, Grade::Bad)
    } else if roundness > STRONG_BLUNTER * cost && 256 * sharper > STRONG_SHARPER * cost {
        (vector, Grade::Strong)
    } else {
        (vector, Grade::Weak)
    }
}

pub(super) fn judge(patches: &Patches<'_>, weak: bool) -> Grid<Verdict> {
    let graded = patches.each(|cell| grade(patches, cell));
    graded.map(|cell, (vector, grade)| {
        let support = |least: Grade| {
            let beside = neighbours().map(|step| graded.at(cell + step));
            let supports =
                |next: &&(Vector, Grade)| (next.0 - vector).length() <= NEAR && next.1 >= least;
            beside.iter().filter(supports).count() as i32
        };
        let trust = if grade == Grade::Strong && support(Grade::Strong) >= STRONG_SUPPORT {
            2
        } else {
            i32::from(weak && grade >= Grade::Weak && support(Grade::Weak) >= WEAK_SUPPORT)
        };
        let confidence = if grade == Grade::Bad { 0 } else { 30 * support(Grade::Strong) + 15 };
        let middle = points(centre(cell) - xy(1, 1), centre(cell));
        let brightness = middle.map(|at| patches.own.samples.at(at)).sum::<i32>() >> 6;
        Verdict { vector, trust, confidence, brightness }
    })
}
