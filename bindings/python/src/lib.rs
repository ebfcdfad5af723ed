//! `macroblock._native`, on which the Python package in `../python` is built.
//!
//! This side checks images and options, and does the work without the GIL. The other side has the
//! names, the types and the documentation that users see.

mod arrays;
mod clips;
mod engine;
mod errors;
mod field;
mod flow;
mod idct;
mod image;
mod jpeg;
mod keywords;
mod motion;
mod options;
mod pictures;
mod pixels;
mod process;
mod spares;
mod warnings;
mod worker;

use pyo3::prelude::*;

#[pymodule]
mod _native {
    use pyo3::prelude::*;

    #[pymodule_export]
    use crate::{
        clips::{Feed, Pusher, Unfinished, camera_matrix, camera_path, discard_unfinished},
        engine::{Engine, answer_probe, devices, run_command},
        field::Field,
        flow::{flow, warp},
        idct::{idct, read_coefficients},
        jpeg::{decode, decode_batch},
        motion::{camera, compensate, motion, partitions},
        pictures::{encode_png, paint_field, paint_flow},
    };

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");

    /// Makes what the library logs into Python's warnings. The command has a logger of its own.
    #[pyfunction]
    fn collect_warnings() {
        crate::warnings::install();
    }
}
