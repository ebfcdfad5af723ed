//! Runs the conformance cases on every backend and SIMD level.
//!
//! `MACROBLOCK_CASES` keeps only the cases whose name contains its text.

use std::collections::HashSet;
use std::sync::LazyLock;

use macroblock::conformance::{Case, Outcome, cases, self_test};
use macroblock_core::idct::{Coefficients, Idct};
use macroblock_core::{Backend, DeviceInfo, PlaneMut, Result};
use macroblock_cpu::{Cpu, SimdLevel, Threads};
use macroblock_scalar::Scalar;

/// Shared, so that `scalar` works out each expected result once.
static CASES: LazyLock<Vec<Case>> = LazyLock::new(cases);

fn assert_conforms(backend: &dyn Backend) {
    let filter = std::env::var("MACROBLOCK_CASES").unwrap_or_default();
    let chosen: Vec<_> = CASES.iter().filter(|case| case.name().contains(&filter)).collect();
    assert!(!chosen.is_empty(), "no case is named like {filter}");
    let is_host = backend.info().device_type == macroblock_core::DeviceType::Cpu;
    // Few devices have VME, and host backends leave Huffman decoding to the JPEG decoder itself.
    let is_optional =
        |name: &str| name.starts_with("vme") || (is_host && name.starts_with("entropy"));
    let faults: Vec<_> = chosen
        .iter()
        .map(|case| (case.name(), case.run(backend)))
        .filter(|(name, outcome)| match outcome {
            Outcome::Unsupported(_) => !is_optional(name),
            other => *other != Outcome::Passed,
        })
        .map(|(name, outcome)| format!("{name}: {outcome:?}"))
        .collect();
    assert!(faults.is_empty(), "{} fails:\n{}", backend.info(), faults.join("\n"));
}

#[test]
fn cpu_conforms_at_every_simd_level() {
    for (level, threads) in SimdLevel::available().into_iter().zip([1, 3].into_iter().cycle()) {
        assert_conforms(&Cpu::new(level, Threads::new(threads)));
    }
}

/// Runs the cases on each device of a backend that is worth opening.
#[cfg(any(feature = "opencl", feature = "wgpu"))]
fn assert_devices_conform<B: Backend>(
    found: &macroblock_core::discovery::Discovery,
    open: fn(usize) -> Result<B>,
) {
    let usable =
        || (0..found.devices.len()).filter(|&index| found.devices[index].problem.is_none());
    if usable().next().is_none() {
        macroblock_testkit::skip(&format!("there is no device: {:?}", found.problems));
    }
    usable().for_each(|index| assert_conforms(&open(index).unwrap()));
}

#[cfg(feature = "opencl")]
#[test]
fn opencl_conforms_on_every_device() {
    assert_devices_conform(macroblock_opencl::discover(&[]), |index| {
        macroblock_opencl::OpenCl::open(index, None)
    });
}

#[cfg(feature = "wgpu")]
#[test]
fn wgpu_conforms_on_every_adapter() {
    assert_devices_conform(macroblock_wgpu::discover(), |index| {
        macroblock_wgpu::Wgpu::open(index, None, macroblock_threads::Threads::new(0))
    });
}

#[test]
fn case_names_are_unique() {
    let mut seen = HashSet::new();
    let repeated: Vec<_> = CASES.iter().filter(|case| !seen.insert(case.name())).collect();
    assert!(repeated.is_empty(), "{repeated:?}");
}

/// `scalar`, but for the last sample of each plane.
struct OffByOne(Scalar);

impl Backend for OffByOne {
    fn info(&self) -> &DeviceInfo {
        self.0.info()
    }

    fn idct(&self) -> Option<&dyn Idct> {
        Some(self)
    }
}

impl Idct for OffByOne {
    fn samples(&self, input: &Coefficients<'_>, output: &mut PlaneMut<'_, u8>) -> Result<()> {
        self.0.samples(input, output)?;
        *output.data_mut().last_mut().unwrap() ^= 1;
        Ok(())
    }

    fn residuals(&self, input: &Coefficients<'_>, output: &mut PlaneMut<'_, i16>) -> Result<()> {
        self.0.residuals(input, output)
    }
}

#[test]
fn one_wrong_sample_fails_and_a_missing_operation_does_not() {
    let backend = OffByOne(Scalar::default());
    let error = self_test(&backend).unwrap_err().to_string();
    assert!(error.contains("1 of") && error.starts_with("idct"), "{error}");
    let motion = CASES.iter().find(|case| case.name().starts_with("pyramid")).unwrap();
    assert!(matches!(motion.run(&backend), Outcome::Unsupported(_)));
    self_test(&Scalar::default()).unwrap();
}
