//! Making one call, and turning its status into an error.

use std::ffi::c_void;
use std::ptr;
use std::sync::atomic::{AtomicBool, Ordering};

use cl3::error_codes::{DLOPEN_FUNCTION_NOT_AVAILABLE, DLOPEN_RUNTIME_LOAD_FAILED, error_text};
use macroblock_core::{Error, ErrorKind, Result};

use super::sys;
use super::sys::cl_icd::cl_icd_dispatch;

/// No answer to a query is longer than this; a driver that says otherwise is broken.
const MAX_ANSWER_BYTES: usize = 64 << 20;

/// Calls a function, and gives what it returns. Its driver is that of the first argument, or of
/// the object before `=>`.
macro_rules! call {
    ($name:ident($first:expr $(, $argument:expr)* $(,)?)) => {
        call!($first => $name($first $(, $argument)*))
    };
    ($object:expr => $name:ident($($argument:expr),* $(,)?)) => {
        match $crate::cl::call::table_of($object) {
            Some(table) => Ok((*table).$name.map(|function| function($($argument),*))),
            None => $crate::cl::call::library(stringify!($name)).map(|all| all.$name($($argument),*)),
        }
        .and_then(|result| result.ok_or_else(|| $crate::cl::call::absent(stringify!($name))))
    };
}

/// Calls a function that returns a status.
macro_rules! status {
    ($name:ident($($argument:expr),* $(,)?) $(, of $object:expr)?) => {
        call!($($object =>)? $name($($argument),*))
            .and_then(|code| $crate::cl::call::check(stringify!($name), code))
    };
}

/// Calls a function that returns a pointer, and whose last parameter receives the status.
macro_rules! create {
    ($name:ident($($argument:expr),* $(,)?) $(, of $object:expr)?) => {{
        let mut code = 0;
        call!($($object =>)? $name($($argument,)* &raw mut code))
            .and_then(|made| $crate::cl::call::made(stringify!($name), made, code))
    }};
}

/// Like `create!`, for a new object of this [`Kind`](super::handle::Kind), which it takes over.
macro_rules! adopt {
    ($kind:ident, $($call:tt)*) => {
        create!($($call)*).map(|raw| Handle::adopt(Kind::$kind, raw))
    };
}

/// Queues a command that waits for no event. It makes none either, unless `event` is where one goes.
macro_rules! enqueue {
    ($name:ident($($argument:expr),* $(,)?)) => {
        enqueue!($name($($argument),*), event ::std::ptr::null_mut())
    };
    ($name:ident($($argument:expr),* $(,)?), event $out:expr) => {
        status!($name($($argument,)* 0, ::std::ptr::null(), $out))
    };
}

/// Calls a function whose last three parameters receive an answer, which goes to a `&mut` value.
macro_rules! query_into {
    ($value:expr, $name:ident($($argument:expr),*)) => {{
        let (size, value) = (size_of_val($value), ::std::ptr::from_mut($value).cast());
        status!($name($($argument,)* size, value, ::std::ptr::null_mut()))
    }};
}

/// Calls a function of the same form, and gives the answer's bytes, however many.
macro_rules! query {
    ($name:ident($($argument:expr),* $(,)?)) => {
        $crate::cl::call::answer(stringify!($name), |size, value, size_out| {
            status!($name($($argument,)* size, value, size_out))
        })
    };
}

static BYPASS: AtomicBool = AtomicBool::new(false);

/// Sends all later calls straight to their drivers.
pub(crate) fn bypass_loader() {
    BYPASS.store(true, Ordering::Release);
}

/// The functions of the driver that made `object`, if the loader is bypassed.
///
/// # Safety
/// `object` is a live OpenCL object.
pub(super) unsafe fn table_of(object: *mut c_void) -> Option<*const cl_icd_dispatch> {
    // SAFETY: The loader is only bypassed where drivers keep to `cl_khr_icd`, which says so.
    BYPASS
        .load(Ordering::Acquire)
        .then(|| unsafe { object.cast::<*const cl_icd_dispatch>().read() })
}

/// Why the system's loader cannot be used, if it cannot.
pub(crate) fn loader_failure() -> Option<String> {
    cl3::load_library().as_ref().err().map(ToString::to_string)
}

pub(super) fn library(call: &str) -> Result<&'static cl3::OpenClRuntime> {
    cl3::load_library().as_ref().map_err(|_| failure(call, DLOPEN_RUNTIME_LOAD_FAILED))
}

pub(super) fn absent(call: &str) -> Error {
    failure(call, DLOPEN_FUNCTION_NOT_AVAILABLE)
}

pub(super) fn failure(call: &str, code: i32) -> Error {
    let kind = match code {
        sys::CL_OUT_OF_HOST_MEMORY | sys::CL_MEM_OBJECT_ALLOCATION_FAILURE => {
            ErrorKind::OutOfMemory
        }
        DLOPEN_FUNCTION_NOT_AVAILABLE | DLOPEN_RUNTIME_LOAD_FAILED => ErrorKind::Unavailable,
        _ => ErrorKind::Device,
    };
    Error::new(kind, format!("{call} failed with {} ({code})", error_text(code)))
}

pub(super) fn check(call: &str, code: i32) -> Result<()> {
    if code == sys::CL_SUCCESS { Ok(()) } else { Err(failure(call, code)) }
}

/// For the end of an object, whose failure no caller could act on.
pub(crate) fn log_failure(outcome: Result<()>) {
    _ = outcome.inspect_err(|error| log::debug!("{error}"));
}

pub(super) fn made(call: &str, pointer: *mut c_void, code: i32) -> Result<*mut c_void> {
    check(call, code)?;
    if pointer.is_null() {
        return Err(Error::new(ErrorKind::Device, format!("{call} succeeded but gave nothing")));
    }
    Ok(pointer)
}

/// Asks for the size of an answer, and then for the answer.
pub(super) fn answer(
    call: &str,
    ask: impl Fn(usize, *mut c_void, *mut usize) -> Result<()>,
) -> Result<Vec<u8>> {
    let mut size = 0;
    ask(0, ptr::null_mut(), &raw mut size)?;
    let mut bytes = room(call, size)?;
    if size > 0 {
        ask(size, bytes.as_mut_ptr().cast(), ptr::null_mut())?;
    }
    Ok(bytes)
}

/// Zeros for an answer whose size a driver gave.
pub(super) fn room(call: &str, size: usize) -> Result<Vec<u8>> {
    if size > MAX_ANSWER_BYTES {
        let message = format!("{call} claims an answer of {size} bytes");
        return Err(Error::new(ErrorKind::Device, message));
    }
    Ok(vec![0; size])
}

pub(super) fn text(answer: Vec<u8>) -> String {
    let end = answer.iter().position(|&byte| byte == 0).unwrap_or(answer.len());
    String::from_utf8_lossy(&answer[..end]).trim().to_owned()
}

/// An integer of either width; anything else counts as zero.
pub(super) fn number(answer: Vec<u8>) -> u64 {
    let narrow = |bytes| u64::from(u32::from_ne_bytes(bytes));
    let wide = answer[..].try_into().map(u64::from_ne_bytes);
    wide.or_else(|_| answer[..].try_into().map(narrow)).unwrap_or(0)
}
