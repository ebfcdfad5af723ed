//! Finds where a JPEG picture ends, by walking its segments.

use std::io::Read;

use macroblock_core::Result;
use macroblock_jpeg::FieldOrder;
use macroblock_jpeg::marker::{self, APP0, COM, EOI, SOF0, SOI, read_u16};
use macroblock_jpeg::metadata::segments;

use super::found::{FrameSpan, Track};
use crate::input::Input;

/// The most stray bytes that may follow the start marker of a picture in a stream.
const MAX_STRAY_BYTES: usize = 1 << 16;

/// What the walk over one picture found.
#[derive(Clone, Copy, Default)]
pub(crate) struct Extent {
    /// Its length in bytes.
    pub(crate) len: usize,
    /// Whether it has an end marker.
    pub(super) whole: bool,
    /// Its width and height, if it has a frame header.
    pub(super) size: Option<(usize, usize)>,
}

/// Whether `bytes` start a picture in good order: its marker, and then another.
fn starts_picture(bytes: &[u8]) -> bool {
    matches!(bytes, [0xFF, SOI, 0xFF, SOF0..=0xFF, ..])
}

/// Whether the window starts with a picture. Two bytes come about by chance, so stray bytes after
/// them must be followed by a segment, and that by a marker.
pub(crate) fn is_at_picture<R: Read>(input: &mut Input<R>) -> Result<bool> {
    let start = input.fill(4)?;
    if starts_picture(start) || !start.starts_with(&[0xFF, SOI]) {
        return Ok(starts_picture(start));
    }
    for at in 3..MAX_STRAY_BYTES {
        match input.fill(at + 4)?.get(at..) {
            Some(&[0xFF, SOI | EOI, _, _]) => break,
            Some(&[0xFF, code @ SOF0..=0xFE, high, low]) if !marker::is_inline(code) => {
                let end = at + 2 + usize::from(u16::from_be_bytes([high, low]));
                return Ok(matches!(input.fill(end + 2)?.get(end..), Some([0xFF, SOF0..=0xFF])));
            }
            Some([_, _, _, _]) => {}
            _ => break,
        }
    }
    Ok(false)
}

/// Measures the picture at the start of the window, reading no further than its end, nor much
/// further than `limit`.
pub(crate) fn measure<R: Read>(input: &mut Input<R>, limit: usize) -> Result<Extent> {
    let mut extent = Extent::default();
    // The last segment, until it has been searched: where it starts, and whether it is metadata.
    let (mut position, mut unchecked) = (2, None);
    loop {
        let data = input.fill(limit.min(position + 2))?;
        let on_marker = matches!(data.get(position..), Some([0xFF, SOF0..=0xFF, ..]));
        // A picture that was cut inside a segment leaves the next one's start in it.
        if let Some((start, is_metadata)) = unchecked.take() {
            // Metadata may hold a thumbnail that starts alike, but not as far as this segment.
            let alike = if is_metadata && on_marker { start + 2 } else { 4 };
            let end = limit.min(position + if on_marker { 2 } else { 3 });
            if let Some(len) = find_swallowed(input.fill(end)?, start, alike) {
                return Ok(Extent { len, ..extent });
            }
        }
        let data = input.window();
        let data = &data[..data.len().min(limit)];
        if data.len() < position + 2 {
            return Ok(Extent { len: data.len(), ..extent });
        }
        let Some(found) = marker::find(data, position, |code| !marker::is_inline(code)) else {
            position = data.len() - 1;
            continue;
        };
        position = found.bytes.end;
        match found.code {
            EOI => return Ok(Extent { len: position, whole: true, ..extent }),
            SOI => return Ok(Extent { len: position - 2, ..extent }),
            code => unchecked = Some((position, code >= APP0)),
        }
        let segment = position;
        let len = read_u16(input.fill(limit.min(position + 2))?, position).unwrap_or(2).max(2);
        position += len;
        let data = input.fill(limit.min(position))?;
        let payload = data.get(segment + 2..position).unwrap_or_default();
        if marker::is_frame(found.code) {
            if extent.size.is_some() {
                let len = find_swallowed(&data[..segment], 2, 4).unwrap_or(segment - 2);
                return Ok(Extent { len, ..extent });
            }
            extent.size = read_u16(payload, 3).zip(read_u16(payload, 1));
        }
    }
}

/// Looks after `from` for a picture whose first `alike` bytes are those of `data`.
fn find_swallowed(data: &[u8], from: usize, alike: usize) -> Option<usize> {
    let rest = data.get(from..).filter(|rest| rest.len() >= alike)?;
    Some(from + memchr::memmem::find(rest, &data[..alike])?)
}

/// Looks for two fields in the `len` bytes of a container's frame that start the window. Each field
/// has half the height that the container gives.
pub(super) fn split_fields<R: Read>(
    input: &mut Input<R>,
    len: usize,
    track: &Track,
) -> Result<FrameSpan> {
    let whole = FrameSpan { len, fields: None };
    if !input.window()[..len].starts_with(&[0xFF, SOI]) {
        return Ok(whole);
    }
    let first = measure(input, len)?;
    let (own, rest) = input.window()[..len].split_at(first.len);
    let second = rest.windows(4).position(starts_picture);
    let second = second.or_else(|| rest.starts_with(&[0xFF, SOI]).then_some(0));
    let is_field = first.size.is_some_and(|(_, rows)| match second {
        Some(_) => 4 * rows < 3 * track.height,
        None => 2 * rows == track.height && track.order.is_some(),
    });
    if !is_field {
        return Ok(whole);
    }
    let order = track.order.or_else(|| stated_order(own)).unwrap_or(track.usual_order());
    Ok(FrameSpan { len, fields: Some((second.map_or(len, |second| first.len + second), order)) })
}

/// What the first field says of itself: by OpenDML's polarity, or by Avid's television standard.
fn stated_order(field: &[u8]) -> Option<FieldOrder> {
    segments(field).find_map(|(code, payload)| match (code, payload.split_first_chunk()?) {
        (APP0, (b"AVI1", [1, ..])) => Some(FieldOrder::TopFirst),
        (APP0, (b"AVI1", [2, ..])) => Some(FieldOrder::BottomFirst),
        (COM, (b"AVID", [_, _, _, _, _, _, _, _, 1, ..])) => Some(FieldOrder::BottomFirst),
        (COM, (b"AVID", [_, _, _, _, _, _, _, _, 2, ..])) => Some(FieldOrder::TopFirst),
        _ => None,
    })
}
