//! Pictures one after another, with or without the text of a multipart capture between them.
//!
//! Cameras get boundaries and lengths wrong in many ways, so neither is relied on: a picture's own
//! markers say where it ends.

mod gap;
mod photo;

use std::io::Read;

use macroblock_core::Result;
use macroblock_jpeg::marker::SOI;

use self::gap::{Gap, Next};
use self::photo::{Photo, Role};
use super::extent::{Extent, measure};
use super::found::{Found, FrameSpan, frame_lost, frame_too_long, frames_in};
use super::text::{TEXT_BYTES, is_text};
use crate::input::Input;
use crate::signature::pass_over;
use crate::{damaged, unsupported};

/// A shorter gap is neither padding that counts nor the rest of a frame.
const LEAST_GAP: usize = 16;
/// No photo has more pictures in its trailer. More than these were frames after all.
const MAX_TRAILER_PICTURES: u64 = 16;

#[derive(Default)]
pub(super) struct Raw {
    is_multipart: bool,
    /// Whether the next picture must follow a line of text.
    after_text: bool,
    /// Whether the next gap is the rest of a frame that is past the limit.
    is_inside_frame: bool,
    /// Frames that were lost before the one that is `waiting`.
    lost: u64,
    waiting: Option<Found>,
    /// How many pictures have been frames, and the latest of them, which owns what is appended.
    frames: u64,
    owner: Photo,
    trailer: Option<Trailer>,
    /// The length of the latest whole frame.
    usual_len: usize,
    /// Whether the stream has gaps between its frames as a rule, once that is known.
    is_padded: Option<bool>,
}

/// The data that a phone appends to a photo.
#[derive(Clone, Copy, Default)]
struct Trailer {
    has_movie: bool,
    pictures: u64,
}

impl Raw {
    pub(super) fn new(is_multipart: bool, starts_inside: bool) -> Self {
        let waiting = starts_inside.then(|| Found {
            is_cut_off: true,
            ..Found::new(Err(damaged("the input starts inside a frame")), None)
        });
        Self { is_multipart, waiting, ..Self::default() }
    }

    pub(super) fn next<R: Read>(
        &mut self,
        input: &mut Input<R>,
        limit: usize,
    ) -> Result<Option<Found>> {
        while self.lost == 0 && self.waiting.is_none() {
            if !self.read_on(input, limit)? {
                break;
            }
        }
        if self.lost > 0 {
            self.lost -= 1;
            return Ok(Some(Found::new(Err(frame_lost()), None)));
        }
        Ok(self.waiting.take())
    }

    /// Reads a gap and the picture after it. Returns false at the end.
    fn read_on<R: Read>(&mut self, input: &mut Input<R>, limit: usize) -> Result<bool> {
        // A file that starts with the marker is JPEG, whatever follows it.
        let gap = match input.position() == 0 && input.window().starts_with(&[0xFF, SOI]) {
            true => Gap { next: Next::Jpeg, ..Gap::default() },
            false => Gap::pass(input, self.after_text)?,
        };
        let gap = match std::mem::take(&mut self.is_inside_frame) {
            true => Gap { next: gap.next, ..Gap::default() },
            false => gap,
        };
        self.lost += gap.lost_parts;
        self.note_trailer(&gap);
        match gap.next {
            Next::Jpeg => self.read_picture(input, &gap, limit)?,
            Next::Other(name) => {
                let len = pass_over(input, name, limit)? as usize;
                if self.trailer.is_none()
                    && self.owner.role_of(&Photo::default(), len) == Role::Frame
                {
                    let cause = unsupported(format!("it is a {name} picture among JPEG ones"));
                    self.waiting = Some(Found::new(Err(cause), None));
                }
                self.after_text = false;
            }
            Next::End if gap.ends_like_frame && self.is_padded == Some(false) => {
                self.lost += self.frames_lost_in(&gap);
            }
            Next::End => {}
        }
        Ok(gap.next != Next::End)
    }

