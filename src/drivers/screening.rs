//! Finds out in child processes which drivers survive being listed.

use std::time::Instant;

use macroblock_core::BackendKind;
use macroblock_core::discovery::{Problem, ProblemKind};

use super::backends;
use super::probe::{Failure, Probe, Prober, Question};
use super::verdicts::Verdicts;

/// More drivers than this are not told apart: each needs a process.
const MAX_SEPARATE_PROBES: usize = 32;

/// What of a backend may be loaded.
#[derive(Default)]
pub(super) struct Screening {
    /// The OpenCL drivers to leave out.
    pub(super) skipped: Vec<usize>,
    /// Whether nothing may be loaded.
    pub(super) fatal: bool,
    pub(super) problems: Vec<Problem>,
}

/// Takes at most nine eighths of the deadline.
pub(super) fn screen(prober: &Prober, backend: BackendKind, verdicts: &Verdicts<'_>) -> Screening {
    let (question, deadline) = (Question::listing(backend, &[]), prober.deadline);
    if verdicts.is_good(&question) {
        return Screening::default();
    }
    let started = Instant::now();
    let mut together = prober.start(&question, None, deadline);
    let early = together.outcome(deadline / 4);
    // Slow drivers are tried one by one meanwhile, so that a hang costs one deadline and not two.
    let names = backends::driver_names(backend);
    let mut alone = Vec::new();
    if !matches!(early, Some(Ok(_))) && (2..=MAX_SEPARATE_PROBES).contains(&names.len()) {
        let start = |at| prober.start(&only(backend, &names, at), None, deadline * 3 / 4);
        alone.extend((0..names.len()).map(start));
    }
    let failure = match early.unwrap_or_else(|| together.finish()) {
        Ok(answer) => {
            verdicts.remember(&question, &answer);
            return Screening::default();
        }
        Err(failure) => failure,
    };
    let failures = alone.into_iter().map(Probe::finish).enumerate();
    let mut faulty: Vec<_> =
        failures.filter_map(|(at, result)| Some((at, result.err()?))).collect();
    if names.len() == 1 {
        faulty.push((0, failure));
    }
    let skipped: Vec<_> = faulty.iter().map(|driver| driver.0).collect();
    let healthy = (0..names.len()).filter(|at| !skipped.contains(at));
    let healthy: Vec<_> = healthy.map(|at| &*names[at]).collect();
    let blame = |&(at, failure): &(usize, Failure)| crash(backend, &names[at], failure, &healthy);
    let mut problems: Vec<_> = faulty.iter().map(blame).collect();

    // The Vulkan loader takes its list from the environment, which a library must not change.
    let mut fatal = backend == BackendKind::Wgpu || healthy.is_empty();
    let mut unexplained = faulty.is_empty().then_some(failure);
    if !fatal && unexplained.is_none() && healthy.len() > 1 {
        let time = (deadline * 9 / 8).saturating_sub(started.elapsed());
        let rest = prober.start(&Question::listing(backend, &skipped), None, time);
        // Each has been seen to finish alone, so running out of this short time proves nothing.
        unexplained = rest.finish().err().filter(|failure| matches!(failure, Failure::Ended(_)));
    }
    if let Some(failure) = unexplained {
        problems.push(joint_crash(backend, failure, &healthy));
        fatal = true;
    }
    Screening { skipped, fatal, problems }
}

/// The question that loads the driver at `place` alone.
fn only(backend: BackendKind, names: &[String], place: usize) -> Question {
    if backend == BackendKind::Wgpu {
        return Question::listing_vulkan(names[place].clone().into());
    }
    let others: Vec<_> = (0..names.len()).filter(|&other| other != place).collect();
    Question::listing(backend, &others)
}

fn crash(backend: BackendKind, name: &str, failure: Failure, healthy: &[&str]) -> Problem {
    let reason = format!("the driver {name} {failure} while listing its devices");
    let mut remedy = "reinstall that driver, or remove its file".to_owned();
    if backend == BackendKind::Wgpu && !healthy.is_empty() {
        remedy += &format!("; until then, set VK_DRIVER_FILES={}", healthy.join(":"));
    }
    Problem::new(ProblemKind::DriverCrash, reason, remedy)
}

fn joint_crash(backend: BackendKind, failure: Failure, names: &[&str]) -> Problem {
    let mut reason = format!("the {backend} drivers {failure} while listing their devices");
    if !names.is_empty() {
        reason += &format!(", though none does so alone: {}", names.join(", "));
    }
    Problem::new(ProblemKind::DriverCrash, reason, "update the drivers, and remove unused ones")
}
