//! Results as images.

use macroblock::frame::{PixelOrder, Range};
use macroblock::jpeg::Output;
use macroblock::video::Samples;
use macroblock::{Element, Frame, FrameFormat, Plane, PlaneBuf, Result, Sample};
use pyo3::prelude::*;

use crate::arrays::Array;
use crate::image::{Image, by_sample};
use crate::keywords::Keywords;

/// An array of any of the types that results have.
#[derive(IntoPyObject)]
pub enum AnyArray {
    U8(Array<u8>),
    U16(Array<u16>),
    I16(Array<i16>),
    I32(Array<i32>),
    F32(Array<f32>),
}

macro_rules! any_array_from {
    ($($variant:ident $type:ty),*) => {$(
        impl From<Array<$type>> for AnyArray {
            fn from(array: Array<$type>) -> Self {
                Self::$variant(array)
            }
        }
    )*};
}

any_array_from!(U8 u8, U16 u16, I16 i16, I32 i32, F32 f32);

/// Makes an array of the shape of `like` from one plane for each channel.
pub fn by_channel<T: Element>(
    like: &Image,
    mut make: impl FnMut(usize, &mut PlaneBuf<T>) -> Result<()>,
    (width, height): (usize, usize),
) -> Result<Array<T>> {
    let shape = [height, width].into_iter().chain(like.channels).collect();
    let (channels, mut plane) = (like.channels.unwrap_or(1), PlaneBuf::new(width, height)?);
    if channels == 1 {
        return make(0, &mut plane).map(|()| Array(plane.into_vec(), shape));
    }
    let mut pixels = PlaneBuf::new(channels * width, height)?.into_vec();
    for index in 0..channels {
        make(index, &mut plane)?;
        weave(&mut pixels, (index, channels), &plane.as_plane());
    }
    Ok(Array(pixels, shape))
}

fn weave<T: Element>(pixels: &mut [T], (index, channels): (usize, usize), plane: &Plane<'_, T>) {
    let pixels = pixels.chunks_exact_mut(channels);
    pixels.zip(plane.data()).for_each(|(pixel, &sample)| pixel[index] = sample);
}

/// The form in which a frame is given to Python.
#[derive(Clone, Copy)]
pub enum Form {
    /// Full-range pixels of 8 or 16 bits, or with no order grey.
    Pixels { order: Option<PixelOrder>, is_deep: bool },
    /// Luma as it is stored, which is what a search sees.
    Luma,
    /// Grey or RGB at its own depth, as the caller's images had it.
    AsGiven { channels: Option<usize>, is_bgr: bool },
}

pub const COLORS: [(&str, Output); 4] =
    [("rgb", Output::Rgb), ("bgr", Output::Bgr), ("rgba", Output::Rgba), ("gray", Output::Gray)];

impl Form {
    pub fn of(output: Output, is_deep: bool) -> Self {
        let order = match output {
            Output::Gray => None,
            Output::Bgr => Some(PixelOrder::Bgr),
            Output::Rgba => Some(PixelOrder::Rgba),
            _ => Some(PixelOrder::Rgb),
        };
        Self::Pixels { order, is_deep }
    }

    /// The form of a video's frames.
    pub fn take(keywords: &mut Keywords<'_>) -> PyResult<Self> {
        let colors = [&COLORS[..], &[("luma", Output::Planes)]].concat();
        Ok(match keywords.choice("color", &colors)?.unwrap_or(Output::Rgb) {
            Output::Planes => Self::Luma,
            output => Self::of(output, is_deep(keywords)?),
        })
    }

    /// What a reader has to give for it.
    pub fn samples(self) -> Samples {
        match self {
            Self::Pixels { order: Some(_), .. } => Samples::Rgb,
            _ => Samples::Luma,
        }
    }

    pub fn array(self, frame: &Frame) -> Result<AnyArray> {
        match self {
            Self::Pixels { order, is_deep: false } => pixels::<u8>(frame, order),
            Self::Pixels { order, is_deep: true } => pixels::<u16>(frame, order),
            Self::Luma => by_sample!(frame.format(), luma(frame)),
            Self::AsGiven { channels, is_bgr } => {
                by_sample!(frame.format(), as_given(frame, channels, is_bgr))
            }
        }
    }
}

pub fn is_deep(keywords: &mut Keywords<'_>) -> PyResult<bool> {
    Ok(keywords.dtype(&[("uint8", false), ("uint16", true)])?.unwrap_or(false))
}

fn pixels<T: Sample>(frame: &Frame, order: Option<PixelOrder>) -> Result<AnyArray>
where
    Array<T>: Into<AnyArray>,
{
    let (width, height) = (frame.format().width(), frame.format().height());
    if let Some(order) = order {
        let pixels = frame.to_pixels::<T>(order)?.into_vec();
        return Ok(Array(pixels, vec![height, width, order.samples()]).into());
    }
    let mut layout = frame.layout().luma();
    layout.format = FrameFormat::new(width, height, 8 * size_of::<T>() as u32)?;
    layout.color.range = Range::Full;
    luma::<T>(&frame.converted(layout)?)
}

fn luma<T: Sample>(frame: &Frame) -> Result<AnyArray>
where
    Array<T>: Into<AnyArray>,
{
    let (width, height) = (frame.format().width(), frame.format().height());
    let mut luma = PlaneBuf::<T>::new(width, height)?;
    frame.luma_into(&mut luma.as_plane_mut())?;
    Ok(Array(luma.into_vec(), vec![height, width]).into())
}

fn as_given<T: Sample>(frame: &Frame, channels: Option<usize>, is_bgr: bool) -> Result<AnyArray>
where
    Array<T>: Into<AnyArray>,
{
    let (width, height) = (frame.format().width(), frame.format().height());
    let planes = frame.planes::<T>()?;
    let mut pixels = PlaneBuf::new(planes.len() * width, height)?.into_vec();
    for (index, plane) in planes.iter().enumerate() {
        let index = if is_bgr { planes.len() - 1 - index } else { index };
        weave(&mut pixels, (index, planes.len()), &plane.as_plane());
    }
    Ok(Array(pixels, [height, width].into_iter().chain(channels).collect()).into())
}
