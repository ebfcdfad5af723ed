//! Searches whose frames and fields stay on the device.

use std::fmt;

use macroblock_core::limits::check_slot;
use macroblock_core::memory::Planes;
use macroblock_core::motion::{
    Compensation, Grid, MotionField, MotionOptions, MotionVector, Pair, Subsampling,
};
use macroblock_core::{Element, Error, FrameFormat, Result, Sample, limits};

use super::session::{Session, plan_for, search_work};
use crate::select::work;
use crate::{DevicePlanes, Engine};

/// A search that is ready to run on [`DevicePlanes`], and the numbered fields that it fills.
///
/// ```
/// use macroblock::{Engine, FrameFormat, MotionOptions, Pair, PlaneBuf, Subsampling};
///
/// let engine = Engine::new();
/// let mut frames = engine.device_planes::<u8>(64, 48, 2)?;
/// let picture = PlaneBuf::from_fn(64, 48, |x, y| (x * y) as u8)?;
/// frames.upload(0, &picture.as_plane())?;
/// frames.upload(1, &picture.as_plane())?;
///
/// let mut search = engine.motion_search(FrameFormat::new(64, 48, 8)?, &MotionOptions::new(), 2, 1)?;
/// search.run(&frames, &[Pair::new(1, 0, 0)])?;
/// let mut predicted = engine.device_planes::<u8>(64, 48, 1)?;
/// search.predict((&frames, 0), 0, Subsampling::Full, (&mut predicted, 0))?;
/// assert!(search.field(0)?.costs().iter().all(|&cost| cost == 0));
///
/// let (mut residual, mut copy) = (engine.device_planes::<i16>(64, 48, 1)?, PlaneBuf::new(64, 48)?);
/// search.residual((&frames, 1), (&frames, 0), 0, Subsampling::Full, (&mut residual, 0))?;
/// residual.download(0, &mut copy.as_plane_mut())?;
/// assert_eq!(copy.data(), [0; 64 * 48]);
/// # Ok::<(), macroblock::Error>(())
/// ```
pub struct MotionSearch {
    session: Session,
    frames: usize,
    /// Scratch lists, kept so that a call allocates nothing.
    slots: Vec<usize>,
    words: Vec<u32>,
}

impl Engine {
    /// Gets a search ready for sets of up to `frames` frames, with room for `fields` results.
    /// [`MotionSearch`] has an example.
    ///
    /// # Errors
    /// The options are not valid, a number is zero or past the [limits], or the device fails.
    pub fn motion_search(
        &self,
        format: FrameFormat,
        options: &MotionOptions,
        frames: usize,
        fields: usize,
    ) -> Result<MotionSearch> {
        limits::check_slots(frames)?;
        limits::check_slots(fields)?;
        let backend = self.shared.selector.resident();
        let plan = plan_for(self, &*backend, format, options)?;
        for kind in [search_work(format, options).kind, &work::COMPENSATION] {
            self.shared.selector.test(&backend, kind)?;
        }
        let session = Session::open(&backend, plan, frames, fields)?;
        Ok(MotionSearch { session, frames, slots: Vec::new(), words: Vec::new() })
    }
}

impl MotionSearch {
    /// Builds the pyramid of each frame that `pairs` name, and starts to search them all.
    ///
    /// A GPU is fastest when each pair's three slots are one more than those of the pair before.
    ///
    /// # Errors
    /// The frames do not fit the search, a slot does not exist, two pairs name the same field, or
    /// the device fails.
    pub fn run<T: Sample>(&mut self, frames: &DevicePlanes<T>, pairs: &[Pair]) -> Result<()> {
        self.session.plan.format().check_sample::<T>()?;
        for pair in pairs {
            let last = pair.current.max(pair.reference);
            self.checked(pair.field, Subsampling::Full, (frames, last))?;
            check_slot("frame", last, self.frames)?;
        }
        self.collect_slots(pairs.iter().map(|pair| pair.field));
        if self.slots.len() < pairs.len() {
            return Err(Error::invalid("two pairs name the same field"));
        }
        self.collect_slots(pairs.iter().flat_map(|pair| [pair.current, pair.reference]));
        self.session.searcher.prepare(&*frames.planes, &self.slots)?;
        self.session.searcher.search(&*frames.planes, pairs)
    }

