//! Edit decision lists in the CMX 3600 format.

use std::path::Path;

use macroblock::analysis::Shot;

use crate::console;

/// The frames in a second of SMPTE timecode.
const BASES: [u64; 6] = [24, 25, 30, 48, 50, 60];
const USUAL_BASE: u64 = 25;

/// A list with a cut for each shot. Its timecodes count frames, and drop none.
pub struct Edl {
    name: String,
    base: u64,
}

impl Edl {
    pub fn new(source: &str, rate: f64) -> Self {
        let name =
            Path::new(source).file_name().map_or(source.into(), |name| name.to_string_lossy());
        // The format has no escapes, and what follows a line break would be read as an event.
        let name =
            name.replace(|c: char| c.is_control() || matches!(c, '\u{2028}' | '\u{2029}'), " ");
        let base = BASES.into_iter().find(|&base| base == rate.round() as u64).unwrap_or_else(|| {
            console::warn(format!(
                "timecode has no rate of {rate:.2} frames a second: read the EDL at {USUAL_BASE}, which gives the same frames"
            ));
            USUAL_BASE
        });
        Self { name, base }
    }

    pub fn heading(&self) -> String {
        format!("TITLE: {}\nFCM: NON-DROP FRAME", self.name)
    }

    pub fn event(&self, number: u64, shot: &Shot) -> String {
        let span = format!("{} {}", self.timecode(shot.first), self.timecode(shot.last + 1));
        format!(
            "\n{number:03}  AX       V     C        {span} {span}\n* FROM CLIP NAME: {}\n* BEGINS WITH: {}",
            self.name, shot.transition
        )
    }

    fn timecode(&self, frame: u64) -> String {
        let (seconds, frames) = (frame / self.base, frame % self.base);
        format!("{:02}:{:02}:{:02}:{frames:02}", seconds / 3600, seconds / 60 % 60, seconds % 60)
    }
}
