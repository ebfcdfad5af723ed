//! From a scan's bytes to coefficients, one row of MCUs at a time.

mod arithmetic;
mod bits;
mod huffman;
mod intervals;
mod pairs;
mod progressive;
mod qm;
mod scan;
mod sequential;

pub(crate) use scan::{ScanReader, Scratch, Store};

/// 64 coefficients in natural order.
pub(crate) type Block = [i16; 64];

/// Tells the compiler that the branch which calls this is rarely taken.
#[cold]
#[inline]
fn unlikely() {}
