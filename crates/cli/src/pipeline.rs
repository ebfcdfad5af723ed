//! From a clip's frames to its fields, in order and in constant memory.

use macroblock::{
    DeviceInfo, DeviceType, Direction, ElementType, Engine, MotionField, MotionOptions,
    MotionStream, PairMotion, Partitions, Plane, PlaneBuf, Sample, StreamOptions,
};

use crate::clip::Clip;
use crate::console::Progress;
use crate::failure::{About, Failure, Outcome};
use crate::mjpeg::Mjpeg;
use crate::predictors::Predictors;
use crate::source::read_frame;

/// Compressed frames take little host memory, and decode faster in larger batches. So many pairs
/// may be in flight, with no more than so many samples on the device.
const COMPRESSED_DELAY: usize = 63;
const COMPRESSED_SAMPLES: usize = 128 << 20;

/// How much of each frame a consumer looks at.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Keep {
    Nothing,
    Luma,
    AllPlanes,
}

/// What to search for in each pair.
pub struct Job {
    pub options: MotionOptions,
    pub direction: Direction,
    pub partitions: bool,
    pub predictors: Option<Predictors>,
    pub keep: Keep,
}

impl Job {
    /// Sets the predictors of the pair that the frame at `position` completes.
    fn predict(&mut self, stream: &mut MotionStream, position: u64) -> Outcome {
        if let Some(predictors) = self.predictors.as_mut().filter(|_| position > 0) {
            stream.set_predictors(Some(predictors.next_pair()?)).about(predictors.name())?;
        }
        Ok(())
    }
}

/// One of the two frames of a pair.
pub struct Frame<'a, T> {
    /// Counted from 0.
    pub number: u64,
    /// As many as [`Job::keep`] asks for.
    pub planes: &'a [PlaneBuf<T>],
}

impl<T: Sample> Frame<'_, T> {
    pub fn luma(&self) -> Plane<'_, T> {
        self.planes[0].as_plane()
    }
}

/// The result for one pair of frames.
pub struct Step<'a, T> {
    pub current: Frame<'a, T>,
    pub reference: Frame<'a, T>,
    /// The field, or one for each size of partition, the largest first.
    pub fields: &'a [&'a MotionField],
}

pub trait Consumer {
    fn accept<T: Sample>(&mut self, step: &Step<'_, T>) -> Outcome;

    /// Whether the rest of the clip would be of no use.
    fn has_enough(&self) -> bool {
        false
    }
}

/// Gives `consumer` every pair of `clip`, and returns the device that searched them. If the clip
/// fails, the pairs before the fault are still delivered.
pub fn run(
    engine: &Engine,
    clip: &mut Clip,
    job: &mut Job,
    consumer: &mut impl Consumer,
    progress: &Progress,
) -> Outcome<DeviceInfo> {
    match clip.source.header().format().element() {
        ElementType::U8 => Pipeline::<u8>::new(engine, clip, job, progress).run(consumer),
        _ => Pipeline::<u16>::new(engine, clip, job, progress).run(consumer),
    }
}

struct Pipeline<'a, T> {
    engine: &'a Engine,
    clip: &'a mut Clip,
    job: &'a mut Job,
    progress: &'a Progress,
    /// The frames whose pairs are in flight, each with its number in the input. The `n`th that was
    /// read is at `n` modulo the length.
    ring: Vec<(u64, Vec<PlaneBuf<T>>)>,
    frames_read: u64,
}

impl<'a, T: Sample> Pipeline<'a, T> {
    fn new(
        engine: &'a Engine,
        clip: &'a mut Clip,
        job: &'a mut Job,
        progress: &'a Progress,
    ) -> Self {
        Self { engine, clip, job, progress, ring: Vec::new(), frames_read: 0 }
    }

    fn run(mut self, consumer: &mut impl Consumer) -> Outcome<DeviceInfo> {
        let device =
            if self.job.partitions { self.partitions(consumer)? } else { self.stream(consumer)? };
        let problem = match self.frames_read {
            0 => "it has no whole frame",
            1 => "it has only one frame: motion needs a video, or a second image",
            _ => return Ok(device),
        };
        Err(Failure::new(problem).about(&self.clip.name))
    }

