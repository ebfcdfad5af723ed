//! A pair of frames with its fields, as the outputs get it.

use std::sync::Arc;

use macroblock::video::PairedFrame;
use macroblock::{Frame, MotionField, Plane, Sample};

use crate::failure::{Failure, Outcome};

/// One of the two frames of a pair.
pub struct Side<'a, T> {
    /// Counted from 0.
    pub number: u64,
    pub time: f64,
    pub damaged: bool,
    luma: Option<Plane<'a, T>>,
    frame: Option<&'a Frame>,
    shared: Option<&'a Arc<Frame>>,
}

/// A [`Side`] that can go to another thread. It has luma only as part of a whole frame.
pub struct OwnedSide {
    number: u64,
    time: f64,
    damaged: bool,
    frame: Option<Arc<Frame>>,
}

impl OwnedSide {
    pub fn lend<T: Sample>(&self) -> Side<'_, T> {
        let (&Self { number, time, damaged, .. }, frame) = (self, self.frame.as_deref());
        let luma = frame.and_then(|frame| frame.plane(0).ok());
        Side { number, time, damaged, luma, frame, shared: self.frame.as_ref() }
    }
}

impl<'a, T: Sample> Side<'a, T> {
    pub fn of_stream(side: &PairedFrame<'a>) -> Self {
        let (number, time, damaged) =
            (side.details.number, side.details.time, side.details.damaged);
        let frame = side.frame.map(Arc::as_ref);
        Self { number, time, damaged, luma: side.luma().ok(), frame, shared: side.frame }
    }

    pub fn of_frame(frame: &'a Frame) -> Self {
        let Frame { number, time, damaged, .. } = *frame;
        Self { number, time, damaged, luma: frame.plane(0).ok(), frame: Some(frame), shared: None }
    }

    pub fn luma(&self) -> Outcome<Plane<'a, T>> {
        self.luma.ok_or_else(|| Failure::new("the frame's luma was not kept"))
    }

    pub fn frame(&self) -> Outcome<&'a Frame> {
        self.frame.ok_or_else(|| Failure::new("the frame was not kept"))
    }

    pub fn share(&self) -> OwnedSide {
        let Self { number, time, damaged, .. } = *self;
        OwnedSide { number, time, damaged, frame: self.shared.cloned() }
    }
}

/// The result for one pair of frames.
pub struct Step<'a, T> {
    pub current: Side<'a, T>,
    pub reference: Side<'a, T>,
    /// The field, or one for each size of partition, the largest first.
    pub fields: &'a [&'a MotionField],
}
