//! Recognises a stream by its first bytes.

use std::io::Read;

use macroblock_core::Result;
use macroblock_jpeg::marker::{EOI, SOF0, SOI};

use super::extent::is_at_picture;
use super::mov::starts_movie;
use super::text::{TEXT_BYTES, is_blank, is_text};
use crate::input::Input;
use crate::signature::{SIGNATURE_BYTES, format_name};
use crate::{chunked, damaged};

/// How far the first picture may be from the start of a stream that began in mid-frame.
const LEAD_IN_BYTES: u64 = 8 << 20;
/// So many stuffed bytes show that data with no end marker are the rest of a scan.
const STUFFED_BYTES: usize = 16;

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
    /// QuickTime or MP4.
    Mov,
}

impl Container {
    /// Recognises a stream by its first bytes, of which 4,096 are always enough. AVI, QuickTime
    /// and MP4 files may hold other codecs; [`MjpegReader`](super::MjpegReader) finds that out.
    pub fn detect(start: &[u8]) -> Option<Self> {
        let start = &start[..start.len().min(TEXT_BYTES)];
        let text = start.iter().take_while(|&&byte| is_text(byte)).count();
        let has_parts = || {
            let lines = || start[..text].split(|&byte| byte == b'\n');
            let names_type = |line: &[u8]| {
                line.get(..8).is_some_and(|name| name.eq_ignore_ascii_case(b"content-"))
            };
            lines().any(|line| line.starts_with(b"--") || names_type(line))
        };
        match start {
            [0xFF, SOI, _, ..] => Some(Self::Raw),
            [b'R', b'I', b'F', b'F', _, _, _, _, b'A', b'V', b'I', ..] => Some(Self::Avi),
            _ if starts_movie(start) => Some(Self::Mov),
            _ if text < start.len() && has_parts() => Some(Self::Multipart),
            _ => None,
        }
    }
}

/// Recognises the container, and says whether the stream starts inside a frame.
pub(super) fn open<R: Read>(input: &mut Input<R>) -> Result<(Container, bool)> {
    if let Some(name) = format_name(input.fill(SIGNATURE_BYTES)?) {
        return Err(damaged(format!("not JPEG or Motion-JPEG: it is a {name} picture")));
    }
    for wanted in 12..=TEXT_BYTES + 1 {
        let start = input.fill(wanted)?;
        let is_last = start.len() < wanted || !start.iter().rev().take(1).all(|&b| is_text(b));
        match (wanted == 12 || is_last).then(|| Container::detect(start)).flatten() {
            Some(Container::Multipart) => {
                return strip_chunks(input).map(|()| (Container::Multipart, false));
            }
            Some(container) => return Ok((container, false)),
            None if is_last => break,
            None => {}
        }
    }
    if input.window().is_empty() {
        return Err(damaged("not JPEG or Motion-JPEG: there are no bytes"));
    }
    pass_lead_in(input).map(|starts_inside| (Container::Raw, starts_inside))
}

/// Undoes chunked coding, if the body has it. The response's header does not tell, since tools
/// keep the header and undo the coding, or the other way round.
fn strip_chunks<R: Read>(input: &mut Input<R>) -> Result<()> {
    let window = input.window();
    let text = &window[..window.iter().take(TEXT_BYTES).take_while(|&&b| is_text(b)).count()];
    let header_end = memchr::memmem::find(text, b"\r\n\r\n").filter(|_| text.starts_with(b"HTTP/"));
    let body = header_end.map_or(0, |at| at + 4);
    let Some((line, size)) = chunked::first_line(&text[body..]) else { return Ok(()) };
    let end = body + line + size;
    if input.fill(end + 2)?.get(end..) == Some(b"\r\n") {
        input.consume(body);
        input.strip_chunks();
    }
    Ok(())
}

/// Moves to the first picture, and says whether the rest of a frame came before it.
///
/// Other formats hold JPEG previews, so only padding or what a torn frame leaves may come first.
/// There, FF is followed by nothing but a stuffed zero or a marker.
fn pass_lead_in<R: Read>(input: &mut Input<R>) -> Result<bool> {
    let (mut is_padding, mut has_end, mut stuffed) = (true, false, 0);
    while let Some(bytes) = input.peek::<2>()?.filter(|_| input.position() < LEAD_IN_BYTES) {
        match bytes {
            [0xFF, SOI] if is_at_picture(input)? => {
                if is_padding || has_end || stuffed >= STUFFED_BYTES {
                    return Ok(!is_padding);
                }
                break;
            }
            [0xFF, 0] => stuffed += 1,
            [0xFF, 1..SOF0] => break,
            [0xFF, EOI] => has_end = true,
            _ => {}
        }
        is_padding &= is_blank(bytes[0]);
        input.consume(1);
    }
    Err(damaged("not JPEG or Motion-JPEG: no picture starts where one should"))
}
