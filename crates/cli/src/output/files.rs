//! Output in a format that holds one picture or one pair at a time.

use std::path::Path;

use macroblock::video::{Numbered, Output, Source};

use crate::failure::{Failure, Outcome};

pub struct Files {
    place: Place,
    /// Whether a file of this format holds only one. A pipe takes all, one after another.
    is_single: bool,
    written: u64,
}

enum Place {
    Numbered(Numbered, Vec<Source>),
    Plain(Output),
}

impl Files {
    pub fn new(path: &Path, inputs: &[Source], is_single: bool) -> Outcome<Self> {
        let place = match Numbered::parse(path) {
            Some(names) => Place::Numbered(names, inputs.to_vec()),
            None => Place::Plain(super::create_binary(path, inputs)?),
        };
        Ok(Self { place, is_single, written: 0 })
    }

    pub fn is_numbered(&self) -> bool {
        matches!(self.place, Place::Numbered(..))
    }

    /// Whether a second call of [`write`](Self::write) is refused.
    pub fn holds_one(&self) -> bool {
        self.is_single && matches!(&self.place, Place::Plain(output) if output.folder().is_some())
    }

    /// Lets `write` fill the file for frame `number`.
    pub fn write(&mut self, number: u64, write: impl FnOnce(&mut Output) -> Outcome) -> Outcome {
        self.written += 1;
        let is_full = self.written > 1 && self.holds_one();
        match &mut self.place {
            Place::Numbered(names, inputs) => {
                let path = names.path(number);
                super::refuse_inputs(&path, inputs)?;
                let mut output = Output::create_numbered(path)?;
                write(&mut output)?;
                super::finish(output)
            }
            Place::Plain(output) if is_full => Err(Failure::usage(format!(
                "{}: it holds one picture, but there are more: put %04d in the name for a file \
                 each, or choose fewer frames",
                output.name()
            ))),
            Place::Plain(output) => write(output).and_then(|()| Ok(output.flush_if_live()?)),
        }
    }

    /// The output that is still to be finished.
    pub fn close(self) -> Option<Output> {
        match self.place {
            Place::Numbered(..) => None,
            Place::Plain(output) => Some(output),
        }
    }
}
