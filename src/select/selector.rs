//! Ranks the devices for a piece of work, and moves down the ranking when one fails.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, PoisonError};

use macroblock_core::discovery::Problem;
use macroblock_core::{Backend, BackendKind, DeviceInfo, DeviceType, Error, ErrorKind, Result};
use macroblock_cpu::{Cpu, SimdLevel, Threads};
use macroblock_scalar::Scalar;

use super::background::Background;
use super::choice::{DeviceChoice, Rules};
use super::crossover::Crossover;
use super::devices::{Candidate, Devices, GPU_BACKENDS, is_absence};
use super::event::{Event, Events};
use super::work::{EXHAUSTIVE_SEARCH, Work, WorkKind};
use crate::drivers::Drivers;

/// The types of device that are chosen unasked, the best first.
const GPUS: &[DeviceType] = &[DeviceType::DiscreteGpu, DeviceType::IntegratedGpu];
/// Every type of device that a driver lists, the best first.
const ANY: &[DeviceType] =
    &[DeviceType::DiscreteGpu, DeviceType::IntegratedGpu, DeviceType::Other, DeviceType::Software];

/// Chooses backends for an engine.
pub(crate) struct Selector {
    pub(super) devices: Devices,
    pub(super) rules: Rules,
    pub(crate) crossover: Crossover,
    pub(super) background: Background,
    /// Whether a blocking call has had a GPU started in the background.
    pub(super) has_begun_start: AtomicBool,
    /// Whether every driver has been asked for a GPU in vain.
    pub(super) lacks_gpu: AtomicBool,
    tests_gpus: bool,
    /// The backend that does all work, if one was required.
    pub(super) fixed: Option<Arc<dyn Backend>>,
    /// The backend on which work last succeeded.
    last: Mutex<Option<Arc<dyn Backend>>>,
}

impl Selector {
    /// A selector that has loaded nothing yet. It must [`open_required`](Self::open_required) next.
    pub(crate) fn new(rules: Rules, threads: &Threads, drivers: Drivers, events: Events) -> Self {
        let cpu = Cpu::new(SimdLevel::best(), threads.clone());
        let host: Vec<Arc<dyn Backend>> = vec![Arc::new(Scalar::default()), Arc::new(cpu)];
        let excluded = |backend| rules.excluded.contains(&DeviceChoice::Backend(backend));
        let crossover = Crossover::new(threads.count(), drivers.cache().cloned());
        Self::among(Devices::new(host, excluded, drivers, events), rules, crossover)
    }

    fn among(devices: Devices, rules: Rules, crossover: Crossover) -> Self {
        Self {
            devices,
            rules,
            crossover,
            background: Background::default(),
            has_begun_start: AtomicBool::new(false),
            lacks_gpu: AtomicBool::new(false),
            tests_gpus: true,
            fixed: None,
            last: Mutex::default(),
        }
    }

    /// Gives all work to one backend, and knows no other. Without `drivers` it is the caller's own,
    /// and is not tested.
    pub(crate) fn fixed(
        backend: Arc<dyn Backend>,
        drivers: Option<Drivers>,
        events: Events,
    ) -> Self {
        let rules = Rules { required: vec![DeviceChoice::Index(0)], ..Rules::default() };
        let tests_gpus = drivers.is_some();
        let drivers = drivers.unwrap_or_else(|| Drivers::new(None, None, Threads::new(1)));
        let devices = Devices::new(vec![Arc::clone(&backend)], |_| true, drivers, events);
        Self {
            tests_gpus,
            fixed: Some(backend),
            ..Self::among(devices, rules, Crossover::new(1, None))
        }
    }

    /// Opens the device that the rules require, if they require one.
    pub(crate) fn open_required(mut self) -> Result<Self> {
        self.fixed = self.is_fixed().then(|| self.best_allowed()).transpose()?;
        Ok(self)
    }

    /// Lists every backend, unless the caller has asked for the host.
    pub(super) fn list_all(&self) -> Vec<&Candidate> {
        let asked_for_host = self.is_fixed() && self.devices.host.iter().any(|c| self.allows(c));
        if !asked_for_host {
            self.devices
                .drivers
                .screen(GPU_BACKENDS.into_iter().filter(|&b| !self.devices.is_listed(b)));
            for backend in GPU_BACKENDS {
                self.devices.listing(backend);
            }
        }
        let mut candidates: Vec<_> = self.devices.known().collect();
        candidates.sort_by_key(|candidate| self.devices.index(candidate));
        candidates
    }

