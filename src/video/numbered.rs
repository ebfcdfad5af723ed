//! File names with a number in them, such as `frame-%04d.png`.

use std::fs;
use std::path::{Path, PathBuf};

use super::staged::folder_of;

/// A path whose file name holds `%d`, or `%0Nd` for at least N digits.
#[derive(Clone, Debug)]
pub struct Numbered {
    folder: PathBuf,
    before: String,
    digits: usize,
    after: String,
}

impl Numbered {
    /// `None` for an ordinary name. Any other `%` stands for itself.
    pub fn parse(path: &Path) -> Option<Self> {
        let name = path.file_name()?.to_str()?;
        name.match_indices('%').find_map(|(at, _)| {
            let (width, after) = name[at + 1..].split_once('d')?;
            let digits = match width.as_bytes() {
                [] => 0,
                [b'0', digit @ b'1'..=b'9'] => usize::from(digit - b'0'),
                [b'0', b'1', digit @ b'0'..=b'9'] => usize::from(10 + digit - b'0'),
                _ => return None,
            };
            let (folder, before) = (path.parent()?.to_owned(), name[..at].to_owned());
            Some(Self { folder, before, digits, after: after.to_owned() })
        })
    }

    /// The folder of the files, which is empty for the working one.
    pub(super) fn folder(&self) -> &Path {
        &self.folder
    }

    /// The file that has `number`.
    pub fn path(&self, number: u64) -> PathBuf {
        let Self { folder, before, digits, after } = self;
        folder.join(format!("{before}{number:0digits$}{after}"))
    }

    /// Whether there is a file of this name with any number.
    pub(super) fn exists(&self) -> bool {
        let files = fs::read_dir(folder_of(&self.path(0))).into_iter().flatten().flatten();
        files.map(|file| file.path()).any(|file| self.number_in(&file).is_some())
    }

    /// The number in the name of `file`, if the rest of that name is ours.
    pub fn number_in(&self, file: &Path) -> Option<u64> {
        let name = file.file_name()?.to_str()?;
        let digits = name.strip_prefix(&self.before)?.strip_suffix(&self.after)?;
        digits.parse().ok().filter(|_| !digits.starts_with('+'))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_number_field_in_the_file_name_counts() {
        let seventh = |path: &str| Numbered::parse(Path::new(path)).map(|name| name.path(7));
        assert_eq!(seventh("a%d/50%-%04d.png"), Some("a%d/50%-0007.png".into()));
        assert_eq!(seventh("%d.flo"), Some("7.flo".into()));
        assert_eq!(seventh("%010d.flo"), Some("0000000007.flo".into()));
        for ordinary in ["a%d/b.png", "100%.png", "my%20dog.png", "-"] {
            assert_eq!(seventh(ordinary), None, "{ordinary}");
        }
    }
}
