//! Blocking searches of one pair of frames.

use std::sync::Arc;

use macroblock_core::memory::Planes;
use macroblock_core::motion::{
    MotionField, MotionOptions, MotionVector, Pair, Partitions, Plan, Search,
};
use macroblock_core::{Backend, Error, FrameFormat, Plane, Result, Sample};

use super::session::{Session, plan_for, search_work};
use crate::Engine;
use crate::device_planes::upload;
use crate::idle::Reusable;

/// What decides whether a [`PairSession`] can be used again.
#[derive(Clone, PartialEq)]
struct Request {
    format: FrameFormat,
    options: MotionOptions,
    partitions: bool,
}

struct PairSession {
    request: Request,
    session: Session,
    frames: Box<dyn Planes>,
    predictors: Vec<u32>,
}

impl Reusable for PairSession {}

impl PairSession {
    fn open(engine: &Engine, backend: &Arc<dyn Backend>, request: &Request) -> Result<Self> {
        let plan = match request.partitions {
            true => Plan::partitions(request.format, &request.options)?,
            false => plan_for(engine, &**backend, request.format, &request.options)?,
        };
        Ok(Self {
            request: request.clone(),
            session: Session::open(backend, plan, 2, 1)?,
            frames: backend.planes(request.format.into(), 2)?,
            predictors: Vec::new(),
        })
    }
}

impl Engine {
    /// Finds where each block of `current` lies in `reference`. They may be any two frames.
    ///
    /// ```
    /// use macroblock::{Engine, MotionOptions, PlaneBuf, Search};
    ///
    /// let spot = |left| PlaneBuf::from_fn(16, 16, |x, y| u8::from((x, y) == (left, 8)) * 255);
    /// let (now, before) = (spot(9)?, spot(4)?);
    /// let options = MotionOptions::new().with_search(Search::Exhaustive);
    /// let field = Engine::new().estimate_motion(&now.as_plane(), &before.as_plane(), &options)?;
    /// // The spot moved right, so its vector points left, to where it came from.
    /// assert_eq!(field.vectors()[0].to_pixels(), (-5.0, 0.0));
    /// # Ok::<(), macroblock::Error>(())
    /// ```
    ///
    /// # Errors
    /// The frames differ in size or depth or are not luma, the options are not valid, or the device
    /// fails with no fallback.
    pub fn estimate_motion<T: Sample>(
        &self,
        current: &Plane<'_, T>,
        reference: &Plane<'_, T>,
        options: &MotionOptions,
    ) -> Result<MotionField> {
        let mut field = MotionField::default();
        self.estimate_motion_into(current, reference, options, None, &mut field)?;
        Ok(field)
    }

    /// Like [`estimate_motion`](Self::estimate_motion), with predictors, reusing `field`'s memory.
    ///
    /// There is one predictor for each block, or for each 16x16 macroblock in a hardware search.
    /// It is the centre of an exhaustive or hardware window, and a candidate in a pyramid search.
    ///
    /// ```
    /// use macroblock::{Engine, MotionField, MotionOptions, MotionVector, PlaneBuf, Search};
    ///
    /// let flat = PlaneBuf::<u8>::new(16, 16)?;
    /// let (frame, mut field) = (flat.as_plane(), MotionField::default());
    /// let options = MotionOptions::new().with_search(Search::Exhaustive);
    /// let predictors = [MotionVector::new(400, -8)];
    /// Engine::new().estimate_motion_into(&frame, &frame, &options, Some(&predictors), &mut field)?;
    /// assert_eq!(field.vectors(), predictors);
    /// # Ok::<(), macroblock::Error>(())
    /// ```
    ///
    /// # Errors
    /// As for `estimate_motion`; or the predictors are too few, too many or too long.
    pub fn estimate_motion_into<T: Sample>(
        &self,
        current: &Plane<'_, T>,
        reference: &Plane<'_, T>,
        options: &MotionOptions,
        predictors: Option<&[MotionVector]>,
        field: &mut MotionField,
    ) -> Result<()> {
        let request =
            Request { format: current.format()?, options: options.clone(), partitions: false };
        self.search_pair(&request, [current, reference], predictors, |plan, words| {
            plan.unpack(words, field)
        })
    }

