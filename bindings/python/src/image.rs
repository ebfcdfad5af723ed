//! The caller's images: grey, RGB or BGR, of uint8 or uint16.

use macroblock::frame::{Channels, FrameLayout, PixelOrder};
use macroblock::{Frame, FrameFormat, Plane, PlaneBuf, Result, Sample};
use numpy::{PyArrayDescrMethods, PyUntypedArray, PyUntypedArrayMethods};
use pyo3::exceptions::{PyTypeError, PyValueError};
use pyo3::prelude::*;

use crate::arrays::Rows;
use crate::errors::{OrRaise, invalid};
use crate::keywords::Keywords;

/// Calls a generic function with the type of a format's samples.
macro_rules! by_sample {
    ($format:expr, $function:ident($($argument:expr),* $(,)?)) => {
        match $format.bit_depth() {
            8 => $function::<u8>($($argument),*),
            _ => $function::<u16>($($argument),*),
        }
    };
}
pub(crate) use by_sample;

/// What an array does not say about itself.
#[derive(Clone, Copy)]
pub struct Meaning {
    pub is_bgr: bool,
    pub bit_depth: Option<u32>,
}

impl Meaning {
    pub fn take(keywords: &mut Keywords<'_>) -> PyResult<Self> {
        let is_bgr = keywords.choice("color", &[("rgb", false), ("bgr", true)])?.unwrap_or(false);
        Ok(Self { is_bgr, bit_depth: keywords.take("bit_depth")? })
    }
}

enum Samples {
    Narrow(Rows<u8>),
    Deep(Rows<u16>),
}

pub struct Image {
    samples: Samples,
    pub format: FrameFormat,
    /// The length of the third axis, if there is one.
    pub channels: Option<usize>,
    pub is_bgr: bool,
}

/// A plane of an image, which is a copy only if it has to be.
pub enum Part<'a, T> {
    Borrowed(Plane<'a, T>),
    Made(PlaneBuf<T>),
}

impl<T: Sample> Part<'_, T> {
    pub fn plane(&self) -> Plane<'_, T> {
        match self {
            Self::Borrowed(plane) => *plane,
            Self::Made(plane) => plane.as_plane(),
        }
    }
}

