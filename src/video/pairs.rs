//! A reader joined to a stream that works on pairs of frames.

use std::collections::VecDeque;
use std::fmt;
use std::sync::Arc;

use super::item::placeholder;
use super::reader::Pushed;
use super::{Reader, Samples};
use crate::FrameDetails;
use crate::{
    DeviceInfo, DeviceType, Error, Frame, FrameFormat, Plane, Result, Sample, Stream, StreamOptions,
};

/// Compressed frames take little host memory, and decode faster in larger batches. So many pairs
/// may be in flight, with no more than so many samples on the device.
const COMPRESSED_DELAY: usize = 63;
const COMPRESSED_SAMPLES: usize = 128 << 20;

/// The most frames that wait for the caller to let go of them.
const MOST_SPENT: usize = 32;

/// The results of a stream for each pair of neighbouring frames. [`Reader::pairs`] makes one.
pub struct Pairs<'a, R> {
    reader: &'a mut Reader,
    stream: Stream<R>,
    wants_luma: bool,
    /// Whether the frames will stay compressed, as soon as the stream is on a GPU.
    awaits_gpu: bool,
    /// The frames from the earlier one of the oldest pair on, whole if more than luma is read.
    frames: VecDeque<(Pushed, Option<Arc<Frame>>)>,
    /// Earlier frames, each of which is filled again once the caller has let go of it.
    spent: VecDeque<Arc<Frame>>,
    /// Whether the first of them belongs only to the pair that was last given out.
    has_given: bool,
    /// How the input ended. An error waits for the pairs before it.
    ending: Option<Result<()>>,
}

/// A stream's result, with the two frames that it was made from.
#[derive(Debug)]
#[non_exhaustive]
pub struct FramePair<'a, R> {
    /// What the stream gave. Its own frame numbers count only the frames that were read.
    pub result: &'a R,
    /// The frame that was read first.
    pub earlier: PairedFrame<'a>,
    /// The frame that was read next.
    pub later: PairedFrame<'a>,
}

/// One of the frames of a [`FramePair`].
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct PairedFrame<'a> {
    /// Its number, time and damage.
    pub details: FrameDetails,
    /// All of it, unless the reader gives [luma alone](Samples::Luma). A clone may be kept, or go
    /// to another thread.
    pub frame: Option<&'a Arc<Frame>>,
    /// The bytes of its luma in the stream's memory, and their depth.
    luma: Option<(Plane<'a, u8>, u32)>,
}

impl<'a> PairedFrame<'a> {
    /// Its luma, which is not copied.
    ///
    /// # Errors
    /// `T` is not the frame's type of sample.
    pub fn luma<T: Sample>(&self) -> Result<Plane<'a, T>> {
        let (bytes, depth) = self.luma.ok_or_else(|| Error::invalid("the pairs have no luma"))?;
        bytes.cast()?.with_bit_depth(depth)
    }
}

impl Reader {
    /// Feeds the rest of the frames to a stream, which `open` makes from their format and the
    /// options that suit the input. Luma takes the shortest way: on a GPU, JPEG crosses the bus
    /// compressed. Two frames with lost ones between them make a pair.
    ///
    /// ```no_run
    /// use macroblock::video::{ReadOptions, Reader, Samples, Source};
    /// use macroblock::{Engine, MotionOptions};
    ///
    /// let (engine, luma) = (Engine::new(), ReadOptions::new().with_samples(Samples::Luma));
    /// let mut reader = Reader::new(&Source::new("clip.mp4")?, &engine, &luma)?;
    /// let mut pairs = reader.pairs(|format, options| engine.motion_stream(format, &MotionOptions::new(), options))?;
    /// while let Some(pair) = pairs.next_pair()? {
    ///     println!("{:.2} s: {:?}", pair.later.details.time, pair.result.field.get(0, 0));
    /// }
    /// # Ok::<(), macroblock::Error>(())
    /// ```
    ///
    /// # Errors
    /// `open` fails.
    pub fn pairs<R: 'static>(
        &mut self,
        open: impl Fn(FrameFormat, &StreamOptions) -> Result<Stream<R>>,
    ) -> Result<Pairs<'_, R>> {
        self.prepare_for_luma();
        let awaits_gpu = self.samples() == Samples::Luma && self.can_stay_compressed();
        let stream = self.open_stream(open, awaits_gpu).map_err(|error| self.named(error))?;
        let (frames, spent, ending) = (VecDeque::new(), VecDeque::new(), None);
        Ok(Pairs {
            reader: self,
            stream,
            wants_luma: true,
            awaits_gpu,
            frames,
            spent,
            has_given: false,
            ending,
        })
    }

    fn open_stream<R: 'static>(
        &mut self,
        open: impl Fn(FrameFormat, &StreamOptions) -> Result<Stream<R>>,
        is_jpeg: bool,
    ) -> Result<Stream<R>> {
        let (format, mut options) = (self.layout().format, StreamOptions::new());
        options.lets_delay_grow = true;
        options.shares_threads = self.is_in_image;
        if let Some(frames) = self.expected_frames() {
            options = options.with_expected_frames(frames);
        }
        if self.is_live() {
            options = options.with_delay(0);
        }
        let mut stream = open(format, &options)?;
        if !is_jpeg {
            return Ok(stream);
        }
        let most = if self.is_live() { 0 } else { COMPRESSED_DELAY };
        let delay = most.min(COMPRESSED_SAMPLES / (format.width() * format.height()));
        self.announce_compressed(&mut stream, delay);
        if stream.device().device_type == DeviceType::Cpu || delay <= stream.delay() {
            return Ok(stream);
        }
        drop(stream);
        open(format, &options.with_delay(delay))
    }
}

