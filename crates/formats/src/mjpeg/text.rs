//! The bytes that may stand between pictures.

/// The most text that is expected between two pictures.
pub(super) const TEXT_BYTES: usize = 4096;

pub(super) fn is_text(byte: u8) -> bool {
    byte.is_ascii_graphic() || byte.is_ascii_whitespace()
}

/// Whether `byte` can be padding.
pub(super) fn is_blank(byte: u8) -> bool {
    matches!(byte, 0 | 0xFF) || byte.is_ascii_whitespace()
}
