//! Which passes each search runs. This is written once, for all backends.
//!
//! # The pyramid search
//!
//! Each level is the rounded mean of 2x2 samples of the one below, in 8 bits. A deep frame is first
//! narrowed to the range that 1,024 probes find in it, so 10-bit samples in a 16-bit file are
//! searched as well as any. The upper levels are compared with their local brightness removed and
//! faint detail raised, so neither a change of light nor one strong edge misleads them.
//!
//! 1. **The guide** finds the main motion, from a top level that is 48 to 95 pixels long down to
//!    the first of at most 40,000 pixels: an eighth of 1080p, and never more than a quarter. It
//!    matches 8x8 patches every 4 pixels, in both directions. Each level has an exhaustive scout of
//!    12 pixels each way, which at 1080p reaches 384 pixels.
//! 2. On each of those levels a vector is **trusted** if the reverse one leads back to within a
//!    pixel, and six of its eight neighbours are confirmed likewise and near it. The others are
//!    hidden, flat or leave the frame. They are replaced by an affine fit to the nearest trusted
//!    vectors in eight directions.
//! 3. **Blocks** take over on the levels below. Down to a quarter of the size a scout offers each
//!    one more candidate. By default it finds objects from about 48 pixels across that move up to
//!    48 pixels a frame, and larger ones that move further.
//! 4. **A block stays still** unless its vector gains more than noise explains, or a similar vector
//!    within 27 blocks does. Noise favours a vector and its opposite alike, so the test is that the
//!    opposite costs clearly more: by 44% for 16x16, and twice that for 8x8. So motion under a
//!    pixel is lost in a picture that has no more detail than noise.
//!
//! Each level runs one or more rounds. A block tries the vectors of its own and nearby cells from
//! the round before, and then steps around the best. A vector's score is its cost plus a pull
//! toward the four neighbouring vectors. The pull is capped, so that an object can break away, and
//! grows with the cost, so that a noisy or hidden block follows its neighbours. A block that the
//! level above leads out of the frame keeps that vector, unless another scores eight times better.
//! No round reads what it writes, which is why the order of the blocks never matters.
//!
//! The `fast` preset has no guide, and one round on each level. Its top level is searched
//! exhaustively, which reaches 256 pixels for frames from 480 to 2,559 pixels long, and twice as
//! far at 4K. `presets.rs` lists the rounds of each preset.

mod guide;
mod presets;
mod pyramid;
mod rounds;

use super::pass::{Comparison, Measure, Pass, Penalty, PlaneId, Refine, Step, Vectors, Window};
use super::{MotionOptions, Plan, Search, Subpel};

/// No predictor plus window can reach this many quarter pixels.
const UNLIMITED: i32 = 32_000;

/// Adds the passes of the search that `options` ask for.
pub(super) fn search(plan: &mut Plan, options: &MotionOptions, hardware: bool) {
    if options.search() == Search::Pyramid {
        return pyramid::add_passes(plan, options);
    }
    both_directions(plan, options, |plan, reversed, outputs| {
        let output = outputs[0];
        let window = window(plan, options, reversed);
        if hardware && options.search() == Search::Hardware {
            plan.add_pass(Pass::Hardware(window, options.subpel(), output));
        } else {
            let whole = whole_pixel_array(plan, options, output);
            plan.add_pass(Pass::Exhaustive(window, whole));
            add_subpel_pass(plan, options, &window, whole, output);
        }
    });
}

/// Adds the passes that search the four partition sizes together.
pub(super) fn partitions(plan: &mut Plan, options: &MotionOptions) {
    both_directions(plan, options, |plan, reversed, outputs| {
        let window = window(plan, options, reversed);
        let whole = std::array::from_fn(|size| whole_pixel_array(plan, options, outputs[size]));
        plan.add_pass(Pass::Partitions(window, whole));
        for (whole, &output) in whole.into_iter().zip(outputs) {
            add_subpel_pass(plan, options, &window, whole, output);
        }
    });
}

/// Runs `add_search` for the outputs, again reversed for a consistency check, and then measures.
fn both_directions(
    plan: &mut Plan,
    options: &MotionOptions,
    add_search: impl Fn(&mut Plan, bool, &[Vectors]),
) {
    let outputs = plan.outputs().to_vec();
    let forward: Vec<Vectors> = outputs.iter().map(|output| output.vectors).collect();
    add_search(plan, false, &forward);
    let mut reverse = Vec::new();
    if options.consistency_check() {
        reverse.extend(forward.iter().map(|vectors| plan.add_vectors(vectors.grid, 0)));
        add_search(plan, true, &reverse);
    }
    for (index, output) in outputs.into_iter().enumerate() {
        let (metric, reverse) = (options.metric(), reverse.get(index).copied());
        plan.add_pass(Pass::Measure(Measure { metric, output, reverse, proof: None }));
    }
}

fn window(plan: &Plan, options: &MotionOptions, reversed: bool) -> Window {
    let (range_x, range_y) = match (options.search(), options.range()) {
        (Search::Hardware, ..=2) => (2, 2),
        (Search::Hardware, ..=4) => (4, 4),
        (Search::Hardware, _) => (16, 12),
        (_, range) => (range, range),
    };
    Window {
        comparison: Comparison { plane: PlaneId::Source, reversed, metric: options.metric() },
        range_x,
        range_y,
        lambda: options.lambda() << (plan.format().bit_depth() - 8),
        predictors: Some(plan.predictors()),
    }
}

/// Where the whole-pixel winners go: straight to the output, unless they are refined.
fn whole_pixel_array(plan: &mut Plan, options: &MotionOptions, output: Vectors) -> Vectors {
    match options.subpel() {
        Subpel::Whole => output,
        _ => plan.add_vectors(output.grid, 0),
    }
}

fn add_subpel_pass(
    plan: &mut Plan,
    options: &MotionOptions,
    window: &Window,
    whole: Vectors,
    output: Vectors,
) {
    if whole == output {
        return;
    }
    let precision = options.subpel().step();
    let sizes = [2, 1].into_iter().filter(|&size| size >= precision);
    plan.add_pass(Pass::Refine(Refine {
        comparison: window.comparison,
        output,
        support: output.grid.block,
        seeds: whole,
        taps: &[(0, 0)],
        hints: window.predictors,
        negate_hints: window.comparison.reversed,
        try_zero: false,
        precision,
        limit: UNLIMITED,
        penalty: Penalty::Rate { lambda: window.lambda },
        leaving_shift: 0,
        floor: 0,
        steps: sizes.map(|size| Step { size, directions: 0xFF }).collect(),
    }));
}
