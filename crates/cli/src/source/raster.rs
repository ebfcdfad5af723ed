//! A still image as PNG and PNM store it, and its conversion to planes.

use macroblock::y4m::Header;
use macroblock::{FrameFormat, PlaneBuf, PlaneMut, Result, Subsampling};

use crate::colour;

/// Interleaved grey or RGB, perhaps with alpha, which is ignored. Deep samples are big-endian.
pub struct Raster {
    pub header: Header,
    channels: usize,
    pub bytes: PlaneBuf<u8>,
}

impl Raster {
    pub fn new(format: FrameFormat, channels: usize) -> Result<Self> {
        let chroma = (channels >= 3).then_some(Subsampling::Full);
        let header = Header::new(format, chroma)?.with_full_range(true);
        let row_bytes = format.width() * channels * format.element().bytes();
        Ok(Self { header, channels, bytes: PlaneBuf::new(row_bytes, format.height())? })
    }

    /// Fills planes as [`FrameSource::read`](super::FrameSource::read) does.
    pub fn convert(&self, planes: &mut [PlaneMut<'_, u8>]) {
        let format = self.header.format();
        let size = format.element().bytes();
        for (index, plane) in planes.iter_mut().enumerate() {
            for (target, source) in plane.rows_mut().zip(self.bytes.as_plane().rows()) {
                let pixels = source.chunks_exact(size * self.channels);
                for (target, pixel) in target.chunks_exact_mut(size).zip(pixels) {
                    let channel = |at: usize| match size {
                        1 => u16::from(pixel[at]),
                        _ => u16::from_be_bytes([pixel[2 * at], pixel[2 * at + 1]]),
                    };
                    let value = match self.channels {
                        ..3 => channel(0),
                        _ => colour::from_rgb([0, 1, 2].map(channel), index, format.bit_depth()),
                    };
                    match target {
                        [byte] => *byte = value as u8,
                        _ => target.copy_from_slice(&value.to_ne_bytes()),
                    }
                }
            }
        }
    }
}
