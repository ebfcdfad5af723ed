//! Frames from ffmpeg.

use std::collections::VecDeque;
use std::ffi::OsString;
use std::io::{self, BufRead, BufReader, Read};
use std::process::{ChildStdout, Stdio};
use std::sync::mpsc::{self, Receiver};
use std::thread;
use std::time::Duration;

use super::clock::Clock;
use super::log::{Complaints, Listing};
use super::pixels::{PixelFormat, plane_order};
use super::report::{self, FrameReport, Report, Signs};
use super::{FFMPEG_5_0, Process, Running, command, file_url, length, rate_mode_flag, version};
use crate::frame::{Channels, FrameLayout, Orientation, Range, Siting};
use crate::jpeg::Container;
use crate::video::input::Input;
use crate::video::item::{Content, Facts, Feed, Item, Opened, Room};
use crate::video::url::Url;
use crate::video::{ReadOptions, Samples, USUAL_RATE, invalid_data};
use crate::{Error, ErrorKind, Frame, FrameFormat, Result};

/// How long a server may be silent, in microseconds.
const SILENCE: &str = "30000000";
/// How long the log may lag behind the samples that it describes.
const LOG_LAG: Duration = Duration::from_secs(30);
/// ffmpeg would look at five seconds of a live stream before it gave a frame, and each of its
/// frame threads would hold back another.
const LIVE: [&str; 6] =
    ["-analyzeduration", "100000", "-fpsprobesize", "0", "-thread_type", "slice"];
/// A frame is shown at most so many frames after it is decoded, in nearly all video.
const REORDERING: u64 = 4;

struct Request<'a> {
    /// The options of the input, and last its name.
    input: Vec<OsString>,
    url: Option<&'a Url>,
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
    let request = |input| Request { input, url: None, options, threads };
    let Some((name, len)) = input.path().map(file_url).zip(input.file_bytes()) else {
        let is_movie = Container::detect(input.peek(12)?) == Some(Container::Mov);
        let options = [&LIVE[..], &["-protocol_whitelist", "pipe"]].concat();
        let opened = request(arguments(&options, "pipe:0")).start(Some(input), None);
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
    let mut decoder = loop {
        match request(attempts.pop().unwrap_or_default()).start_on_best_track() {
            Err(error) if !attempts.is_empty() && error.to_string().contains("pattern_type") => {}
            started => break started?,
        }
    };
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
    let input = arguments(&[&LIVE[..], network, &[SILENCE]].concat(), url.secret());
    let decoder = Request { input, url: Some(url), options, threads }.start_on_best_track()?;
    decoder.into_feed().map(|(feed, facts)| (feed, Facts { is_live: true, ..facts }))
}

impl Request<'_> {
    /// Left to itself, ffmpeg prefers a large track to the one that is marked as the default.
    fn start_on_best_track(&self) -> Result<Decoder> {
        let decoder = self.start(None, None)?;
        match decoder.listing.best_video().map(|track| track.index) {
            best if best.is_none() || best == decoder.listing.chosen => Ok(decoder),
            best => {
                drop(decoder);
                self.start(None, best)
            }
        }
    }

    /// Starts ffmpeg, and waits for its listing.
    fn start(&self, piped: Option<Input>, track: Option<usize>) -> Result<Decoder> {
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
        if piped.is_some() {
            command.stdin(Stdio::piped());
        }
        let process = Process::spawn(&mut command)?;
        if let Some(mut input) = piped {
            let mut stdin = process.pipe(|child| &mut child.stdin)?;
            // ffmpeg reports input that stops short.
            thread::Builder::new().spawn(move || io::copy(&mut input, &mut stdin))?;
        }
        let (log, url) = (process.pipe(|child| &mut child.stderr)?, self.url.cloned());
        let (sender, reports) = mpsc::channel();
        thread::Builder::new().spawn(move || report::listen(log, url, &sender))?;
        let mut samples = BufReader::new(process.pipe(|child| &mut child.stdout)?);
        let listing = match next_report(&mut samples, &reports)? {
            Report::Listing(listing) => listing,
            Report::End(_, said) => return Err(no_frames(&process, &said)),
            _ => return Err(no_frames(&process, &Complaints::default())),
        };
        Ok(Decoder {
            process,
            samples,
            reports,
            listing,
            options: self.options.clone(),
            threads: threads as u64,
            first: None,
            upcoming: None,
            waiting: VecDeque::new(),
            clock: Clock::new(USUAL_RATE),
            excused: None,
            is_cut_short: false,
            has_ended: false,
        })
    }
}

