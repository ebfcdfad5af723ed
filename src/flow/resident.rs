//! Flow whose frames and results stay on the device. Blocking calls and streams are built on it.

use std::fmt;
use std::sync::Arc;

use macroblock_core::flow::plan::FlowPlan;
use macroblock_core::flow::{Flow, FlowOptions, FlowSession, FlowTargets};
use macroblock_core::limits::{check_slot, check_slots};
use macroblock_core::memory::Planes;
use macroblock_core::motion::{Pair, Preset};
use macroblock_core::{Backend, FrameFormat, Result, Sample};
use macroblock_threads::Threads;

use crate::select::{Work, missing, work};
use crate::{DevicePlanes, Engine};

/// Dense flow that is ready to run on [`DevicePlanes`], and the numbered results that it fills.
///
/// Result `n` lies in slot `n` of each set of planes. With
/// [both directions](FlowOptions::with_both_directions) it lies in slot `2n`, and its reverse in
/// slot `2n + 1`.
///
/// ```
/// use macroblock::{DeviceWarp, Engine, FlowOptions, FrameFormat, Pair, PlaneBuf, Subsampling};
///
/// let engine = Engine::new();
/// let picture = PlaneBuf::from_fn(64, 48, |x, y| (x * y) as u8)?;
/// let mut frames = engine.device_planes::<u8>(64, 48, 2)?;
/// frames.upload(0, &picture.as_plane())?;
/// frames.upload(1, &picture.as_plane())?;
///
/// let mut search = engine.flow_search(FrameFormat::new(64, 48, 8)?, &FlowOptions::new(), 1)?;
/// search.run(&frames, &[Pair::new(0, 1, 0)])?;
/// let mut predicted = engine.device_planes::<u8>(64, 48, 1)?;
/// let by_flow = DeviceWarp::Flow((search.vectors(), 0), Subsampling::Full);
/// engine.warp_resident((&frames, 1), 8, by_flow, (&mut predicted, 0))?;
/// assert_eq!(search.flow(0)?.get(30, 20), Some((0.0, 0.0)));
/// # Ok::<(), macroblock::Error>(())
/// ```
pub struct FlowSearch {
    plan: Arc<FlowPlan>,
    session: Box<dyn FlowSession>,
    vectors: DevicePlanes<i32>,
    confidence: DevicePlanes<u8>,
    occlusion: Option<DevicePlanes<u8>>,
    threads: Threads,
}

/// The work for one pair of frames.
pub(crate) fn flow_work(format: FrameFormat, options: &FlowOptions) -> Work {
    let effort = match options.preset() {
        Preset::Fast => 1,
        Preset::Accurate => 12,
        _ => 3,
    };
    let sides = 1 + u64::from(options.both_directions());
    Work::new(&work::FLOW, (format.width() * format.height()) as u64 * effort * (sides + 1) / 6)
}

impl Engine {
    /// Gets flow ready for frames of `format`, with room for so many `results`. [`FlowSearch`] has
    /// an example.
    ///
    /// # Errors
    /// The number is zero or past the [limits](crate::limits), or the device fails.
    pub fn flow_search(
        &self,
        format: FrameFormat,
        options: &FlowOptions,
        results: usize,
    ) -> Result<FlowSearch> {
        check_slots(results)?;
        let backend = self.shared.selector.resident();
        self.shared.selector.test(&backend, &work::FLOW)?;
        FlowSearch::open(self, &backend, FlowPlan::new(format, options), results, results)
    }
}

impl FlowSearch {
    /// Opens `plan` on a backend, for runs of about `batch` pairs.
    pub(crate) fn open(
        engine: &Engine,
        backend: &Arc<dyn Backend>,
        plan: FlowPlan,
        results: usize,
        batch: usize,
    ) -> Result<Self> {
        let estimator = backend.flow().ok_or_else(|| missing(&**backend, "dense flow"))?;
        let (plan, size, slots) = (Arc::new(plan.clone()), plan.size(0), plan.sides * results);
        let bytes = || DevicePlanes::on(engine, backend, size, slots);
        Ok(Self {
            vectors: DevicePlanes::on(engine, backend, size, slots)?,
            confidence: bytes()?,
            occlusion: (plan.sides == 2).then(bytes).transpose()?,
            session: estimator.session(Arc::clone(&plan), batch)?,
            threads: engine.shared.threads.clone(),
            plan,
        })
    }

