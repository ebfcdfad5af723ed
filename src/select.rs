//! Which backend does a piece of work, and which takes over when it fails.

mod choice;
mod crossover;
mod event;
mod report;
mod roster;

use std::sync::{Arc, Mutex, PoisonError};

use macroblock_core::discovery::Problem;
use macroblock_core::{Backend, BackendKind, DeviceInfo, DeviceType, Error, ErrorKind, Result};
use macroblock_cpu::{Cpu, SimdLevel, Threads};
use macroblock_scalar::Scalar;

pub use choice::DeviceChoice;
pub(crate) use choice::Rules;
use crossover::Crossover;
pub use event::Event;
pub(crate) use event::{Events, Listener};
pub use report::{DeviceReport, DeviceStatus, Report};
use roster::{Candidate, GPU_BACKENDS, Roster, is_absence};

use crate::drivers::Drivers;

/// What a backend is needed for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Operation {
    Idct,
    PyramidSearch,
    ExhaustiveSearch,
    HardwareSearch,
    Compensation,
    #[cfg(feature = "jpeg")]
    Jpeg,
}

/// A piece of work, described well enough to choose a backend for it.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Work {
    pub(crate) operation: Operation,
    /// For each frame: differences in an exhaustive or hardware search, and otherwise samples.
    pub(crate) size: u64,
    /// Whether many such frames will follow, overlapped with each other.
    pub(crate) streamed: bool,
}

/// The types of device that are chosen unasked, the best first.
const GPUS: &[DeviceType] = &[DeviceType::DiscreteGpu, DeviceType::IntegratedGpu];
/// Every type of device that a driver lists, the best first.
const ANY: &[DeviceType] =
    &[DeviceType::DiscreteGpu, DeviceType::IntegratedGpu, DeviceType::Other, DeviceType::Software];

/// Chooses backends for an engine.
pub(crate) struct Selector {
    roster: Roster,
    rules: Rules,
    crossover: Crossover,
    /// The backend that does all work, if one was required.
    fixed: Option<Arc<dyn Backend>>,
    /// The backend on which work last succeeded.
    last: Mutex<Option<Arc<dyn Backend>>>,
}

impl Selector {
    /// A selector that has loaded nothing yet. It must [`settle`](Self::settle) before it routes.
    pub(crate) fn new(rules: Rules, threads: &Threads, drivers: Drivers, events: Events) -> Self {
        let cpu = Cpu::new(SimdLevel::best(), threads.clone());
        let host: Vec<Arc<dyn Backend>> = vec![Arc::new(Scalar::default()), Arc::new(cpu)];
        let barred = |backend| rules.excluded.contains(&DeviceChoice::Backend(backend));
        let roster = Roster::new(host, barred, drivers, events);
        Self {
            roster,
            rules,
            crossover: Crossover::new(threads.count()),
            fixed: None,
            last: Mutex::default(),
        }
    }

    /// Gives all work to one backend, and knows no other.
    pub(crate) fn fixed(backend: Arc<dyn Backend>, events: Events) -> Self {
        let rules = Rules { required: vec![DeviceChoice::Index(0)], ..Rules::default() };
        let roster = Roster::new(vec![Arc::clone(&backend)], |_| true, Drivers::default(), events);
        Self {
            roster,
            rules,
            crossover: Crossover::new(1),
            fixed: Some(backend),
            last: Mutex::default(),
        }
    }

    /// Opens the device that the rules require, if they require one.
    pub(crate) fn settle(mut self) -> Result<Self> {
        self.fixed = self.is_pinned().then(|| self.best_allowed()).transpose()?;
        Ok(self)
    }

    /// Opens each device that the rules allow.
    pub(crate) fn open_all(&self) -> Vec<(DeviceInfo, Result<Arc<dyn Backend>>)> {
        let allowed = self.survey().into_iter().filter(|candidate| self.allows(candidate));
        let open = |candidate: &Candidate| match self.roster.open(candidate) {
            Ok(backend) => Ok(Arc::clone(backend)),
            Err(problem) => Err(unavailable(problem.to_string()).with_source(problem.clone())),
        };
        allowed.map(|candidate| (candidate.found.info.clone(), open(candidate))).collect()
    }

