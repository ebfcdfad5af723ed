//! Work that is spread over the pool while the caller waits.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use macroblock_core::{Plane, PlaneMut, Result};
use rayon::prelude::*;
use rayon::{ThreadPool, ThreadPoolBuilder};

use crate::uncached::copy_uncached;

/// A thread copies about this many bytes at a time.
pub const COPY_PIECE_BYTES: usize = 64 << 10;
/// A copy wakes a thread for each of this many pieces; fewer are not worth the wait.
const PIECES_FOR_A_THREAD: usize = 4;
/// More threads than this add no bandwidth.
const MAX_COPY_THREADS: usize = 8;

/// A pool that starts on first use. Clones share it.
///
/// With one thread, or where threads cannot be started, work runs on the caller's thread.
#[derive(Clone, Debug)]
pub struct Threads {
    count: usize,
    pool: Arc<OnceLock<Option<ThreadPool>>>,
    /// The number of spawned jobs that have not finished.
    spawned: Arc<AtomicUsize>,
}

impl Threads {
    /// The most threads in a pool.
    pub const MAX: usize = 1024;

    /// A pool of `count` threads, up to [`MAX`](Self::MAX); 0 means one for each core.
    pub fn new(count: usize) -> Self {
        let cores = || std::thread::available_parallelism().map_or(1, usize::from);
        let count = if count == 0 { cores() } else { count };
        Self { count: count.min(Self::MAX), pool: Arc::default(), spawned: Arc::default() }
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
    pub fn try_for_each<T: Send>(
        &self,
        items: &mut [T],
        work: impl Fn(&mut T) -> Result<()> + Sync,
    ) -> Result<()> {
        match (!items.is_empty()).then(|| self.pool()).flatten() {
            Some(pool) => pool.install(|| items.par_iter_mut().try_for_each(&work)),
            None => items.iter_mut().try_for_each(work),
        }
    }

    pub(crate) fn spawn(&self, job: impl FnOnce() + Send + 'static) {
        let Some(pool) = self.pool() else { return job() };
        let spawned = Arc::clone(&self.spawned);
        spawned.fetch_add(1, Ordering::Relaxed);
        pool.spawn(move || {
            job();
            spawned.fetch_sub(1, Ordering::Relaxed);
        });
    }

    /// Calls `copy` for each piece of about [`COPY_PIECE_BYTES`]. One thread alone cannot copy as
    /// fast as a GPU searches.
    ///
    /// Waking a thread takes a good part of the copy's time, so the caller starts at once. It works
    /// alone if it would have to wait behind a queue's jobs. So does a thread of the pool, which
    /// would take up other work while it waits, and may hold a lock that the other work needs.
    pub fn copy_pieces<I: ExactSizeIterator + Send>(
        &self,
        pieces: I,
        copy: impl Fn(I::Item) + Sync,
    ) {
        let threads = (pieces.len() / PIECES_FOR_A_THREAD).min(self.count).min(MAX_COPY_THREADS);
        let gains = threads > 1 && self.spawned.load(Ordering::Relaxed) == 0;
        let pool = gains.then(|| self.pool()).flatten();
        let Some(pool) = pool.filter(|pool| pool.current_thread_index().is_none()) else {
            return pieces.for_each(copy);
        };
        let pieces = Mutex::new(pieces);
        let next = || pieces.lock().unwrap_or_else(PoisonError::into_inner).next();
        let work = || std::iter::from_fn(next).for_each(&copy);
        pool.in_place_scope(|scope| {
            (1..threads).for_each(|_| scope.spawn(|_| work()));
            work();
        });
    }

    /// Copies a plane, as [`copy_pieces`](Self::copy_pieces) does.
    ///
    /// # Errors
    /// The sizes differ.
    pub fn copy_plane(&self, source: &Plane<'_>, target: &mut PlaneMut<'_>) -> Result<()> {
        self.copy_rows(source, target, <[u8]>::copy_from_slice)
    }

    /// Copies a plane to staging memory. Unless that `is_on_host`, where the work will run, the
    /// copy goes past the cache.
    ///
    /// # Errors
    /// The sizes differ.
    pub fn stage_plane(
        &self,
        source: &Plane<'_>,
        target: &mut PlaneMut<'_>,
        is_on_host: bool,
    ) -> Result<()> {
        if is_on_host {
            self.copy_plane(source, target)
        } else {
            self.copy_rows(source, target, copy_uncached)
        }
    }

    fn copy_rows(
        &self,
        source: &Plane<'_>,
        target: &mut PlaneMut<'_>,
        copy: fn(&mut [u8], &[u8]),
    ) -> Result<()> {
        let (width, stride) = (target.width(), target.stride());
        if (source.width(), source.height()) != (width, target.height()) {
            return target.copy_from(source);
        }
        let piece_rows = COPY_PIECE_BYTES.div_ceil(width);
        let pieces = target.data_mut().chunks_mut(piece_rows.saturating_mul(stride)).enumerate();
        self.copy_pieces(pieces, |(piece, rows)| {
            let first = piece * piece_rows;
            if [source.stride(), stride] == [width; 2] {
                // One long copy is faster than many short ones.
                let bytes = rows.len();
                return copy(rows, &source.data()[first * width..][..bytes]);
            }
            for (y, row) in (first..).zip(rows.chunks_mut(stride)) {
                copy(&mut row[..width], source.row(y));
            }
        });
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_copy_fills_the_rows_and_keeps_the_gaps() -> Result<()> {
        let layouts = [
            (1000, 1100, 1000, 1000),
            (999, 901, 1003, 1008),
            (1101, 300, 1103, 1112),
            (1, 1, 1, 16),
        ];
        for (width, height, source_stride, stride) in layouts {
            let source: Vec<u8> = (0..height * source_stride).map(|at| (at % 251) as u8).collect();
            let source = Plane::with_stride(&source, width, height, source_stride)?;
            let mut expected = vec![255; height * stride];
            PlaneMut::with_stride(&mut expected, width, height, stride)?.copy_from(&source)?;
            for (count, is_on_host) in [(1, true), (2, true), (1, false), (5, false)] {
                let threads = Threads::new(count);
                let mut found = vec![255; expected.len()];
                let mut target = PlaneMut::with_stride(&mut found, width, height, stride)?;
                threads.stage_plane(&source, &mut target, is_on_host)?;
                assert!(found == expected, "{width}x{height} on {threads:?}");
            }
        }
        Ok(())
    }
}
