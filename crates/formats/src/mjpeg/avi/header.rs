//! The headers of an AVI file, up to its frames.

use std::cmp::Reverse;
use std::io::Read;

use macroblock_core::Result;
use macroblock_core::frame::Ratio;

use super::chunk::{is_list, read_u32};
use crate::damaged;
use crate::input::Input;
use crate::mjpeg::found::{Track, not_jpeg};

const CODECS: [&[u8; 4]; 8] =
    [b"MJPG", b"JPEG", b"AVRN", b"AVDJ", b"DMB1", b"MJPA", b"IJPG", b"JPGL"];
/// The most of OpenDML's list of indexes that is read: enough for 64 TB of video.
const MAX_LIST_BYTES: usize = 1 << 20;
/// From here on a count of frames only stands in for one that the writer did not know.
const UNKNOWN_LENGTH: u32 = 1 << 30;

/// A video stream.
#[derive(Default)]
pub(super) struct Stream {
    /// The two digits that its chunks start with.
    pub(super) digits: [u8; 2],
    pub(super) track: Track,
    /// Its time slots, or 0 if the header does not say.
    pub(super) slots: u64,
    /// Where the parts of its OpenDML index lie.
    pub(super) indexes: Vec<u64>,
    codec: [u8; 4],
    width: usize,
    is_enabled: bool,
}

pub(super) struct Header {
    pub(super) stream: Stream,
    /// Where the name of the list of frames stands, and where the list ends.
    pub(super) list_start: u64,
    pub(super) list_end: u64,
    /// Where the file's first part ends.
    pub(super) part_end: u64,
}

impl Header {
    /// Reads up to the frames, and chooses the video that a player would: the largest.
    pub(super) fn read<R: Read>(input: &mut Input<R>) -> Result<Self> {
        let (mut count, mut videos, mut is_video) = (0_u8, Vec::<Stream>::new(), false);
        let (riff_size, mut total) = (read_u32(input.fill(8)?, 4), 0);
        let list_size = loop {
            let header =
                input.peek::<12>()?.ok_or_else(|| damaged("the AVI header is cut short"))?;
            let size = read_u32(&header, 4);
            if is_list(&header) {
                input.consume(12);
                match &header[8..] {
                    b"movi" => break size,
                    _ => continue,
                }
            }
            input.consume(8);
            let end = input.position() + u64::from(size).next_multiple_of(2);
            let wanted = if header.starts_with(b"indx") { MAX_LIST_BYTES } else { 36 };
            let data = input.fill(wanted.min(size as usize))?;
            match (&header[..4], videos.last_mut().filter(|_| is_video)) {
                (b"strh", _) => {
                    is_video = data.starts_with(b"vids") && count < 100;
                    videos.extend(is_video.then(|| Stream::new(count, data)));
                    count = count.saturating_add(1);
                }
                (b"dmlh", _) => total = read_u32(data, 0),
                (name, Some(video)) => video.describe(name, data),
                _ => {}
            }
            input.go_to(end)?;
        };
        let rank = |video: &Stream| {
            let area = video.width.saturating_mul(video.track.height);
            Reverse((video.slots != 1, video.is_enabled, area))
        };
        let stream = videos.into_iter().min_by_key(rank);
        let mut stream = stream.ok_or_else(|| damaged("the AVI file has no video"))?;
        if !CODECS.iter().any(|known| known.eq_ignore_ascii_case(&stream.codec)) {
            return Err(not_jpeg(&stream.codec));
        }
        if stream.slots == 0 {
            stream.slots = total.into();
        }
        if stream.slots >= UNKNOWN_LENGTH.into() {
            stream.slots = 0;
        }
        let list_start = input.position() - 4;
        let (list_end, part_end) = (list_start + u64::from(list_size), 8 + u64::from(riff_size));
        Ok(Self { stream, list_start, list_end, part_end })
    }
}

impl Stream {
    fn new(number: u8, header: &[u8]) -> Self {
        let rate = Ratio::new(read_u32(header, 24), read_u32(header, 20));
        Self {
            digits: [number / 10, number % 10].map(|digit| b'0' + digit),
            track: Track { rate, ..Track::default() },
            slots: read_u32(header, 32).into(),
            is_enabled: read_u32(header, 8) & 1 == 0,
            ..Self::default()
        }
    }

    /// Takes in a chunk that follows the stream's header.
    fn describe(&mut self, name: &[u8], data: &[u8]) {
        let side = |at: usize| (read_u32(data, at) as i32).unsigned_abs();
        match name {
            b"strf" => {
                (self.width, self.track.height) = (side(4) as usize, side(8) as usize);
                self.codec = read_u32(data, 16).to_le_bytes();
                // FFmpeg takes the fields of this codec so, and those of the others the other way.
                self.track.is_lower_first_by_custom = &self.codec == b"MJPG";
            }
            b"vprp" => {
                // This is the shape of the whole picture, followed by its size.
                let (across, down) = (read_u32(data, 20) >> 16, read_u32(data, 20) & 0xFFFF);
                let terms = across.checked_mul(side(28)).zip(down.checked_mul(side(24)));
                self.track.aspect = terms.and_then(|(across, down)| Ratio::new(across, down));
            }
            b"indx" if data.get(3) == Some(&0) => {
                let entries = data.get(24..).unwrap_or_default().as_chunks::<16>().0.iter();
                let position = |entry: &[u8; 16]| u128::from_le_bytes(*entry) as u64;
                self.indexes = entries.take(read_u32(data, 4) as usize).map(position).collect();
            }
            _ => {}
        }
    }
}
