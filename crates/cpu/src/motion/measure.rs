//! The pass that reports on the final vectors.

use std::ops::Range;

use macroblock_core::motion::MotionVector;
use macroblock_core::motion::pass::{Measure, PlaneId, Proof, Refine, Vectors};

use super::field::Field;
use super::kernels::{Job, Kernels, LANES, Lanes, STRIP, Words};
use super::lanes::{Group, all_vectors};
use super::padded::Padded;
use super::scorer::{Against, Scorer};

/// Whether the winning costs of `refine` are the ones that `measure` reports, and all that it needs.
pub(super) fn can_follow(refine: &Refine, measure: &Measure) -> bool {
    let compared = refine.comparison;
    (compared.plane, compared.reversed, compared.metric) == (PlaneId::Source, false, measure.metric)
        && (refine.output, refine.support) == (measure.output.vectors, refine.output.grid.block)
        && measure.reverse.is_none()
}

/// The zero costs and the textures of blocks that are 8 or 16 pixels each way. Without motion their
/// rows join up, so whole strips are compared at once.
#[inline(always)]
fn still_costs<K: Kernels>(
    kernels: K,
    planes: [Padded<'_, u8>; 2],
    group: &Group<'_>,
    (width, height): (usize, usize),
) -> [Lanes<u32>; 2] {
    let (mut costs, per_strip) = ([[0; LANES]; 2], STRIP / width);
    for first in (0..group.len).step_by(per_strip) {
        let (x, y) = group.center(first);
        let (x, y) = (x - width as i32 / 2, y - height as i32 / 2);
        let [mut zero, mut across, mut down] = [kernels.no_sums(); 3];
        for top in (y..y + height as i32).step_by(8) {
            let current = kernels.load::<9>(planes[0].block(x, top));
            let right = kernels.load::<8>(planes[0].block(x, top).offset(1, 0));
            let reference = kernels.load::<8>(planes[1].block(x, top));
            for y in 0..8 {
                zero = kernels.add_sad(zero, current[y], reference[y]);
                across = kernels.add_sad(across, current[y], right[y]);
                down = kernels.add_sad(down, current[y], current[y + 1]);
            }
        }
        let texture = kernels.add(kernels.widen::<32>(across), kernels.widen::<32>(down));
        let both = kernels.add(kernels.widen::<0>(zero), texture);
        let both: [u64; 4] =
            bytemuck::cast(if width == 16 { kernels.add_pairs(both) } else { both });
        for (lane, both) in (first..).zip(both.into_iter().step_by(width / 8)) {
            (costs[0][lane % LANES], costs[1][lane % LANES]) = (both as u32, (both >> 32) as u32);
        }
    }
    costs
}

/// The vectors that gain more than noise explains, and zero for the others.
#[inline(always)]
fn proven<K: Kernels>(
    kernels: K,
    scorer: &mut Scorer<'_>,
    group: &Group<'_>,
    proof: &Proof,
    [vectors, costs, zero_costs]: [K::Words; 3],
) -> K::Words {
    let bars = costs.add(costs.shift_right(2).mul(kernels.all(proof.margin)).shift_right(4));
    let (no_gain, in_doubt) = (costs.at_least(zero_costs), bars.add(bars).at_least(zero_costs));
    let opposites = vectors.mul_pairs(all_vectors(kernels, (-1, -1)));
    let lanes = group.lanes() & in_doubt.bits() & !no_gain.bits();
    let as_good = bars.at_least(scorer.costs(kernels, Against::Reference, opposites, lanes));
    let plane = scorer.frame.size();
    let as_good = group.stay(kernels, opposites, plane).select(as_good, in_doubt);
    let staying = vectors.and(group.stay(kernels, vectors, plane));
    no_gain.or(in_doubt.and(as_good)).select(kernels.all(0), staying)
}

/// Stores the measures of the group that `scorer` has selected, given its vectors and their costs.
#[inline(always)]
pub(super) fn measure<K: Kernels>(
    kernels: K,
    scorer: &mut Scorer<'_>,
    group: &Group<'_>,
    pass: &Measure,
    [vectors, costs]: [K::Words; 2],
) {
    let output = &pass.output;
    let block = output.vectors.grid.block;
    let [zero_costs, textures] = match (scorer.byte_planes(), block.width(), block.height()) {
        (Some(planes), 16, height @ (8 | 16)) => still_costs(kernels, planes, group, (16, height)),
        (Some(planes), 8, height @ (8 | 16)) => still_costs(kernels, planes, group, (8, height)),
        _ => {
            let (lanes, mut textures) = (group.lanes(), kernels.all(0));
            for offset in [(4, 0), (0, 4)] {
                let vectors = all_vectors(kernels, offset);
                textures = textures.add(scorer.costs(kernels, Against::Current, vectors, lanes));
            }
            let zero_costs = scorer.costs(kernels, Against::Reference, kernels.all(0), lanes);
            [zero_costs.to_array(), textures.to_array()]
        }
    };
    group.store(output.costs, &costs.to_array());
    group.store(output.zero_costs, &zero_costs);
    group.store(output.textures, &textures);
    if let Some(proof) = &pass.proof {
        let measures = [vectors, costs, kernels.words(zero_costs)];
        let proven = proven(kernels, scorer, group, proof, measures);
        group.store(proof.proven.offset, &proven.to_array());
    }
}

fn inconsistencies(
    field: Field<'_>,
    group: &Group<'_>,
    vectors: &Lanes<u32>,
    reverse: &Vectors,
) -> Lanes<u32> {
    std::array::from_fn(|lane| {
        let (vector, (left, top)) = (MotionVector::from_bits(vectors[lane]), group.center(lane));
        let (x, y) = (i32::from(vector.x), i32::from(vector.y));
        let back = field.vector(reverse, reverse.grid.cell_at(left + (x >> 2), top + (y >> 2)));
        (x + back.0).unsigned_abs() + (y + back.1).unsigned_abs()
    })
}

/// Some rows of blocks.
pub(super) struct MeasureRows<'a, 'b> {
    pub(super) pass: &'a Measure,
    pub(super) scorer: &'a mut Scorer<'b>,
    pub(super) field: Field<'a>,
    pub(super) rows: Range<usize>,
}

impl Job for MeasureRows<'_, '_> {
    #[inline(always)]
    fn run<K: Kernels>(self, kernels: K) {
        let Self { pass: pass @ Measure { output, reverse, .. }, scorer, field, rows } = self;
        for row in rows {
            for group in Group::of_row(field, &output.vectors, row) {
                let vectors = group.gather(kernels, &output.vectors, (0, 0), false);
                scorer.select(kernels, &group);
                let costs = scorer.costs(kernels, Against::Reference, vectors, group.lanes());
                measure(kernels, scorer, &group, pass, [vectors, costs]);
                if let (Some(offset), Some(reverse)) = (output.inconsistencies, reverse) {
                    let vectors = vectors.to_array();
                    group.store(offset, &inconsistencies(field, &group, &vectors, reverse));
                }
            }
        }
    }
}
