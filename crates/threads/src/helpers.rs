//! The threads of a pool that stay awake to share its copies.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicUsize};
use std::sync::{Arc, Mutex};
use std::thread;
use std::time::{Duration, Instant};

use crate::board::{Board, lock_awake};

/// More threads than this add no bandwidth.
const MOST_THREADS: usize = 12;
/// While copies come at least this often, a thread that has helped stays awake for [`LINGER`].
const FREQUENT: Duration = Duration::from_millis(2);
const LINGER: Duration = Duration::from_micros(400);

/// The threads of a pool that help with its copies.
pub(crate) struct Helpers {
    pub(crate) board: Board,
    pool_threads: usize,
    /// The number of threads that other work wants. Helpers take only the rest.
    pub(crate) demand: AtomicUsize,
    /// Those that are awake or have been called.
    present: AtomicUsize,
    latest_copy: Mutex<Option<Instant>>,
    should_linger: AtomicBool,
}

impl Helpers {
    pub(crate) fn new(pool_threads: usize) -> Self {
        Self {
            board: Board::default(),
            pool_threads,
            demand: AtomicUsize::new(0),
            present: AtomicUsize::new(0),
            latest_copy: Mutex::new(None),
            should_linger: AtomicBool::new(false),
        }
    }

    /// How many there may be now. Some cores are left for the driver and the application.
    fn room(&self) -> usize {
        let free = self.pool_threads.saturating_sub(self.demand.load(Relaxed));
        free.min(self.pool_threads * 3 / 4).min(MOST_THREADS).saturating_sub(1)
    }

    /// Counts one more helper if there is room, and gives the job that it runs.
    pub(crate) fn call_one(self: &Arc<Self>) -> Option<impl FnOnce() + Send + use<>> {
        let room = self.room();
        self.present.fetch_update(Relaxed, Relaxed, |now| (now < room).then_some(now + 1)).ok()?;
        let helpers = Arc::clone(self);
        Some(move || helpers.stay())
    }

    fn stay(self: Arc<Self>) {
        // Each wakes two more, which spares the caller those calls to the system.
        (0..2).filter_map(|_| self.call_one()).for_each(rayon::spawn);
        let mut worked = Instant::now();
        loop {
            if self.board.help() {
                worked = Instant::now();
            }
            if !self.should_linger.load(Relaxed) || worked.elapsed() > LINGER {
                self.present.fetch_sub(1, Relaxed);
                return;
            }
            let room = self.room();
            if self.present.fetch_update(Relaxed, Relaxed, |n| (n > room).then(|| n - 1)).is_ok() {
                return;
            }
            (0..16).for_each(|_| std::hint::spin_loop());
            thread::yield_now();
        }
    }

    pub(crate) fn note_copy(&self) {
        let now = Instant::now();
        let before = lock_awake(|| self.latest_copy.try_lock()).replace(now);
        self.should_linger.store(before.is_some_and(|before| now - before < FREQUENT), Relaxed);
    }
}
