//! Frames go in, and results come out in order.

use std::any::Any;
use std::fmt;
use std::ops::Range;
use std::sync::Arc;
use std::time::Instant;

use macroblock_core::frame::{Channels, Frame};
use macroblock_core::{Backend, DeviceInfo, DeviceType, Error, Plane, PlaneMut, Result, Sample};

#[cfg(feature = "jpeg")]
use super::compressed::CompressedFrames;
use super::operation::{Batch, Description, Operation};
use super::recipe::Recipe;
use super::ring::{FrameDetails, Place, Ring};
use super::takeover::{Opened, Takeover};
use super::window::Window;
use crate::Engine;
use crate::device_planes::{check_size, is_on_host};

/// Takes the frames of a clip, and gives results of type `R` in order.
///
/// Push a frame, then pull; drain at the end. Each frame is uploaded once, and transfers overlap
/// with the work on earlier frames. If a device fails, the next one takes over and nothing is lost.
/// [`MotionStream`](crate::MotionStream) has an example.
pub struct Stream<R> {
    pub(super) engine: Engine,
    pub(super) description: Description,
    pub(super) recipe: Arc<Recipe<R>>,
    pub(super) operation: Box<dyn Operation<R>>,
    pub(super) ring: Ring,
    /// It is there for as long as a stream on the host may move to a GPU.
    pub(super) takeover: Option<Takeover<R>>,
    /// Whether work goes on after the call that starts it.
    overlaps: bool,
    /// The first frame, and the first result, that the operation has not been given.
    prepared: u64,
    started: u64,
    /// The number of results that have been handed out.
    pulled: u64,
    has_ended: bool,
    /// The packed predictors that go with the frames to come.
    pub(super) predictors: Vec<u32>,
    #[cfg(feature = "jpeg")]
    pub(super) compressed: CompressedFrames,
    result: R,
}

