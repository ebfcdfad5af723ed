//! Where frames come from.

use std::fmt;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use same_file::Handle;

use super::sequence::{Sequence, differ_in_numbers_only};
use super::url::Url;
use super::{About, Numbered};
use crate::{Error, ErrorKind, Result};

/// Whether `path` is `-`, which means standard input or output.
pub(super) fn is_standard_stream(path: &Path) -> bool {
    path.as_os_str() == "-"
}

pub(super) fn name_of(path: &Path) -> String {
    if is_standard_stream(path) { "standard input".to_owned() } else { path.display().to_string() }
}

/// The place of a video, which has not been opened. It prints as a name for messages, with no
/// password.
#[derive(Clone)]
pub struct Source {
    name: String,
    pub(super) place: Place,
    /// A sorted hash of each of its regular files. They are only looked up if an output exists.
    identities: Arc<OnceLock<Vec<u64>>>,
}

#[derive(Clone)]
pub(super) enum Place {
    /// A file, a named pipe, a device, or `-`.
    File(PathBuf),
    Url(Url),
    Images(Arc<Sequence>),
    /// Two images that were named, and must both be whole and alike.
    Pair(Arc<Sequence>),
}

impl Source {
    /// A file; `-` for standard input; a folder of images; a pattern such as `frame%04d.png`; or an
    /// `http`, `https` or `rtsp` URL. A file that exists is never taken for a pattern.
    ///
    /// # Errors
    /// A folder or a pattern has no image, or a URL has another scheme.
    pub fn new(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        if let Some(url) = Url::parse(&path.to_string_lossy()) {
            if !["http", "https", "rtsp"].contains(&url.scheme()) {
                let message = "only http, https and rtsp URLs are read";
                return Err(Error::new(ErrorKind::Unsupported, message).context(url.shown()));
            }
            return Ok(Self::at(url.shown().to_owned(), Place::Url(url)));
        }
        let name = name_of(path);
        let images = match Numbered::parse(path) {
            _ if is_standard_stream(path) => None,
            _ if path.is_dir() => Some(Sequence::of_folder(path)),
            Some(pattern) if !path.exists() => Some(Sequence::of_pattern(&pattern)),
            _ => None,
        };
        let images = images.transpose().about(&name)?.map(Arc::new);
        Ok(Self::at(name, images.map_or_else(|| Place::File(path.to_owned()), Place::Images)))
    }

    /// One path as for [`new`](Self::new), or a list of images. Two images stay in the order given.
    /// More are put in the order of the numbers in their names, so 9 comes before 10.
    ///
    /// # Errors
    /// There is no path; one of several is a folder or a URL, or two are `-`; or as for `new`.
    pub fn of_all(paths: &[impl AsRef<Path>]) -> Result<Self> {
        let [first, .., last] = paths else {
            return Self::new(paths.first().ok_or_else(|| Error::invalid("there is no input"))?);
        };
        let each = || paths.iter().map(AsRef::as_ref);
        if each().filter(|path| is_standard_stream(path)).count() > 1 {
            return Err(Error::invalid("only one of the inputs can be `-`"));
        }
        for path in each() {
            let url = Url::parse(&path.to_string_lossy());
            if url.is_some() || !is_standard_stream(path) && path.is_dir() {
                let name = url.map_or_else(|| name_of(path), |url| url.shown().to_owned());
                return Err(
                    Error::invalid("a folder or a URL must be the only input").context(name)
                );
            }
        }
        let list = Arc::new(Sequence::of_list(paths)?);
        if paths.len() == 2 {
            let name = format!("{} and {}", name_of(first.as_ref()), name_of(last.as_ref()));
            return Ok(Self::at(name, Place::Pair(list)));
        }
        let [first, last] = [0, paths.len() - 1].map(|index| name_of(&list.path(index)));
        Ok(Self::at(format!("{first} to {last}"), Place::Images(list)))
    }

    fn at(name: String, place: Place) -> Self {
        Self { name, place, identities: Arc::default() }
    }

    fn files(&self) -> Box<dyn Iterator<Item = PathBuf> + '_> {
        match &self.place {
            Place::File(path) => Box::new([path.clone()].into_iter()),
            Place::Url(_) => Box::new(std::iter::empty()),
            Place::Images(list) | Place::Pair(list) => Box::new(list.paths()),
        }
    }

    /// The files of a folder, a pattern or a list, in the order in which they are read.
    pub fn images(&self) -> Option<impl Iterator<Item = PathBuf>> {
        matches!(self.place, Place::Images(_) | Place::Pair(_)).then(|| self.files())
    }

    /// Whether it reads standard input.
    #[doc(hidden)]
    pub fn is_standard_input(&self) -> bool {
        self.files().any(|path| is_standard_stream(&path))
    }

    /// Checks that writing to `output`, or to standard output for `-`, would destroy no input.
    ///
    /// # Errors
    /// `output` is one of the source's files, by any name or link. Or it exists and is numbered
    /// like them, as when a shell expands `-o *.png`. The kind is `InvalidArgument`.
    pub fn check_output(&self, output: &Path) -> Result<()> {
        let Some(target) = identity(output, Handle::stdout) else { return Ok(()) };
        let identities = self.identities.get_or_init(|| {
            let each = self.files().filter_map(|path| identity(&path, Handle::stdin));
            let mut all = Vec::from_iter(each);
            all.sort_unstable();
            all
        });
        let problem = if identities.binary_search(&target).is_ok() {
            "the output is also an input"
        } else if self.files().take(2).any(|input| is_of_one_series(&input, output)) {
            "the output exists and is numbered like the inputs, so it may be one of them: give \
             another name, or remove it"
        } else {
            return Ok(());
        };
        Err(Error::invalid(problem).context(output.display()))
    }
}

/// The same number for every name of a regular file.
fn identity(path: &Path, stream: fn() -> io::Result<Handle>) -> Option<u64> {
    // Opening a named pipe would block, and only regular files can be destroyed.
    let handle = match is_standard_stream(path) {
        true => stream().ok()?,
        false => path.is_file().then(|| Handle::from_path(path).ok())??,
    };
    let hasher = BuildHasherDefault::<DefaultHasher>::default();
    handle.as_file().metadata().ok()?.is_file().then(|| hasher.hash_one(&handle))
}

fn is_of_one_series(a: &Path, b: &Path) -> bool {
    let folder = |path: &Path| Path::new(".").join(path.parent()?).canonicalize().ok();
    let [first, second] = [a, b].map(|path| path.file_name().unwrap_or_default().to_string_lossy());
    first != second && differ_in_numbers_only(&first, &second) && folder(a) == folder(b)
}

impl fmt::Display for Source {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.name)
    }
}

impl fmt::Debug for Source {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Source({self})")
    }
}
