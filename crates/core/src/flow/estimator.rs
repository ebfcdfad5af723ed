//! What a backend implements for flow and warping.

use std::sync::Arc;

use super::plan::FlowPlan;
use super::warp::WarpJob;
use crate::limits::check_slot;
use crate::memory::{PlaneShape, Planes};
use crate::motion::Pair;
use crate::{ElementType, Error, Result};

/// A backend's dense flow. As with [`Planes`], calls may return early but take effect in order.
pub trait FlowEstimator: Send + Sync {
    /// Gets ready to run `plan` on about `batch` pairs at a time.
    ///
    /// # Errors
    /// The device has no room, or fails.
    fn session(&self, plan: Arc<FlowPlan>, batch: usize) -> Result<Box<dyn FlowSession>>;

    /// Starts to write a warped plane to `slot` of `target`.
    ///
    /// # Errors
    /// The job fails its [check](WarpJob::check), or the device fails.
    fn warp(&self, job: &WarpJob<'_>, target: &mut dyn Planes, slot: usize) -> Result<()>;
}

/// The kernels and working memory for one [`FlowPlan`]. It keeps nothing from one pair to the next.
pub trait FlowSession: Send {
    /// Starts the plan's steps on each pair.
    ///
    /// # Errors
    /// The arguments fail the targets' [check](FlowTargets::check), or the device fails.
    fn run(&mut self, frames: &dyn Planes, pairs: &[Pair], targets: FlowTargets<'_>) -> Result<()>;
}

/// Where results go. A side of a pair has slot `sides * field + side` of each set.
#[derive(Debug)]
pub struct FlowTargets<'a> {
    /// [Packed](super::Flow::packed) vectors.
    pub vectors: &'a mut dyn Planes,
    /// Bytes.
    pub confidence: &'a mut dyn Planes,
    /// Bytes, if the plan has two sides.
    pub occlusion: Option<&'a mut dyn Planes>,
}

impl FlowTargets<'_> {
    /// Checks all that a kernel relies on to stay inside its memory.
    ///
    /// # Errors
    /// A set has another shape than the plan needs, a slot does not exist, or two pairs name the
    /// same field.
    pub fn check(&self, plan: &FlowPlan, frames: &dyn Planes, pairs: &[Pair]) -> Result<()> {
        let shape = |element| PlaneShape::new(plan.format.width(), plan.format.height(), element);
        if self.occlusion.is_some() != (plan.sides == 2) {
            return Err(Error::invalid("occlusion goes with both directions"));
        }
        check_shape(frames, plan.format.into())?;
        let sets = [(&*self.vectors, ElementType::I32), (&*self.confidence, ElementType::U8)];
        let occlusion = self.occlusion.as_deref().map(|planes| (planes, ElementType::U8));
        for (planes, element) in sets.into_iter().chain(occlusion) {
            check_shape(planes, shape(element))?;
            let fields = planes.count() / plan.sides;
            pairs.iter().try_for_each(|pair| check_slot("field", pair.field, fields))?;
        }
        for (index, pair) in pairs.iter().enumerate() {
            check_slot("frame", pair.current.max(pair.reference), frames.count())?;
            if pairs[..index].iter().any(|other| other.field == pair.field) {
                return Err(Error::invalid("two pairs name the same field"));
            }
        }
        Ok(())
    }
}

fn check_shape(planes: &dyn Planes, expected: PlaneShape) -> Result<()> {
    if planes.shape() != expected {
        return Err(Error::invalid(format!("the flow needs {expected:?}, not {planes:?}")));
    }
    Ok(())
}
