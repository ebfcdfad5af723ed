//! Motion through a clip: frames go in, fields come out in order.

#[cfg(feature = "jpeg")]
mod jpeg;
mod ring;

use std::fmt;
use std::sync::Arc;

use macroblock_core::motion::{MotionField, MotionOptions, MotionVector};
use macroblock_core::{
    Backend, BackendKind, DeviceInfo, DeviceType, Error, FrameFormat, Plane, PlaneMut, Result,
    Sample, limits,
};

use self::ring::Ring;
use super::session::search_work;
use crate::Engine;
use crate::device_planes::{check_size, stage, upload};

/// The default delay holds no more than this many bytes of frames.
const DEFAULT_FRAME_BYTES: usize = 40 << 20;
/// The default delay on a GPU, and the longest default on the host.
const DEFAULT_DELAY: usize = 15;

/// Which of two neighbouring frames is cut into blocks.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Direction {
    /// Each frame is matched against the one before it, as an encoder does.
    #[default]
    Backward,
    /// Each frame is matched against the one after it, as optical flow is.
    Forward,
}

/// The options of a [`MotionStream`].
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct StreamOptions {
    direction: Direction,
    delay: Option<usize>,
    expected_frames: Option<u64>,
}

impl StreamOptions {
    /// Backward fields, with the delay that keeps the device busy.
    pub fn new() -> Self {
        Self::default()
    }

    /// Chooses which frame of each pair is cut into blocks.
    #[must_use]
    pub fn with_direction(self, direction: Direction) -> Self {
        Self { direction, ..self }
    }

    /// Sets how many pairs [`MotionStream::pull`] leaves in flight. 0 gives each field at once,
    /// for live video; more is faster. The fields are the same either way.
    #[must_use]
    pub fn with_delay(self, delay: usize) -> Self {
        Self { delay: Some(delay), ..self }
    }

    /// Says about how many frames will come, so that a short clip does not wait for a GPU to
    /// start. It is only a hint: any number may be pushed.
    #[must_use]
    pub fn with_expected_frames(self, frames: u64) -> Self {
        Self { expected_frames: Some(frames), ..self }
    }
}

/// The motion between two neighbouring frames of a stream.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct PairMotion {
    /// The frame that was cut into blocks, counted from 0.
    pub current: u64,
    /// The frame in which they were looked for.
    pub reference: u64,
    /// The result.
    pub field: MotionField,
}

/// Searches each pair of neighbouring frames. Each frame is uploaded once, and transfers overlap
/// with the searches of earlier frames.
///
/// ```
/// use macroblock::{Engine, FrameFormat, MotionOptions, PlaneBuf, StreamOptions};
///
/// let format = FrameFormat::new(64, 48, 8)?;
/// let mut stream = Engine::new().motion_stream(format, &MotionOptions::new(), &StreamOptions::new())?;
/// let mut seen = Vec::new();
/// for time in 0..4 {
///     stream.push(&PlaneBuf::from_fn(64, 48, |x, y| ((x + time) * y) as u8)?.as_plane())?;
///     if let Some(pair) = stream.pull()? {
///         seen.push(pair.current);
///     }
/// }
/// while let Some(pair) = stream.drain()? {
///     seen.push(pair.current);
/// }
/// assert_eq!(seen, [1, 2, 3]);
/// # Ok::<(), macroblock::Error>(())
/// ```
pub struct MotionStream {
    engine: Engine,
    format: FrameFormat,
    options: MotionOptions,
    direction: Direction,
    ring: Ring,
    /// Frames so far. Pair `n` is made of frames `n` and `n + 1`.
    pushed: u64,
    /// Pairs that have been handed out.
    pulled: u64,
    /// The packed predictors for pairs to come, and for the pair in each slot.
    next_predictors: Vec<u32>,
    predictors: Vec<Vec<u32>>,
    #[cfg(feature = "jpeg")]
    compressed: Vec<jpeg::Compressed>,
    result: PairMotion,
}

