//! A window on a stream of bytes, which asks the stream for no more than is needed.

use std::io::{self, BufRead, Read, SeekFrom};

use macroblock_core::Result;
use macroblock_core::memory::reserve;

use crate::chunked::Chunked;

/// The most that one read asks for beyond what is needed.
const READ_BYTES: usize = 128 << 10;

pub(crate) type SeekFn<R> = fn(&mut R, SeekFrom) -> io::Result<u64>;

pub(crate) struct Input<R> {
    reader: R,
    seek: Option<SeekFn<R>>,
    buffer: Vec<u8>,
    /// The window is `buffer[start..end]`.
    start: usize,
    end: usize,
    /// How far the window's first byte is from the stream's.
    position: u64,
    ended: bool,
    /// The coding that is taken off the bytes as they come.
    chunked: Option<Chunked>,
}

impl<R: Read> Input<R> {
    pub(crate) fn new(reader: R, seek: Option<SeekFn<R>>) -> Self {
        let (buffer, chunked) = (Vec::new(), None);
        Self { reader, seek, buffer, start: 0, end: 0, position: 0, ended: false, chunked }
    }

    /// Undoes HTTP's chunked coding from the start of the window on.
    pub(crate) fn strip_chunks(&mut self) {
        let chunked = self.chunked.insert(Chunked::Between);
        self.end = self.start + chunked.strip(&mut self.buffer[self.start..self.end]);
        self.seek = None;
    }

    pub(crate) fn position(&self) -> u64 {
        self.position
    }

    pub(crate) fn can_seek(&self) -> bool {
        self.seek.is_some()
    }

    pub(crate) fn window(&self) -> &[u8] {
        &self.buffer[self.start..self.end]
    }

    /// The next `len` bytes, or fewer if the stream ends. It never gives more, since how much more
    /// the window holds depends on how the bytes arrive.
    pub(crate) fn fill(&mut self, len: usize) -> Result<&[u8]> {
        while self.end - self.start < len && !self.ended {
            if self.end == self.buffer.len() {
                self.make_room()?;
            }
            let wanted = (len - (self.end - self.start)).max(READ_BYTES);
            let room = wanted.min(self.buffer.len() - self.end);
            match self.reader.read(&mut self.buffer[self.end..][..room]) {
                Ok(count) => {
                    let fresh = &mut self.buffer[self.end..][..count];
                    self.end += self.chunked.as_mut().map_or(count, |coding| coding.strip(fresh));
                    self.ended = count == 0;
                }
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                Err(error) => return Err(error.into()),
            }
        }
        Ok(&self.window()[..len.min(self.end - self.start)])
    }

    /// Memory follows the bytes that have really come, never a size that the stream claims.
    fn make_room(&mut self) -> Result<()> {
        self.buffer.copy_within(self.start..self.end, 0);
        (self.start, self.end) = (0, self.end - self.start);
        let len = self.end + self.end / 2 + READ_BYTES;
        if len > self.buffer.len() {
            reserve(&mut self.buffer, len)?;
            self.buffer.resize(len, 0);
        }
        Ok(())
    }

    /// The next `N` bytes, unless the stream ends first.
    pub(crate) fn peek<const N: usize>(&mut self) -> Result<Option<[u8; N]>> {
        Ok(self.fill(N)?.first_chunk().copied())
    }

    /// Drops `len` bytes of the window.
    pub(crate) fn consume(&mut self, len: usize) {
        (self.start, self.position) = (self.start + len, self.position + len as u64);
    }

    /// Moves to `position`, or to the end if that comes first. Going back needs a stream that seeks.
    pub(crate) fn go_to(&mut self, position: u64) -> Result<()> {
        let ahead = (self.end - self.start) as u64;
        let near =
            position.checked_sub(self.position).is_some_and(|by| by <= ahead + READ_BYTES as u64);
        if let Some(seek) = self.seek.filter(|_| !near) {
            let distance = position.wrapping_sub(self.position + ahead) as i64;
            // No file is as long as a position that cannot be reached.
            self.ended = match seek(&mut self.reader, SeekFrom::Current(distance)) {
                Err(error) if error.kind() == io::ErrorKind::InvalidInput => true,
                moved => moved.map(|_| false)?,
            };
            (self.start, self.end) = (0, 0);
            self.position = if self.ended { self.position + ahead } else { position };
            return Ok(());
        }
        while self.position < position && !self.fill(1)?.is_empty() {
            self.consume((position - self.position).min((self.end - self.start) as u64) as usize);
        }
        Ok(())
    }

    /// Moves to the first place where `N` bytes satisfy `wanted`, and says whether there is one.
    pub(crate) fn find<const N: usize>(&mut self, wanted: impl Fn(&[u8]) -> bool) -> Result<bool> {
        loop {
            self.fill(N)?;
            let window = self.window();
            let (len, found) = (window.len(), window.windows(N).position(&wanted));
            self.consume(found.unwrap_or(if len < N { len } else { len + 1 - N }));
            if found.is_some() || len < N {
                return Ok(found.is_some());
            }
        }
    }
}

impl<R: Read> Read for Input<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.fill_buf()?.read(buffer)?;
        self.consume(count);
        Ok(count)
    }
}

impl<R: Read> BufRead for Input<R> {
    fn fill_buf(&mut self) -> io::Result<&[u8]> {
        self.fill(1).map_err(io::Error::other)?;
        Ok(self.window())
    }

    fn consume(&mut self, amount: usize) {
        Input::consume(self, amount);
    }
}
