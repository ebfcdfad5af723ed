//! An `.npz` archive whose arrays all grow at once.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

use crc32fast::Hasher;
use macroblock_core::memory::zeroed;
use macroblock_core::{Error, Result};

use super::directory::{Entry, directory};
use super::write::{Value, header_of};

/// Values are written in pieces of so many bytes.
const PIECE_BYTES: usize = 1 << 17;

/// Writes an `.npz` archive in constant memory.
///
/// Each array gets room in the file for the number of items that is expected, so that it is written
/// once. What does not fit waits in a nameless file. The result does not depend on that number.
#[derive(Debug)]
pub struct Archive {
    file: File,
    folder: PathBuf,
    expected: Option<u64>,
    arrays: Vec<Array>,
}

#[derive(Debug)]
struct Array {
    name: String,
    dtype: &'static str,
    shape: Vec<usize>,
    /// Where its values start in the archive, and how many bytes of them fit there.
    start: u64,
    room: u64,
    /// The bytes that have left `piece`, and their checksum.
    written: u64,
    crc: Hasher,
    overflow: Option<File>,
    piece: Vec<u8>,
    filled: usize,
}

impl Archive {
    /// An archive in `file`, which is empty and can be read too.
    ///
    /// `expected` is the number of items that each array will have. Give no mere guess, since the
    /// file takes that size meanwhile. Without it, all arrays but the first wait in `folder`. Choose
    /// the file's own, since the temporary folder is often kept in memory.
    pub fn new(file: File, folder: impl Into<PathBuf>, expected: Option<u64>) -> Self {
        Self { file, folder: folder.into(), expected, arrays: Vec::new() }
    }

    /// Adds an item of `shape` along the first axis of the array called `name`.
    ///
    /// # Errors
    /// The type or the shape is not that of the array's other items, there are too few values, or
    /// writing fails. The archive is then of no more use.
    pub fn append<V: Value>(
        &mut self,
        name: &str,
        shape: &[usize],
        values: impl IntoIterator<Item = V>,
    ) -> Result<()> {
        let mut values = values.into_iter();
        self.append_with::<V>(name, shape, self.expected, |bytes| fill(bytes, &mut values))
    }

    /// The same, which is faster from a slice.
    ///
    /// # Errors
    /// As for [`append`](Self::append).
    pub fn append_slice<V: Value>(
        &mut self,
        name: &str,
        shape: &[usize],
        values: &[V],
    ) -> Result<()> {
        self.append_converted(name, shape, values, |value| value)
    }

    /// The same, with what `convert` makes of each of the `values`.
    ///
    /// # Errors
    /// As for [`append`](Self::append).
    #[doc(hidden)]
    pub fn append_converted<S: Copy, V: Value>(
        &mut self,
        name: &str,
        shape: &[usize],
        mut values: &[S],
        convert: impl Fn(S) -> V,
    ) -> Result<()> {
        self.append_with::<V>(name, shape, self.expected, |bytes| {
            let next = values.split_off(..bytes.len() / size_of::<V>());
            next.is_some_and(|next| fill(bytes, next.iter().map(|&value| convert(value))))
        })
    }

    /// Adds a short list, unless it is there already.
    ///
    /// # Errors
    /// Writing fails.
    #[doc(hidden)]
    pub fn constant(&mut self, name: &str, values: &[usize]) -> Result<()> {
        if self.arrays.iter().any(|array| array.name == name) {
            return Ok(());
        }
        let items = self.expected.and(Some(values.len() as u64));
        values.iter().try_for_each(|&value| {
            self.append_with::<i64>(name, &[], items, |bytes| fill(bytes, [value as i64]))
        })
    }

    /// `next` fills bytes with the next values, and says whether it had enough.
    fn append_with<V: Value>(
        &mut self,
        name: &str,
        shape: &[usize],
        items: Option<u64>,
        mut next: impl FnMut(&mut [u8]) -> bool,
    ) -> Result<()> {
        let mut left = shape.iter().product::<usize>() * size_of::<V>();
        let index = match self.arrays.iter().position(|array| array.name == name) {
            Some(index) => index,
            None => {
                self.add(name, V::DTYPE, shape, items.map(|n| n.saturating_mul(left as u64)))?
            }
        };
        let array = &mut self.arrays[index];
        if (array.dtype, &array.shape[1..]) != (V::DTYPE, shape) {
            return Err(Error::invalid(format!("the items of `{name}` differ in type or shape")));
        }
        while left > 0 {
            let len = left.min(PIECE_BYTES - array.filled);
            if !next(&mut array.piece[array.filled..][..len]) {
                return Err(Error::invalid(format!("an item of `{name}` has too few values")));
            }
            (array.filled, left) = (array.filled + len, left - len);
            if array.filled == PIECE_BYTES {
                array.write_piece(&self.file, &self.folder).map_err(cannot_write)?;
            }
        }
        array.shape[0] += 1;
        Ok(())
    }

