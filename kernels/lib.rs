//! The OpenCL C sources of macroblock.
//!
//! This crate is an internal part of `macroblock`, and has no stable API.

/// What every program starts with.
pub const PRELUDE: &str = include_str!("prelude.cl");
/// Counts the submissions that ran to their end.
pub const SERIAL: &str = include_str!("serial.cl");
/// The inverse DCT of one block.
pub const TRANSFORM: &str = include_str!("transform.cl");
/// Planes of coefficients to samples or residuals. Follows [`TRANSFORM`].
pub const IDCT: &str = include_str!("idct.cl");
/// Upsampling and colour conversion.
pub const PIXELS: &str = include_str!("pixels.cl");
/// Cropping, resizing, turning and storing pictures.
pub const RESHAPE: &str = include_str!("reshape.cl");
/// Reading Huffman symbols.
pub const HUFFMAN: &str = include_str!("huffman.cl");
/// Finding the Huffman decoder's state throughout a scan. Follows [`HUFFMAN`].
pub const SYNCHRONISE: &str = include_str!("synchronise.cl");
/// Huffman codes to samples. Follows [`TRANSFORM`] and [`HUFFMAN`].
pub const BLOCKS: &str = include_str!("blocks.cl");
/// What comes before and after Intel's built-in motion estimation.
pub const VME: &str = include_str!("vme.cl");

pub mod denoise;
pub mod flow;
pub mod interpolate;
pub mod motion;