    /// Opens each device that the rules allow.
    pub(crate) fn open_all(&self) -> Vec<(DeviceInfo, Result<Arc<dyn Backend>>)> {
        let allowed = self.list_all().into_iter().filter(|candidate| self.allows(candidate));
        let open = |candidate: &Candidate| match self.devices.open(candidate) {
            Ok(backend) => Ok(Arc::clone(backend)),
            Err(problem) => Err(unavailable(problem.to_string()).with_source(problem.clone())),
        };
        allowed.map(|candidate| (candidate.found.info.clone(), open(candidate))).collect()
    }

    /// The backend that holds device-resident planes and fields. They cannot fall back, so a GPU
    /// must search correctly before it gets any.
    pub(crate) fn resident(&self) -> Arc<dyn Backend> {
        if let Some(backend) = &self.fixed {
            return Arc::clone(backend);
        }
        loop {
            let backend = self.first_open(false, &GPU_BACKENDS, None);
            if self.passes_or_is_given_up(&backend) {
                return backend;
            }
        }
    }

    /// Tests the searches of a GPU, and gives it up if they fail.
    pub(super) fn passes_or_is_given_up(&self, backend: &Arc<dyn Backend>) -> bool {
        let Err(error) = self.test(backend, &EXHAUSTIVE_SEARCH) else { return true };
        let (device, problem) = (backend.info().clone(), Problem::of(&error));
        self.devices.holding(backend).inspect(|candidate| candidate.give_up(problem.clone()));
        self.emit(Event::DeviceSkipped { device, problem });
        false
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
        let candidate = self.devices.holding(failed);
        let Some(candidate) = candidate.filter(has_successor) else { return Err(error) };
        match error.kind() {
            ErrorKind::Device | ErrorKind::Unavailable => candidate.give_up(Problem::of(&error)),
            // The device may still serve other work.
            ErrorKind::Unsupported | ErrorKind::OutOfMemory => {}
            _ => return Err(error),
        }
        let next =
            self.first_open(work.kind.wants_vme, self.crossover.likely_gpus(work), Some(candidate));
        let (from, to) = (failed.info().clone(), next.info().clone());
        self.emit(Event::FellBack { from, to, reason: error.to_string() });
        Ok(next)
    }

    /// Runs `attempt` on `backend`, and on others for as long as it fails.
    pub(crate) fn run_from<T>(
        &self,
        mut backend: Arc<dyn Backend>,
        work: Work,
        mut attempt: impl FnMut(&Arc<dyn Backend>) -> Result<T>,
    ) -> Result<T> {
        loop {
            match self.test(&backend, work.kind).and_then(|()| attempt(&backend)) {
                Ok(result) => return Ok(result),
                Err(error) => backend = self.fall_back(&backend, work, error)?,
            }
        }
    }

    /// Fails if a GPU gives wrong answers for this kind of work. Only the first call takes time.
    pub(crate) fn test(&self, backend: &Arc<dyn Backend>, kind: &WorkKind) -> Result<()> {
        if !(self.tests_gpus && GPU_BACKENDS.contains(&backend.info().backend)) {
            return Ok(());
        }
        let candidate = self.devices.holding(backend);
        candidate.map_or(Ok(()), |candidate| self.devices.test(candidate, &**backend, kind.tests))
    }

    pub(crate) fn note_success(&self, backend: Arc<dyn Backend>) {
        *self.last.lock().unwrap_or_else(PoisonError::into_inner) = Some(backend);
    }

    pub(crate) fn last_device(&self) -> Option<DeviceInfo> {
        let last = self.last.lock().unwrap_or_else(PoisonError::into_inner);
        last.as_ref().map(|backend| backend.info().clone())
    }

    pub(crate) fn emit(&self, event: Event) {
        self.devices.events.emit(event);
    }

