//! An `.npz` archive whose arrays all grow at once.

use std::fs::File;
use std::io::{self, BufReader, BufWriter, Seek, Write};
use std::mem::ManuallyDrop;
use std::path::{Path, PathBuf};

use zip::CompressionMethod::Stored;
use zip::ZipWriter;
use zip::result::ZipError;
use zip::write::SimpleFileOptions;

use super::read::MAGIC;
use crate::failure::{About, Outcome};
use crate::output::Output;

/// The format asks that data start at a multiple of this.
const ALIGNMENT: usize = 64;

/// A number that an array can hold.
pub trait Value: Copy {
    /// NumPy's name for the type.
    const DTYPE: &str;
    type Bytes: AsRef<[u8]>;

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
values!(f32 => "<f4", u32 => "<u4", i16 => "<i2", i32 => "<i4", i64 => "<i8");

/// Each array waits in a nameless file until the clip ends and its length is known.
pub struct Archive {
    output: Output,
    /// Beside the output if possible, since the temporary folder is often kept in memory.
    folder: PathBuf,
    arrays: Vec<Array>,
    bytes: Vec<u8>,
}

struct Array {
    name: String,
    dtype: &'static str,
    shape: Vec<usize>,
    data: BufWriter<File>,
}

impl Archive {
    pub fn new(output: Output) -> Self {
        let folder = output.folder().map_or_else(std::env::temp_dir, ToOwned::to_owned);
        Self { output, folder, arrays: Vec::new(), bytes: Vec::new() }
    }

    /// Adds an item of `shape` along the first axis of the array called `name`.
    pub fn append<V: Value>(
        &mut self,
        name: &str,
        shape: &[usize],
        values: impl IntoIterator<Item = V>,
    ) -> Outcome {
        self.bytes.resize(shape.iter().product::<usize>() * size_of::<V>(), 0);
        for (slot, value) in self.bytes.chunks_exact_mut(size_of::<V>()).zip(values) {
            slot.copy_from_slice(value.little_endian().as_ref());
        }
        let written = self.write_item(name, V::DTYPE, shape);
        written.or_else(|error| Err(error).about(cannot_write(&self.output, &self.folder)))
    }

    /// Adds a short list, unless it is there already.
    pub fn constant(&mut self, name: &str, values: &[usize]) -> Outcome {
        if self.arrays.iter().any(|array| array.name == name) {
            return Ok(());
        }
        values.iter().try_for_each(|&value| self.append(name, &[], [value as i64]))
    }

    fn write_item(&mut self, name: &str, dtype: &'static str, shape: &[usize]) -> io::Result<()> {
        let index = self.arrays.iter().position(|array| array.name == name);
        if index.is_none() {
            let data = BufWriter::new(tempfile::tempfile_in(&self.folder)?);
            let (name, shape) = (name.to_owned(), [&[0], shape].concat());
            self.arrays.push(Array { name, dtype, shape, data });
        }
        let index = index.unwrap_or(self.arrays.len() - 1);
        let array = &mut self.arrays[index];
        array.shape[0] += 1;
        array.data.write_all(&self.bytes)
    }

    /// Writes the archive, and gives back the output to be finished.
    pub fn close(mut self) -> Outcome<Output> {
        let rewound = self.arrays.iter_mut().try_for_each(|array| array.data.rewind());
        rewound.about(cannot_write(&self.output, &self.folder))?;
        if self.output.folder().is_some() {
            pack(self.arrays, &mut self.output)?;
            return Ok(self.output);
        }
        // Without seeking, sizes would follow their entries, which readers of a pipe cannot use.
        let packed = tempfile::tempfile_in(&self.folder).and_then(|mut file| {
            pack(self.arrays, &mut file)?;
            file.rewind().map(|()| file)
        });
        let mut packed = packed.about(cannot_write(&self.output, &self.folder))?;
        io::copy(&mut packed, &mut self.output)?;
        Ok(self.output)
    }
}

fn cannot_write(output: &Output, folder: &Path) -> String {
    format!("{}: cannot write in {}", output.name(), folder.display())
}

fn pack(arrays: Vec<Array>, output: impl Write + Seek) -> io::Result<()> {
    // Always ZIP64, so that long clips take the path that short ones test.
    let options = SimpleFileOptions::DEFAULT.compression_method(Stored).large_file(true);
    // After an error, dropping the writer would try again and print a message of its own.
    let mut archive = ManuallyDrop::new(ZipWriter::new(output));
    for array in arrays {
        archive.start_file(format!("{}.npy", array.name), options).map_err(cause_of)?;
        archive.write_all(&array.header())?;
        io::copy(&mut BufReader::with_capacity(1 << 18, array.data.get_ref()), &mut *archive)?;
    }
    ManuallyDrop::into_inner(archive).finish().map(drop).map_err(cause_of)
}

fn cause_of(error: ZipError) -> io::Error {
    if let ZipError::Io(cause) = error { cause } else { error.into() }
}

impl Array {
    fn header(&self) -> Vec<u8> {
        let shape: String = self.shape.iter().map(|length| format!("{length}, ")).collect();
        let text =
            format!("{{'descr': '{}', 'fortran_order': False, 'shape': ({shape}), }}", self.dtype);
        let (version, before) = ([1, 0], MAGIC.len() + 4);
        let width = (before + text.len() + 1).next_multiple_of(ALIGNMENT) - before - 1;
        let text = format!("{text:width$}\n");
        [MAGIC, &version, &(text.len() as u16).to_le_bytes(), text.as_bytes()].concat()
    }
}
