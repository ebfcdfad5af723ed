//! The motion or the flow of each pair of neighbouring frames.

use std::collections::VecDeque;

use macroblock::FrameDetails;
use macroblock::{Direction, Frame, Result, Sample, Stream};

use super::{Item, Stage, item};
use crate::image::{Image, by_sample};

/// The frame that has the vectors, the one that they point into, the first one's time, and whether
/// either is damaged.
pub type Label = (u64, u64, f64, bool);

pub fn label(direction: Direction, earlier: FrameDetails, later: FrameDetails) -> Label {
    let (current, reference) =
        if direction == Direction::Forward { (earlier, later) } else { (later, earlier) };
    (current.number, reference.number, current.time, earlier.damaged || later.damaged)
}

/// A stream of luma, and what becomes of each of its results.
pub struct Pairs<R, F> {
    stream: Stream<R>,
    direction: Direction,
    convert: F,
    /// The frames from the earlier one of the oldest pair on.
    frames: VecDeque<FrameDetails>,
}

impl<R: 'static, T, F: Fn(&R) -> Result<T>> Pairs<R, F> {
    pub fn new(stream: Stream<R>, direction: Direction, convert: F) -> Self {
        Self { stream, direction, convert, frames: VecDeque::new() }
    }

    fn note(&mut self, number: u64, time: f64, damaged: bool) {
        let mut details = FrameDetails::default();
        (details.number, details.time, details.damaged) = (number, time, damaged);
        self.frames.push_back(details);
    }

    pub fn push_frame(&mut self, frame: &Frame) -> Result<()> {
        self.stream.push_frame(frame)?;
        self.note(frame.number, frame.time, frame.damaged);
        Ok(())
    }

    pub fn next(&mut self, has_ended: bool) -> Result<Option<(Label, T)>> {
        let result = if has_ended { self.stream.drain()? } else { self.stream.pull()? };
        let Some(result) = result else { return Ok(None) };
        let label = label(self.direction, self.frames[0], self.frames[1]);
        self.frames.pop_front();
        Ok(Some((label, (self.convert)(result)?)))
    }
}

impl<R, T, F> Stage for Pairs<R, F>
where
    R: 'static,
    Stream<R>: Send,
    T: for<'py> pyo3::IntoPyObject<'py> + Send + 'static,
    F: Fn(&R) -> Result<T> + Send,
{
    fn push(&mut self, frame: &mut Frame) -> Result<()> {
        self.push_frame(frame)
    }

    fn push_image(&mut self, image: &Image, (number, time): (u64, f64)) -> Result<()> {
        fn push<T: Sample>(image: &Image, stream: &mut Stream<impl Sized + 'static>) -> Result<()> {
            stream.push(&image.luma::<T>()?.plane())
        }
        by_sample!(image.format, push(image, &mut self.stream))?;
        self.note(number, time, false);
        Ok(())
    }

    fn pull(&mut self, has_ended: bool) -> Result<Option<Item>> {
        Ok(self.next(has_ended)?.map(item))
    }
}
