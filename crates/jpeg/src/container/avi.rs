//! AVI, with OpenDML. Chunks are read in the order in which they lie, so no index is needed, and
//! the sizes of lists, which an interrupted recording leaves stale, are never used.

use std::io::Read;

use macroblock_core::Result;

use super::extent::{measure, split_fields, starts_picture};
use super::input::Input;
use super::{FrameSpan, Track, frame_too_long, not_jpeg};
use crate::damaged;

const CODECS: [&[u8; 4]; 8] =
    [b"MJPG", b"JPEG", b"AVRN", b"AVDJ", b"DMB1", b"MJPA", b"IJPG", b"JPGL"];

/// The spacing of pictures is judged from so many of them, within so many chunks.
const SAMPLED_GAPS: usize = 15;
const SAMPLED_CHUNKS: usize = 4096;

fn read_u32(bytes: &[u8], at: usize) -> u32 {
    bytes.get(at..).and_then(<[u8]>::first_chunk).map_or(0, |&bytes| u32::from_le_bytes(bytes))
}

fn is_list(header: &[u8]) -> bool {
    header.starts_with(b"RIFF") || header.starts_with(b"LIST")
}

/// Whether `bytes` start with the name of a chunk that may stand among the frames.
fn starts_chunk(bytes: &[u8]) -> bool {
    match bytes.first_chunk() {
        Some(b"RIFF" | b"LIST" | b"JUNK" | b"idx1" | [b'i', b'x', b'0'..=b'9', b'0'..=b'9']) => {
            true
        }
        Some([b'0'..=b'9', b'0'..=b'9', kind @ ..]) => {
            matches!(kind, b"dc" | b"db" | b"wb" | b"pc" | b"tx" | b"ix")
        }
        _ => false,
    }
}

pub(super) struct Avi {
    /// The two digits that the video's chunks start with.
    stream: [u8; 2],
    pub(super) track: Track,
}

impl Avi {
    /// Reads up to the frames, and chooses the first video stream.
    pub(super) fn open<R: Read>(input: &mut Input<R>) -> Result<Self> {
        let (mut streams, mut rate, mut video) = (0_u8, None, None::<Self>);
        loop {
            let header =
                input.peek::<12>()?.ok_or_else(|| damaged("the AVI header is cut short"))?;
            let size = read_u32(&header, 4);
            if is_list(&header) {
                input.consume(12);
                match &header[8..] {
                    b"movi" => {
                        let video = video.ok_or_else(|| damaged("the AVI file has no video"))?;
                        return video.with_rate_of_pictures(input);
                    }
                    _ => continue,
                }
            }
            input.consume(8);
            let end = input.position() + u64::from(size).next_multiple_of(2);
            let data = input.fill(size.min(32) as usize)?;
            match &header[..4] {
                b"strh" => {
                    streams = streams.saturating_add(1);
                    rate =
                        data.starts_with(b"vids").then(|| (read_u32(data, 24), read_u32(data, 20)));
                }
                b"strf" if video.is_none() && rate.is_some() => {
                    let codec = read_u32(data, 16).to_le_bytes();
                    if !CODECS.iter().any(|known| known.eq_ignore_ascii_case(&codec)) {
                        return Err(not_jpeg(&codec));
                    }
                    let height = (read_u32(data, 8) as i32).unsigned_abs() as usize;
                    let stream = [(streams - 1) / 10, (streams - 1) % 10].map(|digit| b'0' + digit);
                    video = Some(Self { stream, track: Track { height, rate, order: None } });
                }
                _ => {}
            }
            input.go_to(end)?;
        }
    }

    /// The header gives the rate of time slots. A remuxer may make those much shorter than a
    /// frame, and fill the rest with empty chunks.
    fn with_rate_of_pictures<R: Read>(mut self, input: &mut Input<R>) -> Result<Self> {
        if input.can_seek() {
            let start = input.position();
            // A failure ahead is met again in its turn, after the frames before it.
            let gap = self.usual_gap(input).unwrap_or(1);
            input.go_to(start)?;
            self.track.rate = self
                .track
                .rate
                .and_then(|(slots, seconds)| Some((slots, seconds.checked_mul(gap)?)));
        }
        Ok(self)
    }

    /// The median number of slots from one picture to the next, which a dropped frame does not move.
    fn usual_gap<R: Read>(&self, input: &mut Input<R>) -> Result<u32> {
        let (mut gaps, mut since_picture) = (Vec::new(), None);
        for _ in 0..SAMPLED_CHUNKS {
            let header = input.peek::<8>()?.filter(|header| starts_chunk(header));
            let Some(header) = header.filter(|_| gaps.len() < SAMPLED_GAPS) else { break };
            let size = if is_list(&header) { 4 } else { read_u32(&header, 4) };
            if self.is_video(&header) {
                since_picture = since_picture.map(|slots| slots + 1);
                if size > 0 {
                    gaps.extend(since_picture.replace(0));
                }
            }
            input.go_to(input.position() + 8 + u64::from(size).next_multiple_of(2))?;
        }
        gaps.sort_unstable();
        Ok(gaps.get(gaps.len().saturating_sub(1) / 2).copied().unwrap_or(1))
    }

    fn is_video(&self, header: &[u8; 8]) -> bool {
        header[..2] == self.stream && header[2] == b'd'
    }

    pub(super) fn next<R: Read>(
        &mut self,
        input: &mut Input<R>,
        limit: usize,
    ) -> Result<Option<FrameSpan>> {
        // Searching also passes pad bytes, which some writers leave out, and damage.
        while input.find::<8>(starts_chunk)? {
            let header = input.peek::<8>()?.unwrap_or_default();
            let size = read_u32(&header, 4) as usize;
            input.consume(8);
            if is_list(&header) {
                continue;
            } else if !self.is_video(&header) {
                input.go_to(input.position() + size as u64)?;
                continue;
            }
            let is_picture = starts_picture(input.fill(4)?);
            // An empty chunk is a dropped frame, unless its size was never filled in.
            if size > 0 || is_picture {
                return self.frame(input, size, is_picture, limit).map(Some);
            }
        }
        Ok(None)
    }

    fn frame<R: Read>(
        &mut self,
        input: &mut Input<R>,
        mut size: usize,
        is_picture: bool,
        limit: usize,
    ) -> Result<FrameSpan> {
        if is_picture {
            // A size that is too large would swallow the next chunks.
            let bound = if size == 0 { usize::MAX } else { size };
            let extent = measure(input, bound.min(limit.saturating_add(1)))?;
            // A live stream is not kept waiting for more than the chunk, unless a name may begin.
            let excess = input.fill(size.min(extent.len + 5))?.get(extent.len..);
            let may_be_name = excess.unwrap_or_default().iter().any(u8::is_ascii_alphanumeric);
            let after = if may_be_name { &input.fill(extent.len + 5)?[extent.len..] } else { &[] };
            let next_follows = starts_chunk(after) || after.get(1..).is_some_and(starts_chunk);
            if size == 0 || (extent.whole && next_follows) {
                size = extent.len;
            } else if !extent.whole && extent.len >= 8 && extent.len < size {
                let before = &input.window()[extent.len - 8..];
                size = if starts_chunk(before) { extent.len - 8 } else { size };
            }
        }
        if size > limit {
            return Err(frame_too_long(limit));
        }
        let len = input.fill(size)?.len();
        let span = split_fields(input, len, self.track.height, self.track.order)?;
        self.track.order = span.fields.map(|(_, order)| order);
        Ok(span)
    }
}
