//! QuickTime. Its index says where each frame lies, and may come after the frames.

use std::io::Read;

use macroblock_core::{Error, ErrorKind, Result};

use super::extent::split_fields;
use super::input::Input;
use super::{FrameSpan, Track, frame_too_long, not_jpeg};
use crate::options::past_limit;
use crate::{FieldOrder, damaged, reserve};

/// The most bytes in one table of the index: enough for days of video.
const MAX_TABLE_BYTES: usize = 128 << 20;
/// Where the boxes inside a video's sample description start.
const DESCRIPTION_BYTES: usize = 94;

/// The big-endian number of `len` bytes at `at`.
fn number(bytes: &[u8], at: usize, len: usize) -> Option<u64> {
    Some(bytes.get(at..)?.get(..len)?.iter().fold(0, |value, &byte| value << 8 | u64::from(byte)))
}

pub(super) fn starts_movie(bytes: &[u8]) -> bool {
    matches!(
        bytes.get(4..8),
        Some(b"ftyp" | b"moov" | b"mdat" | b"wide" | b"free" | b"skip" | b"pnot")
    )
}

#[derive(Default)]
pub(super) struct Mov {
    pub(super) track: Track,
    /// The payloads of the tables: the samples' sizes, the samples in each chunk, and the chunks'
    /// positions, which have `offset_bytes` each.
    sizes: Vec<u8>,
    runs: Vec<u8>,
    offsets: Vec<u8>,
    offset_bytes: usize,
    /// The next sample and chunk, the run that the last chunk is in, and the rest of that chunk.
    sample: usize,
    chunk: usize,
    run: usize,
    left: u64,
    position: u64,
    /// Where the last frame ended. Frames that overlap could make a small file endless.
    floor: u64,
}

impl Mov {
    /// Reads the index of the first video track.
    pub(super) fn open<R: Read>(input: &mut Input<R>) -> Result<Self> {
        let (mut mov, mut time_scale) = (Self::default(), 0);
        let (mut track_end, mut is_video) = (u64::MAX, false);
        while !(is_video && input.position() >= track_end) {
            let start = input.position();
            let Some(header) = input.peek::<8>()? else {
                return Err(damaged("the QuickTime file has no index of a video track"));
            };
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
                b"moov" | b"mdia" | b"minf" | b"stbl" => continue,
                b"trak" => {
                    track_end = end;
                    continue;
                }
                b"mdat" if !input.can_seek() => {
                    let message = "the QuickTime file's index comes after its frames, \
                                   so it must be read from a file and not from a pipe";
                    return Err(Error::new(ErrorKind::Unsupported, message));
                }
                b"mdhd" => {
                    let data = input.fill(24)?;
                    let at = if data.starts_with(&[1]) { 20 } else { 12 };
                    time_scale = number(data, at, 4).unwrap_or(0) as u32;
                }
                b"hdlr" => is_video |= input.fill(12)?.get(8..12) == Some(b"vide"),
                _ if !is_video => {}
                b"stsd" => mov.read_description(&read_table(input, len)?)?,
                b"stts" => {
                    let duration = number(input.fill(16)?, 12, 4);
                    mov.track.rate = duration.map(|duration| (time_scale, duration as u32));
                }
                b"stsz" => mov.sizes = read_table(input, len)?,
                b"stsc" => mov.runs = read_table(input, len)?,
                b"stco" => (mov.offsets, mov.offset_bytes) = (read_table(input, len)?, 4),
                b"co64" => (mov.offsets, mov.offset_bytes) = (read_table(input, len)?, 8),
                _ => {}
            }
            input.go_to(end)?;
        }
        if number(&mov.sizes, 8, 4).unwrap_or(0) == 0 {
            let message = "the QuickTime file's index lists no frames; fragments are not supported";
            return Err(Error::new(ErrorKind::Unsupported, message));
        }
        Ok(mov)
    }

    fn read_description(&mut self, data: &[u8]) -> Result<()> {
        let codec = data.get(12..16).unwrap_or_default();
        if !matches!(codec, b"jpeg" | b"mjpa" | b"MJPG" | b"dmb1" | b"AVDJ") {
            return Err(not_jpeg(codec));
        }
        self.track.height = number(data, 42, 2).unwrap_or(0) as usize;
        let boxes = data.get(DESCRIPTION_BYTES..).unwrap_or_default();
        let fields = memchr::memmem::find(boxes, b"fiel").and_then(|at| boxes.get(at + 4..at + 6));
        self.track.order = match fields {
            Some([2, 6 | 14]) => Some(FieldOrder::BottomFirst),
            Some([2, _]) => Some(FieldOrder::TopFirst),
            _ => None,
        };
        Ok(())
    }

    /// The position and size of the next sample, or `None` if the tables contradict each other.
    fn locate(&mut self) -> Option<(u64, u64)> {
        while self.left == 0 {
            let at = 8 + self.chunk * self.offset_bytes;
            self.position = number(&self.offsets, at, self.offset_bytes)?;
            self.chunk += 1;
            while number(&self.runs, 20 + 12 * self.run, 4)
                .is_some_and(|first| first <= self.chunk as u64)
            {
                self.run += 1;
            }
            self.left = number(&self.runs, 12 + 12 * self.run, 4)?;
        }
        let size = match number(&self.sizes, 4, 4)? {
            0 => number(&self.sizes, 12 + 4 * self.sample, 4)?,
            same_for_all => same_for_all,
        };
        let position = self.position;
        (self.sample, self.left) = (self.sample + 1, self.left - 1);
        self.position = position.checked_add(size)?;
        Some((position, size))
    }

    pub(super) fn next<R: Read>(
        &mut self,
        input: &mut Input<R>,
        limit: usize,
    ) -> Result<Option<FrameSpan>> {
        while Some(self.sample as u64) < number(&self.sizes, 8, 4) {
            let place = self.locate().filter(|&(at, size)| size == 0 || at >= self.floor);
            let Some((position, size)) = place else {
                return Err(self.stop("the QuickTime file's index is damaged"));
            };
            if size == 0 {
                continue;
            }
            self.floor = position + size;
            input.go_to(position)?;
            if input.position() != position || input.fill(1)?.is_empty() {
                return Err(self.stop("the QuickTime file ends before its last frame"));
            } else if size > limit as u64 {
                return Err(frame_too_long(limit));
            }
            let len = input.fill(size as usize)?.len();
            return split_fields(input, len, self.track.height, self.track.order).map(Some);
        }
        Ok(None)
    }

    fn stop(&mut self, reason: &str) -> Error {
        self.sizes.clear();
        damaged(reason)
    }
}

fn read_table<R: Read>(input: &mut Input<R>, len: u64) -> Result<Vec<u8>> {
    if len > MAX_TABLE_BYTES as u64 {
        return Err(past_limit("a table of the QuickTime index", MAX_TABLE_BYTES, "bytes"));
    }
    let data = input.fill(len as usize)?.get(..len as usize);
    let data = data.ok_or_else(|| damaged("the QuickTime file ends inside its index"))?;
    let mut table = Vec::new();
    reserve(&mut table, data.len())?;
    table.extend_from_slice(data);
    Ok(table)
}
