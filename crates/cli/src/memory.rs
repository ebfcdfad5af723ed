//! The last resort when memory runs out.
//!
//! Frames and fields are allocated so that a failure is an ordinary error. But under a tight cap
//! any small allocation may be the one that fails, and Rust then aborts. This turns that abort into
//! the same message and status, and removes the temporary files.

use std::fmt::Display;
use std::sync::OnceLock;

static MESSAGE: OnceLock<String> = OnceLock::new();

/// Names the input in the message.
pub fn blame(input: impl Display) {
    MESSAGE.get_or_init(|| format!("error: {input}: cannot allocate the memory that it needs\n"));
}

#[cfg(not(unix))]
pub fn watch() {}

#[cfg(unix)]
pub use self::unix::watch;

#[cfg(unix)]
#[allow(unsafe_code)]
mod unix {
    use std::alloc::{GlobalAlloc, Layout, System};
    use std::cell::Cell;

    use macroblock::video::Output;

    thread_local! {
        /// Whether an allocation of this thread has failed. It need not be the latest, since Rust
        /// allocates on its way to the abort if `RUST_BACKTRACE` is set.
        static HAS_FAILED: Cell<bool> = const { Cell::new(false) };
    }

    struct Watched;

    #[global_allocator]
    static ALLOCATOR: Watched = Watched;

    fn noted(memory: *mut u8) -> *mut u8 {
        if memory.is_null() {
            HAS_FAILED.set(true);
        }
        memory
    }

    // SAFETY: Every call goes to the system's allocator unchanged, and noting it allocates nothing.
    unsafe impl GlobalAlloc for Watched {
        unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
            // SAFETY: The caller keeps the same contract.
            noted(unsafe { System.alloc(layout) })
        }

        unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
            // SAFETY: The caller keeps the same contract.
            noted(unsafe { System.alloc_zeroed(layout) })
        }

        unsafe fn realloc(&self, memory: *mut u8, layout: Layout, size: usize) -> *mut u8 {
            // SAFETY: The caller keeps the same contract.
            noted(unsafe { System.realloc(memory, layout, size) })
        }

        unsafe fn dealloc(&self, memory: *mut u8, layout: Layout) {
            // SAFETY: The caller keeps the same contract.
            unsafe { System.dealloc(memory, layout) }
        }
    }

    pub fn watch() {
        let on_abort = || {
            if HAS_FAILED.get() {
                Output::discard_all();
                let message = super::MESSAGE.get().map_or("error: cannot allocate\n", |text| text);
                // SAFETY: The bytes are valid, and both calls may be made in a signal handler.
                unsafe {
                    libc::write(libc::STDERR_FILENO, message.as_ptr().cast(), message.len());
                    libc::_exit(1);
                }
            }
        };
        // SAFETY: The handler acts only on a thread that raised the signal itself, after the
        // allocator had returned. So it interrupts no call of the C library, and it waits for no lock.
        let _ = unsafe { signal_hook::low_level::register(libc::SIGABRT, on_abort) };
    }
}
