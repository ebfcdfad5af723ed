//! The macroblock command line.

mod clip;
mod commands;
mod console;
mod engine;
mod exit;
mod export;
mod failure;
mod filter;
mod interrupt;
mod memory;
mod output;
mod pipeline;
mod predictors;
mod relay;
mod report;
mod scene;
mod search_args;
mod values;

use std::process::ExitCode;

use clap::{CommandFactory, Parser};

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

fn main() -> ExitCode {
    engine::prepare();
    let cli = match Cli::try_parse() {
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
            return printed.map_or_else(Failure::report, |()| ExitCode::SUCCESS);
        }
    };
    console::start(cli.quiet);
    interrupt::watch();
    memory::watch();
    let outcome = cli.command.run(&cli.engine, Cli::command);
    interrupt::yield_if_pending();
    let status = outcome.as_ref().err().map_or(0, Failure::status);
    let code = outcome.map_or_else(Failure::report, |()| ExitCode::SUCCESS);
    if engine::abandon_all() {
        exit::at_once(status);
    }
    code
}
