//! The files that `macroblock motion` writes.

mod compensated;
mod fields;
mod names;
mod painted;
mod stills;

use std::path::Path;

use clap::ValueEnum;
use macroblock::draw::Painter;
use macroblock::y4m::{self, Header};
use macroblock::{Engine, Sample};

pub use self::names::check_names;
pub use self::painted::{encode_png, write_png};
use self::stills::Stills;
use crate::failure::{Failure, Outcome};
use crate::numpy::Archive;
use crate::output::Output;
use crate::pipeline::{Consumer, Keep, Step};
use crate::search_args::name_of;

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum Format {
    Npz,
    Csv,
    Flo,
    Png,
    Y4m,
}

impl Format {
    /// The format that the extension of `path` names.
    pub fn of(path: &Path) -> Option<Self> {
        Self::from_str(path.extension()?.to_str()?, true).ok()
    }

    pub fn is_picture(self) -> bool {
        matches!(self, Self::Png | Self::Y4m)
    }
}

/// What goes into a file.
pub enum Content {
    Fields,
    Painted(Box<Painter>),
    Prediction,
    Residual,
}

impl Content {
    pub fn needs(&self) -> Keep {
        match self {
            Self::Fields => Keep::Nothing,
            Self::Painted(_) => Keep::Luma,
            Self::Prediction | Self::Residual => Keep::AllPlanes,
        }
    }
}

/// An open output of one format.
enum Target {
    Npz(Archive),
    Csv { output: Output, started: bool },
    Flo(Stills),
    Png(Stills),
    Y4m(y4m::Writer<Output>),
}

/// All the outputs of one run.
pub struct Exports<'a> {
    engine: &'a Engine,
    clip: Header,
    inputs: &'a [&'a Path],
    open: Vec<(Content, Target)>,
    /// Whether data goes to the terminal, where a progress bar would run into it.
    pub on_terminal: bool,
    pairs: u64,
}

impl<'a> Exports<'a> {
    pub fn new(engine: &'a Engine, clip: &Header, inputs: &'a [&'a Path]) -> Self {
        Self { engine, clip: clip.clone(), inputs, open: Vec::new(), on_terminal: false, pairs: 0 }
    }

    pub fn add(&mut self, content: Content, path: &Path, format: Format) -> Outcome {
        let create = || {
            let output = Output::create(path, self.inputs)?;
            if output.is_terminal() && format != Format::Csv {
                let format = name_of(&format);
                return Err(Failure::usage(format!(
                    "{format} is not text: send it to a file or a pipe"
                )));
            }
            Ok(output)
        };
        let target = match format {
            Format::Npz => Target::Npz(Archive::new(create()?)),
            Format::Csv => Target::Csv { output: create()?, started: false },
            Format::Flo => Target::Flo(Stills::new(path, self.inputs, create)?),
            Format::Png => Target::Png(Stills::new(path, self.inputs, create)?),
            Format::Y4m => {
                let header = match content {
                    Content::Painted(_) => painted::header(&self.clip)?,
                    _ => self.clip.clone(),
                };
                Target::Y4m(y4m::Writer::new(create()?, &header)?)
            }
        };
        self.on_terminal |= matches!(&target, Target::Csv { output, .. } if output.is_terminal());
        self.open.push((content, target));
        Ok(())
    }

    /// Ends the run that had this `outcome`. Files appear if it succeeded, or if it only met
    /// frames of another size.
    pub fn finish<R>(self, outcome: Outcome<R>) -> Outcome<R> {
        let several = self.open.len() > 1;
        self.close(outcome).map_err(|failure| match failure {
            Failure::ClosedPipe if several => {
                Failure::new("a pipe was closed early, so the other outputs were not finished")
            }
            failure => failure,
        })
    }

    fn close<R>(self, outcome: Outcome<R>) -> Outcome<R> {
        match &outcome {
            Ok(_) => {}
            Err(Failure::FormatChanged(_)) if self.pairs > 0 => {}
            Err(_) => return outcome,
        }
        // All are written out before any replaces an earlier file.
        let closed = self.open.into_iter().filter_map(|(_, target)| target.close().transpose());
        let outputs = closed.collect::<Outcome<Vec<_>>>()?.into_iter();
        match outcome {
            Ok(result) => outputs.into_iter().try_for_each(Output::finish).map(|()| result),
            Err(failure) => {
                Err(outputs.fold(failure, |failure, output| output.finish_partial(failure)))
            }
        }
    }
}

impl Target {
    fn close(self) -> Outcome<Option<Output>> {
        let mut output = match self {
            Self::Npz(archive) => Some(archive.close()?),
            Self::Csv { output, .. } => Some(output),
            Self::Flo(stills) | Self::Png(stills) => stills.close(),
            Self::Y4m(writer) => Some(writer.into_inner()),
        };
        output.iter_mut().try_for_each(Output::settle)?;
        Ok(output)
    }

    fn is_full(&self) -> bool {
        matches!(self, Self::Flo(stills) | Self::Png(stills) if stills.is_full())
    }
}

impl Consumer for Exports<'_> {
    fn accept<T: Sample>(&mut self, step: &Step<'_, T>) -> Outcome {
        self.pairs += 1;
        let (engine, clip) = (self.engine, &self.clip);
        for (content, target) in self.open.iter_mut().filter(|(_, target)| !target.is_full()) {
            match content {
                Content::Fields => fields::write(step, target),
                Content::Painted(painter) => painted::write(painter, step, target),
                Content::Prediction => compensated::write_prediction(engine, clip, step, target),
                Content::Residual => compensated::write_residual(engine, clip, step, target),
            }?;
        }
        Ok(())
    }

    fn has_enough(&self) -> bool {
        self.open.iter().all(|(_, target)| target.is_full())
    }
}

/// The arguments are checked first, so this is a fault in the program.
fn mismatch() -> Outcome {
    Err(Failure::new("this output cannot be written in that format"))
}
