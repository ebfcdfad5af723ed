//! RGB frames are filtered as YCbCr.

use crate::frame::{Channels, Color, FrameLayout};
use crate::{Frame, FrameFormat, Result, Subsampling};

/// With this many more bits, the way to YCbCr and back changes no sample.
const SPARE_BITS: u32 = 2;
const MOST_BITS: u32 = 16;

/// An RGB clip's latest frames on their way in and out.
pub(super) struct Detour {
    pub(super) input: Frame,
    pub(super) output: Frame,
}

impl Detour {
    pub(super) fn new(rgb: FrameLayout) -> Result<Self> {
        let depth = MOST_BITS.min(rgb.format.bit_depth() + SPARE_BITS);
        let format = FrameFormat::new(rgb.format.width(), rgb.format.height(), depth)?;
        let channels = Channels::YCbCr(Subsampling::Full);
        let layout = rgb.with_format(format).with_channels(channels).with_color(Color::JPEG);
        Ok(Self { input: Frame::new(layout)?, output: Frame::new(layout)? })
    }

    /// Whether frames of `layout` lose their lowest bit on the way.
    pub(super) fn rounds(layout: &FrameLayout) -> bool {
        layout.channels == Channels::Rgb && layout.format.bit_depth() + SPARE_BITS > MOST_BITS
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_way_there_and_back_changes_no_sample() -> Result<()> {
        for depth in 8..=MOST_BITS - SPARE_BITS {
            let layout = FrameLayout::new(FrameFormat::new(128, 128, depth)?, Channels::Rgb);
            let mut noise = Frame::new(layout.with_format(FrameFormat::new(128, 128, 16)?))?;
            let mut state = 1_u32;
            for mut plane in noise.planes_mut::<u16>()? {
                plane.data_mut().fill_with(|| {
                    state = state.wrapping_mul(1_664_525).wrapping_add(1_013_904_223);
                    // A third of the samples are at an end of the range.
                    ((state >> 16) * 3 / 2).saturating_sub(1 << 14).min(65_535) as u16
                });
            }
            let (frame, mut detour) = (noise.converted(layout)?, Detour::new(layout)?);
            frame.convert_into(&mut detour.input)?;
            assert!(detour.input.converted(layout)? == frame, "{depth} bits");
        }
        Ok(())
    }
}
