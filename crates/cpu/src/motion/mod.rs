//! Motion estimation and compensation on the `cpu` backend.
//!
//! Each instruction set supplies a few operations (`motion/kernels`); the passes are written once
//! over them. Frames have a margin that repeats their edges, so a block's position is clamped
//! rather than each sample.
//!
//! With several threads and a delay, a stream gives each pair to the pool as soon as its frames
//! have come. With a pair for every thread, each stays on one; with fewer, its passes are spread.
//!
//! | Exhaustive search of | Method |
//! |---|---|
//! | 8-bit SAD, blocks of 8 and more | `pruned/`: a lower bound from cell totals skips the offsets that cannot win |
//! | The same on noise; 4-wide blocks; partitions | `strips.rs`: one SAD instruction serves neighbouring blocks |
//! | The pyramid's 8x8 blocks in WebAssembly, which has no SAD instruction | `scout_simd128.rs`: one-sided differences, and a table of totals |
//! | Predictors, deep samples, SATD | `interleaved.rs`: a 16-bit lane for each block. For SATD each position is transformed once |
//! | SATD of samples that use more than 12 bits | `window.rs`: every offset, through the scorer of the refinement passes |

mod compensate;
mod field;
mod general;
mod interleaved;
mod kernels;
mod lanes;
mod measure;
mod mend;
mod padded;
mod passes;
mod pruned;
mod pyramid;
mod refine;
mod rows;
mod scorer;
#[cfg(target_feature = "simd128")]
mod scout_simd128;
mod searcher;
mod strips;
mod window;

pub(crate) use padded::margin_for;
