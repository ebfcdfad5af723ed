//! Output that is either whole or not there.

use std::fs::{self, File, OpenOptions};
use std::io::{self, BufWriter, IsTerminal, Seek, SeekFrom, Write};
use std::path::{Component, Path, PathBuf, Prefix};

use super::About;
use super::source::is_standard_stream;
use super::staged::{Staged, folder_of};
use crate::{Error, ErrorKind, Result};

const BUFFER_BYTES: usize = 1 << 16;
/// As many symbolic links as Linux follows.
const MAX_LINKS: usize = 40;

/// A buffered output whose errors name it.
///
/// A regular file is written under a temporary name, which [`finish`](Self::finish) renames and
/// dropping removes. Standard output, devices and named pipes are written in place.
#[derive(Debug)]
pub struct Output {
    name: String,
    writer: BufWriter<Sink>,
    staged: Option<Staged>,
    /// Whether it is on the disk before it replaces an earlier file.
    syncs: bool,
}

#[derive(Debug)]
enum Sink {
    Stdout(io::Stdout),
    File(File),
    /// Numbered files go to the staged folder through outputs of their own.
    Folder,
}

impl Output {
    /// Standard output.
    pub fn stdout() -> Self {
        Self::new("standard output".to_owned(), Sink::Stdout(io::stdout()), None)
    }

    /// Opens `path`, or standard output for `-`. [`Source::check_output`](super::Source::check_output)
    /// tells whether it is an input.
    ///
    /// # Errors
    /// `path` is a folder, or cannot be written.
    pub fn create(path: impl AsRef<Path>) -> Result<Self> {
        Self::open(path.as_ref(), None)
    }

    /// With a `holder`, a regular file is finished in that folder.
    fn open(path: &Path, holder: Option<&Path>) -> Result<Self> {
        if is_standard_stream(path) {
            return Ok(Self::stdout());
        }
        let name = path.display().to_string();
        let existing = fs::metadata(path).ok();
        if existing.as_ref().is_some_and(fs::Metadata::is_dir) {
            return Err(Error::new(ErrorKind::Io, "it is a folder, not a file").context(name));
        }
        let target = follow_links(path).about(&name)?;
        let is_special =
            is_windows_device(path) || existing.as_ref().is_some_and(|found| !found.is_file());
        if is_special || is_descriptor(&target) {
            let file =
                OpenOptions::new().write(true).append(!is_special).open(path).about(&name)?;
            return Ok(Self::new(name, Sink::File(file), None));
        }
        if existing.is_some() {
            // Renaming would get around the file's own permissions.
            OpenOptions::new().write(true).open(&target).about(&name)?;
        }
        let target =
            holder.zip(path.file_name()).map_or(target, |(folder, name)| folder.join(name));
        let (file, staged) = Staged::create(target).about(format!("{name}: cannot create it"))?;
        if let Some(existing) = existing {
            // Some file systems have no permissions to keep.
            let _ = file.set_permissions(existing.permissions());
        }
        Ok(Self::new(name, Sink::File(file), Some(staged)))
    }

    /// The same for one of many numbered files. To wait for the disk before each replaces an
    /// earlier one would take longer than to make them.
    ///
    /// # Errors
    /// As for [`create`](Self::create).
    pub fn create_numbered(path: impl AsRef<Path>) -> Result<Self> {
        Self::create(path).map(|output| Self { syncs: false, ..output })
    }

    /// Holds back the files of a numbered `pattern`, until it is finished.
    pub(super) fn create_holder(pattern: &Path) -> Result<Self> {
        let name = pattern.display().to_string();
        let staged = Staged::create_folder(pattern.to_owned());
        let staged = staged.about(format!("{name}: cannot create it"))?;
        Ok(Self::new(name, Sink::Folder, Some(staged)))
    }

    /// One of the files that it holds back.
    pub(super) fn create_held(&self, path: &Path) -> Result<Self> {
        Self::open(path, self.temporary())
    }

    fn new(name: String, sink: Sink, staged: Option<Staged>) -> Self {
        Self { name, writer: BufWriter::with_capacity(BUFFER_BYTES, sink), staged, syncs: true }
    }

