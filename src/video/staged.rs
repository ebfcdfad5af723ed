//! Temporary files, which are removed however the program ends.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::thread;
use std::time::Duration;

/// All that exist.
static UNFINISHED: Mutex<Vec<PathBuf>> = Mutex::new(Vec::new());

fn unfinished() -> MutexGuard<'static, Vec<PathBuf>> {
    UNFINISHED.lock().unwrap_or_else(PoisonError::into_inner)
}

pub(super) fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

fn remove(path: &Path) -> io::Result<()> {
    if path.is_dir() { fs::remove_dir_all(path) } else { fs::remove_file(path) }
}

/// A temporary file or folder beside the file that it may become. Dropping it removes it.
#[derive(Debug)]
pub(super) struct Staged {
    pub temporary: PathBuf,
    pub target: PathBuf,
}

impl Staged {
    pub fn create(target: PathBuf) -> io::Result<(File, Self)> {
        // Opened by hand, the file gets the usual permissions rather than private ones.
        Self::make(target, |path| File::create_new(path))
    }

    /// A folder for files that will be moved beside `target`.
    pub fn create_folder(target: PathBuf) -> io::Result<Self> {
        Self::make(target, |path| fs::create_dir(path)).map(|((), staged)| staged)
    }

    fn make<R>(target: PathBuf, make: fn(&Path) -> io::Result<R>) -> io::Result<(R, Self)> {
        let mut unfinished = unfinished();
        // ffmpeg chooses the container by the ending.
        let ending = Path::new("_").with_extension(target.extension().unwrap_or_default());
        let (file, temporary) = tempfile::Builder::new()
            .prefix(".macroblock-")
            .suffix(&ending)
            .make_in(folder_of(&target), make)?
            .into_parts();
        let temporary = temporary.keep()?;
        unfinished.push(temporary.clone());
        Ok((file, Self { temporary, target }))
    }

    pub fn rename_to(&self, name: &Path) -> io::Result<()> {
        let _not_discarded = unfinished();
        fs::rename(&self.temporary, name)
    }

    /// Moves each file of the folder to the `place` that its name has. No interrupt comes between.
    pub fn move_files(&self, place: impl Fn(&Path) -> io::Result<PathBuf>) -> io::Result<()> {
        let _not_discarded = unfinished();
        for entry in fs::read_dir(&self.temporary)? {
            let entry = entry?;
            let target = place(&self.target.with_file_name(entry.file_name()))?;
            match fs::rename(entry.path(), &target) {
                // A link may lead to another disk.
                Err(error) if error.kind() == io::ErrorKind::CrossesDevices => {
                    fs::copy(entry.path(), target).map(drop)
                }
                outcome => outcome,
            }?;
        }
        Ok(())
    }

    /// Removes them all, and returns how many there were. From now on, making or renaming one
    /// waits for ever.
    pub fn discard_all() -> usize {
        // The thread that is dying may be the one that holds the list.
        for _ in 0..200 {
            if let Ok(files) = UNFINISHED.try_lock() {
                let removed = files.iter().filter(|file| remove(file).is_ok()).count();
                std::mem::forget(files);
                return removed;
            }
            thread::sleep(Duration::from_millis(10));
        }
        0
    }
}

impl Drop for Staged {
    fn drop(&mut self) {
        let mut unfinished = unfinished();
        // After a rename there is nothing to remove.
        let _ = remove(&self.temporary);
        unfinished.retain(|path| *path != self.temporary);
    }
}
