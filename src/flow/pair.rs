//! The flow of one pair of frames, in a blocking call.

use std::sync::Arc;

use macroblock_core::flow::plan::FlowPlan;
use macroblock_core::flow::{Flow, FlowOptions};
use macroblock_core::memory::Planes;
use macroblock_core::motion::Pair;
use macroblock_core::{Error, Plane, Result, Sample};

use super::resident::{FlowSearch, flow_work};
use crate::Engine;
use crate::device_planes::upload;
use crate::idle::Reusable;

struct PairSession {
    search: FlowSearch,
    frames: Box<dyn Planes>,
}

impl Reusable for PairSession {
    const BUDGET: usize = 2;
}

impl Engine {
    /// Finds where each pixel of `first` lies in `second`. They may be any two frames.
    ///
    /// ```
    /// use macroblock::{Engine, FlowOptions, PlaneBuf};
    ///
    /// let texture = |x: usize, y: usize| ((x * x / 7) ^ (y * y / 5)) as u8;
    /// let first = PlaneBuf::from_fn(128, 96, |x, y| texture(x + 4, y))?;
    /// let second = PlaneBuf::from_fn(128, 96, texture)?;
    /// let flow = Engine::new().flow(&first.as_plane(), &second.as_plane(), &FlowOptions::new())?;
    /// let (right, down) = flow.get(60, 40).unwrap();
    /// assert_eq!((right.round(), down.round()), (4.0, 0.0));
    /// # Ok::<(), macroblock::Error>(())
    /// ```
    ///
    /// # Errors
    /// The frames differ in size or depth or are not luma, memory ran out, or the device fails with
    /// no fallback.
    pub fn flow<T: Sample>(
        &self,
        first: &Plane<'_, T>,
        second: &Plane<'_, T>,
        options: &FlowOptions,
    ) -> Result<Flow> {
        let mut flow = Flow::default();
        self.flow_into(first, second, options, &mut flow).map(|()| flow)
    }

    /// Like [`flow`](Self::flow), reusing the memory of `flow`.
    ///
    /// # Errors
    /// As for [`flow`](Self::flow).
    pub fn flow_into<T: Sample>(
        &self,
        first: &Plane<'_, T>,
        second: &Plane<'_, T>,
        options: &FlowOptions,
        flow: &mut Flow,
    ) -> Result<()> {
        first.check_luma().and(second.check_luma())?;
        let (format, other) = (first.format()?, second.format()?);
        if format != other {
            let message = format!("the first frame is {format}, but the second is {other}");
            return Err(Error::invalid(message));
        }
        let (shared, plan) = (&*self.shared, FlowPlan::new(format, options));
        shared.selector.run(flow_work(format, options), |backend| {
            let idle = shared.idle.take(|idle: &PairSession| {
                *idle.search.plan() == plan && Arc::ptr_eq(idle.search.backend(), backend)
            });
            let mut open = match idle {
                Some(idle) => idle,
                None => Box::new(PairSession {
                    search: FlowSearch::open(self, backend, plan.clone(), 1, 1)?,
                    frames: backend.planes(format.into(), 2)?,
                }),
            };
            for (slot, plane) in [first, second].into_iter().enumerate() {
                upload(&shared.threads, &mut *open.frames, slot, plane)?;
            }
            open.search.start(&*open.frames, &[Pair::new(0, 1, 0)])?;
            open.search.flow_into(0, flow)?;
            shared.idle.put(open);
            Ok(())
        })
    }
}
