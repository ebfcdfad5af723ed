//! Frames from ffmpeg.

use std::collections::VecDeque;
use std::io::{self, BufRead, BufReader, Read};
use std::process::ChildStdout;
use std::sync::mpsc::{self, Receiver};
use std::thread;
use std::time::Duration;

use macroblock_formats::alpha::read_alpha;

use super::clock::Clock;
use super::log::{Complaints, Listing};
use super::mastering::Mastering;
use super::pixels::{PixelFormat, plane_order};
use super::program::{Process, Running};
use super::report::{self, FrameReport, Report, Signs};
use crate::frame::{Channels, FrameLayout, Range, Ratio, Siting};
use crate::video::item::{Content, Facts, Feed, Item, Opened, Room};
use crate::video::url::Url;
use crate::video::{ReadOptions, Samples, USUAL_RATE, invalid_data};
use crate::{Error, ErrorKind, Frame, FrameFormat, Result};

/// How long the log may lag behind the samples that it describes.
const LOG_LAG: Duration = Duration::from_secs(30);
/// A frame is shown at most so many frames after it is decoded, in nearly all video.
const REORDERING: u64 = 4;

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

pub(super) struct Decoder {
    process: Process,
    samples: BufReader<ChildStdout>,
    reports: Receiver<Report>,
    pub listing: Listing,
    options: ReadOptions,
    threads: u64,
    rate: Ratio,
    /// ffmpeg's own time for the first frame.
    pub first_time: Option<f64>,
    /// ffmpeg converts later frames to the pixel format and the colours of the first.
    first: (PixelFormat, FrameLayout),
    mastering: Mastering,
    /// The report that was read to learn the rate.
    upcoming: Option<Report>,
    waiting: VecDeque<Item>,
    clock: Clock,
    /// Damage that is ordinary if the stream ends before the frame with this number.
    excused: Option<(u64, String)>,
    pub is_cut_short: bool,
    has_ended: bool,
}

impl Decoder {
    /// Waits for the first frame of `process`, which decodes with so many `threads`.
    pub fn new(
        process: Process,
        url: Option<Url>,
        options: &ReadOptions,
        threads: usize,
    ) -> Result<Self> {
        let (log, (sender, reports)) = (process.pipe(|child| &mut child.stderr)?, mpsc::channel());
        thread::Builder::new().spawn(move || report::listen(log, url, &sender))?;
        let mut samples = BufReader::new(process.pipe(|child| &mut child.stdout)?);
        let mut listing = Listing::default();
        let first = loop {
            match next_report(&mut samples, &reports)? {
                Report::Listing(whole) => listing = whole,
                Report::Frame(first) => break first,
                Report::End(_, said) => return Err(no_frames(&process, &said)),
            }
        };
        // ffmpeg offers a container's clock where it knows no rate.
        let rate = first.rate.filter(|rate| rate.to_f64() < 1000.0).unwrap_or(USUAL_RATE);
        Ok(Self {
            process,
            samples,
            reports,
            listing,
            options: options.clone(),
            threads: threads as u64,
            rate,
            first_time: first.time,
            first: first_layout(&first)?,
            mastering: first.mastering,
            upcoming: Some(Report::Frame(first)),
            waiting: VecDeque::new(),
            clock: Clock::new(rate),
            excused: None,
            is_cut_short: false,
            has_ended: false,
        })
    }

    /// Gives the first frame this `number`, in a video that starts at ffmpeg's time `origin`.
    pub fn continue_from(&mut self, origin: f64, number: u64) {
        self.clock.continue_from(origin, number, self.first_time.unwrap_or(origin));
    }

    pub fn into_feed(self) -> Result<Opened> {
        let Some(track) = self.listing.chosen_track().map(|track| track.index) else {
            return Err(invalid_data("it has cover art or thumbnails, but no video"));
        };
        let may_have_sound = self.listing.soundtrack().next().is_some();
        let first_time = self.first_time.unwrap_or(0.0);
        let ffmpeg = Some(Running { _process: self.process.clone(), track, first_time });
        let facts = Facts {
            rate: self.rate,
            may_have_sound,
            mastering: self.mastering,
            ffmpeg,
            ..Facts::default()
        };
        Ok((Box::new(self), facts))
    }

    fn layout_of(&self, report: &FrameReport) -> Result<(PixelFormat, FrameLayout)> {
        let (pixels, mut layout) = self.first;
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
            let (format, is_last) = (stored.format, frame.layout().channels == stored.channels);
            frame.transparent = false;
            if has_alpha && is_last {
                let samples = format.width() * format.height();
                frame.transparent = read_alpha(&mut self.samples, samples, format.bit_depth())?;
                return Ok(());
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

    fn note_break(&mut self, signs: &Signs) {
        if let Some(cause) = &signs.break_off {
            self.queue(Content::Incomplete(format!("the connection broke off (ffmpeg: {cause})")));
        }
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
        self.note_break(&report.signs);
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
        self.note_break(signs);
        if self.is_cut_short {
            self.queue(Content::Incomplete("it is shorter than its header says".to_owned()));
        } else if let Some(cause) = signs.loss.as_ref().filter(|_| !self.listing.is_open_ended()) {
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
    let mut layout = FrameLayout::new(format, pixels.channels).with_color(report.color);
    if pixels.is_full_range() {
        layout.color.range = Range::Full;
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
