//! The work on one frame and the one before it.

use std::fmt;
use std::sync::{Arc, OnceLock};

use macroblock_threads::Job;

use crate::analysis::activity::{self, Activity};
use crate::analysis::camera::CameraMotion;
use crate::analysis::cuts::history::History;
use crate::analysis::cuts::queue::{Line, Waiting};
use crate::analysis::image::Image;
use crate::analysis::sketch::Sketch;
use crate::analysis::texture::Texture;
use crate::{ElementType, Frame, MotionField, Region, Result, Sample};

/// What happened between a frame and the one before it.
#[derive(Clone, Debug, Default, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct PairAnalysis {
    /// The number of the later frame.
    pub frame: u64,
    /// Its time, in seconds.
    pub time: f64,
    /// Whether it is damaged. Such a frame is passed over, and the next is measured against the
    /// last good one.
    pub damaged: bool,
    /// Whether it starts a new shot. There is then no motion and no activity.
    pub cut: bool,
    /// How the whole picture moved.
    pub camera: CameraMotion,
    /// What moved by itself.
    pub activity: Activity,
    /// Its block motion against the last good frame, if [that was asked
    /// for](crate::analysis::AnalysisOptions::with_fields). A frame that is passed over has none.
    #[cfg_attr(feature = "serde", serde(skip))]
    pub field: Option<MotionField>,
}

/// A frame on its way to an answer. It is shrunk, lined up, compared, judged and measured, in that order.
#[derive(Default)]
pub(super) struct Step {
    pub(super) answer: PairAnalysis,
    /// The first frame of a video gets no answer.
    pub(super) is_first: bool,
    /// How many frames it comes after the last that was not passed over.
    pub(super) gap: u64,
    pub(super) aspect: f64,
    /// The levels that the video used before the analysis began.
    pub(super) levels: Option<(u16, u16)>,
    /// Its luma and the part to look at, unless it is passed over.
    pub(super) luma: Option<(Frame, Region)>,
    /// A frame has none if it is the first of its format.
    pub(super) field: Option<MotionField>,
    sketch: Option<Sketch>,
    lined_up: Option<(Arc<Shrunk>, Waiting)>,
    /// The frame and the one before, if they are of one shot.
    pub(super) pair: Option<[Arc<Shrunk>; 2]>,
    /// The cells that move.
    pub(super) mask: Option<Image>,
}

/// A frame, with what both of its pairs need of it.
#[derive(Debug)]
pub(super) struct Shrunk {
    pub(super) luma: Frame,
    pub(super) sketch: Sketch,
    texture: OnceLock<Texture>,
}

/// What a frame is judged against.
#[derive(Debug, Default)]
pub(super) struct Past {
    history: History,
    last: Option<Arc<Shrunk>>,
}

impl Shrunk {
    pub(super) fn texture(&self) -> &Texture {
        self.texture.get_or_init(|| Texture::of(&self.sketch))
    }
}

impl Step {
    pub(super) fn shrink(&mut self) -> Result<()> {
        let Some((luma, part)) = &self.luma else { return Ok(()) };
        let format = luma.format();
        self.sketch = Some(match format.element() {
            ElementType::U8 => Sketch::of(&luma.plane::<u8>(0)?, format, *part),
            _ => Sketch::of(&luma.plane::<u16>(0)?, format, *part),
        });
        Ok(())
    }

    pub(super) fn line_up(&mut self, line: &mut Line) {
        let Some(((luma, _), mut sketch)) = self.luma.take().zip(self.sketch.take()) else {
            return;
        };
        self.levels.into_iter().for_each(|levels| sketch.widen(levels));
        let waiting = line.add(self.gap, sketch);
        let shrunk = Shrunk { luma, sketch: waiting.sketch.clone(), texture: OnceLock::new() };
        self.lined_up = Some((Arc::new(shrunk), waiting));
    }

    pub(super) fn compare(&mut self) {
        let Some((now, waiting)) = &mut self.lined_up else { return };
        waiting.run();
        // Otherwise one of its two pairs would wait while the other works this out.
        now.texture();
    }

    pub(super) fn judge(&mut self, past: &mut Past) {
        let Some((now, waiting)) = self.lined_up.take() else { return };
        self.answer.cut = waiting.judge(&mut past.history);
        // Nothing moved from one shot to the next, whatever the vectors say.
        let last = past.last.replace(Arc::clone(&now)).filter(|_| !self.answer.cut);
        self.pair = last.map(|last| [now, last]);
    }

    pub(super) fn measure(&mut self) -> Result<()> {
        match self.field.as_ref().and_then(MotionField::format).map(|format| format.element()) {
            Some(ElementType::U8) => self.measure_samples::<u8>(),
            _ => self.measure_samples::<u16>(),
        }
    }

    fn measure_samples<T: Sample>(&mut self) -> Result<()> {
        let (Some(field), Some([now, before])) = (&self.field, &self.pair) else { return Ok(()) };
        let (format, textures) = (now.luma.format(), [now.texture(), before.texture()]);
        let planes = [&now.luma.plane::<T>(0)?, &before.luma.plane::<T>(0)?];
        let camera = CameraMotion::of_pair(field, format, planes, textures, self.aspect);
        let (activity, mask) = activity::measure(field, format, &camera, textures);
        (self.answer.camera, self.answer.activity, self.mask) = (camera, activity, Some(mask));
        Ok(())
    }
}

impl fmt::Debug for Step {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Step(frame {})", self.answer.frame)
    }
}
