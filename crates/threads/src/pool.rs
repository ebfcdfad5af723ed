//! Work that is spread over the pool while the caller waits.

use std::fmt;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, OnceLock};

use macroblock_core::Result;
use rayon::prelude::*;
use rayon::{ThreadPool, ThreadPoolBuilder};

use crate::helpers::Helpers;

/// A pool that starts on first use. Clones share it.
///
/// With one thread, or where threads cannot be started, work runs on the caller's thread.
#[derive(Clone)]
pub struct Threads {
    count: usize,
    pool: Arc<OnceLock<Option<ThreadPool>>>,
    pub(crate) helpers: Arc<Helpers>,
}

/// Counts threads as wanted for other work than copies, until it is dropped.
struct Demand<'a>(&'a AtomicUsize, usize);

impl Drop for Demand<'_> {
    fn drop(&mut self) {
        self.0.fetch_sub(self.1, Relaxed);
    }
}

impl Threads {
    /// The most threads in a pool.
    pub const MAX: usize = 1024;

    /// A pool of `count` threads, up to [`MAX`](Self::MAX); 0 means one for each core.
    pub fn new(count: usize) -> Self {
        let cores = || std::thread::available_parallelism().map_or(1, usize::from);
        let count = if count == 0 { cores() } else { count }.min(Self::MAX);
        Self { count, pool: Arc::default(), helpers: Arc::new(Helpers::new(count)) }
    }

    /// For a job on this pool that keeps its work to its own thread. Between its chunks it still
    /// helps with the pool's copies.
    #[must_use]
    pub fn alone(&self) -> Self {
        Self { count: 1, pool: Arc::default(), helpers: Arc::clone(&self.helpers) }
    }

    /// The number of threads.
    pub fn count(&self) -> usize {
        self.count
    }

    #[inline]
    pub(crate) fn pool(&self) -> Option<&ThreadPool> {
        // A browser's module has no threads, and this leaves the code for them out of it.
        if cfg!(all(target_family = "wasm", target_os = "unknown")) {
            return None;
        }
        let start = || {
            let builder = ThreadPoolBuilder::new().num_threads(self.count);
            builder.thread_name(|index| format!("macroblock-{index}")).build().ok()
        };
        self.pool.get_or_init(|| (self.count > 1).then(start).flatten()).as_ref()
    }

    fn install<R: Send>(&self, pool: &ThreadPool, work: impl FnOnce() -> R + Send) -> R {
        self.helpers.demand.fetch_add(self.count, Relaxed);
        let _demand = Demand(&self.helpers.demand, self.count);
        pool.install(work)
    }

    /// Calls `work(index, chunk)` for each chunk of `data`, in any order. Calls may nest.
    pub fn for_each_chunk<T: Send>(
        &self,
        data: &mut [T],
        chunk_len: usize,
        work: impl Fn(usize, &mut [T]) + Sync,
    ) {
        let work = |(index, chunk): (usize, &mut [T])| {
            // A busy pool would otherwise leave the copy of the next frame to one thread.
            self.helpers.board.help();
            work(index, chunk);
        };
        match (data.len() > chunk_len).then(|| self.pool()).flatten() {
            Some(pool) => {
                self.install(pool, || data.par_chunks_mut(chunk_len).enumerate().for_each(work))
            }
            None => data.chunks_mut(chunk_len).enumerate().for_each(work),
        }
    }

    /// Calls `work` for each item, in any order, until one fails. Even one item moves
    /// to the pool, where the calls that it nests are cheaper.
    pub fn try_for_each<T: Send>(
        &self,
        items: &mut [T],
        work: impl Fn(&mut T) -> Result<()> + Sync,
    ) -> Result<()> {
        match (!items.is_empty()).then(|| self.pool()).flatten() {
            Some(pool) => self.install(pool, || items.par_iter_mut().try_for_each(&work)),
            None => items.iter_mut().try_for_each(work),
        }
    }

    /// Starts `job`, and does not wait for it unless there is no pool.
    pub fn spawn(&self, job: impl FnOnce() + Send + 'static) {
        let Some(pool) = self.pool() else { return job() };
        let helpers = Arc::clone(&self.helpers);
        helpers.demand.fetch_add(1, Relaxed);
        pool.spawn(move || {
            let _demand = Demand(&helpers.demand, 1);
            // Someone is waiting for a copy, and nobody yet for this job.
            helpers.board.help();
            job();
        });
    }
}

impl fmt::Debug for Threads {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Threads({})", self.count)
    }
}