impl<R: 'static> Pairs<'_, R> {
    /// Gives pairs whose [`luma`](PairedFrame::luma) is not looked at, so that none of it has to
    /// come back from a device.
    #[must_use]
    #[doc(hidden)]
    pub fn without_luma(self) -> Self {
        Self { wants_luma: false, ..self }
    }

    /// The device that is doing the work.
    pub fn device(&self) -> &DeviceInfo {
        self.stream.device()
    }

    /// Waits for the next pair, or for the end.
    ///
    /// # Errors
    /// The reader or the stream fails. The pairs before a fault of the input are given first.
    pub fn next_pair(&mut self) -> Result<Option<FramePair<'_, R>>> {
        self.next_pair_with(|_| Ok(()))
    }

    /// The same, but `prepare` gets the stream before each frame that completes a pair, as is
    /// needed to set predictors.
    ///
    /// # Errors
    /// As for [`next_pair`](Self::next_pair), or `prepare` fails.
    pub fn next_pair_with(
        &mut self,
        mut prepare: impl FnMut(&mut Stream<R>) -> Result<()>,
    ) -> Result<Option<FramePair<'_, R>>> {
        if std::mem::take(&mut self.has_given) {
            self.spent.extend(self.frames.pop_front().and_then(|(_, frame)| frame));
        }
        while self.ending.is_none() && self.frames.len() < self.stream.delay() + 2 {
            self.ending = match self.push(&mut prepare) {
                Ok(true) => None,
                ended => Some(ended.map(drop)),
            };
        }
        if self.frames.len() < 2 {
            return self.ending.replace(Ok(())).unwrap_or(Ok(())).map(|()| None);
        }
        self.has_given = true;
        let window = self.stream.next(0, self.wants_luma);
        let Some(window) = window.map_err(|error| self.reader.named(error))? else {
            return Ok(None);
        };
        for (position, (pushed, _)) in window.frames().zip(&mut self.frames) {
            if let Some(report) = window.jpeg_report(position).filter(|_| pushed.is_compressed) {
                self.reader.settle(pushed, report.warnings)?;
            }
        }
        let depth = self.reader.layout().format.bit_depth();
        let luma = |index: usize| window.bytes(window.frames().start + index as u64, 0);
        let [earlier, later] = [0, 1].map(|index| PairedFrame {
            details: self.frames[index].0.details,
            frame: self.frames[index].1.as_ref(),
            luma: luma(index).filter(|_| self.wants_luma).zip(Some(depth)),
        });
        Ok(Some(FramePair { result: window.result, earlier, later }))
    }

    /// Takes the result of the latest pair without a copy, as for another thread. The memory of
    /// `spare`, which may be an earlier result, serves for the next one.
    #[doc(hidden)]
    pub fn take_result(&mut self, spare: R) -> R {
        std::mem::replace(self.stream.latest_mut(), spare)
    }

    fn push(&mut self, prepare: &mut impl FnMut(&mut Stream<R>) -> Result<()>) -> Result<bool> {
        if self.awaits_gpu && self.stream.device().device_type != DeviceType::Cpu {
            self.awaits_gpu = false;
            self.reader.stay_compressed().map_err(|error| self.reader.named(error))?;
        }
        let (keeps, is_first) = (self.reader.samples() != Samples::Luma, self.frames.is_empty());
        let mut prepare = |stream: &mut _| if is_first { Ok(()) } else { prepare(stream) };
        let Some(pushed) = self.reader.push_next(&mut self.stream, keeps, &mut prepare)? else {
            return Ok(false);
        };
        let frame = keeps.then(|| self.take_frame()).transpose();
        self.frames.push_back((pushed, frame.map_err(|error| self.reader.named(error))?));
        Ok(true)
    }

    fn take_frame(&mut self) -> Result<Arc<Frame>> {
        self.spent.drain(..self.spent.len().saturating_sub(MOST_SPENT));
        let free = self.spent.pop_front_if(|frame| Arc::get_mut(frame).is_some());
        let mut frame = free.map_or_else(|| placeholder().map(Arc::new), Ok)?;
        self.reader.take_latest(Arc::make_mut(&mut frame))?;
        Ok(frame)
    }
}

impl<R> fmt::Debug for Pairs<'_, R> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Pairs({:?} into {:?})", self.reader, self.stream)
    }
}
