//! The library's errors as Python's exceptions.

use std::error::Error as _;
use std::io;

use macroblock::{Error, ErrorKind};
use pyo3::prelude::*;

pub fn exception(py: Python<'_>, error: &Error) -> PyErr {
    let kind = match error.kind() {
        ErrorKind::InvalidArgument => "argument",
        ErrorKind::InvalidData => "data",
        ErrorKind::Unsupported => "unsupported",
        ErrorKind::LimitExceeded => "limit",
        ErrorKind::Io => "io",
        ErrorKind::Unavailable => "unavailable",
        ErrorKind::OutOfMemory => "memory",
        _ => "device",
    };
    let source = error.source().and_then(|source| source.downcast_ref::<io::Error>());
    // Windows has numbers of its own, which are not those of `errno`.
    let number = source.and_then(|source| match source.kind() {
        io::ErrorKind::NotFound => Some(2),
        _ => source.raw_os_error().filter(|_| cfg!(unix)),
    });
    let made = py
        .import("macroblock._errors")
        .and_then(|module| module.call_method1("exception", (kind, error.to_string(), number)));
    made.map_or_else(|failure| failure, PyErr::from_value)
}

pub trait OrRaise<T> {
    fn or_raise(self, py: Python<'_>) -> PyResult<T>;
}

impl<T> OrRaise<T> for macroblock::Result<T> {
    fn or_raise(self, py: Python<'_>) -> PyResult<T> {
        self.map_err(|error| exception(py, &error))
    }
}

pub fn invalid(message: impl Into<String>) -> Error {
    Error::new(ErrorKind::InvalidArgument, message)
}
