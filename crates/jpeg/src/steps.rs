//! What is done to a picture between its coefficients and its output.

use macroblock_core::Result;
use macroblock_core::frame::Turn;
use macroblock_core::idct::Scale;
use macroblock_core::picture::{Framing, Picture, PixelFormat, Reshape};

use crate::parser::Parser;

/// The steps that one picture takes.
#[derive(Clone, Copy, Debug)]
pub struct Steps {
    /// The scale of the inverse DCT.
    pub scale: Scale,
    /// The pixels that are made at that scale.
    pub format: PixelFormat,
    /// What is done to them, unless they are the output.
    pub reshape: Option<Reshape>,
}

impl Steps {
    /// For a picture of this `stored` size at the scale that `framing` names. If that names none,
    /// resizing starts from a scale down to `least`.
    pub fn new(
        (stored, turn): ((usize, usize), Turn),
        framing: &Framing,
        format: PixelFormat,
        least: Scale,
    ) -> Result<Self> {
        let reduction = match (framing.scale, framing.size) {
            (None, Some(_)) => framing.reduction(turn.size(stored.0, stored.1), least)?,
            _ => Scale::Full,
        };
        let is_plain = framing.is_whole() && framing.flipped(turn) == Turn::NONE;
        let reshape =
            (!is_plain).then(|| framing.reshape((stored, turn), reduction, format.bytes()));
        Ok(Self {
            scale: framing.scale.unwrap_or(reduction),
            format,
            reshape: reshape.transpose()?,
        })
    }

    /// The part of the parser's frame that these steps need, and how that is reshaped.
    pub(crate) fn plan(&self, parser: &Parser<'_>) -> Result<(Picture, Option<Reshape>)> {
        let picture = Picture::new(&parser.layout, parser.quantisers(), parser.color, self.format)?;
        let mut reshape = self.reshape;
        Ok((picture.reduced(self.scale, reshape.as_mut())?, reshape))
    }
}
