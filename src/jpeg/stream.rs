//! Pictures go in, and come out decoded in the same order.

use std::fmt;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::mpsc::{Receiver, SyncSender, sync_channel};
use std::sync::{Arc, Mutex, PoisonError};
use std::thread::{self, JoinHandle};

use macroblock_core::memory::refill;
use macroblock_core::{DeviceInfo, Error, Result, limits};
use macroblock_jpeg::{DecodeOptions, Encoded, FieldOrder, Header};

use super::Image;
use super::device::first_backend;
use super::session::Session;
use crate::Engine;

/// Pictures beyond one for each thread, which keep the threads busy while the caller is.
const EXTRA_DELAY: usize = 4;
/// With more pixels than this in flight, `pull` waits. So large pictures shorten the delay.
const PIXELS_IN_FLIGHT: usize = 1 << 28;

/// A picture on its way, in memory that later pictures reuse.
struct Job {
    number: u64,
    data: Vec<u8>,
    fields: Option<(usize, FieldOrder)>,
    pixels: usize,
    image: Image,
    /// A backend from elsewhere may panic, which is passed on to the caller.
    result: thread::Result<Result<()>>,
}

impl Job {
    fn run(&mut self, engine: &Engine, session: &mut Session, options: &DecodeOptions) {
        let picture = Encoded::from_parts(&self.data, self.fields);
        let decode = || session.decode_image(engine, picture, options, &mut self.image);
        self.result = catch_unwind(AssertUnwindSafe(decode));
    }
}

/// The threads of a stream. They are its own, since a pool would allocate for each job.
struct Workers {
    jobs: SyncSender<Job>,
    waiting: Arc<Mutex<Receiver<Job>>>,
    finished: (SyncSender<Job>, Receiver<Job>),
    threads: Vec<JoinHandle<()>>,
}

impl Workers {
    fn new(capacity: usize) -> Self {
        let (jobs, waiting) = sync_channel(capacity);
        let waiting = Arc::new(Mutex::new(waiting));
        Self { jobs, waiting, finished: sync_channel(capacity), threads: Vec::new() }
    }

    /// Starts one more thread, where that is possible.
    fn hire(&mut self, engine: &Engine, options: &DecodeOptions) {
        let (engine, options) = (engine.clone(), options.clone());
        let (waiting, finished) = (Arc::clone(&self.waiting), self.finished.0.clone());
        let next = move || waiting.lock().unwrap_or_else(PoisonError::into_inner).recv();
        let thread = thread::Builder::new().name("macroblock-jpeg".to_owned()).spawn(move || {
            let mut session = Session::default();
            while let Ok(mut job) = next() {
                job.run(&engine, &mut session, &options);
                if finished.send(job).is_err() {
                    break;
                }
            }
        });
        self.threads.extend(thread);
    }

    /// No thread may be inside a driver when the program ends.
    fn dismiss(self) {
        drop((self.jobs, self.finished));
        self.threads.into_iter().for_each(|thread| drop(thread.join()));
    }
}

/// The options of a [`JpegStream`].
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct JpegStreamOptions {
    delay: Option<usize>,
    first_number: u64,
}

impl JpegStreamOptions {
    /// The delay that keeps the engine's threads busy.
    pub fn new() -> Self {
        Self::default()
    }

    /// Sets how many pictures [`JpegStream::pull`] may leave in flight. 0 gives each picture at
    /// once, for live video; more is faster.
    #[must_use]
    pub fn with_delay(self, delay: usize) -> Self {
        Self { delay: Some(delay), ..self }
    }

    /// Sets the number that errors give the first picture, for a stream that starts in mid-clip.
    #[must_use]
    pub fn with_first_number(self, first_number: u64) -> Self {
        Self { first_number, ..self }
    }
}

/// Decodes pictures on all of the engine's threads, and gives them out in order. Each may have a
/// size of its own, and one that fails does not stop the others.
///
/// ```
/// use macroblock::Engine;
/// use macroblock::jpeg::{DecodeOptions, JpegStreamOptions, MjpegReader};
///
/// # let video = [10, 20, 30].map(|level| macroblock_testkit::flat_jpeg(24, 16, level)).concat();
/// let options = DecodeOptions::new();
/// let mut reader = MjpegReader::new(&video[..], &options)?;
/// let mut stream = Engine::new().jpeg_stream(&options, &JpegStreamOptions::new())?;
/// let mut seen = Vec::new();
/// while let Some(frame) = reader.next_frame()? {
///     stream.push(frame)?;
///     if let Some(image) = stream.pull()? {
///         seen.push(image.data()[0]);
///     }
/// }
/// while let Some(image) = stream.drain()? {
///     seen.push(image.data()[0]);
/// }
/// assert_eq!(seen, [10, 20, 30]);
/// # Ok::<(), macroblock::Error>(())
/// ```
pub struct JpegStream {
    engine: Engine,
    options: DecodeOptions,
    delay: usize,
    workers: Option<Workers>,
    /// For pictures that are decoded on the caller's thread.
    session: Session,
    first_number: u64,
    pushed: u64,
    pulled: u64,
    pixels_in_flight: usize,
    /// Jobs that have finished, in any order.
    finished: Vec<Job>,
    /// Jobs that have been given out, the latest last.
    spent: Vec<Job>,
}

