//! Large pages for memory that threads are about to fill.

#![allow(unsafe_code)]

/// Asks the system to back new memory with large pages, where it does so only on request. Threads
/// that fault in small pages side by side mostly wait for each other.
pub fn prefer_large_pages(memory: &mut [u8]) {
    #[cfg(target_os = "linux")]
    {
        use std::ffi::{c_int, c_void};
        const LARGE_PAGE: usize = 2 << 20;
        const MADV_HUGEPAGE: c_int = 14;
        unsafe extern "C" {
            fn madvise(start: *mut c_void, bytes: usize, advice: c_int) -> c_int;
        }
        let before = memory.as_ptr().addr().wrapping_neg() % LARGE_PAGE;
        if let Some(rest) = memory.get_mut(before..).filter(|rest| rest.len() >= LARGE_PAGE) {
            let bytes = rest.len() / LARGE_PAGE * LARGE_PAGE;
            // SAFETY: The pages are inside `memory`, and this advice changes none of their bytes.
            // If it is refused, they only stay small.
            unsafe { madvise(rest.as_mut_ptr().cast(), bytes, MADV_HUGEPAGE) };
        }
    }
    #[cfg(not(target_os = "linux"))]
    let _ = memory;
}