    /// Finds the best vector of every 16x16, 16x8, 8x16 and 8x8 partition of each macroblock in
    /// one exhaustive pass. The options' search and block size do not matter.
    ///
    /// ```
    /// use macroblock::{Engine, MotionOptions, PlaneBuf};
    ///
    /// let flat = PlaneBuf::<u8>::new(48, 24)?;
    /// let frame = flat.as_plane();
    /// let found = Engine::new().estimate_partitions(&frame, &frame, &MotionOptions::new())?;
    /// assert_eq!((found.p8x8.columns(), found.p8x8.rows()), (6, 4));
    /// # Ok::<(), macroblock::Error>(())
    /// ```
    ///
    /// # Errors
    /// As for [`estimate_motion`](Self::estimate_motion).
    pub fn estimate_partitions<T: Sample>(
        &self,
        current: &Plane<'_, T>,
        reference: &Plane<'_, T>,
        options: &MotionOptions,
    ) -> Result<Partitions> {
        let mut partitions = Partitions::default();
        self.estimate_partitions_into(current, reference, options, None, &mut partitions)?;
        Ok(partitions)
    }

    /// Like [`estimate_partitions`](Self::estimate_partitions), with a predictor for each
    /// macroblock, reusing the memory of `partitions`.
    ///
    /// ```
    /// use macroblock::{Engine, MotionOptions, MotionVector, Partitions, PlaneBuf};
    ///
    /// let (flat, mut found) = (PlaneBuf::<u8>::new(16, 16)?, Partitions::default());
    /// let (frame, hint) = (flat.as_plane(), MotionVector::new(40, 0));
    /// Engine::new().estimate_partitions_into(&frame, &frame, &MotionOptions::new(), Some(&[hint]), &mut found)?;
    /// assert_eq!(found.p16x8.vectors(), [hint; 2]);
    /// # Ok::<(), macroblock::Error>(())
    /// ```
    ///
    /// # Errors
    /// As for [`estimate_motion_into`](Self::estimate_motion_into).
    pub fn estimate_partitions_into<T: Sample>(
        &self,
        current: &Plane<'_, T>,
        reference: &Plane<'_, T>,
        options: &MotionOptions,
        predictors: Option<&[MotionVector]>,
        partitions: &mut Partitions,
    ) -> Result<()> {
        let options = options.clone().with_search(Search::Exhaustive);
        let request = Request { format: current.format()?, options, partitions: true };
        self.search_pair(&request, [current, reference], predictors, |plan, words| {
            plan.unpack_partitions(words, partitions)
        })
    }

    fn search_pair<T: Sample>(
        &self,
        request: &Request,
        planes: [&Plane<'_, T>; 2],
        predictors: Option<&[MotionVector]>,
        mut unpack: impl FnMut(&Plan, &[u32]) -> Result<()>,
    ) -> Result<()> {
        planes.iter().try_for_each(|plane| plane.check_luma())?;
        let (format, other) = (request.format, planes[1].format()?);
        if format != other {
            let message = format!("the current frame is {format}, but the reference is {other}");
            return Err(Error::invalid(message));
        }
        request.options.validate()?;
        let shared = &*self.shared;
        shared.selector.run(search_work(format, &request.options), |backend| {
            let fits = |idle: &PairSession| {
                idle.request == *request && Arc::ptr_eq(&idle.session.backend, backend)
            };
            let idle = shared.idle.take(fits);
            let mut pair =
                idle.map_or_else(|| PairSession::open(self, backend, request).map(Box::new), Ok)?;
            let session = &mut pair.session;
            match predictors {
                Some(predictors) => {
                    session.plan.pack_predictors(predictors, &mut pair.predictors)?
                }
                None => pair.predictors.clear(),
            }
            session.set_predictors(0, &pair.predictors)?;
            for (slot, plane) in planes.into_iter().enumerate() {
                upload(&shared.threads, &mut *pair.frames, slot, plane)?;
            }
            session.searcher.prepare(&*pair.frames, &[0, 1])?;
            session.searcher.search(&*pair.frames, &[Pair::new(0, 1, 0)])?;
            unpack(&session.plan, session.searcher.read(0)?)?;
            shared.idle.put(pair);
            Ok(())
        })
    }
}
