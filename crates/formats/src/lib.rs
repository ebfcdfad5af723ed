//! The file formats of macroblock: bytes to frames and back, with no device.
//!
//! This crate is an internal part of `macroblock`, which shows what is stable of it.

#![forbid(unsafe_code)]
#![warn(missing_debug_implementations, clippy::missing_errors_doc)]

pub mod alpha;
#[cfg(feature = "mjpeg")]
mod chunked;
pub mod flo;
#[cfg(feature = "mjpeg")]
mod input;
#[cfg(feature = "mjpeg")]
pub mod mjpeg;
#[cfg(feature = "numpy")]
pub mod numpy;
#[cfg(feature = "mjpeg")]
mod signature;
#[cfg(feature = "still")]
pub mod still;
pub mod y4m;

use macroblock_core::{Error, ErrorKind};

fn damaged(message: impl Into<String>) -> Error {
    Error::new(ErrorKind::InvalidData, message)
}

fn unsupported(message: impl Into<String>) -> Error {
    Error::new(ErrorKind::Unsupported, message)
}

fn past_limit(what: &str, limit: usize) -> Error {
    Error::new(ErrorKind::LimitExceeded, format!("{what} is past the limit of {limit} bytes"))
}

/// The error for a read that had to succeed, in which the end of the input is damage.
fn cut_short(error: std::io::Error) -> Error {
    match error.kind() {
        std::io::ErrorKind::UnexpectedEof => damaged("the file is cut short"),
        _ => error.into(),
    }
}
