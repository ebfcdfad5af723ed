//! The command that an engine runs to probe a driver.

use std::env;
use std::ffi::OsString;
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
    pub(super) arguments: Vec<OsString>,
    pub(super) deadline: Duration,
}

impl Isolation {
    /// Uses the running program, with no arguments, as the child. Call this at the start of
    /// `main`: in a child it does the probing, and **ends the process** instead of returning.
    pub fn of_this_program() -> Self {
        Self::answer_probe();
        Self::of_command(env::current_exe().unwrap_or_default(), [""; 0])
    }

    /// Uses another command as the child, as a library in someone else's program must. That command
    /// has to call [`answer_probe`](Self::answer_probe) of the same build of macroblock. If it ends
    /// without doing so, every driver is taken to have crashed.
    pub fn of_command(
        program: impl Into<PathBuf>,
        arguments: impl IntoIterator<Item: Into<OsString>>,
    ) -> Self {
        let arguments = arguments.into_iter().map(Into::into).collect();
        Self { program: program.into(), arguments, deadline: Duration::from_secs(8) }
    }

    /// In a child that an engine has started, does the probing and **ends the process**. Anywhere
    /// else it does nothing.
    pub fn answer_probe() {
        probe::answer_if_asked();
    }

    /// Sets how long drivers may take to list their devices: 8 seconds by default, and an hour at
    /// most. Opening a device may take eight times as long.
    #[must_use]
    pub fn with_deadline(self, deadline: Duration) -> Self {
        Self { deadline: deadline.min(Duration::from_secs(3600)), ..self }
    }
}
