//! Frames hold no alpha, so readers only note whether any is lost.

use std::io::{self, Read};

/// Lossy codecs and limited range leave opaque pixels a little short of the greatest value.
pub(crate) fn is_transparent(alpha: u16, depth: u32) -> bool {
    alpha < 7 << (depth - 3)
}

/// Reads a plane of so many alpha `samples` in the host's byte order, and says whether any of them
/// is transparent.
///
/// # Errors
/// Reading fails, or the input ends first.
pub fn read_alpha(input: &mut impl Read, samples: usize, depth: u32) -> io::Result<bool> {
    let (mut buffer, mut least) = ([0; 8192], u16::MAX);
    let mut left = samples * depth.div_ceil(8) as usize;
    while left > 0 {
        let bytes = &mut buffer[..left.min(8192)];
        input.read_exact(bytes)?;
        left -= bytes.len();
        least = match depth {
            8 => bytes.iter().map(|&byte| u16::from(byte)).fold(least, u16::min),
            _ => bytes.as_chunks().0.iter().map(|&it| u16::from_ne_bytes(it)).fold(least, u16::min),
        };
    }
    Ok(is_transparent(least, depth))
}
