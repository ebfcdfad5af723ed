//! The flags of every command, most of which choose where work runs.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Mutex, OnceLock, PoisonError, mpsc};
use std::time::Duration;
use std::{env, thread};

use macroblock::{
    BackendKind, DeviceChoice, DeviceInfo, DeviceReport, Engine, EngineBuilder, Event, Isolation,
};

use crate::console;
use crate::failure::Outcome;

/// A choice that matches nothing.
const NO_DEVICE: DeviceChoice = DeviceChoice::Index(usize::MAX);

/// The engines that commands have opened. They outlive the command, so that it does not wait for them.
static OPENED: Mutex<Vec<Engine>> = Mutex::new(Vec::new());

/// Whether a device was left to open by itself.
static IS_LEFT_OPENING: AtomicBool = AtomicBool::new(false);

/// How drivers are probed.
static ISOLATION: OnceLock<Isolation> = OnceLock::new();

pub type Opener = Box<dyn FnOnce() -> macroblock::Result<Engine> + Send>;

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum BackendChoice {
    Auto,
    Scalar,
    Cpu,
    Opencl,
    Wgpu,
}

#[derive(Clone, clap::Args)]
#[command(next_help_heading = "Everywhere")]
pub struct EngineArgs {
    /// Where the work runs; only `auto` falls back
    #[arg(long, global = true, value_name = "NAME", default_value = "auto")]
    pub backend: BackendChoice,
    /// A device's number in `macroblock devices`, or part of its name
    #[arg(long, global = true, value_name = "N|NAME", value_parser = clap::builder::NonEmptyStringValueParser::new())]
    pub device: Option<String>,
    /// Host threads; 0 is one for each core [default: 0]
    #[arg(long, global = true, value_name = "N", value_parser = clap::value_parser!(u16).range(..=1024))]
    pub threads: Option<u16>,
    /// Fail if a picture of the input is lost or damaged, instead of going on
    #[arg(long, global = true)]
    pub strict: bool,
}

/// Must be the first call of a run.
pub fn prepare(isolation: Isolation) {
    // Mesa's layer for choosing a display GPU prints errors where there is no desktop session.
    if cfg!(target_os = "linux") && env::var_os("XDG_RUNTIME_DIR").unwrap_or_default().is_empty() {
        #[allow(unsafe_code)]
        // SAFETY: There is no other thread yet.
        unsafe {
            env::set_var("NODEVICE_SELECT", "1");
        }
    }
    ISOLATION.get_or_init(|| isolation);
}

/// Must be the last call of a run. Says whether a GPU that was never used is still starting.
pub fn abandon_all() -> bool {
    let engines = std::mem::take(&mut *OPENED.lock().unwrap_or_else(PoisonError::into_inner));
    let starting = engines.into_iter().map(Engine::abandon).filter(|&is_starting| is_starting);
    starting.count() > 0 || IS_LEFT_OPENING.load(Relaxed)
}

/// Opens a device, unless that takes longer than `time`. The first time, a child process compiles
/// its kernels, and ends with this one.
pub fn open_within(time: Duration, open: Opener) -> Option<macroblock::Result<Engine>> {
    let (sender, opened) = mpsc::channel();
    match thread::Builder::new().spawn(move || drop(sender.send(open()))) {
        Ok(_) => {
            opened.recv_timeout(time).inspect_err(|_| IS_LEFT_OPENING.store(true, Relaxed)).ok()
        }
        Err(error) => Some(Err(error.into())),
    }
}

impl EngineArgs {
    /// The number of threads that `--threads` stands for.
    pub fn thread_count(&self) -> usize {
        let cores = || std::thread::available_parallelism().map_or(1, usize::from);
        self.threads.filter(|&threads| threads > 0).map_or_else(cores, usize::from)
    }

    /// What the flags describe, with its events going to standard error.
    pub fn builder(&self) -> EngineBuilder {
        let backend = match self.backend {
            BackendChoice::Auto => None,
            BackendChoice::Scalar => Some(BackendKind::Scalar),
            BackendChoice::Cpu => Some(BackendKind::Cpu),
            BackendChoice::Opencl => Some(BackendKind::OpenCl),
            BackendChoice::Wgpu => Some(BackendKind::Wgpu),
        };
        let device = self.device.as_deref().map(device_choice);
        let builder = Engine::builder().threads(self.threads.unwrap_or(0).into()).on_event(show);
        let builder = builder.user_settings(ISOLATION.get().cloned());
        backend
            .map(DeviceChoice::from)
            .into_iter()
            .chain(device)
            .fold(builder, EngineBuilder::require)
    }

    /// The engine that the flags describe.
    pub fn open(&self) -> Outcome<Engine> {
        let engine = self.builder().build()?;
        OPENED.lock().unwrap_or_else(PoisonError::into_inner).push(engine.clone());
        Ok(engine)
    }

    /// The device that does what no backend is needed for. Asking the engine would start a GPU.
    pub fn host(&self) -> Outcome<DeviceInfo> {
        let builder = Engine::builder().threads(self.threads.unwrap_or(0).into());
        Ok(builder.require(BackendKind::Cpu).build()?.device())
    }

    /// Each device that the flags allow, with its engine or the reason why it has none.
    pub fn try_each(&self) -> Outcome<Vec<(DeviceInfo, macroblock::Result<Engine>)>> {
        let each = self.builder().build_each();
        if each.is_empty() {
            // Only building says why nothing matches.
            self.builder().on_event(|_| ()).build()?;
        }
        Ok(each)
    }

    /// The same devices, each with a function that opens it. Opening all of them can take long.
    pub fn list(&self) -> Outcome<Vec<(DeviceInfo, Opener)>> {
        if self.backend != BackendChoice::Auto || self.device.is_some() {
            let opened = |(info, engine)| (info, Box::new(move || engine) as Opener);
            return Ok(self.try_each()?.into_iter().map(opened).collect());
        }
        // A report opens only the devices that are allowed, and lists the others.
        let report = self.builder().require(NO_DEVICE).report();
        let later = |device: DeviceReport| {
            let builder = self.builder().on_event(|_| ()).require(device.index);
            (device.info, Box::new(move || builder.build()) as Opener)
        };
        Ok(report.devices.into_iter().map(later).collect())
    }
}

/// Cards are known by numbers such as 4090 too, and no machine has that many devices.
fn device_choice(text: &str) -> DeviceChoice {
    text.parse().ok().filter(|&index| index < 100).map_or_else(|| text.into(), DeviceChoice::Index)
}

fn show(event: &Event) {
    match event {
        Event::NoGpu { .. } => console::note(format!("note: {event}")),
        _ => console::warn(event),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_device_that_is_still_opening_makes_the_process_end_at_once() {
        assert!(open_within(Duration::MAX, Box::new(|| Ok(Engine::new()))).is_some());
        assert!(!abandon_all());
        let (_release, held) = mpsc::channel::<()>();
        let stuck = move || {
            let _ = held.recv();
            Ok(Engine::new())
        };
        assert!(open_within(Duration::ZERO, Box::new(stuck)).is_none() && abandon_all());
    }
}
