//! Takes the pictures out of Motion-JPEG streams.

mod avi;
mod extent;
mod input;
mod mov;
mod raw;

use std::fmt;
use std::io::{Read, Seek};

use macroblock_core::{Error, ErrorKind, Result};

use self::avi::Avi;
use self::input::{Input, SeekFn};
use self::mov::Mov;
use self::raw::Raw;
use crate::options::past_limit;
use crate::{DecodeOptions, Encoded, FieldOrder, damaged};

/// How a stream holds its pictures.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Container {
    /// One JPEG file, or many end to end.
    Raw,
    /// A capture of HTTP's `multipart/x-mixed-replace`.
    Multipart,
    /// AVI, with or without OpenDML.
    Avi,
    /// QuickTime.
    Mov,
}

impl Container {
    /// Recognises a stream by its first bytes, of which 4,096 are always enough. AVI and QuickTime
    /// files may hold other codecs; [`MjpegReader`] finds that out.
    pub fn detect(start: &[u8]) -> Option<Self> {
        let start = &start[..start.len().min(raw::TEXT_BYTES)];
        let text = start.iter().take_while(|&&byte| raw::is_text(byte)).count();
        let has_parts = || {
            let lines = || start[..text].split(|&byte| byte == b'\n');
            let names_type = |line: &[u8]| {
                line.get(..8).is_some_and(|name| name.eq_ignore_ascii_case(b"content-"))
            };
            lines().any(|line| line.starts_with(b"--") || names_type(line))
        };
        match start {
            [0xFF, crate::marker::SOI, 0xFF, ..] => Some(Self::Raw),
            [b'R', b'I', b'F', b'F', _, _, _, _, b'A', b'V', b'I', ..] => Some(Self::Avi),
            _ if mov::starts_movie(start) => Some(Self::Mov),
            _ if text < start.len() && has_parts() => Some(Self::Multipart),
            _ => None,
        }
    }
}

/// What a container says about its video.
#[derive(Clone, Copy, Default)]
struct Track {
    height: usize,
    rate: Option<(u32, u32)>,
    /// The order of a frame's fields, if frames are known to have two.
    order: Option<FieldOrder>,
}

/// A frame at the start of the input's window.
struct FrameSpan {
    len: usize,
    fields: Option<(usize, FieldOrder)>,
}

enum Format {
    Raw(Raw),
    Avi(Avi),
    Mov(Mov),
}

/// Reads the frames of a Motion-JPEG stream, or the one picture of a JPEG file.
///
/// It holds one frame at a time, and gives each out as soon as it is whole, so a live pipe works.
pub struct MjpegReader<R> {
    input: Input<R>,
    container: Container,
    format: Format,
    max_frame_bytes: usize,
    /// The length of the frame that was last given out, which is still in the window.
    lent: usize,
    failed: bool,
}

impl<R: Read + Seek> MjpegReader<R> {
    /// Like [`new`](Self::new), but also reads QuickTime files whose index comes last, and knows
    /// an AVI file's [frame rate](Self::frame_rate) better.
    ///
    /// # Errors
    /// As for [`new`](Self::new).
    pub fn seekable(mut reader: R, options: &DecodeOptions) -> Result<Self> {
        // A named pipe is a file too, but cannot seek.
        let seek = reader.stream_position().is_ok().then_some(R::seek as SeekFn<R>);
        Self::open(Input::new(reader, seek), options)
    }
}

impl<R: Read> MjpegReader<R> {
    /// Recognises the container, and reads its header. Of `options`, the limit on a frame's bytes
    /// applies.
    ///
    /// # Errors
    /// Reading fails; the stream is not JPEG or Motion-JPEG; or it is an AVI or QuickTime file that
    /// cannot be read, such as one with another codec, which is [`ErrorKind::Unsupported`].
    pub fn new(reader: R, options: &DecodeOptions) -> Result<Self> {
        Self::open(Input::new(reader, None), options)
    }

