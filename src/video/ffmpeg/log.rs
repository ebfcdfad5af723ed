//! The lines that ffmpeg prints: its errors, and its list of a file's tracks.

use std::fmt;
use std::io::{BufRead, BufReader, Read};

/// A longer line is taken for several.
const LINE_BYTES: u64 = 1 << 14;
/// How many of the first and of the last different errors are quoted, and how much of each. The
/// cause comes first, and since FFmpeg 6.1 several lines of consequences follow.
const FIRST_QUOTED: usize = 4;
const LAST_QUOTED: usize = 2;
const QUOTED_CHARS: usize = 400;

/// Calls `take` with each line, until the log ends.
pub(super) fn each_line(log: impl Read, mut take: impl FnMut(Line<'_>)) {
    let (mut log, mut bytes) = (BufReader::new(log), Vec::new());
    while log.by_ref().take(LINE_BYTES).read_until(b'\n', &mut bytes).is_ok_and(|count| count > 0) {
        take(Line::parse(String::from_utf8_lossy(&bytes).trim_end()));
        bytes.clear();
    }
}

/// A line such as `[h264 @ 0x55e2d7c6ddc0] [error] no frame!`.
pub(super) struct Line<'a> {
    /// The part of ffmpeg that speaks, or nothing for the program itself.
    pub speaker: &'a str,
    /// It is empty where one thread has broken into another's line, and before options are read.
    pub level: &'a str,
    pub text: &'a str,
}

impl<'a> Line<'a> {
    fn parse(text: &'a str) -> Self {
        let mut line = Self { speaker: "", level: "", text };
        while line.level.is_empty()
            && let Some((tag, rest)) = line.text.strip_prefix('[').and_then(|t| t.split_once(']'))
        {
            match tag.split_once(" @ ") {
                Some((speaker, _)) => line.speaker = speaker,
                None => line.level = tag,
            }
            line.text = rest.strip_prefix(' ').unwrap_or(rest);
        }
        line
    }

    pub fn is_error(&self) -> bool {
        ["error", "fatal", "panic"].contains(&self.level)
    }

    /// The word after `key`, which ends in a colon.
    pub fn value(&self, key: &str) -> Option<&'a str> {
        self.text.split_once(key)?.1.split_whitespace().next()
    }
}

/// The errors that are worth quoting. They print each on a line of its own.
#[derive(Default)]
pub(super) struct Complaints(Vec<String>);

impl Complaints {
    pub fn add(&mut self, text: &str) {
        let text = quotable(text);
        if !text.is_empty() && !self.0.contains(&text) {
            if self.0.len() == FIRST_QUOTED + LAST_QUOTED {
                self.0.remove(FIRST_QUOTED);
            }
            self.0.push(text);
        }
    }

    pub fn mention(&self, words: &str) -> bool {
        self.0.iter().any(|line| line.contains(words))
    }
}

/// The start of `text`, which may quote a file or a server, without control characters.
pub(super) fn quotable(text: &str) -> String {
    text.trim().chars().filter(|c| !c.is_control()).take(QUOTED_CHARS).collect()
}

impl fmt::Display for Complaints {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.iter().try_for_each(|line| write!(f, "\n  {line}"))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Kind {
    Video,
    Audio,
    Subtitle,
}

/// A track of the input. Cover art and thumbnails are none.
#[derive(Clone, Debug)]
pub(super) struct Track {
    pub index: usize,
    pub kind: Kind,
    pub codec: String,
    pub is_default: bool,
    pub pixels: u64,
}

/// What ffmpeg says about its first input before it starts.
#[derive(Clone, Debug, Default)]
pub(super) struct Listing {
    pub format: String,
    pub has_duration: bool,
    pub tracks: Vec<Track>,
    /// The index of the track that ffmpeg decodes. The listing is whole once this is known.
    pub chosen: Option<usize>,
}

impl Listing {
    pub fn read(&mut self, line: &Line<'_>) {
        // A file's own tags are indented further, and may say anything.
        let text = line.text.trim_start();
        let is_own = line.speaker.is_empty() && line.text.len() - text.len() <= 4;
        if !is_own || self.chosen.is_some() {
            return;
        }
        if let Some(rest) = text.strip_prefix("Input #0, ") {
            rest.split(',').next().unwrap_or_default().clone_into(&mut self.format);
        } else if let Some(rest) = text.strip_prefix("Duration: ") {
            self.has_duration = !rest.starts_with("N/A");
        } else if let Some(rest) = text.strip_prefix("Stream #0:") {
            let index = rest.split(|c: char| !c.is_ascii_digit()).next().unwrap_or_default();
            let Ok(index) = index.parse() else { return };
            if rest.contains(" -> #0:0") {
                self.chosen = Some(index);
            } else if self.tracks.iter().all(|track| track.index != index) {
                self.tracks.extend(Track::parse(index, rest));
            }
        }
    }

    /// The video that a player shows: the largest of those that are marked as the default.
    pub fn best_video(&self) -> Option<&Track> {
        let videos = self.tracks.iter().rev().filter(|track| track.kind == Kind::Video);
        videos.max_by_key(|track| (track.is_default, track.pixels))
    }

    /// The track that ffmpeg decodes, unless that is cover art.
    pub fn chosen_track(&self) -> Option<&Track> {
        self.tracks.iter().find(|track| Some(track.index) == self.chosen)
    }

    pub fn soundtrack(&self) -> impl Iterator<Item = &Track> {
        self.tracks.iter().filter(|track| track.kind != Kind::Video)
    }

    /// Whether the container states no length, so that it may start and end anywhere.
    pub fn is_open_ended(&self) -> bool {
        let is_broadcast = ["mpegts", "mpeg", "mpegvideo", "rtsp", "hls"].contains(&&*self.format);
        is_broadcast || !self.has_duration
    }
}

impl Track {
    fn parse(index: usize, text: &str) -> Option<Self> {
        let kinds = [("Video", Kind::Video), ("Audio", Kind::Audio), ("Subtitle", Kind::Subtitle)];
        let (name, rest) = text.split_once(": ")?.1.split_once(": ")?;
        let (_, kind) = kinds.into_iter().find(|(known, _)| *known == name)?;
        if rest.contains("(attached pic)") || rest.contains("(timed thumbnails)") {
            return None;
        }
        let area = |word: &str| {
            let (width, height) = word.split_once('x')?;
            Some(u64::from(width.parse::<u32>().ok()?) * u64::from(height.parse::<u32>().ok()?))
        };
        let pixels = rest.split([' ', ',']).filter_map(area).max().unwrap_or(0);
        let codec = quotable(rest.split([' ', ',']).next()?);
        Some(Self { index, kind, codec, is_default: rest.contains("(default)"), pixels })
    }
}
