//! The child process in which drivers are tried.

#[cfg(target_os = "linux")]
mod linux;
mod probe;

use std::fs;
use std::path::{self, Path, PathBuf};

use macroblock::{Isolation, Result};

use crate::arguments::invalid;

/// The caller's `probe_program`, by a name that holds in any working folder. One that cannot be
/// started is refused, since it would leave the drivers untried.
pub(crate) fn runnable(program: &Path) -> Result<PathBuf> {
    let facts = fs::metadata(program).ok().filter(fs::Metadata::is_file);
    #[cfg(unix)]
    let facts = facts.filter(|facts| std::os::unix::fs::MetadataExt::mode(facts) & 0o111 != 0);
    let wrong =
        || invalid(format!("`probe_program` is {}, which cannot be run", program.display()));
    facts.and_then(|_| path::absolute(program).ok()).ok_or_else(wrong)
}

/// How drivers are tried: in `program`, or else in what the system offers. Only if `is_checked`
/// may this start a process, to see that the child works. The error is the reason why none can.
pub(crate) fn isolation(
    program: Option<PathBuf>,
    #[cfg_attr(not(target_os = "linux"), expect(unused_variables))] is_checked: bool,
) -> Result<Option<Isolation>, String> {
    match program {
        Some(program) => Ok(Some(Isolation::of_command(program, [""; 0]))),
        #[cfg(target_os = "linux")]
        None => linux::own_child(is_checked).map(Some),
        #[cfg(not(target_os = "linux"))]
        None => Ok(None),
    }
}
