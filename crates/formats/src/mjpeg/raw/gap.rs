//! What lies between two pictures: padding, a part's headers, a trailer, or what is left of frames.

use std::io::Read;

use macroblock_core::Result;
use macroblock_jpeg::marker::{EOI, SOI};

use crate::input::Input;
use crate::mjpeg::extent::is_at_picture;
use crate::mjpeg::text::{is_blank, is_text};
use crate::signature::format_name;

/// Enough bytes to recognise anything in a gap.
const LOOK_AHEAD: usize = 24;

/// What a gap ends at.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) enum Next {
    #[default]
    End,
    Jpeg,
    /// A picture in the format of this name.
    Other(&'static str),
}

#[derive(Default)]
pub(super) struct Gap {
    pub(super) len: u64,
    pub(super) next: Next,
    /// Whether it holds more than padding.
    pub(super) has_data: bool,
    /// Whether its last data are an end marker, as those of a frame that lost its start are.
    pub(super) ends_like_frame: bool,
    /// Whether it holds the video of a motion photo.
    pub(super) has_movie: bool,
    /// Whether it holds the headers of a part.
    pub(super) has_headers: bool,
    /// The parts that were announced as pictures and hold none.
    pub(super) lost_parts: u64,
}

impl Gap {
    /// Moves to the next picture. With `after_text`, that must follow a line of text: others are
    /// left-overs in a camera's buffer.
    pub(super) fn pass<R: Read>(input: &mut Input<R>, after_text: bool) -> Result<Self> {
        pass_samsung_trailer(input)?;
        let (mut gap, start) = (Self::default(), input.position());
        let (mut previous, mut awaits_body) = (0, false);
        loop {
            gap.len = input.position() - start;
            let bytes = input.fill(LOOK_AHEAD)?;
            let Some(&byte) = bytes.first() else { return Ok(gap) };
            let mut step = 1;
            if bytes.starts_with(&[0xFF, SOI]) {
                if (previous == b'\n' || !after_text) && is_at_picture(input)? {
                    return Ok(Self { next: Next::Jpeg, ..gap });
                }
            } else if bytes.starts_with(&[0xFF, EOI]) {
                (gap.has_data, gap.ends_like_frame, step) = (true, true, 2);
            } else if !is_blank(byte) {
                let may_start = !gap.has_data || (awaits_body && previous == b'\n');
                if let Some(name) = may_start.then(|| format_name(bytes)).flatten() {
                    return Ok(Self { next: Next::Other(name), ..gap });
                } else if announces_picture(bytes) {
                    (gap.has_headers, awaits_body) = (true, true);
                }
                gap.has_movie |= bytes.starts_with(b"ftyp");
                (gap.has_data, gap.ends_like_frame) = (true, false);
            } else if byte == 0 {
                step = input.window().iter().take_while(|&&byte| byte == 0).count();
            }
            gap.lost_parts += u64::from(!is_text(byte) && std::mem::take(&mut awaits_body));
            previous = byte;
            input.consume(step);
        }
    }
}

/// Whether `bytes` start the header that says that a part is a picture.
fn announces_picture(bytes: &[u8]) -> bool {
    let strip = |bytes: &'_ [u8], text: &[u8]| {
        bytes.get(..text.len()).is_some_and(|start| start.eq_ignore_ascii_case(text))
    };
    let name = b"content-type:";
    strip(bytes, name) && strip(bytes[name.len()..].trim_ascii_start(), b"image/")
}

/// Samsung's phones append named records, among them whole JPEG files, and then a list of them.
fn pass_samsung_trailer<R: Read>(input: &mut Input<R>) -> Result<()> {
    let Some([0, 0, _, _, name_len @ 4..=64, 0, 0, 0]) = input.peek::<8>()? else { return Ok(()) };
    let name = &input.fill(8 + usize::from(name_len))?[8..];
    if name.iter().all(|&byte| byte.is_ascii_alphanumeric() || byte == b'_')
        && input.find::<4>(|bytes| bytes == b"SEFH")?
        && input.find::<4>(|bytes| bytes == b"SEFT")?
    {
        input.consume(4);
    }
    Ok(())
}
