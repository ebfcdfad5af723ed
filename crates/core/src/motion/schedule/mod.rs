//! Which passes each search runs. This is written once, for all backends.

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
