//! The macroblock program.

use std::process::ExitCode;

use macroblock::Isolation;

fn main() -> ExitCode {
    // A process that was started to probe a driver ends in this call.
    let isolation = Isolation::of_this_program();
    macroblock_cli::run(std::env::args_os().collect(), isolation).into()
}
