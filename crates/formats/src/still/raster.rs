//! Samples as PNG and PNM store them: side by side, and big-endian where they are deep.

use std::borrow::Cow;

use macroblock_core::frame::{Channels, Frame, FrameLayout, Range, Ratio};
use macroblock_core::memory::zeroed;
use macroblock_core::{ElementType, Error, FrameFormat, Plane, Result};

use crate::alpha::is_transparent;

/// A grey or RGB image on its way to a file.
pub(super) struct Raster<'a> {
    pub(super) format: FrameFormat,
    pub(super) channels: usize,
    pub(super) bytes: Cow<'a, [u8]>,
    pub(super) aspect: Option<Ratio>,
    pub(super) icc_profile: Option<&'a [u8]>,
}

impl<'a> Raster<'a> {
    /// `frame` in full-range grey or RGB of `depth` bits.
    pub(super) fn of_frame(frame: &'a Frame, depth: u32) -> Result<Self> {
        let own = frame.layout();
        let format = FrameFormat::new(own.format.width(), own.format.height(), depth)?;
        let mut layout = own.rgb().with_format(format);
        if own.channels == Channels::Gray {
            layout.channels = Channels::Gray;
        }
        let converted;
        let source = if own.has_planes_of(&layout) && own.is_full_range() {
            frame
        } else {
            converted = frame.converted(layout)?;
            &converted
        };
        let (channels, size) = (layout.channels.planes().len(), format.element().bytes());
        let mut bytes = zeroed::<u8>(format.width() * format.height() * channels * size)?;
        for index in 0..channels {
            let pixels = bytes.chunks_exact_mut(channels * size);
            if size == 1 {
                let samples = source.plane::<u8>(index)?.data();
                pixels.zip(samples).for_each(|(pixel, &sample)| pixel[index] = sample);
            } else {
                for (pixel, sample) in pixels.zip(source.plane::<u16>(index)?.data()) {
                    pixel[2 * index..][..2].copy_from_slice(&sample.to_be_bytes());
                }
            }
        }
        let (aspect, icc_profile) = (own.aspect, frame.icc_profile.as_deref());
        Ok(Self { format, channels, bytes: bytes.into(), aspect, icc_profile })
    }

    pub(super) fn of_pixels(pixels: &Plane<'a, u8>, channels: usize) -> Result<Self> {
        if !matches!(channels, 1 | 3) || !pixels.width().is_multiple_of(channels) {
            let width = pixels.width();
            return Err(Error::invalid(format!(
                "{width} bytes are no grey or RGB pixels of {channels}"
            )));
        }
        let format = FrameFormat::new(pixels.width() / channels, pixels.height(), 8)?;
        let bytes = if pixels.stride() == pixels.width() {
            pixels.data().into()
        } else {
            let mut packed = zeroed(pixels.width() * pixels.height())?;
            let rows = packed.chunks_exact_mut(pixels.width()).zip(pixels.rows());
            rows.for_each(|(to, from)| to.copy_from_slice(from));
            packed.into()
        };
        Ok(Self { format, channels, bytes, aspect: None, icc_profile: None })
    }
}

/// The layout of an image with 1 to 4 `channels`, of which the second or fourth is alpha.
pub(super) fn layout_of(format: FrameFormat, channels: usize) -> FrameLayout {
    let channels = if channels < 3 { Channels::Gray } else { Channels::Rgb };
    let mut layout = FrameLayout::new(format, channels);
    layout.color.range = Range::Full;
    layout
}

/// Fills row `y` of the frame's planes. Of alpha, only a note is kept.
pub(super) fn spread_row(row: &[u8], channels: usize, y: usize, frame: &mut Frame) -> Result<()> {
    if channels.is_multiple_of(2) {
        let size = frame.format().element().bytes();
        let mut high_bytes = row.iter().skip((channels - 1) * size).step_by(channels * size);
        frame.transparent |= high_bytes.any(|&alpha| is_transparent(alpha.into(), 8));
    }
    if frame.format().element() == ElementType::U8 {
        for (index, mut plane) in frame.planes_mut::<u8>()?.enumerate() {
            let pixels = plane.row_mut(y).iter_mut().zip(row.chunks_exact(channels));
            pixels.for_each(|(sample, pixel)| *sample = pixel[index]);
        }
        return Ok(());
    }
    for (index, mut plane) in frame.planes_mut::<u16>()?.enumerate() {
        let pixels = plane.row_mut(y).iter_mut().zip(row.as_chunks().0.chunks_exact(channels));
        pixels.for_each(|(sample, pixel)| *sample = u16::from_be_bytes(pixel[index]));
    }
    Ok(())
}