    /// What to call it in messages.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The folder of a regular file; `None` for output that is read as it comes.
    pub fn folder(&self) -> Option<&Path> {
        self.staged.as_ref().map(|staged| folder_of(&staged.target))
    }

    /// The temporary file of a regular file, for another process to fill.
    pub(super) fn temporary(&self) -> Option<&Path> {
        self.staged.as_ref().map(|staged| staged.temporary.as_path())
    }

    /// A regular file that is being written, for a writer that also seeks in it and reads it.
    pub fn file(&self) -> Option<&File> {
        match self.writer.get_ref() {
            Sink::File(file) if self.staged.is_some() => Some(file),
            _ => None,
        }
    }

    /// Whether it goes to a terminal.
    pub fn is_terminal(&self) -> bool {
        match self.writer.get_ref() {
            Sink::Stdout(stdout) => stdout.is_terminal(),
            Sink::File(file) => file.is_terminal(),
            Sink::Folder => false,
        }
    }

    /// Passes on what has been written, if someone may be waiting for it.
    ///
    /// # Errors
    /// Writing fails.
    pub fn flush_if_live(&mut self) -> io::Result<()> {
        if self.staged.is_none() { self.flush() } else { Ok(()) }
    }

    /// Writes everything out, so that a full disk shows before any earlier file is replaced.
    ///
    /// # Errors
    /// Writing fails.
    pub fn settle(&mut self) -> io::Result<()> {
        self.flush()?;
        if let (Sink::File(file), Some(staged)) = (self.writer.get_ref(), &self.staged)
            && self.syncs
            && staged.target.exists()
        {
            // Some file systems report a full disk only now, and the old file is still whole.
            file.sync_data().map_err(|error| self.named(error))?;
        }
        Ok(())
    }

    /// Makes the output appear under its name.
    ///
    /// # Errors
    /// Writing fails. Or the earlier file cannot be replaced, as on Windows while a program has it
    /// open. The output is then kept beside it, under the name that the message gives.
    pub fn finish(mut self) -> Result<()> {
        self.settle()?;
        let Some(staged) = self.staged.take() else { return Ok(()) };
        let is_folder = matches!(self.writer.get_ref(), Sink::Folder);
        drop(self.writer);
        let moved = match is_folder {
            true => staged.move_files(follow_links),
            false => staged.rename_to(&staged.target),
        };
        let Err(error) = moved else { return Ok(()) };
        let beside = unused_name_beside(&staged.target, "new");
        let kept = staged.rename_to(&beside).map(|()| {
            format!(". Another program may have it open. The result is in {}", beside.display())
        });
        let message = format!("cannot replace it: {error}{}", kept.unwrap_or_default());
        Err(Error::new(ErrorKind::Io, message).with_source(error).context(self.name))
    }

    /// Keeps valid output that was cut short, and returns its name. No file is replaced: beside
    /// `out.npz` this becomes `out.partial.npz`, then `out.partial-2.npz`.
    ///
    /// # Errors
    /// As for [`finish`](Self::finish).
    pub fn finish_partial(mut self) -> Result<String> {
        if let (Sink::Folder, Some(staged)) = (self.writer.get_ref(), &self.staged) {
            let beside = unused_name_beside(&staged.target, "partial");
            return staged
                .rename_to(&beside)
                .about(&self.name)
                .map(|()| beside.display().to_string());
        }
        if let Some(Staged { target, .. }) = &mut self.staged
            && fs::metadata(&target).is_ok_and(|earlier| earlier.len() > 0)
        {
            *target = unused_name_beside(target, "partial");
            self.name = target.display().to_string();
        }
        let name = self.name.clone();
        self.finish().map(|()| name)
    }

    /// Stops every ffmpeg, removes the temporary files of all outputs, and returns how many there
    /// were. It is for a program that is about to die: from now on, making or finishing a file
    /// waits for ever.
    pub fn discard_all() -> usize {
        super::ffmpeg::stop_all();
        Staged::discard_all()
    }

