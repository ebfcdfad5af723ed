//! The memory of a plan, and the batches of frames and pairs that run on it.

use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, PoisonError, RwLock};

use macroblock_core::Result;
use macroblock_core::memory::{HostPlane, HostPlanes, Planes, zeroed};
use macroblock_core::motion::pass::PlaneId;
use macroblock_core::motion::{Compensation, Guarded, MotionEstimator, Pair, Plan, Searcher};
use macroblock_threads::{Job, Queue, Threads};

use super::compensate::compensate;
use super::field::Field;
use super::padded::{FRAME_MARGIN, LEVEL_MARGIN};
use super::passes::{PairSearch, Pyramid};
use super::pyramid::build_pyramid;
use crate::Cpu;

/// A stream has two sets of pairs in flight, and each is a batch of pyramids and one of searches.
const BATCHES_IN_FLIGHT: usize = 4;

/// What a searcher shares with its batches.
struct Workspace {
    cpu: Cpu,
    plan: Arc<Plan>,
    /// The derived planes of each frame. Batches run in order, so nobody waits for these locks.
    pyramids: Vec<RwLock<Vec<HostPlane>>>,
    fields: Vec<Vec<AtomicU32>>,
}

/// The work of one call. It holds its frames, since it may outlive the call.
struct Batch {
    workspace: Arc<Workspace>,
    frames: Vec<(usize, Arc<HostPlane>)>,
    pairs: Vec<(Pair, [Arc<HostPlane>; 2])>,
    outcome: Result<()>,
}

impl Batch {
    fn new(workspace: &Arc<Workspace>) -> Self {
        Self {
            workspace: Arc::clone(workspace),
            frames: Vec::with_capacity(workspace.pyramids.len()),
            pairs: Vec::with_capacity(workspace.fields.len()),
            outcome: Ok(()),
        }
    }
}

impl Job for Batch {
    /// Leaves the batch empty.
    fn run(&mut self) {
        let Workspace { cpu, plan, pyramids, fields } = &*self.workspace;
        let built = cpu.threads().try_for_each(&mut self.frames, |(slot, frame)| {
            let mut levels = pyramids[*slot].write().unwrap_or_else(PoisonError::into_inner);
            build_pyramid(cpu, plan, frame, &mut levels)
        });
        let searched = cpu.threads().try_for_each(&mut self.pairs, |(pair, frames)| {
            let levels = [pair.current, pair.reference]
                .map(|slot| pyramids[slot].read().unwrap_or_else(PoisonError::into_inner));
            let frames = [0, 1].map(|i| Pyramid { source: &frames[i], derived: &levels[i] });
            PairSearch { cpu, plan, frames, field: Field(&fields[pair.field]) }.run()
        });
        self.frames.clear();
        self.pairs.clear();
        self.outcome = built.and(searched);
    }
}

struct CpuSearcher {
    workspace: Arc<Workspace>,
    /// Until a stream asks for more, batches run inside the call that starts them.
    queue: Queue<Batch>,
    spare: Vec<Batch>,
    /// The number of batches that have been started, and the number that are known to be over.
    started: u64,
    finished: u64,
    /// The number of the last batch that writes each field, counted from 1.
    writers: Vec<u64>,
    result: Vec<u32>,
}

impl MotionEstimator for Cpu {
    fn searcher(&self, plan: Arc<Plan>, frames: usize, fields: usize) -> Result<Box<dyn Searcher>> {
        Guarded::open(plan, (frames, fields), |plan| CpuSearcher::new(self, plan, frames, fields))
    }
}

