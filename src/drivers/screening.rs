//! Finds out in child processes which drivers survive being listed.

use std::time::Instant;

use macroblock_core::BackendKind;
use macroblock_core::discovery::{Problem, ProblemKind};

use super::probe::{Fate, Probe, Question};
use super::verdicts::Verdicts;
use super::{Isolation, backends};

/// More drivers than this are not told apart: each needs a process.
const MAX_SUSPECTS: usize = 32;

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
pub(super) fn screen(
    isolation: &Isolation,
    backend: BackendKind,
    verdicts: &Verdicts<'_>,
) -> Screening {
    let (question, deadline) = (Question::listing(backend, &[]), isolation.deadline);
    if verdicts.is_good(&question) {
        return Screening::default();
    }
    let started = Instant::now();
    let mut together = Probe::start(isolation, &question, None, deadline);
    let early = together.outcome(deadline / 4);
    // Slow drivers are tried one by one meanwhile, so that a hang costs one deadline and not two.
    let names = backends::driver_names(backend);
    let mut alone = Vec::new();
    if !matches!(early, Some(Ok(_))) && (2..=MAX_SUSPECTS).contains(&names.len()) {
        let start =
            |at| Probe::start(isolation, &only(backend, &names, at), None, deadline * 3 / 4);
        alone.extend((0..names.len()).map(start));
    }
    let fate = match early.unwrap_or_else(|| together.finish()) {
        Ok(answer) => {
            verdicts.remember(&question, &answer);
            return Screening::default();
        }
        Err(fate) => fate,
    };
    let fates = alone.into_iter().map(Probe::finish).enumerate();
    let mut guilty: Vec<_> = fates.filter_map(|(at, result)| Some((at, result.err()?))).collect();
    if names.len() == 1 {
        guilty.push((0, fate));
    }
    let skipped: Vec<_> = guilty.iter().map(|suspect| suspect.0).collect();
    let innocent = (0..names.len()).filter(|at| !skipped.contains(at));
    let innocent: Vec<_> = innocent.map(|at| &*names[at]).collect();
    let blame = |&(at, fate): &(usize, Fate)| crash(backend, &names[at], fate, &innocent);
    let mut problems: Vec<_> = guilty.iter().map(blame).collect();

    // The Vulkan loader takes its list from the environment, which a library must not change.
    let mut fatal = backend == BackendKind::Wgpu || innocent.is_empty();
    let mut unexplained = guilty.is_empty().then_some(fate);
    if !fatal && unexplained.is_none() && innocent.len() > 1 {
        let time = (deadline * 9 / 8).saturating_sub(started.elapsed());
        let rest = Probe::start(isolation, &Question::listing(backend, &skipped), None, time);
        // Each has been seen to finish alone, so running out of this short time proves nothing.
        unexplained = rest.finish().err().filter(|fate| matches!(fate, Fate::Ended(_)));
    }
    if let Some(fate) = unexplained {
        problems.push(joint_crash(backend, fate, &innocent));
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

fn crash(backend: BackendKind, name: &str, fate: Fate, innocent: &[&str]) -> Problem {
    let reason = format!("the driver {name} {fate} while listing its devices");
    let mut remedy = "reinstall that driver, or remove its file".to_owned();
    if backend == BackendKind::Wgpu && !innocent.is_empty() {
        remedy += &format!("; until then, set VK_DRIVER_FILES={}", innocent.join(":"));
    }
    Problem::new(ProblemKind::DriverCrash, reason, remedy)
}

fn joint_crash(backend: BackendKind, fate: Fate, names: &[&str]) -> Problem {
    let mut reason = format!("the {backend} drivers {fate} while listing their devices");
    if !names.is_empty() {
        reason += &format!(", though none does so alone: {}", names.join(", "));
    }
    Problem::new(ProblemKind::DriverCrash, reason, "update the drivers, and remove unused ones")
}
