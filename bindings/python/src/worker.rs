//! Work without the GIL, which Ctrl-C interrupts.
//!
//! Python runs a signal's handler only on its main thread, and a search cannot stop halfway. So long
//! work gets a thread of its own. After an interrupt it ends at its next step, and nobody waits.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{Receiver, RecvTimeoutError, SyncSender, sync_channel};
use std::sync::{Arc, Mutex, PoisonError};
use std::thread;
use std::time::{Duration, Instant};

use macroblock::{Error, ErrorKind, Result};
use pyo3::exceptions::PyRuntimeError;
use pyo3::prelude::*;

use crate::errors::OrRaise;
use crate::warnings::{self, Warning};

/// Work that may take so many seconds on one core is long. A thread adds a thousandth to it.
pub const LONG: f64 = 0.2;
/// How often a caller that waits looks for signals.
const POLL: Duration = Duration::from_millis(20);
/// How long closing waits for the work to clean up.
const CLOSING: Duration = Duration::from_secs(2);
/// The most results that wait for the caller.
const AHEAD: usize = 4;

/// Runs `work`, which is guessed to take so many `seconds`.
pub fn call<T: Send + 'static>(
    py: Python<'_>,
    seconds: f64,
    work: impl FnOnce() -> Result<T> + Send + 'static,
) -> PyResult<T> {
    if seconds < LONG {
        return call_here(py, work);
    }
    Worker::start(move |sender| sender.send(work()?))?.next(py)?.ok_or_else(vanished)
}

/// Runs short `work` on the caller's thread.
pub fn call_here<T: Send>(py: Python<'_>, work: impl FnOnce() -> Result<T> + Send) -> PyResult<T> {
    let (result, warnings) = py.detach(|| warnings::during(work));
    warnings::emit(py, warnings)?;
    result.or_raise(py)
}

fn vanished() -> PyErr {
    PyRuntimeError::new_err("macroblock's thread has ended with no result; please report this")
}

/// A result, an error or the end, after the warnings that led up to it.
type Message<T> = (Vec<Warning>, Result<Option<T>>);

/// A thread that gives results in order. Dropping this tells it to stop.
pub struct Worker<T> {
    /// It is gone after the last message.
    messages: Mutex<Option<Receiver<Message<T>>>>,
    stop: Arc<AtomicBool>,
}

pub struct Sender<T> {
    messages: SyncSender<Message<T>>,
    pub stop: Arc<AtomicBool>,
}

impl<T> Sender<T> {
    /// Fails if nobody wants more.
    pub fn check(&self) -> Result<()> {
        if self.stop.load(Ordering::SeqCst) { Err(unwanted()) } else { Ok(()) }
    }

    pub fn send(&self, result: T) -> Result<()> {
        self.check()?;
        self.messages.send((warnings::take(), Ok(Some(result)))).map_err(|_| unwanted())
    }
}

fn unwanted() -> Error {
    Error::new(ErrorKind::Io, "the work was stopped")
}

impl<T: Send + 'static> Worker<T> {
    pub fn start(work: impl FnOnce(&Sender<T>) -> Result<()> + Send + 'static) -> PyResult<Self> {
        let ((messages, receiver), stop) = (sync_channel(AHEAD), Arc::default());
        let sender = Sender { messages, stop: Arc::clone(&stop) };
        thread::Builder::new().name("macroblock-call".to_owned()).spawn(move || {
            let (outcome, warnings) = warnings::during(|| work(&sender));
            let _ = sender.messages.send((warnings, outcome.map(|()| None)));
        })?;
        Ok(Self { messages: Mutex::new(Some(receiver)), stop })
    }

    /// Waits for the next result, or for the end.
    pub fn next(&self, py: Python<'_>) -> PyResult<Option<T>> {
        loop {
            match py.detach(|| self.receive()) {
                _ if self.stop.load(Ordering::SeqCst) => return Ok(None),
                Ok((warnings, result)) => {
                    // Ctrl-C reaches ffmpeg too, and the error that follows is not the cause.
                    py.check_signals()?;
                    warnings::emit(py, warnings)?;
                    return result.or_raise(py);
                }
                Err(RecvTimeoutError::Timeout) => py.check_signals()?,
                Err(RecvTimeoutError::Disconnected) => return Err(vanished()),
            }
        }
    }

    fn receive(&self) -> Result<Message<T>, RecvTimeoutError> {
        let mut messages = self.messages.lock().unwrap_or_else(PoisonError::into_inner);
        let Some(receiver) = &*messages else { return Ok((Vec::new(), Ok(None))) };
        let message = receiver.recv_timeout(POLL);
        if !matches!(message, Ok((_, Ok(Some(_)))) | Err(RecvTimeoutError::Timeout)) {
            *messages = None;
        }
        message
    }

    /// Stops the work, and gives it some time to end its children and remove its files.
    pub fn close(&self, py: Python<'_>) {
        self.stop.store(true, Ordering::SeqCst);
        let started = Instant::now();
        py.detach(|| {
            while started.elapsed() < CLOSING {
                if !matches!(self.receive(), Ok((_, Ok(Some(_)))) | Err(RecvTimeoutError::Timeout))
                {
                    return;
                }
            }
            *self.messages.lock().unwrap_or_else(PoisonError::into_inner) = None;
        });
    }
}

impl<T> Drop for Worker<T> {
    fn drop(&mut self) {
        self.stop.store(true, Ordering::SeqCst);
    }
}
