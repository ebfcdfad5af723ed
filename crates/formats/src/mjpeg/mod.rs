//! Takes the pictures out of Motion-JPEG streams.
//!
//! | Container | Notes |
//! |---|---|
//! | Concatenated frames | Padding is skipped, and a cut frame costs no other. There are no times. |
//! | Multipart capture | Boundaries and `Content-Length` are not relied on. HTTP's chunked coding is undone. There are no times. |
//! | AVI, with OpenDML | The index and the sizes of lists are not needed. An empty chunk takes time, and is no frame. From a file, the frame rate follows the median spacing of the first 16 pictures; from a pipe, it counts the empty chunks too. |
//! | QuickTime and MP4 | Edit lists apply: a frame is shown if it starts inside an edit. An index after the frames, or an edit list that goes back, needs `MjpegReader::seekable`, so a file and not a pipe. The index is kept in memory, at up to 32 bytes a frame. Motion-JPEG B and fragmented files are refused. |
//!
//! # Lost frames
//!
//! | Where | How the loss is known |
//! |---|---|
//! | A destroyed stretch of an AVI file | From the index. In a pipe, or with no index, the stretch's length is divided by that of the frames around it |
//! | The end of an AVI, QuickTime or MP4 file | The header states more frames: `missing_frames`, or an error from `next_frame`. An AVI file that is otherwise whole may state one too many |
//! | A part of a multipart capture | It is announced as an image, and holds no JPEG picture |
//! | Concatenated frames | The rest of a frame, or half a frame's length of other bytes, lies between two pictures. A stream that always has gaps between its frames does not show this |
//! | A PNG, PNM, GIF, BMP, WebP or TIFF picture among the frames | By its signature, and the cause names the format |
//!
//! # Photos
//!
//! A photo's file may hold more pictures, which are not frames: an Exif thumbnail, the previews and
//! gain maps of the Multi-Picture Format, the items of Google's container, Samsung's trailer, and a
//! motion photo's video. After other data that follow a photo, pictures are passed over up to the
//! next photo, so files that were joined with `cat` give one frame each. The second view of a
//! stereo photo is a frame, with `Packet::is_other_view` set.
//!
//! # Two fields
//!
//! In AVI and QuickTime, two fields in one frame are woven into one picture. The first of these
//! that the file has says which rows the first field fills:
//!
//! 1. QuickTime's `fiel` box.
//! 2. OpenDML's polarity in the field's `AVI1` segment, or the television standard in Avid's
//!    comment.
//! 3. FFmpeg's custom: the lower rows for the AVI codec `MJPG`, and otherwise the upper ones.

mod avi;
mod detect;
pub(crate) mod extent;
mod found;
mod mov;
mod raw;
mod text;

use std::fmt;
use std::io::{Read, Seek};

use macroblock_core::frame::Ratio;
use macroblock_core::{ErrorKind, Result};
use macroblock_jpeg::{DecodeOptions, Encoded};

use self::avi::Avi;
pub use self::detect::Container;
use self::found::{Found, FrameSpan, Track};
use self::mov::Mov;
use self::raw::Raw;
use crate::damaged;
use crate::input::{Input, SeekFn};

/// One frame of a stream, with its place in it. A frame that was lost has one too.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Packet<'a> {
    /// The frame's number, from 0.
    pub number: u64,
    /// Seconds from the first frame, if the container has times.
    pub time: Option<f64>,
    /// The frame's bytes, which may be damaged, or why there are none.
    pub picture: Result<Encoded<'a>>,
    /// Whether a stream with no stated length starts or ends inside this frame, as any recording
    /// of a live camera may.
    pub is_cut_off: bool,
    /// Whether this is a further view of the photo before it, such as a stereo photo's second.
    pub is_other_view: bool,
}

enum Format {
    Raw(Box<Raw>),
    Avi(Box<Avi>),
    Mov(Box<Mov>),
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
    /// The next frame's number, and the first frame's time.
    number: u64,
    origin: Option<f64>,
    ended: bool,
}

impl<R: Read + Seek> MjpegReader<R> {
    /// Like [`new`](Self::new), but also reads QuickTime and MP4 files whose index comes last, and
    /// knows an AVI file's [frame rate](Self::frame_rate) and lost frames better.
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
    /// Reading fails; the stream is not JPEG or Motion-JPEG; or it is an AVI, QuickTime or MP4 file
    /// that cannot be read, such as one with another codec, which is [`ErrorKind::Unsupported`].
    pub fn new(reader: R, options: &DecodeOptions) -> Result<Self> {
        Self::open(Input::new(reader, None), options)
    }

