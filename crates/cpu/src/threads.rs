//! The thread pool of the `cpu` backend.

use std::sync::{Arc, OnceLock};

use macroblock_core::{Plane, PlaneMut, Result};
use rayon::prelude::*;
use rayon::{ThreadPool, ThreadPoolBuilder};

/// A copy is split into pieces of about this many bytes; less is not worth waking a thread.
const COPY_PIECE_BYTES: usize = 256 << 10;

/// A pool that starts on first use. Clones share it.
///
/// With one thread, or where threads cannot be started, work runs on the caller's thread.
#[derive(Clone, Debug)]
pub struct Threads {
    count: usize,
    pool: Arc<OnceLock<Option<ThreadPool>>>,
}

impl Threads {
    /// The most threads in a pool.
    pub const MAX: usize = 1024;

    /// A pool of `count` threads, up to [`MAX`](Self::MAX); 0 means one for each core.
    pub fn new(count: usize) -> Self {
        let cores = || std::thread::available_parallelism().map_or(1, usize::from);
        let count = if count == 0 { cores() } else { count };
        Self { count: count.min(Self::MAX), pool: Arc::default() }
    }

    /// The number of threads.
    pub fn count(&self) -> usize {
        self.count
    }

    fn pool(&self) -> Option<&ThreadPool> {
        let start = || {
            let builder = ThreadPoolBuilder::new().num_threads(self.count);
            builder.thread_name(|index| format!("macroblock-{index}")).build().ok()
        };
        self.pool.get_or_init(|| (self.count > 1).then(start).flatten()).as_ref()
    }

    /// Calls `work(index, chunk)` for each chunk of `data`, in any order. Calls may nest.
    pub fn for_each_chunk<T: Send>(
        &self,
        data: &mut [T],
        chunk_len: usize,
        work: impl Fn(usize, &mut [T]) + Sync,
    ) {
        let work = |(index, chunk): (usize, &mut [T])| work(index, chunk);
        match (data.len() > chunk_len).then(|| self.pool()).flatten() {
            Some(pool) => {
                pool.install(|| data.par_chunks_mut(chunk_len).enumerate().for_each(work))
            }
            None => data.chunks_mut(chunk_len).enumerate().for_each(work),
        }
    }

    /// Calls `work` for each item, in any order, until one fails. Even one item moves
    /// to the pool, where the calls that it nests are cheaper.
    pub(crate) fn try_for_each<T: Send>(
        &self,
        items: &mut [T],
        work: impl Fn(&mut T) -> Result<()> + Sync,
    ) -> Result<()> {
        match (!items.is_empty()).then(|| self.pool()).flatten() {
            Some(pool) => pool.install(|| items.par_iter_mut().try_for_each(&work)),
            None => items.iter_mut().try_for_each(work),
        }
    }

    /// Copies a plane. One thread alone cannot copy as fast as a GPU searches.
    ///
    /// # Errors
    /// The sizes differ.
    pub fn copy_plane(&self, source: &Plane<'_>, target: &mut PlaneMut<'_>) -> Result<()> {
        let (width, stride) = (target.width(), target.stride());
        if (source.width(), source.height()) != (width, target.height()) {
            return target.copy_from(source);
        }
        let piece_rows = COPY_PIECE_BYTES.div_ceil(width);
        self.for_each_chunk(target.data_mut(), piece_rows.saturating_mul(stride), |piece, rows| {
            for (y, row) in rows.chunks_mut(stride).enumerate() {
                row[..width].copy_from_slice(source.row(piece * piece_rows + y));
            }
        });
        Ok(())
    }
}
