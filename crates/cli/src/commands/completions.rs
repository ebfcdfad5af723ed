//! `macroblock completions`.

use std::io::Write;

use crate::failure::Outcome;
use crate::output::Output;

const EXAMPLES: &str = "\
Examples:
  source <(macroblock completions bash)
  macroblock completions fish > ~/.config/fish/completions/macroblock.fish";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// The shell that will read the script
    shell: clap_complete::Shell,
}

pub fn run(args: &Args, mut program: clap::Command) -> Outcome {
    // The generator panics if a write fails, so it writes to memory.
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut program, "macroblock", &mut script);
    let mut output = Output::stdout();
    output.write_all(&script)?;
    Ok(output.finish()?)
}
