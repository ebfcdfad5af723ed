//! AVI, with OpenDML. Chunks are read in the order in which they lie, so no index is needed, and
//! the sizes of lists, which an interrupted recording leaves stale, are never used.

mod chunk;
mod header;
mod index;

use std::collections::VecDeque;
use std::io::Read;

use macroblock_core::Result;
use macroblock_core::frame::Ratio;
use macroblock_jpeg::marker::SOI;

use self::chunk::{is_list, is_video, read_u32, starts_chunk};
use self::header::Header;
use self::index::{Entry, Index};
use super::extent::{measure, split_fields};
use super::found::{Found, Track, frame_lost, frame_too_long, frames_in};
use crate::input::Input;

/// After damage a name may come about by chance, and is not believed with a size as large as this.
const UNLIKELY_SIZE: usize = 1 << 24;
/// The spacing of pictures is judged from so many of them, within so many chunks.
const SAMPLED_GAPS: usize = 15;
const SAMPLED_CHUNKS: usize = 4096;

pub(super) struct Avi {
    pub(super) track: Track,
    /// The frames that the header states and the file lacks.
    pub(super) missing: u64,
    digits: [u8; 2],
    slot_rate: Option<Ratio>,
    /// The slots that have passed, that the header states, and that a picture usually takes.
    slot: u64,
    stated_slots: u64,
    usual_slots: u64,
    part_end: u64,
    index: Index,
    /// What damage has destroyed since the last picture: chunks that the index lists, bytes that
    /// it does not explain, and the frames that those are taken for.
    destroyed: VecDeque<Entry>,
    unexplained: u64,
    estimated: u64,
    is_damaged: bool,
    /// The size of the last picture's chunk.
    usual_len: Option<usize>,
}

impl Avi {
    /// Reads up to the frames.
    pub(super) fn open<R: Read>(input: &mut Input<R>) -> Result<Self> {
        let header = Header::read(input)?;
        let mut avi = Self {
            track: header.stream.track,
            missing: 0,
            digits: header.stream.digits,
            slot_rate: header.stream.track.rate,
            slot: 0,
            stated_slots: header.stream.slots,
            usual_slots: 1,
            part_end: header.part_end,
            index: Index::new(&header),
            destroyed: VecDeque::new(),
            unexplained: 0,
            estimated: 0,
            is_damaged: false,
            usual_len: None,
        };
        // The header gives the rate of time slots. A remuxer may make those much shorter than a
        // frame, and fill the rest with empty chunks.
        if input.can_seek() {
            let start = input.position();
            // A failure ahead is met again in its turn, after the frames before it.
            let gap = avi.usual_gap(input).unwrap_or(1);
            input.go_to(start)?;
            avi.usual_slots = gap.into();
            avi.track.rate = (avi.slot_rate.map(Ratio::terms))
                .and_then(|(slots, seconds)| Ratio::new(slots, seconds.checked_mul(gap)?));
        }
        Ok(avi)
    }

