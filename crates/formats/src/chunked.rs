//! HTTP's chunked transfer coding, which a capture of a camera's raw response still has.

/// The longest chunk that is believed when a capture is recognised.
pub(crate) const MAX_FIRST_CHUNK: usize = 1 << 20;

/// The length of the line that starts `bytes`, and of its chunk, if it is a chunk's first line.
pub(crate) fn first_line(bytes: &[u8]) -> Option<(usize, usize)> {
    let line = &bytes[..memchr::memmem::find(bytes, b"\r\n")?];
    let digits = line.split(|&byte| byte == b';').next()?.trim_ascii_end();
    let size = usize::from_str_radix(str::from_utf8(digits).ok()?, 16).ok()?;
    (1..=MAX_FIRST_CHUNK).contains(&size).then_some((line.len() + 2, size))
}

/// Where in the coding the next byte stands.
#[derive(Clone, Copy)]
pub(crate) enum Chunked {
    /// Before a chunk's size.
    Between,
    /// In the line that gives the size, and whether all digits have come.
    Line(usize, bool),
    /// In a chunk, of which so many bytes are left.
    Data(usize),
    /// After the last chunk, or after damage. Bytes pass as they are.
    Ended,
}

impl Chunked {
    /// Moves the data in `bytes` to its start, and returns their length.
    pub(crate) fn strip(&mut self, bytes: &mut [u8]) -> usize {
        let (mut read, mut kept) = (0, 0);
        while let Some(&byte) = bytes.get(read) {
            let (rest, digit) = (bytes.len() - read, char::from(byte).to_digit(16));
            let (data, next) = match (*self, digit.map(|digit| digit as usize)) {
                (Self::Data(left), _) if left > rest => (rest, Self::Data(left - rest)),
                (Self::Data(left), _) => (left, Self::Between),
                (Self::Between, Some(digit)) => (0, Self::Line(digit, false)),
                (Self::Between, None) if byte.is_ascii_whitespace() => (0, Self::Between),
                (Self::Between | Self::Ended, _) => (rest, Self::Ended),
                (Self::Line(0, _), _) if byte == b'\n' => (0, Self::Ended),
                (Self::Line(size, _), _) if byte == b'\n' => (0, Self::Data(size)),
                (Self::Line(size, false), Some(digit)) => {
                    (0, Self::Line(size.saturating_mul(16).saturating_add(digit), false))
                }
                (Self::Line(size, _), _) => (0, Self::Line(size, true)),
            };
            bytes.copy_within(read..read + data, kept);
            (*self, read, kept) = (next, read + data.max(1), kept + data);
        }
        kept
    }
}
