//! What a decoding ffmpeg tells of each frame. Its standard output holds only samples. The
//! `showinfo` filter logs their layout and time, and `-debug_ts` logs each frame as it is decoded,
//! which ties a warning of damage to its frame however many threads work.

use std::collections::VecDeque;
use std::io::Read;
use std::sync::mpsc::Sender;

use super::log::{Complaints, Line, Listing, each_line, quotable};
use super::mastering::Mastering;
use super::pixels;
use crate::frame::{Color, Interlacing, Range, Ratio, Siting};
use crate::video::url::Url;

/// Decoders that mark each frame in which they have concealed an error.
const MARKING_DECODERS: [&str; 5] = ["h264", "mpeg1video", "mpeg2video", "mpeg4", "h263"];
/// Errors that lose data. They count even while ffmpeg is still looking at the file.
const LOSSES: [&str; 5] = [
    "partial file",
    "ended prematurely",
    "invalid as first byte",
    "exceeds containing",
    "Read error",
];
/// Warnings that packets were lost, which may or may not have held frames.
const SUSPICIONS: [&str; 4] =
    ["Packet corrupt", "corrupt input packet", "RTP: missed", "concealing "];
/// The length that ffmpeg expects of a reply that states none.
const NO_LENGTH: &str = "should be 18446744073709551615";
/// Errors that change no pixel.
const HARMLESS: [&str; 7] =
    ["SEI", "APP fields", "overread", "to muxer", "EOI missing", "No JPEG data", "repeated"];

pub(super) enum Report {
    Listing(Listing),
    Frame(FrameReport),
    /// The log has ended.
    End(Signs, Complaints),
}

#[derive(Clone, Default)]
pub(super) struct FrameReport {
    pub pixel_format: String,
    pub size: (usize, usize),
    pub aspect: Option<Ratio>,
    pub interlacing: Interlacing,
    pub siting: Option<Siting>,
    pub color: Color,
    pub mastering: Mastering,
    pub time: Option<f64>,
    pub rate: Option<Ratio>,
    pub signs: Signs,
}

/// The signs of damage since the frame before.
#[derive(Clone, Default)]
pub(super) struct Signs {
    /// The decoder has marked this very frame.
    pub is_marked: bool,
    /// A decoder that marks no frame has met an error in this one, or in one of the next few.
    pub is_blamed: bool,
    /// The first error that has lost something.
    pub loss: Option<String>,
    /// Why a server stopped before the end.
    pub break_off: Option<String>,
    /// There was an error or a warning of any kind, after which a gap in time means lost frames.
    pub is_suspect: bool,
}

#[derive(Default)]
struct Parser {
    url: Option<Url>,
    listing: Listing,
    complaints: Complaints,
    /// Those of the frame that is being decoded, and of the frames on their way to the filter.
    signs: Signs,
    decoded: VecDeque<Signs>,
    has_decoded: bool,
    /// A server has ended a reply of no stated length, which ffmpeg takes for an error.
    is_closed: bool,
    time_base: Option<Ratio>,
    frame: FrameReport,
    is_describing: bool,
}

/// Reads the log to its end.
pub(super) fn listen(log: impl Read, url: Option<Url>, reports: &Sender<Report>) {
    let mut parser = Parser { url, ..Parser::default() };
    each_line(log, |line| {
        // With nobody listening, the log is still drained so that ffmpeg can end.
        if let Some(report) = parser.read(&line) {
            let _ = reports.send(report);
        }
    });
    let _ = reports.send(Report::End(parser.signs, parser.complaints));
}

impl Parser {
    fn read(&mut self, line: &Line<'_>) -> Option<Report> {
        if line.is_error() {
            self.note_error(line);
        }
        if self.listing.chosen.is_none() {
            if line.level.is_empty() && line.speaker.is_empty() && self.listing.format.is_empty() {
                // The system's loader, or a wrapper, says why ffmpeg does not run.
                self.complaints.add(&self.redacted(line));
            }
            self.listing.read(line);
            return self.listing.chosen.map(|_| Report::Listing(self.listing.clone()));
        }
        // Threads break into each other's lines, so a line may hold several of these anywhere.
        let has = |words: &str| line.text.contains(words);
        self.signs.is_suspect |= SUSPICIONS.into_iter().any(has);
        self.signs.is_marked |= has("corrupt decoded frame");
        if has("decoder -> ") {
            self.has_decoded = true;
            self.decoded.push_back(std::mem::take(&mut self.signs));
        }
        if line.level.is_empty() || line.speaker.contains("showinfo") {
            return self.describe(line);
        }
        None
    }

