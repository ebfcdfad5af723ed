//! What a process holds: memory, files and threads.

#![allow(unsafe_code)]

use std::alloc::{GlobalAlloc, Layout, System};
use std::process::Command;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::{env, fs, thread};

static ALLOCATIONS: AtomicUsize = AtomicUsize::new(0);
static HELD: AtomicUsize = AtomicUsize::new(0);
static PEAK: AtomicUsize = AtomicUsize::new(0);

/// The system's allocator, counted over all threads.
pub struct Counting;

impl Counting {
    /// How often memory has been allocated or resized.
    pub fn allocations() -> usize {
        ALLOCATIONS.load(Relaxed)
    }

    /// Runs `work`, and also returns the most bytes that were held meanwhile beyond those before.
    pub fn peak_during<T>(work: impl FnOnce() -> T) -> (T, usize) {
        let before = HELD.load(Relaxed);
        PEAK.store(before, Relaxed);
        (work(), PEAK.load(Relaxed) - before)
    }

    fn count(block: *mut u8, gained: usize, lost: usize) -> *mut u8 {
        if !block.is_null() {
            ALLOCATIONS.fetch_add(1, Relaxed);
            HELD.fetch_add(gained.wrapping_sub(lost), Relaxed);
            PEAK.fetch_max(HELD.load(Relaxed), Relaxed);
        }
        block
    }
}

// SAFETY: Each call is passed on as it is.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: The caller's promises are the same.
        Self::count(unsafe { System.alloc(layout) }, layout.size(), 0)
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        // SAFETY: As above.
        Self::count(unsafe { System.alloc_zeroed(layout) }, layout.size(), 0)
    }

    unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        // SAFETY: As above.
        Self::count(unsafe { System.realloc(block, layout, size) }, size, layout.size())
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        HELD.fetch_sub(layout.size(), Relaxed);
        // SAFETY: As above.
        unsafe { System.dealloc(block, layout) }
    }
}

/// What this process holds. Files and threads are counted on Linux only.
#[derive(Clone, Copy, Debug)]
pub struct Usage {
    /// Bytes from [`Counting`], if that is the global allocator.
    pub heap: usize,
    /// File descriptors.
    pub files: usize,
    /// Threads, with those of drivers.
    pub threads: usize,
}

impl Usage {
    /// Counts them.
    pub fn now() -> Self {
        let entries = |folder| fs::read_dir(folder).map_or(0, Iterator::count);
        let (files, threads) = (entries("/proc/self/fd"), entries("/proc/self/task"));
        Self { heap: HELD.load(Relaxed), files, threads }
    }
}

/// A figure that Linux keeps for this process, such as `VmRSS` or its peak, `VmHWM`.
pub fn kilobytes(name: &str) -> Option<usize> {
    let status = fs::read_to_string("/proc/self/status").ok()?;
    let line = status.lines().find_map(|line| line.strip_prefix(name)?.strip_prefix(':'))?;
    line.split_whitespace().next()?.parse().ok()
}

/// Runs the calling test again in a process that has no other, and calls `body` there.
///
/// # Panics
/// It fails there.
pub fn alone(body: impl FnOnce()) {
    const INSIDE: &str = "MACROBLOCK_TEST_ALONE";
    if env::var_os(INSIDE).is_some() {
        return body();
    }
    let mut command = Command::new(env::current_exe().unwrap());
    command
        .args(["--include-ignored", "--exact", thread::current().name().unwrap()])
        .env(INSIDE, "1");
    // Standard error is passed on, so that a skip is seen.
    let output = command.stderr(std::process::Stdio::inherit()).output().unwrap();
    let text = String::from_utf8_lossy(&output.stdout);
    assert!(output.status.success() && text.contains(" 1 passed"), "{}\n{text}", output.status);
}
