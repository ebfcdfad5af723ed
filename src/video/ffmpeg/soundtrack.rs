//! The audio and subtitles that go from an input to an output.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use super::log::{Kind, Listing, Track, each_line};
use super::{cannot_start, command, file_url};
use crate::Result;

#[derive(Clone, Debug)]
pub(in crate::video) enum Soundtrack {
    /// That of a pipe or a URL, which cannot be read a second time.
    Live,
    File {
        path: PathBuf,
        /// The video track that was read, if ffmpeg read it.
        track: Option<usize>,
        /// The time at which reading ends.
        end: Option<f64>,
    },
}

/// The arguments that bring a soundtrack in as ffmpeg's second input.
#[derive(Default)]
pub(super) struct Plan {
    /// How long after the start of the output the first frame is shown.
    pub delay: f64,
    pub input: Vec<OsString>,
    pub output: Vec<OsString>,
    /// A second output that discards the input's video. ffmpeg starts the clock of a broadcast
    /// stream by the tracks that are in use, and it must be the clock that `delay` was read from.
    pub last: Vec<OsString>,
}

fn words(line: &str) -> impl Iterator<Item = OsString> {
    line.split(' ').map(OsString::from)
}

impl Soundtrack {
    /// Copies each track that the container of `trial` can hold, and converts the others. `trial`
    /// is written to. `start` is the time of the first frame, and warnings call the output `name`.
    pub(super) fn plan(&self, trial: &Path, start: f64, name: &str) -> Result<Plan> {
        let Self::File { path, track, end } = self else {
            log::warn!("{name}: the audio and subtitles of a pipe or a URL are not kept");
            return Ok(Plan::default());
        };
        let source = words("-protocol_whitelist file,crypto,data -i").chain([file_url(path)]);
        let source = Vec::from_iter(source);
        let video = track.map_or_else(|| "V:0".to_owned(), |track| track.to_string());
        let (listing, first_time) = probe(&source, &video)?;
        let fits = |arguments: &[OsString]| {
            let mut command = command("error");
            command.args(&source).args(arguments).args(["-t", "0.1", "-y"]).arg(file_url(trial));
            command.output().is_ok_and(|output| output.status.success())
        };
        let (mut plan, mut kept) = (Plan::default(), 0);
        for track in listing.soundtrack() {
            let map = |input: usize, output: usize, codec: &str| {
                let line = format!("-map {input}:{} {codec}", track.index);
                Vec::from_iter(words(&line.replace('#', &output.to_string())))
            };
            if let Some(codec) = codecs_for(track).iter().find(|codec| fits(&map(0, 0, codec))) {
                kept += 1;
                plan.output.extend(map(1, kept, codec));
            } else {
                let (index, codec) = (track.index, &track.codec);
                log::warn!("{name}: it cannot hold the input's track {index} ({codec}); .mkv can");
            }
        }
        if start > 0.0 {
            plan.input.extend(words(&format!("-ss {:.6}", first_time + start)));
            // Seeking stops at a key frame, and what is copied from there would come too early.
            plan.output.extend(words("-copypriorss 0"));
        } else {
            plan.delay = first_time;
        }
        if let Some(length) = end.map(|end| end - start).filter(|&length| length > 0.0) {
            plan.input.extend(words(&format!("-t {:.6}", plan.delay + length)));
        }
        plan.input.extend(source);
        plan.output.extend(words("-map_metadata 1 -map_chapters 1"));
        plan.last.extend(words(&format!("-map 1:{video} -c copy -frames:v 1 -f null -")));
        Ok(plan)
    }
}

/// The ways to write a track, the most faithful first. `#` stands for its index in the output.
fn codecs_for(track: &Track) -> &'static [&'static str] {
    match track.kind {
        Kind::Audio => &["-c:# copy", "-c:# aac -b:# 256k", "-c:# libopus -b:# 192k", "-b:# 256k"],
        _ => &["-c:# copy", "-c:# mov_text", "-c:# srt", "-c:# webvtt"],
    }
}

/// The tracks of a file, and the time of its first frame from its start.
fn probe(source: &[OsString], video: &str) -> Result<(Listing, f64)> {
    let one_frame =
        format!("-map 0:{video} -vf showinfo -frames:v 1 -map 0:a? -c:a copy -t 30 -f null -");
    let output =
        command("info").args(source).args(words(&one_frame)).output().map_err(cannot_start)?;
    let (mut listing, mut first_time) = (Listing::default(), None);
    each_line(&output.stderr[..], |line| {
        listing.read(&line);
        if line.speaker.contains("showinfo") {
            first_time = first_time.or_else(|| line.value("pts_time:")?.parse::<f64>().ok());
        }
    });
    Ok((listing, first_time.unwrap_or(0.0).max(0.0)))
}
