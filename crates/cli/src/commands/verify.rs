//! `macroblock verify`.

use std::io::Write;
use std::time::Instant;

use macroblock::conformance::{self, Case, Tier};
use macroblock::{BackendKind, Engine};

use crate::console::Progress;
use crate::engine::EngineArgs;
use crate::failure::{Failure, Outcome};
use crate::output::Output;

const EXAMPLES: &str = "\
Examples:
  macroblock verify
  macroblock verify --backend opencl --quick
  macroblock verify --only idct";

/// Failures that are printed for each device. The rest are counted.
const LISTED_FAILURES: usize = 10;

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// Run only the small cases
    #[arg(long)]
    quick: bool,
    /// Run only the cases whose name contains this
    #[arg(long, value_name = "TEXT")]
    only: Option<String>,
}

pub fn run(args: &Args, engine: &EngineArgs) -> Outcome {
    let mut cases = conformance::cases();
    cases.retain(|case| !args.quick || case.tier() <= Tier::Tiny);
    cases.retain(|case| args.only.as_ref().is_none_or(|text| case.name().contains(text)));
    if cases.is_empty() {
        return Err(Failure::usage("no case has that in its name"));
    }
    let mut engines = engine.try_each()?;
    // The others are compared with `scalar`, so it runs on its own only when asked for.
    if engines.len() > 1 {
        engines.retain(|(device, _)| device.backend != BackendKind::Scalar);
    }
    let (mut output, mut failed) = (Output::stdout(), Vec::new());
    for (device, engine) in &engines {
        let (passed, report) = match engine {
            Ok(engine) => verify(engine, &cases),
            Err(error) => (false, format!("FAILED  {device} does not open: {error}\n")),
        };
        if !passed {
            failed.push(device.to_string());
        }
        let written = output.write_all(report.as_bytes()).and_then(|()| output.flush());
        // A closed pipe must not hide a failure.
        if failed.is_empty() {
            written?;
        }
    }
    if !failed.is_empty() {
        return Err(Failure::new(format!("verification failed on {}", failed.join(" and "))));
    }
    Ok(output.finish()?)
}

/// Returns whether the device passed, and the lines that say so.
fn verify(engine: &Engine, cases: &[Case]) -> (bool, String) {
    let (backend, started) = (engine.backend(), Instant::now());
    let progress = Progress::counting("cases", Some(cases.len() as u64));
    let (mut passed, mut unsupported, mut failures) = (0, 0, Vec::new());
    for case in cases {
        match case.run(&*backend) {
            conformance::Outcome::Passed => passed += 1,
            conformance::Outcome::Unsupported(_) => unsupported += 1,
            conformance::Outcome::Failed(reason) => {
                failures.push(format!("        {}: {reason}\n", case.name()))
            }
            other => failures.push(format!("        {}: {other:?}\n", case.name())),
        }
        progress.advance();
    }
    let verdict = match (failures.len(), passed) {
        (0, 0) => "none",
        (0, _) => "ok",
        _ => "FAILED",
    };
    let report = format!(
        "{verdict:7} {}: {passed} passed, {} failed, {unsupported} not supported, in {:.1} s\n{}",
        backend.info(),
        failures.len(),
        started.elapsed().as_secs_f64(),
        failures[..failures.len().min(LISTED_FAILURES)].concat()
    );
    (failures.is_empty(), report)
}
