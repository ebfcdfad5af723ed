//! The C interface of macroblock. cargo-c builds it, and makes the header from these files.
//!
//! The header states what a caller must promise about pointers, and all `unsafe` here rests on that.
//! A struct with pointers has private fields, so only such a caller can have filled it.

// The types have their names in C.
#![allow(unsafe_code, non_camel_case_types)]

// The header lists the calls in the order of these modules.
mod status;

mod engine;
mod isolation;
mod report;

mod motion;
mod motion_field;

mod flow;
mod idct;
mod jpeg;
mod jpeg_options;
mod mjpeg;
mod stream;

mod arguments;
mod memory;
mod options;
mod plane;
