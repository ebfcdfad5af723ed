//! Telling the caller when work does not run where it might have.

use std::fmt;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, PoisonError};

use macroblock_core::discovery::Problem;
use macroblock_core::{BackendKind, DeviceInfo};

/// More events than this are still reported, but perhaps more than once.
const REMEMBERED: usize = 64;

/// Something that an engine worked around. Each is reported once, to the
/// [listener](crate::EngineBuilder::on_event) or else to the `log` crate. It displays as a sentence.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Event {
    /// A driver is broken or out of reach, so its devices were left out.
    #[non_exhaustive]
    DriverSkipped {
        /// The backend that would have used it.
        backend: BackendKind,
        /// What is wrong, and what to do.
        problem: Problem,
    },
    /// A device did not open, or failed its known-answer test.
    #[non_exhaustive]
    DeviceSkipped {
        /// The device.
        device: DeviceInfo,
        /// What is wrong, and what to do.
        problem: Problem,
    },
    /// A GPU would have been faster, and none is installed.
    #[non_exhaustive]
    NoGpu {
        /// The likeliest cause. The [report](crate::Engine::report) has them all.
        problem: Problem,
    },
    /// Work that failed on one device is being redone on another.
    #[non_exhaustive]
    FellBack {
        /// The device that failed.
        from: DeviceInfo,
        /// The device that took over.
        to: DeviceInfo,
        /// The error's message.
        reason: String,
    },
    /// [`Search::Hardware`](crate::Search::Hardware) was asked for, and an exhaustive search of
    /// the same window ran in its place.
    #[non_exhaustive]
    NoHardwareSearch {
        /// The device that ran it.
        device: DeviceInfo,
        /// Why its hardware did not.
        reason: String,
    },
}

impl Event {
    /// Two backends can trip over the same thing, such as a device node.
    fn repeats(&self, earlier: &Self) -> bool {
        match (self, earlier) {
            (Self::DriverSkipped { problem, .. }, Self::DriverSkipped { problem: known, .. }) => {
                problem == known
            }
            _ => self == earlier,
        }
    }
}

impl fmt::Display for Event {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::DriverSkipped { backend, problem } => write!(f, "{backend}: {problem}"),
            Self::DeviceSkipped { device, problem } => write!(f, "{device} is not used: {problem}"),
            Self::NoGpu { problem } => write!(f, "no GPU is used: {problem}"),
            Self::FellBack { from, to, reason } => {
                write!(f, "{to} takes over from {from}, and nothing is lost: {reason}")
            }
            Self::NoHardwareSearch { device, reason } => write!(
                f,
                "{device} runs an exhaustive search of the same window in place of the hardware \
                 search, because {reason}"
            ),
        }
    }
}

pub(crate) type Listener = Arc<dyn Fn(&Event) + Send + Sync>;

/// Where an engine's events go.
#[derive(Default)]
pub(crate) struct Events {
    listener: Option<Listener>,
    emitted: Mutex<Vec<Event>>,
    is_muted: AtomicBool,
}

impl Events {
    pub(crate) fn new(listener: Option<Listener>) -> Self {
        Self { listener, ..Self::default() }
    }

    /// Reports nothing more. What fails because the engine is closing is no fault of a driver.
    pub(super) fn mute(&self) {
        self.is_muted.store(true, Ordering::SeqCst);
    }

    /// Reports an event that is new. The listener may use the engine, so no lock may be held.
    pub(crate) fn emit(&self, event: Event) {
        {
            let mut emitted = self.emitted.lock().unwrap_or_else(PoisonError::into_inner);
            let is_known = emitted.iter().any(|earlier| event.repeats(earlier));
            if is_known || self.is_muted.load(Ordering::SeqCst) {
                return;
            }
            if emitted.len() < REMEMBERED {
                emitted.push(event.clone());
            }
        }
        match (&self.listener, &event) {
            (Some(listener), _) => listener(&event),
            (None, Event::NoGpu { .. }) => log::info!("{event}"),
            (None, _) => log::warn!("{event}"),
        }
    }
}
