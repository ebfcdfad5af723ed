//! The WGSL sources of macroblock.
//!
//! This crate is an internal part of `macroblock`, and has no stable API.

/// Counts the submissions that ran to their end.
pub const SERIAL: &str = include_str!("serial.wgsl");
/// The inverse DCT of one block.
pub const TRANSFORM: &str = include_str!("transform.wgsl");
/// Reading and dequantising a block. Follows [`TRANSFORM`].
pub const IDCT: &str = include_str!("idct.wgsl");
/// Planes of coefficients to samples. Follows [`IDCT`].
pub const IDCT_SAMPLES: &str = include_str!("idct_samples.wgsl");
/// Planes of coefficients to residuals. Follows [`IDCT`].
pub const IDCT_RESIDUALS: &str = include_str!("idct_residuals.wgsl");
/// Upsampling and colour conversion.
pub const PIXELS: &str = include_str!("pixels.wgsl");
/// Cropping, resizing, turning and storing pictures.
pub const RESHAPE: &str = include_str!("reshape.wgsl");
/// Reading Huffman symbols.
pub const HUFFMAN: &str = include_str!("huffman.wgsl");
/// Finding the Huffman decoder's state throughout a scan. Follows [`HUFFMAN`].
pub const SYNCHRONISE: &str = include_str!("synchronise.wgsl");
/// Huffman codes to samples. Follows [`TRANSFORM`] and [`HUFFMAN`].
pub const BLOCKS: &str = include_str!("blocks.wgsl");

pub mod denoise;
pub mod flow;
pub mod interpolate;
pub mod motion;

/// Copies rows between any offsets and pitches.
pub const ROWS: &str = include_str!("rows.wgsl");
