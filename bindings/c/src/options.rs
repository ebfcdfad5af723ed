//! Option structs that may be shorter or longer in the caller's header than here.

use std::{ptr, slice};

use macroblock::{Error, ErrorKind, Result};

use crate::arguments::{given, invalid};
use crate::status::{guard, mb_status};

/// Leaves a number to the library, where 0 is a value like any other.
pub const MB_DEFAULT: i32 = -1;

/// No options will ever have more bytes. A larger size was never set.
const MAX_SIZE: usize = 4096;

/// A C struct that starts with its size, and grows at its end by whole words.
///
/// # Safety
/// The first field is that `usize`.
pub(crate) unsafe trait Options: Copy {
    const NAME: &str;
    const DEFAULT: Self;
}

fn check_size<T: Options>(size: usize) -> Result<()> {
    // One word is the size of a pointer to options, which is easily passed by mistake.
    let word = size_of::<usize>();
    if size <= word || size > MAX_SIZE || !size.is_multiple_of(word) {
        let name = T::NAME;
        return Err(invalid(format!(
            "{size} is not the size of an {name}: call {name}_init(&options, sizeof options) first"
        )));
    }
    Ok(())
}

/// Gives the defaults to the fields that the caller knows, and zeros to those that only it knows.
///
/// # Safety
/// `options` is null, or has room for `size` bytes.
pub(crate) unsafe fn init<T: Options>(options: *mut T, size: usize) -> mb_status {
    guard(|| {
        let bytes = given(ptr::NonNull::new(options), "options")?.as_ptr().cast::<u8>();
        check_size::<T>(size)?;
        // SAFETY: Nothing is written past `size`, which holds at least the first field.
        unsafe {
            bytes.write_bytes(0, size);
            bytes.copy_from(ptr::from_ref(&T::DEFAULT).cast(), size.min(size_of::<T>()));
            bytes.cast::<usize>().write(size);
        }
        Ok(())
    })
}

/// The caller's options, with the defaults in the fields that it does not know.
///
/// # Safety
/// `options` is null, or has as many valid bytes as its first field says.
pub(crate) unsafe fn read<T: Options>(options: *const T) -> Result<T> {
    let mut own = T::DEFAULT;
    if options.is_null() {
        return Ok(own);
    }
    // SAFETY: Every version has the first field.
    let size = unsafe { options.cast::<usize>().read() };
    check_size::<T>(size)?;
    let (bytes, known) = (options.cast::<u8>(), size.min(size_of::<T>()));
    // SAFETY: Nothing is read past `size`, and the fields that both know have the same types.
    let unknown = unsafe {
        ptr::from_mut(&mut own).cast::<u8>().copy_from(bytes, known);
        slice::from_raw_parts(bytes.add(known), size - known)
    };
    if unknown.iter().any(|&byte| byte != 0) {
        let message = format!("the {} has a field set that needs a newer macroblock", T::NAME);
        return Err(Error::new(ErrorKind::Unsupported, message));
    }
    Ok(own)
}

/// The number in the field called `name`, unless it is [`MB_DEFAULT`].
pub(crate) fn number(value: i32, name: &str) -> Result<Option<u32>> {
    let wrong = |_| invalid(format!("`{name}` is {value}, which is negative and not MB_DEFAULT"));
    (value != MB_DEFAULT).then(|| value.try_into().map_err(wrong)).transpose()
}
