//! Ending the process while a thread is inside a driver.

#![allow(unsafe_code)]

/// Skips the exit handlers, which would take a driver apart under that thread.
pub fn at_once(status: u8) {
    #[cfg(unix)]
    // SAFETY: The call has no preconditions.
    unsafe {
        libc::_exit(status.into());
    }
    #[cfg(windows)]
    {
        #[link(name = "kernel32")]
        unsafe extern "system" {
            safe fn GetCurrentProcess() -> isize;
            fn TerminateProcess(process: isize, status: u32) -> i32;
        }
        // SAFETY: The handle is this process's own.
        unsafe { TerminateProcess(GetCurrentProcess(), status.into()) };
    }
}
