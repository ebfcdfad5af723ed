//! One module for each command.

mod completions;

use crate::engine::EngineArgs;
use crate::failure::Outcome;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Print a completion script for a shell
    Completions(completions::Args),
}

impl Command {
    pub fn run(self, engine: &EngineArgs) -> Outcome {
        let _ = engine;
        match self {
            Self::Completions(args) => completions::run(&args),
        }
    }
}
