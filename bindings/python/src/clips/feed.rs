//! A clip from a file, a folder or a URL. It is read and worked on by a thread of its own.

use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use macroblock::jpeg::DecodeOptions;
use macroblock::video::{Output, ReadOptions, Reader, Samples, Source, Writer};
use macroblock::{
    Direction, Error, ErrorKind, Frame, FrameFormat, PairFlow, PairMotion, Result, Stream,
    StreamOptions,
};
use pyo3::prelude::*;
use pyo3::types::PyDict;

use super::analysis::{Analyzing, Survey};
use super::frames::{Frames, Sink, Unfinished};
use super::job::{Destination, Filtering, Job};
use super::pairs::label;
use super::{Item, Stage, fact, item};
use crate::engine::{Engine, Open};
use crate::field::Field;
use crate::flow::FlowArrays;
use crate::keywords::Keywords;
use crate::pixels::Form;
use crate::process::PerProcess;
use crate::worker::{Sender, Worker};
use crate::{options, warnings};

/// The number of threads that have a file half written.
static WRITING: AtomicUsize = AtomicUsize::new(0);

#[pyclass(frozen, module = "macroblock._native")]
pub struct Feed(PerProcess<Worker<Item>>);

#[derive(IntoPyObject)]
struct Opening {
    size: (usize, usize),
    bit_depth: u32,
    frame_rate: (u32, u32),
    expected_frames: Option<u64>,
}

/// The thread's side of a feed.
struct Run<'a> {
    open: Open,
    reader: Reader,
    sender: &'a Sender<Item>,
    counts_frames: bool,
}

#[pymethods]
impl Feed {
    /// The first item has the facts of the open clip.
    #[new]
    fn new(
        engine: &Engine,
        job: &str,
        paths: Vec<PathBuf>,
        counts_frames: bool,
        options: &Bound<'_, PyDict>,
    ) -> PyResult<Self> {
        let (py, mut keywords) = (options.py(), Keywords::new(options)?);
        let job = Job::take(job, &mut keywords)?;
        let form = match job {
            Job::Frames(_, None) => Form::take(&mut keywords)?,
            _ => Form::Luma,
        };
        let reading = read_options(&job, form, &mut keywords)?;
        keywords.finish()?;
        let open = engine.get(py)?;
        let worker = Worker::start(move |sender| {
            let reading = reading.with_stop(Arc::clone(&sender.stop));
            let reader = Reader::new(&Source::of_all(&paths)?, &open.engine, &reading)?;
            Run { open, reader, sender, counts_frames }.all(job, form)
        });
        Ok(Self(PerProcess::new(worker?)))
    }

    /// Waits for the next item. There is none at the end.
    fn pull(&self, py: Python<'_>) -> PyResult<Option<Py<PyAny>>> {
        self.0.require()?.next(py)?.map(|item| item(py)).transpose()
    }

    fn close(&self, py: Python<'_>) {
        self.0.get().inspect(|worker| worker.close(py));
    }
}

/// For the end of the interpreter, which a slow frame may outlast.
#[pyfunction]
pub fn discard_unfinished() {
    if WRITING.load(Ordering::SeqCst) > 0 {
        Output::discard_all();
    }
}

fn read_options(job: &Job, form: Form, keywords: &mut Keywords<'_>) -> PyResult<ReadOptions> {
    let options = options::read(keywords)?;
    Ok(match job {
        Job::Frames(_, Some(to)) => options.with_repeats(true).for_output(&to.path),
        Job::Frames(Some(_), None) => options.with_repeats(true),
        Job::Frames(None, None) => {
            let framing = options::framing(keywords, DecodeOptions::new())?;
            options.with_samples(form.samples()).with_jpeg(framing)
        }
        Job::Survey(_) => options.with_samples(Samples::Luma).with_own_sizes(true),
        _ => options.with_samples(Samples::Luma),
    })
}

impl<'a> Run<'a> {
    fn all(mut self, job: Job, form: Form) -> Result<()> {
        let (open, layout, rate) =
            (self.open.clone(), *self.reader.layout(), self.reader.frame_rate());
        let engine = &open.engine;
        match job {
            Job::Motion(options, direction) => self.pairs(
                direction,
                |format, stream| engine.motion_stream(format, &options, stream),
                |pair: &PairMotion| Ok(Field::of(pair.field.clone(), options.metric())),
            ),
            Job::Flow(options, direction) => self.pairs(
                direction,
                |format, stream| engine.flow_stream(format, &options, stream),
                |pair: &PairFlow| FlowArrays::of(&open, &pair.flow),
            ),
            Job::Analysis(analysis) => {
                let needs_pair = analysis.search.is_some();
                let stage = Analyzing::new(&open, *analysis, (layout.format, rate), &self.pacing());
                let frames =
                    self.stage(&mut stage.map_err(|error| self.named(error))?, rate.terms())?;
                if needs_pair { self.check_pairs(frames.saturating_sub(1)) } else { Ok(()) }
            }
            Job::Survey(region) => {
                self.stage(&mut Survey::new(layout, region), rate.terms()).map(drop)
            }
            Job::Frames(Some(filtering), Some(destination)) => {
                WRITING.fetch_add(1, Ordering::SeqCst);
                let outcome = self.write(filtering, &destination);
                WRITING.fetch_sub(1, Ordering::SeqCst);
                return outcome;
            }
            Job::Frames(filtering, _) => {
                let filter =
                    filtering.map(|job| engine.filter_for(&self.reader, job)).transpose()?;
                let rate = filter.as_ref().map_or(rate, |filter| filter.frame_rate());
                self.stage(&mut Frames::new(filter, Sink::Arrays(form)), rate.terms()).map(drop)
            }
        }?;
        self.report_damage()
    }