    /// Data after a photo, or after a file's first picture, may be a trailer.
    fn note_trailer(&mut self, gap: &Gap) {
        let is_foreign = gap.has_data && !gap.ends_like_frame && !gap.has_headers;
        if is_foreign && !self.is_multipart && (self.frames == 1 || self.owner.is_photo()) {
            self.trailer.get_or_insert_default().has_movie |= gap.has_movie;
        }
    }

    fn read_picture<R: Read>(
        &mut self,
        input: &mut Input<R>,
        gap: &Gap,
        limit: usize,
    ) -> Result<()> {
        let extent = measure(input, limit.saturating_add(1))?;
        self.after_text = self.is_multipart && extent.whole;
        let photo = Photo::read(&input.window()[..extent.len], extent.size);
        let role =
            if gap.has_headers { Role::Frame } else { self.owner.role_of(&photo, extent.len) };
        if role == Role::Attachment || (role == Role::Frame && self.is_in_trailer(&photo)) {
            input.consume(extent.len);
            return Ok(());
        }
        if self.frames > 0 && role == Role::Frame {
            self.judge_gap(input, gap, extent)?;
        }
        let is_last = !extent.whole && input.fill(extent.len + 1)?.len() == extent.len;
        let span = if extent.len > limit {
            input.consume(extent.len);
            self.is_inside_frame = !extent.whole;
            Err(frame_too_long(limit))
        } else {
            Ok(FrameSpan { len: without_text(input.window(), extent), fields: None })
        };
        // One picture that is cut short is a damaged file, and not the end of a recording.
        let is_cut_off = is_last && span.is_ok() && self.frames > 0 && role == Role::Frame;
        let is_other_view = role == Role::View;
        self.waiting = Some(Found { is_cut_off, is_other_view, ..Found::new(span, None) });
        (self.frames, self.trailer) = (self.frames + 1, None);
        if extent.whole {
            self.usual_len = extent.len;
        }
        if role == Role::Frame {
            self.owner = photo;
        }
        Ok(())
    }

    /// A trailer ends at another photo, or at a picture like its owner.
    fn is_in_trailer(&mut self, photo: &Photo) -> bool {
        let Some(trailer) = &mut self.trailer else { return false };
        let is_alike = photo.size == self.owner.size && !self.owner.is_photo();
        if photo.is_photo() || (is_alike && !trailer.has_movie) {
            return false;
        } else if trailer.pictures == MAX_TRAILER_PICTURES && !trailer.has_movie {
            self.lost += trailer.pictures;
            return false;
        }
        trailer.pictures += u64::from(photo.size.is_some());
        true
    }

    /// Counts the frames that were lost in the gap before a picture. Only a stream that has no
    /// padding shows them.
    fn judge_gap<R: Read>(&mut self, input: &mut Input<R>, gap: &Gap, next: Extent) -> Result<()> {
        let lost = self.frames_lost_in(gap);
        if lost == 0 {
            self.is_padded = Some(self.is_padded == Some(true) || gap.len >= LEAST_GAP as u64);
            return Ok(());
        }
        if self.is_padded.is_none() {
            // The first gap is judged by the second.
            let after = &input.fill(next.len + LEAST_GAP)?[next.len..];
            let is_tight = after.windows(2).any(|bytes| bytes == [0xFF, SOI]);
            self.is_padded = Some(!(is_tight || (after.is_empty() && gap.ends_like_frame)));
        }
        self.lost += if self.is_padded == Some(false) { lost } else { 0 };
        Ok(())
    }

    fn frames_lost_in(&self, gap: &Gap) -> u64 {
        let is_explained = gap.has_headers || self.is_multipart || gap.len < LEAST_GAP as u64;
        // Cameras pad photos, and append all sorts of data to them.
        if is_explained || self.usual_len == 0 || (self.owner.is_photo() && !gap.ends_like_frame) {
            return 0;
        }
        frames_in(gap.len, self.usual_len).max(gap.ends_like_frame.into())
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
