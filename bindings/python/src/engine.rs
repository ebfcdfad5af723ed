//! The engine, which each process opens for itself, and its drivers.

use std::ffi::OsString;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use macroblock::{
    BackendKind, DeviceChoice, DeviceInfo, DeviceReport, DeviceStatus, DeviceType, EngineBuilder,
    Isolation, has_inherited_drivers,
};
use pyo3::prelude::*;
use pyo3::types::PyDict;

use crate::keywords::{Keywords, refusal};
use crate::process::PerProcess;
use crate::spares::Spares;
use crate::warnings;
use crate::worker::{LONG, call};

const BACKENDS: &[(&str, Option<BackendKind>)] = &[
    ("auto", None),
    ("scalar", Some(BackendKind::Scalar)),
    ("cpu", Some(BackendKind::Cpu)),
    ("opencl", Some(BackendKind::OpenCl)),
    ("wgpu", Some(BackendKind::Wgpu)),
];
const MAX_THREADS: usize = 1024;

#[pyclass(frozen, module = "macroblock._native")]
pub struct Engine {
    settings: Settings,
    /// It is locked only with the GIL, so a fork never finds it locked.
    open: Mutex<Option<PerProcess<Open>>>,
}

#[derive(Clone)]
struct Settings {
    required: Vec<DeviceChoice>,
    threads: usize,
    isolation: Option<Isolation>,
}

/// An engine of this process.
#[derive(Clone)]
pub struct Open {
    pub engine: macroblock::Engine,
    pub spares: Arc<Spares>,
    /// About how many times as long its work takes as that of one core of `cpu`.
    slowness: f64,
}

impl Open {
    /// A guess at the time of work that takes so many `nanoseconds` for each of its `pixels`.
    pub fn seconds(&self, pixels: usize, nanoseconds: f64) -> f64 {
        pixels as f64 * nanoseconds * self.slowness * 1e-9
    }
}

impl Settings {
    fn builder(&self) -> EngineBuilder {
        let builder = macroblock::Engine::builder().threads(self.threads);
        let builder = builder.user_settings(self.isolation.clone());
        self.required.iter().cloned().fold(builder, EngineBuilder::require)
    }

    fn may_load_drivers(&self) -> bool {
        let is_host = |choice: &DeviceChoice| {
            matches!(
                choice,
                DeviceChoice::Backend(BackendKind::Scalar | BackendKind::Cpu)
                    | DeviceChoice::Index(0 | 1)
            )
        };
        !self.required.is_empty() && !self.required.iter().any(is_host)
    }

    fn open(mut self) -> macroblock::Result<Open> {
        let engine = match self.builder().build() {
            // The same engine worked in the parent, and a worker that fails would end its job.
            Err(_) if has_inherited_drivers() && self.may_load_drivers() => {
                // This warning takes the place of those of the attempt.
                warnings::take();
                warnings::fallback(
                    "cpu does the work, with the same results: GPU drivers do not survive fork. \
                     Start the process with `spawn` to use the GPU"
                        .to_owned(),
                );
                self.required = vec![BackendKind::Cpu.into()];
                self.builder().build()
            }
            engine => engine,
        }?;
        // Asking an engine that chooses by itself would start a GPU.
        let device = (!self.required.is_empty()).then(|| engine.device());
        let is_slow = device.is_some_and(|device| {
            device.backend == BackendKind::Scalar || device.device_type == DeviceType::Software
        });
        Ok(Open { engine, spares: Arc::default(), slowness: if is_slow { 200.0 } else { 1.0 } })
    }
}

fn isolation(command: Vec<OsString>) -> Option<Isolation> {
    command.split_first().map(|(program, arguments)| Isolation::of_command(program, arguments))
}

impl Engine {
    fn slot(&self) -> MutexGuard<'_, Option<PerProcess<Open>>> {
        self.open.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn current(&self) -> Option<Open> {
        self.slot().as_ref().and_then(PerProcess::get).cloned()
    }

