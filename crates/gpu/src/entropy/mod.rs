//! Huffman decoding of sequential JPEG on a device. `docs/gpu-jpeg.md` explains the method.

mod batch;
mod decoder;
mod job;
mod kernels;
mod loss;
mod memory;
mod shape;
mod tables;
mod unstuff;

pub use decoder::EntropyDecoder;
pub use job::{Destination, Spread, Target, Tuning, Verdict};
