//! Short work that its caller starts at once, and that other threads join if they come in time.
//!
//! Waking a thread can take as long as copying a frame, so the caller never waits for one that has
//! not begun. It waits only for the pieces that are in other hands.

#![allow(unsafe_code)]

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::{RwLock, TryLockError, TryLockResult};
use std::thread;

/// So many callers can be helped at once, such as one that reads, one that uploads and several
/// that make pictures.
const PLACES: usize = 12;

/// It takes pieces until none are left.
type Work<'a> = &'a (dyn Fn() + Sync);

#[derive(Default)]
pub(crate) struct Board([Place; PLACES]);

#[derive(Default)]
struct Place {
    is_taken: AtomicBool,
    /// Whether pieces may be left. Threads that look for work read only this.
    is_open: AtomicBool,
    has_panicked: AtomicBool,
    /// A helper holds the lock for as long as it uses the work.
    work: RwLock<Option<Work<'static>>>,
}

/// Takes the work off its place, also when the caller panics.
struct Posted<'a>(&'a Place);

impl Drop for Posted<'_> {
    fn drop(&mut self) {
        self.0.is_open.store(false, Relaxed);
        *lock_awake(|| self.0.work.try_write()) = None;
    }
}

impl Board {
    /// Runs `work` here and on each thread that calls [`help`](Self::help) meanwhile. `invite` runs
    /// first, once the work can be found.
    pub(crate) fn share(&self, work: Work<'_>, invite: impl FnOnce()) {
        let Some(place) = self.0.iter().find(|place| !place.is_taken.swap(true, Acquire)) else {
            return work();
        };
        let outcome = catch_unwind(AssertUnwindSafe(|| {
            let _posted = Posted(place);
            // SAFETY: Helpers use the reference only under the lock, and dropping `_posted` takes
            // it out again under that lock before the borrow ends.
            let shared = unsafe { std::mem::transmute::<Work<'_>, Work<'static>>(work) };
            *lock_awake(|| place.work.try_write()) = Some(shared);
            place.is_open.store(true, Relaxed);
            invite();
            work();
        }));
        let has_panicked = place.has_panicked.swap(false, Relaxed);
        place.is_taken.store(false, Release);
        outcome.unwrap_or_else(|panic| std::panic::resume_unwind(panic));
        assert!(!has_panicked, "a thread panicked while it helped with a copy");
    }

    /// Joins in any work that is open, and says whether there was some.
    pub(crate) fn help(&self) -> bool {
        let mut has_helped = false;
        for place in self.0.iter().filter(|place| place.is_open.load(Relaxed)) {
            if let Ok(Some(work)) = place.work.try_read().as_deref() {
                if catch_unwind(AssertUnwindSafe(work)).is_err() {
                    place.has_panicked.store(true, Relaxed);
                }
                place.is_open.store(false, Relaxed);
                has_helped = true;
            }
        }
        has_helped
    }
}

/// Takes a lock that is held for less time than a sleeping thread needs to wake.
pub(crate) fn lock_awake<G>(try_lock: impl Fn() -> TryLockResult<G>) -> G {
    loop {
        match try_lock() {
            Ok(guard) => return guard,
            Err(TryLockError::Poisoned(poisoned)) => return poisoned.into_inner(),
            Err(TryLockError::WouldBlock) => thread::yield_now(),
        }
    }
}

#[cfg(test)]
mod tests {
    use std::sync::Barrier;

    use super::*;

    /// Shares work that ends only when a helper has joined it, and that the helper ends with `last`.
    fn share_with_a_helper(board: &Board, last: impl Fn() + Sync) {
        let (both, caller) = (Barrier::new(2), thread::current().id());
        let work = || {
            both.wait();
            if thread::current().id() != caller {
                last();
            }
        };
        thread::scope(|scope| board.share(&work, || drop(scope.spawn(|| while !board.help() {}))));
    }

    #[test]
    fn the_caller_waits_for_a_helper_that_has_begun() {
        let (board, is_done) = (Board::default(), AtomicBool::new(false));
        let (both, caller) = (Barrier::new(2), thread::current().id());
        let work = || {
            both.wait();
            if thread::current().id() != caller {
                thread::sleep(std::time::Duration::from_millis(20));
                is_done.store(true, Relaxed);
            }
        };
        thread::scope(|scope| {
            board.share(&work, || drop(scope.spawn(|| while !board.help() {})));
            assert!(is_done.load(Relaxed) && !board.help());
        });
    }

    #[test]
    fn a_helpers_panic_reaches_the_caller_and_frees_the_place() {
        let board = Board::default();
        for _ in 0..=PLACES {
            let fail = || share_with_a_helper(&board, || std::panic::resume_unwind(Box::new(())));
            assert!(catch_unwind(AssertUnwindSafe(fail)).is_err());
        }
        share_with_a_helper(&board, || ());
    }
}
