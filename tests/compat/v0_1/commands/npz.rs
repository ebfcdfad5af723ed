//! Finds the arrays of an uncompressed `.npz`, however its container is laid out.

#[derive(Debug, PartialEq)]
pub struct Array {
    pub dtype: String,
    pub shape: Vec<usize>,
    pub data: Vec<u8>,
}

fn short(bytes: &[u8], at: usize) -> usize {
    u16::from_le_bytes([bytes[at], bytes[at + 1]]).into()
}

pub fn array(archive: &[u8], name: &str) -> Array {
    let file = format!("{name}.npy");
    let is_named = |entry: &&[u8]| {
        entry.starts_with(b"PK\x03\x04") && entry[30..][..short(entry, 26)] == *file.as_bytes()
    };
    let entry = (0..archive.len()).map(|at| &archive[at..]).find(is_named).expect(name);
    let npy = &entry[30 + short(entry, 26) + short(entry, 28)..];
    assert!(npy.starts_with(b"\x93NUMPY\x01"), "{name}");
    let (header, data) = npy[10..].split_at(short(npy, 8));
    let header = str::from_utf8(header).unwrap().replace([' ', '\''], "");
    assert!(header.contains("fortran_order:False"), "{name}");
    let value = |key, end| header.split_once(key).unwrap().1.split_once(end).unwrap().0;
    let lengths = value("shape:(", ')').split_terminator(',');
    let shape: Vec<usize> = lengths.map(|length| length.parse().unwrap()).collect();
    let dtype = value("descr:", ',').to_owned();
    let bytes = shape.iter().product::<usize>() * dtype[2..].parse::<usize>().unwrap();
    Array { dtype, shape, data: data[..bytes].to_vec() }
}

impl Array {
    pub fn floats(&self) -> Vec<f32> {
        assert_eq!(self.dtype, "<f4");
        self.data.as_chunks().0.iter().copied().map(f32::from_le_bytes).collect()
    }

    pub fn integers(&self) -> Vec<i64> {
        assert_eq!(self.dtype, "<i8");
        self.data.as_chunks().0.iter().copied().map(i64::from_le_bytes).collect()
    }
}
