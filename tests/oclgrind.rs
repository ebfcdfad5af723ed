//! The OpenCL kernels run clean under Oclgrind's checks for races, bounds and barriers.

#![cfg(feature = "opencl")]

use std::process::Command;
use std::{env, fs};

use macroblock::conformance::{Case, Outcome, Tier, cases};
use macroblock_core::Backend;
use macroblock_opencl::OpenCl;
use macroblock_testkit::oclgrind_driver;

/// Set for the copy of this test that runs on the simulator, to how the names of its cases start.
const INSIDE: &str = "MACROBLOCK_INSIDE_OCLGRIND";

fn run_small_cases(prefix: &str) {
    let backend = OpenCl::open(0, None).unwrap();
    assert!(backend.info().name.contains("Oclgrind"), "this is {}", backend.info());
    let is_chosen = |case: &Case| case.tier() <= Tier::Tiny && case.name().starts_with(prefix);
    for case in cases().into_iter().filter(is_chosen) {
        assert_eq!(case.run(&backend), Outcome::Passed, "{}", case.name());
    }
}

/// Runs the small cases on the simulator. Returns its findings, and whether the cases passed.
fn simulate(prefix: &str, build_options: &str) -> Option<(String, Result<(), String>)> {
    let (driver, folder) = (oclgrind_driver()?, tempfile::tempdir().unwrap());
    let log = folder.path().join("findings");
    let output = Command::new(env::current_exe().unwrap())
        .args(["--exact", "kernels_are_clean"])
        .env(INSIDE, prefix)
        .env("OCL_ICD_VENDORS", driver)
        .env("OCLGRIND_LOG", &log)
        // The optimiser makes instructions that the simulator lacks, and may hide a stray read.
        .env("OCLGRIND_BUILD_OPTIONS", format!("-cl-opt-disable {build_options}"))
        .env("OCLGRIND_MAX_ERRORS", "10")
        .envs(["OCLGRIND_DATA_RACES", "OCLGRIND_UNIFORM_WRITES"].map(|name| (name, "1")))
        .output()
        .unwrap();
    let printed = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
    // Findings leave the exit status at zero. The log exists only if the simulator was loaded.
    let findings = fs::read_to_string(log).unwrap_or_else(|error| panic!("{error}: {printed}"));
    let passed = output.status.success() && printed.contains("1 passed");
    Some((findings, if passed { Ok(()) } else { Err(printed) }))
}

#[test]
fn kernels_are_clean() {
    if let Ok(prefix) = env::var(INSIDE) {
        return run_small_cases(&prefix);
    }
    let Some((findings, cases)) = simulate("", "") else { return };
    assert!(findings.is_empty(), "{findings}");
    cases.unwrap_or_else(|printed| panic!("{printed}"));
}

#[test]
fn kernels_without_their_barriers_are_not() {
    let Some((findings, cases)) = simulate("flow 1x1", "-Dbarrier=mem_fence") else { return };
    assert!(findings.contains("data race"), "{findings}{cases:?}");
}