impl Image {
    /// `name` is that of the argument, for messages.
    pub fn new(given: &Bound<'_, PyAny>, name: &str, meaning: Meaning) -> PyResult<Self> {
        let py = given.py();
        let array: Bound<'_, PyUntypedArray> = match given.cast() {
            Ok(array) => Bound::clone(array),
            Err(_) => py
                .import("macroblock._arrays")?
                .call_method1("as_array", (given, name))?
                .cast_into()?,
        };
        let (dtype, shape) = (array.dtype(), || array.getattr("shape"));
        if dtype.kind() != b'u' || dtype.itemsize() > 2 {
            let hint = match dtype.kind() {
                b'f' => ": scale it to 0..255 or 0..65535, round it, and use astype",
                _ => "",
            };
            let message = format!("{name} has dtype {dtype}, but must be uint8 or uint16{hint}");
            return Err(PyTypeError::new_err(message));
        }
        let (height, width, channels) = match *array.shape() {
            [height, width] if !array.is_empty() => (height, width, None),
            [height, width, channels @ (1 | 3 | 4)] if !array.is_empty() => {
                (height, width, Some(channels))
            }
            ref other => {
                let hint = match other {
                    [1 | 3 | 4, _, _] => ": move the channels last",
                    _ => "",
                };
                return Err(PyValueError::new_err(format!(
                    "{name} has shape {}, but must be (height, width) or (height, width, channels) \
                     with 1, 3 or 4 channels, and not empty{hint}",
                    shape()?
                )));
            }
        };
        let depth = meaning.bit_depth.unwrap_or(8 * dtype.itemsize() as u32);
        if !(8..=16).contains(&depth) || (depth == 8) != (dtype.itemsize() == 1) {
            return Err(PyValueError::new_err(format!(
                "{name} has dtype {dtype} and bit_depth {depth}, but uint8 has 8 bits, and uint16 \
                 has 9 to 16"
            )));
        }
        let format = FrameFormat::new(width, height, depth);
        let format = format.map_err(|error| error.context(name)).or_raise(py)?;
        let samples = match depth {
            8 => Samples::Narrow(Rows::of(&array)?),
            _ => Samples::Deep(Rows::of(&array)?),
        };
        let image = Self { samples, format, channels, is_bgr: meaning.is_bgr };
        if (9..16).contains(&depth) {
            py.detach(|| image.check_depth(name)).or_raise(py)?;
        }
        Ok(image)
    }

    /// Two images that must have one size and depth.
    pub fn pair(given: [(&Bound<'_, PyAny>, &str); 2], meaning: Meaning) -> PyResult<[Self; 2]> {
        let [(first, a), (second, b)] = given;
        let images = [Self::new(first, a, meaning)?, Self::new(second, b, meaning)?];
        if images[0].format != images[1].format {
            let [first, second] = images.each_ref().map(Self::describe);
            let message = format!("{a} is {first} and {b} is {second}, but they must be alike");
            return Err(PyValueError::new_err(message));
        }
        Ok(images)
    }

    fn check_depth(&self, name: &str) -> Result<()> {
        let (depth, pixels) = (self.format.bit_depth(), self.pixels::<u16>()?);
        let row_peak = |row: &[u16]| row.iter().fold(0, |peak, &sample| sample.max(peak));
        match pixels.rows().map(row_peak).max() {
            Some(peak) if peak >> depth != 0 => {
                Err(invalid(format!("{name} holds {peak}, which does not fit {depth} bits")))
            }
            _ => Ok(()),
        }
    }

    /// Its type and shape, in NumPy's words.
    pub fn describe(&self) -> String {
        let dtype = if self.format.bit_depth() == 8 { "uint8" } else { "uint16" };
        let sides = Vec::from_iter(self.shape().iter().map(ToString::to_string));
        format!("{dtype} of shape ({})", sides.join(", "))
    }

    pub fn shape(&self) -> Vec<usize> {
        [self.format.height(), self.format.width()].into_iter().chain(self.channels).collect()
    }

    pub fn area(&self) -> usize {
        self.format.width() * self.format.height()
    }

    pub fn order(&self) -> Option<PixelOrder> {
        match (self.channels?, self.is_bgr) {
            (3, false) => Some(PixelOrder::Rgb),
            (3, true) => Some(PixelOrder::Bgr),
            (4, false) => Some(PixelOrder::Rgba),
            (4, true) => Some(PixelOrder::Bgra),
            _ => None,
        }
    }

    /// The samples, with the channels side by side.
    fn pixels<T: Sample>(&self) -> Result<Plane<'_, T>> {
        let (width, height) = (self.format.width(), self.format.height());
        let width = width * self.channels.unwrap_or(1);
        let bytes = match &self.samples {
            Samples::Narrow(rows) => Plane::with_stride(rows.data(), width, height, rows.stride)?,
            Samples::Deep(rows) => {
                Plane::with_stride(rows.data(), width, height, rows.stride)?.as_bytes()
            }
        };
        bytes.cast()?.with_bit_depth(self.format.bit_depth())
    }

    fn blank<T: Sample>(&self) -> Result<PlaneBuf<T>> {
        let format = self.format;
        PlaneBuf::new(format.width(), format.height())?.with_bit_depth(format.bit_depth())
    }

    pub fn luma<T: Sample>(&self) -> Result<Part<'_, T>> {
        let Some(order) = self.order() else { return self.pixels().map(Part::Borrowed) };
        let mut luma = self.blank()?;
        order.luma_into(&self.pixels()?, &mut luma.as_plane_mut())?;
        Ok(Part::Made(luma))
    }

    pub fn channel<T: Sample>(&self, index: usize) -> Result<Part<'_, T>> {
        let Some(order) = self.order() else { return self.pixels().map(Part::Borrowed) };
        let mut channel = self.blank()?;
        for (to, from) in channel.as_plane_mut().rows_mut().zip(self.pixels::<T>()?.rows()) {
            let pixels = from.chunks_exact(order.samples());
            to.iter_mut().zip(pixels).for_each(|(sample, pixel)| *sample = pixel[index]);
        }
        Ok(Part::Made(channel))
    }

    /// Its luma as a frame, in the memory of `spare` if that fits.
    pub fn luma_frame(&self, spare: Option<Frame>) -> Result<Frame> {
        fn fill<T: Sample>(image: &Image, frame: &mut Frame) -> Result<()> {
            let (pixels, mut luma) = (image.pixels::<T>()?, frame.plane_mut(0)?);
            match image.order() {
                Some(order) => order.luma_into(&pixels, &mut luma),
                None => luma.copy_from(&pixels),
            }
        }
        let layout = FrameLayout::new(self.format, Channels::Gray);
        let spare = spare.filter(|spare| *spare.layout() == layout);
        let mut frame = spare.map_or_else(|| Frame::new(layout), Ok)?;
        by_sample!(self.format, fill(self, &mut frame)).map(|()| frame)
    }

    pub fn frame(&self, spare: Option<Frame>) -> Result<Frame> {
        fn split<T: Sample>(image: &Image, order: PixelOrder) -> Result<Frame> {
            Frame::from_pixels(&image.pixels::<T>()?, order)
        }
        match self.order() {
            Some(order) => by_sample!(self.format, split(self, order)),
            None => self.luma_frame(spare),
        }
    }
}
