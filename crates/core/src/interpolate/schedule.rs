//! The order of the steps, and the checks of their arguments.

use std::sync::Arc;

use super::constants::WHOLE_PHASE;
use super::plan::InterpolationPlan;
use super::session::{Batch, Checked, Drawing, InterpolationSession, Link, Outer};
use crate::flow::{FlowSession, FlowTargets};
use crate::limits::{check_slot, check_slots};
use crate::memory::{PlaneShape, Planes};
use crate::motion::Pair;
use crate::{Backend, ElementType, Error, ErrorKind, Result};

/// Makes frames between resident ones, on one backend.
///
/// [`track`](Self::track) pairs, [`select`](Self::select) one, and [`draw`](Self::draw) any number
/// of frames in it.
pub struct Interpolation {
    plan: InterpolationPlan,
    session: Box<dyn InterpolationSession>,
    flow: Box<dyn FlowSession>,
    small: Box<dyn Planes>,
    /// The vectors, the confidence and the occlusion of one batch.
    results: [Box<dyn Planes>; 3],
    /// The pair in each slot.
    links: Vec<Option<Link>>,
    /// The slot of the selected pair, and whether it has both of its outer pairs.
    selected: Option<(usize, bool)>,
    /// A scratch list, kept so that a batch allocates nothing.
    pairs: Vec<Pair>,
}

impl Interpolation {
    /// Gets ready to keep `slots` pairs, and to track `batch` of them at a time.
    ///
    /// # Errors
    /// The backend lacks an operation, a number is zero or past the [limits](crate::limits), or the
    /// device has no room or fails.
    pub fn new(
        backend: &dyn Backend,
        plan: InterpolationPlan,
        slots: usize,
        batch: usize,
    ) -> Result<Self> {
        let Some((interpolator, flow)) = backend.interpolator().zip(backend.flow()) else {
            let message = format!("{} has no interpolation", backend.info());
            return Err(Error::new(ErrorKind::Unsupported, message));
        };
        check_slots(slots).and(check_slots(batch))?;
        let small = plan.small();
        let results = |element| backend.planes(PlaneShape { element, ..small }, 2 * batch);
        Ok(Self {
            session: interpolator.session(&plan, slots)?,
            flow: flow.session(Arc::new(plan.flow.clone()), batch)?,
            small: backend.planes(small, 2 * slots)?,
            results: [
                results(ElementType::I32)?,
                results(ElementType::U8)?,
                results(ElementType::U8)?,
            ],
            links: vec![None; slots],
            selected: None,
            pairs: Vec::with_capacity(batch),
            plan,
        })
    }

    /// Starts to find the motion of each of `links`, whose frames are in `luma`.
    ///
    /// # Errors
    /// The planes or the bits do not fit the plan, a slot does not exist or is named twice, or the
    /// device fails.
    pub fn track(&mut self, luma: &dyn Planes, links: &[Link]) -> Result<()> {
        check_shape(luma, self.plan.format.into())?;
        for (index, link) in links.iter().enumerate() {
            check_slot("frame", link.frames[0].max(link.frames[1]), luma.count())?;
            check_slot("pair", link.slot, self.links.len())?;
            if !(8..=self.plan.format.bit_depth()).contains(&link.bits) {
                return Err(Error::invalid(format!(
                    "{} does not have {} bits",
                    self.plan.format, link.bits
                )));
            }
            if links[..index].iter().any(|other| other.slot == link.slot) {
                return Err(Error::invalid("two pairs name the same slot"));
            }
        }
        for links in links.chunks(self.results[0].count() / 2) {
            self.session.shrink(Checked(()), luma, Batch { links, small: &mut *self.small })?;
            self.pairs.clear();
            for (result, link) in links.iter().enumerate() {
                let [earlier, later] = [0, 1].map(|side| link.small_slot(&*self.small, side));
                self.pairs.push(Pair::new(earlier, later, result));
                self.links[link.slot] = Some(*link);
                self.selected.take_if(|(slot, _)| *slot == link.slot);
            }
            let [vectors, confidence, occlusion] = self.results.each_mut().map(|set| &mut **set);
            let targets = FlowTargets { vectors, confidence, occlusion: Some(occlusion) };
            self.flow.run(&*self.small, &self.pairs, targets)?;
            let batch = Batch { links, small: &mut *self.small };
            self.session.track(Checked(()), &*self.results[0], batch)?;
        }
        Ok(())
    }

    /// Makes the pair in `slot` the one to draw in. `outers` are the pairs before and after it.
    ///
    /// # Errors
    /// One of the pairs has not been tracked, or the device fails.
    pub fn select(&mut self, slot: usize, outers: [Option<Outer>; 2]) -> Result<()> {
        self.link(slot)?;
        outers.iter().flatten().try_for_each(|outer| self.link(outer.slot).map(drop))?;
        self.session.select(Checked(()), slot, outers)?;
        self.selected = Some((slot, outers.iter().all(Option::is_some)));
        Ok(())
    }

    /// Starts to make the frame at `phase` of the selected pair, in `slot` of `targets`.
    ///
    /// # Errors
    /// No pair is selected, the phase is not inside it, the planes do not fit the plan, a slot does
    /// not exist, or the device fails.
    pub fn draw(
        &mut self,
        phase: i32,
        frames: &[Box<dyn Planes>],
        targets: &mut [Box<dyn Planes>],
        slot: usize,
    ) -> Result<()> {
        let (pair, has_both_outers) =
            self.selected.ok_or_else(|| Error::invalid("no pair is selected"))?;
        let link = self.link(pair)?;
        if !(1..WHOLE_PHASE).contains(&phase) {
            return Err(Error::invalid(format!("the phase {phase} is not between two frames")));
        }
        if [frames.len(), targets.len()] != [self.plan.planes().len(); 2] {
            return Err(Error::invalid(format!(
                "the planes are not those of {:?}",
                self.plan.channels
            )));
        }
        for (((shape, _), sources), target) in self.plan.planes().zip(frames).zip(&*targets) {
            check_shape(&**sources, shape).and(check_shape(&**target, shape))?;
            check_slot("frame", link.frames[0].max(link.frames[1]), sources.count())?;
            check_slot("frame", slot, target.count())?;
        }
        let small = &*self.small;
        self.session.draw(
            Checked(()),
            Drawing { link, has_both_outers, phase, small, frames, targets, slot },
        )
    }

    fn link(&self, slot: usize) -> Result<Link> {
        let link = self.links.get(slot).copied().flatten();
        link.ok_or_else(|| Error::invalid(format!("no pair has been tracked in slot {slot}")))
    }
}

fn check_shape(planes: &dyn Planes, expected: PlaneShape) -> Result<()> {
    if planes.shape() != expected {
        return Err(Error::invalid(format!("interpolation needs {expected:?}, not {planes:?}")));
    }
    Ok(())
}

impl std::fmt::Debug for Interpolation {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "Interpolation({})", self.plan.format)
    }
}
