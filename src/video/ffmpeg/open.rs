//! Starts ffmpeg on a file, a pipe or a URL.

use std::ffi::OsString;
use std::io;
use std::process::Stdio;
use std::thread;

use super::decode::Decoder;
use super::log::{Listing, Track};
use super::pixels::PixelFormat;
use super::program::{FFMPEG_5_0, FFMPEG_7_1, Process, command, file_url, rate_mode_flag, version};
use super::{length, seek};
use crate::Result;
use crate::frame::Orientation;
use crate::jpeg::Container;
use crate::video::input::Input;
use crate::video::item::{Facts, Opened};
use crate::video::recording::Recording;
use crate::video::url::Url;
use crate::video::{ReadOptions, invalid_data};

/// How long a server may be silent, in microseconds.
const SILENCE: &str = "30000000";
/// ffmpeg would look at five seconds of a live stream before it gave a frame, and each of its
/// frame threads would hold back another.
const LIVE: [&str; 6] =
    ["-analyzeduration", "100000", "-fpsprobesize", "0", "-thread_type", "slice"];

/// A recording must know the format of the audio, of which a stream may send some twice a second.
const RECORDED: [&str; 2] = ["-analyzeduration", "1000000"];
/// The subtitles that a recording holds as they are. MP4's are converted.
const RECORDED_SUBTITLES: [&str; 6] =
    ["subrip", "ass", "webvtt", "dvd_subtitle", "dvb_subtitle", "hdmv_pgs_subtitle"];

struct Request<'a> {
    /// The options of the input, and last its name.
    input: Vec<OsString>,
    url: Option<&'a Url>,
    /// Where ffmpeg copies the soundtrack.
    recording: Option<&'a Recording>,
    options: &'a ReadOptions,
    threads: usize,
}

fn arguments(options: &[&str], name: impl Into<OsString>) -> Vec<OsString> {
    options.iter().chain(&["-i"]).map(OsString::from).chain([name.into()]).collect()
}

pub(in crate::video) fn open_file(
    mut input: Input,
    options: &ReadOptions,
    threads: usize,
) -> Result<Opened> {
    version()
        .map_err(|error| error.context("it is not JPEG, Motion-JPEG, Y4M, PNG, PGM or PPM"))?;
    let request = |input| Request { input, url: None, recording: None, options, threads };
    let Some((name, len)) = input.path().map(file_url).zip(input.file_bytes()) else {
        let is_movie = Container::detect(input.peek(12)?) == Some(Container::Mov);
        let options = [&LIVE[..], &["-protocol_whitelist", "pipe"]].concat();
        let opened = request(arguments(&options, "pipe:0")).start(Some(input), None, None);
        return opened.and_then(Decoder::into_feed).map_err(|error| match is_movie {
            true => invalid_data(format!(
                "{error}\nAn MP4 or QuickTime file whose index comes last cannot be piped."
            )),
            false => error,
        });
    };
    // So a playlist can name other files, but nothing on the network.
    let local = ["-protocol_whitelist", "file,crypto,data"];
    let mut attempts = vec![arguments(&local, &name)];
    if name.as_encoded_bytes().contains(&b'%') {
        // ffmpeg takes such an image for a numbered sequence. Only its image reader has the option
        // that prevents this, and the others refuse it.
        attempts.push(arguments(&[&local[..], &["-pattern_type", "none"]].concat(), &name));
    }
    let (request, mut decoder) = loop {
        let request = request(attempts.pop().unwrap_or_default());
        match request.start_on_best_track() {
            Err(error) if !attempts.is_empty() && error.to_string().contains("pattern_type") => {}
            started => break (request, started?),
        }
    };
    if let Some(later) = request.seek(&decoder) {
        decoder = later;
    }
    decoder.is_cut_short = length::is_cut_short(&mut input, len)?;
    decoder.into_feed()
}

pub(in crate::video) fn open_url(
    url: &Url,
    options: &ReadOptions,
    threads: usize,
) -> Result<Opened> {
    // Before FFmpeg 5, RTSP's `timeout` makes it a server.
    let timeout = if version()? < FFMPEG_5_0 { "-stimeout" } else { "-timeout" };
    let network: &[_] = match url.scheme() {
        "rtsp" => &["-protocol_whitelist", "tcp,udp,rtp", "-rtsp_flags", "prefer_tcp", timeout],
        _ => &["-protocol_whitelist", "http,https,httpproxy,tls,tcp,crypto", "-rw_timeout"],
    };
    let (recording, mut flags) = (options.start_recording(), Vec::from(LIVE));
    flags.extend(network.iter().chain(&[SILENCE]));
    flags.extend(recording.iter().flat_map(|_| RECORDED));
    let authorities = std::env::var("SSL_CERT_FILE").ok();
    if url.scheme() == "https" {
        // Left to itself, ffmpeg would give the password to any server.
        flags.extend(["-tls_verify", "1"]);
        flags.extend(authorities.iter().flat_map(|file| ["-ca_file", file]));
    }
    let input = arguments(&flags, url.secret());
    let request =
        Request { input, url: Some(url), recording: recording.as_deref(), options, threads };
    let (feed, facts) = request.start_on_best_track()?.into_feed()?;
    Ok((feed, Facts { is_live: true, recording, ..facts }))
}

