//! What the child process does.

use macroblock::Isolation;

use crate::status::guard;

/// For a program that is its own `probe_program`: call this first in main. In a child that an engine
/// has started, it tries a driver and ends the process. Anywhere else it does nothing.
#[unsafe(no_mangle)]
pub extern "C" fn mb_answer_probe() {
    guard(|| {
        Isolation::answer_probe();
        Ok(())
    });
}