    fn named(&self, error: Error) -> Error {
        error.context(self.reader.source())
    }

    fn pacing(&self) -> StreamOptions {
        let expected = self.reader.expected_frames().into_iter();
        let options = expected.fold(StreamOptions::new(), StreamOptions::with_expected_frames);
        if self.reader.is_live() { options.with_delay(0) } else { options }
    }

    fn opening(&self, frame_rate: (u32, u32)) -> Item {
        let (format, expected_frames) =
            (self.reader.layout().format, self.reader.expected_frames());
        let (size, bit_depth) = ((format.width(), format.height()), format.bit_depth());
        item(Opening { size, bit_depth, frame_rate, expected_frames })
    }

    /// What to call for each frame that is read. It fails once nobody wants more.
    fn counter(&self) -> impl Fn() -> Result<()> + use<'a> {
        let (sender, counts_frames) = (self.sender, self.counts_frames);
        move || if counts_frames { sender.send(item(1)) } else { sender.check() }
    }

    fn check_pairs(&self, pairs: u64) -> Result<()> {
        if pairs == 0 {
            let problem = "it has only one frame: motion needs a video, or a second image";
            return Err(self.named(Error::new(ErrorKind::InvalidData, problem)));
        }
        Ok(())
    }

    fn report_damage(&self) -> Result<()> {
        let damage = self.reader.damage();
        if !damage.is_empty() {
            warnings::damage(format!("{}: {damage}", self.reader.source()));
        }
        let counts = (damage.lost, damage.damaged, damage.is_incomplete, damage.to_string());
        self.sender.send(fact("damage", counts))
    }

    fn pairs<R: 'static, T: for<'py> IntoPyObject<'py> + Send + 'static>(
        &mut self,
        direction: Direction,
        open: impl Fn(FrameFormat, &StreamOptions) -> Result<Stream<R>>,
        convert: impl Fn(&R) -> Result<T>,
    ) -> Result<()> {
        let (sender, count, mut found) = (self.sender, self.counter(), 0);
        let opening = self.opening(self.reader.frame_rate().terms());
        let open = |format, stream: &StreamOptions| {
            open(format, &stream.clone().with_direction(direction))
        };
        let mut pairs = self.reader.pairs(open)?.without_luma();
        sender.send(opening).and_then(|()| count())?;
        while let Some(pair) = pairs.next_pair()? {
            let label = label(direction, pair.earlier.details, pair.later.details);
            count().and_then(|()| sender.send(item((label, convert(pair.result)?))))?;
            found += 1;
        }
        drop(pairs);
        self.check_pairs(found)
    }

    /// Gives every frame to `stage`, and returns their number. If the input fails, what was found
    /// before the fault is still delivered.
    fn stage(&mut self, stage: &mut dyn Stage, frame_rate: (u32, u32)) -> Result<u64> {
        let (sender, count, source) = (self.sender, self.counter(), self.reader.source().clone());
        let named = |error: Error| error.context(&source);
        sender.send(self.opening(frame_rate))?;
        let (mut frame, mut frames) = (Frame::new(*self.reader.layout())?, 0);
        loop {
            let ending = match self.reader.next_frame_into(&mut frame) {
                Ok(true) => {
                    stage.push(&mut frame).map_err(named)?;
                    count()?;
                    None
                }
                ended => Some(ended.map(drop)),
            };
            while let Some(item) = stage.pull(ending.is_some()).map_err(named)? {
                sender.send(item)?;
            }
            match ending {
                Some(outcome) => return outcome.map(|()| frames),
                None => frames += 1,
            }
        }
    }

    fn write(&mut self, filtering: Filtering, destination: &Destination) -> Result<()> {
        let mut filter = self.open.engine.filter_for(&self.reader, filtering)?;
        let options = destination.options(filter.write_options(&self.reader));
        let (mut writer, count) = (Writer::create(&destination.path, &options)?, self.counter());
        self.sender.send(self.opening(filter.frame_rate().terms()))?;
        filter.run(&mut self.reader, &mut writer, count)?;
        self.report_damage()?;
        self.sender.send(item(Unfinished::of(writer)?))
    }
}
