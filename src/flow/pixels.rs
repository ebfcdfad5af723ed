//! Flow as floating-point pixels.

use macroblock_threads::COPY_PIECE_BYTES;

use crate::{Engine, Error, Flow, Result};

impl Engine {
    /// Writes what [`Flow::pixels`] gives, on the engine's threads. One thread takes longer over
    /// that than a GPU takes to find the flow.
    ///
    /// # Errors
    /// `pixels` does not have one element for each vector.
    #[doc(hidden)]
    pub fn flow_pixels_into(&self, flow: &Flow, pixels: &mut [[f32; 2]]) -> Result<()> {
        const PIECE: usize = COPY_PIECE_BYTES / size_of::<f32>();
        let (given, wanted) = (pixels.len(), flow.vectors().len());
        if given != wanted {
            return Err(Error::invalid(format!("the flow has {wanted} vectors, not {given}")));
        }
        let sources = flow.vectors().as_flattened().chunks(PIECE);
        let pieces = pixels.as_flattened_mut().chunks_mut(PIECE).zip(sources);
        self.shared.threads.copy_pieces(pieces, |(pixels, units)| {
            for (pixels, &units) in pixels.iter_mut().zip(units) {
                *pixels = f32::from(units) / Flow::UNITS as f32;
            }
        });
        Ok(())
    }
}
