//! A vector in whole pixels for each cell.

use macroblock_core::flow::constants::{FARTHEST, NEIGHBOURS, OUTSIDE_COST, SMOOTHNESS};
use macroblock_core::flow::plan::Start;

use super::grid::{Band, Grid};
use super::patch::{Inputs, Patch, Xy};
use crate::Cpu;
use crate::simd::{Sads, with_simd};

/// The cheapest vector so far. A later one must be cheaper to replace it.
#[derive(Clone, Copy)]
struct Best {
    vector: Xy,
    cost: i32,
}

impl Best {
    /// Tries the eight vectors around it.
    #[inline(always)]
    fn nudge(self, cost: impl Fn(Xy) -> i32) -> Xy {
        // The order rides in the low bits, which spares eight branches that cannot be foreseen.
        let mut least = self.cost << 4;
        for (order, step) in (1..).zip(NEIGHBOURS) {
            least = least.min(cost(self.vector + step) << 4 | order);
        }
        NEIGHBOURS.get(((least & 15) - 1) as usize).map_or(self.vector, |&step| self.vector + step)
    }

    #[inline(always)]
    fn consider(&mut self, vector: Xy, cost: i32) {
        *self = if cost < self.cost { Self { vector, cost } } else { *self };
    }
}

pub(super) fn seed(cpu: &Cpu, inputs: Inputs<'_>, how: (Start, i32, i32), target: &mut Grid) {
    target.fill(cpu.threads(), |band| {
        with_simd!(eight cpu.level(), |simd| {
            for y in band.rows.clone() {
                for (x, word) in (0..band.width).zip(band.row(y)) {
                    *word = seed_cell(simd, &inputs, how, x, y).pack();
                }
            }
        });
    });
}

/// The prediction, and then the other candidates but zero. Some may be the same.
#[inline(always)]
fn inherited(inputs: &Inputs<'_>, start: Start, x: i32, y: i32) -> [Xy; 6] {
    if start == Start::Own {
        let mut found = [inputs.own.filled.vector(x, y).rounded(3); 6];
        found[1] = inputs.own.whole.vector(x, y);
        return found;
    }
    let Some(parent) = inputs.parent else { return [Xy::ZERO; 6] };
    let (filled, near) = (&parent.filled, Xy(x >> 1, y >> 1));
    let far = near + (2 * (x & 1) - 1, 2 * (y & 1) - 1);
    let (a, b) = (filled.vector(near.0, near.1), filled.vector(far.0, near.1));
    let (c, d) = (filled.vector(near.0, far.1), filled.vector(far.0, far.1));
    let blend = Xy(9 * a.0 + 3 * (b.0 + c.0) + d.0, 9 * a.1 + 3 * (b.1 + c.1) + d.1).rounded(6);
    let matched = match start {
        Start::ParentsAndMatch => parent.verdicts.vector(near.0, near.1).rounded(2),
        _ => blend,
    };
    [blend, a.rounded(2), b.rounded(2), c.rounded(2), d.rounded(2), matched]
}

#[inline(always)]
fn seed_cell<S: Sads>(
    simd: S,
    inputs: &Inputs<'_>,
    (start, radius, pull): (Start, i32, i32),
    x: i32,
    y: i32,
) -> Xy {
    let (patch, candidates) = (Patch::new(simd, inputs, x, y), inherited(inputs, start, x, y));
    let predicted = candidates[0];
    let mut best = Best { vector: predicted, cost: patch.cost(predicted) };
    if candidates[1..].iter().fold(false, |differs, &other| differs | (other != predicted)) {
        for &vector in &candidates[1..] {
            best.consider(vector, patch.cost(vector) + pull * vector.roughness(predicted));
        }
    }
    best.consider(Xy::ZERO, patch.cost(Xy::ZERO) + pull * predicted.roughness(Xy::ZERO));
    search_window(&patch, predicted, radius, pull, &mut best);
    if (best.vector.0 - predicted.0).abs().max((best.vector.1 - predicted.1).abs()) < radius {
        return best.vector;
    }
    best.nudge(
        #[inline(always)]
        |vector| patch.cost(vector) + pull * vector.roughness(predicted),
    )
}

