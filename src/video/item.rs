//! What an input is taken apart into: pictures and losses.

use std::sync::Arc;

use super::ffmpeg::{Mastering, Running};
use super::recording::Recording;
use crate::frame::{Channels, FrameLayout, Ratio};
use crate::jpeg::EncodedBuf;
use crate::{Error, Frame, FrameFormat, PlaneMut, Result};

/// The frame rate of an input that states none.
pub(super) const USUAL_RATE: Ratio = Ratio::new(25, 1).unwrap();

/// The next thing in an input, at the number and time of a frame.
pub(super) struct Item {
    pub number: u64,
    pub time: f64,
    pub content: Content,
    /// A stream with no stated length starts or ends inside this frame.
    pub is_cut_off: bool,
    /// It is the second view of a stereo photo.
    pub is_other_view: bool,
}

pub(super) enum Content {
    /// A picture, and the aspect of its pixels as they are stored.
    Jpeg(EncodedBuf, Option<Ratio>),
    Frame(Frame),
    /// The luma went to [`Room::luma`].
    Placed,
    /// The frame was not read, as it is not wanted.
    Skipped,
    Lost(Error),
    /// Something was lost that belongs to no one frame.
    Incomplete(String),
    /// A warning that changes no pixel.
    Remark(String),
}

impl Item {
    pub fn new(number: u64, time: f64, content: Content) -> Self {
        Self { number, time, content, is_cut_off: false, is_other_view: false }
    }

    /// An item of an input whose frames all last as long.
    pub fn at_rate(number: u64, rate: Ratio, content: Content) -> Self {
        Self::new(number, time_at(number, rate), content)
    }

    pub fn cut_off(number: u64, rate: Ratio) -> Self {
        let cause = super::errors::invalid_data("the input ends inside a frame");
        Self { is_cut_off: true, ..Self::at_rate(number, rate, Content::Lost(cause)) }
    }
}

pub(super) fn time_at(number: u64, rate: Ratio) -> f64 {
    let (frames, seconds) = rate.terms();
    number as f64 * f64::from(seconds) / f64::from(frames)
}

/// Memory that a feed may fill.
pub(super) struct Room<'a, 'b> {
    pub spare: &'a mut Option<Frame>,
    /// The bytes of a plane with the format of the first frame.
    pub luma: Option<&'a mut PlaneMut<'b, u8>>,
}

impl Room<'_, '_> {
    /// A frame of any layout.
    pub fn frame(&mut self) -> Result<Frame> {
        self.spare.take().map_or_else(placeholder, Ok)
    }
}

pub(super) fn placeholder() -> Result<Frame> {
    Frame::new(FrameLayout::new(FrameFormat::new(1, 1, 8)?, Channels::Gray))
}

/// An error ends the input. None of them names it.
pub(super) trait Feed: Send {
    fn next(&mut self, room: Room<'_, '_>) -> Result<Option<Item>>;
}

/// What is known of an input before its frames.
pub(super) struct Facts {
    pub rate: Ratio,
    pub expected_frames: Option<u64>,
    /// Whether that is a count, rather than a guess.
    pub is_counted: bool,
    /// Whether it is a file of JPEG pictures with no container, which can be counted.
    pub is_bare_jpeg: bool,
    /// Whether the next frame may be long in coming.
    pub is_live: bool,
    /// Whether the feed fills [`Room::luma`].
    pub places_luma: bool,
    /// Whether the container can hold audio or subtitles.
    pub may_have_sound: bool,
    pub mastering: Mastering,
    /// ffmpeg, which stops when this is dropped, even if another thread is waiting for it.
    pub ffmpeg: Option<Running>,
    /// It comes after ffmpeg, which must have stopped before its file is removed.
    pub recording: Option<Arc<Recording>>,
}

impl Default for Facts {
    fn default() -> Self {
        Self {
            rate: USUAL_RATE,
            expected_frames: None,
            is_counted: false,
            is_bare_jpeg: false,
            is_live: false,
            places_luma: false,
            may_have_sound: false,
            mastering: Mastering::default(),
            ffmpeg: None,
            recording: None,
        }
    }
}

pub(super) type Opened = (Box<dyn Feed>, Facts);

/// An item that waits for its turn.
pub(super) struct Queued {
    pub item: Result<Item>,
    /// Whether the decoder has started on its JPEG picture.
    pub is_started: bool,
    /// Whether its damage has been counted already.
    pub is_counted: bool,
}

impl Queued {
    pub fn picked(item: Item) -> Self {
        Self { item: Ok(item), is_started: false, is_counted: true }
    }
}