impl Engine {
    /// Opens a [`MotionStream`] for frames of `format`. Its page has an example.
    ///
    /// # Errors
    /// The options are not valid, the delay plus 2 is past [`limits::MAX_SLOTS`], or the device
    /// fails with no fallback.
    pub fn motion_stream(
        &self,
        format: FrameFormat,
        options: &MotionOptions,
        stream: &StreamOptions,
    ) -> Result<MotionStream> {
        options.validate()?;
        let long = stream.expected_frames.is_none_or(|frames| frames > 2);
        let work = search_work(format, options, long);
        let work = self.shared.selector.lasting(work, stream.expected_frames);
        let ring = self.shared.selector.run(work, |backend| {
            let usual = if long { self.default_delay(backend.info(), format) } else { 0 };
            let delay = stream.delay.unwrap_or(usual);
            let slots = delay.saturating_add(2);
            limits::check_slots(slots)?;
            Ring::open(self, backend, format, options, slots)
        })?;
        Ok(MotionStream {
            engine: self.clone(),
            format,
            options: options.clone(),
            direction: stream.direction,
            pushed: 0,
            pulled: 0,
            next_predictors: Vec::new(),
            predictors: vec![Vec::new(); ring.frames.count()],
            #[cfg(feature = "jpeg")]
            compressed: Vec::new(),
            result: PairMotion::default(),
            ring,
        })
    }

    fn default_delay(&self, device: &DeviceInfo, format: FrameFormat) -> usize {
        let useful = match device.backend {
            BackendKind::Scalar => 0,
            BackendKind::Cpu => match self.shared.threads.count() {
                1 => 0,
                // A pair for each thread, in each half of the ring.
                threads => DEFAULT_DELAY.min(2 * threads - 1),
            },
            _ => DEFAULT_DELAY,
        };
        let frame_bytes = format.width() * format.height() * format.element().bytes();
        useful.min((DEFAULT_FRAME_BYTES / frame_bytes).max(1))
    }
}

impl MotionStream {
    /// The device that is doing the work. It changes if the stream falls back.
    pub fn device(&self) -> &DeviceInfo {
        self.ring.session.backend.info()
    }

    /// How many pairs [`pull`](Self::pull) leaves in flight.
    pub fn delay(&self) -> usize {
        self.ring.frames.count() - 2
    }

    /// Sets the predictors of the pairs that later frames complete; `None` means all zero.
    /// See [`Engine::estimate_motion_into`].
    ///
    /// # Errors
    /// The predictors are too few, too many or too long.
    pub fn set_predictors(&mut self, predictors: Option<&[MotionVector]>) -> Result<()> {
        let Some(predictors) = predictors else {
            self.next_predictors.clear();
            return Ok(());
        };
        self.ring.session.plan.pack_predictors(predictors, &mut self.next_predictors)
    }

    /// Adds the next frame. Call [`pull`](Self::pull) after each one. A `u16` plane that was given no
    /// depth takes the stream's.
    ///
    /// # Errors
    /// The frame does not fit the stream's format, a field is waiting to be pulled, or the device
    /// fails with no fallback.
    pub fn push<T: Sample>(&mut self, frame: &Plane<'_, T>) -> Result<()> {
        check_size((frame.width(), frame.height()), (self.format.width(), self.format.height()))?;
        self.format.check_depth(frame)?;
        let threads = self.engine.shared.threads.clone();
        let (on_host, overlaps) =
            (self.device().device_type == DeviceType::Cpu, self.ring.overlaps);
        let mut buffer = self.input_buffer::<T>()?;
        match on_host && overlaps {
            // The pool is busy with earlier frames.
            true => buffer.copy_from(frame)?,
            false => stage(&threads, on_host, &frame.as_bytes(), &mut buffer.as_bytes_mut())?,
        }
        self.submit()
    }

