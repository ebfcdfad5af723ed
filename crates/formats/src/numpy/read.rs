//! The numbers of one array, one at a time.

use std::fmt;
use std::io::{self, BufReader, Read};

use macroblock_core::Result;

use super::zip;
use crate::{cut_short, damaged, past_limit, unsupported};

pub(super) const MAGIC: &[u8] = b"\x93NUMPY";
const MAX_HEADER_BYTES: usize = 1 << 16;

/// Reads the numbers of an array, last axis fastest.
pub struct ArrayReader<R> {
    data: BufReader<R>,
    shape: Vec<u64>,
    big_endian: bool,
    size: usize,
    /// From the little-endian bytes of a value, padded with zeros.
    convert: fn(u64) -> f64,
}

/// Opens a `.npy` file, or the array called `name` in an `.npz` archive.
///
/// # Errors
/// The file is damaged, has no such array, or holds another type than floats or signed integers; or
/// reading fails.
pub fn open(mut input: impl Read + 'static, name: &str) -> Result<ArrayReader<Box<dyn Read>>> {
    let mut start = [0; 4];
    input.read_exact(&mut start).map_err(cut_short)?;
    let input = io::Cursor::new(start).chain(input);
    ArrayReader::new(match &start[..] {
        zip::ENTRY_SIGNATURE => zip::find(input, &format!("{name}.npy"))?,
        _ => Box::new(input),
    })
}

impl<R: Read> ArrayReader<R> {
    fn new(input: R) -> Result<Self> {
        let mut data = BufReader::new(input);
        let header = read_header(&mut data)?.replace([' ', '\'', '"'], "");
        let value = |key: &str, end: [char; 2]| header.split_once(key)?.1.split(end).next();
        let shape = value("shape:(", [')'; 2]).and_then(|shape| {
            shape.split_terminator(',').map(|length| length.parse().ok()).collect()
        });
        let (Some(shape), Some(dtype)) = (shape, value("descr:", [',', '}'])) else {
            return Err(damaged("the array's header is damaged"));
        };
        if header.contains("fortran_order:True") {
            return Err(unsupported(
                "the array is in Fortran order: save numpy.ascontiguousarray of it",
            ));
        }
        let (size, convert): (usize, fn(u64) -> f64) = match dtype.get(1..).unwrap_or_default() {
            "f4" => (4, |bits| f32::from_bits(bits as u32).into()),
            "f8" => (8, f64::from_bits),
            "i1" => (1, |bits| (bits as i8).into()),
            "i2" => (2, |bits| (bits as i16).into()),
            "i4" => (4, |bits| (bits as i32).into()),
            "i8" => (8, |bits| bits as i64 as f64),
            _ => {
                let message =
                    format!("the array holds {dtype:?}, not float32, float64 or signed integers");
                return Err(unsupported(message));
            }
        };
        Ok(Self { data, shape, big_endian: dtype.starts_with('>'), size, convert })
    }

    /// The length of each axis.
    pub fn shape(&self) -> &[u64] {
        &self.shape
    }

    /// The next number.
    ///
    /// # Errors
    /// The file is cut short, or reading fails.
    pub fn next_value(&mut self) -> Result<f64> {
        let mut bytes = [0; 8];
        self.data.read_exact(&mut bytes[..self.size]).map_err(cut_short)?;
        if self.big_endian {
            bytes[..self.size].reverse();
        }
        Ok((self.convert)(u64::from_le_bytes(bytes)))
    }
}

fn read_header(input: &mut impl Read) -> Result<String> {
    let (mut start, mut length, mut text) = ([0; 8], [0; 4], Vec::new());
    input.read_exact(&mut start).map_err(cut_short)?;
    let length_bytes = match start.strip_prefix(MAGIC) {
        Some([1, _]) => 2,
        Some(_) => 4,
        None => return Err(damaged("it is not a NumPy .npy or .npz file")),
    };
    input.read_exact(&mut length[..length_bytes]).map_err(cut_short)?;
    let length = u64::from(u32::from_le_bytes(length));
    if length > MAX_HEADER_BYTES as u64 {
        return Err(past_limit("the array's header", MAX_HEADER_BYTES));
    }
    input.take(length).read_to_end(&mut text)?;
    Ok(String::from_utf8_lossy(&text).into_owned())
}

impl<R> fmt::Debug for ArrayReader<R> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "ArrayReader({:?})", self.shape)
    }
}
