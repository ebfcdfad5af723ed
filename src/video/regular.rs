//! A regular file, whose long reads are shared among threads.

use std::fs::File;
use std::io::{self, IoSliceMut, Read, Seek, SeekFrom};
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};

use macroblock_threads::{COPY_PIECE_BYTES, Threads, copy_uncached};

/// A shorter read is not worth waking a thread for.
const LEAST_SHARED_BYTES: usize = 6 * COPY_PIECE_BYTES;

/// It keeps its own position, so seeking costs no call to the system.
pub(super) struct RegularFile {
    file: File,
    /// Its length when it was opened. It may have changed since.
    pub len: u64,
    position: u64,
    threads: Threads,
}

impl RegularFile {
    pub fn new(file: File, len: u64, threads: &Threads) -> Self {
        Self { file, len, position: 0, threads: threads.clone() }
    }

    /// Says whether all of `buffer` was filled. One thread copies too slowly to feed a GPU.
    fn read_shared(&self, buffer: &mut [u8]) -> bool {
        let is_whole = AtomicBool::new(true);
        let pieces = buffer.chunks_mut(COPY_PIECE_BYTES).enumerate();
        self.threads.copy_pieces(pieces, |(index, piece)| {
            let at = self.position + (index * COPY_PIECE_BYTES) as u64;
            if read_at(&self.file, piece, at).ok() != Some(piece.len()) {
                is_whole.store(false, Ordering::Relaxed);
            }
        });
        is_whole.into_inner()
    }

    /// The same for the rows of a plane that has gaps, which are all `row_bytes` long. They pass
    /// through a piece that stays in the cache.
    fn read_rows_shared(&self, rows: &mut [IoSliceMut<'_>], row_bytes: usize) -> bool {
        let (is_whole, piece_rows) = (AtomicBool::new(true), COPY_PIECE_BYTES / row_bytes);
        self.threads.copy_pieces(rows.chunks_mut(piece_rows).enumerate(), |(index, rows)| {
            let piece = &mut [0; COPY_PIECE_BYTES][..rows.len() * row_bytes];
            let at = self.position + (index * piece_rows * row_bytes) as u64;
            if read_at(&self.file, piece, at).ok() != Some(piece.len()) {
                is_whole.store(false, Ordering::Relaxed);
            }
            rows.iter_mut()
                .zip(piece.chunks(row_bytes))
                .for_each(|(to, from)| copy_uncached(to, from));
        });
        is_whole.into_inner()
    }

    /// Adds up what `count` finds in the pieces of the file, until that reaches `enough`. Each piece
    /// comes with the first `overlap` bytes of the next, which are fewer than 16.
    pub fn count_in_pieces(&self, overlap: usize, enough: u64, count: fn(&[u8]) -> u64) -> u64 {
        let total = AtomicU64::new(0);
        let pieces = self.len.div_ceil(COPY_PIECE_BYTES as u64) as usize;
        self.threads.copy_pieces(0..pieces, |index| {
            if total.load(Ordering::Relaxed) < enough {
                let piece = &mut [0; COPY_PIECE_BYTES + 16][..COPY_PIECE_BYTES + overlap];
                let read = read_at(&self.file, piece, index as u64 * COPY_PIECE_BYTES as u64);
                total.fetch_add(count(&piece[..read.unwrap_or(0)]), Ordering::Relaxed);
            }
        });
        total.into_inner()
    }

    fn is_worth_sharing(&self, bytes: usize) -> bool {
        bytes >= LEAST_SHARED_BYTES && self.threads.count() > 1
    }
}

fn read_at(file: &File, buffer: &mut [u8], position: u64) -> io::Result<usize> {
    #[cfg(unix)]
    return std::os::unix::fs::FileExt::read_at(file, buffer, position);
    #[cfg(windows)]
    return std::os::windows::fs::FileExt::seek_read(file, buffer, position);
    #[cfg(not(any(unix, windows)))]
    return (&*file).seek(SeekFrom::Start(position)).and_then(|_| (&*file).read(buffer));
}

impl Read for RegularFile {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        // A plain read then finds out where the file ends, or what is wrong.
        let count = match self.is_worth_sharing(buffer.len()) && self.read_shared(buffer) {
            true => buffer.len(),
            false => read_at(&self.file, buffer, self.position)?,
        };
        self.position += count as u64;
        Ok(count)
    }

    fn read_vectored(&mut self, buffers: &mut [IoSliceMut<'_>]) -> io::Result<usize> {
        match buffers {
            [buffer] => return self.read(buffer),
            // A reader's own buffer has filled part of the first row. The next call gets whole ones.
            [rest, row, ..] if rest.len() < row.len() && !rest.is_empty() => {
                return self.read(rest);
            }
            _ => {}
        }
        let row_bytes = buffers.first().map_or(0, |row| row.len());
        let are_rows =
            row_bytes <= COPY_PIECE_BYTES && buffers.iter().all(|row| row.len() == row_bytes);
        let mut count = row_bytes * buffers.len();
        if !(are_rows && self.is_worth_sharing(count) && self.read_rows_shared(buffers, row_bytes))
        {
            self.file.seek(SeekFrom::Start(self.position))?;
            count = self.file.read_vectored(buffers)?;
        }
        self.position += count as u64;
        Ok(count)
    }
}

impl Seek for RegularFile {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        let position = match to {
            SeekFrom::Start(position) => Some(position),
            SeekFrom::Current(by) => self.position.checked_add_signed(by),
            SeekFrom::End(by) => self.file.metadata()?.len().checked_add_signed(by),
        };
        // The system counts with a sign, and a read must not take the count past its end.
        let position = position.filter(|&position| position < 1 << 62);
        self.position = position.ok_or(io::ErrorKind::InvalidInput)?;
        Ok(self.position)
    }
}

#[cfg(test)]
mod tests {
    use std::io::Write;

    use super::*;

    #[test]
    fn shared_reads_give_the_bytes_up_to_the_end() -> io::Result<()> {
        let bytes = Vec::from_iter((0..3 * LEAST_SHARED_BYTES).map(|at| (at % 251) as u8));
        let mut file = tempfile::tempfile()?;
        file.write_all(&bytes)?;
        let mut file = RegularFile::new(file, bytes.len() as u64, &Threads::new(3));
        let mut buffer = vec![0; 2 * LEAST_SHARED_BYTES + 5];
        file.seek(SeekFrom::Start(7))?;
        file.read_exact(&mut buffer)?;
        let (first, rest) = bytes[7..].split_at(buffer.len());
        assert!(buffer == first);
        assert_eq!(file.read(&mut buffer)?, rest.len());
        assert!(buffer.starts_with(rest) && file.read(&mut buffer)? == 0);

        // The second time, the file ends inside the rows.
        file.seek(SeekFrom::Start(3))?;
        for expected in bytes[3..].chunks(1000 * (buffer.len() / 1007)) {
            let rows = buffer.chunks_exact_mut(1007).map(|row| IoSliceMut::new(&mut row[..1000]));
            assert_eq!(file.read_vectored(&mut Vec::from_iter(rows))?, expected.len());
            assert!(
                buffer
                    .chunks(1007)
                    .zip(expected.chunks(1000))
                    .all(|(row, given)| row.starts_with(given))
            );
        }
        Ok(())
    }
}
