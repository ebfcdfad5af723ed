//! Every device that was found or missed, with reasons.

use macroblock_core::discovery::{DeviceLimits, Problem, ProblemKind};
use macroblock_core::{BackendKind, DeviceInfo, DeviceType, FrameFormat};

use super::devices::{Candidate, GPU_BACKENDS};
use super::selector::Selector;

/// What an engine knows about the machine. See [`Engine::report`](crate::Engine::report).
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Report {
    /// Every device, in the order of their indices.
    pub devices: Vec<DeviceReport>,
    /// Why a backend may have fewer devices, or less hardware, than the machine does.
    pub problems: Vec<(BackendKind, Problem)>,
}

impl Report {
    /// The device that does the largest jobs, if any device can.
    pub fn chosen(&self) -> Option<&DeviceReport> {
        self.devices.iter().find(|device| device.status == DeviceStatus::Chosen)
    }
}

/// One device of a [`Report`].
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct DeviceReport {
    /// 0 is `scalar` and 1 is `cpu`; OpenCL's devices follow, and then wgpu's. The devices of a
    /// backend that is excluded as a whole are not counted.
    pub index: usize,
    /// Its backend, name, type and driver.
    pub info: DeviceInfo,
    /// The OpenCL platform or the graphics interface; empty for the host.
    pub platform: String,
    /// What it has room for.
    pub limits: DeviceLimits,
    /// Whether [`Search::Hardware`](crate::Search::Hardware) runs on its Intel VME.
    pub hardware_search: bool,
    /// Whether it is used.
    pub status: DeviceStatus,
    /// Why it has that status.
    pub reason: String,
    /// What would get it used; empty for the chosen device.
    pub remedy: String,
}

/// Whether a device is used.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum DeviceStatus {
    /// It does the largest jobs, and holds resident planes.
    Chosen,
    /// It opened and passed its test, but another device ranks higher.
    Usable,
    /// The caller ruled it out, so it was not opened.
    Excluded,
    /// It cannot be used.
    Failed(ProblemKind),
}

impl Selector {
    pub(crate) fn report(&self) -> Report {
        let candidates = self.list_all();
        for candidate in candidates.iter().filter(|candidate| self.allows(candidate)) {
            if let Ok(backend) = self.devices.open(candidate) {
                self.passes_or_is_given_up(backend);
            }
        }
        let chosen = match self.is_fixed() {
            true => self.best_allowed().ok(),
            false => Some(self.resident()),
        };
        let devices = candidates.iter().map(|candidate| {
            self.describe(candidate, chosen.as_ref().is_some_and(|chosen| candidate.holds(chosen)))
        });
        let listed = GPU_BACKENDS.into_iter().filter(|&backend| self.devices.is_listed(backend));
        let problems = listed.flat_map(|backend| {
            self.devices
                .listing(backend)
                .problems
                .iter()
                .map(move |problem| (backend, problem.clone()))
        });
        let problems = problems.chain(candidates.iter().filter_map(|c| self.broken_hardware(c)));
        Report { devices: devices.collect(), problems: problems.collect() }
    }

    /// Why a usable device that advertises Intel VME does not offer it.
    fn broken_hardware(&self, candidate: &Candidate) -> Option<(BackendKind, Problem)> {
        let info = &candidate.found.info;
        let advertised = candidate.found.hardware_search && self.allows(candidate);
        let backend = advertised.then(|| self.devices.open(candidate))?.ok()?;
        let smallest = FrameFormat::new(1, 1, 8).ok()?;
        let error = backend.motion()?.check_hardware_search(smallest).err()?;
        let mut problem = Problem::of(&error);
        problem.reason = format!("{info}: {error}");
        Some((info.backend, problem))
    }

    fn describe(&self, candidate: &Candidate, chosen: bool) -> DeviceReport {
        let (found, index) = (&candidate.found, self.devices.index(candidate));
        let ask = || format!("to use it for everything, ask for device {index}");
        let opened = self.allows(candidate).then(|| self.devices.open(candidate));
        let (status, reason, remedy) = match opened {
            None => (DeviceStatus::Excluded, "it is not among the devices asked for".into(), ask()),
            Some(Err(problem)) => {
                (DeviceStatus::Failed(problem.kind), problem.reason.clone(), problem.remedy.clone())
            }
            Some(Ok(_)) if chosen => {
                (DeviceStatus::Chosen, self.why_chosen(candidate).into(), String::new())
            }
            Some(Ok(_)) => (DeviceStatus::Usable, why_not(&found.info).into(), ask()),
        };
        let hardware_search = match opened {
            Some(Ok(backend)) => backend.motion().is_some_and(|m| m.has_hardware_search()),
            _ => found.hardware_search,
        };
        let (info, platform, limits) = (found.info.clone(), found.platform.clone(), found.limits);
        DeviceReport { index, info, platform, limits, hardware_search, status, reason, remedy }
    }

    fn why_chosen(&self, candidate: &Candidate) -> &'static str {
        if self.is_fixed() || self.preference(candidate).is_some() {
            "it is the best of the devices asked for"
        } else if candidate.is_gpu() {
            "it is the best GPU; jobs too small to gain from it stay on the host"
        } else {
            "no GPU is usable"
        }
    }
}

fn why_not(info: &DeviceInfo) -> &'static str {
    match (info.backend, info.device_type) {
        (BackendKind::Scalar, _) => "it is the slow reference for the other backends",
        (_, DeviceType::Cpu) => "it takes the small jobs, and any that a GPU fails",
        (_, DeviceType::Software) => "it runs on the processor, where the cpu backend is faster",
        (_, DeviceType::DiscreteGpu | DeviceType::IntegratedGpu) => {
            "another device ranks higher: discrete before integrated, OpenCL before wgpu, and \
             then the larger"
        }
        _ => "it is not known to be a GPU",
    }
}