    /// The backend that should do `work`.
    pub(crate) fn route(&self, work: Work) -> Arc<dyn Backend> {
        match &self.fixed {
            Some(backend) => Arc::clone(backend),
            None => self.first_open(work.operation, self.crossover.gpus_for(work), None),
        }
    }

    /// `work` for a stream that is expected to end after `frames`. A brief one counts as one call.
    pub(crate) fn lasting(&self, work: Work, frames: Option<u64>) -> Work {
        let brief = frames.is_some_and(|frames| self.crossover.is_brief(work, frames));
        Work { streamed: work.streamed && !brief, ..work }
    }

    /// The backend that holds device-resident planes and fields.
    pub(crate) fn resident(&self) -> Arc<dyn Backend> {
        match &self.fixed {
            Some(backend) => Arc::clone(backend),
            None => self.first_open(Operation::PyramidSearch, &GPU_BACKENDS, None),
        }
    }

    /// The backend that redoes `work` after `failed` gave `error`, or else that error.
    pub(crate) fn fall_back(
        &self,
        failed: &Arc<dyn Backend>,
        work: Work,
        error: Error,
    ) -> Result<Arc<dyn Backend>> {
        let has_successor = |candidate: &&Candidate| {
            self.fixed.is_none() && candidate.found.info.device_type != DeviceType::Cpu
        };
        let candidate = self.roster.known().find(|candidate| candidate.holds(failed));
        let Some(candidate) = candidate.filter(has_successor) else { return Err(error) };
        match error.kind() {
            ErrorKind::Device | ErrorKind::Unavailable => candidate.condemn(Problem::of(&error)),
            // The device may still serve other work.
            ErrorKind::Unsupported | ErrorKind::OutOfMemory => {}
            _ => return Err(error),
        }
        let next = self.first_open(work.operation, self.crossover.gpus_for(work), Some(candidate));
        let (from, to) = (failed.info().clone(), next.info().clone());
        self.tell(Event::FellBack { from, to, reason: error.to_string() });
        Ok(next)
    }

    /// Runs `attempt` on the backend for `work`, and on others for as long as it fails.
    pub(crate) fn run<T>(
        &self,
        work: Work,
        mut attempt: impl FnMut(&Arc<dyn Backend>) -> Result<T>,
    ) -> Result<T> {
        let mut backend = self.route(work);
        loop {
            match attempt(&backend) {
                Ok(result) => {
                    self.note_success(backend);
                    return Ok(result);
                }
                Err(error) => backend = self.fall_back(&backend, work, error)?,
            }
        }
    }

    pub(crate) fn note_success(&self, backend: Arc<dyn Backend>) {
        *self.last.lock().unwrap_or_else(PoisonError::into_inner) = Some(backend);
    }

    pub(crate) fn last_device(&self) -> Option<DeviceInfo> {
        let last = self.last.lock().unwrap_or_else(PoisonError::into_inner);
        last.as_ref().map(|backend| backend.info().clone())
    }

    pub(crate) fn tell(&self, event: Event) {
        self.roster.events.tell(event);
    }

    /// The first device that opens among those that rank below `after`: the preferred ones, those
    /// with the hardware that the operation asks for, the GPUs of `backends`, and last the
    /// host.
    fn first_open(
        &self,
        operation: Operation,
        backends: &[BackendKind],
        after: Option<&Candidate>,
    ) -> Arc<dyn Backend> {
        let hardware = operation == Operation::HardwareSearch;
        let has_hardware = |candidate: &Candidate| hardware && candidate.found.hardware_search;
        let unasked = |candidate: &&Candidate| self.preference(candidate).is_none();
        let with_hardware = self.roster.ranked(GPUS, |b| hardware && b == BackendKind::OpenCl);
        let other_gpus =
            self.roster.ranked(GPUS, |b| backends.contains(&b)).filter(|c| !has_hardware(c));
        let gpus = with_hardware.filter(|c| has_hardware(c)).chain(other_gpus).filter(unasked);
        let mut ranking = self.preferred().chain(gpus).filter(|candidate| self.allows(candidate));
        if let Some(after) = after {
            ranking.find(|candidate| std::ptr::eq(*candidate, after));
        }
        let open = |candidate| Some((candidate, self.roster.open(candidate).ok()?));
        if let Some((candidate, backend)) = ranking.find_map(open) {
            if candidate.is_gpu() {
                self.crossover.gpu_started();
            }
            return Arc::clone(backend);
        }
        if backends == GPU_BACKENDS {
            self.roster.explain_missing_gpu();
        }
        let mut hosts = self.roster.host.iter().filter(|host| self.allows(host));
        Arc::clone(hosts.find_map(open).expect("a selector with no host is pinned").1)
    }

