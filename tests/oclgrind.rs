//! The OpenCL kernels run clean under Oclgrind's checks for races, bounds and barriers.

#![cfg(feature = "opencl")]

use std::process::Command;
use std::{env, fs};

use macroblock::conformance::{Outcome, Tier, cases};
use macroblock_core::Backend;
use macroblock_opencl::OpenCl;
use macroblock_testkit::oclgrind_driver;

/// Set for the copy of this test that runs on the simulator.
const INSIDE: &str = "MACROBLOCK_INSIDE_OCLGRIND";

fn run_small_cases() {
    let backend = OpenCl::open(0).unwrap();
    assert!(backend.info().name.contains("Oclgrind"), "this is {}", backend.info());
    for case in cases().iter().filter(|case| case.tier() <= Tier::Tiny) {
        assert_eq!(case.run(&backend), Outcome::Passed, "{}", case.name());
    }
}

#[test]
fn kernels_are_clean() {
    if env::var_os(INSIDE).is_some() {
        return run_small_cases();
    }
    let Some(driver) = oclgrind_driver() else { return };
    let folder = tempfile::tempdir().unwrap();
    let log = folder.path().join("findings");
    let output = Command::new(env::current_exe().unwrap())
        .args(["--exact", "kernels_are_clean"])
        .env(INSIDE, "1")
        .env("OCL_ICD_VENDORS", driver)
        .env("OCLGRIND_LOG", &log)
        // The optimiser makes instructions that the simulator lacks, and may hide a stray read.
        .env("OCLGRIND_BUILD_OPTIONS", "-cl-opt-disable")
        .env("OCLGRIND_MAX_ERRORS", "10")
        .envs(["OCLGRIND_DATA_RACES", "OCLGRIND_UNIFORM_WRITES"].map(|name| (name, "1")))
        .output()
        .unwrap();
    let [stdout, stderr] =
        [&output.stdout, &output.stderr].map(|text| String::from_utf8_lossy(text));
    // Findings leave the exit status at zero. The log exists only if the simulator was loaded.
    let findings = fs::read_to_string(log);
    assert!(findings.as_ref().is_ok_and(String::is_empty), "{}", findings.unwrap_or(stderr.into()));
    assert!(output.status.success() && stdout.contains("1 passed"), "{stdout}{stderr}");
}