    fn add(
        &mut self,
        name: &str,
        dtype: &'static str,
        shape: &[usize],
        bytes: Option<u64>,
    ) -> Result<usize> {
        let position = self.arrays.last().map_or(0, |last| last.start.saturating_add(last.room));
        let mut array = Array {
            name: name.to_owned(),
            dtype,
            shape: [&[0], shape].concat(),
            start: 0,
            room: bytes.unwrap_or(if self.arrays.is_empty() { u64::MAX } else { 0 }),
            written: 0,
            crc: Hasher::new(),
            overflow: None,
            piece: zeroed(PIECE_BYTES)?,
            filled: 0,
        };
        array.start = position.saturating_add(array.entry(0).1.len() as u64);
        self.arrays.push(array);
        Ok(self.arrays.len() - 1)
    }

    /// Completes the file, and gives it back.
    ///
    /// # Errors
    /// Writing fails.
    pub fn finish(mut self) -> Result<File> {
        self.pack().map_err(cannot_write).map(|()| self.file)
    }

    fn pack(&mut self) -> io::Result<()> {
        let (file, mut end) = (&self.file, 0);
        let (mut entries, mut starts) = (Vec::new(), Vec::new());
        for array in &self.arrays {
            let (entry, headers) = array.entry(end);
            let start = end + headers.len() as u64;
            end = start + array.written + array.filled as u64;
            entries.push(entry);
            starts.push((start, headers));
        }
        // In these orders no array is moved onto one that has yet to move.
        let places = || self.arrays.iter().zip(starts.iter().map(|(start, _)| *start));
        let back = places().filter(|(array, start)| *start < array.start);
        let on = places().rev().filter(|(array, start)| *start > array.start);
        back.chain(on).try_for_each(|(array, start)| array.move_to(file, start))?;
        for (array, (start, headers)) in self.arrays.iter_mut().zip(starts) {
            at(file, start - headers.len() as u64)?.write_all(&headers)?;
            if let Some(overflow) = array.overflow.take() {
                io::copy(&mut at(&overflow, 0)?, &mut at(file, start + array.room)?)?;
            }
            at(file, start + array.written)?.write_all(&array.piece[..array.filled])?;
        }
        let directory = directory(&entries, end);
        at(file, end)?.write_all(&directory)?;
        file.set_len(end + directory.len() as u64)
    }
}

impl Array {
    fn write_piece(&mut self, archive: &File, folder: &Path) -> io::Result<()> {
        let fits = self.room.saturating_sub(self.written).min(PIECE_BYTES as u64);
        let (placed, rest) = self.piece.split_at(fits as usize);
        if !placed.is_empty() {
            at(archive, self.start + self.written)?.write_all(placed)?;
        }
        match &mut self.overflow {
            _ if rest.is_empty() => {}
            Some(overflow) => overflow.write_all(rest)?,
            none => none.insert(tempfile::tempfile_in(folder)?).write_all(rest)?,
        }
        self.crc.update(&self.piece);
        (self.written, self.filled) = (self.written + PIECE_BYTES as u64, 0);
        Ok(())
    }

    /// Its entry at `position` as it now is, and the bytes from there to its values.
    fn entry(&self, position: u64) -> (Entry, Vec<u8>) {
        let (header, mut crc) = (header_of(self.dtype, &self.shape), Hasher::new());
        crc.update(&header);
        crc.combine(&self.crc);
        crc.update(&self.piece[..self.filled]);
        let len = (header.len() + self.filled) as u64 + self.written;
        let entry =
            Entry { name: format!("{}.npy", self.name), position, len, crc: crc.finalize() };
        let headers = [entry.header(), header].concat();
        (entry, headers)
    }

    /// Moves the values that are in the archive. Their new place may overlap the old.
    fn move_to(&self, archive: &File, start: u64) -> io::Result<()> {
        let (len, step) = (self.written.min(self.room), PIECE_BYTES as u64);
        let (pieces, mut buffer) = (len.div_ceil(step), vec![0; PIECE_BYTES]);
        for index in 0..pieces {
            let offset = step * if start < self.start { index } else { pieces - 1 - index };
            let piece = &mut buffer[..step.min(len - offset) as usize];
            at(archive, self.start + offset)?.read_exact(piece)?;
            at(archive, start + offset)?.write_all(piece)?;
        }
        Ok(())
    }
}

/// Says whether there were enough `values` for all of `bytes`.
fn fill<V: Value>(bytes: &mut [u8], values: impl IntoIterator<Item = V>) -> bool {
    let (wanted, mut count) = (bytes.len() / size_of::<V>(), 0);
    for (slot, value) in bytes.chunks_exact_mut(size_of::<V>()).zip(values) {
        slot.copy_from_slice(value.little_endian().as_ref());
        count += 1;
    }
    count == wanted
}

fn at(mut file: &File, position: u64) -> io::Result<&File> {
    file.seek(SeekFrom::Start(position)).map(|_| file)
}

fn cannot_write(error: io::Error) -> Error {
    Error::from(error).context("cannot write")
}