/// The options of an output that gets the audio, and the subtitles of `listing`, as they come.
fn recorder(listing: Option<&Listing>) -> Result<String> {
    // Cameras list audio that they never send. `u` leaves it out.
    let audio = if version()? < FFMPEG_7_1 { "0:a:u?" } else { "0:a:u:?" };
    // One small frame marks time 0, and is a track even where there is no other.
    let mark = "-filter_complex color=s=2x2:d=0.04[mark] -map [mark]";
    let mut line = format!("{mark} -map {audio} -c copy -c:v rawvideo");
    let tracks = listing.into_iter().flat_map(Listing::soundtrack);
    let subtitles = tracks.filter_map(|track| Some((track.index, subtitle_codec(track)?)));
    for (place, (index, codec)) in subtitles.enumerate() {
        line += &format!(" -map 0:{index} -c:s:{place} {codec}");
    }
    Ok(line + " -max_interleave_delta 1 -flush_packets 1 -cluster_time_limit 50 -f matroska -y")
}

fn subtitle_codec(track: &Track) -> Option<&'static str> {
    match &*track.codec {
        "mov_text" => Some("srt"),
        codec => RECORDED_SUBTITLES.contains(&codec).then_some("copy"),
    }
}

impl Request<'_> {
    /// Left to itself, ffmpeg prefers a large track to the one that is marked as the default.
    fn start_on_best_track(&self) -> Result<Decoder> {
        let decoder = self.start(None, None, None)?;
        let listing = decoder.listing.clone();
        let best = listing.best_video().map(|track| track.index);
        // Only now is it known which subtitles a recording can hold.
        let lacks_subtitles =
            self.recording.is_some() && listing.soundtrack().any(|it| subtitle_codec(it).is_some());
        if best.is_none() || best == listing.chosen && !lacks_subtitles {
            return Ok(decoder);
        }
        drop(decoder);
        self.start(None, best, Some(&listing))
    }

    /// A decoder that starts at a key frame shortly before the start, if that saves time and the
    /// frames before it can be counted. `first` is at the first frame.
    fn seek(&self, first: &Decoder) -> Option<Decoder> {
        let origin = first.first_time?;
        let target = seek::target(&first.listing, origin, self.options.start)?;
        // The offset undoes the shift of times that comes with seeking.
        let seeking = format!("-noaccurate_seek -ss {target} -itsoffset {target}");
        let input = seeking.split(' ').map(OsString::from).chain(self.input.clone()).collect();
        let mut later = Request { input, ..*self }.start(None, first.listing.chosen, None).ok()?;
        let time = later.first_time.filter(|time| time - origin <= self.options.start)?;
        let number = seek::count_frames(&self.input, first.listing.chosen?, origin..time)?;
        later.continue_from(origin, number);
        Some(later)
    }

    /// Starts ffmpeg, and waits for its first frame. `listing` is that of an earlier start.
    fn start(
        &self,
        piped: Option<Input>,
        track: Option<usize>,
        listing: Option<&Listing>,
    ) -> Result<Decoder> {
        let mut command = command("info");
        // With more threads than this, some of its decoders warn.
        let threads = self.threads.min(16);
        command.args(["-debug_ts", "-threads", &threads.to_string()]);
        if self.options.orientation == Orientation::Stored {
            command.arg("-noautorotate");
        }
        command.args(&self.input).args(["-an", "-sn", "-dn"]);
        command.args(track.into_iter().flat_map(|track| ["-map".to_owned(), format!("0:{track}")]));
        // No frame is repeated, dropped or scaled, and none waits in a thread of the encoder.
        command.args([rate_mode_flag()?, "passthrough", "-noautoscale", "-threads", "1", "-vf"]);
        command.arg(format!("{},showinfo=checksum=0", PixelFormat::filter()));
        command.args(["-flush_packets", "1", "-f", "rawvideo", "pipe:1"]);
        if let Some(recording) = self.recording {
            command.args(recorder(listing)?.split_whitespace()).arg(file_url(recording.path()));
        }
        if piped.is_some() {
            command.stdin(Stdio::piped());
        }
        let process = Process::spawn(&mut command)?;
        if let Some(mut input) = piped {
            let mut stdin = process.pipe(|child| &mut child.stdin)?;
            // ffmpeg reports input that stops short.
            thread::Builder::new().spawn(move || io::copy(&mut input, &mut stdin))?;
        }
        Decoder::new(process, self.url.cloned(), self.options, threads)
    }
}
