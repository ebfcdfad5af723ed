//! Frames on their way, through a filter or none, to arrays or to a file.

use std::sync::{Mutex, PoisonError};

use macroblock::filter::Filter;
use macroblock::video::{Output, Writer};
use macroblock::{Frame, Result};
use pyo3::prelude::*;

use super::{Item, Stage, item};
use crate::image::Image;
use crate::pixels::Form;
use crate::process::PerProcess;
use crate::worker::call_here;

/// A whole file that is not yet under its name. An interrupt also ends ffmpeg, and so the input, so
/// only Python can tell that the file is all that was wanted.
#[pyclass(frozen, module = "macroblock._native")]
pub struct Unfinished(PerProcess<Mutex<Option<Output>>>);

impl Unfinished {
    pub fn of(writer: Writer) -> Result<Self> {
        Ok(Self(PerProcess::new(Mutex::new(writer.close()?))))
    }

    fn take(&self) -> Option<Output> {
        self.0.get()?.lock().unwrap_or_else(PoisonError::into_inner).take()
    }
}

#[pymethods]
impl Unfinished {
    fn finish(&self, py: Python<'_>) -> PyResult<()> {
        let output = self.take();
        call_here(py, || output.map_or(Ok(()), Output::finish))
    }

    fn discard(&self) {
        self.take();
    }
}

pub enum Sink {
    /// Each frame becomes a tuple of its array, its number, its time and whether it is damaged.
    Arrays(Form),
    /// The writer is gone once it is closed.
    File(Option<Box<Writer>>),
}

impl Sink {
    fn take(&mut self, frame: &Frame) -> Result<Option<Item>> {
        match self {
            Self::Arrays(form) => {
                Ok(Some(item((form.array(frame)?, frame.number, frame.time, frame.damaged))))
            }
            Self::File(writer) => {
                writer.iter_mut().try_for_each(|it| it.write(frame)).map(|()| None)
            }
        }
    }
}

pub struct Frames {
    filter: Option<Filter>,
    sink: Sink,
    latest: Option<Item>,
    spare: Option<Frame>,
}

impl Frames {
    pub fn new(filter: Option<Filter>, sink: Sink) -> Self {
        Self { filter, sink, latest: None, spare: None }
    }
}

impl Stage for Frames {
    fn push(&mut self, frame: &mut Frame) -> Result<()> {
        match &mut self.filter {
            Some(filter) => filter.push(frame),
            None => self.sink.take(frame).map(|made| self.latest = made),
        }
    }

    fn push_image(&mut self, image: &Image, place: (u64, f64)) -> Result<()> {
        let mut frame = image.frame(self.spare.take())?;
        (frame.number, frame.time) = place;
        self.push(&mut frame).map(|()| self.spare = Some(frame))
    }

    fn pull(&mut self, has_ended: bool) -> Result<Option<Item>> {
        if let Some(filter) = &mut self.filter
            && let Some(frame) = if has_ended { filter.drain()? } else { filter.pull()? }
        {
            // A frame that went to a file gives "no more frames read", so that the caller can stop.
            return Ok(Some(self.sink.take(frame)?.unwrap_or_else(|| item(0))));
        }
        match &mut self.sink {
            Sink::File(writer) if has_ended => {
                writer.take().map(|writer| Unfinished::of(*writer).map(item)).transpose()
            }
            _ => Ok(self.latest.take()),
        }
    }
}