impl<R: 'static> Stream<R> {
    pub(super) fn new(
        engine: Engine,
        recipe: Arc<Recipe<R>>,
        (operation, ring): Opened<R>,
    ) -> Self {
        let mut stream = Self {
            engine,
            description: recipe.description,
            operation,
            ring,
            takeover: None,
            overlaps: false,
            prepared: 0,
            started: 0,
            pulled: 0,
            has_ended: false,
            predictors: Vec::new(),
            #[cfg(feature = "jpeg")]
            compressed: CompressedFrames::default(),
            result: (recipe.empty_result)(),
            recipe,
        };
        stream.begin_on_backend();
        stream
    }

    /// The device that is doing the work. It changes if the stream falls back, or if a GPU takes over.
    pub fn device(&self) -> &DeviceInfo {
        self.ring.backend.info()
    }

    /// How many results [`pull`](Self::pull) leaves in flight.
    pub fn delay(&self) -> usize {
        self.ring.len() - self.description.window_len()
    }

    /// Adds the luma of the next frame. Call [`pull`](Self::pull) after each one. A `u16` plane that
    /// was given no depth takes the stream's.
    ///
    /// # Errors
    /// The frame does not fit the stream's format, a result is waiting to be pulled, or the device
    /// fails with no fallback.
    pub fn push<T: Sample>(&mut self, frame: &Plane<'_, T>) -> Result<()> {
        let format = self.description.format;
        frame.check_luma()?;
        check_size((frame.width(), frame.height()), (format.width(), format.height()))?;
        format.check_depth(frame)?;
        self.check_takes_luma::<T>()?;
        self.stage(0, &frame.as_bytes())?;
        self.upload(None)
    }

    /// Adds the next frame, of which a stream that measures motion takes only the
    /// [luma](Frame::luma).
    ///
    /// # Errors
    /// As for [`push`](Self::push).
    pub fn push_frame(&mut self, frame: &Frame) -> Result<()> {
        let (Description { format, channels, .. }, layout) = (self.description, frame.layout());
        let takes_luma = channels == Channels::Gray;
        if layout.format != format || !(takes_luma || layout.channels == channels) {
            let expected = layout.with_format(format).with_channels(channels);
            return Err(Error::invalid(format!("the stream takes {expected}, not {layout}")));
        }
        if takes_luma && layout.channels == Channels::Rgb {
            match format.bit_depth() {
                8 => frame.luma_into(&mut self.input_buffer::<u8>()?)?,
                _ => frame.luma_into(&mut self.input_buffer::<u16>()?)?,
            }
        } else {
            for (index, plane) in frame.bytes().enumerate().take(self.ring.planes.len()) {
                self.stage(index, &plane)?;
            }
        }
        self.upload(Some(FrameDetails::of(frame)))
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
        self.check_takes_luma::<T>()?;
        self.staging(0)?.cast()
    }

    /// Adds what is in [`input_buffer`](Self::input_buffer) as the next frame.
    ///
    /// # Errors
    /// As for [`push`](Self::push).
    pub fn submit(&mut self) -> Result<()> {
        self.upload(None)
    }

    /// Waits for the oldest result if more than [`delay`](Self::delay) are in flight.
    ///
    /// # Errors
    /// The device fails with no fallback.
    pub fn pull(&mut self) -> Result<Option<&R>> {
        Ok(self.next(self.delay(), false)?.map(|window| window.result))
    }

    /// Waits for the oldest result if any is in flight. More pairs may follow.
    ///
    /// # Errors
    /// The device fails with no fallback.
    pub fn drain(&mut self) -> Result<Option<&R>> {
        self.has_ended = self.description.every_frame;
        Ok(self.next(0, false)?.map(|window| window.result))
    }

    /// Like [`pull`](Self::pull), with the frames that the result was made from.
    ///
    /// # Errors
    /// The device fails with no fallback.
    pub fn pull_window(&mut self) -> Result<Option<Window<'_, R>>> {
        self.next(self.delay(), true)
    }

    /// Like [`drain`](Self::drain), with the frames that the result was made from.
    ///
    /// # Errors
    /// The device fails with no fallback.
    pub fn drain_window(&mut self) -> Result<Option<Window<'_, R>>> {
        self.has_ended = self.description.every_frame;
        self.next(0, true)
    }

    /// Adds the next frame of a filter.
    pub(crate) fn push_placed(&mut self, frame: &Frame, place: Place) -> Result<()> {
        self.ring.set_place(self.free_slot()?, place);
        self.push_frame(frame)
    }

    /// Gives a filter's frame its [shot](Place::shot) after it was pushed.
    pub(crate) fn set_shot(&mut self, frame: u64, shot: u64) {
        self.ring.set_place(self.ring.slot(frame), Place { shot, ..self.ring.place(frame) });
    }

    /// [`drain`](Self::drain) or [`pull`](Self::pull), for a caller that takes the result's memory.
    pub(crate) fn next_mut(&mut self, drains: bool) -> Result<Option<&mut R>> {
        let is_found = if drains { self.drain()?.is_some() } else { self.pull()?.is_some() };
        Ok(is_found.then_some(&mut self.result))
    }

    /// Reads the result that was handed out last once more, for one that comes in parts. No frame
    /// may have been pushed since.
    pub(crate) fn read_again(&mut self) -> Result<&mut R> {
        self.pulled -= 1;
        let outcome = self.with_fallback(|stream| {
            if stream.started == stream.pulled {
                stream.start()?;
            }
            stream.operation.read(&stream.ring, stream.pulled, &mut stream.result)
        });
        self.pulled += 1;
        outcome.map(|()| &mut self.result)
    }

    /// The result that was handed out last. The next one overwrites it.
    #[cfg(feature = "video")]
    pub(crate) fn latest_mut(&mut self) -> &mut R {
        &mut self.result
    }

    /// The predictors that go with the frames to come, and the operation `O` that packs them.
    pub(crate) fn predictors_mut<O: Operation<R>>(&mut self) -> (&O, &mut Vec<u32>) {
        let operation = (&*self.operation as &dyn Any).downcast_ref();
        (operation.expect("each type of result has one operation"), &mut self.predictors)
    }

    pub(super) fn check_takes_luma<T: Sample>(&self) -> Result<()> {
        if self.description.channels != Channels::Gray {
            return Err(Error::invalid("the stream takes whole frames, not one plane"));
        }
        self.description.format.check_sample::<T>()
    }

    /// The number of results whose frames have all come.
    pub(super) fn ready(&self) -> u64 {
        let awaited = if self.has_ended { 0 } else { self.description.after };
        self.ring.pushed.saturating_sub(awaited as u64)
    }

    fn window(&self, result: u64) -> Range<u64> {
        let Description { before, after, .. } = self.description;
        result.saturating_sub(before as u64)..self.ring.pushed.min(result + 1 + after as u64)
    }

    /// The slot of the next frame.
    pub(super) fn free_slot(&self) -> Result<usize> {
        if self.has_ended {
            return Err(Error::invalid("the stream was drained, which ended its clip"));
        }
        if self.ready() - self.pulled > self.delay() as u64 {
            let message = "the stream is full: pull a result before pushing another frame";
            return Err(Error::invalid(message));
        }
        Ok(self.ring.slot(self.ring.pushed))
    }

    /// The memory for one plane of the next frame.
    fn staging(&mut self, index: usize) -> Result<PlaneMut<'_, u8>> {
        let slot = self.free_slot()?;
        self.with_fallback(|stream| stream.ring.planes[index].staging(slot).map(drop))?;
        self.ring.planes[index].staging(slot)
    }

    pub(super) fn stage(&mut self, index: usize, plane: &Plane<'_>) -> Result<()> {
        let threads = self.engine.shared.threads.clone();
        let is_queued = self.overlaps && self.delay() > threads.count() && threads.count() > 2;
        let is_needed_soon = is_on_host(self.ring.planes(index)) && !is_queued;
        threads.stage_plane(plane, &mut self.staging(index)?, is_needed_soon)
    }

    /// Adds the frame that is in staging memory.
    fn upload(&mut self, details: Option<FrameDetails>) -> Result<()> {
        let slot = self.free_slot()?;
        self.with_fallback(|stream| {
            stream.ring.planes.iter_mut().try_for_each(|set| set.upload(slot))
        })?;
        self.ring.add(details, &self.predictors);
        self.consider_gpu();
        self.start_early(1)
    }

    /// Starts the results that are waiting, if there are at least `least` and the device gains.
    pub(super) fn start_early(&mut self, least: u64) -> Result<()> {
        // A GPU works on one half of the ring while the other fills, and so does the host if it has
        // frames to decode. Otherwise each result goes to the next thread that is free.
        let is_batched = self.device().device_type != DeviceType::Cpu || least > 1;
        let least = if is_batched { least.max(self.delay() as u64 / 2 + 1) } else { least };
        if self.overlaps && self.ready() - self.started >= least {
            self.with_fallback(Self::start)?;
        }
        Ok(())
    }

    fn start(&mut self) -> Result<()> {
        let (frames, results) = (self.prepared..self.ring.pushed, self.started..self.ready());
        #[cfg(feature = "jpeg")]
        self.compressed.decode(&self.engine, &mut self.ring, frames.clone())?;
        self.operation.start(&Batch { ring: &self.ring, frames, results })?;
        (self.prepared, self.started) = (self.ring.pushed, self.ready());
        Ok(())
    }

    /// Waits for the oldest result if more than `in_flight` are ready.
    #[cfg_attr(not(feature = "jpeg"), expect(unused_variables))]
    pub(crate) fn next(
        &mut self,
        in_flight: usize,
        wants_frames: bool,
    ) -> Result<Option<Window<'_, R>>> {
        if self.ready() - self.pulled <= in_flight as u64 {
            return Ok(None);
        }
        let (frames, asked) =
            (self.window(self.pulled), self.takeover.as_ref().map(|_| Instant::now()));
        self.with_fallback(|stream| {
            if stream.started == stream.pulled {
                stream.start()?;
            }
            #[cfg(feature = "jpeg")]
            if wants_frames {
                stream.compressed.download(&stream.ring, frames.clone())?;
            }
            stream.operation.read(&stream.ring, stream.pulled, &mut stream.result)
        })?;
        self.pulled += 1;
        let batch = self.delay() + 1;
        if let Some((takeover, asked)) = self.takeover.as_mut().zip(asked) {
            let (spent, each) = takeover.pace.note(asked, self.overlaps, batch);
            self.engine.shared.selector.crossover.note_host_stream(
                self.description.work,
                spent,
                each,
            );
        }
        #[cfg(feature = "jpeg")]
        self.compressed.check(frames.clone())?;
        Ok(Some(Window {
            result: &self.result,
            frames,
            format: self.description.format,
            ring: &self.ring,
            #[cfg(feature = "jpeg")]
            compressed: &self.compressed,
        }))
    }

    /// Runs `step`. For as long as it fails, moves to the next backend and runs it again.
    fn with_fallback(&mut self, step: impl Fn(&mut Self) -> Result<()>) -> Result<()> {
        let Err(mut error) = step(self) else { return Ok(()) };
        let mut backend = Arc::clone(&self.ring.backend);
        loop {
            let work = self.description.work;
            backend = self.engine.shared.selector.fall_back(&backend, work, error)?;
            match self.move_to(&backend).and_then(|()| step(self)) {
                Ok(()) => return Ok(()),
                Err(next) => error = next,
            }
        }
    }

    /// After an error the stream is where it was.
    pub(super) fn move_to(&mut self, backend: &Arc<dyn Backend>) -> Result<()> {
        self.engine.shared.selector.test(backend, self.description.work.kind)?;
        let (operation, mut ring) = self.recipe.open(&self.engine, backend, self.ring.len())?;
        self.ring.copy_to(&mut ring, &self.engine.shared.threads)?;
        (self.operation, self.ring, self.takeover) = (operation, ring, None);
        self.begin_on_backend();
        Ok(())
    }

    /// Notes that all results in flight have yet to be started.
    pub(super) fn begin_on_backend(&mut self) {
        self.overlaps = self.device().device_type != DeviceType::Cpu
            || self.delay() > 0 && self.operation.work_in_background();
        (self.prepared, self.started) = (self.window(self.pulled).start, self.pulled);
    }
}

impl<R> fmt::Debug for Stream<R> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Stream({} on {})", self.description.format, self.ring.backend.info())
    }
}