    /// The devices that the caller prefers, each once, the best first.
    fn preferred(&self) -> impl Iterator<Item = &Candidate> {
        self.rules.preferred.iter().enumerate().flat_map(move |(place, choice)| {
            let listed = self.roster.ranked(ANY, move |backend| {
                self.roster.might_match(choice, backend) && self.might_allow(backend)
            });
            self.roster.host.iter().chain(listed).filter(move |c| self.preference(c) == Some(place))
        })
    }

    fn preference(&self, candidate: &Candidate) -> Option<usize> {
        self.rules.preferred.iter().position(|choice| self.roster.matches(choice, candidate))
    }

    fn allows(&self, candidate: &Candidate) -> bool {
        let matches = |choice| self.roster.matches(choice, candidate);
        self.rules.required.iter().all(matches) && !self.rules.excluded.iter().any(matches)
    }

    fn might_allow(&self, backend: BackendKind) -> bool {
        self.rules.required.iter().all(|choice| self.roster.might_match(choice, backend))
    }

    /// Whether one device must do everything, because there is no falling back to the host.
    fn is_pinned(&self) -> bool {
        !self.rules.required.is_empty() || !self.roster.host.iter().any(|host| self.allows(host))
    }

    fn best_allowed(&self) -> Result<Arc<dyn Backend>> {
        let listed = self.roster.ranked(ANY, |backend| self.might_allow(backend));
        let ranking = self.preferred().chain(&self.roster.host).chain(listed);
        let mut allowed = ranking.filter(|candidate| self.allows(candidate));
        let backend = allowed.find_map(|candidate| self.roster.open(candidate).ok());
        backend.cloned().ok_or_else(|| self.refusal())
    }

    /// Says why no device that the rules allow can be opened.
    fn refusal(&self) -> Error {
        let allowed = self.roster.known().filter(|candidate| self.allows(candidate));
        let mut causes: Vec<(String, &Problem)> = allowed
            .filter_map(|c| Some((format!("{}: ", c.found.info), self.roster.open(c).err()?)))
            .collect();
        let by_backend = |choice: &DeviceChoice| matches!(choice, DeviceChoice::Backend(_));
        if causes.is_empty() {
            // That some backend lacks a GPU does not explain a wrong index or name.
            let explains = |problem: &&Problem| {
                self.rules.required.iter().all(by_backend) || !is_absence(problem)
            };
            let backends = GPU_BACKENDS.into_iter().filter(|&backend| self.might_allow(backend));
            let problems = backends.flat_map(|backend| &self.roster.family(backend).problems);
            causes.extend(problems.filter(explains).map(|problem| (String::new(), problem)));
        }
        let asked: Vec<_> = self.rules.required.iter().map(ToString::to_string).collect();
        let asked = if asked.is_empty() { "a GPU".to_owned() } else { asked.join(" with ") };
        let Some(&(_, first)) = causes.first() else {
            let name = |c: &Candidate| format!("{} is {}", self.roster.index(c), c.found.info);
            let known: Vec<_> = self.survey().into_iter().map(name).collect();
            return unavailable(format!("cannot use {asked}: none matches; {}", known.join(", ")));
        };
        let causes: Vec<_> = causes.iter().map(|(whose, what)| format!("{whose}{what}")).collect();
        unavailable(format!("cannot use {asked}: {}", causes.join("\n"))).with_source(first.clone())
    }
}

fn unavailable(message: String) -> Error {
    Error::new(ErrorKind::Unavailable, message)
}

/// The error for a backend that lacks an operation.
pub(crate) fn missing(backend: &dyn Backend, operation: &str) -> Error {
    Error::new(ErrorKind::Unsupported, format!("{} has no {operation}", backend.info()))
}
