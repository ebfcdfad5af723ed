//! PGM and PPM images, binary or plain, alone or one after another.

use std::io::{self, BufRead, BufReader, Read};

use macroblock::y4m::Header;
use macroblock::{FrameFormat, PlaneMut};

use super::FrameSource;
use super::raster::Raster;
use crate::console;
use crate::failure::{About, Failure, Outcome};
use crate::input::Input;

/// Whether these can be the first bytes of a PGM or PPM image.
pub fn recognises(start: &[u8]) -> bool {
    matches!(start, [b'P', b'2' | b'3' | b'5' | b'6', next, ..] if next.is_ascii_whitespace() || *next == b'#')
}

pub struct PnmSource {
    name: String,
    live: bool,
    input: BufReader<Input>,
    image: Raster,
    /// The header whose samples come next.
    layout: Layout,
    frames: u64,
}

#[derive(Clone, Copy)]
struct Layout {
    format: FrameFormat,
    channels: usize,
    plain: bool,
    peak: u32,
}

impl PnmSource {
    pub fn open(input: Input) -> Outcome<Self> {
        let (name, live) = (input.name().to_owned(), input.path().is_none());
        let mut input = BufReader::new(input);
        let layout = read_layout(&mut input).map_err(describe).about(&name)?;
        let image = Raster::new(layout.format, layout.channels).about(&name)?;
        Ok(Self { name, live, input, image, layout, frames: 0 })
    }

    fn next_image(&mut self) -> io::Result<Outcome<bool>> {
        if self.frames > 0 {
            if skip_blanks(&mut self.input)?.is_none() {
                return Ok(Ok(false));
            }
            let (old, new) = (self.layout, read_layout(&mut self.input)?);
            if (old.format, old.channels) != (new.format, new.channels) {
                let (frame, old, new) = (self.frames, old.format, new.format);
                let message =
                    format!("frame {frame} ({new}) is not laid out like the first ({old})");
                return Ok(Err(Failure::FormatChanged(message)));
            }
            self.layout = new;
        }
        let (bytes, size) = (self.image.bytes.data_mut(), self.layout.format.element().bytes());
        if !self.layout.plain {
            return self.input.read_exact(bytes).map(|()| Ok(true));
        }
        for sample in bytes.chunks_exact_mut(size) {
            let value = read_number(&mut self.input)?;
            if value > self.layout.peak {
                return Err(io::Error::other(format!(
                    "the sample {value} is above the image's maximum"
                )));
            }
            sample.copy_from_slice(&value.to_be_bytes()[4 - size..]);
        }
        Ok(Ok(true))
    }
}

impl FrameSource for PnmSource {
    fn header(&self) -> &Header {
        &self.image.header
    }

    fn read(&mut self, planes: &mut [PlaneMut<'_, u8>]) -> Outcome<bool> {
        let found = match self.next_image() {
            Err(error) if self.frames > 0 && error.kind() == io::ErrorKind::UnexpectedEof => {
                console::warn(format!("{}: it ends inside a frame, which is left out", self.name));
                false
            }
            other => other.map_err(describe).flatten().about(&self.name)?,
        };
        if found {
            self.image.convert(planes);
            self.frames += 1;
        }
        Ok(found)
    }

    fn is_live(&self) -> bool {
        self.live
    }
}

fn describe(error: io::Error) -> Failure {
    match error.kind() {
        io::ErrorKind::UnexpectedEof => Failure::new("the image is cut short"),
        _ => error.into(),
    }
}

fn read_layout(input: &mut impl BufRead) -> io::Result<Layout> {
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
    Ok(Layout { format: format.map_err(io::Error::other)?, channels, plain, peak })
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
