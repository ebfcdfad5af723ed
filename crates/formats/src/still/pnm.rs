//! PGM and PPM images, binary or plain.

use std::io::{self, BufRead, Write};

use macroblock_core::frame::Frame;
use macroblock_core::{FrameFormat, Result};

use super::raster::{Raster, layout_of, spread_row};
use crate::{cut_short, damaged};

/// Makes `frame` the image that `input` starts with.
pub(super) fn read(input: &mut impl BufRead, frame: &mut Frame) -> Result<()> {
    let mut magic = [0; 2];
    input.read_exact(&mut magic).map_err(cut_short)?;
    let (channels, is_plain) = (if b"36".contains(&magic[1]) { 3 } else { 1 }, magic[1] < b'5');
    let (width, height, peak) = (read_number(input)?, read_number(input)?, read_number(input)?);
    if !(1..=65_535).contains(&peak) {
        return Err(damaged(format!("the image's maximum is {peak}, not 1 to 65535")));
    } else if width == 0 || height == 0 {
        return Err(damaged(format!("a {width}x{height} image has no samples")));
    }
    // Exactly one blank follows, since the first sample may look like another.
    let mut blank = [0];
    input.read_exact(&mut blank).map_err(cut_short)?;
    if &blank == b"#" {
        input.skip_until(b'\n')?;
    }
    let format = FrameFormat::new(width as usize, height as usize, (peak.ilog2() + 1).max(8))?;
    frame.set_layout(layout_of(format, channels))?;
    let size = format.element().bytes();
    let mut row = vec![0; format.width() * channels * size];
    for y in 0..format.height() {
        if is_plain {
            read_plain(input, peak, size, &mut row)?;
        } else {
            input.read_exact(&mut row).map_err(cut_short)?;
        }
        spread_row(&row, channels, y, frame)?;
    }
    Ok(())
}

/// Fills `bytes` with samples of `size` bytes from decimal numbers.
fn read_plain(input: &mut impl BufRead, peak: u32, size: usize, bytes: &mut [u8]) -> Result<()> {
    for sample in bytes.chunks_exact_mut(size) {
        let value = read_number(input)?;
        if value > peak {
            return Err(damaged(format!("the sample {value} is above the image's maximum")));
        }
        sample.copy_from_slice(&value.to_be_bytes()[4 - size..]);
    }
    Ok(())
}

pub(super) fn write(mut output: impl Write, raster: &Raster<'_>) -> Result<()> {
    let (format, magic) = (raster.format, if raster.channels == 1 { "P5" } else { "P6" });
    let peak = (1_u32 << format.bit_depth()) - 1;
    let header = format!("{magic}\n{} {}\n{peak}\n", format.width(), format.height());
    output.write_all(header.as_bytes())?;
    Ok(output.write_all(&raster.bytes)?)
}

/// Passes over white space and comments, and returns the next byte without taking it.
fn skip_blanks(input: &mut impl BufRead) -> io::Result<Option<u8>> {
    let mut in_comment = false;
    while let Some(&byte) = input.fill_buf()?.first() {
        in_comment = byte == b'#' || (in_comment && !b"\r\n".contains(&byte));
        if !in_comment && !byte.is_ascii_whitespace() {
            return Ok(Some(byte));
        }
        input.consume(1);
    }
    Ok(None)
}

fn read_number(input: &mut impl BufRead) -> Result<u32> {
    let first =
        skip_blanks(input)?.ok_or_else(|| cut_short(io::ErrorKind::UnexpectedEof.into()))?;
    if !first.is_ascii_digit() {
        let found = first.escape_ascii();
        return Err(damaged(format!("the image has `{found}` where a number belongs")));
    }
    let mut number = 0u32;
    while let Some(&digit @ b'0'..=b'9') = input.fill_buf()?.first() {
        number = number.saturating_mul(10).saturating_add((digit - b'0').into());
        input.consume(1);
    }
    Ok(number)
}
