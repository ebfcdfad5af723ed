//! The index of a QuickTime or MP4 file: its tracks, and their tables as they are stored.

use std::cmp::Reverse;
use std::io::Read;

use macroblock_core::Result;
use macroblock_core::frame::{Ratio, Turn};
use macroblock_core::memory::refill;
use macroblock_jpeg::FieldOrder;

use crate::input::Input;
use crate::mjpeg::found::{Track, not_jpeg};
use crate::{damaged, past_limit, unsupported};

/// The most bytes in one table of the index: enough for days of video.
pub(super) const MAX_TABLE_BYTES: usize = 128 << 20;
/// Where the boxes inside a video's sample description start.
const DESCRIPTION_BYTES: usize = 94;
const CODECS: [&[u8; 4]; 5] = [b"jpeg", b"mjpa", b"mjpg", b"dmb1", b"AVDJ"];
/// The object type by which MP4 names JPEG.
const JPEG_OBJECT: u8 = 0x6C;

/// A track. Tables are the payloads of their boxes.
#[derive(Default)]
pub(super) struct Media {
    pub(super) track: Track,
    /// Ticks in a second, for the samples and for the lengths of edits.
    pub(super) time_scale: u32,
    pub(super) movie_time_scale: u32,
    pub(super) count: u64,
    pub(super) durations: Vec<u8>,
    pub(super) sizes: Vec<u8>,
    /// How many samples each chunk has.
    pub(super) runs: Vec<u8>,
    /// The chunks' positions, which have `offset_bytes` each.
    pub(super) offsets: Vec<u8>,
    pub(super) offset_bytes: usize,
    pub(super) edits: Vec<u8>,
    id: u64,
    is_video: bool,
    is_disabled: bool,
    width: usize,
    /// The codec, if it is not JPEG.
    other_codec: Option<Vec<u8>>,
}

/// What the index says beside its tracks.
#[derive(Default)]
struct Movie {
    time_scale: u32,
    turn: Turn,
    /// The tracks that only illustrate chapters.
    chapters: Vec<u64>,
    has_fragments: bool,
}

/// Reads the index, and chooses the video track that a player would.
pub(super) fn read<R: Read>(input: &mut Input<R>) -> Result<Media> {
    let (mut movie, mut tracks, mut index_end) = (Movie::default(), Vec::<Media>::new(), u64::MAX);
    while input.position() < index_end {
        let start = input.position();
        let Some(header) = input.peek::<8>()? else { break };
        let (size, header_len) = match number(&header, 0, 4) {
            Some(1) => (number(input.fill(16)?, 8, 8), 16),
            Some(0) => (Some(u64::MAX), 8),
            size => (size, 8),
        };
        let size = size.filter(|&size| size >= header_len);
        let size = size.ok_or_else(|| damaged("the QuickTime file is damaged"))?;
        let (end, len) = (start.saturating_add(size), size - header_len);
        input.consume(header_len as usize);
        match &header[4..] {
            b"moov" => index_end = end,
            b"trak" => {
                tracks.pop_if(|last| !last.is_video || last.count == 0 && last.width == 0);
                tracks.push(Media::default());
            }
            b"mdia" | b"minf" | b"stbl" | b"edts" | b"tref" => {}
            b"mdat" if !input.can_seek() => {
                return Err(unsupported(
                    "the QuickTime or MP4 file's index comes after its frames, \
                     so it must be read from a file and not from a pipe",
                ));
            }
            name => {
                movie.read_box(input, name, len)?;
                if let Some(media) = tracks.last_mut() {
                    media.read_box(input, name, len)?;
                }
                input.go_to(end)?;
            }
        }
    }
    movie.choose(tracks)
}

impl Movie {
    fn read_box<R: Read>(&mut self, input: &mut Input<R>, name: &[u8], len: u64) -> Result<()> {
        match name {
            b"mvhd" => {
                let data = start_of(input, len)?;
                self.time_scale = after_times(data) as u32;
                self.turn = turn(data, 36);
            }
            b"chap" if self.chapters.len() < 64 => {
                self.chapters
                    .extend(start_of(input, len)?.chunks(4).flat_map(|id| number(id, 0, 4)));
            }
            b"mvex" => self.has_fragments = true,
            _ => {}
        }
        Ok(())
    }

    /// Cover art is one picture, and an alternative is switched off. Of the rest the largest wins.
    fn choose(self, tracks: Vec<Media>) -> Result<Media> {
        let is_shown = |media: &Media| media.is_video && !self.chapters.contains(&media.id);
        let rank = |media: &Media| {
            Reverse((media.count != 1, !media.is_disabled, media.width * media.track.height))
        };
        let media = tracks.into_iter().filter(is_shown).min_by_key(rank);
        let mut media =
            media.ok_or_else(|| damaged("the QuickTime file has no index of a video track"))?;
        if let Some(codec) = &media.other_codec {
            return Err(not_jpeg(codec));
        } else if self.has_fragments || media.count == 0 {
            return Err(unsupported(
                "the QuickTime file's index does not list its frames; fragments are not supported",
            ));
        } else if media.count > MAX_TABLE_BYTES as u64 / 4 {
            return Err(past_limit("a table of the QuickTime index", MAX_TABLE_BYTES));
        }
        media.movie_time_scale = self.time_scale;
        media.track.turn = media.track.turn.then(self.turn);
        let runs = media.durations.get(8..).unwrap_or_default().chunks_exact(8);
        let usual =
            runs.min_by_key(|run| Reverse(number(run, 0, 4))).and_then(|run| number(run, 4, 4));
        media.track.rate = usual.and_then(|ticks| Ratio::new(media.time_scale, ticks as u32));
        Ok(media)
    }
}

