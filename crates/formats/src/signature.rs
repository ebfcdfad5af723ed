//! Tells pictures of other formats than JPEG by their first bytes, and finds where they end.

use std::io::Read;

use macroblock_core::Result;

use crate::input::Input;

pub(crate) const PNG: &[u8; 8] = b"\x89PNG\r\n\x1a\n";
/// The most that a PNG image may hold beside its pixels and its text.
pub(crate) const MAX_METADATA_BYTES: usize = 64 << 20;
/// Enough bytes for [`format_name`].
pub(crate) const SIGNATURE_BYTES: usize = 16;

/// Whether `start` begins like a PGM or PPM image.
pub(crate) fn is_pnm(start: &[u8]) -> bool {
    matches!(start, [b'P', b'2' | b'3' | b'5' | b'6', b' ' | b'\t' | b'\r' | b'\n' | b'#', ..])
}

/// The format of the picture that `start` begins, unless it is JPEG or unknown.
pub fn format_name(start: &[u8]) -> Option<&'static str> {
    let has = |at: usize, bytes: &[u8]| start.get(at..).is_some_and(|rest| rest.starts_with(bytes));
    let known = [
        (has(0, PNG), "PNG"),
        (is_pnm(start), "PNM"),
        (has(0, b"GIF87a") || has(0, b"GIF89a"), "GIF"),
        (has(0, b"BM") && has(6, &[0; 4]), "BMP"),
        (has(0, b"RIFF") && has(8, b"WEBP"), "WebP"),
        (has(0, b"II*\0") || has(0, b"MM\0*"), "TIFF"),
        // These start with the length of a box, which tells them from a JPEG file with that text.
        (has(0, b"\0\0\0\x0cjP  "), "JPEG 2000"),
        (has(0, b"\0\0\0\x0cJXL "), "JPEG XL"),
        (has(0, &[0; 2]) && (has(4, b"ftypavif") || has(4, b"ftypheic")), "HEIF"),
    ];
    known.into_iter().find_map(|(found, name)| found.then_some(name))
}

/// Where a PNG image ends.
#[derive(Clone, Copy)]
pub(crate) struct PngExtent {
    pub(crate) len: usize,
    #[cfg_attr(not(feature = "still"), allow(dead_code))]
    pub(crate) end: PngEnd,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum PngEnd {
    /// Its last chunk, other data, or the limit.
    Found,
    /// The input ends inside it.
    CutOff,
    /// The next chunk would take it past [`MAX_METADATA_BYTES`], and was not read.
    TooMuchMetadata,
}

/// Measures the PNG image at the start of the window, reading no further than `limit`.
pub(crate) fn measure_png<R: Read>(input: &mut Input<R>, limit: usize) -> Result<PngExtent> {
    let (mut len, mut last, mut metadata) = (PNG.len(), PNG.len(), 0_usize);
    loop {
        let data = input.fill(limit.min(len + 8))?;
        let header = data.get(len..).and_then(<[u8]>::first_chunk::<8>);
        let sound = header.filter(|header| header[4..].iter().all(u8::is_ascii_alphabetic));
        // An image that was torn inside a chunk leaves the next one's start in it. Only an
        // optional chunk may hold an image by right.
        let chunk = data.get(last..).unwrap_or_default();
        let is_optional = chunk.get(4).is_some_and(u8::is_ascii_lowercase);
        if (sound.is_none() || !is_optional)
            && let Some(at) = memchr::memmem::find(chunk, PNG)
        {
            return Ok(PngExtent { len: last + at, end: PngEnd::Found });
        }
        let Some(&[a, b, c, d, ref name @ ..]) = sound else {
            let is_cut_off = header.is_none() && data.len() < limit;
            return Ok(PngExtent {
                len: if header.is_some() { len } else { data.len() },
                end: if is_cut_off { PngEnd::CutOff } else { PngEnd::Found },
            });
        };
        let is_last = name == b"IEND";
        let size = if is_last { 0 } else { u32::from_be_bytes([a, b, c, d]) as usize };
        if ![b"IDAT", b"fdAT", b"tEXt", b"zTXt", b"iTXt"].contains(&name) {
            metadata = metadata.saturating_add(size);
        }
        if metadata > MAX_METADATA_BYTES {
            return Ok(PngExtent { len, end: PngEnd::TooMuchMetadata });
        }
        (last, len) = (len, len.saturating_add(size).saturating_add(12).min(limit));
        if is_last {
            return Ok(PngExtent { len: input.fill(len)?.len(), end: PngEnd::Found });
        }
    }
}

/// Passes over the picture at the start of the window, or over its first byte if its length
/// cannot be told. Returns the bytes that were passed.
pub(crate) fn pass_over<R: Read>(input: &mut Input<R>, name: &str, limit: usize) -> Result<u64> {
    let (start, header) = (input.position(), input.peek::<8>()?.unwrap_or_default());
    let word = |at: usize| u64::from(u32::from_le_bytes([0, 1, 2, 3].map(|n| header[at + n])));
    let len = match name {
        "PNG" => measure_png(input, limit)?.len as u64,
        "PNM" => pnm_len(input.fill(64)?).unwrap_or(0),
        "BMP" => word(2),
        "WebP" => word(4) + 8,
        _ => 0,
    };
    input.go_to(start + len.max(1))?;
    Ok(input.position() - start)
}

/// The length of a binary PGM or PPM image whose header has no comment.
fn pnm_len(start: &[u8]) -> Option<u64> {
    let channels = [(b"P5", 1), (b"P6", 3)].iter().find(|kind| start.starts_with(kind.0))?.1;
    let mut words = start.split_inclusive(u8::is_ascii_whitespace);
    let mut header = words.next()?.len();
    let mut numbers = words.inspect(|word| header += word.len()).map(<[u8]>::trim_ascii);
    let mut number = || {
        let digits = numbers.find(|word| !word.is_empty())?;
        str::from_utf8(digits).ok()?.parse::<u16>().ok().map(u64::from)
    };
    let (width, height, peak) = (number()?, number()?, number()?);
    Some(header as u64 + width * height * channels * (1 + u64::from(peak > 255)))
}

#[cfg(test)]
mod tests {
    use super::format_name;

    #[test]
    fn the_name_of_a_box_counts_only_after_its_length() {
        for (length, kind, name) in [
            (12, "jP  ", "JPEG 2000"),
            (12, "JXL ", "JPEG XL"),
            (28, "ftypavif", "HEIF"),
            (24, "ftypheic", "HEIF"),
        ] {
            let after = |start: [u8; 4]| format_name(&[&start, kind.as_bytes()].concat());
            assert_eq!(after([0, 0, 0, length]), Some(name));
            assert_eq!(after([0xFF, 0xD8, 0xFF, 0xFE]), None, "a JPEG file with a comment");
        }
    }
}
