//! Runs a plan, pass by pass and block by block.

use std::sync::Arc;

use macroblock_core::Result;
use macroblock_core::memory::{Planes, zeroed};
use macroblock_core::motion::pass::{
    Comparison, Measure, Pass, PlaneId, Settle, Vectors, unknown_pass,
};
use macroblock_core::motion::{
    Compensation, Guarded, MotionEstimator, MotionVector, Pair, Plan, Searcher,
};

use super::compensate::{compensate, picture};
use super::matching::{ClampedPlane, Matcher, Point};
use super::search::Block;
use super::{Scalar, pyramid};

struct ScalarSearcher {
    plan: Arc<Plan>,
    /// For each frame: the source, then its derived planes.
    frames: Vec<Vec<ClampedPlane>>,
    fields: Vec<Vec<u32>>,
}

impl ScalarSearcher {
    fn new(plan: Arc<Plan>, frames: usize, fields: usize) -> Result<Self> {
        let fields = (0..fields).map(|_| zeroed(plan.field_words())).collect::<Result<_>>()?;
        let frames = (0..frames).map(|_| Vec::new()).collect();
        Ok(Self { plan, frames, fields })
    }
}

impl MotionEstimator for Scalar {
    fn searcher(&self, plan: Arc<Plan>, frames: usize, fields: usize) -> Result<Box<dyn Searcher>> {
        Guarded::open(plan, (frames, fields), |plan| ScalarSearcher::new(plan, frames, fields))
    }
}

fn select(frame: &[ClampedPlane], plane: PlaneId) -> &ClampedPlane {
    match plane {
        PlaneId::Source => &frame[0],
        PlaneId::Derived(index) => &frame[1 + index],
    }
}

/// Computes a word for each block of `blocks`, and stores them from `offset` on.
fn store(words: &mut [u32], blocks: &Vectors, offset: usize, word: impl Fn(&Block<'_>) -> u32) {
    let grid = blocks.grid;
    for index in 0..grid.len() {
        let (x, y) = grid.corner(index % grid.columns, index / grid.columns);
        let corner = (x as i32, y as i32);
        words[offset + index] =
            word(&Block { corner, size: grid.block, level: blocks.level, words });
    }
}

fn store_vectors(words: &mut [u32], output: &Vectors, vector: impl Fn(&Block<'_>) -> Point) {
    store(words, output, output.offset, |block| {
        let (x, y) = vector(block);
        MotionVector::new(x as i16, y as i16).to_bits()
    });
}

fn measure(words: &mut [u32], pass: &Measure, matcher: Matcher<'_>) {
    let (output, vectors) = (pass.output, &pass.output.vectors);
    let cost = |block: &Block<'_>, vector: Point| matcher.cost(block.corner, block.size, vector);
    store(words, vectors, output.costs, |block| cost(block, block.own_vector(vectors)));
    store(words, vectors, output.zero_costs, |block| cost(block, (0, 0)));
    store(words, vectors, output.textures, |block| block.texture(matcher));
    if let Some(proof) = &pass.proof {
        store_vectors(words, &proof.proven, |block| {
            let vector = block.own_vector(vectors);
            if block.is_proven(vector, proof, matcher) { vector } else { (0, 0) }
        });
    }
    if let (Some(offset), Some(reverse)) = (output.inconsistencies, &pass.reverse) {
        store(words, vectors, offset, |block| {
            block.inconsistency(block.own_vector(vectors), reverse)
        });
    }
}

fn settle(words: &mut [u32], pass: &Settle) {
    let (found, output) = (pass.found, pass.output);
    store_vectors(words, &output.vectors, |block| {
        if block.moves(pass) { block.own_vector(&found.vectors) } else { (0, 0) }
    });
    for index in 0..output.vectors.grid.len() {
        let is_still = words[output.vectors.offset + index] == 0;
        let costs = if is_still { found.zero_costs } else { found.costs };
        words[output.costs + index] = words[costs + index];
    }
}

fn run(
    pass: &Pass,
    current: &[ClampedPlane],
    reference: &[ClampedPlane],
    words: &mut [u32],
) -> Result<()> {
    let matcher = |&Comparison { plane, reversed, metric, .. }: &Comparison| {
        let (current, reference) =
            if reversed { (reference, current) } else { (current, reference) };
        Matcher { current: select(current, plane), reference: select(reference, plane), metric }
    };
    match pass {
        Pass::Exhaustive(window, output) => {
            store_vectors(words, output, |block| {
                block.exhaustive(window, matcher(&window.comparison))
            });
        }
        Pass::Partitions(window, outputs) => {
            for output in outputs {
                run(&Pass::Exhaustive(*window, *output), current, reference, words)?;
            }
        }
        Pass::Refine(pass) => {
            store_vectors(words, &pass.output, |block| {
                block.refine(pass, matcher(&pass.comparison))
            });
        }
        Pass::Trust(pass) => {
            let plane = select(current, pass.plane).size();
            store_vectors(words, &pass.output, |block| block.trust(pass, plane));
        }
        Pass::Mend(pass) => store_vectors(words, &pass.output, |block| block.mend(pass)),
        Pass::Settle(pass) => settle(words, pass),
        Pass::Measure(pass) => {
            let (current, reference) = (&current[0], &reference[0]);
            measure(words, pass, Matcher { current, reference, metric: pass.metric });
        }
        _ => return Err(unknown_pass(pass)),
    }
    Ok(())
}

impl Searcher for ScalarSearcher {
    fn prepare(&mut self, frames: &dyn Planes, slots: &[usize]) -> Result<()> {
        for &slot in slots {
            let mut frame = vec![picture(frames, slot)?];
            for plane in self.plan.derived() {
                let range = plane.range.map(|index| select(&frame, PlaneId::Derived(index)));
                frame.push(pyramid::derive(plane, select(&frame, plane.from), range)?);
            }
            self.frames[slot] = frame;
        }
        Ok(())
    }

    fn search(&mut self, _frames: &dyn Planes, pairs: &[Pair]) -> Result<()> {
        for pair in pairs {
            let (current, reference) = (&self.frames[pair.current], &self.frames[pair.reference]);
            for pass in self.plan.passes() {
                run(pass, current, reference, &mut self.fields[pair.field])?;
            }
        }
        Ok(())
    }

    fn write(&mut self, field: usize, offset: usize, words: &[u32]) -> Result<()> {
        self.fields[field][offset..][..words.len()].copy_from_slice(words);
        Ok(())
    }

    fn read(&mut self, field: usize) -> Result<&[u32]> {
        Ok(&self.fields[field][..self.plan.result_words()])
    }

    fn compensate(
        &mut self,
        job: &Compensation<'_>,
        target: &mut dyn Planes,
        slot: usize,
    ) -> Result<()> {
        compensate(job, &self.plan.outputs()[0].vectors, &self.fields[job.field], target, slot)
    }
}
