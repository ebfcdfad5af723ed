//! Motion estimation and compensation on the `cpu` backend.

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