/// Zero's discount plays no part here, since zero has been tried already.
#[inline(always)]
fn search_window<S: Sads>(
    patch: &Patch<'_, S>,
    middle: Xy,
    radius: i32,
    pull: i32,
    best: &mut Best,
) {
    let (simd, Xy(x, y)) = (patch.simd, patch.centre + (middle.0, middle.1));
    // A key is a cost above a row and a column of five bits each.
    let mut keys = simd.splat(i32::MAX);
    for left in (-radius..=radius).step_by(8) {
        let across = simd.count_from(left);
        let inside = (across + x).is_within(0, patch.limit.0);
        let columns = across.greater(radius).select(1 << 30, across + radius);
        for down in -radius..=radius {
            let mut costs = simd.splat(OUTSIDE_COST);
            if inside.bits() != 0 && (0..=patch.limit.1).contains(&(y + down)) {
                costs = inside.select(patch.eight_sads(middle + (left, down)), costs);
            }
            costs = costs + (across.abs() + down.abs()).min(FARTHEST).dot(pull);
            keys = keys.min((costs << 10) + columns + ((down + radius) << 5));
        }
    }
    let key = simd.least(keys.0);
    best.consider(middle + ((key & 31) - radius, (key >> 5 & 31) - radius), key >> 10);
}

pub(super) fn spread(cpu: &Cpu, inputs: Inputs<'_>, distance: i32, target: &mut Grid) {
    target.fill(cpu.threads(), |band| {
        with_simd!(eight cpu.level(), |simd| spread_band(simd, &inputs, distance, band));
    });
}

#[inline(always)]
fn spread_band<S: Sads>(simd: S, inputs: &Inputs<'_>, distance: i32, band: &mut Band<'_>) {
    let (whole, width) = (&inputs.own.whole, band.width);
    for y in band.rows.clone() {
        let own_row = &whole.data[whole.index(0, y)..][..width as usize];
        let far = NEIGHBOURS.map(|(dx, dy)| whole.nearest(dx * distance, y + dy * distance));
        let row = band.row(y);
        for (x, &own) in own_row.iter().enumerate() {
            let mut words = [0; 8];
            for (word, first) in words.iter_mut().zip(far) {
                *word = whole.data[first + x];
            }
            let candidates = simd.load(&words, 0);
            let mut untried = (candidates.less(own) | candidates.greater(own)).bits();
            row[x] = own;
            if untried == 0 {
                continue;
            }
            let (patch, own) = (Patch::new(simd, inputs, x as i32, y), Xy::unpack(own));
            let mut beside = [Xy::ZERO; 4];
            for (vector, (dx, dy)) in beside.iter_mut().zip(NEIGHBOURS) {
                *vector = whole.vector(x as i32 + dx, y + dy);
            }
            let mut best = Best { vector: own, cost: smooth_cost(&patch, &beside, own) };
            while untried != 0 {
                let word = words[untried.trailing_zeros() as usize];
                untried &= (candidates.less(word) | candidates.greater(word)).bits();
                best.consider(Xy::unpack(word), smooth_cost(&patch, &beside, Xy::unpack(word)));
            }
            if best.vector != own {
                let nudged = best.nudge(
                    #[inline(always)]
                    |vector| smooth_cost(&patch, &beside, vector),
                );
                row[x] = nudged.pack();
            }
        }
    }
}

#[inline(always)]
fn smooth_cost<S: Sads>(patch: &Patch<'_, S>, [a, b, c, d]: &[Xy; 4], vector: Xy) -> i32 {
    let roughness =
        a.roughness(vector) + b.roughness(vector) + c.roughness(vector) + d.roughness(vector);
    patch.cost(vector) + SMOOTHNESS * roughness
}
