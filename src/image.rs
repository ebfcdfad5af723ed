//! Pictures of the `image` crate, version 0.25, to and from planes and frames.
//!
//! ```
//! use macroblock::{Engine, FlowOptions};
//!
//! let (first, second) = (image::RgbImage::new(64, 48).into(), image::RgbImage::new(64, 48).into());
//! let (first, second) = (macroblock::image::luma(&first)?, macroblock::image::luma(&second)?);
//! let flow = Engine::new().flow(&first.as_plane(), &second.as_plane(), &FlowOptions::new())?;
//! assert_eq!(flow.get(10, 10), Some((0.0, 0.0)));
//! # Ok::<(), macroblock::Error>(())
//! ```

use std::ops::Deref;

use image::{DynamicImage, ImageBuffer, Luma, Pixel, Primitive};

use crate::frame::{Channels, FrameLayout, PixelOrder};
use crate::{Error, Frame, FrameFormat, Plane, PlaneBuf, Result, Sample};

/// Borrows a grey picture of 8 or 16 bits. One in colour does not compile, and needs [`luma`].
///
/// ```compile_fail,E0308
/// macroblock::image::plane(&image::RgbImage::new(64, 48));
/// ```
///
/// # Errors
/// The picture is empty.
pub fn plane<T: Sample + Primitive>(
    image: &ImageBuffer<Luma<T>, impl Deref<Target = [T]>>,
) -> Result<Plane<'_, T>> {
    samples(image)
}

/// The luma of any picture, at 8 bits. That of colour is BT.601's, as everywhere in macroblock;
/// `image`'s own `to_luma8` has other weights. [`frame`] and [`Frame::luma`] keep 16 bits.
///
/// # Errors
/// The picture is empty, or memory ran out.
pub fn luma(image: &DynamicImage) -> Result<PlaneBuf> {
    let (width, height) = (image.width() as usize, image.height() as usize);
    let of_pixels = |pixels: Plane<'_>, order| {
        let mut luma = PlaneBuf::new(width, height)?;
        PixelOrder::luma_into(order, &pixels, &mut luma.as_plane_mut()).map(|()| luma)
    };
    match image {
        DynamicImage::ImageRgb8(rgb) => of_pixels(samples(rgb)?, PixelOrder::Rgb),
        DynamicImage::ImageRgba8(rgba) => of_pixels(samples(rgba)?, PixelOrder::Rgba),
        _ if image.color().has_color() => of_pixels(samples(&image.to_rgb8())?, PixelOrder::Rgb),
        _ => PlaneBuf::from_vec(image.to_luma8().into_raw(), width, height),
    }
}

/// Any picture as a grey or RGB frame: of 8 bits if it has those, and otherwise of 16. Alpha is
/// dropped.
///
/// # Errors
/// The picture is empty or past the [limits](crate::limits), or memory ran out.
pub fn frame(image: &DynamicImage) -> Result<Frame> {
    fn gray<T: Sample>(luma: &Plane<'_, T>) -> Result<Frame> {
        let mut frame = Frame::new(FrameLayout::new(luma.format()?, Channels::Gray))?;
        frame.plane_mut(0)?.copy_from(luma).map(|()| frame)
    }
    let color = image.color();
    match (color.has_color(), color.bytes_per_pixel() == color.channel_count()) {
        (false, true) => gray(&samples(&image.to_luma8())?),
        (false, false) => gray(&samples(&image.to_luma16())?),
        (true, true) => Frame::from_pixels(&samples(&image.to_rgb8())?, PixelOrder::Rgb),
        (true, false) => Frame::from_pixels(&samples(&image.to_rgb16())?, PixelOrder::Rgb),
    }
}

/// A frame as a full-range grey or RGB picture: of 8 bits if it has those, and otherwise of 16.
///
/// # Errors
/// Memory ran out.
pub fn from_frame(frame: &Frame) -> Result<DynamicImage> {
    fn gray<T: Sample>(frame: &Frame, size: (usize, usize)) -> Result<Vec<T>> {
        let format = FrameFormat::new(size.0, size.1, 8 * size_of::<T>() as u32)?;
        let layout = frame.layout().rgb().with_format(format).with_channels(Channels::Gray);
        Ok(frame.converted(layout)?.luma()?.into_vec())
    }
    let format = frame.format();
    let size = (format.width(), format.height());
    Ok(match (frame.layout().channels, format.bit_depth()) {
        (Channels::Gray, 8) => DynamicImage::ImageLuma8(buffer(size, gray(frame, size)?)?),
        (Channels::Gray, _) => DynamicImage::ImageLuma16(buffer(size, gray(frame, size)?)?),
        (_, 8) => {
            DynamicImage::ImageRgb8(buffer(size, frame.to_pixels(PixelOrder::Rgb)?.into_vec())?)
        }
        _ => DynamicImage::ImageRgb16(buffer(size, frame.to_pixels(PixelOrder::Rgb)?.into_vec())?),
    })
}

/// A plane as a grey picture, with no copy. Its samples are not scaled, whatever their depth.
///
/// # Errors
/// A side does not fit in `u32`.
pub fn from_plane<T: Sample + Primitive>(
    plane: PlaneBuf<T>,
) -> Result<ImageBuffer<Luma<T>, Vec<T>>> {
    buffer((plane.width(), plane.height()), plane.into_vec())
}

/// A decoded picture as one of `image`'s, with no copy.
///
/// # Errors
/// It was decoded to BGR or to planes, for which `image` has no type.
#[cfg(feature = "jpeg")]
pub fn from_jpeg(image: crate::jpeg::Image) -> Result<DynamicImage> {
    use crate::jpeg::Output;

    let size = (image.width(), image.height());
    match image.output() {
        Output::Gray => buffer(size, image.into_vec()).map(DynamicImage::ImageLuma8),
        Output::Rgb => buffer(size, image.into_vec()).map(DynamicImage::ImageRgb8),
        Output::Rgba => buffer(size, image.into_vec()).map(DynamicImage::ImageRgba8),
        output => Err(Error::invalid(format!(
            "the image crate has no type for Output::{output:?}: decode to Gray, Rgb or Rgba"
        ))),
    }
}

/// All channels of a picture, side by side.
fn samples<P: Pixel<Subpixel: Sample>>(
    image: &ImageBuffer<P, impl Deref<Target = [P::Subpixel]>>,
) -> Result<Plane<'_, P::Subpixel>> {
    let row = image.width() as usize * usize::from(P::CHANNEL_COUNT);
    Plane::with_stride(image.as_raw(), row, image.height() as usize, row)
}

fn buffer<P: Pixel>(
    (width, height): (usize, usize),
    samples: Vec<P::Subpixel>,
) -> Result<ImageBuffer<P, Vec<P::Subpixel>>> {
    let size = u32::try_from(width).ok().zip(u32::try_from(height).ok());
    size.and_then(|(width, height)| ImageBuffer::from_raw(width, height, samples)).ok_or_else(
        || Error::invalid(format!("the image crate cannot hold {width}x{height} pixels")),
    )
}
