//! Frames from any input, in order.

mod items;

use std::collections::VecDeque;
use std::fmt;
use std::path::Path;

pub(super) use self::items::Pushed;
use super::count::count_pictures;
use super::damage::Tally;
use super::feed::Supply;
use super::ffmpeg::{Mastering, SoundFile, Soundtrack};
use super::item::{Content, Facts, Item, Queued, placeholder};
use super::jpeg::Decoder;
use super::source::{Place, name_of};
use super::{About, Damage, ReadOptions, Samples, Source, invalid_data};
use crate::frame::{Channels, FrameLayout, Ratio};
use crate::jpeg::{Image, Output};
use crate::{DeviceInfo, Engine, Error, Frame, FrameDetails, Result};

/// A picture in the form that costs the least.
#[derive(Clone, Copy, Debug)]
pub enum Picture<'a> {
    /// Planes.
    Frame(&'a Frame),
    /// Grey or RGB pixels, side by side as the JPEG decoder wrote them.
    Pixels(&'a Image),
}

/// Reads the frames of a video. It is also an [`Iterator`] of frames that own their samples.
///
/// Memory does not grow with the length of the video. Frames that cannot be read are counted in
/// [`damage`](Self::damage), and the others keep their numbers.
pub struct Reader {
    source: Source,
    engine: Engine,
    options: ReadOptions,
    supply: Supply,
    facts: Facts,
    /// Items that were read early, so that their JPEG pictures decode meanwhile.
    queue: VecDeque<Queued>,
    /// Whether that is done. It is not while pictures go to a device compressed.
    decodes_ahead: bool,
    /// Whether it has been decided if a thread reads ahead.
    is_paced: bool,
    jpeg: Decoder,
    tally: Tally,
    layout: FrameLayout,
    /// The latest picture is in `frame`, in the decoder's image, or in both.
    details: FrameDetails,
    frame: Frame,
    is_in_frame: bool,
    pub(super) is_in_image: bool,
    spare: Option<Frame>,
    /// The first picture, from when opening has read it until it is given out.
    first: Option<FrameDetails>,
    /// The frames that were lost before it, and that it stands in for.
    owed: u64,
    given: u64,
    /// The time of the first frame that is given out.
    start: f64,
}

impl Reader {
    /// Opens anything that [`Source::new`] takes, with the default options.
    ///
    /// # Errors
    /// As for [`Source::new`] and [`new`](Self::new).
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        Self::new(&Source::new(path)?, &Engine::new(), &ReadOptions::new())
    }

    /// Opens `source`, and waits for its first frame. `engine` decodes JPEG.
    ///
    /// # Errors
    /// The input cannot be opened, needs an ffmpeg that is not there, or has no frame that can be
    /// read between the start and the end.
    pub fn new(source: &Source, engine: &Engine, options: &ReadOptions) -> Result<Self> {
        options.validate()?;
        let (supply, facts) =
            Supply::open(source, options, &engine.shared.threads).about(source)?;
        let frame = placeholder()?;
        let mut reader = Self {
            source: source.clone(),
            engine: engine.clone(),
            options: options.clone(),
            supply,
            facts,
            queue: VecDeque::new(),
            decodes_ahead: false,
            is_paced: false,
            jpeg: Decoder::new(engine, options),
            tally: Tally::new(source.to_string(), options.strict),
            layout: *frame.layout(),
            details: FrameDetails::default(),
            frame,
            is_in_frame: false,
            is_in_image: false,
            spare: None,
            first: None,
            owed: 0,
            given: 0,
            start: 0.0,
        };
        reader.facts.places_luma &= !options.jpeg.changes_size();
        reader.read_first().map_err(|error| reader.named(error))?;
        reader.decodes_ahead = true;
        Ok(reader)
    }

    fn read_first(&mut self) -> Result<()> {
        if let Some(numbers) = self.options.pair {
            self.pick(numbers)?;
        }
        if !self.read_picture(None)? {
            let none = match self.options.start > 0.0 || self.options.end.is_some() {
                true => "it has no frame between the start and the end",
                false => "it has no whole frame",
            };
            return Err(self.tally.first_cause().unwrap_or_else(|| invalid_data(none)));
        }
        self.fill_frame(false)?;
        (self.layout, self.first) = (*self.frame.layout(), Some(self.details));
        self.start = self.details.time - self.owed as f64 / self.facts.rate.to_f64();
        Ok(())
    }

    /// Reads the two frames with these numbers, and makes them the whole input.
    fn pick(&mut self, numbers: [u64; 2]) -> Result<()> {
        let mut picked = [None, None];
        while picked.contains(&None) && self.read_picture(None)? {
            self.fill_frame(false)?;
            for (slot, _) in picked.iter_mut().zip(numbers).filter(|x| x.1 == self.details.number) {
                *slot = Some(self.frame.clone());
            }
        }
        self.queue.clear();
        for (frame, number) in picked.into_iter().zip(numbers) {
            let Some(frame) = frame else {
                return Err(invalid_data(match self.tally.damage.lost {
                    0 => format!("there is no frame {number}, counted from 0"),
                    _ => format!("frame {number} cannot be decoded"),
                }));
            };
            self.queue.push_back(Queued::picked(Item::new(
                number,
                frame.time,
                Content::Frame(frame),
            )));
        }
        (self.supply, self.facts.is_live, self.facts.places_luma) = (Supply::Ended, false, false);
        (self.facts.expected_frames, self.facts.is_counted) = (Some(2), true);
        Ok(())
    }

    /// What is being read.
    pub fn source(&self) -> &Source {
        &self.source
    }

    /// The layout of the first frame, to which later ones are converted unless they keep their
    /// [own sizes](ReadOptions::with_own_sizes).
    pub fn layout(&self) -> &FrameLayout {
        &self.layout
    }

    /// The usual number of frames a second, which is 25 if the input does not say.
    pub fn frame_rate(&self) -> Ratio {
        self.facts.rate
    }

    /// About how many frames will be given, where that is cheap to know.
    pub fn expected_frames(&self) -> Option<u64> {
        self.frames_given_of(self.facts.expected_frames)
    }

    /// The same where it is no guess: for Y4M files, images and most Motion-JPEG files, which may be
    /// read through for it. Lost frames make it too high, and a start or an end may put it off by one.
    #[doc(hidden)]
    pub fn counted_frames(&self) -> Option<u64> {
        match &self.source.place {
            _ if self.facts.is_counted => self.expected_frames(),
            Place::File(path) if self.facts.is_bare_jpeg => {
                let (skipped, most) =
                    (self.frames_before(self.options.start), self.frames_given_of(None));
                let enough = most.map_or(u64::MAX, |most| most.saturating_add(skipped));
                self.frames_given_of(Some(count_pictures(
                    path,
                    &self.engine.shared.threads,
                    enough,
                )?))
            }
            _ => None,
        }
    }

    fn frames_before(&self, time: f64) -> u64 {
        (time * self.facts.rate.to_f64()).round() as u64
    }

    /// How many of an input's `frames` the options leave.
    fn frames_given_of(&self, frames: Option<u64>) -> Option<u64> {
        let ends = frames.into_iter().chain(self.options.end.map(|end| self.frames_before(end)));
        let span = ends.min().map(|end| end.saturating_sub(self.frames_before(self.options.start)));
        span.into_iter().chain(self.options.frames).min()
    }

    /// Whether the input is a pipe or a URL, so that the next frame may be long in coming.
    pub fn is_live(&self) -> bool {
        self.facts.is_live
    }

    /// What has been lost so far.
    pub fn damage(&self) -> Damage {
        self.tally.damage
    }

    /// The device that decodes the input's JPEG pictures, if it has any.
    #[doc(hidden)]
    pub fn jpeg_device(&self) -> Option<DeviceInfo> {
        self.jpeg.device()
    }

    /// Waits for the next frame, or for the end. Its memory is used again for later frames.
    ///
    /// # Errors
    /// Reading or ffmpeg fails, memory runs out, or there is damage in strict mode.
    pub fn next_frame(&mut self) -> Result<Option<&Frame>> {
        let found = self.advance(None).and_then(|found| self.fill_frame(true).map(|()| found));
        Ok(found.map_err(|error| self.named(error))?.then_some(&self.frame))
    }

    /// Puts the next frame in the place of `frame`, whose memory serves for a later one. Returns
    /// false at the end.
    ///
    /// # Errors
    /// As for [`next_frame`](Self::next_frame).
    pub fn next_frame_into(&mut self, frame: &mut Frame) -> Result<bool> {
        let is_found = self.next_frame()?.is_some();
        if is_found {
            self.take_latest(frame).map_err(|error| self.named(error))?;
        }
        Ok(is_found)
    }

    /// As [`next_frame`](Self::next_frame), but does not copy JPEG's grey or RGB pixels to planes
    /// where pictures keep their [own sizes](ReadOptions::with_own_sizes).
    ///
    /// # Errors
    /// As for `next_frame`.
    #[doc(hidden)]
    pub fn next_picture(&mut self) -> Result<Option<(FrameDetails, Picture<'_>)>> {
        if !self.advance(None).map_err(|error| self.named(error))? {
            return Ok(None);
        }
        let is_wanted = matches!(
            (self.jpeg.image.output(), self.options.samples),
            (Output::Gray, _) | (Output::Rgb, Samples::Rgb | Samples::Stored)
        );
        if self.is_in_image && self.options.own_sizes && is_wanted {
            return Ok(Some((self.details, Picture::Pixels(&self.jpeg.image))));
        }
        self.fill_frame(true).map_err(|error| self.named(error))?;
        Ok(Some((self.details, Picture::Frame(&self.frame))))
    }

    /// Puts the latest picture in `frame`, with the planes that were asked for. With `like_first`,
    /// it gets the layout of the first frame unless frames keep their own.
    fn fill_frame(&mut self, like_first: bool) -> Result<()> {
        if !self.is_in_frame {
            self.jpeg.fill(&mut self.frame)?;
            self.is_in_frame = true;
        }
        let mut wanted = self.options.samples.of(*self.frame.layout());
        if like_first && !self.options.own_sizes {
            self.check_change(&wanted)?;
            wanted = self.layout;
        }
        if has_samples_of(self.frame.layout(), &wanted) {
            self.frame.set_layout(wanted)?;
        } else {
            let mut converted = self.spare.take().map_or_else(placeholder, Ok)?;
            converted.set_layout(wanted)?;
            self.frame.convert_into(&mut converted)?;
            self.spare = Some(std::mem::replace(&mut self.frame, converted));
        }
        let FrameDetails { number, time, damaged, .. } = self.details;
        (self.frame.number, self.frame.time, self.frame.damaged) = (number, time, damaged);
        Ok(())
    }

    /// Warns of a frame that is unlike the first. Two images that were named must have one size.
    fn check_change(&mut self, layout: &FrameLayout) -> Result<()> {
        let (first, number) = (self.layout, self.details.number);
        if let Place::Pair(files) = &self.source.place
            && layout.format != first.format
        {
            let [a, b] = [0, 1].map(|index| name_of(&files.path(index)));
            return Err(invalid_data(format!(
                "{a} is {}, but {b} is {}",
                first.format, layout.format
            )));
        } else if !layout.has_planes_of(&first) {
            let message = format!("frame {number} is {layout}, and is converted to {first}");
            self.tally.mention("layout", message);
        }
        Ok(())
    }

    pub(super) fn named(&self, error: Error) -> Error {
        error.context(&self.source)
    }

    pub(super) fn threads(&self) -> usize {
        self.engine.shared.threads.count()
    }

    pub(super) fn samples(&self) -> Samples {
        self.options.samples
    }

    pub(super) fn mastering(&self) -> Mastering {
        self.facts.mastering
    }

    pub(super) fn soundtrack(&self) -> Option<Soundtrack> {
        let limit = self.options.frames.map(|frames| frames as f64 / self.facts.rate.to_f64());
        let ends = self.options.end.into_iter().chain(limit.map(|length| self.start + length));
        let (ffmpeg, recording) = (self.facts.ffmpeg.as_ref(), self.facts.recording.clone());
        let path = match (&self.source.place, &recording) {
            _ if self.options.pair.is_some() || !self.facts.may_have_sound => return None,
            (_, Some(recording)) => recording.path().to_owned(),
            _ if self.facts.is_live => return Some(Soundtrack::Missed),
            (Place::File(path), _) => path.clone(),
            _ => return None,
        };
        // The recording of a URL has no video but a mark at ffmpeg's time 0.
        let (track, origin) = match self.source.place {
            Place::Url(_) => (None, ffmpeg.map_or(0.0, |ffmpeg| ffmpeg.first_time)),
            _ => (ffmpeg.map(|ffmpeg| ffmpeg.track), 0.0),
        };
        let end = ends.reduce(f64::min);
        Some(Soundtrack::File(SoundFile { path, track, origin, end, recording }))
    }
}

/// Whether the same samples mean the same picture in both.
fn has_samples_of(a: &FrameLayout, b: &FrameLayout) -> bool {
    let has_matrix = matches!(a.channels, Channels::YCbCr(_));
    a.has_planes_of(b)
        && a.is_full_range() == b.is_full_range()
        && (!has_matrix || a.color.matrix == b.color.matrix)
}

impl Iterator for Reader {
    type Item = Result<Frame>;

    fn next(&mut self) -> Option<Result<Frame>> {
        let copy = |frame: &Frame| {
            let mut copy = placeholder()?;
            copy.copy_from(frame).map(|()| copy)
        };
        self.next_frame().transpose().map(|frame| copy(frame?))
    }
}

impl fmt::Debug for Reader {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Reader({}, {})", self.source, self.layout)
    }
}
