//! Output that is either whole or not there.

use std::fs::{self, File, OpenOptions};
use std::io::{self, BufWriter, IsTerminal, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

use same_file::Handle;

use crate::failure::{About, Failure, Outcome};
use crate::input::is_standard_stream;
use crate::interrupt;

const BUFFER_BYTES: usize = 1 << 16;
/// As many symbolic links as Linux follows.
const MAX_LINKS: usize = 40;

/// A buffered output whose errors name it.
///
/// A regular file is written under a temporary name, which [`finish`](Self::finish) renames and
/// dropping removes. Standard output, devices and named pipes are written in place.
pub struct Output {
    name: String,
    writer: BufWriter<Sink>,
    staged: Option<Staged>,
}

enum Sink {
    Stdout(io::Stdout),
    File(File),
}

/// A temporary file beside the one that it will become.
struct Staged {
    temporary: PathBuf,
    target: PathBuf,
}

impl Output {
    pub fn stdout() -> Self {
        Self::new("standard output".to_owned(), Sink::Stdout(io::stdout()), None)
    }

    /// Opens `path`, or standard output for `-`. It must not be one of `inputs`.
    pub fn create(path: &Path, inputs: &[&Path]) -> Outcome<Self> {
        refuse_inputs(path, inputs)?;
        if is_standard_stream(path) {
            return Ok(Self::stdout());
        }
        let name = path.display().to_string();
        let existing = fs::metadata(path).ok();
        if existing.as_ref().is_some_and(fs::Metadata::is_dir) {
            return Err(Failure::new("it is a folder, not a file").about(name));
        }
        let target = follow_links(path).about(&name)?;
        let is_special = existing.as_ref().is_some_and(|found| !found.is_file());
        if is_special || is_descriptor(&target) {
            let file =
                OpenOptions::new().write(true).append(!is_special).open(path).about(&name)?;
            return Ok(Self::new(name, Sink::File(file), None));
        }
        if existing.is_some() {
            // Renaming would get around the file's own permissions.
            OpenOptions::new().write(true).open(&target).about(&name)?;
        }
        let (file, staged) = Staged::create(target).about(format!("{name}: cannot create it"))?;
        if let Some(existing) = existing {
            // Some file systems have no permissions to keep.
            let _ = file.set_permissions(existing.permissions());
        }
        Ok(Self::new(name, Sink::File(file), Some(staged)))
    }

    fn new(name: String, sink: Sink, staged: Option<Staged>) -> Self {
        Self { name, writer: BufWriter::with_capacity(BUFFER_BYTES, sink), staged }
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    /// The folder of a regular file; `None` for output that is read as it comes.
    pub fn folder(&self) -> Option<&Path> {
        self.staged.as_ref().map(|staged| folder_of(&staged.target))
    }

    pub fn is_terminal(&self) -> bool {
        match self.writer.get_ref() {
            Sink::Stdout(stdout) => stdout.is_terminal(),
            Sink::File(file) => file.is_terminal(),
        }
    }

    /// Passes on what has been written, if someone may be waiting for it.
    pub fn flush_if_live(&mut self) -> io::Result<()> {
        if self.staged.is_none() { self.flush() } else { Ok(()) }
    }

    /// Writes everything out, so that a full disk shows before any earlier file is replaced.
    pub fn settle(&mut self) -> io::Result<()> {
        self.flush()?;
        if let (Sink::File(file), Some(staged)) = (self.writer.get_ref(), &self.staged)
            && staged.target.exists()
        {
            // Some file systems report a full disk only now, and the old file is still whole.
            file.sync_data().map_err(|error| self.named(error))?;
        }
        Ok(())
    }

    /// Makes the output appear under its name.
    pub fn finish(mut self) -> Outcome {
        self.settle()?;
        interrupt::yield_if_pending();
        let Some(staged) = self.staged.take() else { return Ok(()) };
        drop(self.writer);
        fs::rename(&staged.temporary, &staged.target).about(&self.name)
    }

    /// Keeps valid output that `failure` cut short, and adds where it is to the message. No
    /// file is replaced: beside `out.npz` this becomes `out.partial.npz`, then `out.partial-2.npz`.
    pub fn finish_partial(mut self, failure: Failure) -> Failure {
        if let Some(Staged { target, .. }) = &mut self.staged
            && fs::metadata(&target).is_ok_and(|earlier| earlier.len() > 0)
        {
            *target = unused_name_beside(target);
            self.name = target.display().to_string();
        }
        let name = self.name.clone();
        match (self.finish(), failure) {
            (Ok(()), Failure::Failed(cause) | Failure::FormatChanged(cause)) => {
                Failure::new(format!("{cause}; the frames before that went to {name}"))
            }
            (_, failure) => failure,
        }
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
        }
    }

    fn flush(&mut self) -> io::Result<()> {
        match self {
            Self::Stdout(stdout) => stdout.flush(),
            Self::File(file) => file.flush(),
        }
    }
}

impl Staged {
    fn create(target: PathBuf) -> io::Result<(File, Self)> {
        let mut unfinished = interrupt::unfinished_files();
        // Opened by hand, the file gets the usual permissions rather than private ones.
        let (file, temporary) = tempfile::Builder::new()
            .prefix(".macroblock-")
            .make_in(folder_of(&target), |path| File::create_new(path))?
            .keep()?;
        unfinished.push(temporary.clone());
        Ok((file, Self { temporary, target }))
    }
}

impl Drop for Staged {
    fn drop(&mut self) {
        let mut unfinished = interrupt::unfinished_files();
        // After a rename there is nothing to remove.
        let _ = fs::remove_file(&self.temporary);
        unfinished.retain(|path| *path != self.temporary);
    }
}

fn unused_name_beside(path: &Path) -> PathBuf {
    let marks = ["partial".to_owned()].into_iter().chain((2_u64..).map(|n| format!("partial-{n}")));
    let extension = path.extension().unwrap_or_default();
    let mut names = marks.map(|mark| path.with_extension(mark).with_added_extension(extension));
    names.find(|name| name.symlink_metadata().is_err()).unwrap_or_default()
}

fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

/// Whether `path` stands for a file that the shell has opened, as `/dev/stdout` does.
fn is_descriptor(path: &Path) -> bool {
    path.starts_with("/dev/fd") || path.starts_with("/proc")
}

/// The file that a symbolic link leads to, which need not exist yet.
pub fn follow_links(path: &Path) -> io::Result<PathBuf> {
    let mut path = path.to_owned();
    for _ in 0..MAX_LINKS {
        if !path.is_symlink() || is_descriptor(&path) {
            return Ok(path);
        }
        path = folder_of(&path).join(fs::read_link(&path)?);
    }
    Err(io::Error::other("too many levels of symbolic links"))
}

fn refuse_inputs(output: &Path, inputs: &[&Path]) -> Outcome {
    // Opening a named pipe would block, and only regular files can be destroyed.
    let regular = |path: &Path, stream: fn() -> io::Result<Handle>| {
        let handle = match is_standard_stream(path) {
            true => stream().ok()?,
            false => path.is_file().then(|| Handle::from_path(path).ok())??,
        };
        handle.as_file().metadata().ok()?.is_file().then_some(handle)
    };
    let Some(target) = regular(output, Handle::stdout) else { return Ok(()) };
    if inputs.iter().any(|input| regular(input, Handle::stdin).as_ref() == Some(&target)) {
        return Err(Failure::usage("the output is also an input").about(output.display()));
    }
    Ok(())
}
