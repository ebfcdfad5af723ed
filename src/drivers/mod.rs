//! Listing and opening the devices of the backends that load a driver.

mod backends;
mod isolation;
mod nodes;
mod probe;
mod screening;
mod verdicts;

use std::sync::{Arc, OnceLock};
use std::thread;

pub use isolation::Isolation;
use macroblock_core::discovery::{Discovery, FoundDevice, Problem, ProblemKind};
use macroblock_core::{Backend, BackendKind, DeviceType, Result};
use macroblock_gpu::Cache;
use macroblock_threads::Threads;
use probe::{Probe, Question};
use screening::Screening;
use verdicts::Verdicts;

/// Opening a device may compile kernels, so it gets this many times as long as listing does.
const OPENING_DEADLINES: u32 = 8;

/// How an engine reaches drivers.
pub(crate) struct Drivers {
    isolation: Option<Isolation>,
    cache: Option<Cache>,
    threads: Threads,
    /// For OpenCL and for wgpu.
    screenings: [OnceLock<Screening>; 2],
}

pub(crate) fn is_gpu(found: &FoundDevice) -> bool {
    matches!(found.info.device_type, DeviceType::DiscreteGpu | DeviceType::IntegratedGpu)
}

impl Drivers {
    pub(crate) fn new(
        isolation: Option<Isolation>,
        cache: Option<Cache>,
        threads: Threads,
    ) -> Self {
        Self { isolation, cache, threads, screenings: Default::default() }
    }

    /// Screens several backends at once, so that their deadlines do not add up.
    pub(crate) fn screen(&self, backends: impl Iterator<Item = BackendKind>) {
        if self.isolation.is_some() {
            thread::scope(|scope| {
                for backend in backends {
                    // Without a thread, the backend is screened when it is listed.
                    let _ =
                        thread::Builder::new().spawn_scoped(scope, move || self.screening(backend));
                }
            });
        }
    }

    fn screening(&self, backend: BackendKind) -> &Screening {
        self.screenings[usize::from(backend == BackendKind::Wgpu)].get_or_init(|| {
            let isolation = self.isolation.as_ref().filter(|_| backends::is_built(backend));
            isolation.map_or_else(Screening::default, |isolation| {
                screening::screen(isolation, backend, &self.verdicts())
            })
        })
    }

    fn verdicts(&self) -> Verdicts<'_> {
        Verdicts::new(self.cache.as_ref().filter(|_| self.isolation.is_some()))
    }

    /// The backend's devices, with the likeliest reason first if there is no GPU among them.
    pub(crate) fn list(&self, backend: BackendKind) -> Discovery {
        let Screening { skipped, fatal, problems } = self.screening(backend);
        let mut found = Discovery::default();
        if !fatal {
            let question = Question::listing(backend, skipped);
            found = self.verdicts().withdraw_during(&question, || backends::list(backend, skipped));
        }
        found.problems.splice(0..0, problems.iter().cloned());
        if backends::is_built(backend) && !found.devices.iter().any(is_gpu) {
            found.problems.splice(0..0, nodes::denied());
            if found.problems.is_empty() {
                found.problems.push(only_software(backend, &found));
            }
        }
        found
    }

    /// Opens and tests the device at `position` in its backend's list.
    pub(crate) fn open(
        &self,
        found: &FoundDevice,
        position: usize,
    ) -> Result<Arc<dyn Backend>, Problem> {
        if let Some(problem) = &found.problem {
            return Err(problem.clone());
        }
        let (backend, verdicts) = (found.info.backend, self.verdicts());
        let question = Question::opening(found, position, &self.screening(backend).skipped);
        if let Some(isolation) = self.isolation.as_ref().filter(|_| !verdicts.is_good(&question)) {
            let time = isolation.deadline.saturating_mul(OPENING_DEADLINES);
            match Probe::start(&isolation.program, &question, self.cache.as_ref(), time).finish() {
                // A failure that the child survived happens again here, with its message.
                Ok(answer) => verdicts.remember(&question, &answer),
                Err(failure) => {
                    let driver = &found.info.driver;
                    let reason = format!(
                        "the driver {driver} {failure} while opening the device and compiling kernels"
                    );
                    let remedy = "update or reinstall that driver";
                    return Err(Problem::new(ProblemKind::DriverCrash, reason, remedy));
                }
            }
        }
        verdicts.withdraw_during(&question, || {
            backends::open(backend, position, self.cache.as_ref(), &self.threads)
        })
    }

    /// Runs the known-answer test of one operation, unless an earlier process saw it pass.
    pub(crate) fn test(&self, backend: &dyn Backend, operation: &str) -> Result<()> {
        let verdicts = Verdicts::new(self.cache.as_ref());
        verdicts.test_once(backend.info(), operation, || backends::test(backend, operation))
    }
}

fn only_software(backend: BackendKind, found: &Discovery) -> Problem {
    let names: Vec<_> = found.devices.iter().map(|device| &*device.info.name).collect();
    let reason = format!("{backend} finds no GPU, only {}", names.join(" and "));
    let remedy = "if the machine has a GPU, install its driver, or give the container the GPU";
    Problem::new(ProblemKind::NoGpu, reason, remedy)
}
