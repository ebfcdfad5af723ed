//! The macroblock command line, for the program and for the Python package, which installs it too.
//!
//! This library has no stable API.

mod clip;
mod commands;
mod console;
mod engine;
mod exit;
mod export;
mod failure;
mod filter;
mod interrupt;
mod jobs;
mod memory;
mod output;
mod pipeline;
mod predictors;
mod relay;
mod report;
mod search_args;
mod step;
mod values;

use std::ffi::OsString;
use std::io::{self, Write};

use clap::{CommandFactory, Parser};
use macroblock::Isolation;

use crate::commands::Command;
use crate::engine::EngineArgs;
use crate::failure::{About, Failure};

const EXAMPLES: &str = "\
Examples:
  macroblock demo                             a generated scene with known motion
  macroblock motion clip.mp4 -o motion.npz    vectors for numpy
  macroblock flow a.png b.png -o flow.flo     dense optical flow
  macroblock analyze clip.mp4                 camera motion, cuts and what moves
  macroblock shots film.mp4 -o film.edl       cuts, fades, dissolves and wipes
  macroblock denoise in.mp4 -o out.mp4        the same video with less noise
  macroblock stabilize in.mp4 -o out.mp4      steady a shaky video
  macroblock interpolate in.mp4 -o out.mp4    twice the frame rate
  macroblock decode photo.jpg -o photo.png    JPEG and Motion-JPEG
  macroblock devices                          every device found or missed, and why

Exit status: 0 done (warnings included), 1 failed, 2 wrong usage,
3 done, but pictures of the input were lost or damaged.";

/// Block motion estimation and JPEG decoding, with the same bytes from CPU and GPU
#[derive(Parser)]
#[command(name = "macroblock", version, after_help = EXAMPLES)]
struct Cli {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    engine: EngineArgs,
    /// Print only warnings and errors on standard error
    #[arg(short, long, global = true, help_heading = "Everywhere")]
    quiet: bool,
}

/// Runs a command, and returns its exit status. The first argument is the program's name.
///
/// It takes over the process: its signals, its logger and its environment. So call it once, before
/// there is a second thread, and exit afterwards.
pub fn run(arguments: Vec<OsString>, isolation: Isolation) -> u8 {
    engine::prepare(isolation);
    console::find_secrets(&arguments);
    let cli = match Cli::try_parse_from(arguments) {
        Ok(cli) => cli,
        Err(usage) if usage.use_stderr() => {
            let message = usage.to_string();
            return match console::without_secrets(&message) {
                safe if safe == message => usage.exit(),
                safe => Failure::usage(safe.trim_start_matches("error: ").trim_end()).report(),
            };
        }
        // Left to itself, clap would not notice that the help could not be written.
        Err(help) => {
            let printed = help.print().about("standard output: cannot write");
            return printed.map_or_else(Failure::report, |()| 0);
        }
    };
    console::start(cli.quiet);
    interrupt::watch();
    memory::watch();
    let outcome = cli.command.run(&cli.engine, Cli::command);
    interrupt::yield_if_pending();
    let status = outcome.map_or_else(Failure::report, |()| 0);
    // Only a Rust program does this by itself as it ends.
    let _ = io::stdout().flush();
    if engine::abandon_all() {
        exit::at_once(status);
    }
    status
}
