//! A clip whose frames are the caller's images.

use std::collections::VecDeque;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, PoisonError};

use macroblock::frame::Ratio;
use macroblock::video::{WriteOptions, Writer};
use macroblock::{PairFlow, PairMotion, Result, StreamOptions};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::PyDict;

use super::analysis::{Analyzing, Survey};
use super::frames::{Frames, Sink};
use super::job::Job;
use super::pairs::Pairs;
use super::{Item, Stage, item};
use crate::engine::{Engine, Open};
use crate::errors::invalid;
use crate::field::Field;
use crate::flow::FlowArrays;
use crate::image::{Image, Meaning};
use crate::keywords::Keywords;
use crate::pixels::Form;
use crate::process::PerProcess;
use crate::worker::call;

const USUAL_RATE: Ratio = Ratio::new(25, 1).unwrap();

#[pyclass(frozen, module = "macroblock._native")]
pub struct Pusher(PerProcess<Shared>);

struct Shared {
    /// It is locked only without the GIL, since work that was interrupted may still hold it.
    state: Arc<Mutex<Option<State>>>,
    meaning: Meaning,
    /// A guess at the time for each pixel.
    pixel_seconds: f64,
    /// Those of a frame.
    pixels: AtomicUsize,
    writes_file: bool,
    is_closed: AtomicBool,
}

struct State {
    open: Open,
    job: Job,
    rate: Ratio,
    stream: StreamOptions,
    /// The first frame opens it, and this describes that frame.
    stage: Option<(Box<dyn Stage>, String)>,
    facts: VecDeque<Item>,
    pushed: u64,
}

#[derive(IntoPyObject)]
struct Opening {
    size: (usize, usize),
    bit_depth: u32,
    frame_rate: (u32, u32),
}

impl State {
    fn open(&mut self, first: &Image) -> Result<Box<dyn Stage>> {
        let (open, format, stream) = (self.open.clone(), first.format, self.stream.clone());
        let (engine, mut rate) = (&self.open.engine, self.rate);
        let stage: Box<dyn Stage> = match self.job.clone() {
            Job::Motion(options, direction) => {
                let stream =
                    engine.motion_stream(format, &options, &stream.with_direction(direction))?;
                let convert =
                    move |pair: &PairMotion| Ok(Field::of(pair.field.clone(), options.metric()));
                Box::new(Pairs::new(stream, direction, convert))
            }
            Job::Flow(options, direction) => {
                let stream =
                    engine.flow_stream(format, &options, &stream.with_direction(direction))?;
                let convert = move |pair: &PairFlow| FlowArrays::of(&open, &pair.flow);
                Box::new(Pairs::new(stream, direction, convert))
            }
            Job::Analysis(job) => Box::new(Analyzing::new(&open, *job, (format, rate), &stream)?),
            Job::Survey(region) => Box::new(Survey::new(*first.luma_frame(None)?.layout(), region)),
            Job::Frames(..) if first.channels == Some(4) => {
                let given = first.describe();
                return Err(invalid(format!(
                    "frame 0 is {given}, but its alpha would be lost: give grey or three channels"
                )));
            }
            Job::Frames(filtering, destination) => {
                let layout = *first.frame(None)?.layout();
                let filter =
                    filtering.map(|job| engine.filter(layout, rate, job, &stream)).transpose()?;
                rate = filter.as_ref().map_or(rate, |filter| filter.frame_rate());
                let sink = match destination {
                    Some(to) => {
                        let options = to.options(WriteOptions::new().with_frame_rate(rate));
                        Sink::File(Some(Box::new(Writer::create(&to.path, &options)?)))
                    }
                    None => Sink::Arrays(Form::AsGiven {
                        channels: first.channels,
                        is_bgr: first.is_bgr,
                    }),
                };
                Box::new(Frames::new(filter, sink))
            }
        };
        let (size, bit_depth) = ((format.width(), format.height()), format.bit_depth());
        self.facts.push_back(item(Opening { size, bit_depth, frame_rate: rate.terms() }));
        Ok(stage)
    }

    fn push(&mut self, image: &Image) -> Result<()> {
        let (number, own) = (self.pushed, image.describe());
        if self.stage.is_none() {
            self.stage = Some((self.open(image)?, own.clone()));
        }
        let Some((stage, first)) = &mut self.stage else { return Ok(()) };
        if own != *first {
            return Err(invalid(format!("frame {number} is {own}, but the first is {first}")));
        }
        self.pushed += 1;
        let (frames, seconds) = self.rate.terms();
        stage.push_image(image, (number, number as f64 * f64::from(seconds) / f64::from(frames)))
    }