impl Media {
    fn read_box<R: Read>(&mut self, input: &mut Input<R>, name: &[u8], len: u64) -> Result<()> {
        match name {
            b"tkhd" => {
                let data = start_of(input, len)?;
                self.is_disabled = data.get(3).is_some_and(|flags| flags & 1 == 0);
                (self.id, self.track.turn) = (after_times(data), turn(data, 40));
            }
            b"elst" => self.edits = read_table(input, len)?,
            b"mdhd" => self.time_scale = after_times(start_of(input, len)?) as u32,
            b"hdlr" => self.is_video |= start_of(input, len)?.get(8..12) == Some(b"vide"),
            _ if !self.is_video => {}
            b"stsd" => self.read_description(&read_table(input, len)?),
            b"stsz" if self.other_codec.is_some() => {
                self.count = number(start_of(input, len)?, 8, 4).unwrap_or(0);
            }
            _ if self.other_codec.is_some() => {}
            b"stsz" => {
                self.sizes = read_table(input, len)?;
                self.count = number(&self.sizes, 8, 4).unwrap_or(0);
            }
            b"stts" => self.durations = read_table(input, len)?,
            b"stsc" => self.runs = read_table(input, len)?,
            b"stco" => (self.offsets, self.offset_bytes) = (read_table(input, len)?, 4),
            b"co64" => (self.offsets, self.offset_bytes) = (read_table(input, len)?, 8),
            _ => {}
        }
        Ok(())
    }

    fn read_description(&mut self, data: &[u8]) {
        let boxes = data.get(DESCRIPTION_BYTES..).unwrap_or_default();
        let find = |name: &[u8; 4]| Some(&boxes[memchr::memmem::find(boxes, name)? + 4..]);
        let codec = data.get(12..16).unwrap_or_default();
        let is_jpeg = CODECS.iter().any(|known| known.eq_ignore_ascii_case(codec))
            || (codec == b"mp4v" && find(b"esds").and_then(object_type) == Some(JPEG_OBJECT));
        self.other_codec = (!is_jpeg).then(|| codec.to_vec());
        [self.width, self.track.height] =
            [40, 42].map(|at| number(data, at, 2).unwrap_or(0) as usize);
        self.track.order = match find(b"fiel") {
            Some([2, 6 | 14, ..]) => Some(FieldOrder::BottomFirst),
            Some([2, _, ..]) => Some(FieldOrder::TopFirst),
            _ => None,
        };
        self.track.aspect = find(b"pasp")
            .and_then(|terms| Ratio::new(number(terms, 0, 4)? as u32, number(terms, 4, 4)? as u32));
    }
}

/// The codec that an MP4 stream descriptor names.
fn object_type(descriptors: &[u8]) -> Option<u8> {
    // A descriptor is a tag, a length in bytes of which the last is below 128, and a body.
    fn body(bytes: &[u8], tag: u8) -> Option<&[u8]> {
        let rest = bytes.strip_prefix(&[tag])?;
        rest.get(rest.iter().position(|&byte| byte < 0x80)? + 1..)
    }
    body(body(descriptors.get(4..)?, 3)?.get(3..)?, 4)?.first().copied()
}

/// Enough of a box of `len` bytes for any header's fields.
fn start_of<R: Read>(input: &mut Input<R>, len: u64) -> Result<&[u8]> {
    input.fill(len.min(96) as usize)
}

/// The field that follows a header's two dates, whose size depends on its version.
fn after_times(header: &[u8]) -> u64 {
    number(header, if header.starts_with(&[1]) { 20 } else { 12 }, 4).unwrap_or(0)
}

/// The turn of the display matrix, which stands `at` this place in a header of version 0.
fn turn(header: &[u8], at: usize) -> Turn {
    let at = if header.starts_with(&[1]) { at + 12 } else { at };
    Turn::from_matrix([0, 4, 12, 16].map(|cell| number(header, at + cell, 4).unwrap_or(0) as i32))
}

fn read_table<R: Read>(input: &mut Input<R>, len: u64) -> Result<Vec<u8>> {
    if len > MAX_TABLE_BYTES as u64 {
        return Err(past_limit("a table of the QuickTime index", MAX_TABLE_BYTES));
    }
    let data = input.fill(len as usize)?.get(..len as usize);
    let data = data.ok_or_else(|| damaged("the QuickTime file ends inside its index"))?;
    let mut table = Vec::new();
    refill(&mut table, data.iter().copied())?;
    Ok(table)
}

/// The big-endian number of `len` bytes at `at`.
pub(super) fn number(bytes: &[u8], at: usize, len: usize) -> Option<u64> {
    Some(bytes.get(at..)?.get(..len)?.iter().fold(0, |value, &byte| value << 8 | u64::from(byte)))
}
