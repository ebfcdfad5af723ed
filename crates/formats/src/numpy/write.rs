//! An `.npz` archive whose arrays all grow at once.

use std::fs::File;
use std::io::{self, BufReader, BufWriter, Seek, Write};
use std::mem::ManuallyDrop;
use std::path::PathBuf;

use macroblock_core::{Error, Result};
use zip::CompressionMethod::Stored;
use zip::ZipWriter;
use zip::result::ZipError;
use zip::write::SimpleFileOptions;

use super::read::MAGIC;

/// The format asks that data start at a multiple of this.
const ALIGNMENT: usize = 64;
/// Values are written in pieces of so many bytes.
const PIECE_BYTES: usize = 1 << 16;

/// A number that an array can hold.
pub trait Value: Copy {
    /// NumPy's name for the type.
    const DTYPE: &str;
    /// The bytes of one value.
    type Bytes: AsRef<[u8]>;

    /// The value as a file holds it.
    fn little_endian(self) -> Self::Bytes;
}

macro_rules! values {
    ($($type:ty => $dtype:literal),*) => {$(
        impl Value for $type {
            const DTYPE: &str = $dtype;
            type Bytes = [u8; size_of::<$type>()];

            fn little_endian(self) -> Self::Bytes {
                self.to_le_bytes()
            }
        }
    )*};
}
values!(u8 => "|u1", u16 => "<u2", u32 => "<u4", i16 => "<i2", i32 => "<i4", i64 => "<i8");
values!(f32 => "<f4", f64 => "<f8");

impl Value for bool {
    const DTYPE: &str = "|b1";
    type Bytes = [u8; 1];

    fn little_endian(self) -> Self::Bytes {
        [self.into()]
    }
}

/// The start of a `.npy` file. The values follow it, last axis fastest.
pub fn header<V: Value>(shape: &[usize]) -> Vec<u8> {
    header_of(V::DTYPE, shape)
}

fn header_of(dtype: &str, shape: &[usize]) -> Vec<u8> {
    let shape: String = shape.iter().map(|length| format!("{length}, ")).collect();
    let text = format!("{{'descr': '{dtype}', 'fortran_order': False, 'shape': ({shape}), }}");
    let (version, before) = ([1, 0], MAGIC.len() + 4);
    let width = (before + text.len() + 1).next_multiple_of(ALIGNMENT) - before - 1;
    let text = format!("{text:width$}\n");
    [MAGIC, &version, &(text.len() as u16).to_le_bytes(), text.as_bytes()].concat()
}

/// Writes an `.npz` archive in constant memory. Each array waits in a nameless file until the
/// clip ends and its length is known.
#[derive(Debug)]
pub struct Archive {
    folder: PathBuf,
    arrays: Vec<Array>,
    piece: Vec<u8>,
}

#[derive(Debug)]
struct Array {
    name: String,
    dtype: &'static str,
    shape: Vec<usize>,
    data: BufWriter<File>,
}

impl Archive {
    /// An archive whose arrays wait in `folder`. Choose the output's own if there is one, since
    /// the temporary folder is often kept in memory.
    pub fn new(folder: impl Into<PathBuf>) -> Self {
        Self { folder: folder.into(), arrays: Vec::new(), piece: vec![0; PIECE_BYTES] }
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
        let index = self.find_or_add(name, V::DTYPE, shape)?;
        let (mut values, mut left) = (values.into_iter(), shape.iter().product::<usize>());
        while left > 0 {
            let slots = self.piece.chunks_exact_mut(size_of::<V>()).take(left);
            let fill = |(slot, value): (&mut [u8], V)| {
                slot.copy_from_slice(value.little_endian().as_ref());
            };
            let count = slots.zip(&mut values).map(fill).count();
            if count == 0 {
                return Err(Error::invalid(format!("an item of `{name}` has too few values")));
            }
            let written = self.arrays[index].data.write_all(&self.piece[..count * size_of::<V>()]);
            written.map_err(|error| self.cannot_write(error))?;
            left -= count;
        }
        self.arrays[index].shape[0] += 1;
        Ok(())
    }

    /// Adds a short list, unless it is there already.
    ///
    /// # Errors
    /// Writing fails.
    pub fn constant(&mut self, name: &str, values: &[usize]) -> Result<()> {
        if self.arrays.iter().any(|array| array.name == name) {
            return Ok(());
        }
        values.iter().try_for_each(|&value| self.append(name, &[], [value as i64]))
    }

    fn find_or_add(&mut self, name: &str, dtype: &'static str, shape: &[usize]) -> Result<usize> {
        let Some(index) = self.arrays.iter().position(|array| array.name == name) else {
            let file = tempfile::tempfile_in(&self.folder).map_err(|e| self.cannot_write(e))?;
            let (name, shape) = (name.to_owned(), [&[0], shape].concat());
            self.arrays.push(Array { name, dtype, shape, data: BufWriter::new(file) });
            return Ok(self.arrays.len() - 1);
        };
        if (self.arrays[index].dtype, &self.arrays[index].shape[1..]) != (dtype, shape) {
            return Err(Error::invalid(format!("the items of `{name}` differ in type or shape")));
        }
        Ok(index)
    }

    /// Writes the archive to a file.
    ///
    /// # Errors
    /// Writing fails.
    pub fn finish(mut self, output: impl Write + Seek) -> Result<()> {
        let rewound = self.arrays.iter_mut().try_for_each(|array| array.data.rewind());
        rewound.map_err(|error| self.cannot_write(error))?;
        Ok(pack(self.arrays, output)?)
    }

    /// Writes the archive to a pipe, by way of one more nameless file. Without that, sizes would
    /// follow their entries, which the readers of a pipe cannot use.
    ///
    /// # Errors
    /// Writing fails.
    pub fn finish_unseekable(mut self, mut output: impl Write) -> Result<()> {
        let mut arrays = std::mem::take(&mut self.arrays);
        let packed = tempfile::tempfile_in(&self.folder).and_then(|mut file| {
            arrays.iter_mut().try_for_each(|array| array.data.rewind())?;
            pack(arrays, &mut file)?;
            file.rewind().map(|()| file)
        });
        io::copy(&mut packed.map_err(|error| self.cannot_write(error))?, &mut output)?;
        Ok(())
    }

    fn cannot_write(&self, error: io::Error) -> Error {
        Error::from(error).context(format_args!("cannot write in {}", self.folder.display()))
    }
}

fn pack(arrays: Vec<Array>, output: impl Write + Seek) -> io::Result<()> {
    // Always ZIP64, so that long clips take the path that short ones test.
    let options = SimpleFileOptions::DEFAULT.compression_method(Stored).large_file(true);
    // After an error, dropping the writer would try again and print a message of its own.
    let mut archive = ManuallyDrop::new(ZipWriter::new(output));
    for array in arrays {
        archive.start_file(format!("{}.npy", array.name), options).map_err(cause_of)?;
        archive.write_all(&header_of(array.dtype, &array.shape))?;
        io::copy(&mut BufReader::with_capacity(1 << 18, array.data.get_ref()), &mut *archive)?;
    }
    ManuallyDrop::into_inner(archive).finish().map(drop).map_err(cause_of)
}

fn cause_of(error: ZipError) -> io::Error {
    if let ZipError::Io(cause) = error { cause } else { error.into() }
}
