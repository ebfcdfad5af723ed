//! An allocator that puts each buffer against a page that can be neither read nor written.

#![allow(unsafe_code)]

use std::alloc::{GlobalAlloc, Layout, System};
use std::ptr::null_mut;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

/// Whether new buffers begin at their guard, rather than end at it.
pub static GUARD_BEFORE: AtomicBool = AtomicBool::new(false);

pub struct Fence;

fn page() -> usize {
    // SAFETY: The call takes no pointer.
    unsafe { libc::sysconf(libc::_SC_PAGESIZE) as usize }
}

/// The bytes between a buffer's guards. Small structs get none, since a process has few mappings.
fn fenced_bytes(layout: Layout) -> Option<usize> {
    let may_hold_samples = layout.align() < align_of::<usize>() || layout.size() >= 256;
    (may_hold_samples && layout.align() <= page()).then(|| layout.size().next_multiple_of(page()))
}

// SAFETY: A buffer lies, aligned, in pages that are mapped for it alone. Its layout says whether it
// came from there or from the system's allocator.
unsafe impl GlobalAlloc for Fence {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: The caller's promises are the same.
        let Some(len) = fenced_bytes(layout) else { return unsafe { System.alloc(layout) } };
        let gap = if GUARD_BEFORE.load(Relaxed) { 0 } else { len - layout.pad_to_align().size() };
        let private = libc::MAP_PRIVATE | libc::MAP_ANONYMOUS;
        // SAFETY: The mapping is new, and the offsets stay inside it.
        unsafe {
            let start = libc::mmap(null_mut(), len + 2 * page(), libc::PROT_NONE, private, -1, 0);
            let access = libc::PROT_READ | libc::PROT_WRITE;
            if start == libc::MAP_FAILED || libc::mprotect(start.add(page()), len, access) != 0 {
                return null_mut();
            }
            start.add(page() + gap).cast()
        }
    }

    unsafe fn dealloc(&self, buffer: *mut u8, layout: Layout) {
        // SAFETY: A fenced buffer starts in the second page of its mapping.
        unsafe {
            let Some(len) = fenced_bytes(layout) else { return System.dealloc(buffer, layout) };
            libc::munmap(buffer.sub(buffer.addr() % page() + page()).cast(), len + 2 * page());
        }
    }
}

/// Whether the byte at `address` can be read. The kernel answers with an error, not a signal.
pub fn is_readable(address: *const u8) -> bool {
    let (_reader, writer) = std::io::pipe().unwrap();
    // SAFETY: The kernel checks the address.
    unsafe { libc::write(std::os::fd::AsRawFd::as_raw_fd(&writer), address.cast(), 1) == 1 }
}