    fn stream(&mut self, consumer: &mut impl Consumer) -> Outcome<DeviceInfo> {
        let mut options = StreamOptions::new().with_direction(self.job.direction);
        if let Some(frames) = self.clip.expected_frames() {
            options = options.with_expected_frames(frames);
        }
        if self.clip.source.is_live() {
            options = options.with_delay(0);
        }
        let format = self.clip.source.header().format();
        let mut stream = self
            .engine
            .motion_stream(format, &self.job.options, &options)
            .about(&self.clip.name)?;
        let is_on_gpu = stream.device().device_type != DeviceType::Cpu;
        if is_on_gpu && self.job.keep == Keep::Nothing && self.clip.source.compressed().is_some() {
            let delay =
                COMPRESSED_DELAY.min(COMPRESSED_SAMPLES / (format.width() * format.height()));
            if !self.clip.source.is_live() && delay > stream.delay() {
                drop(stream);
                let reopened = self.engine.motion_stream(
                    format,
                    &self.job.options,
                    &options.with_delay(delay),
                );
                stream = reopened.about(&self.clip.name)?;
            }
            return self.stream_compressed(stream, consumer);
        }
        self.ring.resize_with(stream.delay() + 2, Default::default);
        let mut ending = Ok(false);
        while self.wants_more(consumer) {
            ending = match self.job.keep {
                Keep::Nothing => {
                    self.clip.source.read(&mut [stream.input_buffer::<T>()?.as_bytes_mut()])
                }
                _ => self.read_into_ring(),
            };
            if !matches!(ending, Ok(true)) {
                break;
            }
            self.job.predict(&mut stream, self.frames_read)?;
            match self.job.keep {
                Keep::Nothing => stream.submit()?,
                _ => stream.push(&self.frame(self.frames_read).luma())?,
            }
            self.count_frame();
            if let Some(pair) = stream.pull()? {
                self.deliver(pair, consumer)?;
            }
        }
        while let Some(pair) = stream.drain()? {
            self.deliver(pair, consumer)?;
        }
        ending.map(|_| stream.device().clone())
    }

    /// Sends the frames to the device as they are, so that no pixel crosses the bus.
    fn stream_compressed(
        &mut self,
        mut stream: MotionStream,
        consumer: &mut impl Consumer,
    ) -> Outcome<DeviceInfo> {
        let format = self.clip.source.header().format();
        self.clip.source.compressed().map_or(Ok(()), Mjpeg::read_ahead)?;
        self.ring.resize_with(stream.delay() + 2, Default::default);
        let mut ending = Ok(true);
        loop {
            let wants_more = self.wants_more(consumer) && matches!(ending, Ok(true));
            let Some(frames) = self.clip.source.compressed() else { break };
            if wants_more {
                let predict = |stream: &mut _| self.job.predict(stream, self.frames_read);
                ending = frames.push_next(&mut stream, format, predict);
                if matches!(ending, Ok(true)) {
                    self.count_frame();
                }
            }
            let pulled = if wants_more { stream.pull() } else { stream.drain() };
            match pulled.about(&self.clip.name)? {
                Some(pair) => self.deliver(pair, consumer)?,
                None if wants_more => continue,
                None => break,
            }
            if let Some(frames) = self.clip.source.compressed() {
                frames.report_damage(&stream);
            }
        }
        ending.map(|_| stream.device().clone())
    }

    fn partitions(&mut self, consumer: &mut impl Consumer) -> Outcome<DeviceInfo> {
        self.ring.resize_with(2, Default::default);
        let (format, mut found) = (self.clip.source.header().format(), Partitions::default());
        while self.wants_more(consumer) && self.read_into_ring()? {
            self.count_frame();
            let Some(earlier) = self.frames_read.checked_sub(2) else { continue };
            let (current, reference) = match self.job.direction {
                Direction::Forward => (earlier, earlier + 1),
                _ => (earlier + 1, earlier),
            };
            let luma = |position: u64| {
                self.ring[position as usize % 2].1[0].as_plane().with_bit_depth(format.bit_depth())
            };
            let predictors = self.job.predictors.as_mut().map(Predictors::next_pair).transpose()?;
            let (planes, options) = ([luma(current)?, luma(reference)?], &self.job.options);
            self.engine
                .estimate_partitions_into(&planes[0], &planes[1], options, predictors, &mut found)
                .about(&self.clip.name)?;
            let fields = &[&found.p16x16, &found.p16x8, &found.p8x16, &found.p8x8];
            let (current, reference) = (self.frame(current), self.frame(reference));
            consumer.accept(&Step { current, reference, fields })?;
        }
        Ok(self.engine.last_device().unwrap_or_else(|| self.engine.device()))
    }

    fn wants_more(&self, consumer: &impl Consumer) -> bool {
        self.frames_read < self.clip.limit && !consumer.has_enough()
    }

    fn count_frame(&mut self) {
        let slot = self.slot(self.frames_read);
        self.ring[slot].0 = self.clip.source.number(self.frames_read);
        self.frames_read += 1;
        self.progress.advance();
    }

    fn slot(&self, position: u64) -> usize {
        (position % self.ring.len() as u64) as usize
    }

    fn read_into_ring(&mut self) -> Outcome<bool> {
        let slot = self.slot(self.frames_read);
        let (planes, header) = (&mut self.ring[slot].1, self.clip.source.header());
        if planes.is_empty() {
            *planes = match self.job.keep {
                Keep::AllPlanes => header.new_frame()?,
                _ => vec![PlaneBuf::new(header.format().width(), header.format().height())?],
            };
        }
        read_frame(&mut *self.clip.source, planes)
    }

    fn frame(&self, position: u64) -> Frame<'_, T> {
        let (number, planes) = &self.ring[self.slot(position)];
        Frame { number: *number, planes }
    }

    fn deliver(&self, pair: &PairMotion, consumer: &mut impl Consumer) -> Outcome {
        let (current, reference) = (self.frame(pair.current), self.frame(pair.reference));
        consumer.accept(&Step { current, reference, fields: &[&pair.field] })
    }
}
