//! What `analyze` and `shots` write.

mod edl;
mod pairs;
mod shots;
mod text;

use std::io;
use std::path::{Path, PathBuf};

use clap::ValueEnum;
use macroblock::Frame;
use macroblock::analysis::{Analyzer, Findings};
use macroblock::video::{Reader, Source};

pub use self::pairs::PairReport;
pub use self::shots::ShotReport;
pub use self::text::Format;
use crate::console::Progress;
use crate::failure::{About, Failure, Outcome};
use crate::output::{self, Output};

/// Where the results go.
#[derive(clap::Args)]
pub struct ReportArgs {
    /// Write to a file instead: .csv, .json (lines) or, for shots, .edl; `-` is standard output
    #[arg(short, long, value_name = "OUT", value_hint = clap::ValueHint::FilePath)]
    output: Option<PathBuf>,
    /// The format of OUT, if its name does not say
    #[arg(long, value_name = "NAME", requires = "output", ignore_case = true)]
    format: Option<Format>,
    /// Print JSON lines instead of a table
    #[arg(long)]
    json: bool,
}

impl ReportArgs {
    /// Each output's name and format.
    pub fn outputs(&self) -> Outcome<Vec<(&Path, Format)>> {
        let standard = Path::new("-");
        let Some(path) = self.output.as_deref() else {
            return Ok(vec![(standard, if self.json { Format::Json } else { Format::Table })]);
        };
        let named = || Format::from_str(path.extension()?.to_str()?, true).ok();
        let Some(format) = self.format.or_else(named).or(self.json.then_some(Format::Json)) else {
            return Err(Failure::usage(format!(
                "the name `{}` does not say what to write: end it in .csv, .json or .edl, or add --format",
                path.display()
            )));
        };
        let also = (self.json && format != Format::Json).then_some((standard, Format::Json));
        Ok([(path, format)].into_iter().chain(also).collect())
    }
}

/// Fails if two of the `paths` lead to one file.
pub fn check_names<'a>(paths: impl Iterator<Item = &'a Path>) -> Outcome {
    output::check_names(&Vec::from_iter(paths.map(|path| (path, output::Format::Csv))))
}

/// Opens the `outputs`, none of which may be the input.
pub fn create(outputs: &[(&Path, Format)], source: &Source) -> Outcome<Vec<(Output, Format)>> {
    let create =
        |&(path, format)| Ok((output::create(path, std::slice::from_ref(source))?, format));
    outputs.iter().map(create).collect()
}

/// Makes all the outputs appear, or none.
pub fn finish(outputs: impl IntoIterator<Item = Output>) -> Outcome {
    output::finish_all(Ok(()), outputs.into_iter().map(|output| || Ok(Some(output))))
}

/// Gives every frame to `analyzer`, and what it finds to `take`. If the input fails, what was found
/// before the fault is still delivered. `take` also gets the number and time of the first frame.
pub fn run(
    reader: &mut Reader,
    analyzer: &mut Analyzer,
    progress: &Progress,
    mut take: impl FnMut(&Findings, (u64, f64)) -> io::Result<()>,
) -> Outcome {
    let (source, mut first) = (reader.source().clone(), None);
    let mut frame = Frame::new(*reader.layout())?;
    let ending = loop {
        match reader.next_frame_into(&mut frame) {
            Ok(true) => {}
            other => break other.map(drop),
        }
        let first = *first.get_or_insert((frame.number, frame.time));
        take(&analyzer.push_swapping(&mut frame).about(&source)?, first)?;
        progress.advance();
    };
    take(&analyzer.finish().about(&source)?, first.unwrap_or_default())?;
    Ok(ending?)
}
