//! The JPEG decoder of macroblock.
//!
//! It parses files and decodes their entropy-coded data; a backend turns the
//! coefficients into pixels.
//!
//! This crate is an internal part of `macroblock`, and has no stable API.

#![forbid(unsafe_code)]

mod bands;
mod coded;
mod decoder;
mod encoded;
mod entropy;
mod frame;
mod header;
pub mod marker;
pub mod metadata;
mod options;
mod parser;
mod smoothing;
mod steps;
mod tables;
mod warning;

#[doc(hidden)]
pub use coded::CodedFields;
pub use decoder::{Decoder, FrameCoefficients};
pub use encoded::{Encoded, EncodedBuf, FieldOrder};
pub use header::Header;
use macroblock_core::memory::reserve;
use macroblock_core::{Error, ErrorKind};
pub use options::{DecodeOptions, Entropy, Output};
#[doc(hidden)]
pub use steps::Steps;
pub use warning::{Warning, Warnings};

fn damaged(message: impl Into<String>) -> Error {
    Error::new(ErrorKind::InvalidData, message)
}

fn unsupported(feature: &str) -> Error {
    Error::new(ErrorKind::Unsupported, format!("{feature} is not supported"))
}

/// Leaves `len` zeros in `vector`. Fresh memory costs nothing until it is written.
fn clear<T: bytemuck::Pod>(vector: &mut Vec<T>, len: usize) -> Result<(), Error> {
    if len > vector.capacity() {
        *vector = Vec::new();
        *vector = macroblock_core::memory::zeroed(len)?;
    } else {
        vector.clear();
        vector.resize(len, T::zeroed());
    }
    Ok(())
}
