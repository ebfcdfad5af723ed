//! Finds one entry of a ZIP archive without seeking, so that the archive may come through a pipe.
//!
//! The `zip` crate's readers only lend an entry, and this one is read for as long as the clip is.

use std::io::{self, Read};

use macroblock_core::Result;

use crate::{cut_short, damaged, unsupported};

pub(super) const ENTRY_SIGNATURE: &[u8] = b"PK\x03\x04";
/// Stands for a number that is in a ZIP64 field.
pub(super) const ELSEWHERE: u32 = u32::MAX;
pub(super) const ZIP64_FIELD: u16 = 1;
const STORED: u16 = 0;
const DEFLATED: u16 = 8;
/// The flag of an entry whose sizes come only after its data.
const SIZES_FOLLOW: u16 = 8;

/// Reads on through an archive until the entry called `wanted`, and returns its data.
pub(super) fn find(mut archive: impl Read + 'static, wanted: &str) -> Result<Box<dyn Read>> {
    loop {
        let mut header = [0; 30];
        archive.read_exact(&mut header).map_err(cut_short)?;
        if !header.starts_with(ENTRY_SIGNATURE) {
            return Err(damaged(format!("the archive has no {wanted}")));
        }
        let short = |at: usize| u16::from_le_bytes([header[at], header[at + 1]]);
        let (flags, method) = (short(6), short(8));
        let (mut name, mut extra) = (vec![0; short(26).into()], vec![0; short(28).into()]);
        archive.read_exact(&mut name).map_err(cut_short)?;
        archive.read_exact(&mut extra).map_err(cut_short)?;
        match (name == wanted.as_bytes(), method) {
            (true, STORED) => return Ok(Box::new(archive)),
            (true, DEFLATED) => return Ok(Box::new(flate2::read::DeflateDecoder::new(archive))),
            (false, _) if flags & SIZES_FOLLOW == 0 => {}
            _ => return Err(unsupported("this kind of archive is not supported: use .npy")),
        }
        let length = match u32::from(short(18)) | u32::from(short(20)) << 16 {
            ELSEWHERE => {
                zip64_stored_length(&extra).ok_or_else(|| damaged("the archive is damaged"))?
            }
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
