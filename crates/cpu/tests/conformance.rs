//! The conformance cases at the best SIMD level, in a program that is quick to build for another
//! processor. `scripts/test-neon` runs it. The workspace's own tests cover every level.

use macroblock_conformance::{Case, Outcome, Tier, cases};
use macroblock_core::Backend;
use macroblock_cpu::Cpu;

fn assert_conforms(is_wanted: fn(&Case) -> bool) {
    let cpu = Cpu::default();
    assert!(!cfg!(target_arch = "aarch64") || cpu.info().name.contains("NEON"), "{}", cpu.info());
    // Only GPUs have these.
    let applies = |case: &&Case| !["vme", "entropy"].iter().any(|own| case.name().starts_with(own));
    for case in cases().iter().filter(applies).filter(|case| is_wanted(case)) {
        assert_eq!(case.run(&cpu), Outcome::Passed, "{}", case.name());
    }
}

#[test]
fn the_small_cases_pass() {
    assert_conforms(|case| case.tier() <= Tier::Tiny);
}

#[test]
#[ignore = "the workspace's tests run them on this processor"]
fn every_case_passes() {
    assert_conforms(|_| true);
}
