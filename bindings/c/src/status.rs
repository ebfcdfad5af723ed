//! Status codes, their messages, and the guard around every call.

use std::cell::RefCell;
use std::ffi::{CString, c_char};
use std::fmt::Display;
use std::panic::{AssertUnwindSafe, catch_unwind};

use macroblock::{ErrorKind, Result};

/// How a call went. Failures are negative. A later release may add more of those.
///
/// cbindgen:rename-all=None
#[repr(i32)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum mb_status {
    /// The call did its job.
    MB_OK = 0,
    /// There is no result now: a stream has none to give, or a reader is at its end.
    MB_EMPTY = 1,
    /// The picture was decoded, but it is damaged, and some pixels are lost or guessed.
    MB_DAMAGED = 2,
    /// The arguments contradict each other or this header.
    MB_ERROR_INVALID_ARGUMENT = -1,
    /// The data are damaged, or are in another format.
    MB_ERROR_INVALID_DATA = -2,
    /// The request is valid, but this library or this backend does not implement it.
    MB_ERROR_UNSUPPORTED = -3,
    /// The input is past one of the stated limits.
    MB_ERROR_LIMIT_EXCEEDED = -4,
    /// Reading failed.
    MB_ERROR_IO = -5,
    /// The backend or device that was asked for cannot be opened.
    MB_ERROR_UNAVAILABLE = -6,
    /// A driver call failed, and there was nothing to fall back to.
    MB_ERROR_DEVICE = -7,
    /// Host or device memory ran out.
    MB_ERROR_OUT_OF_MEMORY = -8,
    /// The library has a bug. Free the handles that the call took, and please report the message.
    MB_ERROR_INTERNAL = -9,
}

impl mb_status {
    fn of(kind: ErrorKind) -> Self {
        match kind {
            ErrorKind::InvalidArgument => Self::MB_ERROR_INVALID_ARGUMENT,
            ErrorKind::InvalidData => Self::MB_ERROR_INVALID_DATA,
            ErrorKind::Unsupported => Self::MB_ERROR_UNSUPPORTED,
            ErrorKind::LimitExceeded => Self::MB_ERROR_LIMIT_EXCEEDED,
            ErrorKind::Io => Self::MB_ERROR_IO,
            ErrorKind::Unavailable => Self::MB_ERROR_UNAVAILABLE,
            ErrorKind::Device => Self::MB_ERROR_DEVICE,
            ErrorKind::OutOfMemory => Self::MB_ERROR_OUT_OF_MEMORY,
            _ => Self::MB_ERROR_INTERNAL,
        }
    }

    /// Leaves `message` for [`mb_last_error`].
    pub(crate) fn because(self, message: impl Display) -> Self {
        // A thread that is ending may have lost its variables already.
        let _ = MESSAGE.try_with(|last| last.replace(c_text(message)));
        self
    }
}

thread_local! {
    static MESSAGE: RefCell<CString> = RefCell::default();
}

/// `text` for C, which would take a zero byte for its end.
pub(crate) fn c_text(text: impl Display) -> CString {
    CString::new(text.to_string().replace('\0', " ")).unwrap_or_default()
}

/// Runs the body of a call that has several ways to succeed. Neither an error nor a panic gets past.
pub(crate) fn guard_status(body: impl FnOnce() -> Result<mb_status>) -> mb_status {
    match catch_unwind(AssertUnwindSafe(body)) {
        Ok(Ok(status)) => status,
        Ok(Err(error)) => mb_status::of(error.kind()).because(error),
        Err(panic) => {
            let formatted = panic.downcast_ref::<String>().map(String::as_str);
            let text = formatted.or(panic.downcast_ref::<&str>().copied()).unwrap_or("a panic");
            mb_status::MB_ERROR_INTERNAL.because(format_args!("a bug in macroblock: {text}"))
        }
    }
}

/// The same for a call that gives `MB_OK` or fails.
pub(crate) fn guard(body: impl FnOnce() -> Result<()>) -> mb_status {
    guard_status(|| body().map(|()| mb_status::MB_OK))
}

/// The message of this thread's latest failure or MB_DAMAGED, in UTF-8. It is never NULL, and is
/// lent until the next such status on this thread, or the thread's end.
#[unsafe(no_mangle)]
pub extern "C" fn mb_last_error() -> *const c_char {
    MESSAGE.try_with(|last| last.borrow().as_ptr()).unwrap_or(c"".as_ptr())
}

/// The version of the library that is running, such as "0.2.0". It is lent for good.
#[unsafe(no_mangle)]
pub extern "C" fn mb_version() -> *const c_char {
    concat!(env!("CARGO_PKG_VERSION"), "\0").as_ptr().cast()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_panic_becomes_a_status_with_its_message() {
        let row = std::hint::black_box(7);
        assert_eq!(guard(|| panic!("row {row}\0is missing")), mb_status::MB_ERROR_INTERNAL);
        assert_eq!(MESSAGE.take(), c"a bug in macroblock: row 7 is missing");
        assert_eq!(guard(|| panic!("plain")), mb_status::MB_ERROR_INTERNAL);
        assert_eq!(MESSAGE.take(), c"a bug in macroblock: plain");
    }
}
