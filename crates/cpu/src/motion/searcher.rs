//! The memory of a plan, and the searches of pairs that run on it.

use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex, PoisonError, RwLock};

use macroblock_core::Result;
use macroblock_core::memory::{HostPlane, HostPlanes, Planes, zeroed};
use macroblock_core::motion::pass::PlaneId;
use macroblock_core::motion::{Compensation, Guarded, MotionEstimator, Pair, Plan, Searcher};
use macroblock_threads::{Job, Queue};

use super::compensate::compensate;
use super::field::Field;
use super::padded::{FRAME_MARGIN, LEVEL_MARGIN};
use super::passes::{PairSearch, Pyramid};
use super::pyramid::build_pyramid;
use crate::Cpu;

const MANY_THREADS: usize = 12;

/// What a searcher shares with its jobs.
struct Workspace {
    cpu: Cpu,
    /// The same, for work that stays on one thread.
    alone: Cpu,
    plan: Arc<Plan>,
    frames: Vec<Derived>,
    fields: Vec<Vec<AtomicU32>>,
}

/// The planes that are derived from the frame in one slot.
struct Derived {
    /// The frame, until they have been built. The thread that builds them holds this lock.
    source: Mutex<Option<Arc<HostPlane>>>,
    levels: RwLock<Vec<HostPlane>>,
}

impl Workspace {
    /// Builds the planes of a slot, unless that is done.
    fn build(&self, cpu: &Cpu, slot: usize) -> Result<()> {
        let Derived { source, levels } = &self.frames[slot];
        let mut source = source.lock().unwrap_or_else(PoisonError::into_inner);
        let Some(frame) = source.take() else { return Ok(()) };
        let mut levels = levels.write().unwrap_or_else(PoisonError::into_inner);
        build_pyramid(cpu, &self.plan, &frame, &mut levels)
    }

    fn search(&self, cpu: &Cpu, pair: Pair, frames: [&HostPlane; 2]) -> Result<()> {
        let levels = [pair.current, pair.reference]
            .map(|slot| self.frames[slot].levels.read().unwrap_or_else(PoisonError::into_inner));
        let frames = [0, 1].map(|i| Pyramid { source: frames[i], derived: &levels[i] });
        PairSearch { cpu, plan: &self.plan, frames, field: Field(&self.fields[pair.field]) }.run()
    }
}

/// The search of one pair in the background. It holds its frames, since it outlives the call.
struct PairJob {
    workspace: Arc<Workspace>,
    pair: Pair,
    frames: [Arc<HostPlane>; 2],
    /// With a pair for each thread, spreading one over the pool would only make threads wait.
    is_alone: bool,
    outcome: Result<()>,
}

impl Job for PairJob {
    fn run(&mut self) {
        let (workspace, pair) = (&*self.workspace, self.pair);
        // The frame that this pair shares with the one before goes last, as that pair is building
        // it. Building is never spread: a thread that waited for its parts might take up a pair
        // that waits for those very planes.
        let mut slots = [pair.current, pair.reference];
        slots.sort_by_key(|&slot| slot == pair.field);
        let cpu = if self.is_alone { &workspace.alone } else { &workspace.cpu };
        let built = slots.into_iter().try_for_each(|slot| workspace.build(&workspace.alone, slot));
        self.outcome =
            built.and_then(|()| workspace.search(cpu, pair, self.frames.each_ref().map(|f| &**f)));
    }
}