fn next_report(samples: &mut impl BufRead, reports: &Receiver<Report>) -> Result<Report> {
    // Waiting for the log alone would never end if ffmpeg wrote a frame without describing it.
    samples.fill_buf()?;
    let silent = |_| Error::new(ErrorKind::Unsupported, "this ffmpeg does not describe its frames");
    reports.recv_timeout(LOG_LAG).map_err(silent)
}

fn check_exit(process: &Process, said: &Complaints) -> Result<()> {
    match process.wait()? {
        status if status.success() => Ok(()),
        status => Err(invalid_data(format!("ffmpeg could not read it as video ({status}){said}"))),
    }
}

fn no_frames(process: &Process, said: &Complaints) -> Error {
    let none = || invalid_data(format!("ffmpeg found no frames in it{said}"));
    check_exit(process, said).err().unwrap_or_else(none)
}

struct Decoder {
    process: Process,
    samples: BufReader<ChildStdout>,
    reports: Receiver<Report>,
    listing: Listing,
    options: ReadOptions,
    threads: u64,
    /// ffmpeg converts later frames to the pixel format and the colours of the first.
    first: Option<(PixelFormat, FrameLayout)>,
    /// The report that was read to learn the rate.
    upcoming: Option<Report>,
    waiting: VecDeque<Item>,
    clock: Clock,
    /// Damage that is ordinary if the stream ends before the frame with this number.
    excused: Option<(u64, String)>,
    is_cut_short: bool,
    has_ended: bool,
}

impl Decoder {
    fn into_feed(mut self) -> Result<Opened> {
        let is_video = |index| self.listing.tracks.iter().any(|track| track.index == index);
        let Some(track) = self.listing.chosen.filter(|&index| is_video(index)) else {
            return Err(invalid_data("it has cover art or thumbnails, but no video"));
        };
        let first = next_report(&mut self.samples, &self.reports)?;
        let rate = match self.upcoming.insert(first) {
            // ffmpeg offers a container's clock where it knows no rate.
            Report::Frame(frame) => frame.rate.filter(|rate| rate.to_f64() < 1000.0),
            Report::End(_, said) => return Err(no_frames(&self.process, said)),
            Report::Listing(_) => None,
        };
        let rate = rate.unwrap_or(USUAL_RATE);
        self.clock = Clock::new(rate);
        let has_soundtrack = self.listing.soundtrack().next().is_some();
        let ffmpeg = Some(Running { _process: self.process.clone(), track, has_soundtrack });
        let facts = Facts { rate, may_have_sound: has_soundtrack, ffmpeg, ..Facts::default() };
        Ok((Box::new(self), facts))
    }

    fn layout_of(&mut self, report: &FrameReport) -> Result<(PixelFormat, FrameLayout)> {
        let (pixels, mut layout) = match self.first {
            Some(first) => first,
            None => *self.first.insert(first_layout(report)?),
        };
        layout.format = FrameFormat::new(report.size.0, report.size.1, pixels.depth)?;
        (layout.aspect, layout.interlacing) = (report.aspect, report.interlacing);
        Ok((pixels, layout))
    }

    /// Reads the planes that `frame` has, and passes over the others of `stored`.
    fn read_samples(
        &mut self,
        frame: Option<&mut Frame>,
        stored: &FrameLayout,
        has_alpha: bool,
    ) -> io::Result<()> {
        let sizes = stored.plane_sizes().chain(stored.plane_sizes().take(has_alpha.into()));
        let samples: usize = sizes.map(|(width, height)| width * height).sum();
        let mut left = (samples * stored.format.element().bytes()) as u64;
        if let Some(frame) = frame {
            for &index in plane_order(frame.layout().channels) {
                let Some(mut plane) = frame.bytes_mut().nth(index) else { break };
                self.samples.read_exact(plane.data_mut())?;
                left -= plane.data_mut().len() as u64;
            }
        }
        match io::copy(&mut self.samples.by_ref().take(left), &mut io::sink())? {
            passed if passed < left => Err(io::ErrorKind::UnexpectedEof.into()),
            _ => Ok(()),
        }
    }

    fn queue(&mut self, content: Content) {
        let number = self.clock.next_number.saturating_sub(1);
        self.waiting.push_back(Item::new(number, self.clock.latest.0, content));
    }

    /// Queues what `signs` mean, and returns whether they may just be the end of the stream.
    fn weigh(&mut self, signs: &Signs, number: u64) -> bool {
        let concealed = || signs.is_marked.then(|| "errors were concealed".to_owned());
        let Some(cause) = signs.loss.clone().or_else(concealed) else { return false };
        if self.listing.is_open_ended() && number == 0 {
            self.queue(Content::Remark(format!("it starts inside a frame (ffmpeg: {cause})")));
            return true;
        } else if self.listing.is_open_ended() && self.excused.is_none() {
            // An error is logged as it is met, which is before the frames in other threads come.
            let early = if signs.is_marked { 0 } else { self.threads };
            self.excused = Some((number + REORDERING + early, cause));
            return true;
        } else if signs.loss.is_some() {
            self.queue(Content::Incomplete(format!("ffmpeg: {cause}")));
        }
        false
    }

