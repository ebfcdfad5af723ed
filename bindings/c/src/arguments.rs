//! Checks of handles, strings and enumerations.

use std::ffi::{CStr, c_char};
use std::mem::MaybeUninit;
use std::path::PathBuf;

use macroblock::{Error, ErrorKind, Result};

use crate::status::{guard, mb_status};

pub(crate) fn invalid(message: impl Into<String>) -> Error {
    Error::new(ErrorKind::InvalidArgument, message)
}

/// The argument called `name`, unless it is null.
pub(crate) fn given<T>(argument: Option<T>, name: &str) -> Result<T> {
    argument.ok_or_else(|| invalid(format!("`{name}` is null")))
}

/// The body of a call that makes a handle.
pub(crate) fn create<T>(
    handle: Option<&mut MaybeUninit<Option<Box<T>>>>,
    name: &str,
    make: impl FnOnce() -> Result<T>,
) -> mb_status {
    guard(|| {
        let handle = given(handle, name)?.write(None);
        *handle = Some(Box::new(make()?));
        Ok(())
    })
}

/// The body of a call that frees one.
pub(crate) fn free<T>(handle: Option<Box<T>>) {
    guard(|| {
        drop(handle);
        Ok(())
    });
}

/// # Safety
/// `text` is null or a C string.
pub(crate) unsafe fn string(text: *const c_char) -> Option<String> {
    // SAFETY: The caller promises it.
    (!text.is_null()).then(|| unsafe { CStr::from_ptr(text) }.to_string_lossy().into_owned())
}

/// # Safety
/// `name` is null or a C string.
pub(crate) unsafe fn path(name: *const c_char) -> Option<PathBuf> {
    // SAFETY: The caller promises it.
    let name = (!name.is_null()).then(|| unsafe { CStr::from_ptr(name) })?;
    #[cfg(unix)]
    let name = <std::ffi::OsStr as std::os::unix::ffi::OsStrExt>::from_bytes(name.to_bytes());
    #[cfg(not(unix))]
    let name = &*name.to_string_lossy();
    Some(name.into())
}

/// The variant of one enumeration that has the number `$value`, or the variant of another that has
/// the same name.
macro_rules! variant {
    ($value:expr, $c:ident: $($name:ident),+) => {
        variant!($value, $c => $c: $($name),+)
    };
    ($value:expr, $c:ident => $rust:ident: $($name:ident),+) => {
        match $value {
            $(value if value == $c::$name as u32 => Ok($rust::$name),)+
            value => Err($crate::arguments::invalid(format!("{value} is no {}", stringify!($c)))),
        }
    };
}
pub(crate) use variant;
