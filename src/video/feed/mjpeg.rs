//! JPEG files and Motion-JPEG streams, whose pictures stay compressed here.

use std::io::{self, BufReader, Read, Seek};

use crate::frame::Ratio;
use crate::jpeg::{Container, DecodeOptions, MjpegReader};
use crate::video::input::Input;
use crate::video::item::{Content, Facts, Feed, Item, Opened, Room, time_at};
use crate::video::{ReadOptions, USUAL_RATE};
use crate::{ErrorKind, Result};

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
fn starts_inside_a_frame(input: &mut Input) -> io::Result<bool> {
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

/// Whether `input` is JPEG or Motion-JPEG that can be read. It is left unread. An index that is past
/// a limit is refused at once, where ffmpeg would read all of it.
pub(super) fn recognises(input: &mut Input) -> Result<bool> {
    let is_torn = starts_inside_a_frame(input)?;
    let (start, options) = (first_bytes(input)?, DecodeOptions::new());
    // A camera's first frame may be blank.
    let is_blank = start.iter().all(|&byte| byte == 0);
    let opened = match Container::detect(start) {
        Some(Container::Raw | Container::Multipart) => return Ok(true),
        None if !is_blank && !is_torn => return Ok(false),
        _ if input.path().is_none() => MjpegReader::new(Peeker(input, 0), &options).map(drop),
        _ => {
            let opened = MjpegReader::seekable(&mut *input, &options).map(drop);
            input.rewind()?;
            opened
        }
    };
    match opened {
        Err(error) if error.kind() == ErrorKind::LimitExceeded => Err(error),
        opened => Ok(opened.is_ok()),
    }
}

struct Mjpeg {
    /// `None` after the end.
    reader: Option<MjpegReader<Input>>,
    rate: Ratio,
    /// The item that was read to learn the length of a frame.
    first: Option<Item>,
    /// The number and time of the latest item.
    latest: (u64, f64),
}

pub(super) fn open(input: Input, options: &ReadOptions) -> Result<Opened> {
    let file_bytes = input.file_bytes();
    let reader = MjpegReader::seekable(input, &options.jpeg)?;
    let rate = reader.frame_rate().and_then(|(frames, seconds)| Ratio::new(frames, seconds));
    let rate = rate.unwrap_or(USUAL_RATE);
    let may_have_sound = matches!(reader.container(), Container::Avi | Container::Mov);
    let is_bare_jpeg = file_bytes.is_some() && reader.container() == Container::Raw;
    let stated = reader.stated_frames();
    let mut feed = Mjpeg { reader: Some(reader), rate, first: None, latest: (0, 0.0) };
    feed.first = feed.read()?;
    let frame_bytes = match &feed.first {
        Some(Item { content: Content::Jpeg(picture, _), .. }) => picture.as_encoded().data().len(),
        _ => 0,
    };
    let guess = file_bytes.and_then(|bytes| bytes.checked_div(frame_bytes as u64));
    // A header may be damaged, or be that of a file that was cut short.
    let counted = stated.filter(|&frames| guess.is_some_and(|guess| frames / 2 <= guess));
    let (expected_frames, is_counted) = (counted.or(guess), counted.is_some());
    let facts = Facts {
        rate,
        expected_frames,
        is_counted,
        is_bare_jpeg,
        may_have_sound,
        ..Facts::default()
    };
    Ok((Box::new(feed), facts))
}

impl Mjpeg {
    fn read(&mut self) -> Result<Option<Item>> {
        let Some(reader) = &mut self.reader else { return Ok(None) };
        let aspect = reader.aspect();
        let Some(packet) = reader.next_packet()? else {
            let missing = self.reader.take().map_or(0, |reader| reader.missing_frames());
            let message =
                format!("it is shorter than its header says: {missing} frames are missing");
            let (number, time) = self.latest;
            return Ok((missing > 0).then(|| Item::new(number, time, Content::Incomplete(message))));
        };
        let (number, is_cut_off, is_other_view) =
            (packet.number, packet.is_cut_off, packet.is_other_view);
        let time = packet.time.unwrap_or_else(|| time_at(number, self.rate));
        self.latest = (number, time);
        let content = match packet.picture {
            Ok(picture) => Content::Jpeg(picture.to_buf(), aspect),
            Err(cause) => Content::Lost(cause),
        };
        Ok(Some(Item { number, time, content, is_cut_off, is_other_view }))
    }
}

impl Feed for Mjpeg {
    fn next(&mut self, _: Room<'_, '_>) -> Result<Option<Item>> {
        self.first.take().map_or_else(|| self.read(), |first| Ok(Some(first)))
    }
}
