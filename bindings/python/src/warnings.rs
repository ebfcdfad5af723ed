//! What the library logs, kept until the call that caused it can warn in Python.

use std::cell::RefCell;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, PoisonError};

use pyo3::prelude::*;

/// The name of a class in `macroblock._errors`, and the message.
pub struct Warning(&'static str, String);

thread_local! {
    /// It is there while the thread works for a call.
    static OWN: RefCell<Option<Vec<Warning>>> = const { RefCell::new(None) };
}

/// Those of the engine's own threads, which go with whichever call returns next.
static STRAY: Mutex<Vec<Warning>> = Mutex::new(Vec::new());
static HAS_STRAY: AtomicBool = AtomicBool::new(false);

struct Collector;

impl log::Log for Collector {
    fn enabled(&self, metadata: &log::Metadata<'_>) -> bool {
        metadata.target().starts_with("macroblock")
    }

    fn log(&self, record: &log::Record<'_>) {
        let class = match record.target().split("::").nth(1) {
            Some("select" | "drivers") => "FallbackWarning",
            _ if record.target().ends_with("::damage") => "DamageWarning",
            _ => "MacroblockWarning",
        };
        if self.enabled(record.metadata()) {
            add(Warning(class, record.args().to_string()));
        }
    }

    fn flush(&self) {}
}

pub fn install() {
    if log::set_logger(&Collector).is_ok() {
        log::set_max_level(log::LevelFilter::Warn);
    }
}

pub fn damage(message: String) {
    add(Warning("DamageWarning", message));
}

pub fn fallback(message: String) {
    add(Warning("FallbackWarning", message));
}

fn add(warning: Warning) {
    OWN.with_borrow_mut(|own| match own {
        Some(own) => own.push(warning),
        None => {
            STRAY.lock().unwrap_or_else(PoisonError::into_inner).push(warning);
            HAS_STRAY.store(true, Ordering::Release);
        }
    });
}

/// Runs `work`, and gives the warnings that it has not [taken](take) itself.
pub fn during<T>(work: impl FnOnce() -> T) -> (T, Vec<Warning>) {
    OWN.set(Some(Vec::new()));
    (work(), OWN.take().unwrap_or_default())
}

pub fn take() -> Vec<Warning> {
    OWN.with_borrow_mut(|own| own.as_mut().map(std::mem::take).unwrap_or_default())
}

/// Fails if Python's filters make an error of one.
pub fn emit(py: Python<'_>, mut warnings: Vec<Warning>) -> PyResult<()> {
    // After a fork, the lock may belong to a thread that is gone.
    if HAS_STRAY.load(Ordering::Acquire)
        && let Ok(mut stray) = STRAY.try_lock()
    {
        HAS_STRAY.store(false, Ordering::Release);
        warnings.append(&mut stray);
    }
    for Warning(class, message) in warnings {
        py.import("macroblock._errors")?.call_method1("warn", (class, message))?;
    }
    Ok(())
}