    fn read_frame(&mut self, report: &FrameReport, mut room: Room<'_, '_>) -> Result<()> {
        let (pixels, stored) = self.layout_of(report)?;
        let (time, lost) = self.clock.tick(report.time, report.signs.is_suspect);
        let (number, step) = (self.clock.next_number - 1, self.clock.latest.1);
        for back in (1..=lost).rev() {
            let cause = Content::Lost(invalid_data("ffmpeg could not decode it"));
            self.waiting.push_back(Item::new(number - back, time - back as f64 * step, cause));
        }
        if let Some((_, cause)) = self.excused.take_if(|(limit, _)| number > *limit) {
            self.queue(Content::Incomplete(format!("ffmpeg: {cause}")));
        }
        let mut frame = None;
        let is_wanted = !self.options.skips(number, time);
        if is_wanted {
            let is_luma = self.options.samples == Samples::Luma && stored.channels != Channels::Rgb;
            let frame = frame.insert(room.frame()?);
            frame.set_layout(if is_luma { stored.luma() } else { stored })?;
            frame.damaged = report.signs.is_marked || report.signs.is_blamed;
            frame.icc_profile = None;
        }
        match self.read_samples(frame.as_mut(), &stored, pixels.has_alpha()) {
            Err(error) if error.kind() == io::ErrorKind::UnexpectedEof => {
                self.end_of_log()?;
                return Err(invalid_data("ffmpeg stopped inside a frame"));
            }
            read => read?,
        }
        let is_cut_off = is_wanted && self.weigh(&report.signs, number);
        let content = frame.map_or(Content::Skipped, Content::Frame);
        self.waiting.push_back(Item { is_cut_off, ..Item::new(number, time, content) });
        Ok(())
    }

    /// Fails with ffmpeg's own words if it did.
    fn end_of_log(&mut self) -> Result<()> {
        let said = self.reports.iter().find_map(|report| match report {
            Report::End(_, said) => Some(said),
            _ => None,
        });
        check_exit(&self.process, &said.unwrap_or_default())
    }

    fn end(&mut self, signs: &Signs, said: &Complaints) -> Result<()> {
        self.has_ended = true;
        check_exit(&self.process, said)?;
        let broke_off = signs.loss.as_ref().filter(|cause| cause.contains("timed out"));
        if self.is_cut_short {
            self.queue(Content::Incomplete("it is shorter than its header says".to_owned()));
        } else if let Some(cause) =
            broke_off.or(signs.loss.as_ref().filter(|_| !self.listing.is_open_ended()))
        {
            self.queue(Content::Incomplete(format!("ffmpeg: {cause}")));
        } else if let Some(cause) =
            self.excused.take().map(|(_, cause)| cause).or(signs.loss.clone())
        {
            self.queue(Content::Remark(format!("it ends inside a frame (ffmpeg: {cause})")));
        }
        Ok(())
    }
}

fn first_layout(report: &FrameReport) -> Result<(PixelFormat, FrameLayout)> {
    let Some(pixels) = PixelFormat::named(&report.pixel_format) else {
        let message = format!("ffmpeg gives its frames as {}", report.pixel_format);
        return Err(Error::new(ErrorKind::Unsupported, message));
    };
    let format = FrameFormat::new(report.size.0, report.size.1, pixels.depth)?;
    let mut layout = FrameLayout::new(format, pixels.channels).with_colour(report.colour);
    if pixels.is_full_range() {
        layout.colour.range = Range::Full;
    }
    // FFmpeg tells the siting from version 6.1. Nearly all video has it on the left.
    layout.siting = report.siting.unwrap_or(Siting::Left);
    Ok((pixels, if pixels.channels == Channels::Rgb { layout.rgb() } else { layout }))
}

impl Feed for Decoder {
    fn next(&mut self, room: Room<'_, '_>) -> Result<Option<Item>> {
        if self.waiting.is_empty() && !self.has_ended {
            match self
                .upcoming
                .take()
                .map_or_else(|| next_report(&mut self.samples, &self.reports), Ok)?
            {
                Report::Frame(report) => self.read_frame(&report, room)?,
                Report::End(signs, said) => self.end(&signs, &said)?,
                Report::Listing(_) => {}
            }
        }
        Ok(self.waiting.pop_front())
    }
}
