//! The names and numbers in the header of a chunk.

pub(super) fn read_u32(bytes: &[u8], at: usize) -> u32 {
    bytes.get(at..).and_then(<[u8]>::first_chunk).map_or(0, |&bytes| u32::from_le_bytes(bytes))
}

pub(super) fn is_list(header: &[u8]) -> bool {
    header.starts_with(b"RIFF") || header.starts_with(b"LIST")
}

/// Whether `bytes` start with the name of a chunk that may stand among the frames.
pub(super) fn starts_chunk(bytes: &[u8]) -> bool {
    match bytes.first_chunk() {
        Some(b"RIFF" | b"LIST" | b"JUNK" | b"idx1" | [b'i', b'x', b'0'..=b'9', b'0'..=b'9']) => {
            true
        }
        Some([b'0'..=b'9', b'0'..=b'9', kind @ ..]) => {
            matches!(kind, b"dc" | b"db" | b"wb" | b"pc" | b"tx" | b"ix")
        }
        _ => false,
    }
}

/// Whether `name` is that of a picture in the stream with these `digits`.
pub(super) fn is_video(name: &[u8], digits: [u8; 2]) -> bool {
    name.starts_with(&[digits[0], digits[1], b'd'])
}
