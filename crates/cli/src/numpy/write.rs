//! An `.npz` archive whose arrays all grow at once.

use std::fs::File;
use std::io::{self, BufReader, BufWriter, Read, Seek, Write};
use std::path::PathBuf;

use crc32fast::Hasher;

use super::read::MAGIC;
use super::zip;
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
    length: u64,
    crc: Hasher,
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
        written.about(format_args!(
            "{}: cannot write in {}",
            self.output.name(),
            self.folder.display()
        ))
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
            self.arrays.push(Array { name, dtype, shape, data, length: 0, crc: Hasher::new() });
        }
        let index = index.unwrap_or(self.arrays.len() - 1);
        let array = &mut self.arrays[index];
        array.shape[0] += 1;
        array.length += self.bytes.len() as u64;
        array.crc.update(&self.bytes);
        array.data.write_all(&self.bytes)
    }

    /// Writes the archive, and gives back the output to be finished.
    pub fn close(mut self) -> Outcome<Output> {
        let name = self.output.name().to_owned();
        let mut zip = zip::Writer::new(&mut self.output);
        for mut array in self.arrays {
            let header = array.header();
            let mut crc = Hasher::new();
            crc.update(&header);
            crc.combine(&array.crc);
            array.data.rewind().about(format_args!("{name}: cannot write"))?;
            let data = header.chain(BufReader::with_capacity(1 << 18, array.data.get_ref()));
            let length = header.len() as u64 + array.length;
            zip.add(&format!("{}.npy", array.name), length, crc.finalize(), data)?;
        }
        zip.finish()?;
        Ok(self.output)
    }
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
