//! Counts the shots of the frames that a filter is given.

use crate::analysis::CutDetector;
use crate::{BackendKind, ElementType, Engine, Frame, MotionOptions, Preset, Result, Sample};

/// It works on the host, so that every backend gets the same shots.
pub(super) struct ShotCounter {
    engine: Engine,
    detector: CutDetector,
    last: Option<Frame>,
    cuts: u64,
}

impl ShotCounter {
    pub(super) fn new() -> Result<Self> {
        let engine = Engine::builder().require(BackendKind::Cpu).threads(1).build()?;
        Ok(Self { engine, detector: CutDetector::new(), last: None, cuts: 0 })
    }

    /// The number of cuts up to `frame`. A damaged frame starts no shot.
    pub(super) fn push(&mut self, frame: &Frame) -> Result<u64> {
        if !frame.damaged {
            self.cuts += u64::from(match frame.format().element() {
                ElementType::U8 => self.is_cut::<u8>(frame)?,
                _ => self.is_cut::<u16>(frame)?,
            });
        }
        Ok(self.cuts)
    }

    fn is_cut<T: Sample>(&mut self, frame: &Frame) -> Result<bool> {
        let Some(last) = self.last.replace(frame.clone()) else { return Ok(false) };
        let (current, previous) = (frame.plane::<T>(0)?, last.plane(0)?);
        let options = MotionOptions::new().with_preset(Preset::Fast);
        let field = self.engine.estimate_motion(&current, &previous, &options)?;
        self.detector.detect(&field, &current, &previous)
    }
}
