//! Reads `.npz` as NumPy does: from the archive's directory, which the program's reader never uses.

use std::collections::BTreeMap;
use std::io::{Cursor, Read};
use std::ops::Index;

#[derive(Debug, PartialEq)]
pub struct Npz(pub BTreeMap<String, Array>);

#[derive(Debug, PartialEq)]
pub struct Array {
    pub dtype: String,
    pub shape: Vec<usize>,
    pub values: Vec<f64>,
}

fn number(bytes: &[u8]) -> usize {
    bytes.iter().rev().fold(0, |number, &byte| number << 8 | usize::from(byte))
}

impl Npz {
    pub fn parse(file: &[u8]) -> Self {
        let mut archive = zip::ZipArchive::new(Cursor::new(file)).unwrap();
        let arrays = (0..archive.len()).map(|index| {
            let (mut entry, mut data) = (archive.by_index(index).unwrap(), Vec::new());
            entry.read_to_end(&mut data).unwrap();
            let name = str::from_utf8(entry.name_raw()).unwrap().strip_suffix(".npy").unwrap();
            (name.to_owned(), Array::parse(&data))
        });
        Self(arrays.collect())
    }

    /// The vector of one block, in pixels.
    pub fn vector(&self, pair: usize, row: usize, column: usize) -> [f64; 2] {
        let Array { shape, values, .. } = &self["vectors"];
        values.as_chunks().0[(pair * shape[1] + row) * shape[2] + column]
    }
}

impl Index<&str> for Npz {
    type Output = Array;

    fn index(&self, name: &str) -> &Array {
        &self.0[name]
    }
}

impl Array {
    fn parse(file: &[u8]) -> Self {
        assert!(file.starts_with(b"\x93NUMPY\x01\x00"));
        let (header, data) = file[10..].split_at(number(&file[8..10]));
        assert_eq!((10 + header.len()) % 64, 0);
        let header = str::from_utf8(header).unwrap();
        let between = |start, end| header.split_once(start).unwrap().1.split_once(end).unwrap().0;
        let dtype = between("'descr': '", "'").to_owned();
        let shape: Vec<usize> =
            between("'shape': (", ")").split_terminator(", ").map(|n| n.parse().unwrap()).collect();
        let value = |bytes: &[u8]| match &dtype[..] {
            "<f4" => f32::from_bits(number(bytes) as u32).into(),
            "<f8" => f64::from_bits(number(bytes) as u64),
            "<i2" => (number(bytes) as i16).into(),
            "<i4" => (number(bytes) as i32).into(),
            _ => number(bytes) as f64,
        };
        let values: Vec<f64> = data.chunks(dtype[2..].parse().unwrap()).map(value).collect();
        assert_eq!(values.len(), shape.iter().product::<usize>());
        Self { dtype, shape, values }
    }

    pub fn all(&self, test: impl Fn(f64) -> bool) -> bool {
        !self.values.is_empty() && self.values.iter().all(|&value| test(value))
    }
}
