//! The numbers of one array, one at a time. The fuzzer compiles this file with `zip` alone.

use std::io::{self, BufReader, Read};

use super::zip;

pub const MAGIC: &[u8] = b"\x93NUMPY";
const MAX_HEADER_BYTES: u64 = 1 << 16;

pub struct ArrayReader<R> {
    data: BufReader<R>,
    shape: Vec<u64>,
    big_endian: bool,
    size: usize,
    /// From the little-endian bytes of a value, padded with zeros.
    convert: fn(u64) -> f64,
}

/// Opens a `.npy` file, or the array called `name` in an `.npz` archive.
pub fn open(mut input: impl Read + 'static, name: &str) -> io::Result<ArrayReader<Box<dyn Read>>> {
    let mut start = [0; 4];
    input.read_exact(&mut start).map_err(describe)?;
    let input = io::Cursor::new(start).chain(input);
    ArrayReader::new(match &start[..] {
        zip::ENTRY_SIGNATURE => zip::find(input, &format!("{name}.npy")).map_err(describe)?,
        _ => Box::new(input),
    })
}

impl<R: Read> ArrayReader<R> {
    fn new(input: R) -> io::Result<Self> {
        let mut data = BufReader::new(input);
        let header = read_header(&mut data).map_err(describe)?.replace([' ', '\'', '"'], "");
        let value = |key: &str, end: [char; 2]| header.split_once(key)?.1.split(end).next();
        let shape = value("shape:(", [')'; 2]).and_then(|shape| {
            shape.split_terminator(',').map(|length| length.parse().ok()).collect()
        });
        let (Some(shape), Some(dtype)) = (shape, value("descr:", [',', '}'])) else {
            return Err(io::Error::other("the array's header is damaged"));
        };
        if header.contains("fortran_order:True") {
            return Err(io::Error::other(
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
                return Err(io::Error::other(message));
            }
        };
        Ok(Self { data, shape, big_endian: dtype.starts_with('>'), size, convert })
    }

    pub fn shape(&self) -> &[u64] {
        &self.shape
    }

    pub fn next_value(&mut self) -> io::Result<f64> {
        let mut bytes = [0; 8];
        self.data.read_exact(&mut bytes[..self.size]).map_err(describe)?;
        if self.big_endian {
            bytes[..self.size].reverse();
        }
        Ok((self.convert)(u64::from_le_bytes(bytes)))
    }
}

fn read_header(input: &mut impl Read) -> io::Result<String> {
    let (mut start, mut length, mut text) = ([0; 8], [0; 4], Vec::new());
    input.read_exact(&mut start)?;
    let length_bytes = match start.strip_prefix(MAGIC) {
        Some([1, _]) => 2,
        Some(_) => 4,
        None => return Err(io::Error::other("it is not a NumPy .npy or .npz file")),
    };
    input.read_exact(&mut length[..length_bytes])?;
    let length = u64::from(u32::from_le_bytes(length));
    if length > MAX_HEADER_BYTES {
        let message = format!("the array's header is past the limit of {MAX_HEADER_BYTES} bytes");
        return Err(io::Error::other(message));
    }
    input.take(length).read_to_end(&mut text)?;
    Ok(String::from_utf8_lossy(&text).into_owned())
}

fn describe(error: io::Error) -> io::Error {
    match error.kind() {
        io::ErrorKind::UnexpectedEof => io::Error::other("the file is cut short"),
        _ => error,
    }
}
