//! The devices that an engine knows. Each backend is listed, and each device opened, on demand.

use std::cmp::Reverse;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use macroblock_core::discovery::{DeviceLimits, FoundDevice, Problem, ProblemKind};
use macroblock_core::{Backend, BackendKind, DeviceType, Result};

use super::choice::{DeviceChoice, mentions};
use super::event::{Event, Events};
use crate::drivers::{self, Drivers};

/// The backends that load a driver. On the same card, the first is the faster.
pub(super) const GPU_BACKENDS: [BackendKind; 2] = [BackendKind::OpenCl, BackendKind::Wgpu];

/// A device, and what has become of it.
pub(super) struct Candidate {
    pub(super) found: FoundDevice,
    /// Its place in its own backend's list.
    position: usize,
    opened: OnceLock<Result<Arc<dyn Backend>, Problem>>,
    /// Why it was given up after it had opened.
    lost: OnceLock<Problem>,
    /// The operations that have been tested, and how each did.
    tested: Mutex<Vec<(&'static str, Result<()>)>>,
}

impl Candidate {
    fn new(position: usize, found: FoundDevice) -> Self {
        let (opened, lost, tested) = Default::default();
        Self { found, position, opened, lost, tested }
    }

    pub(super) fn holds(&self, backend: &Arc<dyn Backend>) -> bool {
        matches!(self.opened.get(), Some(Ok(own)) if Arc::ptr_eq(own, backend))
    }

    pub(super) fn give_up(&self, problem: Problem) {
        let _ = self.lost.set(problem);
    }

    pub(super) fn is_gpu(&self) -> bool {
        drivers::is_gpu(&self.found)
    }
}

/// The devices of one backend, the largest first, and why there are no more.
#[derive(Default)]
pub(super) struct Listing {
    pub(super) devices: Vec<Candidate>,
    pub(super) problems: Vec<Problem>,
}

pub(super) struct Devices {
    /// The backends that are open from the start, the fastest first.
    pub(super) host: Vec<Candidate>,
    listings: [OnceLock<Listing>; 2],
    pub(super) drivers: Drivers,
    pub(super) events: Events,
    explained: AtomicBool,
}

impl Devices {
    /// `host` is in the order of the report, the slowest first. The `excluded` are never loaded.
    pub(super) fn new(
        host: Vec<Arc<dyn Backend>>,
        excluded: impl Fn(BackendKind) -> bool,
        drivers: Drivers,
        events: Events,
    ) -> Self {
        let host = host.into_iter().enumerate().rev().map(|(position, backend)| {
            let mut found = FoundDevice::new(backend.info().clone(), "", DeviceLimits::default());
            found.hardware_search = backend.motion().is_some_and(|m| m.has_hardware_search());
            Candidate { opened: OnceLock::from(Ok(backend)), ..Candidate::new(position, found) }
        });
        let listings = GPU_BACKENDS.map(|backend| match excluded(backend) {
            true => OnceLock::from(Listing::default()),
            false => OnceLock::new(),
        });
        Self { host: host.collect(), listings, drivers, events, explained: AtomicBool::new(false) }
    }

    /// Lists one of the [`GPU_BACKENDS`].
    pub(super) fn listing(&self, backend: BackendKind) -> &Listing {
        let mut fresh = false;
        let listing = self.cell(backend).get_or_init(|| {
            fresh = true;
            let found = self.drivers.list(backend);
            let devices = found.devices.into_iter().enumerate();
            let mut devices: Vec<_> =
                devices.map(|(at, found)| Candidate::new(at, found)).collect();
            devices.sort_by_key(|device| Reverse(device.found.limits.compute_units));
            Listing { devices, problems: found.problems }
        });
        for problem in listing.problems.iter().filter(|problem| fresh && !is_absence(problem)) {
            self.events.emit(Event::DriverSkipped { backend, problem: problem.clone() });
        }
        listing
    }

    pub(super) fn is_listed(&self, backend: BackendKind) -> bool {
        self.cell(backend).get().is_some()
    }

    fn cell(&self, backend: BackendKind) -> &OnceLock<Listing> {
        &self.listings[usize::from(backend != GPU_BACKENDS[0])]
    }

    /// The candidates that have been listed so far.
    pub(super) fn known(&self) -> impl Iterator<Item = &Candidate> {
        let listings = self.listings.iter().filter_map(OnceLock::get);
        self.host.iter().chain(listings.flat_map(|listing| &listing.devices))
    }

    /// The candidate that `backend` was opened from.
    pub(super) fn holding(&self, backend: &Arc<dyn Backend>) -> Option<&Candidate> {
        self.known().find(|candidate| candidate.holds(backend))
    }

