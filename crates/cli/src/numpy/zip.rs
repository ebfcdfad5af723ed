//! As much of the ZIP format as `.npz` needs: stored entries of any size, written without seeking.

use std::io::{self, Read, Write};

pub const ENTRY_SIGNATURE: &[u8] = b"PK\x03\x04";
/// Stands for a number that is in a ZIP64 field.
const ELSEWHERE: u32 = u32::MAX;
const ZIP64_FIELD: u16 = 1;
const ZIP64_VERSION: u16 = 45;
/// 1 January 1980, so that the same fields give the same file.
const DATE: u16 = 0x21;
const STORED: u16 = 0;
const DEFLATED: u16 = 8;
/// The flag of an entry whose sizes come only after its data.
const SIZES_FOLLOW: u16 = 8;

macro_rules! little_endian {
    ($($value:expr),* $(,)?) => { [$(&$value.to_le_bytes()[..]),*].concat() };
}

/// Always uses ZIP64, so that long clips take the path that short ones test.
pub struct Writer<W> {
    output: W,
    position: u64,
    directory: Vec<u8>,
    entries: u64,
}

impl<W: Write> Writer<W> {
    pub fn new(output: W) -> Self {
        Self { output, position: 0, directory: Vec::new(), entries: 0 }
    }

    /// Adds an entry whose length and CRC-32 are already known.
    pub fn add(
        &mut self,
        name: &str,
        length: u64,
        crc: u32,
        mut data: impl Read,
    ) -> io::Result<()> {
        let (flags, time, name_length) = (0u16, 0u16, name.len() as u16);
        let shared = little_endian![
            ZIP64_VERSION,
            flags,
            STORED,
            time,
            DATE,
            crc,
            ELSEWHERE,
            ELSEWHERE,
            name_length
        ];
        let extra = little_endian![ZIP64_FIELD, 16u16, length, length];
        let extra_length = (extra.len() as u16).to_le_bytes();
        let header = [ENTRY_SIGNATURE, &shared, &extra_length, name.as_bytes(), &extra].concat();
        self.output.write_all(&header)?;
        if io::copy(&mut data, &mut self.output)? != length {
            return Err(io::Error::other(format!("the data for {name} changed length")));
        }

        let extra = little_endian![ZIP64_FIELD, 24u16, length, length, self.position];
        // The comment's length, the disk and two sets of attributes are all zero.
        let rest = little_endian![extra.len() as u16, 0u16, 0u16, 0u16, 0u32, ELSEWHERE];
        let version = ZIP64_VERSION.to_le_bytes();
        self.directory.extend(
            [b"PK\x01\x02", &version[..], &shared, &rest, name.as_bytes(), &extra].concat(),
        );
        self.position += header.len() as u64 + length;
        self.entries += 1;
        Ok(())
    }

    pub fn finish(mut self) -> io::Result<()> {
        let (entries, start, size) = (self.entries, self.position, self.directory.len() as u64);
        let (disk, record_length) = (0u32, 44u64);
        let end64 = little_endian![
            record_length,
            ZIP64_VERSION,
            ZIP64_VERSION,
            disk,
            disk,
            entries,
            entries,
            size,
            start
        ];
        let locator = little_endian![disk, start + size, 1u32];
        let short_start = u32::try_from(start).unwrap_or(ELSEWHERE);
        let end =
            little_endian![disk, entries as u16, entries as u16, size as u32, short_start, 0u16];
        let parts = [
            &self.directory[..],
            b"PK\x06\x06",
            &end64,
            b"PK\x06\x07",
            &locator,
            b"PK\x05\x06",
            &end,
        ];
        self.output.write_all(&parts.concat())
    }
}

/// Reads on through an archive until the entry called `wanted`, and returns its data.
pub fn find(mut archive: impl Read + 'static, wanted: &str) -> io::Result<Box<dyn Read>> {
    loop {
        let mut header = [0; 30];
        archive.read_exact(&mut header)?;
        if !header.starts_with(ENTRY_SIGNATURE) {
            return Err(io::Error::other(format!("the archive has no {wanted}")));
        }
        let short = |at: usize| u16::from_le_bytes([header[at], header[at + 1]]);
        let (flags, method) = (short(6), short(8));
        let (mut name, mut extra) = (vec![0; short(26).into()], vec![0; short(28).into()]);
        archive.read_exact(&mut name)?;
        archive.read_exact(&mut extra)?;
        match (name == wanted.as_bytes(), method) {
            (true, STORED) => return Ok(Box::new(archive)),
            (true, DEFLATED) => return Ok(Box::new(flate2::read::DeflateDecoder::new(archive))),
            (false, _) if flags & SIZES_FOLLOW == 0 => {}
            _ => return Err(io::Error::other("this kind of archive is not supported: use .npy")),
        }
        let length = match u32::from(short(18)) | u32::from(short(20)) << 16 {
            ELSEWHERE => zip64_stored_length(&extra).ok_or(io::ErrorKind::InvalidData)?,
            length => length.into(),
        };
        io::copy(&mut archive.by_ref().take(length), &mut io::sink())?;
    }
}

fn zip64_stored_length(mut extra: &[u8]) -> Option<u64> {
    while let [a, b, c, d, data @ ..] = extra {
        if u16::from_le_bytes([*a, *b]) == ZIP64_FIELD {
            return Some(u64::from_le_bytes(*data.get(8..)?.first_chunk()?));
        }
        extra = data.get(u16::from_le_bytes([*c, *d]).into()..)?;
    }
    None
}
