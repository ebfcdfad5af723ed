//! Output in a format that holds one pair to a file.

use std::io::Write;
use std::path::{Path, PathBuf};

use crate::console;
use crate::failure::Outcome;
use crate::numbered::Numbered;
use crate::output::Output;

pub enum Stills {
    /// A file for each pair.
    Numbered { names: Numbered, inputs: Vec<PathBuf> },
    /// A pipe takes every pair, one after another. A file takes the first.
    Single { output: Output, offered: u64 },
}

impl Stills {
    /// `create` opens `path` if that is an ordinary name.
    pub fn new(
        path: &Path,
        inputs: &[&Path],
        create: impl FnOnce() -> Outcome<Output>,
    ) -> Outcome<Self> {
        Ok(match Numbered::parse(path) {
            Some(names) => {
                Self::Numbered { names, inputs: inputs.iter().map(PathBuf::from).collect() }
            }
            None => Self::Single { output: create()?, offered: 0 },
        })
    }

    /// Lets `write` fill the file for the pair whose current frame is `number`.
    pub fn write(&mut self, number: u64, write: impl FnOnce(&mut dyn Write) -> Outcome) -> Outcome {
        match self {
            Self::Numbered { names, inputs } => {
                let inputs: Vec<_> = inputs.iter().map(PathBuf::as_path).collect();
                let mut output = Output::create(&names.path(number), &inputs)?;
                write(&mut output)?;
                output.finish()
            }
            Self::Single { output, offered } => {
                *offered += 1;
                if *offered > 1 && output.folder().is_some() {
                    console::warn(format!(
                        "{} holds only the first pair: choose another with --pair, or put %04d in \
                         the name for a file each",
                        output.name()
                    ));
                    return Ok(());
                }
                write(output)?;
                Ok(output.flush_if_live()?)
            }
        }
    }

    pub fn is_full(&self) -> bool {
        matches!(self, Self::Single { output, offered: 2.. } if output.folder().is_some())
    }

    /// The output that is still to be finished.
    pub fn close(self) -> Option<Output> {
        match self {
            Self::Numbered { .. } => None,
            Self::Single { output, .. } => Some(output),
        }
    }
}
