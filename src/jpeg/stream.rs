//! Pictures go in, and come out decoded in the same order.

use std::collections::VecDeque;
use std::fmt;
use std::sync::Arc;

use macroblock_core::{Backend, DeviceInfo, Error, Result, limits};
use macroblock_jpeg::{DecodeOptions, Encoded, Header};
use macroblock_threads::{Queue, Threads};

use super::device::Route;
use super::group::{Decoding, Group, MAX_GROUP};
use super::{EntropyPath, Image};
use crate::Engine;

/// Pictures beyond one for each thread, which keep the threads busy while the caller is.
const EXTRA_DELAY: usize = 4;
/// With more pixels than this in flight, `pull` waits. So large pictures shorten the delay.
const PIXELS_IN_FLIGHT: usize = 1 << 28;
/// Pictures for a device go in groups, so that about this many of those are in flight.
const GROUPS_IN_FLIGHT: usize = 5;
/// With fewer groups than this under way, a picture does not wait for company.
const BUSY_GROUPS: usize = 2;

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
    /// Pictures wait for their group to start, are in the queue, and then wait to be given out.
    waiting: Vec<Decoding>,
    queue: Queue<Group>,
    finished: VecDeque<Decoding>,
    /// The groups in the queue, and the size that the next is to have.
    running: usize,
    group_size: usize,
    spare_groups: Vec<Group>,
    first_number: u64,
    pushed: u64,
    pulled: u64,
    pixels_in_flight: usize,
    /// Pictures that have been given out, the latest last.
    spent: Vec<Decoding>,
    /// The backend of the latest picture that was given out.
    backend: Option<Arc<dyn Backend>>,
}

impl Engine {
    /// Opens a [`JpegStream`]. Its page has an example.
    ///
    /// # Errors
    /// The delay plus 2 is past [`limits::MAX_SLOTS`], or `options` fail their [check](DecodeOptions::validate).
    pub fn jpeg_stream(
        &self,
        options: &DecodeOptions,
        stream: &JpegStreamOptions,
    ) -> Result<JpegStream> {
        options.validate()?;
        let others = self.shared.threads.count() - 1;
        let delay = stream.delay.unwrap_or(others + EXTRA_DELAY.min(2 * others));
        limits::check_slots(delay.saturating_add(2))?;
        let threads = if delay == 0 { Threads::new(1) } else { self.shared.threads.clone() };
        Ok(JpegStream {
            engine: self.clone(),
            options: options.clone(),
            delay,
            waiting: Vec::new(),
            queue: Queue::parallel(&threads),
            finished: VecDeque::new(),
            running: 0,
            group_size: 1,
            spare_groups: Vec::new(),
            first_number: stream.first_number,
            pushed: 0,
            pulled: 0,
            pixels_in_flight: 0,
            spent: Vec::new(),
            backend: None,
        })
    }
}

impl JpegStream {
    /// The device that does the work. It changes if the stream falls back, or if a GPU turns out to
    /// be worth starting.
    pub fn device(&self) -> DeviceInfo {
        let first = || Route::of_picture(&self.engine, &self.options, 0).backend;
        self.backend.clone().unwrap_or_else(first).info().clone()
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
        let mut job = self.spent.pop().unwrap_or_default();
        job.picture.copy_from(picture)?;
        let pixels = Header::read(picture)
            .map_or(0, |header| header.width().saturating_mul(header.height()));
        job.pixels = pixels.min(self.options.max_pixels());
        self.pushed += 1;
        self.pixels_in_flight = self.pixels_in_flight.saturating_add(job.pixels);
        self.waiting.push(job);
        self.start_group();
        Ok(())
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

    /// Waits for the oldest picture, and exchanges it for `image` unless it failed.
    #[cfg(feature = "video")]
    pub(crate) fn swap_oldest(&mut self, image: &mut Image) -> Result<()> {
        let job = self.retire(true).ok_or_else(|| Error::invalid("no picture is in flight"))?;
        job.result.clone().map(|()| std::mem::swap(image, &mut job.image))
    }

    fn take(&mut self, wait: bool) -> Result<Option<&Image>> {
        let number = self.pulled.saturating_add(self.first_number);
        let Some(job) = self.retire(wait) else { return Ok(None) };
        job.result.clone().map_err(|error| error.context(format_args!("frame {number}")))?;
        Ok(Some(&job.image))
    }

    /// Starts the pictures that are waiting, unless more may join them at no loss.
    fn start_group(&mut self) {
        let enough = if self.running < BUSY_GROUPS { 1 } else { self.group_size };
        if self.waiting.len() >= enough {
            let new = || Group::new(&self.engine, &self.options);
            let mut group = self.spare_groups.pop().unwrap_or_else(new);
            group.members.append(&mut self.waiting);
            self.running += 1;
            self.queue.push(group);
        }
    }

    /// Takes the oldest group out of the queue, if it has finished.
    fn finish_group(&mut self, wait: bool) -> Option<()> {
        let mut group = if wait { self.queue.pop() } else { self.queue.try_pop() }?;
        let is_on_device =
            |own: &Decoding| own.result.is_ok() && own.image.report.entropy == EntropyPath::Device;
        self.group_size = match group.members.iter().all(is_on_device) {
            true => ((self.delay + 1) / GROUPS_IN_FLIGHT).clamp(1, MAX_GROUP),
            false => 1,
        };
        self.running -= 1;
        self.backend = group.backend.take().or(self.backend.take());
        self.finished.extend(group.members.drain(..));
        self.spare_groups.push(group);
        self.start_group();
        Some(())
    }

    fn retire(&mut self, wait: bool) -> Option<&mut Decoding> {
        if self.finished.is_empty() {
            self.finish_group(wait)?;
        }
        let job = self.finished.pop_front()?;
        self.pulled += 1;
        self.pixels_in_flight = self.pixels_in_flight.saturating_sub(job.pixels);
        self.spent.push(job);
        self.spent.last_mut()
    }
}

impl fmt::Debug for JpegStream {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "JpegStream({} of {} pictures given out)", self.pulled, self.pushed)
    }
}