struct CpuSearcher {
    workspace: Arc<Workspace>,
    /// Until a stream asks for more, work runs inside the call that starts it.
    queue: Option<Queue<PairJob>>,
    /// The number of jobs that have been started, and the number that are known to be over.
    started: u64,
    finished: u64,
    /// The number of the last job that reads each frame, and that writes each field, counted from 1.
    readers: Vec<u64>,
    writers: Vec<u64>,
    /// Scratch lists, kept so that a call allocates nothing.
    slots: Vec<usize>,
    pairs: Vec<Pair>,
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
        let derived = |_| {
            let levels = (0..plan.derived().len()).map(level).collect::<Result<_>>()?;
            Ok(Derived { source: Mutex::new(None), levels: RwLock::new(levels) })
        };
        let field = |_| Ok(zeroed(plan.field_words())?.into_iter().map(AtomicU32::new).collect());
        let workspace = Arc::new(Workspace {
            cpu: cpu.clone(),
            alone: Cpu::new(cpu.level(), cpu.threads().alone()),
            frames: (0..frames).map(derived).collect::<Result<_>>()?,
            fields: (0..fields).map(field).collect::<Result<_>>()?,
            plan,
        });
        Ok(Self {
            queue: None,
            started: 0,
            finished: 0,
            readers: vec![0; frames],
            writers: vec![0; fields],
            slots: Vec::with_capacity(frames),
            pairs: Vec::with_capacity(fields),
            result: zeroed(workspace.plan.result_words())?,
            workspace,
        })
    }

    /// Waits for the jobs up to `number`.
    fn wait(&mut self, number: u64) -> Result<()> {
        while self.finished < number {
            self.finished += 1;
            self.queue.as_mut().and_then(Queue::pop).map_or(Ok(()), |job| job.outcome)?;
        }
        Ok(())
    }

    fn wait_for(&mut self, field: usize) -> Result<()> {
        self.wait(self.writers[field])
    }

    fn start(&mut self, frames: &HostPlanes, pair: Pair) -> Result<()> {
        self.wait_for(pair.field)?;
        self.started += 1;
        for slot in [pair.current, pair.reference] {
            self.readers[slot] = self.started;
        }
        self.writers[pair.field] = self.started;
        let job = PairJob {
            workspace: Arc::clone(&self.workspace),
            pair,
            frames: [pair.current, pair.reference].map(|slot| frames.share(slot)),
            is_alone: self.started - self.finished >= self.workspace.cpu.threads().count() as u64,
            outcome: Ok(()),
        };
        self.queue.as_mut().expect("jobs start only in the background").push(job);
        Ok(())
    }
}

impl Searcher for CpuSearcher {
    fn work_in_background(&mut self) -> bool {
        let threads = self.workspace.cpu.threads();
        // Of many cores, one is better left to the caller, which feeds all the others.
        let width = threads.count() - usize::from(threads.count() >= MANY_THREADS);
        if threads.count() > 1 {
            self.queue.get_or_insert_with(|| Queue::new(threads, width));
        }
        self.queue.is_some()
    }

    fn prepare(&mut self, frames: &dyn Planes, slots: &[usize]) -> Result<()> {
        let frames = frames.downcast::<HostPlanes>()?;
        for &slot in slots {
            self.wait(self.readers[slot])?;
            let source = self.workspace.frames[slot].source.lock();
            *source.unwrap_or_else(PoisonError::into_inner) = Some(frames.share(slot));
        }
        if self.queue.is_some() {
            return Ok(());
        }
        let workspace @ Workspace { cpu, .. } = &*self.workspace;
        slots.clone_into(&mut self.slots);
        // A thread must not meet a slot again while it builds it.
        self.slots.sort_unstable();
        self.slots.dedup();
        cpu.threads().try_for_each(&mut self.slots, |slot| workspace.build(cpu, *slot))
    }

    fn search(&mut self, frames: &dyn Planes, pairs: &[Pair]) -> Result<()> {
        let frames = frames.downcast::<HostPlanes>()?;
        if self.queue.is_some() {
            return pairs.iter().try_for_each(|&pair| self.start(frames, pair));
        }
        let workspace @ Workspace { cpu, .. } = &*self.workspace;
        pairs.clone_into(&mut self.pairs);
        cpu.threads().try_for_each(&mut self.pairs, |&mut pair| {
            workspace.search(cpu, pair, [frames.slot(pair.current), frames.slot(pair.reference)])
        })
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
