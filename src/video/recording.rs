//! A copy of a pipe or of a URL's soundtrack, since neither can be read a second time.

use std::fs::File;
use std::io::{self, Write};
use std::path::Path;
use std::sync::{Arc, OnceLock};

use super::staged::Staged;
use crate::{Error, ErrorKind, Result};

/// Its file is removed when it is dropped.
#[derive(Debug)]
pub(super) struct Recording {
    file: File,
    staged: Staged,
    failure: OnceLock<io::Error>,
}

impl Recording {
    /// `None` if `output` is no regular file, or if its folder cannot be written, which the output
    /// itself reports.
    pub fn beside(output: &Path) -> Option<Arc<Self>> {
        if output.exists() && !output.is_file() {
            return None;
        }
        let (file, staged) = Staged::create(output.with_extension("input")).ok()?;
        Some(Arc::new(Self { file, staged, failure: OnceLock::new() }))
    }

    pub fn path(&self) -> &Path {
        &self.staged.temporary
    }

    /// A failure is kept for [`check`](Self::check), as the reading of frames can go on.
    pub fn append(&self, bytes: &[u8]) {
        if self.failure.get().is_none()
            && let Err(error) = (&self.file).write_all(bytes)
        {
            self.failure.get_or_init(|| error);
        }
    }

    pub fn check(&self) -> Result<()> {
        self.failure.get().map_or(Ok(()), |error| {
            Err(Error::new(ErrorKind::Io, format!("cannot keep the input's audio: {error}")))
        })
    }
}
