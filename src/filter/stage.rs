//! What a filter supplies. [`Filter`](super::Filter) does the rest.

use std::fmt;
use std::sync::Arc;

use crate::frame::{FrameLayout, Ratio};
use crate::stream::Place;
use crate::{DeviceInfo, Engine, Frame, Result, Stream, StreamOptions};

/// A filter with its options. The options of each filter convert into it.
#[derive(Clone, Debug)]
pub struct Job(pub(super) Arc<dyn Recipe>);

/// The options of a filter.
pub(super) trait Recipe: fmt::Debug + Send + Sync {
    /// Checks the options, and gets ready for the frames of `clip`.
    fn open(&self, engine: &Engine, clip: &Clip) -> Result<Box<dyn Stage>>;

    /// Whether the stage finds the cuts itself, so that its [`Place`]s need no shots.
    fn finds_cuts(&self) -> bool {
        false
    }
}

/// What is known of the frames before the first comes.
#[derive(Clone, Debug)]
pub(super) struct Clip {
    /// It is progressive, and grey or YCbCr.
    pub(super) layout: FrameLayout,
    /// The usual number of frames a second.
    pub(super) rate: Ratio,
    pub(super) stream: StreamOptions,
    /// The pool is still judging so many of the latest frames, which have no [shot](Place::shot)
    /// yet. A stage holds that many more than it needs.
    pub(super) lag: usize,
}

/// How the output's clock differs from the input's.
#[derive(Clone, Copy, Debug)]
pub(super) struct Timing {
    /// The usual number of frames a second.
    pub(super) rate: Ratio,
    /// How many times as long the output lasts.
    pub(super) slowdown: f64,
}

/// What a stage says of a frame that it made.
#[derive(Clone, Copy, Debug)]
pub(super) struct Made {
    /// The frame whose details it takes, counted from the first that was pushed. It never falls.
    pub(super) source: u64,
    /// Its time, from a stage that has a [`Timing`]. Such frames are numbered afresh.
    pub(super) time: Option<f64>,
    /// Whether it has the very samples of `source`.
    pub(super) is_unchanged: bool,
}

/// A filter that is open. It sees only samples and places.
pub(super) trait Stage: Send {
    /// Takes the next frame. It may refuse while a frame waits to be pulled.
    fn push(&mut self, frame: &Frame, place: Place) -> Result<()>;

    /// Gives an earlier frame its shot. Frames are counted from the first that was pushed.
    fn set_shot(&mut self, frame: u64, shot: u64);

    /// Fills the planes of `frame`, or swaps it for a frame of the same layout, if one is due. All
    /// are due once the clip `has_ended`.
    fn pull(&mut self, has_ended: bool, frame: &mut Frame) -> Result<Option<Made>>;

    fn device(&self) -> &DeviceInfo;

    /// `None` means a frame out for each frame in.
    fn timing(&self) -> Option<Timing> {
        None
    }
}

/// The result of a stream that makes a frame from each window.
#[derive(Default)]
pub(super) struct Filtered {
    number: u64,
    frame: Option<Frame>,
}

impl Filtered {
    /// The frame to fill with result `number`.
    pub(super) fn frame(&mut self, number: u64, layout: FrameLayout) -> Result<&mut Frame> {
        let frame = self.frame.take().map_or_else(|| Frame::new(layout), Ok)?;
        self.number = number;
        Ok(self.frame.insert(frame))
    }
}

impl Stage for Stream<Filtered> {
    fn push(&mut self, frame: &Frame, place: Place) -> Result<()> {
        self.push_placed(frame, place)
    }

    fn set_shot(&mut self, frame: u64, shot: u64) {
        Stream::set_shot(self, frame, shot);
    }

    fn pull(&mut self, has_ended: bool, frame: &mut Frame) -> Result<Option<Made>> {
        let Some(Filtered { number, frame: Some(made) }) = self.next_mut(has_ended)? else {
            return Ok(None);
        };
        std::mem::swap(frame, made);
        Ok(Some(Made { source: *number, time: None, is_unchanged: false }))
    }

    fn device(&self) -> &DeviceInfo {
        Stream::device(self)
    }
}