    fn redacted(&self, line: &Line<'_>) -> String {
        let text =
            self.url.as_ref().map_or_else(|| line.text.to_owned(), |url| url.redact(line.text));
        quotable(&text)
    }

    fn note_error(&mut self, line: &Line<'_>) {
        let says = |words: &[&str]| words.iter().any(|words| line.text.contains(words));
        self.is_closed |= says(&[NO_LENGTH]);
        let is_close = self.is_closed && says(&[NO_LENGTH, "Input/output error", "I/O error"]);
        // FFmpeg logs as an error that it has understood one of our options.
        if is_close
            || says(&["Parsed 'usable only'"])
            || says(&HARMLESS) && self.listing.chosen.is_some()
        {
            return;
        }
        let text = self.redacted(line);
        self.complaints.add(&text);
        let track = self.listing.chosen_track();
        let is_decoder = track.is_some_and(|track| line.speaker.ends_with(&track.codec));
        let marks = MARKING_DECODERS.contains(&line.speaker) || line.speaker == "NULL";
        if says(&["Stream ends prematurely", "timed out", "reset by peer"]) {
            self.signs.break_off.get_or_insert(text);
        } else if says(&LOSSES) || track.is_some() && !marks {
            self.signs.is_blamed |= is_decoder && !line.speaker.contains(':');
            self.signs.loss.get_or_insert(text);
        }
        // A stream that is joined gives errors until its first key frame.
        self.signs.is_suspect |= self.has_decoded;
    }

    fn describe(&mut self, line: &Line<'_>) -> Option<Report> {
        let ratio = |key: &str| {
            let (above, below) = line.value(key)?.trim_end_matches(',').split_once('/')?;
            Ratio::new(above.parse().ok()?, below.parse().ok()?)
        };
        if line.text.contains("config in time_base:") {
            (self.time_base, self.frame.rate) = (ratio("time_base:"), ratio("frame_rate:"));
        }
        let frame = &mut self.frame;
        if line.text.contains(" iskey:") {
            let (width, height) = line.value(" s:")?.split_once('x')?;
            frame.size = (width.parse().ok()?, height.parse().ok()?);
            line.value(" fmt:")?.clone_into(&mut frame.pixel_format);
            let ticks = line.value(" pts:").and_then(|ticks| ticks.parse::<f64>().ok());
            frame.time = ticks
                .zip(self.time_base.map(Ratio::terms))
                .map(|(ticks, (above, below))| ticks * f64::from(above) / f64::from(below));
            frame.aspect = ratio(" sar:");
            frame.interlacing = match line.value(" i:") {
                Some("T") => Interlacing::TopFirst,
                Some("B") => Interlacing::BottomFirst,
                _ => Interlacing::Progressive,
            };
            frame.siting = match line.value(" cl:") {
                Some("left") => Some(Siting::Left),
                Some("center") => Some(Siting::Center),
                Some("topleft") => Some(Siting::TopLeft),
                _ => None,
            };
            self.is_describing = true;
        }
        frame.mastering.read(line.text);
        frame.color.range = match line.value("color_range:") {
            Some(word) if word.starts_with("tv") => Range::Limited,
            Some(word) if word.starts_with("pc") => Range::Full,
            _ => frame.color.range,
        };
        let color = &mut frame.color;
        color.matrix = line.value("color_space:").map_or(color.matrix, pixels::matrix);
        color.primaries = line.value("color_primaries:").map_or(color.primaries, pixels::primaries);
        color.transfer = pixels::transfer(line.value("color_trc:")?);
        if !std::mem::take(&mut self.is_describing) {
            return None;
        }
        let signs = self.decoded.pop_front().unwrap_or_else(|| std::mem::take(&mut self.signs));
        Some(Report::Frame(FrameReport { signs, ..frame.clone() }))
    }
}
