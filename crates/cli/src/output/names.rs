//! Checks the names of one run's outputs against each other.

use std::path::Path;

use macroblock::video::{Numbered, Output};

use super::Format;
use crate::console;
use crate::failure::{Failure, Outcome};

/// Fails if two outputs could land in one file, and warns of a number that stands for itself.
pub fn check_names(outputs: &[(&Path, Format)]) -> Outcome {
    for (index, &output @ (path, _)) in outputs.iter().enumerate() {
        if outputs[..index].iter().any(|&other| reaches(output, other) || reaches(other, output)) {
            return Err(Failure::usage("two outputs cannot both go there").about(path.display()));
        }
        if Numbered::parse(path).is_some() && pattern(output).is_none() {
            let name = path.display();
            console::warn(format!("{name}: one file holds every pair, under this very name"));
        }
    }
    Ok(())
}

fn pattern((path, format): (&Path, Format)) -> Option<Numbered> {
    Numbered::parse(path).filter(|_| matches!(format, Format::Flo | Format::Png))
}

/// Whether a file of `output` is also one of those of `other`.
fn reaches(output: (&Path, Format), other: (&Path, Format)) -> bool {
    // Two patterns that differ only in their padding agree on long numbers.
    let file = pattern(output).map_or_else(|| output.0.to_owned(), |names| names.path(u64::MAX));
    let Some(file) = Output::resolve(&file) else { return false };
    let candidate = match pattern(other) {
        Some(names) => names.number_in(&file).map(|number| names.path(number)),
        None => Some(other.0.to_owned()),
    };
    candidate.is_some_and(|other| Output::resolve(&other) == Some(file))
}