    pub fn get(&self, py: Python<'_>) -> PyResult<Open> {
        if let Some(open) = self.current() {
            return Ok(open);
        }
        let settings = self.settings.clone();
        let seconds = if settings.may_load_drivers() { LONG } else { 0.0 };
        let open = call(py, seconds, || settings.open())?;
        // Another thread may have been quicker.
        Ok(self.current().unwrap_or_else(|| {
            *self.slot() = Some(PerProcess::new(open.clone()));
            open
        }))
    }
}

type Device = (&'static str, String, &'static str, String);

fn describe(info: DeviceInfo) -> Device {
    (info.backend.name(), info.name, info.device_type.name(), info.driver)
}

#[pymethods]
impl Engine {
    /// `probe` is the command that tries drivers, or empty. Nothing is opened yet.
    #[new]
    fn new(options: &Bound<'_, PyDict>, probe: Vec<OsString>) -> PyResult<Self> {
        let mut keywords = Keywords::new(options)?;
        let backend = keywords.choice("backend", BACKENDS)?.flatten();
        let mut required = Vec::from_iter(backend.map(DeviceChoice::from));
        if let Some(device) = keywords.object("device") {
            let name = || device.extract::<String>().ok().filter(|name| !name.is_empty());
            let choice = device.extract().ok().map(DeviceChoice::Index);
            let wanted = || refusal("device", "a number, or part of a name", &device);
            required.push(choice.or_else(|| name().map(DeviceChoice::Name)).ok_or_else(wanted)?);
        }
        let threads = keywords.object("threads").map_or(Ok(0), |given| {
            let threads = given.extract().ok().filter(|&threads| threads <= MAX_THREADS);
            threads.ok_or_else(|| refusal("threads", format!("from 0 to {MAX_THREADS}"), &given))
        })?;
        keywords.finish()?;
        let settings = Settings { required, threads, isolation: isolation(probe) };
        Ok(Self { settings, open: Mutex::default() })
    }

    fn open(&self, py: Python<'_>) -> PyResult<()> {
        self.get(py).map(drop)
    }

    /// Waits for a driver that is still loading. The next call opens the engine again.
    fn close(&self, py: Python<'_>) {
        let open = self.slot().take();
        py.detach(|| drop(open));
    }

    fn device(&self, py: Python<'_>) -> PyResult<Device> {
        let Open { engine, .. } = self.get(py)?;
        call(py, LONG, move || Ok(describe(engine.device())))
    }

    fn last_device(&self) -> Option<Device> {
        self.current()?.engine.last_device().map(describe)
    }
}

#[derive(IntoPyObject)]
pub struct Listed {
    index: usize,
    info: Device,
    platform: String,
    memory_bytes: u64,
    vme: bool,
    status: &'static str,
    problem: Option<&'static str>,
    reason: String,
    remedy: String,
}

type Missed = (&'static str, &'static str, String, String);

fn list(device: DeviceReport) -> Listed {
    let (status, problem) = match device.status {
        DeviceStatus::Chosen => ("chosen", None),
        DeviceStatus::Usable => ("usable", None),
        DeviceStatus::Failed(kind) => ("failed", Some(kind.name())),
        _ => ("excluded", None),
    };
    let DeviceReport {
        index, info, platform, limits, hardware_search: vme, reason, remedy, ..
    } = device;
    let (info, memory_bytes) = (describe(info), limits.memory_bytes);
    Listed { index, info, platform, memory_bytes, vme, status, problem, reason, remedy }
}

#[pyfunction]
pub fn devices(py: Python<'_>, engine: &Engine) -> PyResult<(Vec<Listed>, Vec<Missed>)> {
    // The report holds all that the events would say.
    let builder = engine.settings.builder().on_event(|_| ());
    call(py, LONG, || {
        let report = builder.report();
        let missed = report.problems.into_iter().map(|(backend, problem)| {
            (backend.name(), problem.kind.name(), problem.reason, problem.remedy)
        });
        Ok((report.devices.into_iter().map(list).collect(), missed.collect()))
    })
}

#[pyfunction]
pub fn answer_probe() {
    Isolation::answer_probe();
}

#[pyfunction]
pub fn run_command(
    py: Python<'_>,
    arguments: Vec<OsString>,
    program: OsString,
    probe_arguments: Vec<OsString>,
) -> u8 {
    py.detach(|| macroblock_cli::run(arguments, Isolation::of_command(program, probe_arguments)))
}
