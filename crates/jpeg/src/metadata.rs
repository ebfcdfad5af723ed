//! The segments that describe a picture, and the TIFF structures inside them.

use crate::marker::{APP1, APP2, SOS};
use crate::parser::Segments;

const ORIENTATION_TAG: usize = 0x0112;

/// The code and payload of each segment before the first scan, up to any damage.
pub fn segments(data: &[u8]) -> impl Iterator<Item = (u8, &[u8])> {
    let mut segments = Segments::new(data).ok();
    std::iter::from_fn(move || segments.as_mut()?.next().ok()?).take_while(|found| found.0 != SOS)
}

/// What follows `name` in the segments with that name and `code`.
fn payloads<'a>(data: &'a [u8], code: u8, name: &'static [u8]) -> impl Iterator<Item = &'a [u8]> {
    segments(data)
        .filter(move |found| found.0 == code)
        .filter_map(move |found| found.1.strip_prefix(name))
}

/// The Exif orientation of a JPEG file.
pub(crate) fn orientation(data: &[u8]) -> Option<u8> {
    // The byte after the name only pads it, and some cameras write FF there.
    payloads(data, APP1, b"Exif\0").find_map(|exif| Tiff(exif.get(1..)?).orientation())
}

/// The ICC profile of a JPEG file, if all of its parts are there.
pub(crate) fn icc_profile(data: &[u8]) -> Option<Vec<u8>> {
    let mut parts: Vec<_> = payloads(data, APP2, b"ICC_PROFILE\0").take(256).collect();
    parts.sort_by_key(|part| part.first());
    let mut profile = Vec::new();
    for (index, part) in parts.iter().enumerate() {
        let (numbers, bytes) = part.split_first_chunk::<2>()?;
        if numbers.map(usize::from) != [index + 1, parts.len()] {
            return None;
        }
        profile.extend_from_slice(bytes);
    }
    (!profile.is_empty()).then_some(profile)
}

/// A TIFF structure, as Exif and the Multi-Picture Format use it.
#[derive(Clone, Copy, Debug)]
pub struct Tiff<'a>(pub &'a [u8]);

impl Tiff<'_> {
    /// The number of `len` bytes at `at`, in the structure's byte order.
    pub fn number(self, at: usize, len: usize) -> Option<usize> {
        let bytes = self.0.get(at..)?.get(..len)?.iter();
        let append = |value: usize, &byte: &u8| value << 8 | usize::from(byte);
        Some(if self.0.starts_with(b"II") { bytes.rfold(0, append) } else { bytes.fold(0, append) })
    }

    /// Where the entry for `tag` stands in the first directory.
    pub fn entry(self, tag: usize) -> Option<usize> {
        let directory = self.number(4, 4)?;
        let entries = (directory..self.0.len()).skip(2).step_by(12);
        entries.take(self.number(directory, 2)?).find(|&entry| self.number(entry, 2) == Some(tag))
    }

    /// The orientation, 1 to 8.
    pub fn orientation(self) -> Option<u8> {
        let entry = self.entry(ORIENTATION_TAG)?;
        // It should be a short number, but some programs write a long one.
        let len = if matches!(self.number(entry + 2, 2)?, 4 | 9) { 4 } else { 2 };
        self.number(entry + 8, len).filter(|value| (1..=8).contains(value)).map(|value| value as u8)
    }
}
