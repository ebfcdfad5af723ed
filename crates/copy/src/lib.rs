//! Copies frames to a GPU's staging memory on several threads.
//!
//! One thread copies a 1080p frame in the time that a GPU searches five, and waking a sleeping
//! thread can take as long as the copy. So the caller starts at once and never waits for a helper
//! that is asleep, and helpers stay awake for a moment in case another frame follows.
//!
//! This crate is an internal part of `macroblock`, and has no stable API.

#![allow(unsafe_code)]

use std::cell::UnsafeCell;
use std::ptr::{self, NonNull};
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::{Mutex, OnceLock};
use std::thread::{self, Thread};
use std::time::{Duration, Instant};

/// A thread copies about this much at a time.
const PIECE_BYTES: usize = 32 << 10;
/// Less than this is copied by the caller alone.
const SHARED_BYTES: usize = 512 << 10;
/// More threads than this add no bandwidth.
const MAX_THREADS: usize = 12;
/// How long a helper looks for more work before it sleeps.
const LINGER: Duration = Duration::from_micros(400);

/// Rows of bytes in a source and a target.
#[derive(Clone, Copy, Debug)]
pub struct Rows {
    /// Bytes in a row.
    pub width: usize,
    /// The number of rows.
    pub height: usize,
    /// Bytes from one row of the source to the next.
    pub source_stride: usize,
    /// The same in the target.
    pub target_stride: usize,
}

/// Copies rows on up to `threads` threads. What lies between the target's rows is left alone.
///
/// # Panics
/// A slice is too short for its rows, or the target's rows overlap.
pub fn copy_rows(source: &[u8], target: &mut [u8], rows: Rows, threads: usize) {
    // SAFETY: The target is borrowed exclusively.
    unsafe { CREW.copy(source, NonNull::from(target), rows, threads.min(useful_threads())) }
}

/// Copies `source`, on up to `threads` threads, to memory that must not be read, such as a mapped
/// buffer.
///
/// # Safety
/// `target` is valid for writes, and nothing else uses it during the call.
///
/// # Panics
/// The target is shorter than the source.
pub unsafe fn copy_to_raw(source: &[u8], target: NonNull<[u8]>, threads: usize) {
    let width = source.len();
    let rows = Rows { width, height: 1, source_stride: width, target_stride: width };
    // SAFETY: The caller vouches for the target.
    unsafe { CREW.copy(source, target, rows, threads.min(useful_threads())) }
}

/// Some cores are left for the driver and the application.
fn useful_threads() -> usize {
    static COUNT: OnceLock<usize> = OnceLock::new();
    let cores = || thread::available_parallelism().map_or(1, usize::from);
    *COUNT.get_or_init(|| (cores() * 3 / 4).clamp(1, MAX_THREADS))
}

/// A copy whose bounds have been checked.
#[derive(Clone, Copy)]
struct Job {
    source: *const u8,
    target: *mut u8,
    rows: Rows,
}

impl Job {
    /// Copies one piece, counting the bytes of all rows as if they had no gaps.
    ///
    /// # Safety
    /// The memory is still borrowed, and no other thread has this piece.
    unsafe fn copy_piece(&self, piece: usize) {
        let Rows { width, height, source_stride, target_stride } = self.rows;
        let mut at = piece * PIECE_BYTES;
        let end = (at + PIECE_BYTES).min(width * height);
        while at < end {
            let (y, x) = (at / width, at % width);
            let bytes = (width - x).min(end - at);
            // SAFETY: These bytes lie inside row `y` of both.
            unsafe {
                let source = self.source.add(y * source_stride + x);
                copy_bytes(source, self.target.add(y * target_stride + x), bytes);
            }
            at += bytes;
        }
    }
}

/// Copies without first reading the target into the cache, where only a device wants it.
///
/// # Safety
/// As for [`ptr::copy_nonoverlapping`].
unsafe fn copy_bytes(source: *const u8, target: *mut u8, bytes: usize) {
    #[cfg(target_arch = "x86_64")]
    if bytes >= 1024 && (target.addr() | bytes).is_multiple_of(16) {
        use std::arch::x86_64::{
            _MM_HINT_T1, _mm_loadu_si128, _mm_prefetch, _mm_sfence, _mm_stream_si128,
        };
        // SAFETY: Every x86-64 has SSE2, the target is aligned, a prefetch may name any address,
        // and the fence orders the streaming stores before whatever follows.
        return unsafe {
            for at in (0..bytes).step_by(16) {
                if at % 64 == 0 {
                    // The processor's own prefetcher stops at the end of each page.
                    _mm_prefetch::<_MM_HINT_T1>(source.wrapping_add(at + 4096).cast());
                }
                _mm_stream_si128(target.add(at).cast(), _mm_loadu_si128(source.add(at).cast()));
            }
            _mm_sfence();
        };
    }
    // SAFETY: The caller vouches for both.
    unsafe { ptr::copy_nonoverlapping(source, target, bytes) }
}

static CREW: Crew = Crew::new();

/// The helper threads, and the one job that they work on at a time.
struct Crew {
    /// The first helper, which wakes the others. The caller whose job it is holds the lock.
    first: Mutex<Option<Thread>>,
    job: UnsafeCell<Option<Job>>,
    /// How many threads may work on the job, the caller included.
    threads: AtomicUsize,
    /// Pieces that no thread has taken, and pieces that are not finished.
    untaken: AtomicUsize,
    unfinished: AtomicUsize,
}

