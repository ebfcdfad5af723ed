//! A searcher that checks its arguments.
//!
//! An engine passes only valid ones, but anyone may call a backend, and a kernel that is given a
//! wrong slot or size would write outside its buffer.

use std::any::Any;
use std::sync::Arc;

use super::{Compensation, Pair, Plan, Searcher};
use crate::limits::{check_slot, check_slots};
use crate::memory::{PlaneShape, Planes};
use crate::{ElementType, Error, Result};

/// Passes on only the calls that [`Searcher`] allows.
#[derive(Debug)]
pub struct Guarded<S> {
    inner: S,
    plan: Arc<Plan>,
    frames: usize,
    fields: usize,
}

impl<S: Searcher> Guarded<S> {
    /// Guards what `open` makes for these arguments of [`searcher`](super::MotionEstimator::searcher).
    ///
    /// # Errors
    /// A number is zero or past the limit, or `open` fails.
    pub fn open(
        plan: Arc<Plan>,
        (frames, fields): (usize, usize),
        open: impl FnOnce(Arc<Plan>) -> Result<S>,
    ) -> Result<Box<dyn Searcher>> {
        check_slots(frames).and(check_slots(fields))?;
        Ok(Box::new(Self { inner: open(Arc::clone(&plan))?, plan, frames, fields }))
    }

    /// Recovers a backend's own type.
    ///
    /// # Errors
    /// The searcher is of another type.
    pub fn inside(searcher: &dyn Searcher) -> Result<&S> {
        let guarded = (searcher as &dyn Any).downcast_ref::<Self>();
        let foreign = || Error::invalid("the search belongs to another backend");
        guarded.map(|guarded| &guarded.inner).ok_or_else(foreign)
    }

    fn check_frame(&self, frames: &dyn Planes, slot: usize) -> Result<()> {
        check_plane((frames, slot), self.plan.format().into())?;
        check_slot("frame", slot, self.frames)
    }

    fn check_field(&self, field: usize) -> Result<()> {
        check_slot("field", field, self.fields)
    }
}

fn check_plane((planes, slot): (&dyn Planes, usize), expected: PlaneShape) -> Result<()> {
    if planes.shape() != expected {
        return Err(Error::invalid(format!("the search needs {expected:?}, not {planes:?}")));
    }
    check_slot("plane", slot, planes.count())
}

impl<S: Searcher> Searcher for Guarded<S> {
    fn work_in_background(&mut self) -> bool {
        self.inner.work_in_background()
    }

    fn prepare(&mut self, frames: &dyn Planes, slots: &[usize]) -> Result<()> {
        slots.iter().try_for_each(|&slot| self.check_frame(frames, slot))?;
        self.inner.prepare(frames, slots)
    }

    fn search(&mut self, frames: &dyn Planes, pairs: &[Pair]) -> Result<()> {
        for pair in pairs {
            self.check_frame(frames, pair.current.max(pair.reference))?;
            self.check_field(pair.field)?;
        }
        self.inner.search(frames, pairs)
    }

    fn write(&mut self, field: usize, offset: usize, words: &[u32]) -> Result<()> {
        self.check_field(field)?;
        if offset.saturating_add(words.len()) > self.plan.field_words() {
            return Err(Error::invalid("the words reach past the end of the field"));
        }
        self.inner.write(field, offset, words)
    }

    fn prefetch(&mut self, fields: &[usize]) -> Result<()> {
        fields.iter().try_for_each(|&field| self.check_field(field))?;
        self.inner.prefetch(fields)
    }

    fn is_ready(&mut self, field: usize) -> Result<bool> {
        self.check_field(field)?;
        self.inner.is_ready(field)
    }

    fn read(&mut self, field: usize) -> Result<&[u32]> {
        self.check_field(field)?;
        self.inner.read(field)
    }

    fn compensate(
        &mut self,
        job: &Compensation<'_>,
        target: &mut dyn Planes,
        slot: usize,
    ) -> Result<()> {
        let format = self.plan.format();
        let (width, height) = job.subsampling.plane_size(format.width(), format.height());
        let shape = |element| PlaneShape::new(width, height, element);
        let (sample, residual) = match job.reference.0.shape().element {
            ElementType::U8 => (ElementType::U8, ElementType::I16),
            _ => (ElementType::U16, ElementType::I32),
        };
        self.check_field(job.field)?;
        check_plane(job.reference, shape(sample))?;
        job.current.map_or(Ok(()), |current| check_plane(current, shape(sample)))?;
        check_plane((target, slot), shape(if job.current.is_some() { residual } else { sample }))?;
        self.inner.compensate(job, target, slot)
    }
}