impl Engine {
    /// Opens a [`JpegStream`]. Its page has an example.
    ///
    /// # Errors
    /// The delay plus 2 is past [`limits::MAX_SLOTS`].
    pub fn jpeg_stream(
        &self,
        options: &DecodeOptions,
        stream: &JpegStreamOptions,
    ) -> Result<JpegStream> {
        let others = self.shared.threads.count() - 1;
        let delay = stream.delay.unwrap_or(others + EXTRA_DELAY.min(2 * others));
        limits::check_slots(delay.saturating_add(2))?;
        Ok(JpegStream {
            engine: self.clone(),
            options: options.clone(),
            delay,
            workers: None,
            session: Session::default(),
            first_number: stream.first_number,
            pushed: 0,
            pulled: 0,
            pixels_in_flight: 0,
            finished: Vec::new(),
            spent: Vec::new(),
        })
    }
}

impl JpegStream {
    /// The device that does the work. It changes if the stream falls back.
    pub fn device(&self) -> DeviceInfo {
        first_backend(&self.engine, &self.options, 0).info().clone()
    }

    /// Whether another picture may be pushed before [`pull`](Self::pull) would wait.
    pub fn has_room(&self) -> bool {
        self.in_flight() <= self.delay && self.pixels_in_flight <= PIXELS_IN_FLIGHT
    }

    /// How many pictures [`pull`](Self::pull) may leave in flight.
    pub fn delay(&self) -> usize {
        self.delay
    }

    /// How many pictures have been pushed and not yet given out.
    pub fn in_flight(&self) -> usize {
        (self.pushed - self.pulled) as usize
    }

    /// Copies the next picture, and starts to decode it. Call [`pull`](Self::pull) after each one.
    ///
    /// # Errors
    /// A picture is waiting to be pulled, or memory ran out. Faults of the picture come from `pull`.
    pub fn push<'a>(&mut self, picture: impl Into<Encoded<'a>>) -> Result<()> {
        if self.in_flight() > self.delay {
            let message = "the stream is full: pull a picture before pushing another";
            return Err(Error::invalid(message));
        }
        let picture = picture.into();
        let (mut data, image) = match self.spent.pop() {
            Some(job) => (job.data, job.image),
            None => (Vec::new(), Image::empty()),
        };
        refill(&mut data, picture.data().iter().copied())?;
        let pixels = Header::read(picture)
            .map_or(0, |header| header.width().saturating_mul(header.height()));
        let (number, pixels) = (self.pushed, pixels.min(self.options.max_pixels()));
        self.start(Job {
            number,
            data,
            fields: picture.fields(),
            pixels,
            image,
            result: Ok(Ok(())),
        });
        self.pushed += 1;
        self.pixels_in_flight = self.pixels_in_flight.saturating_add(pixels);
        Ok(())
    }

    fn start(&mut self, mut job: Job) {
        if self.delay > 0 {
            let wanted = self.engine.shared.threads.count().min(self.in_flight() + 1);
            let workers = self.workers.get_or_insert_with(|| Workers::new(self.delay + 1));
            if workers.threads.len() < wanted {
                workers.hire(&self.engine, &self.options);
            }
            if !workers.threads.is_empty() {
                match workers.jobs.send(job) {
                    Ok(()) => return,
                    Err(refused) => job = refused.0,
                }
            }
        }
        job.run(&self.engine, &mut self.session, &self.options);
        self.finished.push(job);
    }

    /// The oldest picture if it is ready. If more than [`delay`](Self::delay) pictures are in
    /// flight, or very large ones, this waits for it.
    ///
    /// # Errors
    /// The oldest picture failed, as in [`Engine::decode_jpeg`]. The message starts with its number,
    /// from 0, and the stream goes on with the next.
    pub fn pull(&mut self) -> Result<Option<&Image>> {
        self.take(!self.has_room())
    }

    /// Waits for the oldest picture if any is in flight. More may be pushed afterwards.
    ///
    /// # Errors
    /// As for [`pull`](Self::pull).
    pub fn drain(&mut self) -> Result<Option<&Image>> {
        self.take(self.in_flight() > 0)
    }

    fn take(&mut self, wait: bool) -> Result<Option<&Image>> {
        let mut job = loop {
            if let Some(index) = self.finished.iter().position(|job| job.number == self.pulled) {
                break self.finished.swap_remove(index);
            }
            let Some(Workers { finished: (_, finished), .. }) = &self.workers else {
                return Ok(None);
            };
            match if wait { finished.recv().ok() } else { finished.try_recv().ok() } {
                Some(job) => self.finished.push(job),
                None => return Ok(None),
            }
        };
        self.pulled += 1;
        self.pixels_in_flight = self.pixels_in_flight.saturating_sub(job.pixels);
        let (number, result) = (
            job.number.saturating_add(self.first_number),
            std::mem::replace(&mut job.result, Ok(Ok(()))),
        );
        self.spent.push(job);
        let result = result.unwrap_or_else(|panic| resume_unwind(panic));
        result.map_err(|error| error.context(format_args!("frame {number}")))?;
        Ok(self.spent.last().map(|job| &job.image))
    }
}

impl Drop for JpegStream {
    fn drop(&mut self) {
        self.workers.take().into_iter().for_each(Workers::dismiss);
    }
}

impl fmt::Debug for JpegStream {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "JpegStream({} of {} pictures given out)", self.pulled, self.pushed)
    }
}
