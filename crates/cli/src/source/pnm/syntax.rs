//! The header and samples of one PGM or PPM image. The fuzzer compiles this file on its own.

use std::io::{self, BufRead};

use macroblock::FrameFormat;

#[derive(Clone, Copy)]
pub struct Layout {
    pub format: FrameFormat,
    pub channels: usize,
    plain: bool,
    peak: u32,
}

impl Layout {
    pub fn read(input: &mut impl BufRead) -> io::Result<Self> {
        let mut magic = [0; 2];
        input.read_exact(&mut magic)?;
        let (channels, plain) = match &magic {
            b"P2" => (1, true),
            b"P3" => (3, true),
            b"P5" => (1, false),
            b"P6" => (3, false),
            _ => return Err(io::Error::other("the image is longer than its header says")),
        };
        let (width, height, peak) = (read_number(input)?, read_number(input)?, read_number(input)?);
        if !(1..=65_535).contains(&peak) {
            return Err(io::Error::other(format!("the image's maximum is {peak}, not 1 to 65535")));
        }
        // Exactly one blank follows, since the first sample may look like another.
        let mut blank = [0];
        input.read_exact(&mut blank)?;
        if &blank == b"#" {
            input.skip_until(b'\n')?;
        }
        let format = FrameFormat::new(width as usize, height as usize, (peak.ilog2() + 1).max(8));
        Ok(Self { format: format.map_err(io::Error::other)?, channels, plain, peak })
    }

    /// Fills `bytes` with the samples that follow the header; deep ones are big-endian.
    pub fn read_samples(&self, input: &mut impl BufRead, bytes: &mut [u8]) -> io::Result<()> {
        if !self.plain {
            return input.read_exact(bytes);
        }
        let size = self.format.element().bytes();
        for sample in bytes.chunks_exact_mut(size) {
            let value = read_number(input)?;
            if value > self.peak {
                let message = format!("the sample {value} is above the image's maximum");
                return Err(io::Error::other(message));
            }
            sample.copy_from_slice(&value.to_be_bytes()[4 - size..]);
        }
        Ok(())
    }
}

/// Passes over white space and comments, and returns the next byte without taking it.
pub fn skip_blanks(input: &mut impl BufRead) -> io::Result<Option<u8>> {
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

fn read_number(input: &mut impl BufRead) -> io::Result<u32> {
    let first = skip_blanks(input)?.ok_or(io::ErrorKind::UnexpectedEof)?;
    if !first.is_ascii_digit() {
        let found = first.escape_ascii();
        return Err(io::Error::other(format!("the image has `{found}` where a number belongs")));
    }
    let mut number = 0u32;
    while let Some(&digit @ b'0'..=b'9') = input.fill_buf()?.first() {
        number = number.saturating_mul(10).saturating_add((digit - b'0').into());
        input.consume(1);
    }
    Ok(number)
}