    /// The median number of slots from one picture to the next, which a dropped frame does not move.
    fn usual_gap<R: Read>(&self, input: &mut Input<R>) -> Result<u32> {
        let (mut gaps, mut since_picture) = (Vec::new(), None);
        for _ in 0..SAMPLED_CHUNKS {
            let header = input.peek::<8>()?.filter(|header| starts_chunk(header));
            let Some(header) = header.filter(|_| gaps.len() < SAMPLED_GAPS) else { break };
            let size = if is_list(&header) { 4 } else { read_u32(&header, 4) };
            if is_video(&header, self.digits) {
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

    pub(super) fn next<R: Read>(
        &mut self,
        input: &mut Input<R>,
        limit: usize,
    ) -> Result<Option<Found>> {
        loop {
            if let Some(lost) = self.next_lost() {
                return Ok(Some(lost));
            }
            let header = self.find_chunk(input)?;
            if !self.destroyed.is_empty() {
                continue;
            }
            let Some(header) = header else {
                self.count_missing(input.position());
                return Ok(None);
            };
            let size = read_u32(&header, 4) as usize;
            if is_list(&header) || !is_video(&header, self.digits) {
                input
                    .go_to(input.position() + 8 + if is_list(&header) { 4 } else { size as u64 })?;
                continue;
            }
            // An empty chunk is a dropped frame, unless its size was never filled in.
            let is_picture = input.fill(10)?[8..] == [0xFF, SOI];
            if size == 0 && !is_picture {
                input.consume(8);
                self.slot += 1;
            } else if self.unexplained > 0 {
                let usual = self.usual_len.map_or(size, |last| last.midpoint(size));
                self.estimated = frames_in(std::mem::take(&mut self.unexplained), usual + 8);
            } else {
                input.consume(8);
                return self.frame(input, size, is_picture, limit).map(Some);
            }
        }
    }

    /// The time of the next slot, after which `slots` have passed.
    fn take_time(&mut self, slots: u64) -> Option<f64> {
        let slot = self.slot;
        self.slot += slots;
        let (rate, scale) = self.slot_rate?.terms();
        Some(slot as f64 * f64::from(scale) / f64::from(rate))
    }

    fn next_lost(&mut self) -> Option<Found> {
        while self.destroyed.pop_front_if(|entry| entry.is_empty).is_some() {
            self.slot += 1;
        }
        let slots = if self.destroyed.pop_front().is_some() {
            1
        } else {
            self.estimated = self.estimated.checked_sub(1)?;
            self.usual_slots
        };
        Some(Found::new(Err(frame_lost()), self.take_time(slots)))
    }

    /// Moves to the next chunk's header, and notes what was destroyed on the way.
    fn find_chunk<R: Read>(&mut self, input: &mut Input<R>) -> Result<Option<[u8; 8]>> {
        let start = input.position();
        // Searching also passes pad bytes, which some writers leave out.
        let header = loop {
            input.find::<8>(starts_chunk)?;
            let header = input.peek::<8>()?;
            let is_unlikely = header.is_some_and(|header| {
                !is_list(&header) && read_u32(&header, 4) as usize >= UNLIKELY_SIZE
            });
            if !is_unlikely || input.position() < start + 8 || input.fill(10)?[8..] == [0xFF, SOI] {
                break header;
            }
            input.consume(1);
        };
        let end = input.position();
        if end >= start + 8 {
            self.is_damaged = true;
            if !self.index.look_up(input, start..end, &mut self.destroyed)? {
                self.unexplained += end - start;
            }
        }
        Ok(header)
    }

    pub(super) fn stated_frames(&self) -> u64 {
        self.stated_slots.div_ceil(self.usual_slots)
    }

    fn count_missing(&mut self, end: u64) {
        let frames = self.stated_slots.saturating_sub(self.slot).div_ceil(self.usual_slots);
        // Some cameras count one frame too many in a file that is whole.
        let is_whole = !self.is_damaged && end >= self.part_end;
        self.missing = if is_whole && frames == 1 { 0 } else { frames };
    }

    fn frame<R: Read>(
        &mut self,
        input: &mut Input<R>,
        mut size: usize,
        is_picture: bool,
        limit: usize,
    ) -> Result<Found> {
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
        let time = self.take_time(1);
        if size > limit {
            // The size may be wrong, so the next chunk is searched for.
            input.find::<8>(starts_chunk)?;
            return Ok(Found::new(Err(frame_too_long(limit)), time));
        }
        let len = input.fill(size)?.len();
        let span = split_fields(input, len, &self.track)?;
        (self.track.order, self.usual_len) = (span.fields.map(|(_, order)| order), Some(len));
        let is_cut_off = len < size && self.stated_slots == 0;
        Ok(Found { is_cut_off, ..Found::new(Ok(span), time) })
    }
}
