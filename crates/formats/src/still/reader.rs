//! Images from a stream, which may hold many, and may be damaged.

use std::fmt;
use std::io::Read;

use macroblock_core::frame::{Frame, Orientation, Turn};
use macroblock_core::{Error, ErrorKind, Result};

use super::{Format, png, pnm};
use crate::input::Input;
use crate::mjpeg::extent::{is_at_picture, measure};
use crate::signature::{PNG, PngEnd, SIGNATURE_BYTES, format_name, is_pnm, measure_png, pass_over};
use crate::{damaged, past_limit, unsupported};

/// The most bytes in a PNG image, which is held whole while it is decoded.
const MAX_PNG_BYTES: usize = 1 << 30;

/// Reads PNG, PGM and PPM images as frames, each as soon as it is whole. They may differ in format
/// and size, and white space or zeros may lie between them. Alpha is dropped.
pub struct Reader<R> {
    input: Input<R>,
    orientation: Orientation,
    /// The next image's number, and the last one's format.
    number: u64,
    last: Option<Format>,
    /// Whether the last image was not read to its end, so that what follows may be its rest.
    is_astray: bool,
    is_truncated: bool,
}

impl<R: Read> Reader<R> {
    /// `input` needs no buffer of its own. `orientation` applies to the Exif data of a PNG image.
    pub fn new(input: R, orientation: Orientation) -> Self {
        let (input, number, last) = (Input::new(input, None), 0, None);
        Self { input, orientation, number, last, is_astray: false, is_truncated: false }
    }

    /// Whether the input ended inside an image other than its first.
    pub fn is_truncated(&self) -> bool {
        self.is_truncated
    }

    /// Makes `frame` the next image, in grey or RGB, with its number and ICC profile. Returns false
    /// at the end.
    ///
    /// # Errors
    /// Reading fails or memory runs out. Or one picture is damaged, past the limits or of another
    /// format ([`ErrorKind::InvalidData`], [`ErrorKind::LimitExceeded`], [`ErrorKind::Unsupported`]):
    /// it has used up its number, and reading can go on.
    pub fn read(&mut self, frame: &mut Frame) -> Result<bool> {
        if !self.find_next()? {
            return Ok(false);
        }
        (frame.number, frame.time, frame.damaged, frame.icc_profile) =
            (self.number, 0.0, false, None);
        frame.transparent = false;
        self.number += 1;
        let previous = std::mem::replace(&mut self.last, Format::detect(self.input.window()));
        let (read, is_cut_off) = match self.last {
            Some(Format::Png) => self.read_png(frame)?,
            Some(Format::Pnm) => {
                let read = pnm::read(&mut self.input, frame);
                let is_damaged = read.as_ref().is_err_and(|e| e.kind() == ErrorKind::InvalidData);
                (read, is_damaged && self.input.fill(1)?.is_empty())
            }
            None => (Err(self.pass_other(previous)?), false),
        };
        self.is_astray = read.is_err();
        if read.is_err() && is_cut_off && self.number > 1 {
            self.is_truncated = true;
            return Ok(false);
        }
        read.map(|()| true)
    }

    /// Also says whether the input ends inside the image.
    fn read_png(&mut self, frame: &mut Frame) -> Result<(Result<()>, bool)> {
        let extent = measure_png(&mut self.input, MAX_PNG_BYTES + 1)?;
        let turn = match extent.len {
            _ if extent.end == PngEnd::TooMuchMetadata => Err(png::too_much_metadata()),
            ..=MAX_PNG_BYTES => png::read(&self.input.window()[..extent.len], frame),
            _ => Err(past_limit("the PNG image", MAX_PNG_BYTES)),
        };
        self.input.consume(extent.len);
        let upright = turn.and_then(|turn| {
            if turn != Turn::NONE && self.orientation == Orientation::Upright {
                let stored = std::mem::replace(frame, Frame::new(frame.layout().turned(turn))?);
                stored.turn_into(turn, frame)?;
            }
            Ok(())
        });
        Ok((upright, extent.end == PngEnd::CutOff))
    }

    /// Passes over what is neither PNG nor PNM, and returns the error for it.
    fn pass_other(&mut self, previous: Option<Format>) -> Result<Error> {
        let name = if is_at_picture(&mut self.input)? {
            let len = measure(&mut self.input, MAX_PNG_BYTES)?.len;
            self.input.consume(len);
            "JPEG"
        } else if let Some(name) = format_name(self.input.fill(SIGNATURE_BYTES)?) {
            pass_over(&mut self.input, name, MAX_PNG_BYTES)?;
            name
        } else {
            self.input.consume(1);
            return Ok(damaged(match previous {
                None => "it is not a PNG, PGM or PPM image",
                Some(Format::Png) => "the start of the image is lost",
                Some(Format::Pnm) => "the image before it is longer than its header says",
            }));
        };
        Ok(unsupported(format!("it is a {name} picture among PNG or PNM ones")))
    }

    /// Moves to what is to be the next picture, and says whether there is one.
    fn find_next(&mut self) -> Result<bool> {
        let input = &mut self.input;
        loop {
            match input.fill(1)? {
                [] => return Ok(false),
                [b'#'] if self.last == Some(Format::Pnm) => drop(input.find::<1>(|b| b == b"\n")?),
                [byte] if *byte == 0 || byte.is_ascii_whitespace() => input.consume(1),
                _ => break,
            }
        }
        if is_at_picture(input)? || format_name(input.fill(PNG.len() + 4)?).is_some() {
            return Ok(true);
        } else if !self.is_astray && self.last != Some(Format::Png) {
            // Only the start of a stream, or a wrong header, leaves other bytes here.
            let is_stump = self.last.is_some() && matches!(input.fill(3)?, [b'P'] | [b'P', _]);
            self.is_truncated = is_stump;
            return Ok(!is_stump);
        }
        // Data may be appended to a PNG file. If they end like one, it has lost its start.
        let start = input.position();
        while let Some(bytes) = input.peek::<8>()? {
            let starts_pnm =
                is_pnm(&bytes) && bytes[3..].iter().all(|b| b"0123456789 \n".contains(b));
            if &bytes == PNG || starts_pnm {
                return Ok(true);
            }
            if &bytes == b"IEND\xAE\x42\x60\x82" && !self.is_astray {
                // The last byte is left to stand for the image.
                input.consume(7);
                return Ok(true);
            }
            input.consume(1);
        }
        self.is_truncated |= input.position() == start && PNG.starts_with(input.window());
        Ok(false)
    }
}

impl<R> fmt::Debug for Reader<R> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Reader({} images read)", self.number)
    }
}