    /// Starts to find the flow from each pair's current frame to its reference. The pair's `field`
    /// is the number of the result.
    ///
    /// A GPU is fastest when each pair's three slots are one more than those of the pair before.
    ///
    /// # Errors
    /// The frames do not fit the search, a slot does not exist, two pairs name the same result, or
    /// the device fails.
    pub fn run<T: Sample>(&mut self, frames: &DevicePlanes<T>, pairs: &[Pair]) -> Result<()> {
        frames.check_backend(self.backend())?;
        self.start(&*frames.planes, pairs)
    }

    /// The vectors, [packed](Flow::packed).
    pub fn vectors(&self) -> &DevicePlanes<i32> {
        &self.vectors
    }

    /// See [`Flow::confidence_levels`].
    pub fn confidence_levels(&self) -> &DevicePlanes<u8> {
        &self.confidence
    }

    /// See [`Flow::occlusion`].
    pub fn occlusion(&self) -> Option<&DevicePlanes<u8>> {
        self.occlusion.as_ref()
    }

    /// Waits for a result, and copies it to the host.
    ///
    /// # Errors
    /// There is no such result, or the device fails.
    pub fn flow(&mut self, result: usize) -> Result<Flow> {
        let mut flow = Flow::default();
        self.flow_into(result, &mut flow).map(|()| flow)
    }

    /// Like [`flow`](Self::flow), reusing the memory of `flow`.
    ///
    /// # Errors
    /// As for [`flow`](Self::flow).
    pub fn flow_into(&mut self, result: usize, flow: &mut Flow) -> Result<()> {
        check_slot("result", result, self.vectors.slots() / self.plan.sides)?;
        self.prefetch(result)?;
        self.collect(result, flow)
    }

    pub(crate) fn backend(&self) -> &Arc<dyn Backend> {
        &self.vectors.backend
    }

    pub(crate) fn plan(&self) -> &FlowPlan {
        &self.plan
    }

    pub(crate) fn start(&mut self, frames: &dyn Planes, pairs: &[Pair]) -> Result<()> {
        let targets = FlowTargets {
            vectors: &mut *self.vectors.planes,
            confidence: &mut *self.confidence.planes,
            occlusion: self.occlusion.as_mut().map(|masks| &mut *masks.planes),
        };
        self.session.run(frames, pairs, targets)
    }

    /// The sets of planes, in the order in which [`Flow::fill`] numbers them.
    fn sets(&mut self) -> impl Iterator<Item = &mut Box<dyn Planes>> {
        let masks = self.occlusion.as_mut().map(|masks| &mut masks.planes);
        [&mut self.vectors.planes, &mut self.confidence.planes].into_iter().chain(masks)
    }

    /// Starts to copy a result to the host.
    pub(super) fn prefetch(&mut self, result: usize) -> Result<()> {
        let slots = self.plan.sides * result..self.plan.sides * (result + 1);
        self.sets().try_for_each(|set| slots.clone().try_for_each(|slot| set.prefetch(slot)))
    }

    /// Waits for that copy.
    pub(super) fn collect(&mut self, result: usize, flow: &mut Flow) -> Result<()> {
        let (size, sides) = (self.plan.size(0), self.plan.sides);
        let threads = self.threads.clone();
        flow.fill(size, sides == 2, |side, index, target| {
            let Some(set) = self.sets().nth(index) else { return Ok(()) };
            set.collect_by(sides * result + side, target, &|from, to| threads.copy_plane(from, to))
        })
    }
}

impl fmt::Debug for FlowSearch {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "FlowSearch({} on {})", self.plan.format, self.backend().info())
    }
}
