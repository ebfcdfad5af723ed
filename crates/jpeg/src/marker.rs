//! Marker codes, and finding markers.

#![expect(missing_docs, reason = "the codes have the names that the standard gives them")]

use std::ops::Range;

pub const SOF0: u8 = 0xC0;
pub const DHT: u8 = 0xC4;
pub const DAC: u8 = 0xCC;
pub const RST0: u8 = 0xD0;
pub const RST7: u8 = 0xD7;
pub const SOI: u8 = 0xD8;
pub const EOI: u8 = 0xD9;
pub const SOS: u8 = 0xDA;
pub const DQT: u8 = 0xDB;
pub const DNL: u8 = 0xDC;
pub const DRI: u8 = 0xDD;
pub const DHP: u8 = 0xDE;
pub const APP0: u8 = 0xE0;
pub const APP1: u8 = 0xE1;
pub const APP2: u8 = 0xE2;
pub const APP14: u8 = 0xEE;
pub const COM: u8 = 0xFE;
/// The frame header of JPEG-LS.
pub const SOF55: u8 = 0xF7;

/// Whether `code` starts a frame header.
pub fn is_frame(code: u8) -> bool {
    matches!(code, SOF0..=0xCF | SOF55) && code != DHT && code != DAC
}

/// Whether `code` has no segment and ends no scan: a restart, or a code that means nothing.
pub fn is_inline(code: u8) -> bool {
    matches!(code, ..SOF0 | RST0..=RST7)
}

/// A marker, with the fill bytes before it.
#[derive(Clone, Debug)]
pub struct Marker {
    pub code: u8,
    pub bytes: Range<usize>,
}

/// The first run of FF bytes at or after `from`, with the byte that ends it. That may be 0.
#[inline]
pub fn find_escape(data: &[u8], from: usize) -> Option<Marker> {
    let start = from + memchr::memchr(0xFF, data.get(from..)?)?;
    let last = start + data[start..].iter().position(|&byte| byte != 0xFF)?;
    Some(Marker { code: data[last], bytes: start..last + 1 })
}

/// The first marker at or after `from` whose code is `wanted`.
pub fn find(data: &[u8], mut from: usize, wanted: impl Fn(u8) -> bool) -> Option<Marker> {
    loop {
        let marker = find_escape(data, past_coded_data(data, from))?;
        if marker.code != 0 && wanted(marker.code) {
            return Some(marker);
        }
        from = marker.bytes.end;
    }
}

/// Passes over whole pieces in which each FF is stuffed. To stop at every FF takes three times as long.
fn past_coded_data(data: &[u8], mut from: usize) -> usize {
    const PIECE: usize = 64;
    let has_marker = |piece: &[u8; PIECE + 1]| {
        piece
            .iter()
            .zip(&piece[1..])
            .fold(false, |any, (&byte, &next)| any | (byte == 0xFF) & (next != 0))
    };
    while data.get(from..).and_then(<[u8]>::first_chunk).is_some_and(|piece| !has_marker(piece)) {
        from += PIECE;
    }
    from
}

/// The big-endian number at `at`.
pub fn read_u16(data: &[u8], at: usize) -> Option<usize> {
    Some(u16::from_be_bytes(*data.get(at..)?.first_chunk()?).into())
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_marker_is_found_with_its_fill_at_every_place() {
        for (start, fill) in (0..200).flat_map(|start| [(start, 1), (start, 3)]) {
            let mut data = [0xFF, 0, 7].repeat(100);
            data[start..start + fill].fill(0xFF);
            data[start + fill] = super::EOI;
            let first = start - usize::from(start % 3 == 1);
            assert_eq!(super::find(&data, 0, |_| true).unwrap().bytes, first..start + fill + 1);
        }
    }
}
