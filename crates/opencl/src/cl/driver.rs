//! One driver, loaded without the system's loader.
//!
//! The loader starts every registered driver or none, so this is the only way to leave one out.
//! Each object of a driver begins with a pointer to its table of functions, and a loader's
//! functions do no more than jump through it.

use std::error::Error as _;
use std::ffi::{OsStr, c_char, c_void};
use std::mem::transmute;

use libloading::Library;
use macroblock_core::Result;

use super::platform::list;
use super::{Platform, sys};

type FindFunction = unsafe extern "system" fn(*const c_char) -> *mut c_void;
type ListPlatforms = unsafe extern "system" fn(u32, *mut *mut c_void, *mut u32) -> i32;

/// A driver's library. It is never unloaded.
pub(crate) struct Driver(ListPlatforms);

impl Driver {
    /// The error completes a sentence that names the library.
    pub(crate) fn load(library: &OsStr) -> Result<Self, String> {
        // SAFETY: The library is registered as a driver, so the loader runs the same code.
        let library = unsafe { Library::new(library) }.map_err(|error| {
            let cause = error.source().map_or_else(|| error.to_string(), ToString::to_string);
            format!("which does not load ({cause})")
        })?;
        let library: &Library = Box::leak(Box::new(library));
        // SAFETY: `cl_khr_icd` gives both functions these types.
        let list = unsafe {
            let find = library.get::<FindFunction>(b"clGetExtensionFunctionAddress\0").ok();
            let address = find.map(|find| find(c"clIcdGetPlatformIDsKHR".as_ptr()));
            address.and_then(|address| transmute::<*mut c_void, Option<ListPlatforms>>(address))
        };
        list.map(Self).ok_or_else(|| "which is not an OpenCL driver".to_owned())
    }

    pub(crate) fn platforms(&self) -> Result<Vec<Platform>> {
        let none = sys::CL_PLATFORM_NOT_FOUND_KHR;
        // SAFETY: `ids` has room for `room` entries.
        let ask = |room, ids, count| Ok(unsafe { (self.0)(room, ids, count) });
        Ok(list("clIcdGetPlatformIDsKHR", none, ask)?.map(Platform).collect())
    }
}