    /// Sets the predictors that every later search into `field` uses; `None` means all zero.
    /// See [`Engine::estimate_motion_into`].
    ///
    /// # Errors
    /// There is no such field, the predictors do not fit, or the device fails.
    pub fn set_predictors(
        &mut self,
        field: usize,
        predictors: Option<&[MotionVector]>,
    ) -> Result<()> {
        check_slot("field", field, self.session.fields())?;
        self.words.clear();
        if let Some(predictors) = predictors {
            self.session.plan.pack_predictors(predictors, &mut self.words)?;
        }
        self.session.set_predictors(field, &self.words)
    }

    /// Where the blocks of each field lie.
    pub fn grid(&self) -> Grid {
        self.session.plan.outputs()[0].vectors.grid
    }

    #[cfg(any(feature = "opencl", feature = "wgpu-31"))]
    pub(crate) fn searcher(&self) -> &dyn macroblock_core::motion::Searcher {
        &*self.session.searcher
    }

    /// Waits for a field, and copies it to the host.
    ///
    /// # Errors
    /// There is no such field, or the device fails.
    pub fn field(&mut self, field: usize) -> Result<MotionField> {
        let mut result = MotionField::default();
        self.field_into(field, &mut result)?;
        Ok(result)
    }

    /// Like [`field`](Self::field), reusing the memory of `result`.
    ///
    /// # Errors
    /// As for [`field`](Self::field).
    pub fn field_into(&mut self, field: usize, result: &mut MotionField) -> Result<()> {
        check_slot("field", field, self.session.fields())?;
        self.session.plan.unpack(self.session.searcher.read(field)?, result)
    }

    /// Starts [`Engine::predict`] on the device. Each plane is given as a set and a slot.
    ///
    /// # Errors
    /// A plane does not fit the search, a slot does not exist, or the device fails.
    pub fn predict<T: Sample>(
        &mut self,
        reference: (&DevicePlanes<T>, usize),
        field: usize,
        subsampling: Subsampling,
        prediction: (&mut DevicePlanes<T>, usize),
    ) -> Result<()> {
        let reference = self.checked(field, subsampling, reference)?;
        self.compensate(&Compensation::new(field, subsampling, reference, None), prediction)
    }

    /// Starts [`Engine::residual`] on the device. Each plane is given as a set and a slot.
    ///
    /// # Errors
    /// As for [`predict`](Self::predict).
    pub fn residual<T: Sample>(
        &mut self,
        current: (&DevicePlanes<T>, usize),
        reference: (&DevicePlanes<T>, usize),
        field: usize,
        subsampling: Subsampling,
        residual: (&mut DevicePlanes<T::Residual>, usize),
    ) -> Result<()> {
        let current = self.checked(field, subsampling, current)?;
        let reference = self.checked(field, subsampling, reference)?;
        self.compensate(&Compensation::new(field, subsampling, reference, Some(current)), residual)
    }

    fn compensate<O: Element>(
        &mut self,
        job: &Compensation<'_>,
        (target, slot): (&mut DevicePlanes<O>, usize),
    ) -> Result<()> {
        self.checked(job.field, job.subsampling, (target, slot))?;
        self.session.searcher.compensate(job, &mut *target.planes, slot)
    }

    /// Checks that a field exists, and that a plane can be used with it.
    fn checked<'a, T: Element>(
        &self,
        field: usize,
        subsampling: Subsampling,
        (planes, slot): (&'a DevicePlanes<T>, usize),
    ) -> Result<(&'a dyn Planes, usize)> {
        let format = self.session.plan.format();
        check_slot("field", field, self.session.fields())?;
        planes.check_backend(&self.session.backend)?;
        planes.check(slot, subsampling.plane_size(format.width(), format.height()))?;
        Ok((&*planes.planes, slot))
    }

    /// Leaves the different values of `slots` in `self.slots`, in order.
    fn collect_slots(&mut self, slots: impl Iterator<Item = usize>) {
        self.slots.clear();
        self.slots.extend(slots);
        self.slots.sort_unstable();
        self.slots.dedup();
    }
}

impl fmt::Debug for MotionSearch {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (format, device) = (self.session.plan.format(), self.session.backend.info());
        write!(f, "MotionSearch({format} on {device})")
    }
}
