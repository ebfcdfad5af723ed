//! A file or a pipe whose first bytes can be looked at before anything reads it.

use std::fs::File;
use std::io::{self, IoSliceMut, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Weak};

use macroblock_threads::Threads;

use super::invalid_data;
use super::recording::Recording;
use super::regular::RegularFile;
use super::source::is_standard_stream;
use crate::Result;

/// An unbuffered input. Its errors do not name it.
pub(super) struct Input {
    origin: Origin,
    /// Bytes that were peeked at, of which `consumed` have since been read.
    ahead: Vec<u8>,
    consumed: usize,
}

/// Bytes that also go to a recording, for as long as there is one.
struct Origin {
    stream: Stream,
    recording: Weak<Recording>,
}

enum Stream {
    Stdin(io::Stdin),
    Pipe(File),
    File(RegularFile, PathBuf),
}

impl Input {
    /// Opens `path`, or standard input for `-`. An empty input is an error.
    pub fn open(path: &Path, threads: &Threads) -> Result<Self> {
        let stream = if is_standard_stream(path) {
            Stream::Stdin(io::stdin())
        } else {
            let file = File::open(path)?;
            match file.metadata()? {
                regular if regular.is_file() => {
                    Stream::File(RegularFile::new(file, regular.len(), threads), path.to_owned())
                }
                _ => Stream::Pipe(file),
            }
        };
        let origin = Origin { stream, recording: Weak::new() };
        let mut input = Self { origin, ahead: Vec::new(), consumed: 0 };
        if input.peek(1)?.is_empty() {
            return Err(invalid_data("it is empty"));
        }
        Ok(input)
    }

    /// The path of a regular file. Only those can seek; anything else may be live.
    pub fn path(&self) -> Option<&Path> {
        if let Stream::File(_, path) = &self.origin.stream { Some(path) } else { None }
    }

    /// The length of a regular file.
    pub fn file_bytes(&self) -> Option<u64> {
        if let Stream::File(file, _) = &self.origin.stream { Some(file.len) } else { None }
    }

    /// The next `count` bytes, or fewer at the end. They will still be read.
    pub fn peek(&mut self, count: usize) -> io::Result<&[u8]> {
        let missing = count.saturating_sub(self.unread().len());
        self.origin.by_ref().take(missing as u64).read_to_end(&mut self.ahead)?;
        Ok(&self.unread()[..count.min(self.unread().len())])
    }

    /// Copies all that has not been read to `recording`, until that is dropped.
    pub fn record_to(&mut self, recording: &Arc<Recording>) {
        recording.append(self.unread());
        self.origin.recording = Arc::downgrade(recording);
    }

    fn unread(&self) -> &[u8] {
        &self.ahead[self.consumed..]
    }
}

impl Read for Origin {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.read_vectored(&mut [IoSliceMut::new(buffer)])
    }

    fn read_vectored(&mut self, buffers: &mut [IoSliceMut<'_>]) -> io::Result<usize> {
        let count = match &mut self.stream {
            Stream::Stdin(stdin) => stdin.read_vectored(buffers),
            Stream::Pipe(pipe) => pipe.read_vectored(buffers),
            Stream::File(file, _) => file.read_vectored(buffers),
        }?;
        if let Some(recording) = self.recording.upgrade() {
            let mut left = count;
            for buffer in buffers {
                let filled = left.min(buffer.len());
                recording.append(&buffer[..filled]);
                left -= filled;
            }
        }
        Ok(count)
    }
}

impl Read for Input {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.read_vectored(&mut [IoSliceMut::new(buffer)])
    }

    fn read_vectored(&mut self, buffers: &mut [IoSliceMut<'_>]) -> io::Result<usize> {
        if self.unread().is_empty() {
            return self.origin.read_vectored(buffers);
        }
        let count = self.unread().read_vectored(buffers)?;
        self.consumed += count;
        Ok(count)
    }
}

impl Seek for Input {
    fn seek(&mut self, position: SeekFrom) -> io::Result<u64> {
        let position = match position {
            SeekFrom::Current(by) => {
                SeekFrom::Current(by.saturating_sub(self.unread().len() as i64))
            }
            absolute => absolute,
        };
        let Stream::File(file, _) = &mut self.origin.stream else {
            return Err(io::ErrorKind::NotSeekable.into());
        };
        let reached = file.seek(position)?;
        self.consumed = self.ahead.len();
        Ok(reached)
    }
}
