//! The audio, subtitles and chapters that go from an input to an output.

use std::ffi::OsString;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::log::{Kind, Listing, Track, each_line};
use super::program::{FFMPEG_5_1, cannot_start, command, file_url, version};
use crate::Result;
use crate::video::recording::Recording;
use crate::video::staged::Staged;

#[derive(Clone, Debug)]
pub(in crate::video) enum Soundtrack {
    /// That of a pipe or a URL that is not being recorded.
    Missed,
    File(SoundFile),
}

#[derive(Clone, Debug)]
pub(in crate::video) struct SoundFile {
    pub path: PathBuf,
    /// The video track that was read, if ffmpeg read it from this file.
    pub track: Option<usize>,
    /// How long after the first frame of the file's video that of the input is shown.
    pub origin: f64,
    /// The time at which reading ends.
    pub end: Option<f64>,
    /// What `path` belongs to, if it is whole only once the frames have been read.
    pub recording: Option<Arc<Recording>>,
}

/// Where the frames of an output lie in its input.
#[derive(Clone, Copy)]
pub(super) struct Timing {
    /// The input's time for the first frame.
    pub start: f64,
    /// How many times as long the output lasts.
    pub slowdown: f64,
}

/// The arguments that bring a soundtrack in, after an input that is the video.
#[derive(Default)]
pub(super) struct Plan {
    /// How long after the start of the output the first frame is shown.
    pub delay: f64,
    pub input: Vec<OsString>,
    pub output: Vec<OsString>,
    /// A second output that discards the input's video. ffmpeg starts the clock of a broadcast
    /// stream by the tracks that are in use, and it must be the clock that `delay` was read from.
    pub last: Vec<OsString>,
    /// The file that `input` names for chapters with new times.
    chapters: Option<Staged>,
}

fn words(line: &str) -> impl Iterator<Item = OsString> {
    line.split_whitespace().map(OsString::from)
}

impl SoundFile {
    /// Copies each track that the container of `output` can hold, and converts the others.
    /// Temporary files go beside it, and warnings call it `name`.
    pub(super) fn plan(&self, output: &Path, name: &str, timing: Timing) -> Result<Plan> {
        let (Timing { start, slowdown }, mut plan) = (timing, Plan::default());
        let source = words("-protocol_whitelist file,crypto,data -i").chain([file_url(&self.path)]);
        let source = Vec::from_iter(source);
        let video = self.track.map_or_else(|| "V:0".to_owned(), |track| track.to_string());
        let (listing, first_time) = probe(&source, &video)?;
        let first_time = first_time + self.origin;

        let (_, trial) = Staged::create(output.to_owned())?;
        let fits = |arguments: &[OsString]| {
            let mut command = command("error");
            command.args(&source).args(arguments).args(["-t", "0.1", "-y"]);
            command.arg(file_url(&trial.temporary)).output().is_ok_and(|run| run.status.success())
        };
        let mut kept = 0;
        for track in listing.soundtrack() {
            let stretch = stretch(track.kind, slowdown)?;
            let map = |input: usize, output: usize, codec: &str| {
                let line = format!("-map {input}:{} {codec} {stretch}", track.index);
                Vec::from_iter(words(&line.replace('#', &output.to_string())))
            };
            if let Some(codec) = codecs_for(track, slowdown).iter().find(|c| fits(&map(0, 0, c))) {
                kept += 1;
                plan.output.extend(map(1, kept, codec));
            } else {
                let (index, codec) = (track.index, &track.codec);
                log::warn!("{name}: it cannot hold the input's track {index} ({codec}); .mkv can");
            }
        }

        let lead = if start > 0.0 { 0.0 } else { first_time };
        plan.delay = lead * slowdown;
        if start > 0.0 {
            plan.input.extend(words(&format!("-ss {:.6}", first_time + start)));
            // Seeking stops at a key frame, and what is copied from there would come too early.
            plan.output.extend(words("-copypriorss 0"));
        }
        if let Some(length) = self.end.map(|end| end - start).filter(|&length| length > 0.0) {
            plan.input.extend(words(&format!("-t {:.6}", lead + length)));
        }
        plan.input.extend(source);
        if slowdown != 1.0 {
            let (mut file, staged) = Staged::create(output.with_extension("txt"))?;
            file.write_all(stretched_chapters(&plan.input, slowdown)?.as_bytes())?;
            plan.input.extend(words("-f ffmetadata -i").chain([file_url(&staged.temporary)]));
            plan.chapters = Some(staged);
        }
        let chapters = if plan.chapters.is_some() { 2 } else { 1 };
        plan.output.extend(words(&format!("-map_metadata 1 -map_chapters {chapters}")));
        plan.last.extend(words(&format!("-map 1:{video} -c copy -frames:v 1 -f null -")));
        Ok(plan)
    }
}

/// The ways to write a track, the most faithful first. `#` stands for its index in the output.
fn codecs_for(track: &Track, slowdown: f64) -> &'static [&'static str] {
    const AUDIO: [&str; 4] =
        ["-c:# copy", "-c:# aac -b:# 256k", "-c:# libopus -b:# 192k", "-b:# 256k"];
    match track.kind {
        Kind::Audio if slowdown == 1.0 => &AUDIO,
        Kind::Audio => &AUDIO[1..],
        _ => &["-c:# copy", "-c:# mov_text", "-c:# srt", "-c:# webvtt"],
    }
}

/// The options that make a track last `slowdown` times as long.
fn stretch(kind: Kind, slowdown: f64) -> Result<String> {
    Ok(if slowdown == 1.0 {
        String::new()
    } else if kind == Kind::Audio {
        // One `atempo` keeps the pitch for up to a factor of 2. It counts samples and ignores
        // times, so a late start and any gaps are first filled with silence.
        let steps = slowdown.log2().abs().ceil();
        let tempo = format!(",atempo={}", slowdown.powf(-1.0 / steps).max(0.5));
        format!("-filter:# aresample=async=1:first_pts=0{}", tempo.repeat(steps as usize))
    } else if version()? < FFMPEG_5_1 {
        format!("-bsf:# setts=ts=TS*{slowdown}")
    } else {
        format!("-bsf:# setts=ts=TS*{slowdown}:duration=DURATION*{slowdown}")
    })
}

/// The chapters of `input` in ffmpeg's text format, at `slowdown` times their times.
fn stretched_chapters(input: &[OsString], slowdown: f64) -> Result<String> {
    let mut command = command("error");
    let listed = command.args(input).args(words("-f ffmetadata -")).output();
    let listed = listed.map_err(cannot_start)?.stdout;
    let mut text = ";FFMETADATA1\n".to_owned();
    for line in String::from_utf8_lossy(&listed).lines().skip_while(|line| *line != "[CHAPTER]") {
        let time = line.split_once('=').filter(|(key, _)| ["START", "END"].contains(key));
        text += &match time.and_then(|(key, ticks)| Some((key, ticks.parse::<f64>().ok()?))) {
            Some((key, ticks)) => format!("{key}={:.0}\n", ticks * slowdown),
            None => format!("{line}\n"),
        };
    }
    Ok(text)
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
