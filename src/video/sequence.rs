//! The image files of a folder, a pattern or a list, in the order of their numbers.

use std::cmp::Ordering;
use std::collections::HashMap;
use std::ffi::{OsStr, OsString};
use std::fs;
use std::io::Read;
use std::path::{Path, PathBuf};

use super::{Numbered, invalid_data};
use crate::formats::still;
use crate::{Error, ErrorKind, Result};

/// The endings by which the images of a folder are told from its other files.
const IMAGE_ENDINGS: [&str; 22] = [
    "avif", "bmp", "dpx", "exr", "gif", "heic", "jfif", "jp2", "jpe", "jpeg", "jpg", "jxl", "mpo",
    "pam", "pgm", "png", "pnm", "ppm", "tga", "tif", "tiff", "webp",
];

/// File names in order. They are packed, so that each costs five bytes more than its length.
#[derive(Default)]
pub(super) struct Sequence {
    folder: PathBuf,
    /// The names as text, each ended by a zero.
    text: String,
    starts: Vec<u32>,
    /// The names that are not UTF-8, by their start in `text`.
    exact: HashMap<u32, OsString>,
}

impl Sequence {
    /// Two files stay in the order given, which is how a pair is reversed.
    pub fn of_list(paths: &[impl AsRef<Path>]) -> Result<Self> {
        let mut list = Self::default();
        paths.iter().try_for_each(|path| list.push(path.as_ref().as_os_str()))?;
        if paths.len() > 2 {
            list.sort();
        }
        Ok(list)
    }

    pub fn of_folder(folder: &Path) -> Result<Self> {
        Self::scan(folder, is_image)?.ok_or_else(|| invalid_data("the folder holds no image"))
    }

    pub fn of_pattern(pattern: &Numbered) -> Result<Self> {
        let matches = |file: &Path| {
            let spelt = pattern.number_in(file).map(|number| pattern.path(number));
            spelt.is_some_and(|spelt| spelt.file_name() == file.file_name())
        };
        let found = Self::scan(pattern.folder(), matches)?;
        found.ok_or_else(|| invalid_data("no file has this name, or matches it as a pattern"))
    }

    fn scan(folder: &Path, is_wanted: impl Fn(&Path) -> bool) -> Result<Option<Self>> {
        let mut found = Self { folder: folder.to_owned(), ..Self::default() };
        for entry in fs::read_dir(Path::new(".").join(folder))? {
            let entry = entry?;
            if !entry.file_type()?.is_dir() && is_wanted(&entry.path()) {
                found.push(&entry.file_name())?;
            }
        }
        found.sort();
        Ok((found.len() > 0).then_some(found))
    }

    fn push(&mut self, name: &OsStr) -> Result<()> {
        let too_many = |_| Error::new(ErrorKind::LimitExceeded, "the names are past 4 GiB in all");
        let start = u32::try_from(self.text.len()).map_err(too_many)?;
        self.starts.push(start);
        self.text.extend([&*name.to_string_lossy(), "\0"]);
        if name.to_str().is_none() {
            self.exact.insert(start, name.to_owned());
        }
        Ok(())
    }

    fn sort(&mut self) {
        let text = &self.text;
        self.starts.sort_unstable_by(|&a, &b| by_numbers(name_at(text, a), name_at(text, b)));
    }

    pub fn len(&self) -> usize {
        self.starts.len()
    }

    pub fn path(&self, index: usize) -> PathBuf {
        let start = self.starts[index];
        let exact = self.exact.get(&start).map(OsString::as_os_str);
        self.folder.join(exact.unwrap_or(name_at(&self.text, start).as_ref()))
    }

    pub fn paths(&self) -> impl Iterator<Item = PathBuf> {
        (0..self.len()).map(|index| self.path(index))
    }