    fn open(mut input: Input<R>, options: &DecodeOptions) -> Result<Self> {
        let container = detect(&mut input)?;
        let format = match container {
            Container::Avi => Format::Avi(Avi::open(&mut input)?),
            Container::Mov => Format::Mov(Mov::open(&mut input)?),
            _ => Format::Raw(Raw::default()),
        };
        let max_frame_bytes = options.max_frame_bytes();
        Ok(Self { input, container, format, max_frame_bytes, lent: 0, failed: false })
    }

    /// How the stream holds its pictures.
    pub fn container(&self) -> Container {
        self.container
    }

    /// Frames a second, as a numerator and a denominator in lowest terms, if the container says.
    ///
    /// An AVI file may have empty time slots between its pictures. A [`seekable`](Self::seekable)
    /// reader looks ahead and gives the usual rate of the pictures; another gives that of the slots.
    pub fn frame_rate(&self) -> Option<(u32, u32)> {
        let rate = match &self.format {
            Format::Raw(_) => None,
            Format::Avi(avi) => avi.track.rate,
            Format::Mov(mov) => mov.track.rate,
        };
        let (frames, seconds) = rate.filter(|&(frames, seconds)| frames > 0 && seconds > 0)?;
        let (mut divisor, mut rest) = (frames, seconds);
        while rest > 0 {
            (divisor, rest) = (rest, divisor % rest);
        }
        Some((frames / divisor, seconds / divisor))
    }

    /// Waits for the next frame, or for the end. A damaged frame is given out as it is; a time slot
    /// that has no picture is passed over.
    ///
    /// # Errors
    /// A frame is past the limit, and is passed over; or the container is damaged or reading fails,
    /// after which the stream is at its end.
    pub fn next_frame(&mut self) -> Result<Option<Encoded<'_>>> {
        if self.failed {
            return Ok(None);
        }
        let (input, limit) = (&mut self.input, self.max_frame_bytes);
        input.consume(std::mem::take(&mut self.lent));
        let span = match &mut self.format {
            Format::Raw(raw) => raw.next(input, self.container == Container::Multipart, limit),
            Format::Avi(avi) => avi.next(input, limit),
            Format::Mov(mov) => mov.next(input, limit),
        };
        self.failed = span.as_ref().is_err_and(|error| error.kind() != ErrorKind::LimitExceeded);
        let Some(FrameSpan { len, fields }) = span? else { return Ok(None) };
        self.lent = len;
        Ok(Some(Encoded::from_parts(&self.input.window()[..len], fields)))
    }
}

impl<R> fmt::Debug for MjpegReader<R> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "MjpegReader({:?})", self.container)
    }
}

/// How far the first picture may be from the start of a stream that began in mid-frame.
const LEAD_IN_BYTES: u64 = 8 << 20;

fn detect<R: Read>(input: &mut Input<R>) -> Result<Container> {
    let mut wanted = 12;
    loop {
        input.fill(wanted)?;
        let start = input.window();
        if let Some(container) = Container::detect(start) {
            return Ok(container);
        } else if start.len() < wanted || wanted > raw::TEXT_BYTES {
            break;
        }
        wanted = start.len() + 1;
    }
    if input.window().is_empty() {
        return Err(damaged("not JPEG or Motion-JPEG: there are no bytes"));
    }
    // Other formats hold JPEG previews, so only what a torn or blank frame leaves may come first:
    // there, FF is followed by nothing but a stuffed zero or a marker.
    while let Some(bytes) = input.peek::<4>()?.filter(|_| input.position() < LEAD_IN_BYTES) {
        match bytes {
            _ if extent::starts_picture(&bytes) => return Ok(Container::Raw),
            [0xFF, 1..crate::marker::SOF0, ..] => break,
            _ => input.consume(1),
        }
    }
    Err(damaged("not JPEG or Motion-JPEG: no picture starts where one should"))
}

fn frame_too_long(limit: usize) -> Error {
    past_limit("a frame", limit, "bytes")
}

fn not_jpeg(codec: &[u8]) -> Error {
    let message = format!("the video is \"{}\", not Motion-JPEG", codec.escape_ascii());
    Error::new(ErrorKind::Unsupported, message)
}
