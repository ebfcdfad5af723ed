//! JPEG files and Motion-JPEG streams, decoded by the engine.

use std::io::{self, BufReader, Read, Seek};

use macroblock::jpeg::{self, ColorSpace, Container, DecodeOptions, Image, MjpegReader, Output};
use macroblock::y4m::Header;
use macroblock::{FrameFormat, PlaneMut, Subsampling};

use super::FrameSource;
use crate::colour;
use crate::failure::{About, Failure, Outcome};
use crate::input::Input;
use crate::mjpeg::Mjpeg;

/// How much of a pipe is held back while its codec is not yet known.
const PROBE_BYTES: usize = 16 << 20;

/// Reads a pipe without using it up.
struct Peeker<'a>(&'a mut Input, usize);

impl Read for Peeker<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        // A peek waits for all that it asks for, and a live pipe may not have much.
        let wanted = PROBE_BYTES.min(self.1 + buffer.len().min(64));
        let count = (&self.0.peek(wanted)?[self.1..]).read(buffer)?;
        self.1 += count;
        Ok(count)
    }
}

/// As many of the first bytes as it takes to tell the container.
fn first_bytes(input: &mut Input) -> io::Result<&[u8]> {
    let mut len = 12;
    while len < 4096 && input.peek(len)?.get(len - 1).is_some_and(u8::is_ascii) {
        len += 1;
    }
    input.peek(len)
}

/// Whether `input` begins with the rest of a frame, as when a live stream is joined: bytes in which
/// FF is only ever stuffed or a marker, up to an end marker. It is left unread.
pub fn starts_inside_a_frame(input: &mut Input) -> io::Result<bool> {
    if Container::detect(first_bytes(input)?).is_some() {
        return Ok(false);
    }
    let mut previous = 0;
    for byte in BufReader::new(Peeker(input, 0)).bytes() {
        match (previous, byte?) {
            (0xFF, 0xD9) => return Ok(true),
            (0xFF, 0x01..0xC0 | 0xD8) => break,
            (_, byte) => previous = byte,
        }
    }
    Ok(false)
}

/// Whether `input` is JPEG or Motion-JPEG that can be read. It is left unread.
pub fn recognises(input: &mut Input) -> io::Result<bool> {
    let is_torn = starts_inside_a_frame(input)?;
    let (start, options) = (first_bytes(input)?, DecodeOptions::new());
    // A camera's first frame may be blank.
    let is_blank = start.iter().all(|&byte| byte == 0);
    match Container::detect(start) {
        Some(Container::Raw | Container::Multipart) => Ok(true),
        None if !is_blank && !is_torn => Ok(false),
        _ if input.path().is_none() => Ok(MjpegReader::new(Peeker(input, 0), &options).is_ok()),
        _ => {
            let opens = MjpegReader::seekable(&mut *input, &options).is_ok();
            input.rewind().map(|()| opens)
        }
    }
}

pub struct JpegSource {
    pictures: Mjpeg,
    header: Header,
    /// What gives all of the header's planes.
    output: Output,
}

/// The layout of the stored planes, if they are what Y4M holds.
fn stored_chroma(header: &jpeg::Header<'_>) -> Option<Subsampling> {
    use Subsampling::{Chroma411, Chroma420, Chroma422, Full as Chroma444};
    let (ColorSpace::YCbCr, [y, cb, cr]) = (header.color_space(), header.sampling()) else {
        return None;
    };
    [Chroma444, Chroma422, Chroma420, Chroma411].into_iter().find(|layout| {
        let (across, down) = layout.shifts();
        cb == cr && (cb.horizontal << across, cb.vertical << down) == (y.horizontal, y.vertical)
    })
}

impl JpegSource {
    /// With `gray`, the clip has no chroma.
    pub fn new(pictures: Mjpeg, gray: bool) -> Outcome<Self> {
        let first = pictures.first_header()?;
        let (chroma, output) = match stored_chroma(&first) {
            _ if gray || first.color_space() == ColorSpace::Gray => (None, Output::Gray),
            Some(chroma) => (Some(chroma), Output::Planes),
            None => (Some(Subsampling::Full), Output::Rgb),
        };
        let format = FrameFormat::new(first.width(), first.height(), 8).about(pictures.name())?;
        let (frames, seconds) = pictures.frame_rate().unwrap_or_default();
        let header = Header::new(format, chroma)?.with_frame_rate(frames, seconds);
        Ok(Self { pictures, header: header.with_full_range(true), output })
    }

    pub fn pictures(&self) -> &Mjpeg {
        &self.pictures
    }
}

/// Fails unless frame `number` of the input `name` has the size of the frames before it.
pub fn check_size(name: &str, number: u64, image: &Image, size: (usize, usize)) -> Outcome {
    check_dimensions(name, number, (image.width(), image.height()), size)
}

/// The same, for a frame that has not been decoded.
pub fn check_dimensions(
    name: &str,
    number: u64,
    (width, height): (usize, usize),
    size: (usize, usize),
) -> Outcome {
    if (width, height) != size {
        let message = format!("frame {number} is {width}x{height}, not {}x{}", size.0, size.1);
        return Err(Failure::FormatChanged(message).about(name));
    }
    Ok(())
}

/// Returns false if `image` has other planes than the clip.
fn fill(image: &Image, planes: &mut [PlaneMut<'_, u8>]) -> Outcome<bool> {
    if image.output() == Output::Rgb {
        for (index, plane) in planes.iter_mut().enumerate() {
            let samples = plane.rows_mut().flatten();
            for (sample, rgb) in samples.zip(image.data().as_chunks::<3>().0) {
                *sample = colour::from_rgb(rgb.map(u16::from), index, 8) as u8;
            }
        }
        return Ok(true);
    }
    for (target, plane) in planes.iter_mut().zip(image.planes()) {
        // Each of two fields rounds its own chroma up.
        let heights = target.height()..=target.height() + 1;
        if plane.width() != target.width() || !heights.contains(&plane.height()) {
            return Ok(false);
        }
        target.copy_from(&plane.crop(0, 0, target.width(), target.height())?)?;
    }
    Ok(planes.len() == 1 || image.color_space() == ColorSpace::YCbCr)
}

impl FrameSource for JpegSource {
    fn header(&self) -> &Header {
        &self.header
    }

    fn read(&mut self, planes: &mut [PlaneMut<'_, u8>]) -> Outcome<bool> {
        let output = if planes.len() == 1 { Output::Gray } else { self.output };
        let size = (self.header.format().width(), self.header.format().height());
        self.pictures.next(output, |name, number, image| {
            check_size(name, number, image, size)?;
            let message = || format!("frame {number} has another sampling or colour space");
            let changed = || Failure::FormatChanged(message()).about(name);
            fill(image, planes)?.then_some(()).ok_or_else(changed)
        })
    }

    fn number(&self, _: u64) -> u64 {
        self.pictures.last_number()
    }

    fn is_live(&self) -> bool {
        self.pictures.is_live()
    }

    fn expected_frames(&self) -> Option<u64> {
        self.pictures.expected_frames()
    }

    fn compressed(&mut self) -> Option<&mut Mjpeg> {
        Some(&mut self.pictures)
    }
}
