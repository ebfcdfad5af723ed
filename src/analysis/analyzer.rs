//! Takes frames, and gives all that the analysis finds in them.

use macroblock_threads::Threads;

use super::heatmap::Heatmap;
use super::options::AnalysisOptions;
use super::pairs::{PairAnalysis, Pairs};
use super::shots::Shot;
use super::shots::{Moment, ShotFinder};
use super::sketch::Sketch;
use crate::frame::Channels;
use crate::{
    DeviceInfo, ElementType, Engine, Error, Frame, Plane, PlaneBuf, Region, Result, Sample,
};

/// So many damaged frames in a row are passed over. After them, such frames are all that there is.
const LONGEST_DAMAGE: u32 = 8;

/// What has become known with one frame, or at the end.
#[derive(Clone, Debug, Default, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct Findings {
    /// In order. Every frame but the first has one.
    pub pairs: Vec<PairAnalysis>,
    /// In order. A shot is known some hundred frames after its end.
    pub shots: Vec<Shot>,
}

/// Finds the cuts, the shots, the camera's motion and the activity in a video of any length.
///
/// Push each frame, and finish at the end. The frames may change in size.
/// [The module's page](super) has an example.
#[derive(Debug)]
pub struct Analyzer {
    threads: Threads,
    region: Option<Region>,
    pairs: Option<Pairs>,
    shots: Option<ShotFinder>,
    /// The last frame that was searched for shots.
    last: Option<Sketch>,
    /// The number of damaged frames in a row, up to the latest.
    damaged: u32,
}

impl Analyzer {
    /// An analyser that runs its searches on `engine`.
    pub fn new(engine: &Engine, options: &AnalysisOptions) -> Self {
        Self {
            threads: engine.shared.threads.clone(),
            region: options.search.region(),
            pairs: options.pairs.then(|| Pairs::new(engine, options)),
            shots: options.shots.then(|| ShotFinder::new(options.min_length)),
            last: None,
            damaged: 0,
        }
    }

    /// Takes the next frame. Its number and its time label the answers.
    ///
    /// # Errors
    /// The search's options are not valid for the frame, memory ran out, or the device fails with
    /// no fallback.
    pub fn push(&mut self, frame: &Frame) -> Result<Findings> {
        match frame.format().element() {
            ElementType::U8 => self.push_samples::<u8>(frame),
            _ => self.push_samples::<u16>(frame),
        }
    }

    /// The same, which is faster on a GPU: it may keep the frame, and leave an earlier one in its place.
    ///
    /// # Errors
    /// As for [`push`](Self::push).
    #[doc(hidden)]
    pub fn push_swapping(&mut self, frame: &mut Frame) -> Result<Findings> {
        let found = self.push(frame)?;
        self.pairs.as_mut().map_or(Ok(()), |pairs| pairs.keep(frame)).map(|()| found)
    }

    /// Ends the video, and gives what is left.
    ///
    /// # Errors
    /// The device fails with no fallback.
    pub fn finish(&mut self) -> Result<Findings> {
        let mut found = Findings::default();
        if let Some(pairs) = &mut self.pairs {
            pairs.finish(&mut found.pairs)?;
        }
        if let Some(shots) = &mut self.shots {
            shots.finish(&mut found.shots);
        }
        (self.last, self.damaged) = (None, 0);
        Ok(found)
    }

    /// Where things have moved so far, or `None` before the first pair.
    pub fn heatmap(&self) -> Option<&Heatmap> {
        self.pairs.as_ref()?.heatmap()
    }

    /// The device that runs the searches, once they have begun.
    pub fn device(&self) -> Option<&DeviceInfo> {
        self.pairs.as_ref()?.device()
    }

    fn push_samples<T: Sample>(&mut self, frame: &Frame) -> Result<Findings> {
        if frame.layout().channels != Channels::Rgb {
            return self.push_luma(frame, &frame.plane::<T>(0)?);
        }
        let format = frame.format();
        let mut luma = PlaneBuf::<T>::new(format.width(), format.height())?
            .with_bit_depth(format.bit_depth())?;
        frame.luma_into(&mut luma.as_plane_mut())?;
        self.push_luma(frame, &luma.as_plane())
    }

    fn push_luma<T: Sample>(&mut self, frame: &Frame, luma: &Plane<'_, T>) -> Result<Findings> {
        let format = frame.format();
        let part @ Region { x, y, width, height, .. } =
            self.region.unwrap_or(Region::new(0, 0, luma.width(), luma.height()));
        let fits = |start: usize, length: usize, most: usize| {
            length > 0 && start.saturating_add(length) <= most
        };
        if !fits(x, width, luma.width()) || !fits(y, height, luma.height()) {
            return Err(Error::invalid(format!(
                "the region {x},{y},{width},{height} is not inside a frame of {format}"
            )));
        }
        self.damaged = if frame.damaged { self.damaged.saturating_add(1) } else { 0 };
        let part = (!frame.damaged || self.damaged > LONGEST_DAMAGE).then_some(part);

        let mut found = Findings::default();
        if let Some(pairs) = &mut self.pairs {
            pairs.push(frame, luma, part, &mut found.pairs)?;
        }
        if let Some(shots) = &mut self.shots {
            let sketch = part.map(|part| {
                let mut sketch = Sketch::with_threads(&self.threads, luma, format, part);
                self.last.iter().for_each(|last| sketch.follow(last));
                &*self.last.insert(sketch)
            });
            shots.push(Moment { number: frame.number, time: frame.time }, sketch, &mut found.shots);
        }
        Ok(found)
    }
}