    /// The first device that opens among those that rank below `after`: the preferred ones, those
    /// with Intel VME if that is wanted, the GPUs of `backends`, and last the host.
    pub(super) fn first_open(
        &self,
        wants_vme: bool,
        backends: &[BackendKind],
        after: Option<&Candidate>,
    ) -> Arc<dyn Backend> {
        let has_hardware = |candidate: &Candidate| wants_vme && candidate.found.hardware_search;
        let unasked = |candidate: &&Candidate| self.preference(candidate).is_none();
        let with_hardware = self.devices.ranked(GPUS, |b| wants_vme && b == BackendKind::OpenCl);
        let other_gpus =
            self.devices.ranked(GPUS, |b| backends.contains(&b)).filter(|c| !has_hardware(c));
        let gpus = with_hardware.filter(|c| has_hardware(c)).chain(other_gpus).filter(unasked);
        let mut ranking = self.preferred().chain(gpus).filter(|candidate| self.allows(candidate));
        if let Some(after) = after {
            ranking.find(|candidate| std::ptr::eq(*candidate, after));
        }
        let open = |candidate| Some((candidate, self.devices.open(candidate).ok()?));
        if let Some((candidate, backend)) = ranking.find_map(open) {
            if candidate.is_gpu() {
                self.crossover.note_running(candidate.found.info.backend);
            }
            return Arc::clone(backend);
        }
        if backends == GPU_BACKENDS {
            self.lacks_gpu.fetch_or(after.is_none(), Ordering::Relaxed);
            self.devices.explain_missing_gpu();
        }
        let mut hosts = self.devices.host.iter().filter(|host| self.allows(host));
        Arc::clone(hosts.find_map(open).expect("a selector with no host is fixed").1)
    }

    /// The devices that the caller prefers, each once, the best first.
    fn preferred(&self) -> impl Iterator<Item = &Candidate> {
        self.rules.preferred.iter().enumerate().flat_map(move |(place, choice)| {
            let listed = self.devices.ranked(ANY, move |backend| {
                self.devices.might_match(choice, backend) && self.might_allow(backend)
            });
            self.devices
                .host
                .iter()
                .chain(listed)
                .filter(move |c| self.preference(c) == Some(place))
        })
    }

    pub(super) fn preference(&self, candidate: &Candidate) -> Option<usize> {
        self.rules.preferred.iter().position(|choice| self.devices.matches(choice, candidate))
    }

    pub(super) fn allows(&self, candidate: &Candidate) -> bool {
        let matches = |choice| self.devices.matches(choice, candidate);
        self.rules.required.iter().all(matches) && !self.rules.excluded.iter().any(matches)
    }

    fn might_allow(&self, backend: BackendKind) -> bool {
        self.rules.required.iter().all(|choice| self.devices.might_match(choice, backend))
    }

    /// Whether one device must do everything, because there is no falling back to the host.
    pub(super) fn is_fixed(&self) -> bool {
        !self.rules.required.is_empty() || !self.devices.host.iter().any(|host| self.allows(host))
    }

    pub(super) fn best_allowed(&self) -> Result<Arc<dyn Backend>> {
        let listed = self.devices.ranked(ANY, |backend| self.might_allow(backend));
        let ranking = self.preferred().chain(&self.devices.host).chain(listed);
        let mut allowed = ranking.filter(|candidate| self.allows(candidate));
        let backend = allowed.find_map(|candidate| self.devices.open(candidate).ok());
        backend.cloned().ok_or_else(|| self.refusal())
    }

    /// Says why no device that the rules allow can be opened.
    fn refusal(&self) -> Error {
        let allowed = self.devices.known().filter(|candidate| self.allows(candidate));
        let mut causes: Vec<(String, &Problem)> = allowed
            .filter_map(|c| Some((format!("{}: ", c.found.info), self.devices.open(c).err()?)))
            .collect();
        let by_backend = |choice: &DeviceChoice| matches!(choice, DeviceChoice::Backend(_));
        if causes.is_empty() {
            // That some backend lacks a GPU does not explain a wrong index or name.
            let explains = |problem: &&Problem| {
                self.rules.required.iter().all(by_backend) || !is_absence(problem)
            };
            let backends = GPU_BACKENDS.into_iter().filter(|&backend| self.might_allow(backend));
            let problems = backends.flat_map(|backend| &self.devices.listing(backend).problems);
            causes.extend(problems.filter(explains).map(|problem| (String::new(), problem)));
        }
        let asked: Vec<_> = self.rules.required.iter().map(ToString::to_string).collect();
        let asked = if asked.is_empty() { "a GPU".to_owned() } else { asked.join(" with ") };
        let Some(&(_, first)) = causes.first() else {
            let name = |c: &Candidate| format!("{} is {}", self.devices.index(c), c.found.info);
            let known: Vec<_> = self.list_all().into_iter().map(name).collect();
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