// SAFETY: `job` is written under the lock while no piece is unfinished, and read only by a thread
// that has taken a piece and not finished it.
unsafe impl Sync for Crew {}

impl Crew {
    const fn new() -> Self {
        Self {
            first: Mutex::new(None),
            job: UnsafeCell::new(None),
            threads: AtomicUsize::new(0),
            untaken: AtomicUsize::new(0),
            unfinished: AtomicUsize::new(0),
        }
    }

    /// # Safety
    /// As for [`copy_to_raw`].
    unsafe fn copy(
        &'static self,
        source: &[u8],
        target: NonNull<[u8]>,
        mut rows: Rows,
        threads: usize,
    ) {
        let Rows { width, height, source_stride, target_stride } = rows;
        if width == 0 || height == 0 {
            return;
        }
        let span = |stride: usize| (height - 1).saturating_mul(stride).saturating_add(width);
        let fits = span(source_stride) <= source.len() && span(target_stride) <= target.len();
        assert!(fits && width <= target_stride, "the slices do not hold {rows:?}");
        let bytes = width * height;
        if [source_stride, target_stride] == [width; 2] {
            (rows.width, rows.height) = (bytes, 1);
        }
        let job = Job { source: source.as_ptr(), target: target.as_ptr().cast(), rows };
        let pieces = bytes.div_ceil(PIECE_BYTES);

        let shared = (threads > 1 && bytes >= SHARED_BYTES).then(|| self.first.try_lock().ok());
        let Some(mut first) = shared.flatten() else {
            // SAFETY: This thread takes every piece, before it returns.
            return (0..pieces).for_each(|piece| unsafe { job.copy_piece(piece) });
        };
        // SAFETY: The lock is held, and the last job's pieces are finished.
        unsafe { *self.job.get() = Some(job) };
        self.threads.store(threads, Relaxed);
        // Starting a thread may panic, so that comes before any helper can touch the memory.
        self.start(&mut first, 1);
        self.unfinished.store(pieces, Relaxed);
        self.untaken.store(pieces, Release);
        first.iter().for_each(Thread::unpark);
        while self.take_piece() {}
        let waiting = Instant::now();
        while self.unfinished.load(Acquire) > 0 {
            // A long wait means that a helper has lost its core.
            if waiting.elapsed() < LINGER { std::hint::spin_loop() } else { thread::yield_now() }
        }
    }

    /// Starts helper `number` if the job may use it. If that fails, the others do its share.
    fn start(&'static self, helper: &mut Option<Thread>, number: usize) {
        if helper.is_none() && number < self.threads.load(Relaxed) {
            let builder = thread::Builder::new().name(format!("macroblock-copy-{number}"));
            *helper = builder.spawn(move || self.help(number)).ok().map(|h| h.thread().clone());
        }
    }

    /// Helpers form a tree, in which each wakes two more.
    fn help(&'static self, number: usize) {
        let mut next = [None, None];
        let mut worked = Instant::now();
        loop {
            if number < self.threads.load(Relaxed) && self.untaken.load(Relaxed) > 0 {
                for (helper, number) in next.iter_mut().zip(2 * number..) {
                    self.start(helper, number);
                    helper.iter().for_each(Thread::unpark);
                }
                while self.take_piece() {}
                worked = Instant::now();
            } else if worked.elapsed() < LINGER {
                (0..32).for_each(|_| std::hint::spin_loop());
            } else {
                thread::park();
                worked = Instant::now();
            }
        }
    }

    fn take_piece(&self) -> bool {
        let Ok(left) = self.untaken.fetch_update(Acquire, Relaxed, |left| left.checked_sub(1))
        else {
            return false;
        };
        // SAFETY: The job's caller does not return, nor another job start, before this piece is
        // finished, and no other thread was given its number.
        unsafe { (*self.job.get()).inspect(|job| job.copy_piece(left - 1)) };
        self.unfinished.fetch_sub(1, Release);
        true
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn callers_that_race_get_their_rows_and_keep_their_gaps() {
        let check = |width: usize, height: usize, source_stride: usize, target_stride: usize| {
            let rows = Rows { width, height, source_stride, target_stride };
            let source: Vec<u8> = (0..height * source_stride).map(|at| (at % 251) as u8).collect();
            let mut expected = vec![255; height * target_stride];
            for (to, from) in expected.chunks_mut(target_stride).zip(source.chunks(source_stride)) {
                to[..width].copy_from_slice(&from[..width]);
            }
            for threads in [1, 5, 2].repeat(10) {
                let mut target = vec![255; expected.len()];
                // SAFETY: The target is borrowed exclusively.
                unsafe { CREW.copy(&source, NonNull::from(&mut target[..]), rows, threads) };
                assert!(target == expected, "{rows:?} on {threads} threads");
            }
        };
        thread::scope(|scope| {
            scope.spawn(|| check(1000, 700, 1000, 1000));
            scope.spawn(|| check(999, 601, 1003, 1008));
            scope.spawn(|| check(PIECE_BYTES + 1, 40, PIECE_BYTES + 1, PIECE_BYTES + 16));
            scope.spawn(|| check(1, 1, 1, 16));
        });
    }

    #[test]
    #[should_panic(expected = "do not hold")]
    fn a_short_target_is_refused() {
        let rows = Rows { width: 4, height: 2, source_stride: 4, target_stride: 5 };
        copy_rows(&[0; 8], &mut [0; 8], rows, 1);
    }
}
