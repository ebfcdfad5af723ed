//! The program's consent to being run again as a probe.

use std::env;
use std::path::PathBuf;
use std::time::Duration;

use super::probe;

/// Lets an engine try each driver in a child process before it loads the driver itself.
///
/// A driver that crashes, hangs or calls `exit` takes its process with it, and no library can
/// prevent that. With isolation the child suffers that fate while listing devices, or while
/// opening one and compiling its first kernels. The engine then names the driver and goes on
/// without it. A driver that passes and crashes later still ends the program.
///
/// ```
/// use macroblock::{Engine, Isolation};
///
/// // First thing in `main`:
/// let isolation = Isolation::of_this_program();
/// let engine = Engine::builder().isolate(isolation).build()?;
/// # Ok::<(), macroblock::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Isolation {
    pub(super) program: PathBuf,
    pub(super) deadline: Duration,
}

impl Isolation {
    /// Uses the running program, with no arguments, as the child. Call this at the start of
    /// `main`: in a child it does the probing, and **ends the process** instead of returning.
    pub fn of_this_program() -> Self {
        probe::answer_if_asked();
        Self { program: env::current_exe().unwrap_or_default(), deadline: Duration::from_secs(8) }
    }

    /// Sets how long drivers may take to list their devices: 8 seconds by default, and an hour at
    /// most. Opening a device may take eight times as long.
    #[must_use]
    pub fn with_deadline(self, deadline: Duration) -> Self {
        Self { deadline: deadline.min(Duration::from_secs(3600)), ..self }
    }
}
