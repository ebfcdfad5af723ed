//! A folder of things that are slow to work out. Nothing that is wrong with it is an error.

use std::fs::{self, File};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering};

/// A larger file is not one of ours.
const MAX_ENTRY_BYTES: u64 = 64 << 20;
/// More entries than this are deleted, the oldest first.
const MAX_ENTRIES: usize = 512;
const EXTENSION: &str = "macroblock-cache";

/// Values under keys, one file each. A file starts with a checksum of its key and its value.
#[derive(Clone, Debug)]
pub struct Cache {
    folder: PathBuf,
}

/// The hash may change with the compiler, which costs one miss.
fn hash(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}

impl Cache {
    /// A cache in `folder`, which is made when something is first stored.
    pub fn new(folder: impl Into<PathBuf>) -> Self {
        Self { folder: folder.into() }
    }

    /// Where it is.
    pub fn folder(&self) -> &Path {
        &self.folder
    }

    /// The value that was stored under `key`, if it is there and whole.
    pub fn load(&self, key: &impl Hash) -> Option<Vec<u8>> {
        // Opening a pipe would block.
        let path = Some(self.path(key)).filter(|path| path.is_file())?;
        let mut bytes = Vec::new();
        File::open(path).ok()?.take(MAX_ENTRY_BYTES).read_to_end(&mut bytes).ok()?;
        let (checksum, value) = bytes.split_first_chunk()?;
        (u64::from_le_bytes(*checksum) == hash((key, value))).then(|| value.to_vec())
    }

    /// Stores `value` if it can. Other processes see all of it or none.
    pub fn store(&self, key: &impl Hash, value: &[u8]) {
        static DRAFTS: AtomicU64 = AtomicU64::new(0);
        let serial = DRAFTS.fetch_add(1, Ordering::Relaxed);
        let draft = self.folder.join(format!("draft-{}-{serial}.{EXTENSION}", std::process::id()));
        let write = || -> io::Result<()> {
            fs::create_dir_all(&self.folder)?;
            // The file is closed before it is renamed.
            File::create_new(&draft).and_then(|mut file| {
                file.write_all(&hash((key, value)).to_le_bytes())?;
                file.write_all(value)
            })?;
            fs::rename(&draft, self.path(key))?;
            self.prune()
        };
        if write().is_err() {
            let _ = fs::remove_file(&draft);
        }
    }

    /// Forgets the value under `key`.
    pub fn remove(&self, key: &impl Hash) {
        let _ = fs::remove_file(self.path(key));
    }

    fn path(&self, key: &impl Hash) -> PathBuf {
        self.folder.join(format!("{:016x}.{EXTENSION}", hash(key)))
    }

    fn prune(&self) -> io::Result<()> {
        let paths = fs::read_dir(&self.folder)?.flatten().map(|entry| entry.path());
        let mut ours: Vec<_> =
            paths.filter(|p| p.extension() == Some(EXTENSION.as_ref())).collect();
        if let Some(excess @ 1..) = ours.len().checked_sub(MAX_ENTRIES) {
            ours.sort_by_cached_key(|path| path.metadata().and_then(|file| file.modified()).ok());
            ours[..excess].iter().try_for_each(fs::remove_file)?;
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_full_cache_deletes_only_its_own_files() {
        let folder = tempfile::tempdir().unwrap();
        let (cache, other) = (Cache::new(folder.path()), folder.path().join("notes.txt"));
        fs::write(&other, "mine").unwrap();
        (0..MAX_ENTRIES + 5).for_each(|key| cache.store(&key, b"value"));
        assert_eq!(fs::read_dir(folder.path()).unwrap().count(), MAX_ENTRIES + 1);
        assert_eq!(cache.load(&(MAX_ENTRIES + 4)).unwrap(), b"value");
        assert!(other.exists());
    }
}
