//! Blocking motion compensation.

use std::sync::Arc;

use macroblock_core::memory::{PlaneShape, Planes, refill};
use macroblock_core::motion::{Compensation, MotionField, Plan, Subsampling};
use macroblock_core::{Element, Plane, PlaneMut, Result, Sample};

use super::session::Session;
use crate::Engine;
use crate::device_planes::{check_size, upload};
use crate::idle::Reusable;
use crate::select::{Work, work};

struct CompensationSession {
    session: Session,
    /// The reference, and for a residual the current plane.
    inputs: Box<dyn Planes>,
    output: Box<dyn Planes>,
    vectors: Vec<u32>,
}

/// Eight threads can each keep a luma and a chroma plane of 1080p, and any four planes are kept.
impl Reusable for CompensationSession {
    const BUDGET: usize = 32 << 20;

    fn weight(&self) -> usize {
        let shape = self.output.shape();
        (shape.width * shape.height).clamp(Self::BUDGET / 32, Self::BUDGET / 4)
    }
}

impl Engine {
    /// Predicts a plane of the current frame by moving each block of `reference` by its vector.
    ///
    /// For a chroma plane, `subsampling` says how much smaller it is than the luma plane that the
    /// field was measured on. Samples outside the field's region are not moved.
    ///
    /// ```
    /// use macroblock::{BlockSize, Engine, MotionField, MotionVector, PlaneBuf, Subsampling};
    ///
    /// let ramp = PlaneBuf::from_fn(4, 4, |x, _| 40 * x as u8)?;
    /// let half_right = vec![MotionVector::new(2, 0)];
    /// let field = MotionField::from_vectors(ramp.as_plane().format()?, BlockSize::B4X4, half_right)?;
    /// let mut moved = PlaneBuf::new(4, 4)?;
    /// Engine::new().predict(&ramp.as_plane(), &field, Subsampling::Full, &mut moved.as_plane_mut())?;
    /// assert_eq!(moved.as_plane().row(0), [20, 60, 100, 120]);
    /// # Ok::<(), macroblock::Error>(())
    /// ```
    ///
    /// # Errors
    /// A plane's size does not fit the field, or the device fails with no fallback.
    pub fn predict<T: Sample>(
        &self,
        reference: &Plane<'_, T>,
        field: &MotionField,
        subsampling: Subsampling,
        prediction: &mut PlaneMut<'_, T>,
    ) -> Result<()> {
        self.compensate(&[reference], field, subsampling, prediction)
    }

    /// Writes `current` less what [`predict`](Self::predict) gives: as `i16` for 8-bit samples,
    /// and as `i32` for deeper ones.
    ///
    /// ```
    /// use macroblock::{Engine, MotionOptions, PlaneBuf, Subsampling};
    ///
    /// let (dark, light) = (PlaneBuf::from_fn(8, 8, |_, _| 10_u8)?, PlaneBuf::from_fn(8, 8, |_, _| 30)?);
    /// let (engine, current, reference) = (Engine::new(), dark.as_plane(), light.as_plane());
    /// let field = engine.estimate_motion(&current, &reference, &MotionOptions::new())?;
    /// let mut rest = PlaneBuf::new(8, 8)?;
    /// engine.residual(&current, &reference, &field, Subsampling::Full, &mut rest.as_plane_mut())?;
    /// assert_eq!(rest.data(), [-20; 64]);
    /// # Ok::<(), macroblock::Error>(())
    /// ```
    ///
    /// # Errors
    /// As for [`predict`](Self::predict).
    pub fn residual<T: Sample>(
        &self,
        current: &Plane<'_, T>,
        reference: &Plane<'_, T>,
        field: &MotionField,
        subsampling: Subsampling,
        residual: &mut PlaneMut<'_, T::Residual>,
    ) -> Result<()> {
        self.compensate(&[reference, current], field, subsampling, residual)
    }

    fn compensate<T: Sample, O: Element>(
        &self,
        inputs: &[&Plane<'_, T>],
        field: &MotionField,
        subsampling: Subsampling,
        output: &mut PlaneMut<'_, O>,
    ) -> Result<()> {
        let plan = Plan::holding(field)?;
        let (width, height) = subsampling.plane_size(plan.format().width(), plan.format().height());
        check_size((output.width(), output.height()), (width, height))?;
        for input in inputs {
            check_size((input.width(), input.height()), (width, height))?;
        }
        let shapes = [T::TYPE, O::TYPE].map(|element| PlaneShape::new(width, height, element));
        let work = Work::new(&work::COMPENSATION, (width * height) as u64);
        let shared = &*self.shared;
        shared.selector.run(work, |backend| {
            let idle = shared.idle.take(|idle: &CompensationSession| {
                Arc::ptr_eq(&idle.session.backend, backend)
                    && *idle.session.plan == plan
                    && [idle.inputs.shape(), idle.output.shape()] == shapes
            });
            let mut open = match idle {
                Some(idle) => idle,
                None => Box::new(CompensationSession {
                    session: Session::open(backend, plan.clone(), 1, 1)?,
                    inputs: backend.planes(shapes[0], inputs.len())?,
                    output: backend.planes(shapes[1], 1)?,
                    vectors: Vec::new(),
                }),
            };
            for (slot, input) in inputs.iter().enumerate() {
                upload(&shared.threads, &mut *open.inputs, slot, input)?;
            }
            refill(&mut open.vectors, field.vectors().iter().map(|vector| vector.to_bits()))?;
            open.session.searcher.write(0, plan.outputs()[0].vectors.offset, &open.vectors)?;
            let current = (inputs.len() == 2).then_some((&*open.inputs, 1));
            let job = Compensation::new(0, subsampling, (&*open.inputs, 0), current);
            open.session.searcher.compensate(&job, &mut *open.output, 0)?;
            let copy =
                |from: &Plane<'_>, to: &mut PlaneMut<'_>| shared.threads.copy_plane(from, to);
            open.output.collect_by(0, &mut output.as_bytes_mut(), &copy)?;
            shared.idle.put(open);
            Ok(())
        })
    }
}
