//! Still images: PNG, PGM and PPM, alone or one after another.

mod png;
mod pnm;
mod raster;
mod reader;
#[cfg(test)]
mod tests;

use std::io::Write;

use macroblock_core::frame::Frame;
use macroblock_core::{Plane, Result};

pub use self::png::is_animated;
use self::raster::Raster;
pub use self::reader::Reader;
#[doc(hidden)]
pub use crate::signature::format_name;
use crate::signature::{PNG, is_pnm};

/// How an image is stored.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Format {
    /// PNG, which keeps the ICC profile and the pixel aspect. Deep samples get 16 bits.
    Png,
    /// PGM for grey and PPM for colour, at the frame's own depth.
    Pnm,
}

impl Format {
    /// Recognises an image by its first 8 bytes.
    pub fn detect(start: &[u8]) -> Option<Self> {
        if start.starts_with(PNG) { Some(Self::Png) } else { is_pnm(start).then_some(Self::Pnm) }
    }

    /// Writes a frame as full-range grey or RGB, by its own matrix and range.
    ///
    /// # Errors
    /// Writing fails, or memory ran out.
    pub fn write(self, output: impl Write, frame: &Frame) -> Result<()> {
        let depth = frame.format().bit_depth();
        let depth = if self == Self::Png { depth.next_multiple_of(8) } else { depth };
        self.write_raster(output, &Raster::of_frame(frame, depth)?)
    }

    /// Writes 8-bit pixels of 1 or 3 `channels`, grey or RGB. The plane's width is in bytes.
    ///
    /// # Errors
    /// The plane holds no such pixels, writing fails, or memory ran out.
    pub fn write_pixels(
        self,
        output: impl Write,
        pixels: &Plane<'_, u8>,
        channels: usize,
        icc_profile: Option<&[u8]>,
    ) -> Result<()> {
        self.write_raster(output, &Raster { icc_profile, ..Raster::of_pixels(pixels, channels)? })
    }

    fn write_raster(self, output: impl Write, raster: &Raster<'_>) -> Result<()> {
        match self {
            Self::Png => png::write(output, raster),
            Self::Pnm => pnm::write(output, raster),
        }
    }
}
