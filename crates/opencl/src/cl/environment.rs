//! Keeps the process's environment whole while drivers load.

use std::ffi::{CStr, c_char};

unsafe extern "C" {
    fn getenv(name: *const c_char) -> *mut c_char;
}

/// Calls `load`, and then mends `OCL_ICD_FILENAMES`. NVIDIA's loader ends each name in it with a
/// zero, in place, so that the application's child processes would find only the first driver.
pub(crate) fn keeping_driver_list<R>(load: impl FnOnce() -> R) -> R {
    // SAFETY: The name is a C string. Whoever changes the environment must exclude its readers.
    let list = || unsafe { getenv(c"OCL_ICD_FILENAMES".as_ptr()) };
    let start = list();
    // SAFETY: A value of the environment is a C string.
    let whole = (!start.is_null()).then(|| unsafe { CStr::from_ptr(start) }.to_owned());
    let loaded = load();
    if let Some(whole) = whole.filter(|_| list() == start) {
        for (index, &byte) in whole.to_bytes().iter().enumerate() {
            // SAFETY: It is the same string, which had this many bytes. Only those that the loader
            // has written are written again. Unlike `setenv`, that frees nothing under a reader.
            unsafe {
                let place = start.cast::<u8>().add(index);
                if place.read() == 0 {
                    place.write(byte);
                }
            }
        }
    }
    loaded
}