    fn pull(&mut self, has_ended: bool) -> Result<Option<Item>> {
        match (self.facts.pop_front(), &mut self.stage, &self.job) {
            (None, Some((stage, _)), _) => stage.pull(has_ended),
            (None, None, Job::Frames(_, Some(to))) if has_ended => {
                Err(invalid("there is no frame to write").context(to.path.display()))
            }
            (fact, ..) => Ok(fact),
        }
    }
}

/// Some items, and whether more may be due.
type Due = (Vec<Py<PyAny>>, bool);

impl Shared {
    /// The usual frame gives one item, and so takes one call.
    fn advance(&self, py: Python<'_>, image: Option<Image>, has_ended: bool) -> PyResult<Due> {
        const MOST_ITEMS: usize = 2;
        if self.is_closed.load(Ordering::SeqCst) {
            return Ok(Due::default());
        }
        let (state, pixels) = (Arc::clone(&self.state), self.pixels.load(Ordering::Relaxed));
        let items: Vec<Item> = call(py, pixels as f64 * self.pixel_seconds, move || {
            let mut state = state.lock().unwrap_or_else(PoisonError::into_inner);
            let Some(state) = state.as_mut() else { return Ok(Vec::new()) };
            image.iter().try_for_each(|image| state.push(image))?;
            std::iter::from_fn(|| state.pull(has_ended).transpose()).take(MOST_ITEMS).collect()
        })?;
        let has_more = items.len() == MOST_ITEMS;
        Ok((items.into_iter().map(|item| item(py)).collect::<PyResult<_>>()?, has_more))
    }
}

#[pymethods]
impl Pusher {
    #[new]
    fn new(
        engine: &Engine,
        job: &str,
        expected_frames: Option<u64>,
        options: &Bound<'_, PyDict>,
    ) -> PyResult<Self> {
        let (py, mut keywords) = (options.py(), Keywords::new(options)?);
        let (job, meaning) = (Job::take(job, &mut keywords)?, Meaning::take(&mut keywords)?);
        let rate = keywords.take("frame_rate")?.unwrap_or(USUAL_RATE);
        let stream = keywords.set(StreamOptions::new(), "delay", StreamOptions::with_delay)?;
        let stream = expected_frames.into_iter().fold(stream, StreamOptions::with_expected_frames);
        keywords.finish()?;
        if matches!(job, Job::Frames(None, None)) {
            return Err(PyValueError::new_err("frames that are arrays need not be read"));
        }
        let open = engine.get(py)?;
        let pixel_seconds = open.seconds(1, job.nanoseconds());
        let (writes_file, is_closed) =
            (matches!(job, Job::Frames(_, Some(_))), AtomicBool::new(false));
        let state =
            State { open, job, rate, stream, stage: None, facts: VecDeque::new(), pushed: 0 };
        let state = Arc::new(Mutex::new(Some(state)));
        Ok(Self(PerProcess::new(Shared {
            state,
            meaning,
            pixel_seconds,
            pixels: AtomicUsize::new(0),
            writes_file,
            is_closed,
        })))
    }

    /// Takes the next frame, and gives what is then due.
    fn push(&self, frame: &Bound<'_, PyAny>) -> PyResult<Due> {
        let shared = self.0.require()?;
        let image = Image::new(frame, "a frame", shared.meaning)?;
        shared.pixels.store(image.area(), Ordering::Relaxed);
        shared.advance(frame.py(), Some(image), false)
    }

    /// Gives more of what is due.
    fn pull(&self, py: Python<'_>, has_ended: bool) -> PyResult<Due> {
        self.0.require()?.advance(py, None, has_ended)
    }

    /// It waits for a frame that is being worked on only if a half-written file would be left.
    fn close(&self, py: Python<'_>) {
        let Some(shared) = self.0.get() else { return };
        shared.is_closed.store(true, Ordering::SeqCst);
        py.detach(|| {
            let state = match shared.writes_file {
                true => Some(shared.state.lock().unwrap_or_else(PoisonError::into_inner)),
                false => shared.state.try_lock().ok(),
            };
            drop(state.and_then(|mut state| state.take()));
        });
    }
}
