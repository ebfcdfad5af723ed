//! Checks the names of one run's outputs against each other.

use std::path::{Path, PathBuf};

use super::Format;
use crate::console;
use crate::failure::{Failure, Outcome};
use crate::input::is_standard_stream;
use crate::numbered::Numbered;
use crate::output::follow_links;
use crate::search_args::name_of;

/// Fails if two outputs could land in one file, and warns of a number that stands for itself.
pub fn check_names(outputs: &[(&Path, Format)]) -> Outcome {
    for (index, &output @ (path, format)) in outputs.iter().enumerate() {
        if outputs[..index].iter().any(|&other| reaches(output, other) || reaches(other, output)) {
            return Err(Failure::usage("two outputs cannot both go there").about(path.display()));
        }
        if Numbered::parse(path).is_some() && pattern(output).is_none() {
            let (name, format) = (path.display(), name_of(&format));
            console::warn(format!(
                "{name}: one .{format} file holds every pair, under this very name"
            ));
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
    let file = identity(&file);
    let candidate = match pattern(other) {
        Some(names) => names.number_in(&file).map(|number| names.path(number)),
        None => Some(other.0.to_owned()),
    };
    file != Path::new("/dev/null") && candidate.is_some_and(|other| identity(&other) == file)
}

/// The same for two spellings of a path that need not exist yet.
fn identity(path: &Path) -> PathBuf {
    let path = if is_standard_stream(path) { Path::new("/dev/stdout") } else { path };
    let path = follow_links(path).and_then(std::path::absolute).unwrap_or_else(|_| path.to_owned());
    let in_folder = || Some(path.parent()?.canonicalize().ok()?.join(path.file_name()?));
    path.canonicalize().ok().or_else(in_folder).unwrap_or(path)
}
