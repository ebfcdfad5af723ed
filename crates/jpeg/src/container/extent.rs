//! Finds where a JPEG picture ends, by walking its segments.

use std::io::Read;

use macroblock_core::Result;

use super::FrameSpan;
use super::input::Input;
use crate::FieldOrder;
use crate::marker::{self, APP0, APP2, EOI, SOF0, SOI, read_u16};

/// What the walk over one picture found.
#[derive(Clone, Copy, Default)]
pub(super) struct Extent {
    /// Its length in bytes.
    pub(super) len: usize,
    /// Whether it has an end marker.
    pub(super) whole: bool,
    /// Its width and height, if it has a frame header.
    pub(super) size: Option<(usize, usize)>,
    /// Whether it announces that previews or gain maps follow it (the Multi-Picture Format).
    pub(super) has_attachments: bool,
    /// Whether it says that it is the lower field of a frame.
    pub(super) is_lower_field: bool,
}

/// Whether `bytes` start a picture: its marker, and then another.
pub(super) fn starts_picture(bytes: &[u8]) -> bool {
    matches!(bytes, [0xFF, SOI, 0xFF, SOF0..=0xFF, ..])
}

/// Measures the picture at the start of the window, reading no further than its end, nor much
/// further than `limit`.
pub(super) fn measure<R: Read>(input: &mut Input<R>, limit: usize) -> Result<Extent> {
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
        match found.code {
            APP0 => extent.is_lower_field |= payload.starts_with(b"AVI1\x02"),
            APP2 => extent.has_attachments |= payload.starts_with(b"MPF\0"),
            code if marker::is_frame(code) => {
                if extent.size.is_some() {
                    let len = find_swallowed(&data[..segment], 2, 4).unwrap_or(segment - 2);
                    return Ok(Extent { len, ..extent });
                }
                extent.size = read_u16(payload, 3).zip(read_u16(payload, 1));
            }
            _ => {}
        }
    }
}

/// Looks after `from` for a picture whose first `alike` bytes are those of `data`.
fn find_swallowed(data: &[u8], from: usize, alike: usize) -> Option<usize> {
    let rest = data.get(from..).filter(|rest| rest.len() >= alike)?;
    Some(from + memchr::memmem::find(rest, &data[..alike])?)
}

/// Looks for two fields in the `len` bytes of a container's frame that start the window. Each field
/// has half the `height` that the container gives.
pub(super) fn split_fields<R: Read>(
    input: &mut Input<R>,
    len: usize,
    height: usize,
    order: Option<FieldOrder>,
) -> Result<FrameSpan> {
    let whole = FrameSpan { len, fields: None };
    if !starts_picture(&input.window()[..len]) {
        return Ok(whole);
    }
    let first = measure(input, len)?;
    let rest = &input.window()[first.len..len];
    let second = rest.windows(4).position(starts_picture);
    let is_field = first.size.is_some_and(|(_, own)| match second {
        Some(_) => 4 * own < 3 * height,
        None => 2 * own == height && order.is_some(),
    });
    let stated = if first.is_lower_field { FieldOrder::BottomFirst } else { FieldOrder::TopFirst };
    let fields = (second.map_or(len, |second| first.len + second), order.unwrap_or(stated));
    Ok(if is_field { FrameSpan { len, fields: Some(fields) } } else { whole })
}
