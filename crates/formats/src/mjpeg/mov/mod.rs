//! QuickTime and MP4. The index says where each frame lies, and may come after the frames.

mod index;
mod samples;

use std::io::Read;

use macroblock_core::Result;

use self::samples::Samples;
use super::extent::split_fields;
use super::found::{Found, Track, frame_too_long};
use crate::input::Input;

pub(super) fn starts_movie(bytes: &[u8]) -> bool {
    matches!(
        bytes.get(4..8),
        Some(b"ftyp" | b"moov" | b"mdat" | b"wide" | b"free" | b"skip" | b"pnot")
    )
}

pub(super) struct Mov {
    pub(super) track: Track,
    samples: Samples,
    pub(super) stated_frames: u64,
    /// The frames from the first that cannot be reached to the end.
    pub(super) missing: u64,
}

impl Mov {
    pub(super) fn open<R: Read>(input: &mut Input<R>) -> Result<Self> {
        let media = index::read(input)?;
        let (track, stated_frames) = (media.track, media.count);
        Ok(Self {
            track,
            stated_frames,
            samples: Samples::new(media, input.can_seek())?,
            missing: 0,
        })
    }

    pub(super) fn next<R: Read>(
        &mut self,
        input: &mut Input<R>,
        limit: usize,
    ) -> Result<Option<Found>> {
        let Some(sample) = self.samples.next() else { return Ok(None) };
        if let Some((position, size)) = sample.place {
            input.go_to(position)?;
            if input.position() == position && !input.fill(1)?.is_empty() {
                if size > limit as u64 {
                    return Ok(Some(Found::new(Err(frame_too_long(limit)), sample.time)));
                }
                let len = input.fill(size as usize)?.len();
                return Ok(Some(Found::new(
                    Ok(split_fields(input, len, &self.track)?),
                    sample.time,
                )));
            }
        }
        self.missing = 1 + self.samples.by_ref().count() as u64;
        Ok(None)
    }
}
