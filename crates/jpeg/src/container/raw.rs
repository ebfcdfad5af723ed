//! Pictures one after another, with or without the text of a multipart capture between them.
//!
//! Cameras get boundaries and lengths wrong in many ways, so neither is relied on: a picture's own
//! markers say where it ends.

use std::io::Read;

use macroblock_core::Result;

use super::extent::{Extent, measure, starts_picture};
use super::input::Input;
use super::{FrameSpan, frame_too_long};

/// The most text that is expected between two pictures.
pub(super) const TEXT_BYTES: usize = 4096;

pub(super) fn is_text(byte: u8) -> bool {
    byte.is_ascii_graphic() || byte.is_ascii_whitespace()
}

#[derive(Default)]
pub(super) struct Raw {
    /// The area of the last picture, if smaller ones that follow are attached to it.
    owner_area: Option<usize>,
    /// Whether a picture must follow a line of text. Others are left-overs in a camera's buffer.
    after_text: bool,
}

impl Raw {
    pub(super) fn next<R: Read>(
        &mut self,
        input: &mut Input<R>,
        multipart: bool,
        limit: usize,
    ) -> Result<Option<FrameSpan>> {
        loop {
            if self.after_text {
                if !input.find::<5>(|bytes| bytes[0] == b'\n' && starts_picture(&bytes[1..]))? {
                    return Ok(None);
                }
                input.consume(1);
            } else if !input.find::<4>(starts_picture)? {
                return Ok(None);
            }
            let extent = measure(input, limit.saturating_add(1))?;
            self.after_text = multipart && extent.whole;
            if extent.len > limit {
                input.consume(extent.len);
                return Err(frame_too_long(limit));
            }
            let area = extent.size.map(|(width, height)| width * height);
            if area.is_some() && area < self.owner_area {
                input.consume(extent.len);
                continue;
            }
            self.owner_area = area.filter(|_| extent.has_attachments);
            return Ok(Some(FrameSpan { len: without_text(input.window(), extent), fields: None }));
        }
    }
}

/// The length of a picture, less the boundary and headers that follow one with no end marker.
fn without_text(window: &[u8], extent: Extent) -> usize {
    let bytes = &window[..extent.len];
    let start =
        bytes.len() - bytes.iter().rev().take(TEXT_BYTES).take_while(|&&b| is_text(b)).count();
    match memchr::memmem::find(&bytes[start..], b"\n--") {
        Some(at) if bytes[..start + at].ends_with(b"\r") => start + at - 1,
        Some(at) => start + at,
        None => bytes.len(),
    }
}