    fn open(mut input: Input<R>, options: &DecodeOptions) -> Result<Self> {
        let (container, starts_inside) = detect::open(&mut input)?;
        let format = match container {
            Container::Avi => Format::Avi(Box::new(Avi::open(&mut input)?)),
            Container::Mov => Format::Mov(Box::new(Mov::open(&mut input)?)),
            _ => Format::Raw(Box::new(Raw::new(container == Container::Multipart, starts_inside))),
        };
        let max_frame_bytes = options.max_frame_bytes();
        let (lent, number, origin, ended) = (0, 0, None, false);
        Ok(Self { input, container, format, max_frame_bytes, lent, number, origin, ended })
    }

    /// How the stream holds its pictures.
    pub fn container(&self) -> Container {
        self.container
    }

    fn track(&self) -> Track {
        match &self.format {
            Format::Raw(_) => Track::default(),
            Format::Avi(avi) => avi.track,
            Format::Mov(mov) => mov.track,
        }
    }

    /// Frames a second, as a numerator and a denominator in lowest terms, if the container says.
    /// Where the rate varies, this is the usual one.
    ///
    /// An AVI file may have empty time slots between its pictures. A [`seekable`](Self::seekable)
    /// reader looks ahead and gives the usual rate of the pictures; another gives that of the slots.
    pub fn frame_rate(&self) -> Option<(u32, u32)> {
        self.track().rate.map(Ratio::terms)
    }

    /// A stored pixel's width over its height, if the container says.
    pub fn aspect(&self) -> Option<Ratio> {
        self.track().aspect
    }

    /// The number of frames that an AVI, QuickTime or MP4 file says that it has.
    pub fn stated_frames(&self) -> Option<u64> {
        match &self.format {
            Format::Raw(_) => None,
            Format::Avi(avi) => Some(avi.stated_frames()),
            Format::Mov(mov) => Some(mov.stated_frames),
        }
        .filter(|&frames| frames > 0)
    }

    /// By how many frames the file is shorter than its header says. This is known at its end.
    pub fn missing_frames(&self) -> u64 {
        match &self.format {
            Format::Raw(_) => 0,
            Format::Avi(avi) => avi.missing,
            Format::Mov(mov) => mov.missing,
        }
    }

    /// Waits for the next frame, or for the end, and tells where the frame stands in the stream.
    /// At the end, see [`missing_frames`](Self::missing_frames).
    ///
    /// # Errors
    /// Reading fails or memory runs out, after which the stream is at its end.
    pub fn next_packet(&mut self) -> Result<Option<Packet<'_>>> {
        let Some(found) = self.advance()? else { return Ok(None) };
        let origin = *self.origin.get_or_insert(found.time.unwrap_or(0.0));
        Ok(Some(Packet {
            number: self.number - 1,
            time: found.time.map(|time| time - origin),
            picture: found.span.map(|span| self.picture(span)),
            is_cut_off: found.is_cut_off,
            is_other_view: found.is_other_view,
        }))
    }

    /// Waits for the next frame, or for the end. A damaged frame is given out as it is. A lost one
    /// is given out with no bytes, so that decoding it fails and later frames keep their places. A
    /// time slot that has no picture is passed over.
    ///
    /// # Errors
    /// A frame is past the limit, and is passed over; or the file is shorter than its header says
    /// or reading fails, after which the stream is at its end.
    pub fn next_frame(&mut self) -> Result<Option<Encoded<'_>>> {
        while !self.ended {
            match self.advance()? {
                Some(Found { span: Ok(span), .. }) => return Ok(Some(self.picture(span))),
                Some(Found { is_cut_off: true, .. }) => {}
                Some(Found { span: Err(error), .. })
                    if error.kind() == ErrorKind::LimitExceeded =>
                {
                    return Err(error);
                }
                Some(_) => return Ok(Some(Encoded::from(&[]))),
                None if self.missing_frames() > 0 => {
                    let (found, stated) = (self.number, self.number + self.missing_frames());
                    return Err(damaged(format!("the file ends after {found} of {stated} frames")));
                }
                None => {}
            }
        }
        Ok(None)
    }

    fn advance(&mut self) -> Result<Option<Found>> {
        if std::mem::replace(&mut self.ended, true) {
            return Ok(None);
        }
        let (input, limit) = (&mut self.input, self.max_frame_bytes);
        input.consume(std::mem::take(&mut self.lent));
        let found = match &mut self.format {
            Format::Raw(raw) => raw.next(input, limit)?,
            Format::Avi(avi) => avi.next(input, limit)?,
            Format::Mov(mov) => mov.next(input, limit)?,
        };
        if let Some(found) = &found {
            self.lent = found.span.as_ref().map_or(0, |span| span.len);
            (self.number, self.ended) = (self.number + 1, false);
        }
        Ok(found)
    }

    fn picture(&self, span: FrameSpan) -> Encoded<'_> {
        let data = &self.input.window()[..span.len];
        Encoded::from_parts(data, span.fields).with_turn(self.track().turn)
    }
}

impl<R> fmt::Debug for MjpegReader<R> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "MjpegReader({:?})", self.container)
    }
}
