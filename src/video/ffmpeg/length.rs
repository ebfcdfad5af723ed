//! Whether a file is shorter than its container says. ffmpeg does not always notice.

use std::io::{self, Read, Seek, SeekFrom};

/// Walks the outermost chunks of an AVI, MP4 or QuickTime file of `len` bytes.
pub(super) fn is_cut_short(file: &mut (impl Read + Seek), len: u64) -> io::Result<bool> {
    let mut at = 0_u64;
    while let Some(16..) = len.checked_sub(at) {
        let mut head = [[0; 4]; 4];
        file.seek(SeekFrom::Start(at))?;
        file.read_exact(head.as_flattened_mut())?;
        let number = |index: usize| u64::from(u32::from_be_bytes(head[index]));
        let size = match (&head[0], &head[1], &head[2]) {
            // A recorder that writes to a pipe cannot state the size.
            (b"RIFF", [0, 0, 0, 0] | [255, 255, 255, 255], _) => break,
            (b"RIFF", size, b"AVI " | b"AVIX") => 8 + u64::from(u32::from_le_bytes(*size)),
            (
                _,
                b"ftyp" | b"moov" | b"mdat" | b"moof" | b"sidx" | b"free" | b"wide" | b"uuid",
                _,
            ) => {
                if number(0) == 1 {
                    number(2) << 32 | number(3)
                } else {
                    number(0)
                }
            }
            _ => break,
        };
        if size < 8 {
            break;
        }
        at = at.saturating_add(size);
    }
    Ok(at > len)
}
