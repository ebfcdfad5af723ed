//! The backend passes macroblock's own cases, and then serves an ordinary engine.

use std::sync::Arc;

use macroblock::conformance::{Outcome, Tier, cases};
use macroblock::{Engine, MotionOptions, MotionVector, PlaneBuf, Search};
use outside_backend::Outside;

#[test]
fn it_passes_every_case_that_it_does_not_decline() {
    let (backend, mut passed) = (Outside::default(), Vec::new());
    for case in cases().iter().filter(|case| case.tier() <= Tier::Standard) {
        match case.run(&backend) {
            Outcome::Passed => passed.push(case.name().to_owned()),
            Outcome::Unsupported(_) => {}
            failure => panic!("{}: {failure:?}", case.name()),
        }
    }
    for operation in ["idct", "exhaustive"] {
        let count = passed.iter().filter(|name| name.starts_with(operation)).count();
        println!("{operation}: {count} cases passed");
        assert!(count > 0);
    }
}

#[test]
fn an_engine_runs_on_it() -> macroblock::Result<()> {
    let frame = |shift| PlaneBuf::from_fn(64, 48, |x, y| ((x + shift) * (x + shift) + y * y) as u8);
    let engine = Engine::from_backend(Arc::new(Outside::default()));
    let options = MotionOptions::new().with_search(Search::Exhaustive).with_range(4);
    let field = engine.estimate_motion(&frame(3)?.as_plane(), &frame(0)?.as_plane(), &options)?;
    assert_eq!(field.vectors()[5], MotionVector::new(12, 0));
    Ok(())
}
