//! One module for each command.

mod completions;
mod devices;

use crate::engine::EngineArgs;
use crate::failure::Outcome;

#[derive(clap::Subcommand)]
pub enum Command {
    /// List every device found or missed, with reasons
    Devices(devices::Args),
    /// Print a completion script for a shell
    Completions(completions::Args),
}

impl Command {
    pub fn run(self, engine: &EngineArgs) -> Outcome {
        match self {
            Self::Devices(args) => devices::run(&args, engine),
            Self::Completions(args) => completions::run(&args),
        }
    }
}