    /// Why the files may not be the frames of one clip, if there is a reason.
    pub fn doubt(&self) -> Option<String> {
        let names = || self.starts.iter().map(|&start| name_at(&self.text, start));
        let neighbours = || names().zip(names().skip(1)).filter(|_| self.len() > 2);
        if let Some((a, b)) = neighbours().find(|(a, b)| !differ_in_numbers_only(a, b)) {
            return Some(format!("the names are not of one series: {a} is followed by {b}"));
        }
        let is_next = |(a, b): &(&str, &str)| last_number(a).checked_add(1) == Some(last_number(b));
        let is_counted = 2 * neighbours().filter(is_next).count() >= self.len() - 1;
        let (a, b) = neighbours().find(|pair| is_counted && !is_next(pair))?;
        Some(format!("the numbers have a gap: {a} is followed by {b}"))
    }
}

fn name_at(text: &str, start: u32) -> &str {
    text[start as usize..].split('\0').next().unwrap_or_default()
}

fn is_image(file: &Path) -> bool {
    let has_picture = || {
        let mut start = [0; 8];
        fs::File::open(file).and_then(|mut file| file.read_exact(&mut start)).is_ok()
            && (still::Format::detect(&start).is_some() || start.starts_with(b"\xFF\xD8\xFF"))
    };
    let is_hidden = file.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"."));
    let ending = file.extension().unwrap_or_default().to_string_lossy().to_ascii_lowercase();
    // Some programs put the number last, as in `frame.0001`.
    let has_no_ending = ending.bytes().all(|byte| byte.is_ascii_digit());
    !is_hidden
        && (IMAGE_ENDINGS.contains(&&*ending) || has_no_ending && file.is_file() && has_picture())
}

/// The runs of digits in a name, and the runs between them.
fn runs(name: &str) -> impl Iterator<Item = &[u8]> {
    name.as_bytes().chunk_by(|a, b| a.is_ascii_digit() == b.is_ascii_digit())
}

fn by_numbers(a: &str, b: &str) -> Ordering {
    /// Numbers come before text, and a number of fewer digits is the smaller.
    fn key(run: &[u8]) -> (usize, &[u8]) {
        if !run[0].is_ascii_digit() {
            return (usize::MAX, run);
        }
        let digits = &run[run.iter().take_while(|&&digit| digit == b'0').count()..];
        (digits.len(), digits)
    }
    runs(a).map(key).cmp(runs(b).map(key)).then_with(|| a.cmp(b))
}

pub(super) fn differ_in_numbers_only(a: &str, b: &str) -> bool {
    let shape = |name| runs(name).map(|run| Some(run).filter(|run| !run[0].is_ascii_digit()));
    shape(a).eq(shape(b))
}

fn last_number(name: &str) -> u64 {
    let stem = name.rsplit_once('.').filter(|(_, ending)| ending.parse::<u64>().is_err());
    let numbers = stem.map_or(name, |(stem, _)| stem).rsplit(|c: char| !c.is_ascii_digit());
    numbers.filter_map(|digits| digits.parse().ok()).next().unwrap_or(0)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_decide_the_order() {
        let sorted = ["2/9.png", "10/1.png", "f2.png", "f09.png", "f10.png", "f10b.png", "g1.png"];
        let reversed = Vec::from_iter(sorted.into_iter().rev());
        assert!(Sequence::of_list(&reversed).unwrap().paths().eq(sorted.map(PathBuf::from)));
        assert_eq!(Sequence::of_list(&["b", "a"]).unwrap().path(0), Path::new("b"));
    }

    #[test]
    fn gaps_and_mixed_series_are_doubted() {
        let doubt = |names: &[&str]| Sequence::of_list(names).unwrap().doubt();
        assert_eq!(doubt(&["f9.jp2", "f10.jp2", "f11.jp2"]), None);
        assert_eq!(doubt(&["f0.png", "f10.png", "f20.png"]), None);
        assert!(doubt(&["f1.png", "f2.png", "f4.png"]).unwrap().contains("gap: f2.png"));
        assert!(doubt(&["f1.png", "f2.png", "flow1.png"]).unwrap().contains("flow1.png"));
    }
}