    /// The same path for all spellings of an output, which need not exist yet. It is `None` for
    /// the device that discards what it is given.
    pub fn resolve(path: &Path) -> Option<PathBuf> {
        let path = if is_standard_stream(path) { Path::new("/dev/stdout") } else { path };
        let path =
            follow_links(path).and_then(std::path::absolute).unwrap_or_else(|_| path.to_owned());
        if path.as_os_str().eq_ignore_ascii_case(r"\\.\NUL") {
            return None;
        }
        let in_folder = || Some(path.parent()?.canonicalize().ok()?.join(path.file_name()?));
        let path = path.canonicalize().ok().or_else(in_folder).unwrap_or(path);
        (path != Path::new("/dev/null")).then_some(path)
    }

    fn named(&self, error: io::Error) -> io::Error {
        io::Error::new(error.kind(), format!("{}: cannot write: {error}", self.name))
    }
}

impl Write for Output {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.writer.write(bytes).map_err(|error| self.named(error))
    }

    fn flush(&mut self) -> io::Result<()> {
        self.writer.flush().map_err(|error| self.named(error))
    }
}

/// Only an output that has a [`folder`](Output::folder) can seek.
impl Seek for Output {
    fn seek(&mut self, position: SeekFrom) -> io::Result<u64> {
        self.flush()?;
        match (self.writer.get_mut(), &self.staged) {
            (Sink::File(file), Some(_)) => file.seek(position),
            _ => Err(io::ErrorKind::NotSeekable.into()),
        }
    }
}

impl Write for Sink {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        match self {
            Self::Stdout(stdout) => stdout.write(bytes),
            Self::File(file) => file.write(bytes),
            Self::Folder => Err(io::ErrorKind::IsADirectory.into()),
        }
    }

    fn flush(&mut self) -> io::Result<()> {
        match self {
            Self::Stdout(stdout) => stdout.flush(),
            Self::File(file) => file.flush(),
            Self::Folder => Ok(()),
        }
    }
}

fn unused_name_beside(path: &Path, mark: &str) -> PathBuf {
    let marks = [mark.to_owned()].into_iter().chain((2_u64..).map(|n| format!("{mark}-{n}")));
    let extension = path.extension().unwrap_or_default();
    let mut names = marks.map(|mark| path.with_extension(mark).with_added_extension(extension));
    names.find(|name| name.symlink_metadata().is_err()).unwrap_or_default()
}

/// Whether `path` stands for a file that the shell has opened, as `/dev/stdout` does.
fn is_descriptor(path: &Path) -> bool {
    path.starts_with("/dev/fd") || path.starts_with("/proc")
}

/// The file that a symbolic link leads to, which need not exist yet.
fn follow_links(path: &Path) -> io::Result<PathBuf> {
    let mut path = path.to_owned();
    for _ in 0..MAX_LINKS {
        if !path.is_symlink() || is_descriptor(&path) {
            return Ok(path);
        }
        path = folder_of(&path).join(fs::read_link(&path)?);
    }
    Err(io::Error::other("too many levels of symbolic links"))
}

/// Whether Windows takes `path` for a device such as `NUL`, or for a named pipe.
fn is_windows_device(path: &Path) -> bool {
    std::path::absolute(path).is_ok_and(|path| match path.components().next() {
        Some(Component::Prefix(prefix)) => match prefix.kind() {
            Prefix::DeviceNS(device) => !device.as_encoded_bytes().ends_with(b":"),
            _ => false,
        },
        _ => false,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_result_that_cannot_replace_the_earlier_file_is_kept_beside_it() {
        let folder = tempfile::tempdir().unwrap();
        let mut output = Output::create(folder.path().join("out.npz")).unwrap();
        output.write_all(b"result").unwrap();
        // No system renames a file over a folder.
        fs::create_dir_all(folder.path().join("out.npz/full")).unwrap();
        assert!(output.finish().unwrap_err().to_string().ends_with("out.new.npz"));
        assert_eq!(fs::read(folder.path().join("out.new.npz")).unwrap(), b"result");
        assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 2);
    }

    #[test]
    fn the_null_device_is_written_in_place() {
        let null = Path::new(if cfg!(windows) { "nul" } else { "/dev/null" });
        let mut output = Output::create(null).unwrap();
        output.write_all(b"result").unwrap();
        assert_eq!((output.folder(), Output::resolve(null)), (None, None));
        output.finish().unwrap();
    }
}