    /// The memory for the next frame, pinned where the device gains from that. Filling all of it
    /// and calling [`submit`](Self::submit) saves the copy that [`push`](Self::push) makes.
    ///
    /// ```
    /// use macroblock::{Engine, FrameFormat, MotionOptions, MotionVector, Search, StreamOptions};
    ///
    /// let (format, options) = (FrameFormat::new(16, 16, 8)?, MotionOptions::new().with_search(Search::Exhaustive));
    /// let mut stream = Engine::new().motion_stream(format, &options, &StreamOptions::new())?;
    /// stream.set_predictors(Some(&[MotionVector::new(8, 0)]))?;
    /// for level in [10, 11] {
    ///     stream.input_buffer::<u8>()?.rows_mut().for_each(|row| row.fill(level));
    ///     stream.submit()?;
    /// }
    /// let block = stream.drain()?.unwrap().field.get(0, 0).unwrap();
    /// assert_eq!((block.vector.to_pixels(), block.cost), ((2.0, 0.0), 256));
    /// # Ok::<(), macroblock::Error>(())
    /// ```
    ///
    /// # Errors
    /// As for [`push`](Self::push).
    pub fn input_buffer<T: Sample>(&mut self) -> Result<PlaneMut<'_, T>> {
        self.format.check_sample::<T>()?;
        let slot = self.free_slot()?;
        self.persist(self.pushed, |stream| stream.ring.frames.staging(slot).map(drop))?;
        self.ring.frames.staging(slot)?.cast()
    }

    /// Adds what is in [`input_buffer`](Self::input_buffer) as the next frame.
    ///
    /// # Errors
    /// As for [`push`](Self::push).
    pub fn submit(&mut self) -> Result<()> {
        let slot = self.free_slot()?;
        self.persist(self.pushed + 1, |stream| stream.ring.frames.upload(slot))?;
        self.count_frame();
        self.launch_early(1)
    }

    /// Starts the pairs that are waiting, if there are at least `least` and the device gains.
    fn launch_early(&mut self, least: usize) -> Result<()> {
        // The device works on one half of the ring while the other fills.
        let waiting = (self.pushed - 1 - self.ring.launched) as usize;
        if self.ring.overlaps && 2 * waiting > self.delay() && waiting >= least {
            self.persist(self.pushed, Self::launch)?;
        }
        Ok(())
    }

    /// Counts the frame that has been put in the free slot.
    fn count_frame(&mut self) {
        if let Some(pair) = self.pushed.checked_sub(1) {
            self.predictors[self.ring.slot(pair)].clone_from(&self.next_predictors);
        }
        self.pushed += 1;
    }

    /// Waits for the oldest field if more than [`delay`](Self::delay) pairs are in flight.
    ///
    /// # Errors
    /// The device fails with no fallback.
    pub fn pull(&mut self) -> Result<Option<&PairMotion>> {
        if self.in_flight() > self.delay() { self.drain() } else { Ok(None) }
    }

    /// Waits for the oldest field if any pair is in flight. More frames may follow.
    ///
    /// # Errors
    /// The device fails with no fallback.
    pub fn drain(&mut self) -> Result<Option<&PairMotion>> {
        if self.in_flight() == 0 {
            return Ok(None);
        }
        self.persist(self.pushed, |stream| {
            if stream.ring.launched == stream.pulled {
                stream.launch()?;
            }
            let slot = stream.ring.slot(stream.pulled);
            let session = &mut stream.ring.session;
            session.plan.unpack(session.searcher.read(slot)?, &mut stream.result.field)
        })?;
        let (earlier, later) = (self.pulled, self.pulled + 1);
        (self.result.current, self.result.reference) = match self.direction {
            Direction::Backward => (later, earlier),
            Direction::Forward => (earlier, later),
        };
        self.pulled += 1;
        #[cfg(feature = "jpeg")]
        self.check_decoded(earlier).and(self.check_decoded(later))?;
        Ok(Some(&self.result))
    }

    fn in_flight(&self) -> usize {
        (self.pushed.saturating_sub(1) - self.pulled) as usize
    }

    fn free_slot(&self) -> Result<usize> {
        if self.in_flight() > self.delay() {
            let message = "the stream is full: pull a field before pushing another frame";
            return Err(Error::invalid(message));
        }
        Ok(self.ring.slot(self.pushed))
    }

    fn launch(&mut self) -> Result<()> {
        #[cfg(feature = "jpeg")]
        self.decode_waiting()?;
        self.ring.launch(self.pushed, self.direction, &self.predictors)
    }

    /// Runs `step`. For as long as it fails, moves the stream to the next backend and runs it
    /// again. `staged` is the number of frames that have been written to staging memory.
    fn persist(&mut self, staged: u64, step: impl Fn(&mut Self) -> Result<()>) -> Result<()> {
        let Err(mut error) = step(self) else { return Ok(()) };
        let work = search_work(self.format, &self.options, true);
        let mut backend = Arc::clone(&self.ring.session.backend);
        loop {
            backend = self.engine.shared.selector.fall_back(&backend, work, error)?;
            match self.move_to(&backend, staged).and_then(|()| step(self)) {
                Ok(()) => return Ok(()),
                Err(next) => error = next,
            }
        }
    }

    fn move_to(&mut self, backend: &Arc<dyn Backend>, staged: u64) -> Result<()> {
        let mut ring = Ring::open(
            &self.engine,
            backend,
            self.format,
            &self.options,
            self.ring.frames.count(),
        )?;
        for slot in (self.pulled..staged).map(|frame| self.ring.slot(frame)) {
            // A slot that was never written holds zeros on both sides.
            if let Some(frame) = self.ring.frames.staged(slot) {
                upload(&self.engine.shared.threads, &mut *ring.frames, slot, &frame)?;
            }
        }
        (ring.prepared, ring.launched) = (self.pulled, self.pulled);
        self.ring = ring;
        Ok(())
    }
}

impl fmt::Debug for MotionStream {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "MotionStream({} on {})", self.format, self.device())
    }
}