impl CpuSearcher {
    fn new(cpu: &Cpu, plan: Arc<Plan>, frames: usize, fields: usize) -> Result<Self> {
        let level = |index: usize| {
            let (shape, format) = (plan.shape(PlaneId::Derived(index)), plan.format());
            let full_size = (shape.width, shape.height) == (format.width(), format.height());
            HostPlane::new(shape, if full_size { FRAME_MARGIN } else { LEVEL_MARGIN })
        };
        let pyramid =
            |_| (0..plan.derived().len()).map(level).collect::<Result<_>>().map(RwLock::new);
        let field = |_| Ok(zeroed(plan.field_words())?.into_iter().map(AtomicU32::new).collect());
        let workspace = Arc::new(Workspace {
            cpu: cpu.clone(),
            pyramids: (0..frames).map(pyramid).collect::<Result<_>>()?,
            fields: (0..fields).map(field).collect::<Result<_>>()?,
            plan,
        });
        Ok(Self {
            queue: Queue::serial(&Threads::new(1)),
            spare: (0..BATCHES_IN_FLIGHT).map(|_| Batch::new(&workspace)).collect(),
            started: 0,
            finished: 0,
            writers: vec![0; fields],
            result: zeroed(workspace.plan.result_words())?,
            workspace,
        })
    }

    /// Runs or starts the batch that `fill` makes, and returns what to wait for.
    fn start(&mut self, fill: impl FnOnce(&mut Batch)) -> Result<u64> {
        self.wait((self.started + 1).saturating_sub(BATCHES_IN_FLIGHT as u64))?;
        let mut batch = self.spare.pop().unwrap_or_else(|| Batch::new(&self.workspace));
        fill(&mut batch);
        self.queue.push(batch);
        self.started += 1;
        Ok(self.started)
    }

    /// Waits for the batches up to `number`.
    fn wait(&mut self, number: u64) -> Result<()> {
        while self.finished < number {
            self.finished += 1;
            let Some(batch) = self.queue.pop() else { break };
            let outcome = batch.outcome.clone();
            self.spare.push(batch);
            outcome?;
        }
        Ok(())
    }

    fn wait_for(&mut self, field: usize) -> Result<()> {
        self.wait(self.writers[field])
    }
}

impl Searcher for CpuSearcher {
    fn work_in_background(&mut self) -> bool {
        let threads = self.workspace.cpu.threads();
        let can = self.started == 0 && threads.count() > 1;
        if can {
            self.queue = Queue::serial(threads);
        }
        can
    }

    fn prepare(&mut self, frames: &dyn Planes, slots: &[usize]) -> Result<()> {
        let frames = frames.downcast::<HostPlanes>()?;
        let shared = slots.iter().map(|&slot| (slot, frames.share(slot)));
        self.start(|batch| batch.frames.extend(shared)).map(drop)
    }

    fn search(&mut self, frames: &dyn Planes, pairs: &[Pair]) -> Result<()> {
        let frames = frames.downcast::<HostPlanes>()?;
        let share =
            |&pair: &Pair| (pair, [frames.share(pair.current), frames.share(pair.reference)]);
        let number = self.start(|batch| batch.pairs.extend(pairs.iter().map(share)))?;
        pairs.iter().for_each(|pair| self.writers[pair.field] = number);
        Ok(())
    }

    fn write(&mut self, field: usize, offset: usize, words: &[u32]) -> Result<()> {
        self.wait_for(field)?;
        Field(&self.workspace.fields[field]).set_all(offset, words);
        Ok(())
    }

    fn read(&mut self, field: usize) -> Result<&[u32]> {
        self.wait_for(field)?;
        for (copy, word) in self.result.iter_mut().zip(&self.workspace.fields[field]) {
            *copy = word.load(Relaxed);
        }
        Ok(&self.result)
    }

    fn compensate(
        &mut self,
        job: &Compensation<'_>,
        target: &mut dyn Planes,
        slot: usize,
    ) -> Result<()> {
        self.wait_for(job.field)?;
        let Workspace { cpu, plan, fields, .. } = &*self.workspace;
        compensate(cpu, job, &plan.outputs()[0].vectors, Field(&fields[job.field]), (target, slot))
    }
}