    /// The devices of `types`, the best first. A backend is listed only when the iterator reaches
    /// it, and only if it is `wanted`.
    pub(super) fn ranked<'a>(
        &'a self,
        types: &'a [DeviceType],
        wanted: impl Fn(BackendKind) -> bool + 'a,
    ) -> impl Iterator<Item = &'a Candidate> {
        let tiers = types.iter().flat_map(|&sort| GPU_BACKENDS.map(|backend| (sort, backend)));
        tiers.filter(move |tier| wanted(tier.1)).flat_map(|(sort, backend)| {
            let devices = self.listing(backend).devices.iter();
            devices.filter(move |device| device.found.info.device_type == sort)
        })
    }

    /// The candidate's backend, which is opened and tested the first time.
    pub(super) fn open<'a>(
        &self,
        candidate: &'a Candidate,
    ) -> Result<&'a Arc<dyn Backend>, &'a Problem> {
        if let Some(problem) = candidate.lost.get() {
            return Err(problem);
        }
        let mut fresh = false;
        let opened = candidate.opened.get_or_init(|| {
            fresh = true;
            self.drivers.open(&candidate.found, candidate.position)
        });
        if let (true, Err(problem)) = (fresh, opened) {
            let (device, problem) = (candidate.found.info.clone(), problem.clone());
            self.events.emit(Event::DeviceSkipped { device, problem });
        }
        opened.as_ref()
    }

    /// Runs the known-answer test of each operation that has not had it on this device.
    pub(super) fn test(
        &self,
        candidate: &Candidate,
        backend: &dyn Backend,
        operations: &[&'static str],
    ) -> Result<()> {
        let mut tested = candidate.tested.lock().unwrap_or_else(PoisonError::into_inner);
        operations.iter().try_for_each(|&operation| {
            if let Some((_, outcome)) = tested.iter().find(|(name, _)| *name == operation) {
                return outcome.clone();
            }
            let outcome = self.drivers.test(backend, operation);
            // Another failure, such as a lack of memory, may pass.
            let is_wrong = |error| Problem::of(error).kind == ProblemKind::SelfTestFailed;
            if outcome.as_ref().err().is_none_or(is_wrong) {
                tested.push((operation, outcome.clone()));
            }
            outcome
        })
    }

    /// Reports, once, that the machine has no GPU at all. A broken one has been reported already.
    pub(super) fn explain_missing_gpu(&self) {
        if self.explained.swap(true, Ordering::Relaxed) || self.known().any(Candidate::is_gpu) {
            return;
        }
        let listings = self.listings.iter().filter_map(OnceLock::get);
        let problems: Vec<_> = listings.flat_map(|listing| &listing.problems).collect();
        let cause = problems.iter().find(|problem| problem.kind != ProblemKind::NotBuilt);
        if let Some(&problem) = cause.filter(|_| problems.iter().all(|other| is_absence(other))) {
            self.events.emit(Event::NoGpu { problem: problem.clone() });
        }
    }

    /// The index in the report of a backend's first device.
    fn first_index(&self, backend: BackendKind) -> usize {
        let earlier = GPU_BACKENDS.into_iter().take_while(|&other| other != backend);
        self.host.len() + earlier.map(|other| self.listing(other).devices.len()).sum::<usize>()
    }

    pub(super) fn index(&self, candidate: &Candidate) -> usize {
        let is_host = self.host.iter().any(|host| std::ptr::eq(host, candidate));
        candidate.position
            + if is_host { 0 } else { self.first_index(candidate.found.info.backend) }
    }

    pub(super) fn matches(&self, choice: &DeviceChoice, candidate: &Candidate) -> bool {
        let info = &candidate.found.info;
        match choice {
            DeviceChoice::Backend(backend) => info.backend == *backend,
            DeviceChoice::Index(index) => self.index(candidate) == *index,
            DeviceChoice::Name(name) => [info.backend.name(), &info.name, &info.driver]
                .iter()
                .any(|text| mentions(text, name)),
        }
    }

    /// Whether a device of one of the [`GPU_BACKENDS`] might match. This does not list it.
    pub(super) fn might_match(&self, choice: &DeviceChoice, backend: BackendKind) -> bool {
        match choice {
            DeviceChoice::Backend(wanted) => backend == *wanted,
            DeviceChoice::Index(index) => {
                *index >= self.host.len() && *index >= self.first_index(backend)
            }
            DeviceChoice::Name(_) => true,
        }
    }
}

/// Whether a problem only means that something is not installed, which is no fault.
pub(super) fn is_absence(problem: &Problem) -> bool {
    use ProblemKind::{NoDriver, NoGpu, NoLibrary, NotBuilt};
    matches!(problem.kind, NotBuilt | NoLibrary | NoDriver | NoGpu)
}
