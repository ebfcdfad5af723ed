//! Searches each pair of frames, and judges it without looking ahead.

mod pipeline;
mod step;

use std::collections::VecDeque;
use std::mem::{replace, take};
use std::sync::Arc;

use self::pipeline::Pipeline;
pub use self::step::PairAnalysis;
use self::step::Step;
use super::heatmap::Heatmap;
use super::options::AnalysisOptions;
use crate::frame::{Channels, FrameLayout, Ratio};
use crate::{
    DeviceInfo, DeviceType, ElementType, Engine, Frame, FrameFormat, MotionStream, PairMotion,
    Plane, Region, Result, Sample,
};

#[derive(Debug)]
pub(super) struct Pairs {
    engine: Engine,
    options: AnalysisOptions,
    stream: Option<MotionStream>,
    /// The format of the frames in the stream, until the video ends.
    format: Option<FrameFormat>,
    has_begun: bool,
    /// The number of frames since the last one in the stream.
    gap: u64,
    /// The frames that are not in the pipeline yet. One that waits for its field has the part of it
    /// to look at.
    waiting: VecDeque<(Step, Option<Region>)>,
    pipeline: Pipeline,
    /// Frames that have been used.
    spares: Vec<Frame>,
    heatmap: Option<Heatmap>,
}

impl Pairs {
    pub(super) fn new(engine: &Engine, options: &AnalysisOptions) -> Self {
        let mut options = options.clone();
        options.stream.shares_threads = true;
        Self {
            engine: engine.clone(),
            options,
            stream: None,
            format: None,
            has_begun: false,
            gap: 0,
            waiting: VecDeque::new(),
            pipeline: Pipeline::new(&engine.shared.threads),
            spares: Vec::new(),
            heatmap: None,
        }
    }

    pub(super) fn heatmap(&self) -> Option<&Heatmap> {
        self.heatmap.as_ref()
    }

    pub(super) fn device(&self) -> Option<&DeviceInfo> {
        self.stream.as_ref().map(MotionStream::device)
    }

    /// Takes a frame, which has no `part` if it is passed over, and adds the answers that are ready.
    pub(super) fn push<T: Sample>(
        &mut self,
        frame: &Frame,
        luma: &Plane<'_, T>,
        mut part: Option<Region>,
        answers: &mut Vec<PairAnalysis>,
    ) -> Result<()> {
        let (format, mut step) = (frame.format(), Step::default());
        self.gap += 1;
        if part.is_some() {
            if self.format != Some(format) {
                self.advance(true, answers)?;
                let AnalysisOptions { search, stream, .. } = &self.options;
                self.stream = Some(self.engine.motion_stream(format, search, stream)?);
                self.format = Some(format);
                step.luma = Some(copy(&self.engine, luma, format, None)?).zip(part.take());
            }
            self.stream.iter_mut().try_for_each(|stream| stream.push(luma))?;
            step.gap = take(&mut self.gap);
        }
        let Frame { number, time, damaged, .. } = *frame;
        step.answer = PairAnalysis { frame: number, time, damaged, ..Default::default() };
        step.is_first = !replace(&mut self.has_begun, true);
        step.levels = self.options.levels;
        step.aspect = frame.layout().aspect.map_or(1.0, Ratio::to_f64);
        self.waiting.push_back((step, part));
        self.advance(self.stream.as_ref().is_none_or(|stream| stream.delay() == 0), answers)
    }

    /// Keeps the frame that was just pushed, which is left with the memory of an earlier one. That
    /// spares a copy, but holds more frames, so it is done only where a GPU sets the pace.
    pub(super) fn keep(&mut self, frame: &mut Frame) -> Result<()> {
        let is_on_gpu = self.device().is_some_and(|device| device.device_type != DeviceType::Cpu);
        if let Some((step, Some(part))) = self.waiting.back_mut()
            && is_on_gpu
            && frame.layout().channels != Channels::Rgb
        {
            let spare = self.spares.pop().map_or_else(|| Frame::new(*frame.layout()), Ok)?;
            step.luma = Some((replace(frame, spare), *part));
        }
        Ok(())
    }

    /// Adds the answers that are left, and starts afresh.
    pub(super) fn finish(&mut self, answers: &mut Vec<PairAnalysis>) -> Result<()> {
        self.advance(true, answers)?;
        (self.format, self.has_begun) = (None, false);
        self.pipeline = Pipeline::new(&self.engine.shared.threads);
        Ok(())
    }

    /// Moves frames from the search to the pipeline and out of it: all of them if `drains`.
    fn advance(&mut self, drains: bool, answers: &mut Vec<PairAnalysis>) -> Result<()> {
        loop {
            let next = self.searched(drains)?;
            let is_last = next.map(|step| self.pipeline.push(step)).is_none();
            while let Some(step) = self.pipeline.pull(drains && is_last)? {
                self.record(step, answers)?;
            }
            if is_last {
                return Ok(());
            }
        }
    }

    /// The oldest frame, unless it still waits for its field.
    fn searched(&mut self, drains: bool) -> Result<Option<Step>> {
        if let (Some((step, Some(part))), Some(stream), Some(format)) =
            (self.waiting.front_mut(), &mut self.stream, self.format)
        {
            let window = if drains { stream.drain_window()? } else { stream.pull_window()? };
            let Some(window) = window else { return Ok(None) };
            let PairMotion { current, field, .. } = window.result;
            if step.luma.is_none() {
                let (engine, spare) = (&self.engine, self.spares.pop());
                let luma = match format.element() {
                    ElementType::U8 => {
                        copy(engine, &window.plane::<u8>(*current, 0)?, format, spare)?
                    }
                    _ => copy(engine, &window.plane::<u16>(*current, 0)?, format, spare)?,
                };
                step.luma = Some((luma, *part));
            }
            step.field = Some(field.clone());
        }
        Ok(self.waiting.pop_front().map(|(step, _)| step))
    }

    fn record(&mut self, step: Step, answers: &mut Vec<PairAnalysis>) -> Result<()> {
        let Step { mut answer, is_first, pair, mask, field, .. } = step;
        answer.field = field.filter(|_| self.options.fields);
        if let (Some([now, before]), Some(mask)) = (pair, mask) {
            let heatmap = match &mut self.heatmap {
                Some(heatmap) => heatmap,
                none => none.insert(Heatmap::new(&mask, now.sketch.placement, now.luma.format())?),
            };
            // The best backdrop shows the scene clearly, with nothing passing through it.
            let merit = (answer.camera.confidence.min(0.3) - answer.activity.moving) as f32;
            let step = now.texture().step;
            match now.luma.format().element() {
                ElementType::U8 => heatmap.add(&mask, &now.luma.plane::<u8>(0)?, step, merit),
                _ => heatmap.add(&mask, &now.luma.plane::<u16>(0)?, step, merit),
            }
            self.spares.extend(Arc::into_inner(before).map(|before| before.luma));
        }
        answers.extend((!is_first).then_some(answer));
        Ok(())
    }
}

/// A copy that the pool can keep while the stream goes on.
fn copy<T: Sample>(
    engine: &Engine,
    luma: &Plane<'_, T>,
    format: FrameFormat,
    spare: Option<Frame>,
) -> Result<Frame> {
    let mut frame = match spare.filter(|spare| spare.format() == format) {
        Some(spare) => spare,
        None => Frame::new(FrameLayout::new(format, Channels::Gray))?,
    };
    engine
        .shared
        .threads
        .copy_plane(&luma.as_bytes(), &mut frame.plane_mut::<T>(0)?.into_bytes())?;
    Ok(frame)
}
