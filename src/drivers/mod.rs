//! Listing and opening the devices of the backends that load a driver.

mod backends;
mod fork;
mod isolation;
mod nodes;
mod probe;
mod screening;
mod user_settings;
mod verdicts;

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, OnceLock};
use std::thread;
use std::time::Instant;

pub(crate) use backends::is_built;
pub use fork::has_inherited_drivers;
pub use isolation::Isolation;
use macroblock_core::discovery::{Discovery, FoundDevice, Problem, ProblemKind};
use macroblock_core::{Backend, BackendKind, DeviceType, Error, ErrorKind, Result};
use macroblock_gpu::{Cache, lock};
use macroblock_threads::Threads;
use probe::{Prober, Question};
use screening::Screening;
use verdicts::Verdicts;

/// Opening a device may compile kernels, so it gets this many times as long as listing does.
const OPENING_DEADLINES: u32 = 8;

/// How an engine reaches drivers.
pub(crate) struct Drivers {
    prober: Option<Prober>,
    cache: Option<Cache>,
    threads: Threads,
    /// For OpenCL and for wgpu.
    screenings: [OnceLock<Screening>; 2],
    /// The verdicts that are out of the cache while their drivers load, and since when.
    withdrawn: Mutex<Vec<(Question, String, Instant)>>,
    is_stopped: AtomicBool,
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
        let prober = isolation.map(|own| Prober::new(own.program, own.arguments, own.deadline));
        let (screenings, withdrawn, is_stopped) = Default::default();
        Self { prober, cache, threads, screenings, withdrawn, is_stopped }
    }

    pub(crate) fn cache(&self) -> Option<&Cache> {
        self.cache.as_ref()
    }

    /// Kills the probes. From now on nothing is loaded, opened or tested.
    pub(crate) fn stop(&self) {
        self.is_stopped.store(true, Ordering::SeqCst);
        self.prober.as_ref().inspect(|prober| prober.stop());
    }

    fn is_stopped(&self) -> bool {
        self.is_stopped.load(Ordering::SeqCst)
    }

    /// Fails once the drivers have been stopped.
    pub(crate) fn check_wanted(&self) -> Result<()> {
        match self.is_stopped() {
            true => Err(Error::new(ErrorKind::Unavailable, "the engine has been dropped")),
            false => Ok(()),
        }
    }

    /// Runs `work` with a verdict withdrawn. If a driver ends the process after all, the next run
    /// probes it again.
    fn without_verdict<T>(&self, question: &Question, work: impl FnOnce() -> T) -> T {
        let Some(verdict) = self.verdicts().withdraw(question) else { return work() };
        lock(&self.withdrawn).push((question.clone(), verdict.clone(), Instant::now()));
        let result = work();
        self.verdicts().restore(question, &verdict);
        lock(&self.withdrawn).retain(|withdrawn| withdrawn.0 != *question);
        result
    }

    /// For a process that ends while a driver loads. That is no crash, unless the driver has hung.
    pub(crate) fn restore_verdicts(&self) {
        for (question, verdict, since) in &*lock(&self.withdrawn) {
            if self.prober.as_ref().is_some_and(|prober| since.elapsed() < prober.deadline) {
                self.verdicts().restore(question, verdict);
            }
        }
    }

    /// Screens several backends at once, so that their deadlines do not add up.
    pub(crate) fn screen(&self, backends: impl Iterator<Item = BackendKind>) {
        if self.prober.is_some() {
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
            let prober =
                self.prober.as_ref().filter(|_| is_built(backend) && !has_inherited_drivers());
            prober.map_or_else(Screening::default, |prober| {
                screening::screen(prober, backend, &self.verdicts())
            })
        })
    }

    fn verdicts(&self) -> Verdicts<'_> {
        Verdicts::new(self.cache.as_ref().filter(|_| self.prober.is_some()))
    }

    /// The backend's devices, with the likeliest reason first if there is no GPU among them.
    pub(crate) fn list(&self, backend: BackendKind) -> Discovery {
        let Screening { skipped, fatal, problems } = self.screening(backend);
        let mut found = Discovery::default();
        if !fatal && !self.is_stopped() {
            let question = Question::listing(backend, skipped);
            found = self.without_verdict(&question, || backends::list(backend, skipped));
        }
        found.problems.splice(0..0, problems.iter().cloned());
        if is_built(backend) && !found.devices.iter().any(is_gpu) {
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
        if let Some(prober) = self.prober.as_ref().filter(|_| !verdicts.is_good(&question)) {
            let time = prober.deadline.saturating_mul(OPENING_DEADLINES);
            match prober.start(&question, self.cache.as_ref(), time).finish() {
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
        self.check_wanted().map_err(|error| Problem::of(&error))?;
        self.without_verdict(&question, || {
            backends::open(backend, position, self.cache.as_ref(), &self.threads)
        })
    }

    /// Runs the known-answer test of one operation, unless an earlier process saw it pass.
    pub(crate) fn test(&self, backend: &dyn Backend, operation: &str) -> Result<()> {
        self.check_wanted()?;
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
